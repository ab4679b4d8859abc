"""Combinations of levels that training never measured, though each level is in range."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb, log

import numpy as np
import pandas as pd

from archml.models.factors import Factor

# The chance that a random design has any gap that is taken for a real one.
_FALSE_ALARMS = 0.05
_MOST_TRIPLES = 3000
_MOST_CUTS = 32

Span = tuple[np.ndarray, np.ndarray]


def measured_levels(factors: Sequence[Factor], points: pd.DataFrame) -> np.ndarray:
    """The distinct points, with the position of each value among its factor's levels."""
    positions = np.column_stack([_span(factor, points[factor.name])[0] for factor in factors])
    return np.unique(positions, axis=0).astype(np.int16)


def unmeasured(
    factors: Sequence[Factor], measured: np.ndarray, points: pd.DataFrame
) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    """Yields groups of factors, with the points whose values of them were never measured together.

    Two switches or categories count whenever their combination is missing. A design is meant to
    skip most other combinations, so those count only where chance would have put several points.
    """
    varied = [at for at, factor in enumerate(factors) if len(factor.levels) > 1]
    discrete = [at for at in varied if factors[at].categorical or len(factors[at].levels) == 2]
    # Level i has the place 2i, and a value between two levels the odd place between theirs.
    places = {at: np.add(*_span(factors[at], points[factors[at].name])) for at in varied}
    gaps: dict[tuple[int, ...], np.ndarray] = {}
    for pair in combinations(varied, 2):
        least = 0.0 if set(pair) <= set(discrete) else _least_expected(comb(len(varied), 2))
        gaps[pair] = _gaps([factors[at] for at in pair], measured[:, pair], least)
        if gaps[pair].any():
            yield pair, gaps[pair][places[pair[0]], places[pair[1]]]
    triples = comb(len(discrete), 3)
    for a, b, c in combinations(discrete, 3) if triples <= _MOST_TRIPLES else ():
        empty = _empty_cells([factors[at] for at in (a, b, c)], measured[:, (a, b, c)], triples)
        empty &= ~(gaps[a, b][:, :, None] | gaps[a, c][:, None] | gaps[b, c])
        if empty.any():
            yield (a, b, c), empty[places[a], places[b], places[c]]


def _least_expected(groups: int) -> float:
    """A region where `n` points are expected is empty with the probability exp(−n)."""
    return log(groups / _FALSE_ALARMS)


def _span(factor: Factor, values: pd.Series) -> Span:
    """The positions of the levels on either side of each value, which are one at a level."""
    if factor.categorical:
        positions = pd.Index(factor.levels).get_indexer(values.astype(str))
        return positions, positions
    levels = np.array(factor.levels, float)
    numbers = np.clip(values.to_numpy(float), levels[0], levels[-1])
    return np.searchsorted(levels, numbers, "right") - 1, np.searchsorted(levels, numbers)


def _gaps(pair: list[Factor], measured: np.ndarray, least: float) -> np.ndarray:
    """Whether each pair of places is in an empty rectangle where `least` points were expected."""
    counts = np.zeros([len(factor.levels) + 1 for factor in pair])
    np.add.at(counts, tuple(measured.T + 1), 1)
    below = counts.cumsum(0).cumsum(1)
    (top, bottom), (left, right) = ranges = list(map(_ranges, pair))
    strips = below[bottom] - below[top]
    expected = np.outer(strips[:, -1], below[-1, right] - below[-1, left]) / len(measured)
    gaps = (strips[:, right] == strips[:, left]) & (expected >= least)
    places = [np.arange(2 * len(factor.levels) - 1)[:, None] for factor in pair]
    rows, columns = (
        (start <= own // 2) & ((own + 1) // 2 < end)
        for (start, end), own in zip(ranges, places, strict=True)
    )
    return rows.astype(float) @ gaps @ columns.T > 0


def _ranges(factor: Factor) -> Span:
    """Half-open ranges of levels: each alone and, of an ordered factor, those that reach an end."""
    count = len(factor.levels)
    ranges = {(at, at + 1) for at in range(count) if factor.categorical or count <= _MOST_CUTS}
    for cut in () if factor.categorical else range(1, count, 1 + count // _MOST_CUTS):
        ranges |= {(0, cut), (cut, count)}
    starts, ends = np.array(sorted(ranges)).T
    return starts, ends


def _empty_cells(triple: list[Factor], measured: np.ndarray, groups: int) -> np.ndarray:
    """Whether each triple of places is a cell that is empty by no accident."""
    counts = np.zeros([len(factor.levels) for factor in triple])
    np.add.at(counts, tuple(measured.T), 1)
    shares = [
        counts.sum(others, keepdims=True) / len(measured) for others in ((1, 2), (0, 2), (0, 1))
    ]
    is_expected = len(measured) * shares[0] * shares[1] * shares[2] >= _least_expected(groups)
    # Where all other cells were measured, one that is missing is no accident of sampling.
    is_lone = (counts == 0).sum() == 1
    empty = np.zeros(2 * np.array(counts.shape) - 1, bool)
    empty[::2, ::2, ::2] = (counts == 0) & (is_expected | is_lone)
    return empty
