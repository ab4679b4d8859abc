"""Progress and warnings, on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

# Without a terminal every update is a new line of a log, so most are dropped.
_SECONDS_BETWEEN_LINES = 2.0
_SECONDS_BETWEEN_EQUAL_LINES = 30.0

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def step(title: str) -> Iterator[Callable[[str], None]]:
    """Show that `title` is under way. The yielded function reports how far it has come."""
    started = printed = time.monotonic()
    last = ""
    with _console.status(Text(title)) as status:

        def update(detail: str) -> None:
            nonlocal printed, last
            status.update(Text(f"{title}: {detail}"))
            pause = _SECONDS_BETWEEN_EQUAL_LINES if detail == last else _SECONDS_BETWEEN_LINES
            if not _console.is_terminal and time.monotonic() - printed > pause:
                printed, last = time.monotonic(), detail
                _console.print(f"  {detail}")

        if not _console.is_terminal:
            _console.print(f"{title} ...")
        yield update
    if _console.is_terminal:
        _console.print(f"{title} ({time.monotonic() - started:.1f} s)", style="dim")


def warn(message: str) -> None:
    _console.print(f"warning: {message}", style="yellow")
