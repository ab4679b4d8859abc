"""Measures one configuration: build, run, check the output, store."""

import tempfile
import time
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Self

from archml.infra.errors import InputError
from archml.infra.storage import digest
from archml.measure.backend import Backend, Observation
from archml.measure.build import BASE_LEVEL, REFERENCE_FLAGS, build, code_size
from archml.measure.failures import PointFailure, host_fault
from archml.measure.store import Failure, Record, Store, turn_for
from archml.measure.work import Configuration, Limits, Machine, Program, Workload


@dataclass(frozen=True)
class Bench:
    """A program with one input on one back end. `reference` is what its -O0 build did."""

    program: Program
    workload: Workload
    backend: Backend
    limits: Limits
    store: Store
    reference: Observation | None = None

    def configuration(self, flags: tuple[str, ...], machine: Machine) -> Configuration:
        return Configuration(flags, self.backend.target_flags(machine), machine)

    def with_reference(self, machine: Machine) -> Self:
        record = self.measure(self.configuration(REFERENCE_FLAGS, machine), keep_failure=False)
        if record.failure:
            raise InputError(
                "The -O0 build, against which every point is checked, failed "
                f"({record.failure.cause}): {record.failure.detail}. "
                "It must exit with status 0, and can open only the files listed under `inputs`."
            )
        checked = replace(self, reference=Observation(record.responses, record.output))
        if self.program.build:
            optimised = checked.measure(self.configuration((BASE_LEVEL,), machine))
            if optimised.responses == record.responses:
                raise InputError(
                    f"The build ignores its flags: -O0 and {BASE_LEVEL} give the same program. "
                    "Pass them on its command line, as in 'make CC={cc} CFLAGS={flags}'."
                )
        return checked

    def key(self, configuration: Configuration) -> str:
        return self._key("point", self.program.digest, asdict(configuration))

    def stored(self, configuration: Configuration) -> Record | None:
        return self.store.get(self.key(configuration), self.limits)

    def measure(self, configuration: Configuration, keep_failure: bool = True) -> Record:
        """A failure of the point is a record. A fault of the host raises, and stores nothing."""
        try:
            if record := self.stored(configuration):
                return record
            with tempfile.TemporaryDirectory(prefix="archml-") as scratch:
                record = self._build_and_run(configuration, Path(scratch), keep_failure)
            if keep_failure or not record.failure:
                self.store.put(self.key(configuration), record)
            return record
        except OSError as error:
            raise host_fault(error) from None

    def _build_and_run(self, configuration: Configuration, scratch: Path, keep: bool) -> Record:
        started = time.monotonic()
        try:
            binary = build(self.program, configuration, scratch, self.limits)
            image = binary.read_bytes()
            size = code_size(image)
        except PointFailure as failure:
            return Record(failure=self._failure(failure), build_seconds=time.monotonic() - started)
        built = time.monotonic()
        key = self._key("run", sha256(image).hexdigest(), configuration.machine)
        with turn_for(key):
            if not (run := self.store.get(key, self.limits)):
                run = self._run(binary, configuration.machine, size)
                if keep or not run.failure:
                    self.store.put(key, run)
        seconds = {"build_seconds": built - started, "run_seconds": time.monotonic() - built}
        return run.model_copy(update=seconds)

    def _run(self, binary: Path, machine: Machine, size: int) -> Record:
        try:
            seen = self.backend.run(binary, self.workload, machine, self.limits, self.reference)
            if self.reference and seen.output != self.reference.output:
                raise PointFailure("wrong output", "it differs from that of the -O0 build")
        except PointFailure as failure:
            return Record(failure=self._failure(failure))
        return Record(responses={**seen.responses, "code_size": size}, output=seen.output)

    def _failure(self, failure: PointFailure) -> Failure:
        return Failure(cause=failure.cause, detail=failure.detail, limits=self.limits)

    def _key(self, *particulars: object) -> str:
        expected = self.reference.output if self.reference else None
        return digest([*particulars, self.workload.digest, self.backend.identity, expected])
