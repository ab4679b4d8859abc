from typing import Any

from archml.simulator.machine import Machine

class BadExecutable(Exception): ...

def run(
    *,
    image: bytes,
    arguments: list[bytes],
    machine: Machine,
    granted: dict[bytes, bytes],
    store: bytes,
    streams: list[int],
    max_instructions: int,
    max_memory: int,
    max_output: int,
    sampled: bool,
    seed: int,
    trace_path: str = "",
) -> dict[str, Any]: ...
