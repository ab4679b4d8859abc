"""What a study would cost, from one of its points."""

import tempfile
import time
from operator import add
from pathlib import Path
from typing import Any

from archml.exploration.loop import prepared
from archml.io.filesystem import AnyPath
from archml.measurement.build.steps import build, steps
from archml.measurement.experiment import Experiment
from archml.measurement.resuming import Resumption
from archml.measurement.study import Study
from archml.progress import step, warn


def expected_cost(study: Study | AnyPath, gem5: AnyPath | None, seed: int) -> dict[str, Any]:
    """Builds and runs the references and one point, whose cost stands for that of the rest."""
    with Resumption("dry run") as resumption:
        programs = prepared(study, gem5, resumption)
        first, *others = (_from_one_point(each, seed) for each in programs.experiments)
    for other in others:
        first["commands"] += other["commands"]
        first["seconds_per_point"] += other["seconds_per_point"]
        first["stored_points"] = min(first["stored_points"], other["stored_points"])
        first["points"] = list(map(max, first["points"], other["points"]))
        first["core_seconds"] = list(map(add, first["core_seconds"], other["core_seconds"]))
    return first


def _from_one_point(study: Experiment, seed: int) -> dict[str, Any]:
    harness = study.harness
    with step("Designing"):
        points = [*study.test_points(seed), *next(study.rounds(seed))]
    configurations = {harness.key(each): each for each in map(study.configuration, points)}
    first = next(iter(configurations.values()))
    with step("Measuring one point"):
        pilot = harness.measure(first)
    if pilot.failure:
        warn(f"The point failed ({pilot.failure.cause}), so its cost may not be typical.")
    seconds = pilot.build_seconds + pilot.run_seconds
    missing = sum(not harness.stored(each) for each in configurations.values())
    most = missing + study.settings.budget - study.settings.points
    each_point = seconds
    if harness.program.units and not pilot.failure:
        # Object files are cached: a point whose flags have been built before is only linked.
        builds = {(each.flags, each.target_flags) for each in configurations.values()}
        with tempfile.TemporaryDirectory(prefix="archml-") as scratch:
            started = time.monotonic()
            build(harness.program, first, Path(scratch), harness.limits)
            spared = max(0, pilot.build_seconds - (time.monotonic() - started))
        each_point -= spared * (1 - len(builds) / len(configurations))
    run = harness.backend.command(harness.program.binary, harness.workload, first.machine)
    if harness.workload.stdin:
        run += " <STDIN"
    return {
        "commands": [*map(str, steps(harness.program, first)), run],
        "ignored_flags": study.ignored,
        "stored_points": len(configurations) - missing,
        "seconds_per_point": seconds,
        "points": [missing, most],
        "core_seconds": [missing * each_point, most * each_point],
    }
