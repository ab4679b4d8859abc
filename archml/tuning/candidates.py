"""A set of flags that a search puts forward, with what its model expects of it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from archml.doe.space import Space
from archml.tuning.genetic import Cost
from archml.tuning.trials import BASELINE, Flags, with_level


@dataclass(frozen=True)
class Candidate:
    """`predicted` is the cost in time, and `worth` the cost that leaving out a flag would add."""

    flags: Flags
    predicted: float | None = None
    worth: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class FlagSpace:
    """A space of the compiler's parameters alone. It is never given the `ignored` flags.

    `level` is the baseline's, and every set has the `fixed` flags.
    """

    space: Space
    ignored: Collection[str] = ()
    level: Flags = BASELINE
    fixed: Flags = ()

    @property
    def baseline(self) -> np.ndarray:
        return self.space.near_baseline({})

    def flags(self, point: np.ndarray) -> Flags:
        """Returns the point's flags. At the baseline's level, an unchanged parameter needs none."""
        [values] = self.space.values(point[None])
        every = with_level(self.space.flags(values), self.level)
        idle = set(self.ignored)
        if every[:1] == self.level:
            idle |= self.space.baseline_flags
        return with_level([*(flag for flag in every if flag not in idle), *self.fixed], self.level)

    def starts(self) -> dict[Flags, np.ndarray]:
        """Returns what an engineer would try: the space's first start, its baseline, its others."""
        starts = [*self.space.starts[:1], {}, *self.space.starts[1:]]
        points = np.array([self.space.near_baseline(each) for each in starts])
        return {self.flags(point): point for point in points[self.space.allows(points)]}

    def point_of(self, flags: Flags) -> np.ndarray:
        """Returns the baseline with each level whose flags are all among these."""
        point = self.baseline
        for number, each in enumerate(self.space.parameters.values()):
            for at, level in enumerate(each.levels):
                if (own := each.flags(level)) and set(own) <= set(flags):
                    point[number] = at
        return point

    def resets(self, point: np.ndarray) -> np.ndarray:
        """Row i is the point with parameter i back at the baseline."""
        return np.where(np.eye(len(point), dtype=bool), self.baseline, point)

    def worth(self, point: np.ndarray, cost: Cost) -> dict[str, float]:
        own, *reset = cost(np.vstack([point, self.resets(point)]))
        return {
            flag: float(without - own)
            for each, at, without in zip(self.space.parameters.values(), point, reset, strict=True)
            for flag in each.flags(each.levels[at])
        }
