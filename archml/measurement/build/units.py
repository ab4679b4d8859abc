"""A program that archml compiles itself: its files, with the headers and archives they need."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from archml.errors import InputError
from archml.io import processes
from archml.io.outputs import digest
from archml.measurement.build.compiler import header_folders
from archml.measurement.build.trees import cached_digest, matching, normal, read_files
from archml.measurement.failures import first_error
from archml.measurement.study import ProgramSettings
from archml.measurement.work import BASE_LEVEL, BuildSpec, Compiler, Unit

OwnOptions = Mapping[Path, tuple[str, ...]]  # what a compilation database gives to each file

_CXX_SUFFIXES = (".cc", ".cp", ".cpp", ".CPP", ".cxx", ".c++", ".C", ".ii")
_PATH_FLAG = re.compile(r"(-I|-iquote|-isystem|-idirafter|-L|-include|-imacros|)(/.*)")
_SHARED = re.compile(r"[^-].*\.so(\.\d+)*")
_LINKED_FILE = re.compile(rf"(?!-).*\.[ao]|{_SHARED.pattern}")


def from_sources(
    settings: ProgramSettings,
    folder: Path,
    compiler: Compiler,
    variations: Sequence[str],
    own_options: OwnOptions | None = None,
) -> BuildSpec:
    """`variations` are the space's flags, some of which may change what is included."""
    varied = matching(settings.sources, folder, "sources")
    fixed = matching(settings.fixed_sources, folder, "fixed_sources")
    sources = list(dict.fromkeys(varied + fixed))
    given = [_joined(settings.cflags), _joined(settings.libraries)]
    archives, shared = _libraries([*given[0], *given[1]], folder, compiler)
    system = header_folders(compiler)

    def portable(words: Sequence[str]) -> tuple[str, ...]:
        return tuple(_portable(word, folder, system, shared) for word in words)

    cflags, libraries = map(portable, given)
    options = {source: portable((own_options or {}).get(source, ())) for source in sources}
    macros = ["-O0", BASE_LEVEL, *(flag for flag in variations if flag.startswith(("-D", "-U")))]
    needs = {
        source: _included(source, folder, compiler, (*options[source], *cflags), macros)
        for source in sources
    }
    headers = {path for included in needs.values() for path in included}
    paths = {*sources, *archives, *(path for path in headers if not _is_below(path, system))}
    top = Path(os.path.commonpath([folder, *(path.parent for path in paths)]))
    files = read_files({str(path.relative_to(top)): path for path in sorted(paths)})
    digests = {top / name: each for name, each in files.digests.items()}
    digests |= {path: cached_digest(path) for path in headers - paths}
    units = []
    for source, included in needs.items():
        seen = {_relative(it, folder) if it in paths else str(it): digests[it] for it in included}
        is_fixed = source not in varied
        units.append(Unit(_relative(source, folder), digest(seen), is_fixed, options[source]))
    link = (*libraries, *_run_paths(shared), *_runtime(units, cflags), "-lm")
    place = str(folder.relative_to(top))
    return BuildSpec(files, place, compiler, cflags, "archml-program", tuple(units), link)


def _included(
    source: Path, folder: Path, compiler: Compiler, cflags: Sequence[str], macros: Sequence[str]
) -> set[Path]:
    """The source and every header that it can include."""
    if source.is_dir():
        raise InputError(f"{source} is a folder. Name its sources, as in '{source.name}/*.c'.")
    found = {source}
    for macro in macros:
        command = [compiler.command, *compiler.options, *cflags, macro, "-M", "-MT", "_"]
        finished = processes.run([*command, _relative(source, folder)], cwd=folder)
        # If one level of a macro fails, the points that have it will say so.
        if finished.status != 0 and macro == BASE_LEVEL:
            raise InputError(
                f"{source} does not compile: {first_error(finished)}. If its build generates "
                "headers, run that once. Give options that it needs as `cflags`."
            )
        rule = os.fsdecode(finished.stdout).replace("\\\n", " ").replace("$$", "$")
        names = re.findall(r"(?:\\.|\S)+", rule)[1:]
        found |= {_header(folder / re.sub(r"\\([ #])", r"\1", name)) for name in names}
    return found


def _header(path: Path) -> Path:
    """A link in the path may give its .. another meaning, as in clang's /bin/../lib."""
    return normal(path) if normal(path).exists() else path.resolve()


def _joined(words: Sequence[str]) -> list[str]:
    """With `-L folder` and `-l name` as one word each."""
    rest = iter(words)
    return [word + next(rest, "") if word in ("-L", "-l") else word for word in rest]


def _libraries(
    words: Sequence[str], folder: Path, compiler: Compiler
) -> tuple[set[Path], list[Path]]:
    """The archives, which travel, and the shared libraries, which are loaded where they are.

    Each is given by its path, or found by a -l through a -L.
    """
    searched = [normal(folder / word[2:]) for word in words if word.startswith("-L")]
    linked = [word[2:] for word in words if word.startswith("-l")]
    names = [it[1:] if it[:1] == ":" else f"lib{it}{end}" for it in linked for end in (".a", ".so")]
    found = list(filter(Path.is_file, (place / name for place in searched for name in names)))
    found += matching(filter(_LINKED_FILE.fullmatch, words), folder, "libraries")
    shared = [path for path in found if _SHARED.fullmatch(path.name)]
    return set(found) - set(shared), [] if compiler.is_cross else shared


def _run_paths(shared: Sequence[Path]) -> list[str]:
    """The older kind of run path also serves the libraries that these libraries load."""
    folders = dict.fromkeys(str(library.parent) for library in shared)
    words = [word for each in folders for word in ("-Xlinker", f"-rpath={each}")]
    return [*words, "-Wl,--disable-new-dtags"] if words else []


def _runtime(units: Sequence[Unit], cflags: Sequence[str]) -> list[str]:
    flags = {*cflags, *(flag for unit in units for flag in unit.cflags)}
    if "-stdlib=libc++" in flags:
        return ["-lc++"]
    is_cxx = "-xc++" in flags or any(unit.source.endswith(_CXX_SUFFIXES) for unit in units)
    return ["-lstdc++"] if is_cxx else []


def _portable(word: str, folder: Path, system: Sequence[Path], shared: Collection[Path]) -> str:
    """The word as it holds in the copy: a path is relative if what it names travels."""
    prefix = "-L" if word.startswith("-L") else ""
    path = normal(folder / word.removeprefix(prefix))
    if any(path == (library.parent if prefix else library) for library in shared):
        return prefix + str(path)
    parts = _PATH_FLAG.fullmatch(word)
    if not parts or _is_below(normal(Path(parts[2])), system):
        return word
    return parts[1] + _relative(Path(parts[2]), folder)


def _is_below(path: Path, folders: Sequence[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


def _relative(path: Path, folder: Path) -> str:
    name = os.path.relpath(path, folder)
    return f"./{name}" if name.startswith(("-", "@")) else name
