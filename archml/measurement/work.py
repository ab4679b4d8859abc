"""What an executor needs to measure a point: all frozen, and naming no file of the driver."""

import os
import platform
import re
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from archml.io.outputs import digest
from archml.measurement.build.markers import CLANG

Machine = Mapping[str, Any]
Clock = Literal["wall", "cpu", "instructions"]

# As a `check`, it passes every output.
ANY_OUTPUT = ("true",)
BASE_LEVEL = "-O2"
_COPY_TIME = 1e9


def write_undated(path: Path, content: bytes) -> None:
    """With equal times make regenerates no source, and an archiver writes the same bytes."""
    path.write_bytes(content)
    os.utime(path, (_COPY_TIME, _COPY_TIME))


def is_made(path: Path) -> bool:
    """Whether a build wrote this file of a private copy."""
    return path.exists() and path.stat().st_mtime > _COPY_TIME


@dataclass(frozen=True)
class Files:
    """A tree of files by their relative paths."""

    contents: Mapping[str, bytes]
    executables: frozenset[str] = frozenset()
    folders: frozenset[str] = frozenset()  # A build may count on one that is empty.

    @cached_property
    def digests(self) -> dict[str, str]:
        return {name: sha256(content).hexdigest() for name, content in self.contents.items()}

    def write(self, root: Path, without: Collection[str] = ()) -> None:
        for name in self.folders:
            (root / name).mkdir(parents=True, exist_ok=True)
        for name in self.contents.keys() - without:
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            write_undated(path, self.contents[name])
            if name in self.executables:
                path.chmod(0o755)


@dataclass(frozen=True)
class Compiler:
    """`version` ends in " for " and the target, as in riscv64-linux-gnu."""

    command: str
    version: str

    @property
    def target(self) -> str:
        return self.version.rpartition(" for ")[2]

    @property
    def is_cross(self) -> bool:
        return self.target.partition("-")[0] != platform.machine()

    @property
    def is_clang(self) -> bool:
        return bool(self.clang_release)

    @property
    def clang_release(self) -> int:
        """It is 0 for any other compiler."""
        found = re.search(r"clang version (\d+)", self.version)
        return int(found[1]) if found else 0

    @property
    def options(self) -> tuple[str, ...]:
        """What each of its commands needs. One clang builds for all targets."""
        return (f"--target={self.target}",) if self.is_clang and self.is_cross else ()

    @property
    def cxx(self) -> str:
        """The command of its C++ driver."""
        folder, slash, name = self.command.rpartition("/")
        drivers = {"gcc": "g++", "clang": "clang++", "cc": "c++"}
        return folder + slash + re.sub(r"\b(gcc|clang|cc)\b(?!\+)", lambda c: drivers[c[0]], name)


@dataclass(frozen=True)
class Unit:
    """A source file, with a digest that covers its headers. No point's flags reach a fixed one.

    `cflags` are the options that its build gives to this file.
    """

    source: str
    digest: str
    fixed: bool
    cflags: tuple[str, ...] = ()


@dataclass(frozen=True)
class BuildSpec:
    """Either `units` to compile and link, or the user's `build` commands, which make `binary`.

    With neither, `binary` is among the files already, or empty if the workload is a command.
    Builds run in `folder`, which is relative to the top of `files`. The `fingerprint` stands for
    all that the program takes from outside those files, such as the system's libraries.
    """

    files: Files
    folder: str
    compiler: Compiler
    cflags: tuple[str, ...]
    binary: str
    units: tuple[Unit, ...] = ()
    libraries: tuple[str, ...] = ()
    build: tuple[tuple[str, ...], ...] = ()
    exports_flags: bool = True  # to the environment of `build`, as CC, CFLAGS and so on
    needs_prebuilt: bool = False  # `build` fails without the `prebuilt` files
    fingerprint: str = ""
    origin: str = ""  # the user's folder, which the files of a `build` may name
    configured: tuple[str, ...] = ()  # its folders that CMake or Meson set up, which are left out
    level: str = BASE_LEVEL  # of the baseline, and of the files that no point's flags reach
    clang: Compiler | None = None  # for the points that ask for it

    @property
    def is_compiled(self) -> bool:
        return bool(self.units or self.build)

    def compiler_of(self, flags: Collection[str]) -> Compiler:
        return self.clang if self.clang and CLANG in flags else self.compiler

    @cached_property
    def prebuilt(self) -> frozenset[str]:
        """The executables and shared libraries in the folder of a `build`."""
        contents = self.files.contents if self.build else {}
        return frozenset(name for name in contents if contents[name].startswith(b"\x7fELF"))

    @cached_property
    def digest(self) -> str:
        recipe = [self.folder, self.cflags, self.binary, self.libraries, self.build]
        surroundings = [self.compiler.version, self.exports_flags, self.fingerprint]
        recipe += [] if self.level == BASE_LEVEL else [self.level]
        return digest([self.files.digests, surroundings, recipe, list(map(asdict, self.units))])


@dataclass(frozen=True)
class Built:
    """A program in its private copy, `folder`. Builds of equal `code` behave alike."""

    folder: Path
    binary: Path
    code: str
    code_size: int
    sources: Files
    libraries: tuple[Path, ...] = ()  # the shared ones that the build made
    profile: Files | None = None  # that guided the build
    place: TemporaryDirectory | None = None  # holds the copy, which goes with its last user

    @property
    def environment(self) -> dict[str, str]:
        """Makes the loader take the build's own libraries, not installed ones of the same names."""
        folders = [*dict.fromkeys(str(library.parent) for library in self.libraries)]
        searched = filter(None, [*folders, os.environ.get("LD_LIBRARY_PATH")])
        return {"LD_LIBRARY_PATH": os.pathsep.join(searched)} if folders else {}


@dataclass(frozen=True)
class Workload:
    """One input of a program. The files appear in its working folder.

    `command` runs it natively. `check` or `tolerance` replaces the exact comparison of its output.
    `unlisted` are the files that `arguments` name and that are no input.
    """

    arguments: tuple[str, ...]
    files: Files
    stdin: bytes
    command: tuple[str, ...] = ()
    check: tuple[str, ...] = ()
    tolerance: float = 0
    unlisted: tuple[str, ...] = ()

    def command_line(self, binary: str) -> list[str]:
        words = [word.replace("{binary}", binary) for word in self.command or ["{binary}"]]
        return [*words, *self.arguments]

    @cached_property
    def digest(self) -> str:
        given = [self.arguments, self.files.digests, sha256(self.stdin).hexdigest()]
        return digest([given, self.command, self.check, self.tolerance])


@dataclass(frozen=True)
class StepLimits:
    """For each command of a build, and for the run."""

    seconds: float
    memory_bytes: int


@dataclass(frozen=True)
class Configuration:
    """A design point as the compiler and the back end see it. `target_flags` suit the machine."""

    flags: tuple[str, ...]
    target_flags: tuple[str, ...]
    machine: Machine
