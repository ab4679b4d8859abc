"""The one reader of users' tables, and a CSV writer under which text stays text."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from archml.infra import table_files
from archml.infra.errors import InputError
from archml.infra.numerals import evident_marks, readings
from archml.infra.storage import write_atomically
from archml.infra.table_files import Row

_HOLES = {"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "none", "null"}
_FORMULA = re.compile(r"'*[-+=@\t\r]")


def name_key(name: str) -> str:
    """Names that differ only in letter case, spaces, hyphens and underscores have one key."""
    return re.sub(r"[\s_-]+", "", name).casefold()


@dataclass(frozen=True)
class Table:
    """Columns of cells, each cell a text or a float. Only the first column's name may be ""."""

    path: str
    cells: dict[str, list[Any]]
    lines: list[int]
    separator: str | None = None

    @property
    def columns(self) -> list[str]:
        return list(self.cells)

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> str | None:
        """The first of `names` that the table has, as the table spells it."""
        spelled = {name_key(column): column for column in self.cells}
        return next((spelled[key] for key in map(name_key, names) if key in spelled), None)

    def column(self, name: str) -> str:
        """Like `find`, but a missing column is bad input."""
        if (found := self.find(name)) is None:
            raise InputError(
                f"{self.path} has no column {name!r}. Add it, or rename one of these: "
                f"{', '.join(self.columns)}."
            )
        return found

    def place(self, row: int, name: str | None = None) -> str:
        """File, line and column, to begin a message about the row at this position."""
        line = f"{self.path}, {'line' if self.separator else 'row'} {self.lines[row]}"
        return line if name is None else f"{line}, column {self.column(name)!r}"

    def texts(self, name: str, holes: bool = False) -> list[str]:
        """The cells without outer spaces. With `holes`, an empty one is "" and no error."""
        texts = [_text(cell) for cell in self.cells[self.column(name)]]
        if not holes and "" in texts:
            raise self._hole_error(texts.index(""), name, "")
        return texts

    def numbers(self, name: str, holes: bool = False) -> np.ndarray:
        """Finite floats. With `holes`, an empty cell, or one such as n/a, is NaN and no error."""
        cells = self.cells[self.column(name)]
        marks = evident_marks(cells)
        values: dict[Any, float] = {}
        for row, cell in enumerate(cells):
            if cell in values:
                continue
            if not is_hole(cell):
                values[cell] = self._number(row, name, cell, marks)
            elif holes:
                values[cell] = math.nan
            else:
                raise self._hole_error(row, name, cell)
        return np.array([values[cell] for cell in cells])

    def _number(self, row: int, name: str, cell: Any, marks: set[str]) -> float:
        found = {".": cell} if isinstance(cell, float) else readings(cell)
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if not found:
            raise InputError(
                f"{self.place(row, name)}: {cell[:60]!r} is not a number. "
                "Write digits alone, with no unit, or remove the row."
            )
        marks = marks or self._marks
        if len(marks) == 1:
            return found[next(iter(marks))]
        # Only the places that write decimal commas separate cells by semicolons.
        if "." in cell and (self.separator == "," or (not marks and self.separator != ";")):
            return found["."]
        small, large = sorted(found.values(), key=abs)
        raise InputError(
            f"{self.place(row, name)}: {cell!r} may mean {small:g} or {large:g}. "
            f"Write {cell}0 for the first, or {large:g} for the second."
        )

    @cached_property
    def _marks(self) -> set[str]:
        return set().union(*map(evident_marks, self.cells.values()))

    def _hole_error(self, row: int, name: str, cell: str) -> InputError:
        problem = f"{cell!r} marks a missing value" if cell else "the cell is empty"
        return InputError(f"{self.place(row, name)}: {problem}. Fill it in, or remove the row.")


def is_hole(cell: Any) -> bool:
    return isinstance(cell, str) and cell.casefold() in _HOLES


def read_table(path: str | Path) -> Table:
    """Read .xlsx, .parquet or separated text, skipping empty rows and titles above the header."""
    file, separator = Path(path), None
    suffix = file.suffix.lower()
    try:
        if suffix in (".xlsx", ".xlsm"):
            rows = table_files.workbook_rows(file)
        elif suffix in (".parquet", ".pq"):
            file.stat()  # Arrow's own error for a missing file gives no cause.
            rows = table_files.parquet_rows(file)
        else:
            rows, separator = table_files.text_rows(file)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Give a table's file.") from None
    rows = [(line, cells) for line, row in rows if (cells := _trimmed(row))]
    if len(rows) < 2:
        raise InputError(f"{path} has no data. It needs a header, and rows under it.")
    start = _header_position(rows)
    return _table(str(path), rows[start], rows[start + 1 :], separator)


def write_csv(path: str | Path, frame: pd.DataFrame) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which read_table drops."""

    def inert(cell: Any) -> Any:
        is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not readings(cell)
        return f"'{cell}" if is_formula else cell

    text = frame.astype(object).map(inert).rename(columns=inert).to_csv(index=False)
    write_atomically(Path(path), text.encode())


def _trimmed(row: list[Any]) -> list[Any]:
    cells = [_cell(value) for value in row]
    while cells and cells[-1] == "":
        cells.pop()
    return cells


def _cell(value: Any) -> Any:
    if isinstance(value, int | float | Decimal) and math.isfinite(value):
        return float(value)
    text = "" if value is None else str(value).strip()
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _text(cell: Any) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def _count_numbers(cells: list[Any]) -> int:
    return sum(isinstance(cell, float) or bool(readings(cell)) for cell in cells)


def _header_position(rows: list[Row]) -> int:
    """The header is the first row as wide as most rows are; a title is narrower."""
    widths = Counter(len(cells) for _, cells in rows[: table_files.SAMPLE_ROWS])
    usual = max(widths, key=lambda width: (widths[width], width))
    position = next(index for index, (_, cells) in enumerate(rows) if len(cells) >= usual)
    # Unless that row is data, under a header that lacks a name or two.
    above = rows[position - 1][1] if position else []
    if len(above) > usual / 2 and _count_numbers(rows[position][1]) > _count_numbers(above):
        return position - 1
    return position


def _table(path: str, header: Row, rows: list[Row], separator: str | None) -> Table:
    unit = "line" if separator else "row"
    names = [_text(cell) for cell in header[1]]
    if not rows or _count_numbers(names) == len(names):
        raise InputError(
            f"{path}, {unit} {header[0]}: a header with rows under it is expected here. "
            "Put a row of column names above the data."
        )
    if name_key(_text(rows[-1][1][0])) in ("total", "totals", "grandtotal"):
        raise InputError(f"{path}, {unit} {rows[-1][0]}: a row of totals is not data. Remove it.")
    named = {index: name for index, name in enumerate(names) if name}
    if not names[0] and all(cells[0] != "" for _, cells in rows):
        named = {0: "", **named}  # Row names, as R and pandas write them.
    for key, count in Counter(map(name_key, named.values())).items():
        if count > 1:
            twins = " and ".join(repr(name) for name in names if name_key(name) == key)
            raise InputError(f"{path}, {unit} {header[0]}: {twins} are one name. Rename one.")
    for line, cells in rows:
        for index, cell in enumerate(cells):
            if cell != "" and index not in named:
                raise InputError(
                    f"{path}, {unit} {line}: cell {index + 1}, {_text(cell)[:60]!r}, is under no "
                    "column name. Name its column, or quote a value that holds the separator."
                )
    if len(named) * len(rows) > table_files.MAX_CELLS:
        raise InputError(f"{path} has over {table_files.MAX_CELLS:,} cells, the limit. Split it.")
    columns = {
        name: [cells[index] if index < len(cells) else "" for _, cells in rows]
        for index, name in named.items()
    }
    return Table(path, columns, [line for line, _ in rows], separator)
