"""The assembly of a program's hot functions under other flags, without a build or a run.

One build keeps its preprocessed files. Those that define a hot function are then compiled alone.
"""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Self

from archml.io import processes
from archml.io.outputs import digest
from archml.measurement.build import object_cache
from archml.measurement.build.compiler import without_files_and_warnings
from archml.measurement.failures import PointFailure
from archml.measurement.harness import Harness
from archml.measurement.work import Compiler

_SOURCE = re.compile(rb'# \d+ "(.*)"')
_FUNCTION = re.compile(r"^\s*\.type\s+([^,\s]+),\s*[@%]function", re.M)
_END = re.compile(r"^\s*\.size\s+([^,\s]+),.*", re.M)
# What differs between equal functions: the numbers of labels, comments, and most directives.
_INCIDENTAL = re.compile(r"(?<=\.L)\w+|#.*|^\s*\.(?!p2align|align|L)\w+.*|^\.L\w+:", re.M)


@dataclass(frozen=True)
class _Unit:
    source: str  # among the program's files
    text: bytes
    is_cxx: bool
    functions: frozenset[str]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.text).hexdigest()


@dataclass(frozen=True)
class HotCode:
    harness: Harness
    units: Sequence[_Unit]

    @classmethod
    def of(cls, harness: Harness) -> Self:
        """It has no units if the build keeps no preprocessed files."""
        try:
            built = harness.built(harness.at_defaults((harness.program.level, "-save-temps=obj")))
        except PointFailure:
            return cls(harness, ())
        assert built.place
        files = sorted(
            it for it in Path(built.place.name).rglob("*.i*") if it.suffix in (".i", ".ii")
        )
        units = {it.source: it for file in files if (it := _unit(file, harness))}
        return cls(harness, list(units.values()))

    def by_file(self, functions: Mapping[str, float]) -> dict[str, float]:
        """Returns the time of each file's functions. One that several files have is the first's."""
        homes = {name: unit.source for unit in reversed(self.units) for name in unit.functions}
        times = dict.fromkeys(sorted({homes[name] for name in functions if name in homes}), 0.0)
        for name in functions.keys() & homes.keys():
            times[homes[name]] += functions[name]
        return times

    def code(self, flags: Sequence[str], hot: Collection[str]) -> str | None:
        """Returns the hot functions' instructions, or None if there are none or they fail."""
        program, found = self.harness.program, []
        given = [*self.harness.at_defaults(()).target_flags, *program.cflags, *flags]
        files = self.by_file(dict.fromkeys(hot, 1))
        for unit in (each for each in self.units if each.source in files):
            language = "c++" if unit.is_cxx else "c"
            language = language if program.compiler.is_clang else f"{language}-cpp-output"
            words = [*without_files_and_warnings(given), *(it for it in flags if it[:4] == "-Wp,")]
            words += ["-w", "-fno-lto", "-g0", "-S", "-x", language.removeprefix("c-")]
            if (assembly := _assembly(program.compiler, words, unit)) is None:
                return None
            parts = _END.split(assembly.decode(errors="replace"))
            bodies = zip(parts[1::2], parts[::2], strict=False)
            found += sorted(_instructions(body) for name, body in bodies if _plain(name) in hot)
        return "\n".join(found) or None


def _assembly(compiler: Compiler, words: Sequence[str], unit: _Unit) -> bytes | None:
    key = digest([compiler.version, words, unit.digest])
    if cached := object_cache.fetch(key):
        return cached
    command = [compiler.command, *compiler.options, *words, "-", "-o", "-"]
    compiled = processes.run(command, stdin=unit.text)
    if compiled.status != 0:
        return None
    object_cache.keep(key, compiled.stdout)
    return compiled.stdout


def _unit(file: Path, harness: Harness) -> _Unit | None:
    text, assembly = file.read_bytes(), file.with_suffix(".s")
    if not ((marked := _SOURCE.match(text)) and assembly.is_file()):
        return None
    printed = PurePath(marked[1].decode(errors="replace")).parts

    def shared_parts(name: str) -> int:
        pairs = zip(reversed(PurePath(name).parts), reversed(printed), strict=False)
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    if not shared_parts(source := max(sorted(harness.program.files.contents), key=shared_parts)):
        return None
    functions = map(_plain, _FUNCTION.findall(assembly.read_text(errors="replace")))
    return _Unit(source, text, file.suffix == ".ii", frozenset(functions))


def _plain(symbol: str) -> str:
    """The clones and parts of a function are named f.isra.0, f.cold and so on."""
    return symbol.partition(".")[0]


def _instructions(body: str) -> str:
    return " ".join(_INCIDENTAL.sub("", body).split())
