"""Adds to each answer that needs more than a row of flags the steps that reproduce its build."""

import shlex
from typing import Any

from archml.measurement.build.markers import CLANG, PROFILE
from archml.measurement.experiment import Experiment
from archml.measurement.work import BuildSpec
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
    program, binary = experiment.harness.program, _binary(experiment)
    # The steps of CMake and Meson build in the folder out.
    outside = f"out/{binary.partition('/')[2] or binary}"
    paths = {"make": f"./{binary}", "cmake": outside, "meson": outside}
    training = {tool: _training_command(experiment, path) for tool, path in paths.items()}
    further: dict[str, Any] = dict.fromkeys(FURTHER)
    for key, answer in ((key, result[key]) for key in FURTHER if result.get(key)):
        level, *others = flags = answer["flags"]
        compiler = program.compiler_of([CLANG] if "compiler" in answer else [])
        steps = build_snippets(flags)
        if PROFILE in flags:
            every = [level, *result["common_flags"], *others]
            steps = profile_steps(every, compiler, training, _make_targets(program))
        elif compiler != program.compiler:
            steps = compiler_snippets(flags, compiler)
        further[key] = answer | {"steps": steps}
        if key == "per_file":
            further[key]["more_steps"] = file_snippets(answer["file_flags"])
        if key == "with_bolt":
            further[key]["more_steps"] = bolt_steps(compiler, binary, training["make"])
    return result | further | {"spellings": build_snippets(result["flags"])}


def _binary(experiment: Experiment) -> str:
    return experiment.settings.binary or "PROGRAM"


def _make_targets(program: BuildSpec) -> list[str]:
    """Returns the words of the study's last `make`, less those that pass the flags."""
    commands = [words[1:] for words in program.build if words[0] == "make"]
    return [
        word for words in commands[-1:] for word in words if "{" not in word and word != "clean"
    ]


def _training_command(experiment: Experiment, path: str) -> str:
    harness, stdin = experiment.harness, experiment.settings.stdin
    words = harness.workload.command_line(path)
    words = [path if word == f"./{_binary(experiment)}" else word for word in words]
    emulator = ["qemu-riscv64"] if harness.program.compiler.is_cross else []
    given = f" < {shlex.quote(stdin)}" if stdin else ""
    return f"{shlex.join([*emulator, *words])}{given} > /dev/null"
