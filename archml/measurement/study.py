"""A study, and the keys of its file. `runs.yaml` describes a program by the same ones."""

import os
import re
import shlex
from collections.abc import Mapping
from numbers import Number
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, RootModel, ValidationError, model_validator

from archml.doe.exchange import MAX_POINTS
from archml.doe.model import DesignModel
from archml.doe.parameter import as_list
from archml.doe.space import Space, Version
from archml.errors import InputError, naming
from archml.io import s3_cache
from archml.io.filesystem import AnyPath
from archml.io.numerals import size_in_bytes
from archml.io.yaml_files import Keys, describe, read_settings
from archml.measurement.work import Clock

MAX_PROGRAMS, MAX_RESPONSES, MAX_BATCH = 50, 50, 256

_SPLIT_KEYS = ("run", "command", "arguments", "libraries", "build", "cflags", "check", "baseline")
_SHELL_WORDS = frozenset(("|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1", ">/dev/null"))


def _split(value: Any) -> Any:
    return shlex.split(str(value)) if isinstance(value, str | int | float) else as_list(value)


def _command(value: Any, allowed: tuple[str, ...] = ()) -> Any:
    words = _split(value)
    if isinstance(value, str):
        if found := sorted(_SHELL_WORDS.intersection(words).difference(allowed)):
            raise ValueError(
                f"no shell reads the {found[0]}. Use `stdin` for input, leave the output as it is, "
                'or write [sh, -c, "..."]'
            )
        if words and words[0] == "cd":
            raise ValueError("no shell reads the cd. Use `folder`, or an option such as make's -C")
    return words


def _named_or_inline(value: Any) -> tuple[str, ...] | Space:
    """Left to itself, Pydantic would report a fault once for each member of the union."""
    names = as_list(value)
    if isinstance(names, list) and names and all(isinstance(name, str) for name in names):
        return tuple(names)
    return Space.model_validate(value)


def _names(value: Any) -> Any:
    """In a text, `max` and `min` go with the name after them."""
    if not isinstance(value, str):
        return as_list(value)
    return re.findall(r"(?i)(?:m(?:ax|in)(?:imi[sz]e)?\s+)?[^\s,]+", value)


# One text is split into words as a shell would split it, but no shell ever sees it.
Words = Annotated[tuple[str, ...], BeforeValidator(_split)]
Command = Annotated[tuple[str, ...], BeforeValidator(_command)]
Commands = Annotated[tuple[str, ...], BeforeValidator(lambda value: _command(value, ("&&",)))]
Paths = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Size = Annotated[int, BeforeValidator(size_in_bytes)]
Count = Annotated[int, Field(ge=1, le=MAX_POINTS)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names), Field(max_length=MAX_RESPONSES)]


class Input(Keys):
    run: Command = ()
    arguments: Words = ()
    inputs: Paths = ()
    stdin: str | None = None


class ProgramSettings(Input):
    name: str | None = None
    sources: Paths = ()
    fixed_sources: Paths = ()
    libraries: Words = ()
    build: Commands = ()
    binary: str | None = None
    folder: str = "."
    cflags: Words = ()

    second_input: Input | None = None
    check: Command = ()
    tolerance: Annotated[float, Field(ge=0, lt=1)] = 0

    def check_keys(self) -> None:
        if bool(self.sources) == bool(self.build):
            raise ValueError("give either `sources` or a `build` command")
        if bool(self.build) != bool(self.binary):
            raise ValueError("`build` and `binary`, the file that it makes, go together")
        if self.build and (self.fixed_sources or self.libraries):
            raise ValueError("`fixed_sources` and `libraries` go with `sources`, not with `build`")
        if self.check and self.tolerance:
            raise ValueError("give either a `check` command or a `tolerance`")


class StudyProgram(ProgramSettings):
    """A study also takes a `binary` that is built already, or a `command` that simulates."""

    command: Command = ()
    weight: Annotated[float, Field(gt=0, le=1e9)] = 1

    @property
    def is_compiled(self) -> bool:
        return bool(self.sources or self.build)

    def check_keys(self) -> None:
        if sum(map(bool, (self.command, self.sources, self.build or self.binary))) != 1:
            raise ValueError(
                "give either `sources` or a `build` command, a `binary` or a `command`"
            )
        if self.is_compiled:
            super().check_keys()
            return
        idle = ["fixed_sources", "libraries", "cflags"]
        idle += ["run", "check", "tolerance"] if self.command else []
        if given := [key for key in idle if getattr(self, key)]:
            raise ValueError(
                f"`{given[0]}` does nothing for a `{'command' if self.command else 'binary'}`; "
                "take it out"
            )


class HarnessSettings(ProgramSettings):
    """With the keys that a study has once, and `runs.yaml` may have for each program."""

    compiler: str | None = None
    precision_percent: Annotated[float, Field(gt=0, le=50)] = 1
    timeout_seconds: Annotated[float, Field(gt=0, le=1e6)] = 600
    memory: Annotated[Size, Field(ge=256 << 20, le=1 << 50)] = 2 << 30


def _listed_programs(value: Any) -> Any:
    """`programs` is a list, or a mapping from their names."""
    if not isinstance(value, dict):
        return value
    return [
        {**(keys or {}), "name": name} if isinstance(keys or {}, dict) else keys
        for name, keys in value.items()
    ]


def _as_written(value: Any, key: object = None) -> Any:
    """Returns Python's values as the texts that a study file would have."""
    if isinstance(value, Mapping):
        return {name: _as_written(each, name) for name, each in value.items()}
    if isinstance(value, list | tuple | range | np.ndarray):
        return list(map(_as_written, value))
    if isinstance(value, os.PathLike):  # It stays one word where a text would be split.
        return shlex.quote(os.fspath(value)) if key in _SPLIT_KEYS else os.fspath(value)
    return str(value).lower() if isinstance(value, Number | np.bool_) else value


class Study(HarnessSettings, StudyProgram):
    """A program, its input, and the space to vary. The keys are those of a study file.

    `Study(sources="src/*.c", arguments="sample.dat", space="paper")` has paths that start at the
    working directory, and `Study.from_file` reads one whose paths start at its file.
    """

    _file: AnyPath | None = None
    _directory: Path

    version: Version = 1
    programs: Annotated[
        tuple[StudyProgram, ...],
        BeforeValidator(_listed_programs),
        Field(max_length=MAX_PROGRAMS),
    ] = ()

    space: Annotated[tuple[str, ...] | Space, BeforeValidator(_named_or_inline)] = ()
    machine: str = "typical"
    gem5: str | None = None
    sampled: bool = False
    responses: Names = ()
    objective: Annotated[Names, Field(min_length=1)] = ("time",)
    require: Annotated[tuple[str, ...], BeforeValidator(as_list), Field(max_length=100)] = ()
    batch: Annotated[int, Field(ge=1, le=MAX_BATCH)] = 4
    baseline: Words = ()
    profile: bool = True
    clang: bool = True
    bolt: bool = False
    time_limit: str | None = None
    clock: Annotated[Clock, BeforeValidator(lambda value: str(value).lower())] = "wall"

    design: DesignModel = DesignModel.LEVELS
    points: Count = 150
    more_points: Count = 125
    budget: Count = 400
    test_points: Count = 100
    target_error_percent: Annotated[float, Field(ge=0)] = 2

    def __init__(self, **keys: Any) -> None:
        try:
            super().__init__(**_as_written(keys))
        except ValidationError as error:
            raise InputError(describe(error)) from None
        self._directory = Path.cwd()

    def __eq__(self, other: object) -> bool:
        """Studies are equal if their keys are, and their paths start in the same folder."""
        is_beside = isinstance(other, Study) and self._directory == other._directory
        return is_beside and vars(self) == vars(other)

    @classmethod
    def from_file(cls, path: AnyPath) -> Self:
        """Reads a study's YAML file."""
        keys = read_settings(path, RootModel[dict[str, Any]], as_text=True).root
        with naming(path):
            study = cls(**keys)
        study._file = path
        study._directory = s3_cache.local(path, with_neighbours=True).resolve().parent
        return study

    @classmethod
    def of(cls, given: "Study | AnyPath") -> "Study":
        """Returns a study as it is, or reads its file."""
        if not isinstance(given, Study | AnyPath):
            raise InputError(f"`study=` is a {type(given).__name__}. Give a Study, or its file.")
        return given if isinstance(given, Study) else cls.from_file(given)

    @property
    def origin(self) -> str:
        """What messages call it."""
        return str(self._file or "the study")

    @property
    def title(self) -> str:
        """Its `name`, or else its file's."""
        return self.name or self.file.stem

    @property
    def file(self) -> Path:
        """Its file on this machine, or where one would lie. Its paths start beside that."""
        return self._directory / (Path(self._file).name if self._file else "study.yaml")

    def for_each_program(self) -> list[Self]:
        """What stands outside `programs` holds for each of them, unless it has that key itself."""
        own = ({key: getattr(it, key) for key in it.model_fields_set} for it in self.programs)
        return [self.model_copy(update={"name": None} | keys) for keys in own] or [self]

    @model_validator(mode="before")
    @classmethod
    def _fit_defaults_to_the_budget(cls, given: Any) -> Any:
        """Either of `points` and `budget` may be given alone."""
        if not isinstance(given, dict):
            return given
        points, budget = (cls.model_fields[name].default for name in ("points", "budget"))
        if str(given.get("budget")).isdecimal():
            return {"points": max(1, min(points, int(given["budget"]))), **given}
        if str(given.get("points")).isdecimal() and int(given["points"]) > budget:
            return {"budget": given["points"], **given}
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        for number, each in enumerate(self.for_each_program(), 1):
            try:
                each.check_keys()
            except ValueError as error:
                raise ValueError(f"program {number}: {error}" if self.programs else error) from None
        if len({bool(each.command) for each in self.for_each_program()}) > 1:
            raise ValueError("give a `command` for all of the programs, or for none")
        if self.points > self.budget:
            raise ValueError(f"`points` is over the `budget` of {self.budget}; raise the budget")
        return self
