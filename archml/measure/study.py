"""A study file, read and checked: its space, its bench, and the points that it asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from archml.design.exchange import check_size, d_optimal
from archml.design.files import read_space
from archml.design.parameter import Level
from archml.design.space import Point, Space
from archml.design.terms import model_terms
from archml.infra.errors import InputError
from archml.infra.settings import read_settings
from archml.infra.tables import name_key
from archml.measure.bench import Bench
from archml.measure.build import BASE_LEVEL
from archml.measure.compiler import find_compiler, probe
from archml.measure.gather import gather_program, gather_workload
from archml.measure.settings import Settings
from archml.measure.simulated import Simulated
from archml.measure.store import Record, Store
from archml.measure.work import Configuration, Limits
from archml.simulator import load_machine

MEASURED = ("instructions", "code_size", "energy", "cycles")
# A table of points also has these columns.
_RESERVED = (*MEASURED, "role", "failure", "detail")


@dataclass(frozen=True)
class Study:
    """`ignored` holds the flags that the compiler ignores, with its reasons. None is passed on."""

    name: str
    settings: Settings
    space: Space
    bench: Bench
    ignored: dict[str, str]

    def with_reference(self) -> Self:
        return replace(self, bench=self.bench.with_reference(self.bench.backend.machine({})))

    def test_points(self, seed: int) -> list[Point]:
        """Uniform over the space, and drawn independently of the design."""
        generator = np.random.default_rng([seed, 0])
        return self.space.values(self.space.sample(self.settings.test_points, generator))

    def rounds(self, seed: int) -> Iterator[list[Point]]:
        """The first design, then each extension of it, up to the budget."""
        settings, generator = self.settings, np.random.default_rng([seed, 1])
        terms = model_terms(self.space, settings.design)
        design = np.empty((0, len(self.space.names)), int)
        for size in [
            *range(settings.points, settings.budget, settings.more_points),
            settings.budget,
        ]:
            added = d_optimal(self.space, terms, size - len(design), generator, design)
            design = np.vstack([design, added])
            yield self.space.values(added)

    def configuration(self, point: Point) -> Configuration:
        settings = self.space.settings(point)
        try:
            machine = self.bench.backend.machine(settings)
        except InputError as error:
            raise InputError(
                f"The space of {self.name} has a point that is no machine: {error} "
                "Give a compiler's parameter a `flag`, or rule the point out with a constraint."
            ) from None
        flags = tuple(flag for flag in self.space.flags(point) if flag not in self.ignored)
        return self.bench.configuration(flags, machine)

    def table(self, points: Sequence[Point], records: Sequence[Record]) -> pd.DataFrame:
        """A row for each point, with its responses or else the cause of its failure."""
        rows: list[dict[str, Level]] = []
        for point, record in zip(points, records, strict=True):
            failure = record.failure
            cause, detail = (failure.cause, failure.detail) if failure else ("", "")
            rows.append({**point, **record.responses, "failure": cause, "detail": detail})
        return pd.DataFrame(rows, columns=[*self.space.names, *MEASURED, "failure", "detail"])


def read_study(path: str | Path, store: Store) -> Study:
    """Refuses all that can be refused without a run. Paths start at the study's `folder`."""
    settings = read_settings(path, Settings, as_text=True)
    try:
        return _assemble(settings, Path(path).resolve(), store)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _assemble(settings: Settings, path: Path, store: Store) -> Study:
    folder = (path.parent / Path(settings.folder).expanduser()).resolve()
    if not folder.is_dir():
        raise InputError(f"folder: {folder} is not a folder. Check the path.")
    given = settings.space
    space = given if isinstance(given, Space) else read_space(given, path.parent)
    for name in space.names:
        if name_key(name) in map(name_key, _RESERVED):
            raise InputError(f"The parameter {name} has the name of a result's column. Rename it.")
    check_size(model_terms(space, settings.design), settings.points)
    machine_file = path.parent / settings.machine
    base = load_machine(machine_file if machine_file.is_file() else settings.machine)
    backend = Simulated(base, settings.sampled)
    is_path = "/" in settings.compiler
    compiler = find_compiler(str(path.parent / settings.compiler) if is_path else settings.compiler)
    flags = [
        flag for each in space.parameters.values() for at in each.levels for flag in each.flags(at)
    ]
    target = backend.target_flags(backend.machine({}))
    verdicts = probe(compiler, (*target, BASE_LEVEL, *settings.cflags), flags)
    if verdicts.rejected:
        reasons = "".join(f"\n  {flag}: {reason}" for flag, reason in verdicts.rejected.items())
        raise InputError(f"{compiler.command} rejects these flags. Take them out:{reasons}")
    bench = Bench(
        gather_program(settings, folder, compiler, flags, path),
        gather_workload(settings, folder),
        backend,
        Limits(settings.timeout_seconds, settings.memory),
        store,
    )
    study = Study(settings.name or path.stem, settings, space, bench, verdicts.ignored)
    for point in study.test_points(seed=0):
        study.configuration(point)
    return study
