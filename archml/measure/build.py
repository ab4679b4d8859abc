"""Builds a program for one configuration, in a private copy of its files."""

import os
import shlex
import struct
from dataclasses import dataclass, field
from pathlib import Path

from archml.infra.storage import digest
from archml.measure import objects
from archml.measure.failures import PointFailure, first_error, run_step
from archml.measure.work import Configuration, Limits, Program

BASE_LEVEL = "-O2"
REFERENCE_FLAGS = ("-O0",)

_ELF64 = b"\x7fELF\x02\x01"
_HOLDS_INSTRUCTIONS = 4


@dataclass(frozen=True)
class Step:
    """A command and the file that it makes. If it has a key, that file is cached."""

    command: tuple[str, ...]
    makes: str
    key: str | None = None
    env: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.env.items()]
        return " ".join([*settings, shlex.join(self.command)])


def steps(program: Program, configuration: Configuration) -> list[Step]:
    """Later flags win: the point's over the study's, and the study's over the machine's."""
    compiler = program.compiler.command
    base = (*configuration.target_flags, *program.cflags)
    flags = (*base, *configuration.flags)
    if program.build:
        return [_own_build(program, shlex.join(flags))]
    compiled = []
    for number, unit in enumerate(program.units):
        own = base if unit.fixed and configuration.flags != REFERENCE_FLAGS else flags
        name = f"{program.binary}-{number}.o"
        key = digest([program.compiler.version, unit.source, unit.digest, own])
        compiled.append(Step((compiler, *own, "-c", unit.source, "-o", name), name, key))
    link = (compiler, *flags, *(step.makes for step in compiled), *program.libraries)
    return [*compiled, Step((*link, "-o", program.binary), program.binary)]


def build(program: Program, configuration: Configuration, scratch: Path, limits: Limits) -> Path:
    folder = scratch / "tree" / program.folder
    folder.mkdir(parents=True)
    program.files.write(scratch / "tree")
    # With equal times, make regenerates nothing that came with the sources.
    for name in program.files.contents:
        os.utime(scratch / "tree" / name, (1e9, 1e9))
    for step in steps(program, configuration):
        made = folder / step.makes
        if step.key and (cached := objects.fetch(step.key)):
            made.write_bytes(cached)
            continue
        # __DATE__ and __TIME__ would make equal builds differ, and their output too.
        env = {"TMPDIR": str(scratch), "SOURCE_DATE_EPOCH": "0", **step.env}
        finished = run_step(step.command, folder, limits, env)
        if finished.status != 0:
            raise PointFailure("build", first_error(finished))
        if not made.is_file():
            raise PointFailure("build", f"the build made no {step.makes}")
        if step.key:
            objects.keep(step.key, made.read_bytes())
    return folder / program.binary


def code_size(image: bytes) -> int:
    """The bytes of instructions in a 64-bit ELF file, those of static libraries included."""
    try:
        if image.startswith(_ELF64):
            table, entry_size, count = struct.unpack_from("<Q10xHH", image, 0x28)
            starts = (table + index * entry_size for index in range(count))
            sections = [struct.unpack_from("<8xQ16xQ", image, start) for start in starts]
            return sum(size for flags, size in sections if flags & _HOLDS_INSTRUCTIONS)
    except struct.error:
        pass
    raise PointFailure("build", "what the build made is not a 64-bit ELF executable")


def _own_build(program: Program, flags: str) -> Step:
    compiler = program.compiler.command
    cxx = "g++".join(compiler.rsplit("gcc", 1))
    env = {"CC": compiler, "CXX": cxx, "CFLAGS": flags, "CXXFLAGS": flags, "LDFLAGS": flags}
    command: list[str] = []
    for word in program.build:
        filled = word.replace("{cc}", compiler).replace("{flags}", flags)
        command += shlex.split(flags) if word == "{flags}" else [filled]
    return Step(tuple(command), program.binary, env=env)
