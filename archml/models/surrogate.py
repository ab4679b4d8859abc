"""A quick Gaussian process over a space's level indices, for searches that fit again and again."""

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from archml.doe.parameter import Parameter
from archml.doe.space import Space
from archml.io.numerals import size_in_bytes

Normal = tuple[np.ndarray, np.ndarray]  # means and standard deviations

_TREND = 2  # the prior variance of a slope
# A fit costs the cube of its points. Past this many, the earliest are left out.
_MOST_POINTS = 300


class Coding:
    """Each parameter as columns in 0..1. Numbers are coded by their logs, as hardware scales."""

    def __init__(self, space: Space) -> None:
        self.tables = [_columns(each) for each in space.parameters.values()]

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return np.hstack([table[at] for table, at in zip(self.tables, points.T, strict=True)])


class Surrogate:
    """A linear trend, and a Matérn 5/2 term with a length for each column.

    The trend's prior is fixed, so a parameter that has hardly been varied stays uncertain. The rest
    is at its posterior mode, under a prior whose lengths grow with the root of the columns' number
    (Hvarfner and others, 2024).
    """

    def __init__(self, coding: Coding, points: np.ndarray, values: np.ndarray) -> None:
        points, values = points[-_MOST_POINTS:], values[-_MOST_POINTS:]
        self._coding, self._known = coding, coding(points) - 0.5
        self._offset, self._unit = values.mean(), values.std() or 1.0
        target, count = (values - self._offset) / self._unit, self._known.shape[1]
        usual = np.r_[np.full(count, np.log(count) / 2), 0, -3.5]
        spreads = np.r_[np.ones(count + 1), 1.5]

        def loss(deviations: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = _likelihood_loss(usual + spreads * deviations, self._known, target)
            return value + deviations @ deviations / 2, gradient * spreads + deviations

        limits = {"bounds": [(-3, 3)] * len(usual), "options": {"maxiter": 40, "ftol": 1e-5}}
        found = minimize(loss, np.zeros(len(usual)), jac=True, method="L-BFGS-B", **limits)
        self._settings = usual + spreads * found.x
        self._factor = _factor(self._settings, self._known)
        self._weights = cho_solve((self._factor, True), target)

    def mean(self, points: np.ndarray) -> np.ndarray:
        cross = _covariance(self._settings, self._coding(points) - 0.5, self._known)
        return self._offset + self._unit * cross @ self._weights

    def predict(self, points: np.ndarray) -> Normal:
        """The spread is that of a new measurement."""
        coded = self._coding(points) - 0.5
        cross = _covariance(self._settings, coded, self._known)
        explained = solve_triangular(self._factor, cross.T, lower=True) ** 2
        prior = 1 + _TREND * (coded**2).sum(axis=1) + np.exp(2 * self._settings[-2:]).sum()
        spreads = np.sqrt((prior - explained.sum(axis=0)).clip(1e-12))
        return self._offset + self._unit * cross @ self._weights, self._unit * spreads


# Settings are logs: of each column's length, of the Matérn term's amplitude, and of the noise.
def _distances(settings: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    lengths = np.exp(settings[:-2])
    return np.sqrt(5) * cdist(left / lengths, right / lengths)


def _matern(settings: np.ndarray, distances: np.ndarray) -> np.ndarray:
    return (1 + distances + distances**2 / 3) * np.exp(2 * settings[-2] - distances)


def _covariance(settings: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return 1 + _TREND * left @ right.T + _matern(settings, _distances(settings, left, right))


def _factor(settings: np.ndarray, known: np.ndarray) -> np.ndarray:
    noise = np.exp(2 * settings[-1]) * np.eye(len(known))
    return np.linalg.cholesky(_covariance(settings, known, known) + noise)


def _likelihood_loss(
    settings: np.ndarray, known: np.ndarray, target: np.ndarray
) -> tuple[float, np.ndarray]:
    """Returns minus the log of the marginal likelihood, less its constant, and the gradient."""
    factor, distances = _factor(settings, known), _distances(settings, known, known)
    inverse = cho_solve((factor, True), np.eye(len(known)))
    weights = inverse @ target
    sensitivity = inverse - np.outer(weights, weights)
    slopes = sensitivity * (5 / 3) * (1 + distances) * np.exp(2 * settings[-2] - distances)
    scaled = known / np.exp(settings[:-2])
    by_length = slopes.sum(axis=0) @ scaled**2 - (scaled * (slopes @ scaled)).sum(axis=0)
    by_amplitude = (sensitivity * _matern(settings, distances)).sum()
    by_noise = sensitivity.trace() * np.exp(2 * settings[-1])
    loss = target @ weights / 2 + np.log(factor.diagonal()).sum()
    return loss, np.r_[by_length, by_amplitude, by_noise]


def _columns(parameter: Parameter) -> np.ndarray:
    """Choices that are all numbers have their order. A level 0 is one step below the next."""
    try:
        levels = np.array(list(map(size_in_bytes, parameter.levels)), float)
    except ValueError:
        levels = np.array([np.nan])
    if not np.isfinite(levels).all():
        count = len(parameter.levels)
        return np.eye(count)[:, 1:] if count == 2 else np.eye(count)
    if levels.min() >= 0 and levels.max() > 0:
        levels = np.log(levels.clip(levels[levels > 0].min() / 2))
    return ((levels - levels.min()) / (np.ptp(levels) or 1))[:, None]
