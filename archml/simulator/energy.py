"""Energy as a sum of event counts times costs, for a 45 nm process. It serves to compare runs.

The costs of arithmetic, caches and DRAM are those of Horowitz, "Computing's energy problem (and
what we can do about it)", ISSCC 2014. docs/simulator.md separates them from our own assumptions.
"""

import math
from collections.abc import Mapping

from archml.simulator.machine import KB, LINE_SIZE, MB, Machine

# Picojoules. The source's are for 32 bits: at 64 an adder costs twice and a multiplier four times.
_ADD, _MULTIPLY = 2 * 0.1, 4 * 3.1
_FLOAT_ADD, _FLOAT_MULTIPLY = 2 * 0.9, 4 * 3.7
_ARITHMETIC = {
    "integer": _ADD,
    "load": _ADD,
    "store": _ADD,
    "multiply": _MULTIPLY,
    "divide": 5 * _MULTIPLY,
    "float_add": _FLOAT_ADD,
    "float_multiply": _FLOAT_MULTIPLY,
    "float_fused": _FLOAT_ADD + _FLOAT_MULTIPLY,
    "float_divide": 5 * _FLOAT_MULTIPLY,
    "float_root": 5 * _FLOAT_MULTIPLY,
}
_DRAM_WORD = 1300.0
_WORDS_PER_LINE = LINE_SIZE // 8

_PIPELINE = 45.0  # An instruction's decoding, registers and control, at width 2 and window 16.
_WRONG_PATH_CYCLES = 8
_STATIC_WATTS_PER_WAY, _STATIC_WATTS_PER_MB = 0.025, 0.05


def energy_joules(
    machine: Machine, events: Mapping[str, int], instructions: int, seconds: float
) -> float:
    fetched = instructions + events["mispredictions"] * _WRONG_PATH_CYCLES * machine.issue_width / 2
    core_size = machine.issue_width / 2 * (1 if machine.in_order else machine.window_size / 16)
    l1d_lines = events["load_misses"] + events["store_misses"] + events["l1_writebacks"]
    l2_lines = l1d_lines + events["fetch_misses"]
    dram_lines = events["l2_read_misses"] + events["l2_store_misses"] + events["memory_writes"]
    picojoules = (
        fetched * (_PIPELINE * core_size**0.25 + _cache_word(machine.l1i_size) / 2)
        + sum(cost * events[kind] for kind, cost in _ARITHMETIC.items())
        + (events["load"] + events["store"] + l1d_lines * _WORDS_PER_LINE)
        * _cache_word(machine.l1d_size)
        + l2_lines * _WORDS_PER_LINE * _cache_word(machine.l2_size)
        + dram_lines * _WORDS_PER_LINE * _DRAM_WORD
    )
    cache_mb = (machine.l1i_size + machine.l1d_size + machine.l2_size) / MB
    static_watts = _STATIC_WATTS_PER_WAY * machine.issue_width + _STATIC_WATTS_PER_MB * cache_mb
    return picojoules * 1e-12 + static_watts * seconds


def _cache_word(size: int) -> float:
    """One 64-bit access: power laws through 10 pJ at 8 KB, 20 at 32 KB and 100 at 1 MB."""
    exponent = math.log(2, 4) if size < 32 * KB else math.log(5, 32)
    return 20 * (size / (32 * KB)) ** exponent
