"""archml's search and its peers, on a space that has been measured in full."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd

from archml.doe.space import Space
from archml.optimization.fronts import hypervolume
from archml.optimization.goals import Goals
from archml.optimization.search import Search

BATCH = 4  # as in a study that gives none


@dataclass(frozen=True)
class Problem:
    """`table` has a row for each point, in the order of `np.indices`, with its `failure`.

    Only archml is told the `known` responses before it measures, and the `parts` of a suite's.
    """

    space: Space
    table: pd.DataFrame
    objectives: list[str]
    known: list[str] = field(default_factory=list)
    parts: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def rows(self, points: np.ndarray) -> pd.DataFrame:
        rows = self.table.iloc[np.ravel_multi_index(points.T, self.space.level_counts)]
        return rows.reset_index(drop=True)

    def share(self, points: np.ndarray) -> float:
        """Returns their share of the true front's hypervolume."""
        return self._volume(self.rows(points)) / self._whole

    def _volume(self, rows: pd.DataFrame) -> float:
        """The log of each objective is scaled to 0..1 over the points that work."""
        low, high = self._ends
        scaled = (self._logs(rows) - low) / (high - low)
        return hypervolume(scaled, np.ones(len(self.objectives)))

    def _logs(self, rows: pd.DataFrame) -> np.ndarray:
        return np.log(rows.loc[rows["failure"] == "", self.objectives].to_numpy(float))

    @cached_property
    def _ends(self) -> tuple[np.ndarray, np.ndarray]:
        return self._logs(self.table).min(axis=0), self._logs(self.table).max(axis=0)

    @cached_property
    def _whole(self) -> float:
        return self._volume(self.table)


def archml(problem: Problem, budget: int, seed: int, is_told: bool = True) -> np.ndarray:
    known = problem.table[problem.known if is_told else []]
    search = Search(
        problem.space,
        Goals.parse(problem.objectives, ()),
        seed,
        lambda points: known.iloc[np.ravel_multi_index(points.T, problem.space.level_counts)],
        lambda response: problem.parts.get(response, {}),
    )
    points = search.first(BATCH)
    while len(points) < budget:
        points = np.vstack([points, search.next(points, problem.rows(points), BATCH)])
    return points[:budget]


def optuna(sampler: str, problem: Problem, budget: int, seed: int) -> np.ndarray:
    """With default settings. A repeated point is free, and a failure breaks a constraint."""
    import optuna as peer

    peer.logging.set_verbosity(peer.logging.ERROR)
    made = getattr(peer.samplers, sampler)(
        seed=seed, constraints_func=lambda trial: [trial.user_attrs["fails"]]
    )
    study = peer.create_study(directions=["minimize"] * len(problem.objectives), sampler=made)
    points: dict[tuple[int, ...], None] = {}
    worst = np.log(problem.table[problem.objectives].max().to_numpy(float))
    while len(points) < budget and len(study.trials) < 4 * budget:
        trial = study.ask()
        point = [
            trial.suggest_categorical(name, range(len(each.levels)))
            if each.is_switch or (isinstance(each.levels[0], str) and not each.levels[0].isdigit())
            else trial.suggest_int(name, 0, len(each.levels) - 1)
            for name, each in problem.space.parameters.items()
        ]
        points[tuple(point)] = None
        row = problem.rows(np.array([point])).iloc[0]
        trial.set_user_attr("fails", int(row["failure"] != ""))
        costs = worst if row["failure"] else np.log(row[problem.objectives].to_numpy(float))
        study.tell(trial, list(costs))
    return np.array(list(points))


def at_random(problem: Problem, budget: int, seed: int) -> np.ndarray:
    chosen = np.random.default_rng(seed).permutation(len(problem.table))[:budget]
    return np.column_stack(np.unravel_index(chosen, problem.space.level_counts))


SEARCHES: dict[str, Callable[[Problem, int, int], np.ndarray]] = {
    "archml": archml,
    "Optuna's TPE": partial(optuna, "TPESampler"),
    "Optuna's NSGA-II": partial(optuna, "NSGAIISampler"),
    "Random search": at_random,
}
