"""The user's own simulator: a command that takes a point's values, and prints its responses."""

import json
import math
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from archml.doe.space import Space
from archml.errors import InputError, did_you_mean
from archml.io.outputs import file_digest
from archml.measurement.backends.contract import Backend, Execution, Observation
from archml.measurement.excerpts import excerpt
from archml.measurement.failures import PointFailure, exit_detail, run_step
from archml.measurement.output_check import NOTHING
from archml.measurement.work import Machine, Workload, write_undated

FLAGS = "{flags}"
MAX_RESPONSES = 1000

_READ_BYTES = 1 << 20  # from the end of the output
_BRACED = re.compile(r"(?<!\$)\{([^{}]+)\}")
_SCRIPT_OPTION = re.compile(r"-[a-z]*[ce]")  # as in sh -c and perl -e


@dataclass(frozen=True)
class Command(Backend):
    """`outside` has the digests of the files that the command names and that do not travel."""

    name, responses = "command", ()
    runs_binaries, sandboxed = False, True

    outside: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, workload: Workload) -> Self:
        program, *words = workload.command
        found = program if "/" in program else shutil.which(program) or ""
        files = [it for it in (found, *words) if it.startswith("/") and os.path.isfile(it)]  # noqa: PTH113
        return cls(tuple((file, file_digest(file)) for file in files))

    @property
    def description(self) -> str:
        return "Measured by the study's own command."

    @property
    def identity(self) -> Any:
        return [self.name, self.outside]

    def machine(self, settings: Mapping[str, Any]) -> Machine:
        return dict(settings)

    def command(self, binary: str, workload: Workload, machine: Machine) -> str:
        return shlex.join(_filled(workload.command, machine, [FLAGS]))

    def run(self, execution: Execution) -> Observation:
        workload, folder = execution.workload, execution.built.folder
        scratch = folder.parent
        workload.files.write(folder)
        write_undated(scratch / "stdin", workload.stdin)
        words = _filled(workload.command, execution.machine, execution.flags)
        if not shutil.which(folder / words[0] if "/" in words[0] else words[0]):
            raise PointFailure("crash", f"there is no {words[0]}; list it under `inputs`")
        with (scratch / "stdin").open("rb") as given, (scratch / "stdout").open("w+b") as taken:

            def printed() -> bytes:
                taken.seek(max(0, taken.seek(0, os.SEEK_END) - _READ_BYTES))
                return taken.read()

            def last_lines(messages: str) -> str:
                return " | ".join(filter(None, map(excerpt, (printed(), messages.encode()))))

            env = {"TMPDIR": str(scratch)}
            finished = run_step(words, folder, execution.limits, env, given, taken, last_lines)
            said, responses = last_lines(finished.message), _responses(printed())
        if finished.status != 0:
            raise PointFailure("crash", exit_detail(finished, said))
        if responses is None:
            raise PointFailure("wrong output", f"it printed no JSON object: {said or 'nothing'}")
        if len(responses) > MAX_RESPONSES:
            raise PointFailure("wrong output", f"it printed over {MAX_RESPONSES:,} responses")
        return Observation(responses, NOTHING, messages=said)


def check_placeholders(commands: Sequence[Sequence[str]], space: Space) -> None:
    """Raises InputError unless each parameter reaches a command, and can only be a value there."""
    settings = {name: each for name, each in space.parameters.items() if not each.flag}
    used = set()
    for words in commands:
        for before, word in zip(("", *words), words, strict=False):
            for name in _BRACED.findall(word) if word != FLAGS else ():
                if name in settings:
                    used.add(name)
                elif re.fullmatch(r"[A-Za-z_][\w.]*", name):
                    raise InputError(
                        f"command: {{{name}}} is no parameter without a flag. "
                        f"{did_you_mean(name, settings)}{FLAGS}, as a word of its own, stands for "
                        "the others."
                    )
                odd = name in settings and any(
                    shlex.quote(level) != level for level in settings[name].choices or ()
                )
                if odd and _SCRIPT_OPTION.fullmatch(before) and word != f"{{{name}}}":
                    raise InputError(
                        f"command: the choices of {name} would be read as code in {word!r}. Pass "
                        f"it as an argument, as in [sh, -c, './sim \"$1\"', sh, '{{{name}}}']."
                    )
    if unused := [name for name in settings if name not in used]:
        raise InputError(f"command: it lacks {{{unused[0]}}}, so that would do nothing. Add it.")
    if len(settings) < len(space.parameters) and not any(FLAGS in words for words in commands):
        raise InputError(f"command: it lacks {FLAGS}, so the flags would do nothing. Add it.")


def _filled(words: Sequence[str], machine: Machine, flags: Sequence[str]) -> list[str]:
    def value(found: re.Match[str]) -> str:
        return str(machine.get(found[1], found[0]))

    return [it for word in words for it in (flags if word == FLAGS else [_BRACED.sub(value, word)])]


def _responses(printed: bytes) -> dict[str, float] | None:
    """Returns the finite numbers of the last JSON object that begins a line."""
    text, found, end = printed.decode("utf-8-sig", errors="replace"), None, 0
    for start in re.finditer(r"^[ \t]*(?=\{\s*[\"}])", text, re.MULTILINE):
        with suppress(ValueError, RecursionError):
            if start.end() >= end:
                found, end = json.JSONDecoder(parse_int=float).raw_decode(text, start.end())
    return None if found is None else dict(_numbers(found, ""))


def _numbers(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, float]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _numbers(value, f"{prefix}{key}.")
        elif isinstance(value, float | bool) and math.isfinite(value):
            yield prefix + key, float(value)
