"""The keys of a study file."""

import shlex
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WrapValidator, model_validator

from archml.design.exchange import MAX_POINTS
from archml.design.model import Model
from archml.design.parameter import as_list, size_in_bytes
from archml.design.space import Space, Version


def _split(value: Any) -> Any:
    return shlex.split(str(value)) if isinstance(value, str | int | float) else as_list(value)


def _named_or_inline(value: Any, _union: object) -> str | Space:
    """Left to itself, Pydantic would report a fault once for each member of the union."""
    return value if isinstance(value, str) else Space.model_validate(value)


# One text is split into words as a shell would split it, but no shell ever sees it.
Words = Annotated[tuple[str, ...], BeforeValidator(_split)]
Paths = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Count = Annotated[int, Field(ge=1, le=MAX_POINTS)]
Response = Literal["cycles", "code_size", "energy"]


class Input(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    arguments: Words = ()
    inputs: Paths = ()
    stdin: str | None = None


class Settings(Input):
    version: Version = 1
    name: str | None = None

    sources: Paths = ()
    fixed_sources: Paths = ()
    libraries: Words = ()
    build: Words = ()
    binary: str | None = None
    folder: str = "."
    compiler: str = "riscv64-linux-gnu-gcc"
    cflags: Words = ()

    space: Annotated[str | Space, WrapValidator(_named_or_inline)] = "paper"
    machine: str = "typical"
    sampled: bool = False
    responses: Annotated[tuple[Response, ...], BeforeValidator(as_list), Field(min_length=1)] = (
        "cycles",
    )

    design: Model = Model.LEVELS
    points: Count = 150
    more_points: Count = 125
    budget: Count = 400
    test_points: Count = 100
    target_error_percent: Annotated[float, Field(ge=0)] = 2

    timeout_seconds: Annotated[float, Field(gt=0, le=1e6)] = 600
    memory: Annotated[int, BeforeValidator(size_in_bytes), Field(ge=256 << 20, le=1 << 50)] = (
        2 << 30
    )

    @model_validator(mode="before")
    @classmethod
    def _fit_defaults_to_the_budget(cls, given: Any) -> Any:
        """Either of `points` and `budget` may be given alone."""
        if not isinstance(given, dict):
            return given
        points, budget = (cls.model_fields[name].default for name in ("points", "budget"))
        if str(given.get("budget")).isdecimal():
            return {"points": min(points, int(given["budget"])), **given}
        if str(given.get("points")).isdecimal():
            return {"budget": max(budget, int(given["points"])), **given}
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.sources) == bool(self.build):
            raise ValueError("give either `sources` or a `build` command")
        if bool(self.build) != bool(self.binary):
            raise ValueError("`build` and `binary`, the file that it makes, go together")
        if self.build and (self.fixed_sources or self.libraries):
            raise ValueError("`fixed_sources` and `libraries` go with `sources`, not with `build`")
        if self.points > self.budget:
            raise ValueError(f"`points` is over the `budget` of {self.budget}; raise the budget")
        return self
