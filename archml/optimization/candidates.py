"""The points among which a search chooses: all of a small space, or some of a large one."""

from collections.abc import Callable
from math import prod

import numpy as np
import pandas as pd

from archml.doe.space import Space
from archml.models.surrogate import Coding

# Gives the responses that need no run. A row of NaN is a machine that cannot be built.
Known = Callable[[np.ndarray], pd.DataFrame]

_MOST_LISTED = 3000
_DRAWS, _CROSSES, _MOST_NEIGHBOURS = 600, 300, 1500
# Of more flags than this, most are best left as they are.
_FEW_FLAGS, _FLAGS_CHANGED = 8, 3
_NEAR_LEVELS = (-2, -1, 1, 2)


class Candidates:
    def __init__(self, space: Space, coding: Coding, generator: np.random.Generator) -> None:
        self._space, self._coding, self._generator = space, coding, generator
        self._counts = np.array(space.level_counts)
        self.is_whole = prod(space.level_counts) <= _MOST_LISTED

    def around(self, good: np.ndarray) -> np.ndarray:
        """Returns points from all over the space, and more from near the `good` ones."""
        if self.is_whole:
            return self._allowed(np.array([*np.ndindex(*self._counts)]))
        generator, found = self._generator, [self._drawn(good)]
        if len(good):
            mothers, fathers = (generator.choice(good, _CROSSES) for _ in range(2))
            found.append(np.where(generator.random(mothers.shape) < 0.5, mothers, fathers))
            found.append(self.neighbours(good))
        return self._allowed(np.vstack(found))

    def neighbours(self, points: np.ndarray) -> np.ndarray:
        """Returns those that differ in one parameter, or by one of the space's steps."""
        found = []
        for number, count in enumerate(self._counts):
            is_own = np.arange(len(self._counts)) == number
            anywhere = self._generator.integers(count, size=(2, len(points), 1))
            near = [(points + step).clip(0, count - 1) for step in _NEAR_LEVELS]
            found += [np.where(is_own, levels, points) for levels in (*near, *anywhere)]
        found += [self._space.changed(points, step) for step in self._space.steps]
        return self._generator.permutation(self._allowed(np.vstack(found)))[:_MOST_NEIGHBOURS]

    def _drawn(self, good: np.ndarray) -> np.ndarray:
        """Uniform draws would all be machines of middling size, so each leans small or large."""
        generator, shape = self._generator, (_DRAWS, len(self._counts))
        places = generator.random(shape) ** np.exp(generator.normal(0, 0.8, (_DRAWS, 1)))
        leaning = generator.integers(self._counts, size=shape)
        for number, table in enumerate(self._coding.tables):
            if table.shape[1] == 1:
                leaning[:, number] = np.abs(places[:, number, None] - table.T).argmin(axis=1)
        points = np.vstack([leaning, self._space.sample(_DRAWS // 2, generator)])
        is_flag = self._space.is_flag
        if (flags := is_flag.sum()) > _FEW_FLAGS:
            starts = [self._space.near_baseline(each) for each in ({}, *self._space.starts)]
            usual = generator.choice(np.vstack([starts, good]), len(points))
            is_kept = is_flag & (generator.random(points.shape) > _FLAGS_CHANGED / flags)
            points = np.vstack([np.where(is_kept, usual, points), points[-1:]])
        return points

    def _allowed(self, points: np.ndarray) -> np.ndarray:
        return np.unique(points[self._space.allows(points)], axis=0)
