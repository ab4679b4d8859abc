"""Finds a job by its name, checks the values of its options, and calls it."""

import inspect
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from os import PathLike
from types import UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from archml.errors import InputError, did_you_mean
from archml.io.job_start import starting_now
from archml.jobs import doctor, estimate, prediction, selection, simulate, studies
from archml.jobs.options import Option

Job = Callable[..., dict[str, Any]]

_ALL: list[Job] = [
    *(prediction.predict, selection.select, selection.extract, prediction.profile, selection.mine),
    *(selection.train, selection.measure, selection.retrain, simulate.simulate, studies.design),
    *(studies.explore, studies.fit, estimate.estimate, studies.tune, studies.optimize),
    doctor.doctor,
]
JOBS = {job.__name__: job for job in _ALL}


class JobParameter(NamedTuple):
    """`kind` is the type of one value: bool, int, float, str, a Literal, or Any."""

    declared: inspect.Parameter
    option: Option
    kind: Any
    is_list: bool


def job_named(name: str) -> Job:
    if name not in JOBS:
        raise InputError(f"{name!r} is no job. Choose from: {', '.join(JOBS)}.")
    return JOBS[name]


def parameters_of(job: Job) -> Iterator[JobParameter]:
    listed = list(inspect.signature(job).parameters.values())
    if listed and listed[-1].kind is inspect.Parameter.VAR_KEYWORD:
        [group] = get_args(listed.pop().annotation)
        optional = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY, default=None)
        listed += [optional(name, annotation=it) for name, it in group.__annotations__.items()]
    for declared in listed:
        kind, option = get_args(declared.annotation)
        if get_origin(kind) in (Union, UnionType):  # with None
            kind = get_args(kind)[0]
        is_list = get_origin(kind) is list
        yield JobParameter(declared, option, get_args(kind)[0] if is_list else kind, is_list)


def call(job: Job, arguments: Sequence[object], options: Mapping[str, object]) -> dict[str, Any]:
    """Values may be texts, as on a command line. Every job takes `seed`, and None is no value."""
    parameters = {each.declared.name: each for each in parameters_of(job)}
    given = {k: v for k, v in options.items() if v is not None and v is not False}
    if unknown := sorted(given.keys() - parameters.keys() - {"seed", "json"}):
        guess = did_you_mean(unknown[0], parameters)
        raise InputError(
            f"{job.__name__} takes no `{unknown[0]}=`. {guess}It takes: {', '.join(parameters)}."
        )
    checked = {name: _checked(parameters[name], given[name]) for name in given.keys() & parameters}
    try:
        bound = inspect.signature(job).bind(*arguments, **checked)
    except TypeError as error:
        raise InputError(f"{job.__name__}: {error}.") from None
    for name in (bound.arguments.keys() & parameters) - checked.keys():
        bound.arguments[name] = _checked(parameters[name], bound.arguments[name])
    with starting_now():
        return job(*bound.args, **bound.kwargs)


def as_json(result: Mapping[str, Any]) -> dict[str, Any]:
    """Returns plain data, in which an undefined figure is None."""
    return json.loads(_dumped(result), parse_constant=lambda _: None)


def json_text(result: Mapping[str, Any]) -> str:
    text = _dumped(result)
    is_plain = "NaN" not in text and "Infinity" not in text
    return text if is_plain else json.dumps(json.loads(text, parse_constant=lambda _: None))


def _dumped(result: Mapping[str, Any]) -> str:
    def plain(value: object) -> object:
        if isinstance(value, Iterator):
            return list(value)
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)

    return json.dumps(result, default=plain)


def _checked(parameter: JobParameter, value: Any) -> Any:
    if not (parameter.is_list or parameter.declared.kind is inspect.Parameter.VAR_POSITIONAL):
        return _one(parameter, value)
    values = value if isinstance(value, list | tuple) else [value]
    if parameter.option.commas:
        values = [it.strip() for each in values for it in str(each).split(",") if it.strip()]
    return [_one(parameter, each) for each in values]


def _one(parameter: JobParameter, value: Any) -> Any:
    name, kind, option = parameter.declared.name, parameter.kind, parameter.option
    if kind in (Any, bool) or value is None:
        return str(value) if isinstance(value, PathLike) else value
    if not isinstance(value, str | int | float | PathLike):
        raise InputError(f"`{name}=` is a {type(value).__name__}. Give a text, a path or a number.")
    if get_origin(kind) is Literal:
        if str(value).lower() not in (choices := get_args(kind)):
            raise InputError(f"`{name}={value}` is unknown. Choose from: {', '.join(choices)}.")
        return str(value).lower()
    try:
        converted = kind(str(value))
    except ValueError:
        wanted = "whole number" if kind is int else "number"
        raise InputError(f"`{name}={value}` is no {wanted}. Give one.") from None
    if option.low is not None and not option.low <= converted <= (option.high or math.inf):
        most = f" and at most {option.high:,}" if option.high else ""
        raise InputError(f"`{name}={value}` is out of range. Give at least {option.low}{most}.")
    return converted
