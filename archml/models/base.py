"""What the estimators share: inputs scaled to −1..1, and a power transform of the response."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

# Rows predicted at once: the temporaries of one batch stay in the processor's cache.
BATCH = 256


class Regressor(RegressorMixin, BaseEstimator):
    """A subclass fits the standardised y ** power, or log y where `power` is 0.

    A response that is not all positive is fitted as it is, whatever the power.
    """

    power: float

    def fit(self, X: Any, y: Any) -> Self:
        several = get_tags(self).target_tags.multi_output
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True, multi_output=several)
        y = y.astype(float)
        low, high = X.min(axis=0), X.max(axis=0)
        self.middle_ = (low + high) / 2
        # A column that never varied is scaled to 0, so it has no say in a prediction.
        self.scale_ = 2 / np.where(high > low, high - low, np.inf)
        self.positive_ = bool((y > 0).all())
        self.power_ = float(self.power) if self.positive_ else 1.0
        self.smallest_ = y.min(axis=0)
        transformed = np.log(y) if self.power_ == 0 else y**self.power_
        varies = np.ptp(transformed, axis=0) > 0
        self.offset_ = np.where(varies, transformed.mean(axis=0), transformed[0])
        self.unit_ = transformed.std(axis=0) * varies
        standardised = (transformed - self.offset_) / np.where(varies, self.unit_, 1)
        self._fit((X - self.middle_) * self.scale_, standardised)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._response(np.concatenate([self._predict(rows) for rows in self._batches(X)]))

    def _fit(self, points: np.ndarray, target: np.ndarray) -> None:
        raise NotImplementedError

    def _predict(self, points: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _batches(self, X: Any) -> list[np.ndarray]:
        check_is_fitted(self)
        points = (validate_data(self, X, dtype=float, reset=False) - self.middle_) * self.scale_
        return [points[start : start + BATCH] for start in range(0, len(points), BATCH)]

    def _response(self, target: np.ndarray) -> np.ndarray:
        transformed = self.offset_ + self.unit_ * target
        if self.power_ == 0:
            return np.exp(np.clip(transformed, self.offset_ - 50, self.offset_ + 50))
        if self.positive_:  # A time or a size stays positive wherever it is predicted.
            transformed = np.maximum(transformed, (self.smallest_ / 10) ** self.power_)
        return transformed ** (1 / self.power_)
