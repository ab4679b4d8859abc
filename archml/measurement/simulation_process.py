"""The child process of one simulation: a JSON request on stdin, a JSON answer on stdout.

It starts once for every design point, so it imports little.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from archml.errors import InputError
from archml.measurement.counters import counters_of
from archml.measurement.excerpts import excerpt
from archml.simulator import Limits, Machine, simulate

_CAUSES = {"instruction_limit": "timeout", "memory_limit": "memory"}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    try:
        with Path("stdin").open("rb") as stdin, Path("stdout").open("wb") as stdout:
            result = simulate(
                request["binary"],
                request["arguments"],
                machine=Machine(**request["machine"]),
                sampled=request["sampled"],
                files={name: Path("inputs", name) for name in request["inputs"]},
                stdin=stdin,
                stdout=stdout,
                scratch=Path("written"),
                limits=Limits(**request["limits"]),
            )
    except InputError as error:
        binary = Path(request["binary"])
        return {"cause": "build", "detail": str(error).replace(str(binary), binary.name)}
    messages = excerpt(result.stderr)
    if result.fault or result.exit_code != 0:
        cause = _CAUSES.get(result.fault.kind, "crash") if result.fault else "crash"
        ending = str(result.fault or f"exit status {result.exit_code}")
        return {"cause": cause, "detail": ": ".join(filter(None, [ending, messages]))}
    counts = {"cycles": result.cycles, "instructions": result.instructions}
    responses = {**counts, "energy": result.energy_joules, **counters_of(result)}
    functions: Counter[str] = Counter()
    for function in result.functions if request["profiled"] else ():
        # gcc's clones and parts of a function are named f.isra.0, f.part.1 and so on.
        functions[function.name.partition(".")[0]] += function.cycles
    return {"responses": responses, "functions": functions, "messages": messages}


if __name__ == "__main__":
    print(json.dumps(answer(json.load(sys.stdin))))
