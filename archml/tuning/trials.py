"""What tuning asks of a measuring back end, and the account of what it has asked."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Protocol

import numpy as np

from archml.tuning.deadline import Deadline

Flags = tuple[str, ...]

BASELINE: Flags = ("-O2",)
O3: Flags = ("-O3",)
INPUTS = ("first", "second")
# For each objective, the responses that may measure it.
RESPONSES = {"time": ("cycles", "seconds"), "size": ("code_size",), "energy": ("energy",)}

# A larger budget has larger batches between two reports.
_BUDGET_PER_BATCH = 40
_RECENT = 8
_MOST_TRIES = 2  # for each measurement


def with_level(flags: Iterable[str], baseline: Flags = BASELINE) -> Flags:
    """One optimisation level first, the baseline's if they have none. gcc obeys only the last."""
    given = [*baseline, *flags]
    levels = [flag for flag in given if flag.startswith("-O")]
    return levels[-1], *(flag for flag in given if flag not in levels)


@dataclass(frozen=True)
class Outcome:
    """A set of flags on one input of each program.

    A cost is the log of a response over the baseline's, so a gain is below zero. The `margins` are
    half the widths of the times' intervals. Outcomes of equal `code` ran the same binaries.
    """

    flags: Flags
    code: str
    programs: tuple[str, ...] = ()
    costs: Mapping[str, np.ndarray] = field(default_factory=dict)
    margins: np.ndarray = field(default_factory=lambda: np.zeros(1))
    failure: str = ""
    functions: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # times, by program

    def cost(self, objective: str) -> float:
        """The log of the geometric mean over the programs."""
        return inf if self.failure else float(self.costs[objective].mean())

    def margin(self, objective: str) -> float:
        return float(np.linalg.norm(self.margins)) / len(self.margins) * (objective == "time")

    def score(self, objective: str) -> float:
        """The cost, and more if one program pays for the gains of the others."""
        if self.failure or len(self.programs) < 2:
            return self.cost(objective)
        return self.cost(objective) + max(0.0, float(self.costs[objective].max()))


class Evaluator(Protocol):
    @property
    def batch(self) -> int:
        """How many sets are worth measuring at once."""

    def measure(self, candidates: Sequence[Flags]) -> list[Outcome]: ...

    def recall(self, candidates: Sequence[Flags]) -> list[Outcome]:
        """Those whose measurements are finished."""

    def code(self, flags: Flags) -> str:
        """The outcome's `code`, from builds alone. Empty if one fails."""

    @property
    def confirm_seconds(self) -> float:
        """About the least time in which one set can be confirmed."""

    def confirm(self, candidates: Sequence[Flags], seconds: float = inf) -> list[list[Outcome]]:
        """For each set, an outcome on each input: exact, or from fresh runs within `seconds`."""


class Trials:
    """Each set of flags that was measured, in order. `report` is called after each batch.

    The `shortened` sets were tried only to learn whether a flag is needed, and the `optional` ones
    need not suit every build.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        budget: int,
        report: Callable[["Trials"], None] = lambda _: None,
        baseline: Flags = BASELINE,
        deadline: Deadline | None = None,
    ) -> None:
        self.evaluator, self.budget, self._report = evaluator, budget, report
        self.baseline, self.deadline = baseline, deadline or Deadline()
        self.outcomes: dict[Flags, Outcome] = {}
        self.shortened: set[Flags] = set()
        self.optional: set[Flags] = set()
        self._seconds: list[float] = []

    @property
    def batch(self) -> int:
        is_unlimited = self.deadline.seconds == inf
        return self.evaluator.batch * max(1, is_unlimited * self.budget // _BUDGET_PER_BATCH)

    @property
    def seconds_each(self) -> float:
        """What a set has lately taken to build and measure."""
        return float(np.mean(self._seconds[-_RECENT:])) if self._seconds else 0

    def has_time(self, count: int, reserve: float) -> bool:
        """Whether so many more sets can be measured, with `reserve` seconds left after them."""
        return self.deadline.allows(reserve + count * self.seconds_each)

    @property
    def spent(self) -> int:
        """A set that builds what an earlier one built is not run, and costs nothing."""
        return len({outcome.code or outcome.flags for outcome in self.outcomes.values()})

    def room(self, count: int) -> int:
        """How many more sets may be tried until `count` are spent. Free ones have a limit too."""
        return min(count - self.spent, _MOST_TRIES * count - len(self.outcomes))

    def measure(self, candidates: Sequence[Flags]) -> list[Outcome]:
        new = [flags for flags in dict.fromkeys(candidates) if flags not in self.outcomes]
        size = self.batch
        for batch in (new[start : start + size] for start in range(0, len(new), size)):
            started = time.monotonic()
            try:
                self.outcomes |= {each.flags: each for each in self.evaluator.measure(batch)}
            except KeyboardInterrupt:
                self.outcomes |= {each.flags: each for each in self.evaluator.recall(batch)}
                raise
            if batch != [self.baseline]:
                self._seconds += [(time.monotonic() - started) / len(batch)] * len(batch)
            self._report(self)
        return [self.outcomes[flags] for flags in candidates]

    def best(self, objective: str) -> Outcome | None:
        return min(self.outcomes.values(), key=lambda each: each.score(objective), default=None)
