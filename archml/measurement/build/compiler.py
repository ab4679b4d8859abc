"""Asks the user's compiler who it is, and what it makes of each flag of a space."""

import os
import re
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from archml.errors import InputError
from archml.io import processes
from archml.measurement.failures import first_error, line_with
from archml.measurement.work import Compiler

Reasons = dict[str, str]  # flags, each with the compiler's reason


def find_compiler(command: str, target: str = "") -> Compiler:
    """A clang builds for the `target`, if one is given."""
    if not (version := processes.compiler_version(command)):
        raise InputError(
            f"The compiler {command} is not installed. Name another as `compiler`, or see what "
            "`archml doctor` says to install."
        )
    if target and Compiler(command, version).is_clang:
        version = f"{version.rpartition(' for ')[0]} for {target}"
    return Compiler(command, version)


def newest_clang() -> str | None:
    """Returns its command. Debian and Ubuntu install each release as clang-N."""
    found = (path.name for folder in os.get_exec_path() for path in Path(folder).glob("clang*"))
    names = [name for name in found if re.fullmatch(r"clang(-\d+)?", name)]
    compilers = [Compiler(name, processes.compiler_version(name) or "") for name in sorted(names)]
    newest = max(compilers, key=lambda each: each.clang_release, default=None)
    return newest.command if newest and newest.is_clang else None


@cache
def header_folders(compiler: Compiler) -> list[Path]:
    """Where the compiler looks for headers when no flag or variable adds a folder."""
    unset = [f"--unset={name}" for name in ("CPATH", "C_INCLUDE_PATH")]
    command = ["env", *unset, compiler.command, *compiler.options, "-E", "-v", "-x", "c", "-"]
    told = processes.run(command, env={"LC_ALL": "C"})
    listed = told.message.partition("<...> search starts here:")[2].partition("End of search")[0]
    folders = [line.strip() for line in listed.strip().splitlines()]
    return [Path(spell(each)) for each in folders for spell in (os.path.normpath, os.path.realpath)]


def probe(compiler: Compiler, base: Sequence[str], flags: list[str]) -> tuple[Reasons, Reasons]:
    """Returns the flags that are rejected after `base`, on an empty source, and those ignored.

    gcc ignores a flag in two ways: with a warning, or by silently leaving it out of the commands
    that its driver runs, which -### prints.
    """
    rejected, ignored = {}, {}
    with tempfile.TemporaryDirectory() as scratch:

        def ask(*arguments: str) -> processes.Finished:
            command = [compiler.command, *shown, *arguments, "-x", "c", "-", "-o", "probe"]
            return processes.run(command, cwd=scratch, env={"LC_ALL": "C"})

        shown = [*compiler.options, *without_files_and_warnings(base)]
        if (plain := ask("-S")).status != 0:
            raise InputError(f"{compiler.command} refuses the study's cflags: {first_error(plain)}")
        plain_commands = ask("-###", "-save-temps").stderr
        for flag in dict.fromkeys(flags):
            tried = ask(flag, "-S")
            warning = line_with(tried.message, ("not supported", "no longer supported", "ignor"))
            if tried.status != 0:
                rejected[flag] = first_error(tried)
            elif warning and warning not in plain.message:
                ignored[flag] = warning.partition("warning: ")[2] or warning
            elif flag not in shown and ask(flag, "-###", "-save-temps").stderr == plain_commands:
                ignored[flag] = "it is accepted, but does nothing"
    return rejected, ignored


def changes_nothing(compiler: Compiler, base: Sequence[str]) -> Callable[[str], bool]:
    """Tells whether a flag only sets what the `base` flags have set already."""
    shown = [*compiler.options, *without_files_and_warnings(base)]
    topics = [f"--help={topic}" for topic in ("common", "optimizers", "params", "target")]

    def states(*flags: str) -> dict[str, str]:
        command = [compiler.command, *shown, *flags, "-Q", *topics]
        told = processes.run(command, env={"LC_ALL": "C"}).stdout.decode()
        return dict(re.findall(r"^  (-\S+)[ \t]+(\S+)$", told, re.MULTILINE))

    plain, level = states(), [flag for flag in shown if flag.startswith("-O")][-1]
    stated = set()
    for name, state in plain.items():
        if state in ("[enabled]", "[disabled]"):
            stated.add(name if state == "[enabled]" else f"{name[:2]}no-{name[2:]}")
        else:  # As in -fira-region=[one|all|mixed] and --param=max-unroll-times=<1,64>.
            stated.add(re.sub(r"[<\[].*", "", name) + state)
    # gcc 15 has -funroll-loops on at -O2 for small loops alone, until the flag is given.
    return lambda flag: flag == level or (flag in stated and states(flag) == plain)


def without_files_and_warnings(flags: Sequence[str]) -> list[str]:
    """-w would hide the verdict, -Werror would change it, and the study's headers are not here."""
    kept, words = [], iter(flags)
    for flag in words:
        if flag in ("-include", "-imacros"):
            next(words, None)
        elif not flag.startswith(("-W", "-pedantic")) and flag != "-w":
            kept.append(flag)
    return kept
