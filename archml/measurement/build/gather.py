"""Reads the files that a study names into a program and a workload that can travel."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from archml.errors import InputError
from archml.measurement.build.executables import is_elf
from archml.measurement.build.trees import matching, normal, read_files, walk
from archml.measurement.build.units import from_sources
from archml.measurement.study import Input, ProgramSettings, StudyProgram
from archml.measurement.work import BuildSpec, Compiler, Files, Workload

# Left over from another build, they would let Make skip the point's flags.
_BUILT = re.compile(r".+\.(o|a|lo|la|gch)")
# CMake and Meson tie a build folder to its place, and would build there and not in the copy.
_CONFIGURED = ("CMakeCache.txt", "meson-private")
_GENERATED = (*_CONFIGURED, "CMakeFiles", "Makefile", "build.ninja")


def gather_workload(
    given: Input, settings: ProgramSettings, folder: Path, compiler: Compiler
) -> Workload:
    """An input keeps its relative path. One from outside the folder keeps only its name.

    A file of the folder that `run` or `check` names, such as a script, is an input too.
    """
    named: dict[str, Path] = {}
    if (command := given.run or settings.run) and compiler.is_cross:
        raise InputError(
            "`run` needs `machine: native`. The simulator runs the binary with `arguments`."
        )
    # With `build`, a native run has all the folder already, and one of the words is the binary.
    words = (*(() if settings.build else command), *settings.check)
    mentioned = [normal(folder / word) for word in words if os.path.isfile(folder / word)]  # noqa: PTH113
    own = [path for path in mentioned if path.is_relative_to(folder)]
    for path in [*matching(given.inputs, folder, "inputs"), *own]:
        top = folder if path.is_relative_to(folder) else path.parent
        for file in filter(Path.is_file, walk(path)) if path.is_dir() else [path]:
            if (other := named.setdefault(str(file.relative_to(top)), file)) != file:
                raise InputError(f"The inputs {other} and {file} would have one name. Rename one.")
    stdin = b""
    if given.stdin:
        found = matching([given.stdin], folder, "stdin")
        if len(found) > 1 or found[0].is_dir():
            raise InputError(f"stdin: {given.stdin!r} is not one file. Name a single file.")
        stdin = read_files({"": found[0]}).contents[""]
    if settings.check:
        _check_tool("check", settings.check[0], folder)
    existing = (word for word in given.arguments if os.path.isfile(folder / word))  # noqa: PTH113
    unlisted = tuple(word for word in existing if os.path.normpath(word) not in named)
    check = settings.check, settings.tolerance
    return Workload(given.arguments, read_files(named), stdin, command, *check, unlisted)


def gather_command(settings: StudyProgram, folder: Path, compiler: Compiler) -> Workload:
    """A file outside the folder does not travel, so it is named by its absolute path."""

    def placed(word: str) -> str:
        path = normal(folder / os.path.expanduser(word))  # noqa: PTH111
        if "/" not in word or not os.path.exists(path):  # noqa: PTH110
            return word
        is_own = path.is_relative_to(folder) and (path.is_file() or word[0] not in "/~")
        return f"./{path.relative_to(folder)}" if is_own else str(path)

    words = tuple(map(placed, (*settings.command, *settings.arguments)))
    if "{" not in words[0]:
        _check_tool("command", words[0], folder)
    run = settings.model_copy(update={"run": words, "arguments": ()})
    return gather_workload(run, run, folder, compiler)


def gather_uncompiled(settings: StudyProgram, folder: Path, compiler: Compiler) -> BuildSpec:
    """Returns the program of a `binary` that is built already, or none for a `command`."""
    if not settings.binary:
        return BuildSpec(Files({}), ".", compiler, (), "")
    found = matching([settings.binary], folder, "binary")
    if len(found) > 1 or not is_elf(found[0].resolve()):
        raise InputError(f"binary: {settings.binary!r} is not one 64-bit ELF executable. Name one.")
    name = found[0].name
    files = replace(read_files({name: found[0]}), executables=frozenset([name]))
    return BuildSpec(files, ".", compiler, (), name)


def gather_program(
    settings: ProgramSettings, folder: Path, compiler: Compiler, flags: Sequence[str], study: Path
) -> BuildSpec:
    """`flags` are those of the space, some of which may change what is included.

    The `study` file is no part of the program, or a new budget would make every point new.
    """
    if not settings.build:
        return from_sources(settings, folder, compiler, flags)
    groups = groupby(settings.build, "&&".__eq__)
    commands = tuple(tuple(words) for joins, words in groups if not joins)
    for tool, *_ in commands:
        if "/" not in tool or tool == settings.build[0]:  # An earlier command may make a script.
            _check_tool("build", tool.replace("{cc}", compiler.command), folder)
    if unsafe := [flag for flag in (*settings.cflags, *flags) if "$" in flag or "\n" in flag]:
        raise InputError(
            f"Make would expand the flag {unsafe[0]!r} as code. Put it in your build files instead."
        )
    binary = normal(folder / str(settings.binary))
    if not binary.is_relative_to(folder):
        raise InputError(f"binary: {binary} is outside {folder}, of which each build gets a copy.")
    found = list(walk(folder))
    configured = {path.parent for path in found if path.name in _CONFIGURED}
    left_out = {binary, study, *configured} - {folder}
    left_out |= {folder / name for name in _GENERATED if folder in configured}
    unbuilt = (path for path in found if not _BUILT.fullmatch(path.name))
    kept = (path for path in unbuilt if left_out.isdisjoint((path, *path.parents)))
    files = read_files({str(path.relative_to(folder)): path for path in kept})
    spec = BuildSpec(files, ".", compiler, settings.cflags, str(binary.relative_to(folder)))
    set_up = tuple(sorted(map(str, configured)))
    return replace(spec, build=commands, origin=str(folder), configured=set_up)


def _check_tool(key: str, tool: str, folder: Path) -> None:
    if not shutil.which(folder / tool if "/" in tool else tool):
        raise InputError(f"{key}: {tool} is not installed, or not executable. Check the command.")
