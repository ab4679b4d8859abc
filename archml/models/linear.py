"""Linear regression on main effects, squares and two-factor interactions, chosen by BIC."""

from itertools import combinations_with_replacement

import numpy as np

from archml.models.base import Regressor
from archml.models.subsets import select_by_bic

# Candidate products grow as the square of the inputs, so only the strongest inputs form them.
_MOST_INTERACTING = 48


class LinearRegressor(Regressor):
    """`terms_` holds two indices a term, into the inputs with a constant put before them."""

    def __init__(self, power: float = 1.0) -> None:
        self.power = power

    def _fit(self, points: np.ndarray, target: np.ndarray) -> None:
        strongest = 1 + np.sort(np.argsort(-np.abs(target @ points))[:_MOST_INTERACTING])
        mains = [(0, index) for index in range(points.shape[1] + 1)]
        terms = np.array(mains + list(combinations_with_replacement(strongest, 2)))
        columns = _products(points, terms)
        most = max(len(points) // 3, min(len(mains), len(points) - 1))
        chosen, _ = select_by_bic(columns, target, most)
        self.terms_ = terms[chosen]
        self.weights_ = np.linalg.lstsq(columns[:, chosen], target)[0]

    def _predict(self, points: np.ndarray) -> np.ndarray:
        return _products(points, self.terms_) @ self.weights_


def _products(points: np.ndarray, terms: np.ndarray) -> np.ndarray:
    padded = np.column_stack([np.ones(len(points)), points])
    return padded[:, terms[:, 0]] * padded[:, terms[:, 1]]
