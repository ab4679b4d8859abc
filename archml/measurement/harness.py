"""Measures one configuration: build, run, check the output, store."""

import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from archml.io.outputs import digest
from archml.measurement.backends.contract import Backend, Execution, Noise, Observation
from archml.measurement.build.bolt import laid_out, preparing_flags
from archml.measurement.build.executables import outside_libraries
from archml.measurement.build.kept import KeptBuilds
from archml.measurement.build.markers import BOLT, PROFILE
from archml.measurement.build.profiles import build_trained
from archml.measurement.build.steps import build
from archml.measurement.failures import PointFailure, host_fault
from archml.measurement.store import Failure, Record, Store, host_lock
from archml.measurement.work import (
    ANY_OUTPUT,
    BuildSpec,
    Built,
    Configuration,
    Machine,
    StepLimits,
    Workload,
)


@dataclass(frozen=True)
class Harness:
    """Builds a program, runs it with one input on one back end, and stores the results.

    `reference` is the run of its -O0 build, which gives the right output. With a `training` input,
    the flag -fprofile-use asks for a build that is guided by a run on that.
    """

    program: BuildSpec
    workload: Workload
    backend: Backend
    limits: StepLimits
    store: Store
    reference: Observation | None = None
    scratch: str | None = None  # where its builds go, if not with other temporary files
    nonce: str = ""  # in every key, so that no stored record answers
    training: Workload | None = None
    kept: KeptBuilds | None = None  # only where the driver measures

    def configuration(self, flags: tuple[str, ...], machine: Machine) -> Configuration:
        return Configuration(flags, self.backend.target_flags(machine), machine)

    def at_defaults(self, flags: tuple[str, ...]) -> Configuration:
        """Returns the configuration of these flags on the back end's own machine."""
        return self.configuration(flags, self.backend.machine({}))

    def confirming(self, occasion: str, seconds: float = inf) -> Self:
        """Returns the harness for final figures, whose runs should end within `seconds`.

        A host's times then come from fresh runs, which only the same `occasion` reuses.
        """
        nonce = occasion if self.backend.times_this_host else ""
        return replace(self, backend=self.backend.confirming().within(seconds), nonce=nonce)

    def key(self, configuration: Configuration) -> str:
        return self._key("point", *self._recipe(configuration))

    def stored(self, configuration: Configuration) -> Record | None:
        return self._recall(self.key(configuration))

    def measure(self, configuration: Configuration, keep_failure: bool = True) -> Record:
        """Returns the point's responses or its failure. A fault of the host raises instead."""
        with self._workspace() as scratch:
            if record := self.stored(configuration):
                return record
            record = self._build_and_run(configuration, scratch, keep_failure)
            if keep_failure or not record.failure:
                self.store.put(self.key(configuration), record)
            return record

    def first_build(
        self, configuration: Configuration, resuming: Callable[[Self], Self], run: bool = True
    ) -> tuple[Self, Record]:
        """Returns the harness to go on with, and the record of this point, or of its build alone.

        The point is built whatever is stored, and the harness's keys then hold what came of it: a
        build may take headers and libraries from anywhere. `resuming` may change the store. No
        failure is kept.
        """
        with self._workspace() as scratch:
            try:
                harness, built = self._fingerprinted(configuration, scratch)
            except PointFailure as failure:
                return self, Record(failure=self._failure(failure))
            harness = resuming(harness)
            if not run:
                return harness, Record(code=built.code)
            record = harness._recorded_run(built, configuration, keep_failure=False)
            if not record.failure:
                harness.store.put(harness.key(configuration), record)
            return harness, record

    def code(self, configuration: Configuration) -> str:
        """Returns the digest of what is built, without a run, or "" if the build fails."""
        key = self._key("build", *self._recipe(configuration))
        with self._workspace() as scratch:
            if known := self.stored(configuration) or self.store.get(key, self.limits):
                return known.code
            try:
                code = self._build(configuration, scratch).code
            except PointFailure:
                return ""
            self.store.put(key, Record(code=code))
            return code

    def built(self, configuration: Configuration) -> Built:
        """Returns a build that lasts as long as it is used, or raises PointFailure."""
        with self.exclusive():
            return self._lasting(configuration)

    def noise(self) -> Noise | None:
        """Returns how the baseline's times scatter, or None if they repeat exactly."""
        if not self.backend.times_this_host:
            return None
        configuration = self.at_defaults((self.program.level,))
        with self._workspace():
            given = self._lasting(configuration), self.workload, configuration.machine
            return self.backend.noise(Execution(*given, self.limits, self.reference))

    def build_ahead(self, configurations: Sequence[Configuration]) -> None:
        """Makes the kept builds side by side, while nothing is timed."""

        def attempt(configuration: Configuration) -> None:
            with suppress(PointFailure):
                self._lasting(configuration)

        wanted = {self.key(it): it for it in configurations if self.kept and not self.stored(it)}
        if len(wanted) > 1:
            with self._workspace(), ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
                list(pool.map(attempt, wanted.values()))

    def exclusive(self) -> AbstractContextManager[None]:
        """Returns a lock that keeps other builds and runs off a host that is being timed."""
        return host_lock("native") if self.backend.times_this_host else nullcontext()

    @contextmanager
    def _workspace(self) -> Iterator[Path]:
        try:
            with self.exclusive(), TemporaryDirectory(prefix="archml-", dir=self.scratch) as name:
                yield Path(name)
        except OSError as error:
            raise host_fault(error) from None

    def _recall(self, key: str) -> Record | None:
        record = self.store.get(key, self.limits)
        return (
            record
            if record and (record.failure or self.backend.accepts(record.responses))
            else None
        )

    def _recipe(self, configuration: Configuration) -> list[object]:
        is_trained = not {PROFILE, BOLT}.isdisjoint(configuration.flags)
        trained = [self.training.digest] if self.training and is_trained else []
        compiler = self.program.compiler_of(configuration.flags)
        other = [] if compiler == self.program.compiler else [compiler.version]
        return [self.program.digest, asdict(configuration), *trained, *other]

    def _build(self, configuration: Configuration, scratch: Path) -> Built:
        return self._lasting(configuration) if self.kept else self._make(configuration, scratch)

    def _lasting(self, configuration: Configuration) -> Built:
        key = configuration.flags, configuration.target_flags, self.program.needs_prebuilt
        return (self.kept or KeptBuilds()).get(key, partial(self._make, configuration))

    def _make(self, configuration: Configuration, scratch: Path) -> Built:
        program, limits, flags = self.program, self.limits, configuration.flags
        if not self.training:
            return build(program, configuration, scratch, limits)
        # The output is checked where it counts: in the runs of the final build.
        unchecked = replace(self.training, check=ANY_OUTPUT, tolerance=0)

        def train(built: Built, folder: Path) -> None:
            self.backend.train(Execution(built, unchecked, configuration.machine, limits), folder)

        if BOLT in flags:
            compiler = program.compiler_of(flags)
            prepared = (*(it for it in flags if it != BOLT), *preparing_flags(compiler))
            linked = self._make(replace(configuration, flags=prepared), scratch)
            return laid_out(linked, scratch, limits, train)
        if PROFILE in flags:
            seen_as = self.backend.profile_folder
            return build_trained(program, configuration, scratch, limits, train, seen_as)
        return build(program, configuration, scratch, limits)

    def _build_and_run(self, configuration: Configuration, scratch: Path, keep: bool) -> Record:
        started = time.monotonic()
        try:
            built = self._build(configuration, scratch)
        except PointFailure as failure:
            return Record(failure=self._failure(failure), build_seconds=time.monotonic() - started)
        ready = time.monotonic()
        run = self._recorded_run(built, configuration, keep)
        seconds = {"build_seconds": ready - started, "run_seconds": time.monotonic() - ready}
        return run.model_copy(update=seconds)

    def _fingerprinted(self, configuration: Configuration, scratch: Path) -> tuple[Self, Built]:
        harness = self
        try:
            built = harness._build(configuration, scratch)
        except PointFailure as failure:
            if not (self.program.prebuilt and failure.cause == "build"):
                raise
            shutil.rmtree(scratch / "tree", ignore_errors=True)
            harness = replace(self, program=replace(self.program, needs_prebuilt=True))
            built = harness._build(configuration, scratch)
        top = Path(built.place.name) if built.place else scratch
        libraries = {} if self.backend.sandboxed else outside_libraries(built, top)
        program = replace(harness.program, fingerprint=digest([built.code, libraries]))
        return replace(self, program=program), built

    def _recorded_run(
        self, built: Built, configuration: Configuration, keep_failure: bool
    ) -> Record:
        # With `build`, a native run may also read the other files of the folder.
        surroundings = None if self.backend.sandboxed else self.program.digest
        key = self._key("run", built.code, configuration.machine, surroundings)
        with host_lock(key):
            if not (run := self._recall(key)):
                run = self._run(built, configuration)
                if keep_failure or not run.failure:
                    self.store.put(key, run)
        return run

    def _run(self, built: Built, configuration: Configuration) -> Record:
        given = built, self.workload, configuration.machine, self.limits
        execution = Execution(*given, self.reference, configuration.flags)
        try:
            seen = self.backend.run(execution)
        except PointFailure as failure:
            return Record(code=built.code, failure=self._failure(failure))
        return Record(
            responses=seen.responses | ({"code_size": built.code_size} if built.code_size else {}),
            code=built.code,
            output=seen.output.digest,
            functions=seen.functions,
            numbers=() if self.reference else seen.output.numbers,
            parts={} if self.reference else seen.output.parts,
            messages=seen.messages,
        )

    def _failure(self, failure: PointFailure) -> Failure:
        return Failure(cause=failure.cause, detail=failure.detail, limits=self.limits)

    def _key(self, *particulars: object) -> str:
        expected = self.reference.output.digest if self.reference else None
        key = digest([*particulars, self.workload.digest, self.backend.identity, expected])
        return digest([key, self.nonce]) if self.nonce else key
