"""The table that `archml explore` writes: parameters, responses, and what became of each point."""

from collections.abc import Sequence

import pandas as pd

from archml.errors import InputError
from archml.io.numerals import readings
from archml.io.tables import Table, name_key
from archml.models.columns import holds_versions, successful_runs

# What a back end may measure. The last of them that a table has is its time.
MEASURED = ("code_size", "instructions", "energy", "cycles", "margin", "seconds")
# The first response in the table of a command, as code_size is in any other.
RUN_SECONDS = "run_seconds"
NOTES = ("failure", "detail", "role")


def is_explored(table: Table) -> bool:
    return all(map(table.find, NOTES))


def response_columns(table: Table) -> list[str]:
    """Returns those with a known name, and all between the first response and the notes."""
    columns, end = table.columns, table.columns.index(table.column("failure"))
    first = table.find(RUN_SECONDS, MEASURED[0])
    start = (first and columns.index(first)) or end
    known = (table.find(name) for name in MEASURED)
    return list(dict.fromkeys([*columns[start:end], *filter(None, known)]))


def without_failures(
    table: Table, responses: Sequence[str] = (), parameters: Sequence[str] = ()
) -> Table:
    """Returns the points that succeeded. In a user's table a sentinel may mark a failure."""
    if not is_explored(table):
        return successful_runs(table, responses, parameters)
    rows = [row for row, cause in enumerate(table.texts("failure", missing_ok=True)) if not cause]
    if not rows:
        raise InputError(f"{table.path}: every point failed. Mend the failures, and explore again.")
    return table.rows(rows)


def explored_frames(
    table: Table, responses: Sequence[str], measured: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and the test points, each once. No column of `measured` is a parameter."""
    table = without_failures(table)
    others = set(map(name_key, (*NOTES, *measured, *responses, "")))
    parameters = [name for name in table.columns if name_key(name) not in others]
    columns = {name: _levels(table, name) for name in parameters}
    frame = pd.DataFrame(columns | {name: table.numbers(name) for name in responses})
    is_test = pd.Series(table.texts("role", missing_ok=True)).str.casefold() == "test"
    # A test point that is a training point too would be predicted from itself.
    frame = pd.concat([frame[~is_test], frame[is_test]]).drop_duplicates(parameters or None)
    return frame[~is_test[frame.index]], frame[is_test[frame.index]]


def _levels(table: Table, name: str) -> Sequence:
    """Returns the column as numbers, or as texts if it has a word, such as the s of -Os."""
    texts = table.texts(name, missing_ok=True)
    are_numbers = all(map(readings, texts)) and not holds_versions(name, texts)
    return list(table.numbers(name)) if are_numbers else texts
