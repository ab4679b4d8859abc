"""What a search is after: objectives to lower or raise, and requirements on any response."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from archml.doe.dominance import undominated
from archml.errors import InputError
from archml.io.numerals import readings, size_in_bytes

MAX_OBJECTIVES = 4

_RAISED = ("ipc",)
_DIRECTION = re.compile(r"(?i)\s*(?:(max|min)(?:imi[sz]e)?\s+)?(.*?)\s*")
_COMPARISON = re.compile(r"([^<>=≤≥]+)(<=|=<|>=|=>|[<>≤≥])([^<>=≤≥]+)")
_SIGNS = {"=<": "<=", "≤": "<=", "=>": ">=", "≥": ">="}
_HOLDS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MIRRORED = str.maketrans("<>", "><")


@dataclass(frozen=True)
class Objective:
    """`sign` makes a cost of the response: it is −1 for one that is raised."""

    response: str
    sign: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _DIRECTION.fullmatch(" ".join(text.split()))
        assert found
        usual = "max" if found[2].lower().rpartition(".")[2] in _RAISED else "min"
        return cls(found[2], -1 if (found[1] or usual).lower() == "max" else 1)

    def __str__(self) -> str:
        return f"max {self.response}" if self.sign < 0 else self.response


@dataclass(frozen=True)
class Requirement:
    response: str
    comparison: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> Self:
        if found := _COMPARISON.fullmatch(text):
            left, sign, right = map(str.strip, found.groups())
            sign = _SIGNS.get(sign, sign)
            if _limit(right) is None:
                left, sign, right = right, sign.translate(_MIRRORED), left
            if (limit := _limit(right)) is not None:
                return cls(left, sign, limit)
        raise InputError(
            f"require: {text!r} is no requirement. Compare one response with one plain number, as "
            "in 'area <= 4.5' or 'cycles < 2e9', and list each requirement on its own."
        )

    @property
    def sign(self) -> int:
        """1 for an upper limit, and −1 for a lower one."""
        return 1 if self.comparison[0] == "<" else -1

    def holds(self, values: np.ndarray) -> np.ndarray:
        return _HOLDS[self.comparison](values, self.limit)

    def excess(self, values: np.ndarray) -> np.ndarray:
        """Returns by what share of the limit each value misses it."""
        return (self.sign * (values - self.limit) / (abs(self.limit) or 1)).clip(0)

    def __str__(self) -> str:
        return f"{self.response} {self.comparison} {self.limit:.10g}"


@dataclass(frozen=True)
class Goals:
    objectives: Sequence[Objective]
    requirements: Sequence[Requirement] = ()

    @classmethod
    def parse(cls, objectives: Sequence[str], requirements: Sequence[str]) -> Self:
        if len(objectives) > MAX_OBJECTIVES:
            raise InputError(
                f"objective: {len(objectives)} are too many, since nearly every point would be on "
                f"their front. Give at most {MAX_OBJECTIVES}, and `require` the others."
            )
        return cls([*map(Objective.parse, objectives)], [*map(Requirement.parse, requirements)])

    @property
    def responses(self) -> list[str]:
        """Those of the objectives, and then those that are only required."""
        names = [it.response for it in self.objectives] + [it.response for it in self.requirements]
        return list(dict.fromkeys(names))

    def named(self, response: Callable[[str, str], str]) -> Self:
        """Returns them with the names that `response` gives for a name and the study's key."""
        objectives = [
            replace(it, response=response(it.response, "objective")) for it in self.objectives
        ]
        required = [
            replace(it, response=response(it.response, "require")) for it in self.requirements
        ]
        return type(self)(list(dict.fromkeys(objectives)), required)

    def are_met(self, table: pd.DataFrame) -> np.ndarray:
        """Whether each point works and meets all requirements."""
        held = [each.holds(table[each.response].to_numpy(float)) for each in self.requirements]
        return np.all([table["failure"] == "", *held], axis=0)

    def excess(self, table: pd.DataFrame) -> np.ndarray:
        """Returns how far each point is from the requirements whose responses the table has."""
        given = (each for each in self.requirements if each.response in table)
        return sum(
            (it.excess(table[it.response].to_numpy(float)) for it in given), np.zeros(len(table))
        )

    def costs(self, table: pd.DataFrame) -> np.ndarray:
        """Returns a column for each objective, after a log if all its values are positive."""
        columns = [(it.sign, table[it.response].to_numpy(float)) for it in self.objectives]
        return np.column_stack(
            [sign * (np.log(it) if (it > 0).all() else it) for sign, it in columns]
        )

    def front(self, table: pd.DataFrame) -> pd.DataFrame:
        """Returns the rows of the Pareto front, the best in the first objective first."""
        met = table[self.are_met(table)]
        return met.iloc[undominated(self.costs(met))]


def _limit(text: str) -> float | None:
    text = re.sub(r"(?i)\s*mm(\^?2|²)$", "", text)
    found = readings(text)
    if len(set(found.values())) == 1 or (found and "," not in text):
        return found.get(".", found.get(","))
    size = size_in_bytes(text) if text[-1:] in "bB" else None
    return float(size) if isinstance(size, int) else None
