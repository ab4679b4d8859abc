"""Tells a point's own failure, which is a result, from a fault of the host, which is not."""

import signal
from collections.abc import Callable, Mapping, Sequence
from errno import EAGAIN, EDQUOT, EFBIG, EIO, EMFILE, ENFILE, ENOMEM, ENOSPC, EROFS
from os import strerror
from pathlib import Path
from typing import BinaryIO, Literal

from archml.errors import ArchmlError
from archml.io import processes
from archml.measurement.excerpts import excerpt
from archml.measurement.work import StepLimits

Cause = Literal["build", "crash", "timeout", "memory", "wrong output"]

_LONGEST_DETAIL = 1500
# Only something outside the point sends these: an operator, or the kernel when memory runs out.
_OUTSIDE_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGXFSZ)
_HOST_SIGNS = (
    *map(strerror, (ENOSPC, EDQUOT, EROFS, EIO, EMFILE, ENFILE, EAGAIN, EFBIG)),
    *(f"{signal.strsignal(number)} signal terminated program" for number in _OUTSIDE_SIGNALS),
    "prlimit: failed to",
)
_MEMORY_SIGNS = ("out of memory", "memory exhausted", "MemoryError", "bad_alloc", strerror(ENOMEM))
_ERROR_SIGNS = ("undefined reference", "multiple definition", "cannot find", "error")


class PointFailure(Exception):
    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(cause, detail)
        self.cause: Cause = cause
        self.detail = detail[:_LONGEST_DETAIL].rstrip(".")


def host_fault(detail: object) -> ArchmlError:
    return ArchmlError(
        f"The study stopped on a fault of the host, not of a design point: {detail}. "
        "Mend it and run the study again; the finished points are kept."
    )


def run_step(
    command: Sequence[str],
    folder: Path,
    limits: StepLimits,
    env: Mapping[str, str] | None = None,
    stdin: bytes | BinaryIO = b"",
    stdout: BinaryIO | None = None,
    log_tail: Callable[[str], str] | None = None,
    users_locale: bool = False,
) -> processes.Finished:
    """Runs one command of a point, and returns how it ended. The caller judges an ordinary failure.

    `log_tail` picks from its messages those that go with a time-out. Tools run in the C locale, so
    that their messages can be read.
    """
    finished = processes.run_confined(
        command,
        cwd=folder,
        env=env if users_locale else {"LC_ALL": "C", **(env or {})},
        stdin=stdin,
        stdout=stdout,
        timeout=limits.seconds,
        memory_bytes=limits.memory_bytes,
    )
    if finished.timed_out:
        late = f"{Path(command[0]).name} ran for over {limits.seconds:g} s"
        said = log_tail(finished.message) if log_tail else ""
        raise PointFailure("timeout", f"{late}: {said}" if said else late)
    if finished.status == 0:
        return finished
    if -finished.status in _OUTSIDE_SIGNALS:
        raise host_fault(f"{command[0]} was ended by {signal.Signals(-finished.status).name}")
    if line := line_with(finished.message, _HOST_SIGNS):
        raise host_fault(line)
    if line := line_with(finished.message, _MEMORY_SIGNS):
        raise PointFailure("memory", f"over {limits.memory_bytes >> 20} MB: {line}")
    return finished


def line_with(message: str, signs: Sequence[str]) -> str | None:
    """The first such line, leaving out those in which gcc quotes the source."""
    lines = (line for line in message.splitlines() if not line.startswith(" "))
    return next((line for line in lines if any(sign in line for sign in signs)), None)


def exit_detail(finished: processes.Finished, said: str = "") -> str:
    """Returns the exit status or signal of a failed command, and what it `said` or its stderr."""
    status = finished.status
    how = f"exit status {status}" if status > 0 else str(signal.strsignal(-status))
    return ": ".join(filter(None, [how, said or excerpt(finished.stderr)]))


def first_error(finished: processes.Finished) -> str:
    last = finished.message.rpartition("\n")[2]
    return line_with(finished.message, _ERROR_SIGNS) or last or f"exit status {finished.status}"
