"""The rows of a CSV, Parquet or .xlsx file, each with its number, before any header is known."""

import csv
import io
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from typing import Any

from archml.errors import InputError
from archml.progress import warn

MAX_BYTES = 32 * 1024 * 1024
MAX_CELLS = 2_000_000
SAMPLE_ROWS = 200
PARQUET_SUFFIXES = (".parquet", ".pq")
BINARY_SUFFIXES = (".xlsx", ".xlsm", *PARQUET_SUFFIXES)

# Where two separators split the rows equally well, a comma is the likelier one to be in a cell.
_SEPARATORS = "\t;|,"
_RULE = re.compile(r"[\s:+=]*-[-\s:+=]*")
_EMPHASIS = re.compile(r"^\s*(\*\*|`)(.+)\1\s*$")

_SCALE = ContextVar("scale", default=1)

Row = tuple[int, list[Any]]


@contextmanager
def limits_raised(times: int) -> Iterator[None]:
    """Lets a job that is made for large tables read them."""
    token = _SCALE.set(times)
    try:
        yield
    finally:
        _SCALE.reset(token)


def most_cells() -> int:
    return MAX_CELLS * _SCALE.get()


def file_rows(path: Path) -> tuple[list[Row], str | None]:
    """Returns the rows and, of a text file, their separator."""
    suffix = path.suffix.lower()
    if suffix not in BINARY_SUFFIXES:
        return text_rows(path, decoded(path, read_bytes(path)))
    with opening(path):
        return _parquet_rows(path) if suffix in PARQUET_SUFFIXES else _workbook_rows(path), None


def frame_rows(frame: Any, name: str) -> list[Row]:
    """Returns the column names as row 0, then the records of a pandas or a Spark DataFrame."""
    if hasattr(frame, "toPandas"):
        frame = frame.limit(most_cells() // max(len(frame.columns), 1) + 1).toPandas()
    if not hasattr(frame, "columns"):
        raise InputError(f"This {type(frame).__name__} is no table. Give a DataFrame or a path.")
    _check_limits(Path(name), cells=frame.size)
    if any(frame.index.names) or frame.index.dtype == object:
        frame = frame.reset_index(names=[it or "" for it in frame.index.names])
    records = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return list(enumerate([list(map(str, frame.columns)), *records]))


def read_bytes(path: Path) -> bytes:
    with opening(path), path.open("rb") as stream:
        content = stream.read(MAX_BYTES * _SCALE.get() + 1)
    _check_limits(path, size=len(content), cells=content.count(b"\n"))
    return content


def decoded(path: Path, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: not UTF-8 text. Save it as UTF-8, or a table as .xlsx."
        ) from None


def text_rows(path: Path, text: str) -> tuple[list[Row], str]:
    separator = max(_SEPARATORS, key=lambda separator: _consistent_rows(text, separator))
    _check_limits(path, cells=text.count(separator) + text.count("\n"))
    reader = _reader(text, separator)
    rows, line, unpaired_quote = [], 1, text.count('"') % 2
    try:
        for cells in reader:
            if unpaired_quote and "\n" in "".join(cells):
                raise csv.Error("a quotation mark is never closed")
            rows.append((line, list(map(sys.intern, cells))))  # Levels repeat down a column.
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check the quotation marks.") from None
    return _without_markdown(rows) if separator == "|" else rows, separator


def _without_markdown(rows: list[Row]) -> list[Row]:
    """Returns the rows without Markdown's header rule, bold marks and code marks."""
    return [
        (line, [_EMPHASIS.sub(r"\2", cell) for cell in cells])
        for line, cells in rows
        if not _RULE.fullmatch("".join(cells))
    ]


@contextmanager
def opening(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{error.filename or path}: {cause}. Check the path.") from None


def _workbook_rows(path: Path) -> list[Row]:
    """Returns the rows of the largest sheet. A formula gives the value last saved for it."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _check_limits(path, size=sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as stream:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            sheets = {sheet.title: list(_sheet_rows(path, sheet)) for sheet in book.worksheets}
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not an .xlsx workbook ({error}). Save it again.") from None
    sizes = {title: sum(len(row) for _, row in rows) for title, rows in sheets.items() if rows}
    largest = max(sizes, key=sizes.__getitem__, default="")
    if len(sizes) > 1:
        warn(f"{path} has several sheets; only the largest, {largest!r}, is read.")
    return sheets.get(largest, [])


def _parquet_rows(path: Path) -> list[Row]:
    """Returns the column names as row 0, then the records. `path` may be a folder of parts."""
    import pyarrow
    import pyarrow.dataset

    path.stat()  # Arrow's own error for a missing file gives no cause.
    try:
        dataset = pyarrow.dataset.dataset(path, format="parquet")
        names = [name for name in dataset.schema.names if not name.startswith("__index_level_")]
        _check_limits(path, cells=dataset.count_rows() * len(names))
        columns = [column.to_pylist() for column in dataset.to_table(columns=names).columns]
    except pyarrow.ArrowException as error:
        raise InputError(f"{path} is not a Parquet table ({error}). Write it again.") from None
    return list(enumerate([names, *map(list, zip(*columns, strict=True))]))


def _sheet_rows(path: Path, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some writers record a wrong extent.
    cells = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells += len(row)
        _check_limits(path, cells=cells)
        if any(cell is not None for cell in row):
            yield number, list(row)


def _reader(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)


def _consistent_rows(text: str, separator: str) -> int:
    """Returns how many of the first rows this separator splits into the same number of cells."""
    try:
        rows = islice(_reader(text[: 1 << 20], separator), SAMPLE_ROWS)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
    except csv.Error:
        return 0


def _check_limits(path: Path, size: int = 0, cells: int = 0) -> None:
    if size > (most_bytes := MAX_BYTES * _SCALE.get()) or cells > most_cells():
        raise InputError(
            f"{path} is over the limit for a table: {most_bytes >> 20} MB (unpacked) and "
            f"{most_cells():,} cells. Split it, or leave out rows or columns."
        )
