"""One program of a study, made ready: its space, its harness, and the points that it asks for."""

import platform
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from archml.doe.exchange import d_optimal
from archml.doe.files import read_space
from archml.doe.space import Point, Space
from archml.doe.terms import model_terms
from archml.errors import InputError, naming
from archml.io.filesystem import AnyPath
from archml.io.tables import name_key
from archml.measurement.backends.command import Command, check_placeholders
from archml.measurement.backends.contract import Backend, Request
from archml.measurement.backends.registry import select_backend
from archml.measurement.build.compiler import find_compiler
from archml.measurement.build.gather import (
    gather_command,
    gather_program,
    gather_uncompiled,
    gather_workload,
)
from archml.measurement.build.trees import program_folder
from archml.measurement.flag_space import flags_of, joined, probed_space
from archml.measurement.harness import Harness
from archml.measurement.reference import with_reference
from archml.measurement.resuming import Resumption
from archml.measurement.store import Store
from archml.measurement.study import Study
from archml.measurement.work import BASE_LEVEL, Clock, Compiler, Configuration, StepLimits
from archml.models.explored import MEASURED, NOTES, RUN_SECONDS
from archml.progress import warn
from archml.simulator.machine_files import UnknownParameter

# A table of points also has these columns.
_RESERVED = (*MEASURED, RUN_SECONDS, *NOTES)


@dataclass(frozen=True)
class Experiment:
    """`ignored` holds the flags that the compiler ignores, with its reasons. None is passed on.

    `other_harnesses` have the same program with its other inputs.
    """

    name: str
    settings: Study
    space: Space
    harness: Harness
    ignored: dict[str, str]
    other_harnesses: tuple[Harness, ...] = ()

    @property
    def measured(self) -> tuple[str, ...]:
        """The responses of a run, but for its counters. A command's are its own affair."""
        backend = self.harness.backend
        return ("code_size", *backend.responses) if backend.runs_binaries else ()

    @cached_property
    def varies_flags(self) -> bool:
        return bool(self.space.is_flag.any())

    def with_reference(self, resumption: Resumption | None = None) -> Self:
        return replace(self, harness=with_reference(self.harness, resumption))

    def test_points(self, seed: int) -> list[Point]:
        """Uniform over the space, and drawn independently of the design."""
        generator = np.random.default_rng([seed, 0])
        return self.space.values(self.space.sample(self.settings.test_points, generator))

    def rounds(self, seed: int) -> Iterator[list[Point]]:
        """The first design, then each extension of it, up to the budget."""
        settings, generator = self.settings, np.random.default_rng([seed, 1])
        terms, budget = model_terms(self.space, settings.design), settings.budget
        design = np.empty((0, len(self.space.names)), int)
        for size in range(settings.points, budget + settings.more_points, settings.more_points):
            added = d_optimal(self.space, terms, min(size, budget) - len(design), generator, design)
            design = np.vstack([design, added])
            yield self.space.values(added)

    def configuration(self, point: Point) -> Configuration:
        settings = self.space.settings(point)
        try:
            machine = self.harness.backend.machine(settings)
        except InputError as error:
            remedy = "Or rule such points out with a constraint."
            if isinstance(error, UnknownParameter):
                remedy = "A compiler's parameter needs a `flag`."
            raise InputError(f"space: {error} {remedy}") from None
        flags = tuple(flag for flag in self.space.flags(point) if flag not in self.ignored)
        if self.varies_flags:
            return self.harness.configuration(flags, machine)
        # A study of hardware alone keeps one binary, which is built for the study's own machine.
        return Configuration((), self._own_target_flags, machine)

    @cached_property
    def _own_target_flags(self) -> tuple[str, ...]:
        return self.harness.at_defaults(()).target_flags


def experiments_of(
    given: Study | AnyPath,
    store: Store,
    *,
    machine: str | None = None,
    gem5: str | None = None,
    space: Space | None = None,
    default_space: str = "paper",
    baseline: Sequence[str] = (),
    clock: Clock = "wall",
) -> list[Experiment]:
    """Returns one for each program, and refuses all that can be refused without a run.

    `machine`, `gem5` and `space` replace the study's own. The `baseline`'s level replaces -O2, and
    its other flags go into every build.
    """
    study = Study.of(given)
    if is_command := bool(study.for_each_program()[0].command):
        with naming(study.origin):
            _check_keys_of_a_command(study, bool(machine or gem5))
    beside = study.file.parent / study.machine
    chosen = {
        "machine": machine or (str(beside) if beside.is_file() else study.machine),
        "gem5": gem5 or study.gem5,
        "space": space or study.space or (default_space,),
    }
    study = study.model_copy(update=chosen)
    folder = Path.cwd() if gem5 else study.file.parent
    # The study is not blamed for a value that it did not give.
    with nullcontext() if machine or gem5 else naming(study.origin):
        precision = study.precision_percent / 100
        request = Request(study.machine, study.gem5, folder, study.sampled, precision, clock=clock)
        backend = Command() if is_command else select_backend(request)
    with naming(study.origin):
        experiments = _assemble(study, backend, store, baseline)
    for flag, reason in experiments[0].ignored.items():
        warn(f"The compiler ignores {flag} ({reason}), so it can have no effect.")
    return experiments


def _check_keys_of_a_command(study: Study, has_machine: bool) -> None:
    if not study.space:
        raise InputError("A `command` needs a `space`, with a parameter for each of its {names}.")
    if has_machine or study.gem5 or study.machine != Study.model_fields["machine"].default:
        raise InputError("A `command` is its own simulator. Take out `machine` and `gem5`.")


def _assemble(
    study: Study, backend: Backend, store: Store, baseline: Sequence[str]
) -> list[Experiment]:
    *_, level = BASE_LEVEL, *(flag for flag in baseline if flag.startswith("-O"))
    common = tuple(flag for flag in baseline if not flag.startswith("-O"))
    path, compiler = study.file, _compiler(study, backend)
    space, ignored = _space(study, backend, compiler, (*common, level))
    limits = StepLimits(study.timeout_seconds, study.memory)
    experiments: list[Experiment] = []
    for each in study.for_each_program():
        folder = program_folder(path.parent / Path(each.folder).expanduser())
        if each.is_compiled:
            flagged = each.model_copy(update={"cflags": (*each.cflags, *common)})
            program = gather_program(flagged, folder, compiler, flags_of(space), path)
        else:
            program = gather_uncompiled(each, folder, compiler)
        program = replace(program, level=level)
        if each.command:
            workloads = [gather_command(each, folder, compiler)]
            backend = Command.of(workloads[0])
        else:
            inputs = filter(None, (each, each.second_input))
            workloads = [gather_workload(given, each, folder, compiler) for given in inputs]
        first, *others = (Harness(program, it, backend, limits, store) for it in workloads)
        file = each.binary or (each.sources or each.command)[0]
        name = each.name or (Path(file).stem if study.programs else path.stem)
        if name in (it.name for it in experiments):
            name = f"{name} ({len(experiments) + 1})"
        experiments.append(Experiment(name, each, space, first, ignored, tuple(others)))
    if not backend.runs_binaries:
        check_placeholders([each.harness.workload.command for each in experiments], space)
    return experiments


def _compiler(study: Study, backend: Backend) -> Compiler:
    if not any(each.is_compiled for each in study.for_each_program()):
        return Compiler("", f"none for {backend.target or platform.machine()}")
    command = study.compiler or backend.compiler
    command = str(study.file.parent / command) if "/" in command else command
    return find_compiler(command, backend.target)


def _space(
    study: Study, backend: Backend, compiler: Compiler, baseline: Sequence[str]
) -> tuple[Space, dict[str, str]]:
    """Returns the space, and those of its flags that the compiler ignores."""
    folder, machine = study.file.parent, backend.machine({})
    if all(each.is_compiled for each in study.for_each_program()):
        base = (*backend.target_flags(machine), *study.cflags, *baseline)
        space, ignored = probed_space(study.space, folder, compiler, base)
        if not machine and study.space == ("paper",):
            space = space.on_machine({})
    else:
        given = [study.space] if isinstance(study.space, Space) else study.space
        space = joined([it if isinstance(it, Space) else read_space(it, folder) for it in given])
        hardware, ignored = {k: it for k, it in space.parameters.items() if not it.flag}, {}
        if study.space == ("paper",):
            space = space.narrowed(hardware, ())
        elif backend.runs_binaries and (flags := flags_of(space)):
            raise InputError(
                f"No flag, such as {flags[0]}, reaches a `binary` that is built already. Give its "
                "`sources` or its `build`, or a space of hardware alone."
            )
    backend.check_space(space)
    for name in space.names:
        if name_key(name) in map(name_key, _RESERVED):
            raise InputError(f"The parameter {name} has the name of a result's column. Rename it.")
    return space, ignored
