"""A weighted mean of models, with weights and intervals from their out-of-fold predictions.

The weights minimise the percentage error. The intervals are conformal: the blend's raw spread is
scaled until it holds 90% of the out-of-fold errors. That spread is the Gaussian processes', which
is what carries the calibration from a design's edges to its interior.
"""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linprog
from scipy.stats import norm
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from archml.models import kinds
from archml.models.base import Regressor
from archml.models.cross_validation import FOLDS, CrossValidation, assign_folds, cross_validate
from archml.models.gp import GaussianProcessRegressor
from archml.models.scores import error_weights

CONFIDENCE = 0.9
_NORMAL_WIDTH = norm.ppf((1 + CONFIDENCE) / 2)
# A lighter member is likelier to be luck than help, and would slow every prediction.
_LEAST_WEIGHT = 0.05
_ROUNDING = 1e-9


class BlendRegressor(RegressorMixin, BaseEstimator):
    """The `best` model. `candidates` are archml's estimators; the default has every kind."""

    def __init__(
        self, candidates: list[Regressor] | None = None, folds: int = FOLDS, random_state: int = 0
    ) -> None:
        self.candidates = candidates
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True, ensure_min_samples=2)
        folds = assign_folds(X, self.folds, self.random_state)
        candidates = self.candidates or kinds.candidates(kinds.BEST, self.random_state)
        trials = [cross_validate(candidate, X, y, folds) for candidate in candidates]
        return self.combine(trials, blend_weights(trials, y), y)

    def combine(
        self, trials: Sequence[CrossValidation], weights: np.ndarray, y: np.ndarray
    ) -> Self:
        """Become the blend of these trials' models."""
        used = [trial for trial, weight in zip(trials, weights, strict=True) if weight]
        y = y.astype(float)
        self.adopt([trial.fitted for trial in used], weights[weights > 0])
        predicted, spread = self._mix([(trial.predicted, trial.spread) for trial in used])
        errors = predicted * np.log(y / predicted) if self._positive else y - predicted
        level = min(CONFIDENCE * (1 + 1 / len(y)), 1)
        width = np.quantile(np.abs(errors) / spread, level, method="inverted_cdf")
        self.calibration_ = float(width / _NORMAL_WIDTH)
        return self

    def adopt(self, members: Sequence[Any], weights: np.ndarray) -> Self:
        """Become the blend of fitted models, taking their spread at its word."""
        self.members_, self.weights_, self.calibration_ = list(members), weights, 1.0
        self.n_features_in_ = members[0].n_features_in_
        return self

    def with_members(self, members: Sequence[Regressor]) -> Self:
        return copy(self).adopt(members, self.weights_)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """With `return_std`, also a spread: 1.645 times it is half the 90% interval."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        outputs = [
            member.predict(X, return_std=True)
            if return_std and isinstance(member, GaussianProcessRegressor)
            else (member.predict(X), None)
            for member in self.members_
        ]
        predicted, spread = self._mix(outputs)
        return (predicted, spread * self.calibration_) if return_std else predicted

    def intervals(self, X: Any) -> pd.DataFrame:
        """Returns each point's `prediction`, its `spread`, and the interval's `low` and `high`.

        It is the 90% interval for a new measurement. For a positive response it is one of ratios.
        """
        predicted, spread = self.predict(X, return_std=True)
        half = _NORMAL_WIDTH * spread + _ROUNDING * np.abs(predicted)
        low, high = predicted - half, predicted + half
        if self._positive:
            ratio = np.exp((half / predicted).clip(max=20))
            low, high = predicted / ratio, predicted * ratio
        return pd.DataFrame({"prediction": predicted, "spread": spread, "low": low, "high": high})

    @property
    def _positive(self) -> bool:
        return self.members_[0].positive_

    def _mix(self, outputs: list[tuple[np.ndarray, Any]]) -> tuple[np.ndarray, np.ndarray]:
        predicted = self.weights_ @ np.array([mean for mean, _ in outputs])
        known = [index for index, (_, spread) in enumerate(outputs) if spread is not None]
        if not known:
            return predicted, np.abs(predicted) if self._positive else np.ones(len(predicted))
        spread = np.average([outputs[index][1] for index in known], 0, self.weights_[known])
        return predicted, np.maximum(spread, _ROUNDING * (np.abs(predicted) + _ROUNDING))


class GeometricMean(BlendRegressor):
    """The weighted geometric mean of fitted blends of positive responses, which it `adopt`s.

    Its interval holds even if their errors all go one way.
    """

    def predict(self, X: Any, return_std: bool = False) -> Any:
        outputs = np.array([member.predict(X, return_std) for member in self.members_])
        predicted = np.exp(self.weights_ @ np.log(outputs[:, 0] if return_std else outputs))
        if not return_std:
            return predicted
        return predicted, predicted * (self.weights_ @ (outputs[:, 1] / outputs[:, 0]))

    @property
    def _positive(self) -> bool:
        return True


def blend_weights(trials: Sequence[CrossValidation], y: np.ndarray) -> np.ndarray:
    """Non-negative weights that sum to 1 and minimise the mean absolute loss."""
    errors = _losses(trials, y)
    weights = choice_weights(trials, y)
    if (least := np.abs(weights @ errors).mean()) < _ROUNDING:
        return weights
    used = np.arange(len(trials))
    while (found := _least_absolute(errors[used] / least)) is not None:
        if found.min() >= _LEAST_WEIGHT:
            return np.bincount(used, found / found.sum(), len(trials))
        used = used[(found > found.min()) & (found > _ROUNDING)]
    return weights


def choice_weights(trials: Sequence[CrossValidation], y: np.ndarray) -> np.ndarray:
    """All weight on the one best trial."""
    return np.eye(len(trials))[np.abs(_losses(trials, y)).mean(axis=1).argmin()]


def _losses(trials: Sequence[CrossValidation], y: np.ndarray) -> np.ndarray:
    return np.array([trial.predicted - y for trial in trials]) * error_weights(y)


def _least_absolute(errors: np.ndarray) -> np.ndarray | None:
    """A linear program in the weights and each point's error above and below zero."""
    members, points = errors.shape
    slack = sparse.eye_array(points)
    rows = sparse.block_array([[errors.T, -slack, slack], [np.ones((1, members)), None, None]])
    costs = np.r_[np.zeros(members), np.ones(2 * points)]
    solved = linprog(costs, A_eq=rows, b_eq=np.r_[np.zeros(points), 1])
    return solved.x[:members] if solved.success else None
