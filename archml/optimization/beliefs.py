"""What the measured points say of the others: their responses, and whether they will work."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

from archml.models.surrogate import Coding, Normal, Surrogate

Parts = Callable[[str], Mapping[str, float]]  # see Programs.parts

_TREES, _LEAST_CHANCE = 60, 1e-3
# A failure teaches nothing of the responses, and their models promise most where none was measured.
_CAUTION = 3


class Beliefs:
    """A response that is positive wherever it was measured is modelled by its log.

    A suite's is then the weighted sum of its programs' models.
    """

    def __init__(
        self, coding: Coding, points: np.ndarray, table: pd.DataFrame, parts: Parts
    ) -> None:
        self._coding, self._parts = coding, parts
        self._works = works = (table["failure"] == "").to_numpy()
        self._all, self._points, self._table = points, points[works], table[works]
        self._models: dict[str, Surrogate] = {}

    def scaled(self, response: str, values: np.ndarray) -> np.ndarray:
        """Returns values on the scale of the response's model."""
        return np.log(np.clip(values, 1e-300, None)) if self._is_logged(response) else values

    def predict(self, response: str, points: np.ndarray) -> Normal:
        """On the scale of its model."""
        parts = self._parts_of(response)
        normals = np.array([self._model(name).predict(points) for name in parts])
        weights = np.array(list(parts.values()))
        return weights @ normals[:, 0], np.sqrt(weights**2 @ normals[:, 1] ** 2)

    def value(self, response: str, points: np.ndarray) -> np.ndarray:
        """In the response's own units."""
        mean = sum(
            it * self._model(name).mean(points) for name, it in self._parts_of(response).items()
        )
        return np.exp(mean) if self._is_logged(response) else np.asarray(mean)

    def log_chance(self, points: np.ndarray) -> np.ndarray:
        """Returns the log of a cautious chance that each point works."""
        if self._works.all() or not self._works.any():
            return np.zeros(len(points))
        chances = self._classifier.predict_proba(self._coding(points))[:, 1]
        return _CAUTION * np.log(chances.clip(_LEAST_CHANCE))

    def works(self, points: np.ndarray) -> np.ndarray:
        """Whether each point is likelier to work than not."""
        return self.log_chance(points) > _CAUTION * np.log(0.5)

    @cached_property
    def _classifier(self) -> ExtraTreesClassifier:
        trees = ExtraTreesClassifier(_TREES, random_state=0)
        return trees.fit(self._coding(self._all), self._works)

    def _parts_of(self, response: str) -> Mapping[str, float]:
        return (self._is_logged(response) and self._parts(response)) or {response: 1.0}

    def _is_logged(self, response: str) -> bool:
        columns = [response, *self._parts(response)]
        return bool((self._table[columns] > 0).all(axis=None))

    def _model(self, response: str) -> Surrogate:
        if response not in self._models:
            values = self.scaled(response, self._table[response].to_numpy(float))
            self._models[response] = Surrogate(self._coding, self._points, values)
        return self._models[response]
