"""Source to functions and calls: one file, as an executor does it, or one program without Spark."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from archml.cfg import callgraph, gcc
from archml.cfg.gimple import Function, read_functions
from archml.cfg.schema import FUNCTION_SCHEMA
from archml.cfg.sources import Program
from archml.cfg.symbols import read_symbols
from archml.infra import mirror
from archml.infra.errors import InputError
from archml.infra.progress import warn

_FAILURES_SHOWN = 8

Result = TypeVar("Result")
Origin = tuple[str, bool]  # a file's name in its program, and whether it is a system header


@dataclass(frozen=True)
class Extracted:
    """What one file gave: rows of FUNCTION_SCHEMA and calls, or gcc's first error."""

    file: str
    functions: list[dict[str, Any]]
    calls: set[callgraph.Call]
    error: str | None = None


@dataclass(frozen=True)
class Coverage:
    """How much of a program was read."""

    files: int  # in any language
    other_language_files: int
    failures: dict[str, str]  # file to gcc's first error

    @classmethod
    def of(cls, program: Program, failures: Mapping[str, str]) -> "Coverage":
        others = program.other_language_files
        shown = {file: mirror.shown(error) for file, error in sorted(failures.items())}
        return cls(len(program.commands) + others, others, shown)

    @property
    def files_read(self) -> int:
        return self.files - self.other_language_files - len(self.failures)

    @property
    def share_read(self) -> float:
        return self.files_read / self.files


def report_failures(coverage: Mapping[str, Coverage]) -> None:
    """Name each file that did not compile. That none did is bad input."""
    for program, each in coverage.items():
        for file, error in islice(each.failures.items(), _FAILURES_SHOWN):
            warn(f"{program}: {file} was not read: {error}")
        if more := list(each.failures)[_FAILURES_SHOWN:]:
            warn(
                f"{program}: nor were {', '.join(more)}. Give the build's compile_commands.json, "
                "its -I and -D options in --cflags, or --exclude for tests and examples."
            )
    if not any(each.files_read for each in coverage.values()):
        raise InputError(
            "No file compiled. Pass the build's -I and -D options in --cflags, or give its "
            "compile_commands.json."
        )


def check_compilers(programs: Iterable[Program]) -> None:
    for compiler in compilers_of(programs):
        gcc.check_compiler(compiler)


def compilers_of(programs: Iterable[Program]) -> set[str]:
    return {each.compiler for program in programs for each in program.commands}


def single_files(programs: Sequence[Program]) -> list[Program]:
    """A work item for each file, the largest first so that none is left running alone."""
    items = [
        replace(program, commands=(each,)) for program in programs for each in program.commands
    ]
    return sorted(items, key=lambda item: -_size(item.commands[0].file))


def extract_file(item: Program) -> Extracted:
    (command,) = item.commands
    dump, preprocess = partial(gcc.dump, command), partial(gcc.preprocess, command)
    return extracted_from(item, file_name(item), dump, preprocess, origins(item))


def file_name(item: Program) -> str:
    return _shown(item.commands[0].file.resolve(), item.root)


def origins(item: Program) -> Callable[[str], Origin]:
    """Tells the origin of a file from the path that gcc prints for it."""
    (command,) = item.commands
    system_folders = cache(partial(gcc.system_folders, command))

    @cache
    def origin(printed: str) -> Origin:
        path = (command.directory / printed).resolve()
        is_system = path != command.file.resolve() and any(
            map(path.is_relative_to, system_folders())
        )
        return _shown(path, item.root), is_system

    return origin


def extracted_from(
    item: Program,
    file: str,
    dump: Callable[[], gcc.Dumps],
    preprocess: Callable[[], str],
    origin: Callable[[str], Origin],
) -> Extracted:
    (command,) = item.commands
    try:
        dumps = dump()
        functions = read_functions(dumps, preprocess)
    except gcc.CompileError as error:
        return Extracted(file, [], set(), str(error))
    rows = {}
    for function in functions:
        printed, line = function.location or (str(command.file), 0)
        rows[function.order] = _row(item.name, function, line, *origin(printed))
    definitions = {
        order: callgraph.Definition(row["function"], row["name"]) for order, row in rows.items()
    }
    calls = callgraph.file_calls(file, read_symbols(dumps.symbols), definitions, item.entries)
    return Extracted(file, list(rows.values()), calls)


def for_each_file(
    work: Callable[[Program], Result], items: Sequence[Program], on_progress: Callable[[str], None]
) -> Iterator[Result]:
    """On all the cores of this machine, with the results in order."""
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        for done, result in enumerate(pool.map(work, items), 1):
            on_progress(f"{done} of {len(items)} files")
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def extract_program(
    program: Program, on_progress: Callable[[str], None] = lambda _: None
) -> tuple[pa.Table, Coverage]:
    """The program's functions, each once, with a `reachable` column."""
    files = list(for_each_file(extract_file, single_files([program]), on_progress))
    rows: dict[str, dict[str, Any]] = {}
    for extracted in sorted(files, key=lambda each: each.file):
        for row in extracted.functions:
            rows.setdefault(row["function"], row)
    reached = callgraph.reachable(program, (call for each in files for call in each.calls))
    table = pa.Table.from_pylist(list(rows.values()), FUNCTION_SCHEMA)
    table = table.append_column("reachable", pa.array([f in reached for f in rows], pa.bool_()))
    return table, Coverage.of(program, {each.file: each.error for each in files if each.error})


def _row(program: str, function: Function, line: int, file: str, system: bool) -> dict[str, Any]:
    return {
        "program": program,
        # The same for a header's function in every file that includes it.
        "function": f"{file}:{line}:{function.symbol}",
        "labels": function.labels,
        "sources": [source for source, _ in function.edges],
        "targets": [target for _, target in function.edges],
        "edge_labels": [0] * len(function.edges),
        "name": function.name,
        "file": file,
        "line": line,
        "system": system,
        **function.operations,
        "ssa": function.ssa,
    }


def _shown(path: Path, root: Path) -> str:
    shown = path.relative_to(root) if path.is_relative_to(root) else path
    return os.fsencode(mirror.shown(shown)).decode(errors="backslashreplace")


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0
