"""Drops each flag that adds nothing."""

from collections.abc import Sequence

from archml.measurement.build.markers import CLANG, PROFILE
from archml.tuning.candidates import Candidate
from archml.tuning.trials import Flags, Outcome, Trials, with_level

# All the dropped flags together may give up this share of the gain.
_SHARE_OF_GAIN = 0.02


def tolerance(cost: float) -> float:
    return _SHARE_OF_GAIN * abs(cost)


def shorten(
    candidate: Candidate,
    known: Outcome,
    trials: Trials,
    objectives: Sequence[str],
    reserve: float = 0,
) -> Flags:
    """Returns the candidate's flags less those that it does not need. `known` is its outcome.

    Once the budget is spent, a flag can go only if the binaries stay the same. None goes once
    only `reserve` seconds are left.
    """
    flags, code = candidate.flags, known.code
    costs = {objective: known.score(objective) for objective in objectives}

    def is_as_good(outcome: Outcome) -> bool:
        return all(
            outcome.score(objective) <= cost + max(tolerance(cost), outcome.margin(objective) / 2)
            for objective, cost in costs.items()
        )

    def drop(group: Sequence[str]) -> None:
        nonlocal flags, code
        shorter = with_level((flag for flag in flags if flag not in group), trials.baseline)
        if shorter not in trials.outcomes and not trials.has_time(1, reserve):
            return
        if shorter in trials.outcomes or trials.spent < trials.budget:
            trials.shortened.add(shorter)
            [outcome] = trials.measure([shorter])
            if outcome.code == code or is_as_good(outcome):
                flags, code = shorter, outcome.code
                if not outcome.margins.any():
                    costs.update({key: min(costs[key], outcome.score(key)) for key in costs})
                return
        elif trials.evaluator.code(shorter) == code:
            flags = shorter
            return
        if len(group) > 1:
            drop(group[: len(group) // 2])
            drop(group[len(group) // 2 :])

    kept = (*trials.baseline, PROFILE, CLANG)
    removable = (flag for flag in dict.fromkeys(flags) if flag not in kept)
    order = sorted(removable, key=lambda flag: candidate.worth.get(flag, 0))
    least = tolerance(costs[objectives[0]])
    if idle := [flag for flag in order if candidate.worth.get(flag, 0) <= least]:
        drop(idle)
    for flag in order[len(idle) :]:
        drop([flag])
    return flags
