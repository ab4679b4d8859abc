"""Builds the cycle-by-cycle twin, and runs it beside the simulator."""

import os
import subprocess
from dataclasses import asdict
from pathlib import Path

import archml.simulator
from archml.simulator import _native
from archml.simulator.grants import grant

NATIVE = Path(archml.simulator.__file__).with_name("native")


def build(folder):
    source = Path(__file__).with_name("twin.cc")
    command = ["g++", "-std=c++20", "-O1", "-I", NATIVE, source, "-o", folder / "twin"]
    subprocess.run(command, check=True)
    return folder / "twin"


def compare(twin, binary, args, machine, instructions, files=()):
    """The simulator's figures and the twin's: cycles, mispredictions, L1I, L1D and L2 misses."""
    trace = twin.with_name("trace")
    with Path(os.devnull).open("r+b") as nothing:
        outcome = _native.run(
            image=Path(binary).read_bytes(),
            arguments=[b"program", *map(os.fsencode, args)],
            machine=machine,
            granted=grant(files),
            store=os.fsencode(twin.parent),
            streams=[nothing.fileno()] * 3,
            max_instructions=instructions,
            max_memory=2**30,
            max_output=2**30,
            sampled=False,
            seed=0,
            trace_path=str(trace),
        )
    parameters = [str(int(value)) for name, value in asdict(machine).items() if name != "clock_ghz"]
    printed = subprocess.check_output([twin, trace, *parameters])
    trace.unlink()
    counts = outcome["counts"]
    ours = [
        round(outcome["cycles"]),
        counts["mispredictions"],
        counts["fetch_misses"],
        counts["load_misses"] + counts["store_misses"],
        counts["l2_read_misses"] + counts["l2_store_misses"],
    ]
    return ours, [int(figure) for figure in printed.split()]
