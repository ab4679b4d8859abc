"""Users' tables as points and responses, with each fault named by its place."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from archml.doe.parameter import SWITCH_WORDS
from archml.doe.space import Space
from archml.errors import InputError
from archml.io.column_names import folded
from archml.io.table_layout import cell_of
from archml.io.tables import Table, is_missing, mapped, read_table
from archml.models.columns import (
    count_words,
    holds_versions,
    names_rows,
    non_parameters,
    successful_runs,
)
from archml.models.combinations import unmeasured
from archml.models.factors import Factor
from archml.progress import warn

# Fewer words than this among a column's numbers are taken for slips, not for levels like -Os.
_FEWEST_WORDS, _LEAST_WORD_SHARE = 4, 0.15


def table_of_points(points: Any) -> Table:
    """Returns a file's table, or every row of a DataFrame: none is taken for a total or a gap."""
    frame = points.toPandas() if hasattr(points, "toPandas") else points
    if not isinstance(frame, pd.DataFrame):
        return read_table(frame)
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise InputError(f"The DataFrame has two columns {twice[0]!r}. Drop one.")
    columns = {name: frame.index.get_level_values(name) for name in frame.index.names if name}
    cells = {
        str(name).strip(): list(map(cell_of, values.to_numpy(object, na_value=None)))
        for name, values in (columns | dict(frame.items())).items()
    }
    return Table("the DataFrame", cells, list(range(1, len(frame) + 1)))


def training_frame(table: Table, responses: Sequence[str]) -> pd.DataFrame:
    """The runs that succeeded. A column that is no parameter is named and left out."""
    # Rows are counted before the failed ones leave gaps.
    left_out = non_parameters(table, responses)
    for name, reason in left_out.items():
        warn(f"{table.path}: column {name!r} {reason}, and is left out.")
    table = successful_runs(table, responses)
    columns = {
        name: table.numbers(name) if name in responses else _parameter(table, name)
        for name in table.columns
        if name not in left_out
    }
    return pd.DataFrame(columns)


def points_frame(
    table: Table, factors: Sequence[Factor], responses: Sequence[str] = ()
) -> pd.DataFrame:
    """The columns that a model needs, under the model's names for them."""
    for factor in factors:
        if len(factor.levels) > 1:
            with _offering_ignore(factor.name):
                table.column(factor.name)
    columns = {factor.name: _values(table, factor) for factor in factors}
    return pd.DataFrame(columns | {name: table.numbers(name) for name in responses})


def warn_outside(table: Table, factors: Sequence[Factor], points: pd.DataFrame) -> list[list[str]]:
    """For each point, the parameters in which it lies beyond the trained range."""
    names: list[list[str]] = [[] for _ in range(len(points))]
    for factor in factors:
        rows = np.flatnonzero(factor.outside(points[factor.name]))
        for row in rows:
            names[row].append(factor.name)
        if len(rows):
            others = f" (as are {len(rows) - 1} more)" if len(rows) > 1 else ""
            value = factor.text(points[factor.name][rows[0]])
            warn(
                f"{table.place(rows[0], factor.name)}: {value} is "
                f"outside the trained range, {factor.label(0)} to {factor.label(-1)}{others}. "
                "Predictions and intervals there are not to be trusted."
            )
    return names


def warn_unmeasured(
    table: Table, factors: Sequence[Factor], measured: np.ndarray | None, points: pd.DataFrame
) -> list[list[str]]:
    """For each point, the parameters whose values there were never measured together."""
    marked, first = np.zeros((len(factors), len(points)), bool), (len(points), tuple[int, ...]())
    for group, rows in () if measured is None else unmeasured(factors, measured, points):
        for at in group:
            marked[at] |= rows
        if rows.any() and rows.argmax() < first[0]:
            first = int(rows.argmax()), group
    if count := marked.any(axis=0).sum():
        row, named = first[0], [factors[at] for at in first[1]]
        texts = [f"{it.name} = {it.text(points[it.name][row])}" for it in named]
        others = f" ({count - 1} more points are marked too)" if count > 1 else ""
        warn(
            f"{table.place(row)}: the combination of {' and '.join(texts)} was never measured"
            f"{others}. Predictions and intervals there are not to be trusted."
        )
    names = [factor.name for factor in factors]
    return [list(compress(names, own.tobytes())) for own in np.ascontiguousarray(marked.T)]


def warn_unused(table: Table, factors: Sequence[Factor], responses: Sequence[str]) -> None:
    used = {table.find(name) for name in (*responses, *(factor.name for factor in factors))}
    if unused := [it for it in table.columns if it not in used and not names_rows(table, it)]:
        warn(
            f"{table.path}: the model has no parameter {', '.join(map(repr, unused))}. "
            "Such a column changes no prediction: to learn what it does, vary it in a study."
        )


def warn_forbidden(table: Table, space: Space | None, points: pd.DataFrame) -> None:
    """Warns of points that break a constraint of the space, since none was measured."""
    for condition in space.conditions if space else ():
        holds = condition.holds_at({name: points[name].to_numpy() for name in condition.names})
        if len(rows := np.flatnonzero(~holds)):
            others = f" (as do {len(rows) - 1} more)" if len(rows) > 1 else ""
            warn(
                f"{table.place(rows[0])} breaks the constraint {condition.text!r}{others}. "
                "No such point was measured, so predictions there are not to be trusted."
            )


@contextmanager
def _offering_ignore(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        option = f"`ignore={shlex.quote(name)}`"
        raise InputError(f"{error} If {name!r} is no parameter, fit with {option}.") from None


def _parameter(table: Table, name: str) -> Sequence | np.ndarray:
    with _offering_ignore(name):
        if holds_versions(name, table.texts(name, missing_ok=True)):
            warn(f"{table.path}: column {name!r} holds versions, which count as names.")
            return table.texts(name)
        words = count_words(table, name)
        if words < min(len(table), max(_FEWEST_WORDS, _LEAST_WORD_SHARE * len(table))):
            return table.in_bytes(name).numbers(name)
        if words < len(table):
            warn(f"{table.path}: column {name!r} has words, so its numbers count as names too.")
        return _categories(table, name)


def _categories(table: Table, name: str) -> list[str]:
    canonical: dict[str, str] = {}
    texts = table.texts(name)
    for row, text in enumerate(texts):
        if is_missing(text) and text.casefold() != "none":
            raise InputError(
                f"{table.place(row, name)}: {text!r} marks a missing value. "
                "Fill it in, or remove the row."
            )
    return [canonical.setdefault(folded(text), text) for text in texts]


def _values(table: Table, factor: Factor) -> Sequence | np.ndarray:
    if len(factor.levels) == 1 and not table.find(factor.name):
        return [factor.levels[0]] * len(table)
    if factor.levels == (0, 1):
        words = mapped(str.casefold, table.texts(factor.name))
        if set(words) <= {*SWITCH_WORDS, "0", "1"}:
            return np.array(mapped(lambda word: float(SWITCH_WORDS.get(word, word)), words))
    if not factor.categorical:
        numbers = table.in_bytes(factor.name).numbers(factor.name)
        if factor.log and numbers.min() <= 0:
            raise InputError(
                f"{table.place(int(numbers.argmin()), factor.name)}: {numbers.min():g} has no log, "
                f"and this parameter is coded by its log. Use {factor.label(0)} to "
                f"{factor.label(-1)}."
            )
        return numbers
    levels = [str(level) for level in factor.levels]
    canonical = {folded(level): level for level in levels} | {level: level for level in levels}
    texts = table.texts(factor.name, missing_ok="" in levels)
    values = mapped(lambda text: canonical.get(text, canonical.get(folded(text))), texts)
    if None in values:
        row = values.index(None)
        raise InputError(f"{table.place(row, factor.name)}: {factor.unknown(texts[row])}")
    return values
