"""All the programs of a study, as one: points go in, and a table of responses comes out."""

import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from archml.doe.space import Point, Space
from archml.errors import InputError, did_you_mean, naming
from archml.io.filesystem import AnyPath
from archml.io.results import RunRecord
from archml.io.tables import name_key
from archml.measurement.backends.contract import Backend
from archml.measurement.counters import STACK
from archml.measurement.dispatch import MeasureAll
from archml.measurement.experiment import Experiment, experiments_of
from archml.measurement.resuming import Resumption
from archml.measurement.store import Record, Store
from archml.measurement.study import Study
from archml.measurement.work import BASE_LEVEL, Machine
from archml.models.explored import NOTES, RUN_SECONDS
from archml.progress import step
from archml.simulator.machine_files import UnknownParameter

_ALIASES = {"time": ("cycles", "seconds"), "size": ("code_size",), "area_mm2": ("area",)}
_ALIASES["area"] = ("area_mm2",)
_MOST_NAMED = 60  # responses in a message
_MOST_REMEMBERED = 200_000  # machines


@dataclass(frozen=True)
class Programs:
    """In a suite, a response is the programs' weighted geometric mean, and NAME.response is one's.

    A point fails if it does so for any program.
    """

    study: Study
    experiments: Sequence[Experiment]

    @classmethod
    def of(cls, study: Study | AnyPath, store: Store, gem5: AnyPath | None = None) -> Self:
        study = Study.of(study)
        with step("Reading the study and probing the compiler"):
            return cls(study, experiments_of(study, store, gem5=str(gem5) if gem5 else None))

    @property
    def first(self) -> Experiment:
        """It has the space, the design and the machine that all share."""
        return self.experiments[0]

    @property
    def space(self) -> Space:
        return self.first.space

    @property
    def backend(self) -> Backend:
        return self.first.harness.backend

    @property
    def is_suite(self) -> bool:
        return len(self.experiments) > 1

    @cached_property
    def weights(self) -> dict[str, float]:
        """By the programs' names. They add up to 1."""
        total = sum(each.settings.weight for each in self.experiments)
        return {each.name: each.settings.weight / total for each in self.experiments}

    @cached_property
    def known_names(self) -> list[str]:
        """The responses that need no run."""
        return list(self.backend.known(self.backend.machine({})))

    def known(self, points: np.ndarray) -> pd.DataFrame:
        """Returns those responses. They are NaN for a machine that cannot be built."""
        machines = np.where(self.space.is_flag, 0, points) if self.known_names else points[:0]
        rows = [self._known_at(tuple(each)) for each in machines.tolist()]
        return pd.DataFrame(rows, range(len(points)), self.known_names, float)

    @cached_property
    def _known_at(self) -> Callable[[tuple[int, ...]], dict[str, float]]:
        @lru_cache(_MOST_REMEMBERED)
        def known(levels: tuple[int, ...]) -> dict[str, float]:
            [point] = self.space.values(np.array([levels]))
            try:
                return self.backend.known(self.backend.machine(self.space.settings(point)))
            except UnknownParameter as error:
                remedy = "A compiler's parameter needs a `flag`."
                raise InputError(f"{self.study.origin}: space: {error} {remedy}") from None
            except InputError:
                return dict.fromkeys(self.known_names, np.nan)

        return known

    def is_own(self, response: str) -> bool:
        """Whether it is that of one program of a suite."""
        return self.is_suite and any(response.startswith(f"{name}.") for name in self.weights)

    def parts(self, response: str) -> dict[str, float]:
        """Returns the columns of which this one is the geometric mean, with their weights."""
        is_no_mean = self.is_own(response) or response in (*self.known_names, *STACK, RUN_SECONDS)
        if is_no_mean or not self.is_suite:
            return {}
        return {f"{name}.{response}": weight for name, weight in self.weights.items()}

    def ready(self, resumption: Resumption | None, responses: Collection[str] = ()) -> Self:
        """Returns them with their reference runs, to measure at least these `responses`."""
        needed, ready = {name.rpartition(".")[2] for name in responses}, []
        for each in self.experiments:
            title = "Building and running -O0 and -O2" if each.settings.is_compiled else "Preparing"
            places = [self.study.origin, *[each.name] * self.is_suite]
            with naming(*places), step(title + f" for {each.name}" * self.is_suite):
                harness = each.with_reference(resumption).harness
            backend = harness.backend.needing(needed)
            ready.append(replace(each, harness=replace(harness, backend=backend)))
        return replace(self, experiments=ready)

    def offered(self, table: pd.DataFrame | None = None) -> list[str]:
        """Returns the names of the responses. Those of a command are the ones in this table."""
        if table is not None:
            printed = table.columns[table.notna().any()]
            return [name for name in printed if name not in (*self.space.names, *NOTES)]
        own = [*self.first.measured, *self.backend.counters]
        own = [name for name in own if name not in self.space.parameters]
        each = [name for name in own if name not in self.known_names and self.is_suite]
        return [*own, *(f"{program}.{name}" for name in each for program in self.weights)]

    def response(self, given: str, key: str, offered: Sequence[str]) -> str:
        """Returns the response that the user means, in any spelling, under the study's `key`."""
        spelled = {name_key(name): name for name in offered}
        # A suite of one program has no columns of its own for that.
        if len(self.study.programs) == 1:
            given = given.removeprefix(f"{self.first.name}.")
        meant = (spelled.get(name_key(it)) for it in (given, *_ALIASES.get(given.lower(), ())))
        if name := given if given in offered else next(filter(None, meant), None):
            return name
        settings = self.first.settings
        who = "gem5" if settings.gem5 else "the command" if settings.command else settings.machine
        who = f"the machine {who}" if who == settings.machine else who
        hint = did_you_mean(given, offered)
        if given in self.space.parameters:
            hint = "It is a parameter, which the space's `constraints` can limit. "
        if self.is_suite:
            hint += f"One program's is written as in {self.first.name}.cycles. "
        own = [name for name in offered if not self.is_own(name)]
        raise InputError(
            f"{self.study.origin}: {key}: {who} has no {given}. {hint}"
            f"Choose from: {', '.join(own[:_MOST_NAMED])}."
        )

    def flags(self, point: Point) -> list[str]:
        """Returns a point's flags as a build needs them, less those that change nothing."""
        every = [flag for flag in self.space.flags(point) if flag not in self.first.ignored]
        if not self.backend.runs_binaries:
            return every
        *_, level = BASE_LEVEL, *(flag for flag in every if flag.startswith("-O"))
        idle = self.space.baseline_flags if level == BASE_LEVEL else set()
        return [level, *(it for it in every if it not in idle and not it.startswith("-O"))]

    def subject(self) -> dict[str, str]:
        """Returns what a reader of a report needs to know of the study."""
        harness, settings = self.first.harness, self.first.settings
        machine = self.backend.machine({})
        fixed = [f"{k}={v}" for k, v in machine.items() if k not in self.space.names]
        subject = {
            "Program": settings.binary or " ".join(settings.sources or settings.command),
            "Arguments": shlex.join(settings.arguments),
        }
        if self.is_suite:
            subject = {"Programs": ", ".join(f"{k} ({it:.0%})" for k, it in self.weights.items())}
        subject |= {
            "Compiler": harness.program.compiler.version * bool(harness.program.compiler.command),
            "Measurements": self.backend.description,
            "Held fixed": ", ".join(fixed),
        }
        return {key: text for key, text in subject.items() if text}

    def run_record(self, points: pd.DataFrame) -> RunRecord:
        """Returns what MLflow is told of the study and its measured points."""
        harnesses = [each.harness for each in self.experiments]
        study = self.study if self.is_suite else self.first.settings
        tags = {"backend": self.backend.name, "varies": ", ".join(self.space.names)}
        parameters = {
            "study": study.model_dump_json(),
            "compiler": self.subject().get("Compiler"),
            "program_digest": " ".join(each.program.digest for each in harnesses),
            "input_digest": " ".join(each.workload.digest for each in harnesses),
            "backend": self.backend.identity,
            "failed_points": sum(points["failure"] != ""),
            "varies": tags["varies"],  # The compare view shows parameters first.
        }
        return RunRecord(parameters, tags=tags, tables={"points": points})

    def table(
        self, points: Sequence[Point], measure_all: MeasureAll, needed: Collection[str] = ()
    ) -> pd.DataFrame:
        """Measures the points. Each gets a row, with its responses or the cause of its failure.

        A point that lacks a `needed` response has failed.
        """
        items = [
            (it.harness, it.configuration(point)) for point in points for it in self.experiments
        ]
        records, count = measure_all(items), len(self.experiments)
        rows = [
            self._row(records[start : start + count], items[start][1].machine, needed) | point
            for point, start in zip(points, range(0, len(items), count), strict=True)
        ]
        columns = self.offered()
        if not self.backend.runs_binaries:
            printed = (name for row in rows for name in row if name not in self.space.parameters)
            columns = list(dict.fromkeys([RUN_SECONDS, *needed, *printed]))
        columns = [name for name in columns if name not in NOTES]
        return pd.DataFrame(rows, columns=[*self.space.names, *columns, "failure", "detail"])

    def _needed_of(self, program: str, needed: Collection[str]) -> list[str]:
        if not self.is_suite:
            return list(needed)
        columns = (column for name in needed for column in self.parts(name) or [name])
        return [it.removeprefix(f"{program}.") for it in columns if it.startswith(f"{program}.")]

    def _row(
        self, records: Sequence[Record], machine: Machine, needed: Collection[str]
    ) -> dict[str, Any]:
        known, each = self.backend.known(machine), {}
        for name, record in zip(self.weights, records, strict=True):
            who = f"{name}: " * self.is_suite
            if failure := record.failure:
                return known | {"failure": failure.cause, "detail": who + failure.detail}
            each[name] = record.responses | self.backend.derived(record.responses, machine)
            own = self._needed_of(name, needed)
            if lacking := [it for it in own if it not in (*each[name], *known, RUN_SECONDS)]:
                detail = f"{who}it printed no finite number for {lacking[0]}: {record.messages}"
                return known | {"failure": "wrong output", "detail": detail}
        responses = _combined(each, self.weights) if self.is_suite else each[self.first.name]
        seconds = {RUN_SECONDS: sum(record.run_seconds for record in records)}
        return responses | known | seconds | {"failure": "", "detail": ""}


def joined_tables(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The notes stay the last columns, also where a later point printed more responses."""
    table = pd.concat([each.dropna(axis=1, how="all") for each in tables], ignore_index=True)
    columns = dict.fromkeys(name for each in tables for name in each)
    return table.reindex(columns=sorted(columns, key=NOTES.__contains__))


def _combined(each: Mapping[str, Mapping[str, float]], weights: Mapping[str, float]) -> dict:
    """Returns the suite's responses, and then the programs' own.

    What is negative for a program has the arithmetic mean. The cycle stack has the programs' mean
    shares, so that it still adds up to the cycles.
    """
    shares = np.array(list(weights.values()))
    names = dict.fromkeys(name for responses in each.values() for name in responses)
    columns = {name: np.array([it.get(name, np.nan) for it in each.values()]) for name in names}
    suite = {
        name: float(values @ shares if (values < 0).any() else np.prod(values**shares))
        for name, values in columns.items()
    }
    # A value that all programs share is kept free of rounding.
    suite |= {name: float(values[0]) for name, values in columns.items() if np.ptp(values) == 0}
    for name in STACK.keys() & columns.keys() if "cycles" in columns else ():
        suite[name] = suite["cycles"] * float(columns[name] / columns["cycles"] @ shares)
    own = {f"{it}.{name}": each[it][name] for name in names for it in each if name in each[it]}
    return suite | own
