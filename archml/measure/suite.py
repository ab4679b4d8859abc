"""A folder of programs to be timed: how each is run, and the machines that it is run on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from archml.design.space import Version
from archml.infra.errors import InputError
from archml.infra.settings import Keys, read_settings
from archml.measure.backend import Backend
from archml.measure.bench import Bench
from archml.measure.compiler import find_compiler
from archml.measure.gather import gather_program, gather_workload
from archml.measure.gem5.backend import Gem5
from archml.measure.gem5.binary import find_gem5
from archml.measure.native import NATIVE, Native, processor
from archml.measure.settings import Paths, Settings, Words
from archml.measure.simulated import Simulated
from archml.measure.store import Store
from archml.measure.study import CROSS_COMPILER
from archml.measure.work import Compiler, Configuration, Limits
from archml.simulator import load_machine

RUNS_FILE = "runs.yaml"

# Only the smallest functions are then inlined, so that cycles stay with the function that has them.
_KEEP_FUNCTIONS = ("-fno-inline-functions", "-fno-inline-functions-called-once")
# gem5 runs about a billion instructions an hour.
_GEM5_SECONDS = 24 * 3600


class Run(Keys):
    arguments: Words = ()
    inputs: Paths | None = None
    stdin: str | None = None
    libraries: Words = ()
    family: str = ""


class _Runs(Keys):
    version: Version = 1
    programs: dict[str, Run] = Field(default={})

    @model_validator(mode="before")
    @classmethod
    def _explain_the_layout(cls, given: Any) -> Any:
        if isinstance(given, dict) and given and "programs" not in given:
            raise ValueError("list the programs by name under the key `programs`")
        return given


@dataclass(frozen=True)
class Candidate:
    """`processor` tells the hardware apart, whatever it is named."""

    name: str
    processor: str
    backend: Backend

    @property
    def is_native(self) -> bool:
        return isinstance(self.backend, Native)

    def configuration(self, bench: Bench) -> Configuration:
        return bench.configuration(
            () if self.is_native else _KEEP_FUNCTIONS, self.backend.machine({})
        )

    def seconds(self, cycles: float) -> float:
        return cycles / (self.backend.machine({})["clock_ghz"] * 1e9)


@dataclass(frozen=True)
class Source:
    """A program's files. Its run's paths start at `folder`, which is its own or else shared."""

    files: Sequence[Path]
    cflags: tuple[str, ...]
    folder: Path
    has_own_folder: bool


def read_runs(folder: Path, programs: Collection[str]) -> Mapping[str, Run]:
    file = folder / RUNS_FILE
    listed = read_settings(file, _Runs, as_text=True).programs if file.exists() else {}
    if unknown := sorted(set(listed) - set(programs)):
        raise InputError(
            f"{file}: programs.{unknown[0]}: {folder} has no such program. A program is named "
            "after its subfolder, or its file without the suffix."
        )
    return {name: listed.get(name, Run()) for name in programs}


def find_candidates(machines: Sequence[str], sampled: bool, gem5: str | None) -> list[Candidate]:
    """Each is a built-in machine, a machine file or `native`, perhaps as NAME=MACHINE."""
    found: dict[str, Candidate] = {}
    binary = find_gem5(gem5, Path.cwd()) if gem5 else None
    for given in machines:
        name, _, machine = ("", "", given) if Path(given).exists() else given.rpartition("=")
        if machine.strip().lower() == NATIVE:
            candidate = Candidate(name or processor(), processor(), Native(precision=0.01))
        else:
            try:
                backend: Backend = (
                    Gem5.of(binary, machine)
                    if binary
                    else Simulated(load_machine(machine), sampled, profiled=True)
                )
            except InputError as error:
                hint = " For the machine that this runs on, give native."
                raise InputError(f"{error}{hint * ('no machine or' in str(error))}") from None
            parameters = " ".join(f"{key}={value}" for key, value in backend.machine({}).items())
            own = Path(machine).stem if Path(machine).suffix else machine.lower()
            kind = "simulated by gem5" if binary else "simulated"
            candidate = Candidate(name or own, f"{kind}: {parameters}", backend)
        if found.setdefault(candidate.name.casefold(), candidate) != candidate:
            raise InputError(
                f"Two machines are named {candidate.name!r}. Give one as NAME=MACHINE."
            )
    if not found:
        raise InputError("--machines names none. Give simulated machines, or native.")
    return list(found.values())


def compiler_for(candidate: Candidate, cc: str | None) -> Compiler:
    return find_compiler(cc or ("gcc" if candidate.is_native else CROSS_COMPILER))


def bench_of(source: Source, run: Run, backend: Backend, compiler: Compiler, store: Store) -> Bench:
    """A program with a folder of its own may read all of it, unless its run lists `inputs`."""
    settings = Settings(
        sources=tuple(map(str, source.files)),
        cflags=source.cflags,
        libraries=run.libraries,
        arguments=run.arguments,
        stdin=run.stdin,
        inputs=(".",) * source.has_own_folder if run.inputs is None else run.inputs,
    )
    program = gather_program(settings, source.folder, compiler, (), source.folder / RUNS_FILE)
    # Benchmarks often print their own time, so any output passes. The exit status must be 0.
    workload = replace(gather_workload(settings, settings, source.folder), check=("true",))
    seconds = _GEM5_SECONDS if isinstance(backend, Gem5) else settings.timeout_seconds
    return Bench(program, workload, backend, Limits(seconds, settings.memory), store)
