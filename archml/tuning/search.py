"""The search without a model: fit, measure where the most gain is expected, and fit again."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from archml.tuning.candidates import Candidate, FlagSpace
from archml.tuning.genetic import Cost, evolve, mutated
from archml.tuning.surrogate import Posterior, Surrogate
from archml.tuning.trials import Flags, Outcome, Trials
from archml.tuning.verify import LEAST_GAIN

_FIRST_SHARE = 0.2
# That share of the default budget's search. A larger budget takes the same path, and so goes on
# from the stored measurements of a smaller one.
_MOST_FIRST_POINTS = 17
_FIRST_CHANGES = 0.3
_POPULATION = 64
_GENERATIONS = 12
_PARENTS = 5
# The trust region, in changes from the best point. Most changes lose, and among many at once a
# model of few points cannot tell which did.
_LEAST_RADIUS, _POINTS_PER_RADIUS = 2, 8
_DRAWS_AT_THE_END = 8
# A fit costs the cube of its points. Past this many, the worst are left out.
_MOST_POINTS = 200


class Search:
    def __init__(self, flags: FlagSpace, trials: Trials, generator: np.random.Generator) -> None:
        self._flags, self._space = flags, flags.space
        self._trials, self._generator = trials, generator
        self._surrogate = Surrogate(flags.space, generator)
        self._final: dict[str, list[Posterior]] = {}
        self._points = {it: point for it, point in flags.starts().items() if it in trials.outcomes}

    def near(self, flags: Sequence[Flags]) -> dict[Flags, np.ndarray]:
        """Returns the point that has the most of each set's flags, from another space."""
        points = [self._flags.point_of(each) for each in flags]
        return self._unseen(np.array(points), {}, len(points)) if points else {}

    def run(
        self,
        objectives: Sequence[str],
        count: int,
        reserve: float = 0,
        hints: Mapping[Flags, np.ndarray] | None = None,
    ) -> None:
        """Until `count` trials are spent, `reserve` seconds are left, or the space has no more."""
        trials = self._trials
        if len(objectives) == 1:
            self._climb(objectives[0], count, reserve)
        in_time = (trials.deadline.left - reserve) / (trials.seconds_each or 1e-9)
        own = len(self._points) + trials.deadline.decide(min(trials.room(count), in_time))
        first = min(max(2, round(_FIRST_SHARE * own)), _MOST_FIRST_POINTS) - len(self._points)
        points = dict(hints or {}) | self._first_points(first)
        while (room := trials.room(count)) > 0:
            batch = min(room, max(trials.evaluator.batch, len(self._points) // 50))
            if not points and self._points:
                # The matrices are small: more threads would only wait for each other.
                with threadpool_limits(1):
                    points = self._proposals(self._blend(objectives), batch)
            chosen = {flags: points.pop(flags) for flags in list(points)[: min(room, trials.batch)]}
            if not (chosen and trials.has_time(len(chosen), reserve)):
                return
            trials.measure(list(chosen))
            self._points |= chosen
            self._final.clear()

    def ranked(self, objective: str) -> list[Outcome]:
        """The best first. Times that scatter are judged with their neighbours', by the model."""
        outcomes = [outcome for outcome in self._outcomes() if not outcome.failure]
        if len(outcomes) < 3 or not any(outcome.margin(objective) for outcome in outcomes):
            return sorted(outcomes, key=lambda outcome: outcome.score(objective))
        points = np.array([self._points[outcome.flags] for outcome in outcomes])
        return [outcomes[at] for at in np.argsort(_mean(self._fitted(objective), points))]

    def candidate(self, flags: Flags, objective: str) -> Candidate:
        """Returns the flags' candidate, whose time is predicted without their own measurement."""
        point, code = self._points[flags], self._trials.outcomes[flags].code
        outcomes = self._outcomes()
        same = np.array([outcomes[at].code == code for at in _kept(self._scores("time"))])
        predicted = None
        if not same.all():
            others = [posterior.without(same) for posterior in self._fitted("time")]
            predicted = float(_mean(others, point[None])[0])
        worth = self._flags.worth(point, partial(_mean, self._fitted(objective)))
        return Candidate(flags, predicted, worth)

    def _climb(self, objective: str, count: int, reserve: float) -> None:
        """Tries the space's steps on the best point, and keeps each that gains."""
        trials, steps = self._trials, list(self._space.steps)
        if not (ranked := self.ranked(objective)):
            return
        base, least = self._points[ranked[0].flags], ranked[0].score(objective)
        while steps and (size := min(trials.evaluator.batch, trials.room(count))) > 0:
            tried = dict[Flags, tuple[dict[str, str], np.ndarray]]()
            while steps and len(tried) < size:
                point = self._space.changed(base, step := steps.pop(0))
                for flags in self._unseen(point[None], {}, 1):
                    tried[flags] = step, point
            if not trials.has_time(len(tried), reserve):
                return
            before = least
            for outcome in trials.measure(list(tried)):
                step, self._points[outcome.flags] = tried[outcome.flags]
                doubt = LEAST_GAIN[objective] + outcome.margin(objective) / 2
                if outcome.score(objective) < before - doubt:
                    base = self._space.changed(base, step)
                    least = min(least, outcome.score(objective))
            self._final.clear()

    def _outcomes(self) -> list[Outcome]:
        return [self._trials.outcomes[flags] for flags in self._points]

    def _scores(self, objective: str) -> np.ndarray:
        return _warp_outputs(np.array([outcome.score(objective) for outcome in self._outcomes()]))

    def _blend(self, objectives: Sequence[str]) -> np.ndarray:
        """Returns one score a point, by new weights each round, as in ParEGO (Knowles, 2006)."""
        scores = np.array([self._scores(objective) for objective in objectives])
        if len(objectives) == 1:
            return scores[0]
        scaled = (scores.T - scores.min(axis=1)) / np.ptp(scores, axis=1).clip(1e-12)
        weighted = scaled * self._generator.dirichlet(np.full(len(objectives), 0.7))
        return weighted.max(axis=1) + weighted.sum(axis=1) / 2

    def _sample(self, scores: np.ndarray, count: int) -> list[Posterior]:
        kept = _kept(scores)
        return self._surrogate.sample(np.array([*self._points.values()])[kept], scores[kept], count)

    def _fitted(self, objective: str) -> list[Posterior]:
        if objective not in self._final:
            with threadpool_limits(1):
                self._final[objective] = self._sample(self._scores(objective), _DRAWS_AT_THE_END)
        return self._final[objective]

    def _first_points(self, count: int) -> dict[Flags, np.ndarray]:
        """The space's starts, then points near them. Most flags are best left as they are."""
        if count <= 0:
            return {}
        starts = np.array([self._space.near_baseline(each) for each in ({}, *self._space.starts)])
        around = starts[self._generator.integers(len(starts), size=8 * count)]
        near = mutated(self._space, around, _FIRST_CHANGES, self._generator)
        anywhere = self._space.sample(8 * count, self._generator)
        return self._unseen(np.vstack([starts, near, anywhere]), {}, count)

    def _proposals(self, scores: np.ndarray, count: int) -> dict[Flags, np.ndarray]:
        """Returns the next points to measure. Each has its own posterior draw, for diversity."""
        generator, known = self._generator, np.array([*self._points.values()])
        chosen: dict[Flags, np.ndarray] = {}
        for posterior in self._sample(scores, count):
            means = posterior.predict(known)[0]
            parents = known[generator.choice(np.argsort(means)[:_PARENTS], _POPULATION)]
            population = np.vstack([parents[:1], mutated(self._space, parents, 0.05, generator)])
            population = np.vstack([population, self._space.sample(1, generator)])
            change = partial(posterior.expected_change, best=means.min())
            radius = _LEAST_RADIUS + len(known) // _POINTS_PER_RADIUS
            loss = partial(_within, change, known[means.argmin()], radius)
            best = evolve(self._space, loss, population, _GENERATIONS, generator)
            chosen |= self._unseen(best, chosen, 1) or self._unseen(
                self._space.sample(16 * _POPULATION, generator), chosen, 1
            )
        return chosen

    def _unseen(
        self, points: np.ndarray, taken: dict[Flags, np.ndarray], count: int
    ) -> dict[Flags, np.ndarray]:
        found: dict[Flags, np.ndarray] = {}
        for point in points[self._space.allows(points)]:
            if (flags := self._flags.flags(point)) not in self._points and flags not in taken:
                found.setdefault(flags, point)
            if len(found) == count:
                break
        return found


def _mean(posteriors: Sequence[Posterior], points: np.ndarray) -> np.ndarray:
    return np.mean([posterior.predict(points)[0] for posterior in posteriors], axis=0)


def _kept(scores: np.ndarray) -> np.ndarray:
    return np.argsort(scores, kind="stable")[:_MOST_POINTS]


def _warp_outputs(scores: np.ndarray) -> np.ndarray:
    """Returns scores with those above the median compressed, and failures as the worst."""
    if not (finite := np.isfinite(scores)).any():
        return np.zeros(len(scores))
    middle = np.median(scores[finite])
    scale = max(middle - scores[finite].min(), 1e-3)
    excess = np.where(finite, scores - middle, max(scores[finite].max() - middle, scale))
    return middle + np.where(excess > 0, scale * np.log1p(excess.clip(0) / scale), excess)


def _within(loss: Cost, centre: np.ndarray, radius: int, points: np.ndarray) -> np.ndarray:
    """Returns the loss of the points within `radius` changes of the centre. Others are worse."""
    return loss(points) + ((points != centre).sum(axis=1) - radius).clip(0)
