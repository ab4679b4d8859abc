"""Where a file's rows have their header, and which cell is in which column."""

import math
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from itertools import takewhile
from operator import itemgetter
from typing import Any

from archml.errors import InputError
from archml.io import table_files
from archml.io.column_names import SUMMARIES, folded, joined
from archml.io.numerals import clock_seconds, readings, without_spread
from archml.io.table_files import Row
from archml.progress import warn

FORMULA = re.compile(r"'*[-+=@\t\r]")
# A terminal's colours, the padding of fixed-width exports, and marks of no width.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")
_QUANTITY = re.compile(r"[-+]?[\d.,\s]+(?:[eE][-+]?\d+|[^\W\d]*)")
_NUMBER = (int, float, Decimal)
_MISSING = {"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "none", "null"}
_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    **dict.fromkeys(("mean", "average", "avg"), statistics.fmean),
    **dict.fromkeys(("stddev", "stdev", "std"), statistics.stdev),
    "median": statistics.median,
    "sum": sum,
    "min": min,
    "max": max,
}


def is_missing(cell: Any) -> bool:
    return isinstance(cell, str) and cell.casefold() in _MISSING


def name_key(name: str) -> str:
    """Returns one key for names that differ only in case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def columns_of(
    path: str, rows: list[Row], unit: str, header_first: bool
) -> tuple[dict[str, list[Any]], list[int]]:
    """Returns the cells by column, and the number of each row. `unit` is "line" or "row"."""
    read = cache(cell_of) if unit == "line" else cell_of  # A line's cells are all texts.
    rows = [(line, cells) for line, row in rows if (cells := _trimmed([*map(read, row)]))]
    if len(rows) < 2:
        raise InputError(f"{path} has no data. It needs a header, and rows under it.")
    start = 0 if header_first else _header_position(rows)
    header, rows = rows[start], rows[start + 1 :]
    # Files that were joined end to end repeat their header.
    rows = _without_summaries(path, [row for row in rows if row[1] != header[1]], unit)
    return _columns(path, header, rows, unit), [line for line, _ in rows]


def _without_summaries(path: str, rows: list[Row], unit: str) -> list[Row]:
    """Returns the rows without the totals and averages that a spreadsheet has at the foot."""
    end = len(rows)
    while end > 1 and _label(rows[end - 1]) in {*SUMMARIES, *_STATISTICS}:
        end -= 1
    # A program or a level may be called "mean", so such a row must hold the mean too.
    while end < len(rows) and not _is_summary(rows[end], rows[:end]):
        end += 1
    if end < len(rows):
        warn(f"{path}, from {unit} {rows[end][0]}: totals and averages are not data: left out.")
    return rows[:end]


def _label(row: Row) -> str:
    return joined(cell_text(next(cell for cell in row[1] if cell != "")))


def _is_summary(row: Row, above: list[Row]) -> bool:
    if (label := _label(row)) in map(_label, above):
        return False
    if label in SUMMARIES:
        return True
    columns = [
        (value, [rough_number(cells[at]) for _, cells in above if at < len(cells)])
        for at, cell in enumerate(row[1])
        if not math.isnan(value := rough_number(cell))
    ]
    found = [
        math.isclose(value, _STATISTICS[label](known), rel_tol=0.02)
        for value, column in columns
        if len(known := [it for it in column if not math.isnan(it)]) > 2
    ]
    return bool(found) and all(found)


def rough_number(cell: Any) -> float:
    """Returns the first reading of a cell, or NaN for what is no plain number."""
    return cell if isinstance(cell, float) else next(iter(readings(cell).values()), math.nan)


def _trimmed(cells: list[Any]) -> list[Any]:
    while cells and cells[-1] == "":
        cells.pop()
    return cells


def cell_of(value: Any) -> Any:
    if isinstance(value, bool):  # A spreadsheet makes one of the word.
        return str(value).lower()
    if isinstance(value, _NUMBER) and math.isfinite(value):
        return float(value)
    text = "" if value is None else str(value)
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).strip()
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def cell_text(cell: Any) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def _count_numbers(cells: list[Any]) -> int:
    return sum(isinstance(cell, float) or bool(readings(cell)) for cell in cells)


def _header_position(rows: list[Row]) -> int:
    """Returns the header's index: the first row as wide as most rows, since a title is narrower."""
    widths = Counter(len(cells) for _, cells in rows[: table_files.SAMPLE_ROWS])
    common_width = max(widths, key=lambda width: (widths[width], width))
    position = next(index for index, (_, cells) in enumerate(rows) if len(cells) >= common_width)
    # Unless that row is data, under a header that lacks a name or two.
    above = rows[position - 1][1] if position else []
    if len(above) > common_width / 2 and _count_numbers(rows[position][1]) > _count_numbers(above):
        return position - 1
    # Or unless it is a wide title, which an empty row sets off, or a sparse row of group names.
    text_rows = list(takewhile(lambda row: not _starts_data(row[1]), rows[position:]))
    if len(text_rows) > 1 and position + len(text_rows) < len(rows):
        (above_line, above), (line, last) = text_rows[-2:]
        is_whole = len(last) >= common_width and not any(map(is_missing, last[1:]))
        if is_whole and (line > above_line + 1 or "" in above[1:]):
            return position + len(text_rows) - 1
    return position


def _starts_data(cells: list[Any]) -> bool:
    return any(
        isinstance(cell, float) or _QUANTITY.fullmatch(without_spread(cell)) or clock_seconds(cell)
        for cell in cells
    )


def _columns(path: str, header: Row, rows: list[Row], unit: str) -> dict[str, list[Any]]:
    names = [cell_text(cell) for cell in header[1]]
    if not rows or _count_numbers(names) == len(names):
        raise InputError(
            f"{path}, {unit} {header[0]}: a header with rows under it is expected here. "
            "Put a row of column names above the data."
        )
    named = {index: name for index, name in enumerate(names) if name}
    if not names[0] and all(cells[0] != "" for _, cells in rows):
        named = {0: "", **named}  # Row names, as R and pandas write them.
    for key, count in Counter(map(name_key, named.values())).items():
        alike = [name for name in names if name_key(name) == key] if count > 1 else []
        # Flags are told apart by their case: -fpic and -fPIC.
        flags = {folded(name) for name in alike if name.casefold() == alike[0].casefold()}
        if len(flags) < len(alike):
            duplicates = " and ".join(map(repr, alike))
            raise InputError(f"{path}, {unit} {header[0]}: {duplicates} are one name. Rename one.")
    first_unnamed = next(index for index in range(len(names) + 1) if index not in named)
    for line, cells in rows:
        for index, cell in enumerate(cells) if len(cells) > first_unnamed else ():
            if cell != "" and index not in named:
                raise InputError(
                    f"{path}, {unit} {line}: cell {index + 1}, {cell_text(cell)[:60]!r}, is under "
                    "no column name. Name its column, or quote a value that holds the separator."
                )
    if len(named) * len(rows) > (most := table_files.most_cells()):
        raise InputError(f"{path} has over {most:,} cells, the limit. Split it.")
    whole = [it if len(it) >= len(names) else it + [""] * (len(names) - len(it)) for _, it in rows]
    return {name: list(map(itemgetter(index), whole)) for index, name in named.items()}
