"""From a space and a way to measure, to an answer: search, verify, shorten."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, zip_longest
from math import inf

import numpy as np

from archml.measurement.build.markers import BOLT, PROFILE
from archml.measurement.hot_code import HotCode
from archml.tuning.candidates import Candidate, FlagSpace
from archml.tuning.fixed_machine import FixedMachineModel
from archml.tuning.per_file import composed
from archml.tuning.screening import screened
from archml.tuning.search import Search
from archml.tuning.trials import O3, Flags, Outcome, Trials
from archml.tuning.verify import LEAST_GAIN, Describe, Verified, pareto_front, verify

# The rest of the budget is for finding which of the winner's flags it needs.
_SEARCH_SHARE = 0.85
# Of the time that is left.
_VERIFYING_SHARE, _SCREENING_SHARE = 0.45, 0.12
# Of a search, by the number of kinds of build, for each in the order of its best start.
_SHARES = {1: (1.0,), 2: (0.6, 0.4), 3: (0.6, 0.25, 0.15)}
# clang is searched if its start is behind the best by no more than a search usually gains.
_WITHIN_REACH = 0.03
_HINTS = 2


@dataclass(frozen=True)
class Scope:
    """What is searched beyond plain flags.

    Attributes:
        model: Proposes the sets, in place of a search.
        profiled: The space of builds with a profile, which get an answer of their own.
        clang: Its spaces, with a profile and without. At most one is searched.
        hot_code: Makes each program's, for screening the space and for flags per file.
        bolt: Whether the best build is laid out again.
    """

    model: FixedMachineModel | None = None
    profiled: FlagSpace | None = None
    clang: Sequence[FlagSpace] = ()
    hot_code: Callable[[], Mapping[str, HotCode]] | None = None
    bolt: bool = False


@dataclass(frozen=True)
class Answer:
    """No `winner` means the baseline. `checked` is all that was verified, and `o3` is -O3.

    `profiled` is the winner among the builds with a profile. `clang`, `per_file` and `bolted` are
    there only if they surely beat all before them.
    """

    winner: Verified | None
    checked: list[Verified]
    o3: Verified | None = None
    front: list[Verified] = field(default_factory=list)
    profiled: Verified | None = None
    clang: Verified | None = None
    per_file: Verified | None = None
    bolted: Verified | None = None

    def best(self, objective: str) -> Verified | None:
        found = filter(None, [self.winner, self.profiled, self.clang, self.per_file, self.bolted])
        return min(found, key=lambda each: each.cost(objective), default=None)

    def if_surely_better(self, new: Verified | None, goal: str) -> Verified | None:
        if not new or new.objection(goal):
            return None
        best = self.best(goal)
        doubt = np.hypot(new.outcomes[0].margin(goal), best.outcomes[0].margin(goal) if best else 0)
        lead = (best.cost(goal) if best else 0) - new.cost(goal)
        return new if lead > LEAST_GAIN[goal] + doubt else None


@dataclass(frozen=True)
class _Found:
    """What a search puts forward. The `known` sets are those that an engineer would try."""

    ranked: Sequence[Outcome]
    describe: Describe
    known: Sequence[Flags] = ()

    def score(self, goal: str) -> float:
        return self.ranked[0].score(goal) if self.ranked else inf


def find_best_flags(
    flags: FlagSpace,
    trials: Trials,
    objectives: Sequence[str],
    seed: int,
    scope: Scope = Scope(),
) -> Answer:
    """Returns the verified winner. Of a Pareto front, it is the best in the first objective."""
    generator, goal, deadline = np.random.default_rng(seed), objectives[0], trials.deadline
    trials.measure([trials.baseline])
    by_file = by_clang = None
    if scope.model:
        found = [_from_model(scope.model, trials, objectives, generator)]
    else:
        spaces = [flags, scope.profiled] if scope.profiled else [flags]
        spaces, clang = _started(spaces, scope.clang, trials, goal)
        code = scope.hot_code() if scope.hot_code and trials.has_time(4, _verifying(trials)) else {}
        if code:
            spaces = screened(spaces, code, trials, (1 - _SCREENING_SHARE) * _left(trials))
        found = _search([*spaces, *clang], trials, objectives, generator)
        if clang and (last := found.pop()).score(goal) < min(it.score(goal) for it in found):
            by_clang = last
        elif len(code) == 1 and list(objectives) == ["time"]:
            by_file = _by_file(found, next(iter(code.values())), trials, goal)
    if len(objectives) > 1:
        front = pareto_front(found[0].ranked, found[0].describe, trials, objectives)
        answer = Answer(
            next((it for it in front if not it.objection(goal)), None), front, None, front
        )
    else:
        answer = _verified(found, by_clang, by_file, scope.bolt, trials, goal)
    o3 = next((each for each in reversed(answer.checked) if each.flags == O3), None)
    if not o3 and deadline.allows(trials.evaluator.confirm_seconds):
        o3 = Verified(Candidate(O3), trials.evaluator.confirm([O3], deadline.left)[0])
    elif not o3 and O3 in trials.outcomes:
        o3 = Verified(Candidate(O3), [trials.outcomes[O3]])
    return replace(answer, o3=o3)


def _verified(
    found: Sequence[_Found],
    by_clang: _Found | None,
    by_file: Flags | None,
    bolt: bool,
    trials: Trials,
    goal: str,
) -> Answer:
    """Each search's winner gets twice the time of a last step."""
    searches = [*found, by_clang] if by_clang else found
    steps, last_steps = 2 * len(searches) + bool(by_file) + bolt, bool(by_file) + bolt
    winners, checked = list[Verified | None](), list[Verified]()
    for each in reversed(searches):
        reserve, steps = _left(trials) * (steps - 2) / steps, steps - 2
        winner, own = verify(each.ranked, each.describe, trials, goal, reserve, each.known)
        winners, checked = [winner, *winners], [*own, *checked]
    answer = Answer(winners[0], checked, profiled=winners[1] if len(found) > 1 else None)
    if by_clang:
        answer = replace(answer, clang=answer.if_surely_better(winners[-1], goal))

    def improvement(flags: Flags, seconds: float) -> Verified | None:
        if not trials.deadline.allows(trials.evaluator.confirm_seconds):
            return None
        checked.append(Verified(Candidate(flags), trials.evaluator.confirm([flags], seconds)[0]))
        return answer.if_surely_better(checked[-1], goal)

    if by_file:
        answer = replace(answer, per_file=improvement(by_file, trials.deadline.left / last_steps))
    if bolt:
        uniform = replace(answer, per_file=None).best(goal)
        flags = (*(uniform.flags if uniform else trials.baseline), BOLT)
        answer = replace(answer, bolted=improvement(flags, trials.deadline.left))
    return answer


def _from_model(
    model: FixedMachineModel,
    trials: Trials,
    objectives: Sequence[str],
    generator: np.random.Generator,
) -> _Found:
    found = [each for goal in objectives for each in model.candidates(goal, generator)]
    candidates = {each.flags: each for each in found}
    _measure_in_time(trials, [O3, *candidates], trials.budget, _verifying(trials))
    outcomes = [trials.outcomes[flags] for flags in candidates if flags in trials.outcomes]
    return _Found(sorted(outcomes, key=lambda it: it.score(objectives[0])), candidates.__getitem__)


def _started(
    spaces: list[FlagSpace], clang: Sequence[FlagSpace], trials: Trials, goal: str
) -> tuple[list[FlagSpace], list[FlagSpace]]:
    """Measures the starts, and returns the spaces that are worth a search.

    That with a profile is not if none of its starts works. Of clang's, one at most is.
    """
    starts = [each.starts() for each in spaces]
    by_turns = list(filter(None, chain(*zip_longest(*reversed(starts)))))
    of_clang = {next(iter(each.starts())): each for each in clang}
    usual = 2 * len(spaces)
    wanted = [*by_turns[:usual], *of_clang, *by_turns[usual:], O3]
    least = len(spaces) * trials.evaluator.confirm_seconds
    _measure_in_time(trials, wanted, _count(trials), max(least, _verifying(trials) / 2))
    scores = {flags: each.score(goal) for flags, each in trials.outcomes.items()}
    reach = min(scores.values()) + _WITHIN_REACH
    close = sorted((it for it in of_clang if scores.get(it, inf) < reach), key=scores.__getitem__)
    works = any(scores.get(flags, inf) < inf for flags in starts[-1])
    return spaces if works else spaces[:1], [of_clang[flags] for flags in close[:1]]


def _search(
    spaces: Sequence[FlagSpace],
    trials: Trials,
    objectives: Sequence[str],
    generator: np.random.Generator,
) -> list[_Found]:
    """The spaces share the budget and the time. The first is without a profile."""
    goal, count, reserve = objectives[0], _count(trials), _verifying(trials)
    searches = [Search(each, trials, generator) for each in spaces]
    scores = [min((it.score(goal) for it in each.ranked(goal)), default=0) for each in searches]
    shares = np.array(_SHARES[len(spaces)])[np.argsort(np.argsort(scores, kind="stable"))]
    room, seconds = trials.room(count), _left(trials) - reserve
    for number, (search, space) in enumerate(zip(searches, spaces, strict=True)):
        later, hints = shares[number + 1 :].sum(), {}
        if space.fixed == (PROFILE,):
            hints = search.near([outcome.flags for outcome in searches[0].ranked(goal)[:_HINTS]])
        search.run(objectives, count - round(later * room), reserve + later * seconds, hints)
    return [
        _Found(search.ranked(goal), partial(search.candidate, objective=goal), list(space.starts()))
        for search, space in zip(searches, spaces, strict=True)
    ]


def _by_file(found: Sequence[_Found], code: HotCode, trials: Trials, goal: str) -> Flags | None:
    """Returns a set with flags per file, if it leads all others in the search's measurement."""
    ranked = min(found, key=lambda it: it.score(goal)).ranked
    if not (
        (flags := composed(ranked, code))
        and trials.has_time(1, 3 * trials.evaluator.confirm_seconds)
    ):
        return None
    trials.optional.add(flags)
    return flags if trials.measure([flags])[0].score(goal) < ranked[0].score(goal) else None


def _count(trials: Trials) -> int:
    return max(round(_SEARCH_SHARE * trials.budget), 3)


def _left(trials: Trials) -> float:
    """Returns the seconds to share out, of which there are none without a limit."""
    return trials.deadline.left if trials.deadline.seconds < inf else 0


def _measure_in_time(trials: Trials, wanted: Sequence[Flags], count: int, reserve: float) -> None:
    new = [flags for flags in dict.fromkeys(wanted) if flags not in trials.outcomes]
    new = new[: trials.room(count)]
    for start in range(0, len(new), trials.batch):
        if not trials.has_time(len(batch := new[start : start + trials.batch]), reserve):
            return
        trials.measure(batch)


def _verifying(trials: Trials) -> float:
    """Returns the seconds that a search must leave."""
    return max(_VERIFYING_SHARE * _left(trials), 2 * trials.evaluator.confirm_seconds)
