"""Measures the best candidates again, and answers -O2 unless one of them surely beats it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from archml.doe.dominance import undominated
from archml.tuning.candidates import Candidate
from archml.tuning.shorten import shorten, tolerance
from archml.tuning.trials import Flags, Outcome, Trials

# A smaller change in time or energy comes and goes with the placement of the code.
LEAST_GAIN = {"time": 0.002, "energy": 0.002, "size": 0.0}
FINALISTS = 3
_LARGEST_FRONT = 6
# Where the search's times are less sure, a flag is dropped only if the binary stays the same.
_LARGEST_DOUBT = 0.02
# Of the time that is left: for the finalists, and then for the answer's own figure.
_CONTEST_SHARE, _FINAL_SHARE = 0.5, 0.6

Describe = Callable[[Flags], Candidate]


@dataclass(frozen=True)
class Verified:
    """`outcomes` has one for each input."""

    candidate: Candidate
    outcomes: list[Outcome]

    @property
    def flags(self) -> Flags:
        return self.outcomes[0].flags

    def cost(self, objective: str) -> float:
        return float(np.mean([outcome.score(objective) for outcome in self.outcomes]))

    def objection(self, objective: str) -> str:
        """Returns why it cannot be recommended, or "" if it can."""
        first, least = self.outcomes[0], LEAST_GAIN[objective]
        for outcome, where in zip(self.outcomes, ("", " on the second input"), strict=False):
            if outcome.failure:
                return f"fails{where} ({outcome.failure})"
            if outcome is first and first.cost(objective) + first.margin(objective) >= -least:
                return "has no gain that is beyond doubt"
            if (costs := outcome.costs[objective]).max() > least:
                who = f" with {outcome.programs[costs.argmax()]}" if len(first.programs) > 1 else ""
                return f"loses {np.expm1(costs.max()):.1%}{who}{where}"
        return ""


def verify(
    ranked: Sequence[Outcome],
    describe: Describe,
    trials: Trials,
    objective: str,
    reserve: float = 0,
    known: Collection[Flags] = (),
) -> tuple[Verified | None, list[Verified]]:
    """Returns the answer, if there is one, and all that was verified on the way.

    It leaves `reserve` seconds. The best of the `known` sets is always a finalist.
    """
    gaining = [each for each in ranked if each.cost(objective) < -LEAST_GAIN[objective]]
    hopeful, deadline = _distinct(gaining, trials.baseline), trials.deadline
    confirm, least = trials.evaluator.confirm, trials.evaluator.confirm_seconds
    if not (hopeful and deadline.allows(least)):
        return None, []
    usual = next((each for each in hopeful if each.flags in known), hopeful[0])
    checked: list[Verified] = []
    if deadline.allows(reserve + (FINALISTS + 2) * least):
        checked = _contest(hopeful, usual, describe, trials, objective, reserve)
        if not (sound := [each for each in checked if not each.objection(objective)]):
            return None, checked
        winner = min(sound, key=lambda each: each.cost(objective))
    else:  # Then a search's noisy lead over what an engineer would try is not worth the risk.
        lead = usual.cost(objective) - hopeful[0].cost(objective)
        best = (
            hopeful[0] if lead > hopeful[0].margin(objective) + usual.margin(objective) else usual
        )
        winner = Verified(describe(best.flags), [best])
    candidate, confirmed, cost = winner.candidate, winner.outcomes[0], winner.cost(objective)
    # A noisy time is shortened against the verified one, and an exact one against the search's.
    measured = confirmed if confirmed.margins.any() else trials.outcomes[winner.flags]
    kept = reserve + max(least, _share(trials, reserve, _FINAL_SHARE))
    unfunded = Trials(trials.evaluator, 0, baseline=trials.baseline, deadline=deadline)
    can_tell = trials.outcomes[winner.flags].margin(objective) <= _LARGEST_DOUBT
    flags = shorten(candidate, measured, trials if can_tell else unfunded, [objective], kept)
    # The winner of a contest was lucky in it, so its gain is taken from runs that chose nothing.
    checked.append(final := Verified(candidate, confirm([flags], deadline.left - reserve)[0]))
    slack = 3 * tolerance(cost) + 2 * final.outcomes[0].margin(objective)
    holds = not final.objection(objective) and final.cost(objective) <= cost + slack
    if not holds and flags != winner.flags and deadline.allows(reserve + least):
        same_code = shorten(candidate, confirmed, unfunded, [objective], reserve + 2 * least)
        final = Verified(candidate, confirm([same_code], deadline.left - reserve)[0])
        checked.append(final)
    elif not holds and flags != winner.flags and any(winner is each for each in checked):
        final = winner
    return (None if final.objection(objective) else final), checked


def _contest(
    hopeful: Sequence[Outcome],
    usual: Outcome,
    describe: Describe,
    trials: Trials,
    objective: str,
    reserve: float,
) -> list[Verified]:
    first = [each for each in hopeful if each is not usual][: FINALISTS - 1]
    finalists = [each for each in hopeful if each is usual or any(each is it for it in first)]
    others = [each for each in hopeful if not any(each is it for it in finalists)]
    checked: list[Verified] = []
    # If the best are fitted too closely to the first input, a more modest set may hold on both.
    for wave in (finalists, _spread(others, FINALISTS + 1)[1:]):
        candidates = [describe(outcome.flags) for outcome in wave]
        seconds = (trials.deadline.left - reserve) * _CONTEST_SHARE
        outcomes = trials.evaluator.confirm([each.flags for each in candidates], seconds)
        checked += map(Verified, candidates, outcomes)
        is_decided = any(not it.objection(objective) or len(it.outcomes) < 2 for it in checked)
        needed = reserve + (FINALISTS + 1) * trials.evaluator.confirm_seconds
        if is_decided or not trials.deadline.allows(needed):
            break
    return checked


def _share(trials: Trials, reserve: float, share: float) -> float:
    """Returns a share of the seconds before the reserve, or 0 if there is no limit."""
    return 0 if trials.deadline.seconds == inf else share * (trials.deadline.left - reserve)


def pareto_front(
    outcomes: Sequence[Outcome], describe: Describe, trials: Trials, objectives: Sequence[str]
) -> list[Verified]:
    """Sets that beat -O2 in some objective, and that no other set beats in all of them."""
    working = _distinct([outcome for outcome in outcomes if not outcome.failure], trials.baseline)
    costs = [[outcome.cost(objective) for objective in objectives] for outcome in working]
    front = [working[at] for at in undominated(costs) if min(costs[at]) < 0]
    verified = []
    least, chosen = trials.evaluator.confirm_seconds, _spread(front, _LARGEST_FRONT)
    for left, outcome in zip(range(len(chosen), 0, -1), chosen, strict=True):
        if not trials.deadline.allows(least):
            break
        candidate = describe(outcome.flags)
        flags = shorten(candidate, outcome, trials, objectives, 2 * left * least)
        each = Verified(
            candidate, trials.evaluator.confirm([flags], trials.deadline.left / left)[0]
        )
        if not all(each.objection(objective) for objective in objectives):
            verified.append(each)
    costs = [[each.outcomes[0].cost(objective) for objective in objectives] for each in verified]
    return [verified[at] for at in undominated(costs)]


def _distinct(outcomes: Sequence[Outcome], baseline: Flags) -> list[Outcome]:
    first = {outcome.code: outcome for outcome in reversed(outcomes)}
    return [each for each in outcomes if first[each.code] is each and each.flags != baseline]


def _spread(items: Sequence[Outcome], count: int) -> list[Outcome]:
    """Up to `count` of them, evenly from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(count, len(items))).round()
    return [items[int(at)] for at in places]
