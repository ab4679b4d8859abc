"""A design space: named parameters, and the constraints between them.

A set of points is a matrix of level indices with a column per parameter; `table` gives the values.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from archml.doe.constraints import Constraint
from archml.doe.parameter import Level, Parameter, as_list
from archml.errors import InputError
from archml.io.tables import name_key
from archml.io.yaml_files import Keys

MAX_PARAMETERS = 200
_DRAWS_PER_ROUND = 4096
_ROUNDS = 64

Point = dict[str, Level]


def _known(version: int) -> int:
    if version > 1:
        raise ValueError(f"the file is version {version}, and this release reads 1. Upgrade archml")
    return version


def _keys_of_a_parameter(given: Any) -> Any:
    if given and isinstance(given, list):
        raise ValueError(f"write its levels as {{choices: [{', '.join(map(str, given[:3]))}]}}")
    return given or {}


Version = Annotated[int, Field(ge=1), AfterValidator(_known)]


class Space(Keys):
    """`baseline` has the levels at which -O2 stands.

    A tuning tries each of the `starts` on the baseline, then each of the `steps` on its best point.
    """

    version: Version = 1
    parameters: Annotated[
        dict[str, Annotated[Parameter, BeforeValidator(_keys_of_a_parameter)]],
        BeforeValidator(lambda given: given or {}),
        Field(max_length=MAX_PARAMETERS),
    ] = Field(default={})
    constraints: Annotated[tuple[str, ...], BeforeValidator(as_list), Field(max_length=100)] = ()
    baseline: dict[str, str] = Field(default={})
    starts: Annotated[tuple[dict[str, str], ...], Field(max_length=100)] = ()
    steps: Annotated[tuple[dict[str, str], ...], Field(max_length=100)] = ()

    @property
    def names(self) -> list[str]:
        return list(self.parameters)

    @property
    def level_counts(self) -> list[int]:
        return [len(parameter.levels) for parameter in self.parameters.values()]

    @property
    def is_flag(self) -> np.ndarray:
        """Whether each parameter is the compiler's, and not the machine's."""
        return np.array([bool(each.flag) for each in self.parameters.values()])

    @property
    def baseline_flags(self) -> set[str]:
        """Those that change nothing at the baseline's level."""
        named = ((self.parameters[name], level) for name, level in self.baseline.items())
        return {
            flag for each, level in named for flag in each.flags(each.levels[each.index(level)])
        }

    @cached_property
    def conditions(self) -> list[Constraint]:
        return [Constraint(text, self.parameters) for text in self.constraints]

    def allows(self, points: np.ndarray) -> np.ndarray:
        columns = dict(zip(self.parameters, points.T, strict=True))
        allowed = np.ones(len(points), bool)
        for condition in self.conditions:
            allowed &= condition.holds(columns)
        return allowed

    def sample(self, count: int, generator: np.random.Generator) -> np.ndarray:
        """Independent points, uniform over those that the constraints allow."""
        found = np.empty((0, len(self.parameters)), int)
        shape = (_DRAWS_PER_ROUND if self.constraints else count, len(self.parameters))
        for _ in range(_ROUNDS):
            drawn = generator.integers(self.level_counts, size=shape)
            found = np.vstack([found, drawn[self.allows(drawn)]])
            if len(found) >= count:
                return found[:count]
        if not len(found):
            raise InputError(
                f"The space is empty, or nearly: none of {_ROUNDS * _DRAWS_PER_ROUND:,} random "
                f"points meets its constraints ({'; '.join(self.constraints)}). Loosen them."
            )
        return found[generator.integers(len(found), size=count)]

    def values(self, points: np.ndarray) -> list[Point]:
        named = self.parameters.items()
        return [
            {name: parameter.levels[at] for (name, parameter), at in zip(named, row, strict=True)}
            for row in points
        ]

    def indices(self, table: pd.DataFrame) -> np.ndarray:
        """The inverse of `table`."""
        named = self.parameters.items()
        return np.column_stack([list(map(each.levels.index, table[name])) for name, each in named])

    def table(self, points: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(self.values(points), columns=self.names)

    def flags(self, point: Mapping[str, Level]) -> list[str]:
        return [flag for name, each in self.parameters.items() for flag in each.flags(point[name])]

    def settings(self, point: Mapping[str, Level]) -> Point:
        """The parameters that have no flag: these set the machine."""
        return {name: point[name] for name, each in self.parameters.items() if not each.flag}

    def near_baseline(self, changes: Mapping[str, str]) -> np.ndarray:
        """The baseline with these changes. A parameter that neither names has its first level."""
        levels = self.baseline | dict(changes)
        named = self.parameters.items()
        return np.array([each.index(levels[name]) if name in levels else 0 for name, each in named])

    def changed(self, points: np.ndarray, changes: Mapping[str, str]) -> np.ndarray:
        is_changed = [name in changes for name in self.parameters]
        return np.where(is_changed, self.near_baseline(changes), points)

    def on_machine(self, machine: Mapping[str, Any]) -> "Space":
        """The compiler's parameters alone, with the machine's values in the constraints."""
        kept = {name: each for name, each in self.parameters.items() if each.flag}
        if not any(len(each.levels) > 1 for each in kept.values()):
            raise InputError("The space varies no compiler flag. Give a parameter a `flag`.")
        values = {name: machine[name] for name in self.parameters.keys() - kept if name in machine}
        binding = (each for each in self.conditions if each.names & set(kept))
        constraints = [each.given(values) for each in binding if each.names <= {*kept, *values}]
        return self.narrowed(kept, constraints)

    def narrowed(self, parameters: dict[str, Parameter], constraints: Sequence[str]) -> "Space":
        """The space of these parameters, which are some of its own with some of their levels."""

        def within(levels: dict[str, str]) -> dict[str, str]:
            known = {name: level for name, level in levels.items() if name in parameters}
            return {name: level for name, level in known.items() if parameters[name].has(level)}

        return Space(
            parameters=parameters,
            constraints=tuple(constraints),
            baseline=within(self.baseline),
            starts=tuple(map(within, self.starts)),
            steps=tuple(filter(None, map(within, self.steps))),
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        changes = self.baseline, *self.starts, *self.steps
        for name, level in chain.from_iterable(map(dict.items, changes)):
            if name not in self.parameters or not self.parameters[name].has(level):
                raise ValueError(
                    f"{name}: {level} under `baseline`, `starts` or `steps` is not in the space"
                )
        if max(self.level_counts, default=0) < 2:
            raise ValueError("the space is empty; list under `parameters` one that has two levels")
        spelled: dict[str, str] = {}
        for name in self.parameters:
            if not name_key(name):
                raise ValueError(f"{name!r} is no name for a parameter; use letters")
            if (other := spelled.setdefault(name_key(name), name)) != name:
                raise ValueError(f"{other} and {name} are one name in a table; rename one")
        self.conditions  # noqa: B018 (parsing checks them)
        return self
