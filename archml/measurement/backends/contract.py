"""The contract between a study and whatever runs a binary.

A back end is one module of this package, which `registry` finds. This one is complete:

    class Stopwatch(Backend):
        name, responses = "stopwatch", ("seconds",)
        times_this_host = True

        def run(self, execution: Execution) -> Observation:
            with native_runner(execution) as runner:  # from archml.measurement.runner
                seconds, output = runner.run(execution.expected)
            return Observation({"seconds": seconds}, output)

tests/measurement/test_backend_contract.py holds every back end to the contract.
"""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from archml.doe.space import Space
from archml.errors import InputError
from archml.measurement.output_check import RunOutput, checked_output
from archml.measurement.work import Built, Clock, Machine, StepLimits, Workload


@dataclass(frozen=True)
class Request:
    """What a study or a command asks for. A relative `gem5` starts at `folder`."""

    machine: str
    gem5: str | None = None
    folder: Path = Path()
    sampled: bool = False
    precision: float = 0.01
    is_suite: bool = False  # each program's own time is wanted, and not its gain over -O2
    clock: Clock = "wall"  # of a back end that times this host


@dataclass(frozen=True)
class Observation:
    """A run that ended with status 0, and whose output is right."""

    responses: dict[str, float]
    output: RunOutput
    functions: dict[str, float] = field(
        default_factory=dict
    )  # each symbol's own cycles, or seconds
    messages: str = ""  # an excerpt of its standard error


class Noise(NamedTuple):
    scatter: float  # the standard deviation of the log of the ratio of two runs
    seconds: float  # on the wall clock, of a run with the checking of its output


@dataclass(frozen=True)
class Execution:
    """What a back end is to run. `reference` is the -O0 build's run, once that is known."""

    built: Built
    workload: Workload
    machine: Machine
    limits: StepLimits
    reference: Observation | None = None
    flags: tuple[str, ...] = ()  # of the point

    @property
    def expected(self) -> RunOutput | None:
        """The right output, or None if any is right."""
        return self.reference.output if self.reference else None

    def checked(self, stdout: Path, folder: Path, written: Iterable[Path]) -> RunOutput:
        """Returns the output of a run in `folder`, or raises PointFailure if it is wrong."""
        return checked_output(stdout, folder, written, self.workload, self.limits, self.expected)


@dataclass(frozen=True)
class Backend(ABC):
    """Runs a binary. A subclass needs only `name`, `responses` and `run`.

    The defaults suit a back end that runs this machine's binaries, has no parameters, and gives the
    same responses each time. One with fields is a frozen dataclass: it is pickled to the executors.
    """

    name: ClassVar[str]  # the `machine` that selects it, in lower case
    responses: ClassVar[tuple[str, ...]]  # of models.explored.MEASURED; the last: cycles or seconds
    counters: ClassVar[tuple[str, ...]] = ()  # its further responses, also known and derived ones
    compiler: ClassVar[str] = "gcc"
    runs_binaries: ClassVar[bool] = True  # or else the workload's command is all that there is
    target: ClassVar[str] = ""  # that clang is to build for, if not this machine
    sandboxed: ClassVar[bool] = False  # a run sees only its inputs: no build folder, no libraries
    # Its responses are noisy, so it runs alone, without Spark, and they are reused only to resume.
    times_this_host: ClassVar[bool] = False
    suite_flags: ClassVar[tuple[str, ...]] = ()  # for the builds of `measure`
    suite_seconds: ClassVar[float] = 600  # the default limit on a run of `measure`
    profile_folder: ClassVar[str | None] = None  # where a guest writes its profile, if not as given

    @classmethod
    def select(cls, request: Request) -> Self | None:
        """Returns the back end if the request asks for this kind."""
        return cls() if request.machine.strip().lower() == cls.name else None

    @property
    def description(self) -> str:
        """A sentence for reports on how it measures."""
        return f"Measured by the back end {self.name}."

    @property
    def identity(self) -> Any:
        """JSON data that changes whenever the same binary could give other responses."""
        return [self.name]

    @property
    def processor(self) -> str:
        """Tells the hardware apart, whatever a user names it."""
        return self.name

    @abstractmethod
    def run(self, execution: Execution) -> Observation:
        """Returns the responses and the checked output of a run, within the execution's limits.

        Raises PointFailure for a crash, a time-out or wrong output.
        """

    def train(self, execution: Execution, folder: Path) -> None:
        """Runs an instrumented build once, and leaves its profile in `folder`."""
        from archml.measurement.runner import native_runner

        with native_runner(execution) as runner:
            runner.run(None)

    def noise(self, execution: Execution) -> Noise | None:
        """Returns how the baseline's runs scatter, or None if they repeat exactly."""
        return None

    def label(self, given: str) -> str:
        """Returns the name under which results list the machine that the user called `given`."""
        return given

    @property
    def parameters(self) -> Machine:
        """Every parameter of its own machine, also those that `machine` leaves unstated."""
        return self.machine({})

    def machine(self, settings: Mapping[str, Any]) -> Machine:
        """Returns the machine that these settings describe, or raises InputError."""
        if settings:
            raise InputError(f"This machine has no {next(iter(settings))} that could be set.")
        return {}

    def known(self, machine: Machine) -> dict[str, float]:
        """Returns the responses that follow from the machine alone. They are never stored."""
        return {}

    def derived(self, responses: Mapping[str, float], machine: Machine) -> dict[str, float]:
        """Returns those that follow from a run's."""
        return {}

    def needing(self, responses: Collection[str]) -> Self:
        """Returns the back end that `accepts` no stored run that lacks one of its responses."""
        return self

    def accepts(self, responses: Mapping[str, float]) -> bool:
        return True

    def target_flags(self, machine: Machine) -> tuple[str, ...]:
        """Returns what the compiler needs to build for this machine."""
        return ()

    def command(self, binary: str, workload: Workload, machine: Machine) -> str:
        """Returns a shell command with which a user can repeat a run, less its standard input."""
        return shlex.join(workload.command_line(f"./{binary}"))

    def seconds(self, responses: Mapping[str, float]) -> float:
        """Returns the time that these responses stand for."""
        if "seconds" in responses:
            return responses["seconds"]
        return responses["cycles"] / (self.machine({}).get("clock_ghz", 1) * 1e9)

    def check_space(self, space: Space) -> None:  # noqa: B027
        """Raises InputError, before any run, for a space that it cannot vary."""

    def with_precision(self, precision: float) -> Self:
        """Returns the back end that repeats noisy runs until they are known to this share."""
        return self

    def with_baseline(self, build: Callable[[], Built], responses: Mapping[str, float]) -> Self:
        """Returns the back end for a study's points, once its -O2 build has been measured."""
        return self

    def timing_functions(self) -> Self:
        """Returns the back end that also observes each function's time, if it can."""
        return self

    def confirming(self) -> Self:
        """Returns the back end for final figures: without sampling, and to full precision."""
        return self

    def within(self, seconds: float) -> Self:
        """Returns the back end that stops repeating a run once this time is up."""
        return self
