"""Proposes the points to measure next: those that are expected to add most to the front.

Each response has a Gaussian process, and failure a forest. A point's merit is the hypervolume that
it is expected to add, times the chance that it works and meets the requirements.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import log_ndtr
from threadpoolctl import threadpool_limits

from archml.doe.space import Space
from archml.models.surrogate import Coding
from archml.optimization.beliefs import Beliefs, Parts
from archml.optimization.candidates import Candidates, Known
from archml.optimization.fronts import expected_gain, open_boxes
from archml.optimization.goals import Goals

_FEWEST_FIRST, _MOST_FIRST, _FEWEST_WORKING = 8, 20, 4
# The reference lies this share of each cost's range beyond its worst value.
_MARGIN = 0.1
# The farthest of all points would be a corner, where parameters are confounded and points fail.
_DRAWN = 10
_CLIMBS, _CLIMBERS, _MOST_DESCENTS = 2, 8, 200
# The best point that meets the requirements is the answer, so one proposal in so many is for it.
_TURNS = 4


@dataclass(frozen=True)
class _Outlook:
    """Candidates with their expected costs, and the log of the chance that they count."""

    points: np.ndarray
    means: np.ndarray
    spreads: np.ndarray
    log_chance: np.ndarray

    def joined(self, other: "_Outlook") -> "_Outlook":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return _Outlook(*map(np.concatenate, pairs))

    def merit(self, costs: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """A shorter `reference` leaves out the later objectives."""
        own = np.s_[:, : len(reference)]
        gain = expected_gain(open_boxes(costs[own], reference), self.means[own], self.spreads[own])
        return np.log(gain.clip(1e-300)) + self.log_chance


class Search:
    """It proposes the same points for the same seed and measurements, whatever the budget."""

    def __init__(
        self,
        space: Space,
        goals: Goals,
        seed: int,
        known: Known = lambda points: pd.DataFrame(index=range(len(points))),
        parts: Parts = lambda _: {},
    ) -> None:
        self.goals, self._known, self._parts = goals, known, parts
        self._coding, self._generator = Coding(space), np.random.default_rng(seed)
        self._candidates = Candidates(space, self._coding, self._generator)
        self._first = int(np.clip(len(space.names) + 2, _FEWEST_FIRST, _MOST_FIRST))
        self._none = np.empty((0, len(space.names)), int)
        self.nearest = self._descended()

    def beliefs(self, points: np.ndarray, table: pd.DataFrame) -> Beliefs:
        return Beliefs(self._coding, points, table, self._parts)

    def first(self, least: int) -> np.ndarray:
        """Returns at least so many points that are far apart, if the space has them."""
        pool = self._open(self._candidates.around(self.nearest), self._none)
        return self._spread(pool, self._none, max(least, self._first), np.zeros(len(pool)))

    def next(self, points: np.ndarray, table: pd.DataFrame, count: int) -> np.ndarray:
        """Returns up to `count` new points, given the table of the measured ones."""
        works, beliefs = (table["failure"] == "").to_numpy(), self.beliefs(points, table)
        front = self.goals.front(table.reset_index(drop=True)).index
        good = points[front] if len(front) else np.vstack([self.nearest, points[works]])
        if not len(pool := self._open(self._candidates.around(good), points)):
            return pool
        # The matrices are small: more threads would only wait for each other.
        with threadpool_limits(1):
            if works.sum() < _FEWEST_WORKING:
                return self._spread(pool, points, count, beliefs.log_chance(pool))
            return self._promising(pool, points, table, beliefs, count)

    def _promising(
        self,
        pool: np.ndarray,
        points: np.ndarray,
        table: pd.DataFrame,
        beliefs: Beliefs,
        count: int,
    ) -> np.ndarray:
        """Each choice is believed to turn out well, so that the next goes elsewhere."""
        goals, working = self.goals, table[table["failure"] == ""]
        columns = ((it, working[it.response].to_numpy(float)) for it in goals.objectives)
        seen = np.column_stack([it.sign * beliefs.scaled(it.response, own) for it, own in columns])
        reference = seen.max(axis=0) + _MARGIN * np.ptp(seen, axis=0).clip(1e-6)
        costs, outlook = seen[goals.are_met(working)], self._outlook(pool, beliefs)
        for _ in range(0 if self._candidates.is_whole else _CLIMBS):
            best = np.argsort(-outlook.merit(costs, reference), kind="stable")[:_CLIMBERS]
            near = self._candidates.neighbours(outlook.points[best])
            if len(near := self._open(near, np.vstack([points, outlook.points]))):
                outlook = outlook.joined(self._outlook(near, beliefs))
        chosen: list[int] = []
        for turn in range(len(points), len(points) + min(count, len(outlook.points))):
            is_for_best = goals.requirements and turn % _TURNS == 0
            merit = outlook.merit(costs, reference[:1] if is_for_best else reference)
            merit[chosen] = -np.inf
            chosen.append(int(merit.argmax()))
            costs = np.vstack([costs, outlook.means[chosen[-1]] - outlook.spreads[chosen[-1]]])
        return outlook.points[chosen]

    def _outlook(self, points: np.ndarray, beliefs: Beliefs) -> _Outlook:
        known, log_chance = self._known(points), beliefs.log_chance(points)
        normals = {
            name: (beliefs.scaled(name, known[name].to_numpy()), np.zeros(len(points)))
            if name in known
            else beliefs.predict(name, points)
            for name in self.goals.responses
        }
        for each in (it for it in self.goals.requirements if it.response not in known):
            mean, spread = normals[each.response]
            slack = each.sign * (beliefs.scaled(each.response, np.array(each.limit)) - mean)
            log_chance = log_chance + log_ndtr(slack / spread.clip(1e-9))
        means = np.column_stack([it.sign * normals[it.response][0] for it in self.goals.objectives])
        spreads = np.column_stack([normals[it.response][1] for it in self.goals.objectives])
        return _Outlook(points, means, spreads, log_chance)

    def _spread(
        self, pool: np.ndarray, points: np.ndarray, count: int, log_chance: np.ndarray
    ) -> np.ndarray:
        """Returns points that are likely to work, each the farthest of a few from all before it."""
        pool_order = self._generator.permutation(len(pool))
        pool, chance = pool[pool_order], np.exp(log_chance[pool_order]).clip(1e-9)
        coded, chosen = self._coding(pool), list[int]()
        distances = cdist(coded, self._coding(points)).min(axis=1, initial=coded.shape[1])
        for _ in range(min(count, len(pool))):
            is_drawn = self._generator.random(len(pool)) < _DRAWN / len(pool)
            chosen.append(int((distances * chance * (is_drawn + 1e-6)).argmax()))
            distances = np.minimum(distances, cdist(coded, coded[chosen[-1:]])[:, 0])
            distances[chosen] = -1
        return pool[chosen]

    def _open(self, pool: np.ndarray, taken: np.ndarray) -> np.ndarray:
        """Returns the new points that can be built, and meet what is known to be required."""
        seen = set(map(bytes, taken))
        pool = pool[np.array([bytes(point) not in seen for point in pool], bool)]
        known = self._known(pool)
        given = (each for each in self.goals.requirements if each.response in known)
        held = [each.holds(known[each.response].to_numpy()) for each in given]
        return pool[np.all([known.notna().all(axis=1), *held], axis=0)]

    def _descended(self) -> np.ndarray:
        """Returns the point that is nearest to the requirements that need no run."""
        pool, least = self._candidates.around(self._none), np.inf
        for _ in range(_MOST_DESCENTS):
            known = self._known(pool)
            excess = np.where(known.notna().all(axis=1), self.goals.excess(known), np.inf)
            best = pool[[excess.argmin()]]
            if not 0 < excess.min() < least:
                break
            pool, least = np.vstack([best, self._candidates.neighbours(best)]), excess.min()
        return best
