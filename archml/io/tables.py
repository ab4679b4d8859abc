"""The one reader of users' tables, and a CSV writer under which text stays text."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from archml.errors import InputError, did_you_mean
from archml.io import filesystem, s3_cache, table_files
from archml.io.filesystem import AnyPath
from archml.io.numerals import evident_marks, readings, size_in_bytes
from archml.io.table_files import Row
from archml.io.table_layout import FORMULA, cell_text, columns_of, is_missing, name_key

__all__ = [
    "Table",
    "csv_bytes",
    "is_missing",
    "mapped",
    "name_key",
    "read_table",
    "table_of",
    "write_csv",
]

_MANY_ROWS = 100_000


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

    def rows(self, positions: Sequence[int]) -> "Table":
        cells = {name: [column[at] for at in positions] for name, column in self.cells.items()}
        return replace(self, cells=cells, lines=[self.lines[at] for at in positions])

    def without(self, columns: Collection[str]) -> "Table":
        return replace(self, cells={k: v for k, v in self.cells.items() if k not in columns})

    def find(self, *names: str) -> str | None:
        """Returns the first of `names` that the table has, as the table spells it."""
        found = (
            name if name in self.cells else self._spellings.get(name_key(name)) for name in names
        )
        return next((column for column in found if column is not None), None)

    def column(self, name: str) -> str:
        """Like `find`, but a missing column is bad input."""
        if (found := self.find(name)) is None:
            raise InputError(
                f"{self.path} has no column {name!r}. {did_you_mean(name, self.columns)}"
                f"Add it, or use or rename one of these: {', '.join(self.columns)}."
            )
        return found

    def place(self, row: int, name: str | None = None) -> str:
        """Returns file, line and column, to begin a message about the row at this position."""
        line = f"{self.path}, {'line' if self.separator else 'row'} {self.lines[row]}"
        return line if name is None else f"{line}, column {self.column(name)!r}"

    def texts(self, name: str, missing_ok: bool = False) -> list[str]:
        """Returns the stripped cells. An empty one is an error unless `missing_ok`."""
        texts = mapped(cell_text, self.cells[self.column(name)])
        if not missing_ok and "" in texts:
            raise self._missing_error(texts.index(""), name, "")
        return texts

    def optional(self, name: str) -> list[str]:
        """Like `texts`, for a column that may be absent or have empty cells."""
        return self.texts(name, missing_ok=True) if self.find(name) else [""] * len(self)

    def numbers(self, name: str, missing_ok: bool = False) -> np.ndarray:
        """Returns finite floats. With `missing_ok`, an empty cell or one such as n/a is NaN."""
        cells = self.cells[self.column(name)]
        marks = evident_marks(cells)
        values: dict[Any, float] = {}
        row = 0
        for cell in dict.fromkeys(cells):
            row = cells.index(cell, row)
            if not is_missing(cell):
                values[cell] = self._number(row, name, cell, marks)
            elif missing_ok:
                values[cell] = math.nan
            else:
                raise self._missing_error(row, name, cell)
        return np.fromiter(map(values.__getitem__, cells), float, len(cells))

    def in_bytes(self, name: str) -> "Table":
        """Returns the table with this column's sizes, such as 2MB, as numbers."""
        column = self.column(name)
        return replace(self, cells=self.cells | {column: mapped(self._size, self.cells[column])})

    def _size(self, cell: Any) -> Any:
        if not (isinstance(cell, str) and cell[-1:].isalpha()):
            return cell
        # Where cells are not separated by commas, 1.500KB may have a point between thousands.
        is_unclear = self.separator != "," and re.match(r"[1-9]\d{0,2}\.\d{3}\D", cell)
        size = size_in_bytes(cell)
        return float(size) if isinstance(size, int) and not is_unclear else cell

    def _number(self, row: int, name: str, cell: Any, marks: set[str]) -> float:
        found = {".": cell} if isinstance(cell, float) else readings(cell)
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if not found:
            raise InputError(
                f"{self.place(row, name)}: {cell[:60]!r} is not a number. "
                f"{self._remedy(row, 'Write a number')}"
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
    def _spellings(self) -> dict[str, str]:
        return {name_key(column): column for column in self.cells}

    @cached_property
    def _marks(self) -> set[str]:
        return set().union(*map(evident_marks, self.cells.values()))

    def _missing_error(self, row: int, name: str, cell: str) -> InputError:
        problem = f"{cell!r} marks a missing value" if cell else "the cell is empty"
        return InputError(f"{self.place(row, name)}: {problem}. {self._remedy(row, 'Fill it in')}")

    def _remedy(self, row: int, remedy: str) -> str:
        if row == 0 and not any(re.match(r"\d", cell_text(c[0])) for c in self.cells.values()):
            return f"{remedy}. If this row holds units or more names, make the header one row."
        return f"{remedy}, or remove the row."


def mapped(function: Callable[[Any], Any], cells: Sequence[Any]) -> list[Any]:
    """Calls the function once for each distinct cell."""
    values = {cell: function(cell) for cell in dict.fromkeys(cells)}
    return list(map(values.__getitem__, cells))


def read_table(source: AnyPath | pd.DataFrame | Table, name: str = "the DataFrame") -> Table:
    """Reads .xlsx, .parquet or separated text, skipping empty rows and titles above the header.

    A DataFrame is read by the same rules, and has this `name` in messages.
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, str | Path):
        return table_of(str(source), *table_files.file_rows(s3_cache.local(source)))
    return table_of(name, table_files.frame_rows(source, name), None, header_first=True)


def table_of(
    path: str, rows: list[Row], separator: str | None, header_first: bool = False
) -> Table:
    cells, lines = columns_of(path, rows, "line" if separator else "row", header_first)
    return Table(path, cells, lines, separator)


def write_csv(path: str | Path, frame: pd.DataFrame) -> None:
    """Writes into archml's own folders. A file that the user names needs `ownership.write`."""
    filesystem.write(path, csv_bytes(frame))


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """Returns CSV in which text that a spreadsheet would run as a formula has an apostrophe."""

    def escaped(cell: Any) -> Any:
        is_formula = isinstance(cell, str) and FORMULA.match(cell) and not readings(cell)
        return f"'{cell}" if is_formula else cell

    written = frame.copy(deep=False)
    for number, (_, column) in enumerate(frame.items()):
        texts = (
            {cell for cell in column.to_numpy(object) if isinstance(cell, str)}
            if column.dtype.kind == "O"
            else ()
        )
        if any(escaped(text) != text for text in texts):
            written.isetitem(number, column.astype(object).map(escaped))
    written = written.rename(columns=escaped)
    if len(written) < _MANY_ROWS:
        return written.to_csv(index=False).encode()
    import pyarrow.csv  # It is four times as fast, but quotes every text.

    rows, table = pyarrow.BufferOutputStream(), pyarrow.table(dict(written.items()))
    pyarrow.csv.write_csv(table, rows, pyarrow.csv.WriteOptions(include_header=False))
    return written.head(0).to_csv(index=False).encode() + rows.getvalue()
