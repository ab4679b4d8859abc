"""One program of a study, made ready: its space, its harness, and the points that it asks for."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, get_args

import numpy as np
import pandas as pd

from archml.doe.exchange import check_size, d_optimal
from archml.doe.parameter import Level
from archml.doe.space import Point, Space
from archml.doe.terms import model_terms
from archml.errors import InputError, naming
from archml.io.filesystem import AnyPath
from archml.io.tables import name_key
from archml.measurement.backends.contract import Backend, Request
from archml.measurement.backends.registry import select_backend
from archml.measurement.build.compiler import find_compiler
from archml.measurement.build.gather import gather_program, gather_workload
from archml.measurement.build.trees import program_folder
from archml.measurement.dispatch import MeasureAll
from archml.measurement.flag_space import flags_of, probed_space
from archml.measurement.harness import Harness
from archml.measurement.reference import with_reference
from archml.measurement.resuming import Resumption
from archml.measurement.store import Store
from archml.measurement.study import Response, Study
from archml.measurement.work import BASE_LEVEL, Clock, Configuration, StepLimits
from archml.models.explored import MEASURED
from archml.progress import warn
from archml.simulator.machine_files import UnknownParameter

# A table of points also has these columns.
_RESERVED = (*MEASURED, "role", "failure", "detail")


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
        return "code_size", *self.harness.backend.responses

    @property
    def responses(self) -> tuple[str, ...]:
        """Those to be modelled: the time, unless the study says otherwise."""
        return self.settings.responses or self.measured[-1:]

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
        return self.harness.configuration(flags, machine)

    def table(self, points: Sequence[Point], measure_all: MeasureAll) -> pd.DataFrame:
        """Measures the points. Each gets a row, with its responses or the cause of its failure."""
        records = measure_all([(self.harness, self.configuration(point)) for point in points])
        rows: list[dict[str, Level]] = []
        for point, record in zip(points, records, strict=True):
            failure = record.failure
            cause, detail = (failure.cause, failure.detail) if failure else ("", "")
            rows.append({**point, **record.responses, "failure": cause, "detail": detail})
        return pd.DataFrame(rows, columns=[*self.space.names, *self.measured, "failure", "detail"])


def experiment_of(study: Study | AnyPath, store: Store, gem5: str | None = None) -> Experiment:
    """Returns the one program of a study for `explore`."""
    experiment, *others = experiments_of(study, store, gem5=gem5)
    settings = experiment.settings
    with naming(settings.origin):
        if others:
            raise InputError("explore takes one program. Give each of `programs` its own study.")
        if lacking := [name for name in experiment.responses if name not in experiment.measured]:
            offered = ", ".join(name for name in get_args(Response) if name in experiment.measured)
            who = "gem5" if settings.gem5 else settings.machine
            raise InputError(f"responses: {who} has no {lacking[0]}, only {offered}.")
        check_size(model_terms(experiment.space, settings.design), settings.points)
        for point in experiment.test_points(seed=0):
            experiment.configuration(point)
    return experiment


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
        backend = select_backend(request)
    with naming(study.origin):
        experiments = _assemble(study, backend, store, baseline)
    for flag, reason in experiments[0].ignored.items():
        warn(f"The compiler ignores {flag} ({reason}), so it can have no effect.")
    return experiments


def _assemble(
    study: Study, backend: Backend, store: Store, baseline: Sequence[str]
) -> list[Experiment]:
    *_, level = BASE_LEVEL, *(flag for flag in baseline if flag.startswith("-O"))
    common = tuple(flag for flag in baseline if not flag.startswith("-O"))
    path, command = study.file, study.compiler or backend.compiler
    command = str(path.parent / command) if "/" in command else command
    compiler = find_compiler(command, backend.target)
    base = (*backend.target_flags(machine := backend.machine({})), *study.cflags, *common, level)
    space, ignored = probed_space(study.space, path.parent, compiler, base)
    if not machine and study.space == ("paper",):
        space = space.on_machine({})
    backend.check_space(space)
    for name in space.names:
        if name_key(name) in map(name_key, _RESERVED):
            raise InputError(f"The parameter {name} has the name of a result's column. Rename it.")
    limits = StepLimits(study.timeout_seconds, study.memory)
    experiments: list[Experiment] = []
    for each in study.for_each_program():
        folder = program_folder(path.parent / Path(each.folder).expanduser())
        flagged = each.model_copy(update={"cflags": (*each.cflags, *common)})
        program = gather_program(flagged, folder, compiler, flags_of(space), path)
        program = replace(program, level=level)
        inputs = filter(None, (each, each.second_input))
        workloads = [gather_workload(given, each, folder, compiler) for given in inputs]
        first, *others = (Harness(program, it, backend, limits, store) for it in workloads)
        own = Path(each.binary or each.sources[0]).stem if study.programs else path.stem
        if (name := each.name or own) in (it.name for it in experiments):
            name = f"{name} ({len(experiments) + 1})"
        experiments.append(Experiment(name, each, space, first, ignored, tuple(others)))
    return experiments
