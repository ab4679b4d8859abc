"""The one place that starts subprocesses. Arguments are never shell text."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: bytes
    stderr: bytes
    timed_out: bool = False

    @property
    def message(self) -> str:
        return self.stderr.decode(errors="replace").strip()


def run(
    command: Sequence[str | Path],
    *,
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
) -> Finished:
    """Run to the end, with `env` added. A time-out or Ctrl-C ends the whole process tree."""
    with subprocess.Popen(
        command,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
    ) as child:
        try:
            stdout, stderr = child.communicate(stdin, timeout)
        except BaseException as error:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            if isinstance(error, subprocess.TimeoutExpired):
                return Finished(child.wait(), error.stdout or b"", error.stderr or b"", True)
            raise
    return Finished(child.returncode, stdout, stderr)


def become(command: Sequence[str], env: Mapping[str, str]) -> NoReturn:
    """Replace this process with `command`."""
    os.execve(command[0], list(command), {**os.environ, **env})
