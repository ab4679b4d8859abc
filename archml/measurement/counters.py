"""The counters of archml's simulator, by their names as responses."""

from archml.simulator.result import CAUSES, Result

STACK = {f"stack_{cause}": cause for cause in CAUSES}

_TOTALS = ("branch_mispredictions", "l1i_misses", "l1d_misses", "l2_misses")
_EVENTS = (
    *("l3_misses", "tlb_misses", "page_walks", "prefetches", "prefetch_hits"),
    *("load_misses", "store_misses", "l2_read_misses", "l2_store_misses", "l2_other_misses"),
    *("l1_writebacks", "l2_writebacks", "memory_writes", "taken_jumps", "decode_redirects"),
    *("integer", "multiply", "divide", "load", "store", "system"),
    *("float_add", "float_multiply", "float_fused", "float_divide", "float_root"),
)
COUNTERS = (*STACK, *_TOTALS, *_EVENTS)


def counters_of(result: Result) -> dict[str, int]:
    stack = {name: result.cycle_stack.get(cause, 0) for name, cause in STACK.items()}
    totals = {name: getattr(result, name) for name in _TOTALS}
    return stack | totals | {name: result.events[name] for name in _EVENTS}
