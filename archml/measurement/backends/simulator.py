"""The simulator as a back end. Each run is a child process: see simulation_process.py."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

from archml import simulator
from archml.io.processes import Finished
from archml.measurement.backends.contract import Backend, Execution, Observation, Request
from archml.measurement.counters import COUNTERS
from archml.measurement.failures import PointFailure, host_fault, run_step
from archml.measurement.work import Machine, Workload
from archml.simulator.area import area_by_part
from archml.simulator.machine_files import UnknownMachine, is_gem5_parameter

# No choice of flags makes a correct program this many times as long as its -O0 build.
RUNAWAY_FACTOR = 10
_SIMULATOR_BYTES = 128 << 20
_LARGEST_GUEST = 4 << 30
_PROFILE = "archml-profile"


@dataclass(frozen=True)
class RiscV(Backend):
    """What the simulators of RISC-V have in common."""

    name, compiler, sandboxed = "typical", "riscv64-linux-gnu-gcc", True
    target = "riscv64-linux-gnu"
    counters: ClassVar[tuple[str, ...]] = ("area", "ipc", "simulated_seconds")
    # Only the smallest functions are inlined, so that cycles stay with the function that has them.
    suite_flags = ("-fno-inline-functions", "-fno-inline-functions-called-once")
    profile_folder = f"/scratch/{_PROFILE}"

    @property
    def processor(self) -> str:
        return "simulated: " + " ".join(f"{k}={v}" for k, v in self.machine({}).items())

    @property
    def parameters(self) -> Machine:
        return {**asdict(simulator.Machine()), **self.machine({})}

    def target_flags(self, machine: Machine) -> tuple[str, ...]:
        """The instruction set is stated, since newer distributions default to one with vectors.

        gcc 12 has pipeline models for RISC-V that issue one instruction or two, none wider.
        """
        pipeline = "rocket" if machine["issue_width"] == 1 else "sifive-7-series"
        return "-static", "-march=rv64gc", "-mabi=lp64d", f"-mtune={pipeline}"

    def known(self, machine: Machine) -> dict[str, float]:
        """gem5's own parameters add no area."""
        own = {name: value for name, value in machine.items() if not is_gem5_parameter(name)}
        return {"area": sum(area_by_part(simulator.Machine(**own)).values())}

    def derived(self, responses: Mapping[str, float], machine: Machine) -> dict[str, float]:
        cycles = responses["cycles"]
        seconds = cycles / (machine["clock_ghz"] * 1e9)
        return {"ipc": responses["instructions"] / cycles, "simulated_seconds": seconds}

    def train(self, execution: Execution, folder: Path) -> None:
        """The counts depend on no machine, so archml's simulator serves gem5 too."""
        quick = Simulated(simulator.load_machine("typical"), sampled=True)
        with quick.finished(replace(execution, machine=quick.machine({}))) as (scratch, _):
            if (written := scratch / "written" / _PROFILE).is_dir():
                shutil.move(written, folder)


@dataclass(frozen=True)
class Simulated(RiscV):
    responses = ("instructions", "energy", "cycles")
    counters = (*RiscV.counters, *COUNTERS)

    base: simulator.Machine
    sampled: bool
    profiled: bool = False
    times_functions: bool = False  # as `profiled` does, and for records that have an energy
    needs: frozenset[str] = frozenset()  # counters, which a run of the first release lacks

    @classmethod
    def select(cls, request: Request) -> Self | None:
        with suppress(UnknownMachine):
            return cls(simulator.load_machine(request.machine), request.sampled, request.is_suite)
        return None

    @property
    def description(self) -> str:
        return (
            f"Simulated{', by sampling to ±1%' if self.sampled else ''}. The errors above are "
            "against the simulator, which is calibrated to no real processor."
        )

    @property
    def identity(self) -> Any:
        # Only `measure` profiles, and it reads no energy, so its stored cycles stay valid.
        extra = "profiled" if self.profiled else f"energy {simulator.ENERGY_MODEL_VERSION}"
        extra += ", functions" if self.times_functions else ""
        return ["simulator", simulator.TIMING_MODEL_VERSION, self.sampled, extra]

    def needing(self, responses: Collection[str]) -> Self:
        return replace(self, needs=frozenset(COUNTERS).intersection(responses))

    def accepts(self, responses: Mapping[str, float]) -> bool:
        return self.needs <= responses.keys()

    def timing_functions(self) -> Self:
        return replace(self, times_functions=True)

    def confirming(self) -> Self:
        return replace(self, sampled=False)

    def machine(self, settings: Mapping[str, Any]) -> Machine:
        return simulator.load_machine(overrides={**vars(self.base), **settings}).settings()

    def command(self, binary: str, workload: Workload, machine: Machine) -> str:
        words = ["archml", "simulate", "--sampled"] if self.sampled else ["archml", "simulate"]
        words += [f"--set={name}={value}" for name, value in machine.items()]
        words += [f"--file={name}" for name in workload.files.contents]
        return shlex.join([*words, binary, "--", *workload.arguments])

    def run(self, execution: Execution) -> Observation:
        with self.finished(execution) as (scratch, answer):
            (folder := scratch / "written").mkdir(exist_ok=True)
            written = list(folder.rglob("*"))
            if execution.workload.check:
                shutil.copytree(folder, folder := scratch / "inputs", dirs_exist_ok=True)
            output = execution.checked(scratch / "stdout", folder, written)
        return Observation(answer["responses"], output, answer["functions"], answer["messages"])

    @contextmanager
    def finished(self, execution: Execution) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Yields the folder and the answer of a simulation whose program ended well."""
        workload, limits, reference = execution.workload, execution.limits, execution.reference
        guest_limits = {"memory": min(limits.memory_bytes - _SIMULATOR_BYTES, _LARGEST_GUEST)}
        if reference:
            guest_limits["instructions"] = RUNAWAY_FACTOR * int(reference.responses["instructions"])
        request = {
            "binary": str(execution.built.binary),
            "arguments": workload.arguments,
            "inputs": list(workload.files.contents),
            "machine": execution.machine,
            "sampled": self.sampled,
            "profiled": self.profiled or self.times_functions,
            "limits": guest_limits,
        }
        # Without Spark's archives, which the child would index at every start.
        python_path = filter(os.path.isdir, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        with TemporaryDirectory(dir=execution.built.binary.parent) as scratch:
            workload.files.write(Path(scratch, "inputs"))
            Path(scratch, "stdin").write_bytes(workload.stdin)
            command = [sys.executable, "-m", "archml.measurement.simulation_process"]
            env = {"TMPDIR": scratch, "PYTHONPATH": os.pathsep.join(python_path)}
            finished = run_step(command, Path(scratch), limits, env, json.dumps(request).encode())
            yield Path(scratch), _answer(finished)


def _answer(guest: Finished) -> dict[str, Any]:
    if guest.status < 0:
        raise PointFailure("crash", f"the simulator ended on signal {-guest.status}")
    if guest.status != 0:
        raise host_fault(f"the simulator failed: {guest.message.splitlines()[-1]}")
    answer = json.loads(guest.stdout)
    if "cause" in answer:
        raise PointFailure(answer["cause"], answer["detail"])
    return answer
