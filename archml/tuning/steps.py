"""Adds to each answer that needs more than a row of flags the steps that reproduce its build."""

import shlex
from typing import Any

from archml.measurement.build.markers import CLANG, PROFILE
from archml.measurement.experiment import Experiment
from archml.tuning.snippets import (
    bolt_steps,
    build_snippets,
    compiler_snippets,
    file_snippets,
    profile_steps,
)
from archml.tuning.titles import FURTHER


def with_steps(result: dict[str, Any], experiment: Experiment) -> dict[str, Any]:
    """The training run is that of this program."""
    program, training = experiment.harness.program, _training_command(experiment)
    further: dict[str, Any] = dict.fromkeys(FURTHER)
    for key, answer in ((key, result[key]) for key in FURTHER if result.get(key)):
        level, *others = flags = answer["flags"]
        compiler = program.compiler_of([CLANG] if "compiler" in answer else [])
        steps = build_snippets(flags)
        if PROFILE in flags:
            steps = profile_steps([level, *result["common_flags"], *others], compiler, training)
        elif compiler != program.compiler:
            steps = compiler_snippets(flags, compiler)
        further[key] = answer | {"steps": steps}
        if key == "per_file":
            further[key]["more_steps"] = file_snippets(answer["file_flags"])
        if key == "with_bolt":
            further[key]["more_steps"] = bolt_steps(compiler, _binary(experiment), training)
    return result | further | {"spellings": build_snippets(result["flags"])}


def _binary(experiment: Experiment) -> str:
    return experiment.settings.binary or "PROGRAM"


def _training_command(experiment: Experiment) -> str:
    harness, stdin = experiment.harness, experiment.settings.stdin
    words = harness.workload.command_line(f"./{_binary(experiment)}")
    emulator = ["qemu-riscv64"] if harness.program.compiler.is_cross else []
    given = f" < {shlex.quote(stdin)}" if stdin else ""
    return f"{shlex.join([*emulator, *words])}{given} > /dev/null"
