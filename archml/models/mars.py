"""Multivariate adaptive regression splines (Friedman, Annals of Statistics 19, 1991).

A term is a product of hinges max(0, ±(x − knot)). The forward pass adds the mirrored pair of
hinges, under some existing term, that explains most; the backward pass prunes by GCV. Several
responses share one set of terms.
"""

from typing import Any

import numpy as np

from archml.models.base import Regressor
from archml.models.subsets import EXACT, INDEPENDENT, orthonormal_part, prune

_KNOTS_IN_ALL = 1000
_GCV_PENALTY = 3
# A term that rests on fewer points than this fits their noise, and is wild elsewhere.
_FEWEST_POINTS = 8


class MarsRegressor(Regressor):
    """Term t is term `parents_[t]` times one hinge; term 0 is the constant."""

    def __init__(self, power: float = 1.0, max_degree: int = 2, max_terms: int = 101) -> None:
        self.power = power
        self.max_degree = max_degree
        self.max_terms = max_terms

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _fit(self, points: np.ndarray, target: np.ndarray) -> None:
        growth = ForwardPass(points, target.reshape(len(points), -1), self.max_degree)
        while len(growth.terms) < min(self.max_terms, len(points) // 2) and growth.add_pair():
            pass
        self.parents_, hinges = np.array(growth.terms).T
        self.inputs_ = growth.inputs[hinges]
        self.knots_, self.signs_ = growth.knots[hinges], growth.signs[hinges]
        columns = self._terms(points)
        self.kept_, _ = prune(columns, target, _gcv)
        self.weights_ = np.linalg.lstsq(columns[:, self.kept_], target)[0]

    def _predict(self, points: np.ndarray) -> np.ndarray:
        return self._terms(points)[:, self.kept_] @ self.weights_

    def _terms(self, points: np.ndarray) -> np.ndarray:
        terms = np.maximum(self.signs_ * (points[:, self.inputs_] - self.knots_), 0)
        terms[:, 0] = 1
        for term, parent in enumerate(self.parents_):
            terms[:, term] *= terms[:, parent]
        return terms


class ForwardPass:
    """Keeps, for every (term, hinge) candidate, its projections on the terms so far.

    Hinges 2k and 2k + 1 are mirror images. A new term costs a few matrix products, not a refit.
    """

    def __init__(self, points: np.ndarray, target: np.ndarray, max_degree: int) -> None:
        count, width = points.shape
        most = int(np.clip(_KNOTS_IN_ALL // width, 4, 24))
        knots = [_knots(column, most) for column in points.T]
        self.inputs = np.repeat(np.arange(width), [2 * len(each) for each in knots])
        self.knots = np.repeat(np.concatenate(knots), 2)
        self.signs = np.resize([1.0, -1.0], len(self.knots))
        self.hinges = np.maximum(self.signs * (points[:, self.inputs] - self.knots), 0)
        self.terms: list[tuple[int, int]] = []
        self._max_degree = max_degree
        self._fewest = min(_FEWEST_POINTS, count // 8)
        self._residual = target.copy()
        self._basis = np.empty((count, 0))
        # The rest has a row for each term that may still be a parent.
        self._parents: list[tuple[int, list[int]]] = []
        self._columns = np.empty((0, count))
        self._sizes = self._outside = np.empty((0, len(self.knots)))
        self._overlap = np.empty((0, len(self.knots) // 2))
        self._add_term(np.ones(count), (0, 0), [])

    def add_pair(self) -> bool:
        """Add the best mirrored pair, less any half that is redundant. False if none helps."""
        gains = self.gains()
        row, pair = map(int, np.unravel_index(gains.argmax(), gains.shape))
        if gains[row, pair] <= EXACT * len(self._residual):
            return False
        parent, used = self._parents[row]
        for hinge in (2 * pair, 2 * pair + 1):
            if self._outside[row, hinge] > INDEPENDENT * self._sizes[row, hinge]:
                column = self._columns[row] * self.hinges[:, hinge]
                self._add_term(column, (parent, hinge), [*used, self.inputs[hinge]])
        return True

    def gains(self) -> np.ndarray:
        """The fall in squared error for each parent and pair: the first hinge's, then the rest."""
        along = np.stack([(self._columns * each) @ self.hinges for each in self._residual.T])
        floor = INDEPENDENT * self._sizes
        first = np.where(self._outside[:, ::2] > floor[:, ::2], self._outside[:, ::2], np.inf)
        slope = self._overlap / first
        second = self._outside[:, 1::2] - slope * self._overlap
        second[second <= floor[:, 1::2]] = np.inf
        rest = along[..., 1::2] - slope * along[..., ::2]
        return (along[..., ::2] ** 2 / first + rest**2 / second).sum(axis=0)

    def _add_term(self, column: np.ndarray, term: tuple[int, int], used: list[int]) -> None:
        direction = orthonormal_part(column, self._basis)
        self._basis = np.column_stack([self._basis, direction])
        self._residual -= np.outer(direction, direction @ self._residual)
        shares = (self._columns * direction) @ self.hinges
        self._outside = self._outside - shares**2
        self._overlap = self._overlap - shares[:, ::2] * shares[:, 1::2]
        if len(used) < self._max_degree:
            self._add_parent(column, used)
        self.terms.append(term)

    def _add_parent(self, column: np.ndarray, used: list[int]) -> None:
        children = self.hinges * column[:, None]
        shares = self._basis.T @ children
        sizes = np.einsum("ij,ij->j", children, children)
        outside = sizes - (shares**2).sum(axis=0)
        sizes[np.isin(self.inputs, used) | ((children > 0).sum(axis=0) < self._fewest)] = np.inf
        self._parents.append((len(self.terms), used))
        self._columns = np.vstack([self._columns, column])
        self._sizes = np.vstack([self._sizes, sizes])
        self._outside = np.vstack([self._outside, outside])
        self._overlap = np.vstack([self._overlap, -(shares[:, ::2] * shares[:, 1::2]).sum(axis=0)])


def _knots(column: np.ndarray, most: int) -> np.ndarray:
    """The knot at the lowest level gives a straight line; one at the highest would repeat it."""
    levels = np.unique(column)
    if len(levels) > most:
        return np.unique(np.quantile(column, np.arange(most) / most, method="lower"))
    return levels[: max(len(levels) - 1, 1)]


def _gcv(squared_error: float, points: int, terms: int) -> float:
    freedom = 1 - (terms + _GCV_PENALTY * (terms - 1) / 2) / points
    return squared_error / points / freedom**2 if freedom > 0 else np.inf
