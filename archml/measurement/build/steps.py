"""Builds a program for one configuration, in a private copy of its files."""

import os
import re
import shlex
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from archml.io.outputs import digest
from archml.measurement.build import object_cache
from archml.measurement.build.executables import is_elf, loaded_code
from archml.measurement.build.file_flags import parted, wrapped
from archml.measurement.build.markers import CLANG
from archml.measurement.failures import PointFailure, first_error, run_step
from archml.measurement.work import BuildSpec, Built, Configuration, Files, StepLimits, is_made

REFERENCE_FLAGS = ("-O0",)

_BUILD_FILE = re.compile(r"(GNU)?[Mm]akefile.*|.*\.(mk|make?|ninja|cmake)|config\.status|libtool")


@dataclass(frozen=True)
class BuildStep:
    """A command and the file that it makes. If it has a key, that file is cached."""

    command: tuple[str, ...]
    makes: str = ""
    key: str | None = None
    env: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.env.items()]
        return " ".join([*settings, shlex.join(self.command)])


def steps(program: BuildSpec, configuration: Configuration) -> list[BuildStep]:
    """Returns the commands. The point's flags win over the study's, a file's and the machine's."""
    if not program.is_compiled:
        return []
    chosen = program.compiler_of(configuration.flags)
    base = (*configuration.target_flags, program.level)
    common, own = parted(flag for flag in configuration.flags if flag != CLANG)
    if program.build:
        flags = (*chosen.options, *base, *program.cflags, *common)
        return _own_build(replace(program, compiler=chosen), flags)
    compiled = []
    stems = Counter(unit.source.rpartition(".")[0] for unit in program.units)
    for number, unit in enumerate(program.units):
        is_varied = not unit.fixed or configuration.flags == REFERENCE_FLAGS
        compiler = chosen if is_varied else program.compiler
        flags = (*compiler.options, *base, *unit.cflags, *program.cflags)
        flags += common if is_varied else ()
        flags += tuple(own.get(os.path.normpath(f"{program.folder}/{unit.source}"), ()))
        name = f"{program.binary}-{number}.o"
        key: str | None = digest([compiler.version, unit.source, unit.digest, flags])
        if any(
            flag.startswith(("-fprofile-generate", "-fprofile-use", "-save-temps"))
            for flag in flags
        ):
            # These read or write more files, named after the object: here as a Makefile would.
            stem = unit.source.rpartition(".")[0]
            name, key = f"{stem}.o" if stems[stem] == 1 else name, None
        command = (compiler.command, *flags, "-c", unit.source, "-o", name)
        compiled.append(BuildStep(command, name, key))
    link = (chosen.command, *chosen.options, *base, *program.cflags, *common)
    linked = [step.makes for step in compiled]
    return [*compiled, BuildStep((*link, *linked, *program.libraries, "-o", program.binary))]


def build(
    program: BuildSpec, configuration: Configuration, scratch: Path, limits: StepLimits
) -> Built:
    """Returns the program, or raises PointFailure. Earlier builds' binaries are not reused."""
    top = scratch / "tree"
    (folder := top / program.folder).mkdir(parents=True)
    if not program.binary:  # The flags go to a command, and tell its runs apart.
        return Built(folder, folder, digest(configuration.flags), 0, program.files)
    program.files.write(top, without=() if program.needs_prebuilt else program.prebuilt)
    for name in program.prebuilt if program.needs_prebuilt else ():
        os.utime(top / name, (1, 1))  # Older than its sources, if it has any.
    if program.origin:
        _relocate(program, top)
    if program.build and (own := parted(configuration.flags)[1]):
        program = replace(program, compiler=wrapped(program.compiler, own, scratch / "compilers"))
    for step in steps(program, configuration):
        _run_cached(step, folder, scratch, limits)
    binary = _executable(folder, program.binary)
    shared = folder.rglob("*.so*") if program.build else ()
    libraries = sorted(path for path in shared if is_elf(path) and is_made(path))
    images = map(Path.read_bytes, (binary, *libraries))
    if CLANG in configuration.flags and not any(b"clang version" in each for each in images):
        remedy = "Pass it CC={cc}, and have its rules use $(CC)"
        raise PointFailure("build", f"the build keeps its own compiler. {remedy}")
    if held_back := {name for name in program.prebuilt if not os.path.lexists(top / name)}:
        program.files.write(top, without=program.files.contents.keys() - held_back)
    code, size = loaded_code([binary, *libraries], scratch)
    return Built(folder, binary, code, size, program.files, tuple(libraries))


def _relocate(program: BuildSpec, top: Path) -> None:
    """Build files that name the user's folder, as configure's do, are made to name the copy."""
    origin = re.compile(rb"%b(?![\w.+-])" % re.escape(os.fsencode(program.origin)))
    for name, content in program.files.contents.items():
        if _BUILD_FILE.fullmatch(Path(name).name):
            Files({name: origin.sub(lambda _: os.fsencode(top), content)}).write(top)


def _run_cached(step: BuildStep, folder: Path, scratch: Path, limits: StepLimits) -> None:
    made = folder / step.makes
    if step.key and (cached := object_cache.fetch(step.key)):
        made.write_bytes(cached)
        return
    # __DATE__ and __TIME__ would make equal builds differ, and their output too.
    env = {"TMPDIR": str(scratch), "SOURCE_DATE_EPOCH": "0", **step.env}
    finished = run_step(step.command, folder, limits, env)
    if finished.status != 0:
        # Make's last line names the target that failed.
        lines = [first_error(finished), *([] if step.makes else finished.message.splitlines()[-1:])]
        raise PointFailure("build", " | ".join(dict.fromkeys(lines)))
    if step.key:
        object_cache.keep(step.key, made.read_bytes())


def _executable(folder: Path, name: str) -> Path:
    """Returns the executable, which libtool leaves in .libs, with a script under its name."""
    if not (named := folder / name).is_file():
        raise PointFailure("build", f"the build made no {name}, which `binary` names")
    wrapped = named.parent / ".libs" / named.name
    return wrapped if wrapped.is_file() and not is_elf(named) else named


def _own_build(program: BuildSpec, flags: tuple[str, ...]) -> list[BuildStep]:
    """Returns the user's commands. Flags are quoted, since Make and CMake pass them to a shell."""
    env = {}
    if "-static" in flags:
        # libtool keeps -static for itself, and passes --static on to the compiler.
        flags = tuple("--static" if flag == "-static" else flag for flag in flags)
        env["enable_shared"] = "no"  # as configure's --disable-shared
    if program.compiler.is_cross:
        env["host_alias"] = program.compiler.target  # as configure's --host
    compiler, row = program.compiler.command, shlex.join(flags)
    if program.exports_flags:
        env |= {"CC": compiler, "CXX": program.compiler.cxx}
        env |= dict.fromkeys(("CFLAGS", "CXXFLAGS", "LDFLAGS"), row)

    def filled(word: str) -> tuple[str, ...]:
        text = word.replace("{cc}", compiler).replace("{flags}", row)
        return flags if word == "{flags}" else (text,)

    return [BuildStep(tuple(chain(*map(filled, command))), env=env) for command in program.build]
