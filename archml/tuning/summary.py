"""An answer as plain data. Each figure is the baseline's over a set's, so above 1 is a gain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import exp, inf
from typing import Any

import pandas as pd

from archml.measurement.build.file_flags import parted
from archml.measurement.build.markers import BOLT, CLANG, PROFILE
from archml.measurement.work import Clock
from archml.tuning.candidates import Candidate
from archml.tuning.strategy import Answer
from archml.tuning.titles import FURTHER
from archml.tuning.trials import BASELINE, INPUTS, O3, RESPONSES, Flags, Outcome, Trials
from archml.tuning.verify import LEAST_GAIN, Verified

_BETTER = {"time": "faster", "size": "smaller", "energy": "more frugal"}
_BY_CLOCK = {"cpu": "faster in CPU time", "instructions": "faster by the count of instructions"}
_NO_GAIN = {"predicted_speedup": 1.0, "measured_speedup": 1.0}


@dataclass(frozen=True)
class Summary:
    """`common` are the baseline's flags other than its level, which every set has too.

    `clang` is the command of the one that was tried.
    """

    trials: Trials
    objective: str
    common: Flags = ()
    clock: Clock = "wall"
    clang: str = ""

    def verified(self, answer: Answer) -> dict[str, Any]:
        shown = {each.flags: each for each in answer.checked}.values()
        best, profiled = answer.winner, answer.profiled
        verdicts = [self._verdict(answer), self._on_profile(answer), self._on_clang(answer)]
        verdicts += self._on_last_steps(answer)
        return (self._row(best) if best else self._unchanged) | {
            "verified": True,
            "verdict": " ".join(filter(None, verdicts)),
            "programs": _programs(best.outcomes) if best else [],
            "with_profile": profiled and self._row(profiled),
            "with_clang": answer.clang and self._row(answer.clang),
            "per_file": answer.per_file and self._row(answer.per_file),
            "with_bolt": answer.bolted and self._row(answer.bolted),
            "o3": answer.o3 and self._row(answer.o3),
            "candidates": list(map(self._row, shown)),
            "front": list(map(self._row, answer.front)),
        }

    def interrupted(self) -> dict[str, Any]:
        """A gain that its interval does not set apart from none is no answer."""
        goal, outcomes = self.objective, self.trials.outcomes.values()
        plain = [each for each in outcomes if _is_plain(each.flags)]
        sure = [it for it in plain if it.cost(goal) + it.margin(goal) < -LEAST_GAIN[goal]]
        verdict = "Interrupted. The measurements are kept, and the same command goes on from them. "
        if not (best := min(sure, key=lambda each: each.score(goal), default=None)):
            verdict += f"Nothing surely beats {self._name} so far."
            return self._unchanged | {"verified": False, "verdict": verdict}
        return {
            "flags": self.spelled(best.flags),
            "predicted_speedup": None,
            "measured_speedup": _ratio(best, "time"),
            "verified": False,
            "verdict": f"{verdict}The best so far, not verified, is {self._gain(best)}.",
        }

    def spelled(self, flags: Flags) -> list[str]:
        """Returns the flags as a build needs them."""
        return [flags[0], *self.common, *flags[1:]]

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "flags": self.spelled(outcome.flags),
                **{objective: _ratio(outcome, objective) for objective in RESPONSES},
                "failure": outcome.failure,
            }
            for outcome in self.trials.outcomes.values()
        ).astype(dict.fromkeys(RESPONSES, float) if self.trials.outcomes else {})

    @property
    def _name(self) -> str:
        return "the baseline" if self.common else self.trials.baseline[0]

    @property
    def _unchanged(self) -> dict[str, Any]:
        return {"flags": self.spelled(self.trials.baseline), **_NO_GAIN}

    def _verdict(self, answer: Answer) -> str:
        goal, o3, keep = self.objective, answer.o3, f"Keep {self._name}"
        keep += " if you build without a profile" if answer.profiled else ""
        checked = [each for each in answer.checked if _is_plain(each.flags)]
        searched = [
            it for it in self.trials.outcomes.values() if it.flags != O3 and _is_plain(it.flags)
        ]
        if best := answer.winner:
            verdict = f"These flags are {self._gains(best)}."
        elif not answer.checked and self.trials.deadline.seconds < inf and len(searched) < 2:
            verdict = (
                f"{keep}: the time limit ended before another set could be verified. Raise it, or "
                "give a shorter input."
            )
        elif len(searched) > 1 and len({each.code for each in searched}) == 1:
            verdict = f"{keep}: every set of flags built the same binary as it does."
        else:
            verdict = f"{keep}: no set of flags beat it in {goal} with confidence."
            if checked:
                closest = min(checked, key=lambda each: each.outcomes[0].cost(goal))
                verdict += f" The best of the search {closest.objection(goal) or 'did not hold'}."
        if o3 and not o3.objection(goal):
            doubt = LEAST_GAIN[goal] + 2 * o3.outcomes[0].margin(goal)
            if o3.cost(goal) + doubt < (best.cost(goal) if best else 0):
                verdict += f" Plain -O3 does better: it is {self._gain(o3.outcomes[0])}."
        return verdict

    def _on_profile(self, answer: Answer) -> str:
        if answer.profiled:
            return f"The best build with a profile is {self._gains(answer.profiled)}."
        outcomes = self.trials.outcomes.values()
        tried = [each for each in outcomes if PROFILE in each.flags and CLANG not in each.flags]
        if not tried:
            return ""
        if all(each.failure for each in tried):
            return f"No build with a profile works: {tried[0].failure.partition(': ')[2]}."
        return f"No build with a profile beat {self._name} with confidence."

    def _on_clang(self, answer: Answer) -> str:
        tried = [each for each in self.trials.outcomes.values() if CLANG in each.flags]
        if not tried:
            return ""
        if all(each.failure for each in tried):
            return f"No build with {self.clang} works: {tried[-1].failure.partition(': ')[2]}."
        verdict = f"{self.clang} adds no sure gain."
        if best := answer.clang:
            guided = " and a profile" if PROFILE in best.flags else ""
            verdict = f"With {self.clang}{guided}, the build is {self._gains(best)}."
        if PROFILE in tried[0].flags and tried[0].failure:
            verdict += f" Its build with a profile fails: {tried[0].failure.partition(': ')[2]}."
        return verdict

    def _on_last_steps(self, answer: Answer) -> Iterator[str]:
        if answer.per_file:
            yield f"With flags for each file, the build is {self._gains(answer.per_file)}."
        if answer.bolted:
            yield f"After BOLT, the build is {self._gains(answer.bolted)}."
        elif tried := [each.outcomes[0] for each in answer.checked if BOLT in each.flags]:
            failure = tried[0].failure
            yield (
                f"The build with BOLT fails ({failure})." if failure else "BOLT adds no sure gain."
            )

    def _gains(self, verified: Verified) -> str:
        first, *others = verified.outcomes
        more = (f", and {self._gain(each, False)} on the second input" for each in others)
        return self._gain(first) + "".join(more)

    def _gain(self, outcome: Outcome, than: bool = True) -> str:
        goal = self.objective
        ratio, margin = exp(-outcome.cost(goal)), outcome.margin(goal)
        share = ratio - 1 if goal == "time" else 1 - 1 / ratio
        better = (goal == "time" and _BY_CLOCK.get(self.clock)) or _BETTER[goal]
        spread = f" ± {ratio * margin:.1%}" if margin else ""
        return f"{share:.1%}{spread} {better}" + (f" than {self._name}" if than else "")

    def _row(self, each: Verified) -> dict[str, Any]:
        first, *others = each.outcomes
        speedup, margin = _ratio(first, "time"), first.margin("time")
        flags, own = parted(flag for flag in each.flags if flag not in (BOLT, CLANG))
        return {
            "flags": self.spelled(flags),
            **({"file_flags": own} if own else {}),
            **({"compiler": self.clang} if CLANG in each.flags else {}),
            **({"bolt": True} if BOLT in each.flags else {}),
            "predicted_speedup": _speedup(each.candidate.predicted),
            "measured_speedup": speedup,
            "speedup_interval": speedup and [speedup * exp(-margin), speedup * exp(margin)],
            "second_input_speedup": _ratio(others[0], "time") if others else None,
            "size_gain": _ratio(first, "size"),
            "energy_gain": _ratio(first, "energy"),
            "objection": each.objection(self.objective),
        }


def predicted_summary(best: Candidate, objective: str) -> dict[str, Any]:
    """For a model with no study to verify it on."""
    unmeasured = {"flags": list(best.flags), "measured_speedup": None, "verified": False}
    if best.flags == BASELINE:
        return (
            _NO_GAIN | unmeasured | {"verdict": "The model expects nothing to beat -O2. Keep -O2."}
        )
    return unmeasured | {
        "predicted_speedup": _speedup(best.predicted),
        "verdict": f"The model expects these flags to be best in {objective}. They are not "
        "verified, and may lose to -O2: give the program's study too, to have them measured.",
    }


def with_caveat(result: dict[str, Any]) -> dict[str, Any]:
    answers = filter(None, [result, *map(result.get, FURTHER)])
    if not any("-fno-pie" in each["flags"] for each in answers):
        return result
    caveat = "-fno-pie and -no-pie suit executables only: build shared libraries without them."
    return result | {"verdict": f"{result['verdict']} {caveat}"}


def failures(trials: Trials) -> list[dict[str, Any]]:
    """For each cause, how many sets it struck, and the first of them."""
    found: dict[str, dict[str, Any]] = {}
    for outcome in trials.outcomes.values():
        # Some flags, such as -fno-pie, build only with a partner.
        is_optional = outcome.flags in trials.shortened | trials.optional or CLANG in outcome.flags
        if not outcome.failure or (is_optional and not outcome.code):
            continue
        cause, _, example = outcome.failure.partition(": ")
        first = {"cause": cause, "sets": 0, "flags": list(outcome.flags), "example": example}
        found.setdefault(cause, first)["sets"] += 1
    return list(found.values())


def _is_plain(flags: Flags) -> bool:
    return {PROFILE, BOLT, CLANG}.isdisjoint(flags) and not parted(flags)[1]


def _programs(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    return [
        {"program": program, "input": which, "speedup": exp(-cost)}
        for which, outcome in zip(INPUTS, outcomes, strict=False)
        for program, cost in zip(outcome.programs, outcome.costs["time"], strict=True)
    ]


def _ratio(outcome: Outcome, objective: str) -> float | None:
    return exp(-outcome.cost(objective)) if objective in outcome.costs else None


def _speedup(cost: float | None) -> float | None:
    return None if cost is None else exp(-cost)
