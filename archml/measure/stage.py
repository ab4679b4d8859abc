"""Runs a native build again and again, and puts its folder back in order after each run."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from archml.measure.failures import PointFailure, exit_detail, run_step
from archml.measure.outputs import Output, checked_output
from archml.measure.work import Built, Limits, Workload, write_undated

_Listing = dict[Path, tuple[int, int]]


def command_line(binary: str, workload: Workload) -> list[str]:
    words = [word.replace("{binary}", binary) for word in workload.command or ["{binary}"]]
    return [*words, *workload.arguments]


@contextmanager
def staged(built: Built, workload: Workload, limits: Limits) -> Iterator["Stage"]:
    with tempfile.TemporaryDirectory(prefix="archml-") as scratch:
        yield Stage(built, workload, limits, Path(scratch))


class Stage:
    """A program runs where it was built, since its search path for libraries may lead there."""

    def __init__(self, built: Built, workload: Workload, limits: Limits, scratch: Path) -> None:
        self._built, self._workload, self._limits, self._scratch = built, workload, limits, scratch
        workload.files.write(built.folder)
        write_undated(scratch / "stdin", workload.stdin)

    def run(self, right: Output | None) -> tuple[float, Output]:
        """The seconds that one run took, and its output. Raises PointFailure."""
        folder, binary, stdout = self._built.folder, self._built.binary, self._scratch / "stdout"
        # Where a file's pages lie in memory changes its speed, so each run gets new ones.
        Path(shutil.copy2(binary, f"{binary}.new")).replace(binary)
        before = listing(folder)
        command = command_line(f"./{binary.relative_to(folder)}", self._workload)
        # A command that names the program bare must not find an installed one.
        path = f"{binary.parent}{os.pathsep}{os.environ['PATH']}"
        if not shutil.which(folder / command[0] if "/" in command[0] else command[0], path=path):
            raise PointFailure(
                "crash", f"there is no {command[0]}; {{binary}} stands for the program"
            )
        try:
            with (self._scratch / "stdin").open("rb") as given, stdout.open("wb") as taken:
                env = {"TMPDIR": str(self._scratch), "PATH": path}
                finished = run_step(command, folder, self._limits, env, given, taken)
            if finished.status != 0:
                raise PointFailure("crash", exit_detail(finished))
            written = filter(Path.is_file, changed(listing(folder), before))
            output = checked_output(stdout, folder, written, self._workload, self._limits, right)
            return finished.seconds, output
        finally:
            self._restore(before)

    def runs_its_binary(self, right: Output) -> bool:
        """Whether the command notices when a program that fails stands in for the binary."""
        binary = self._built.binary
        aside = Path(shutil.move(binary, self._scratch / "aside"))
        try:
            binary.write_text("#!/bin/sh\nexit 1\n")
            binary.chmod(0o755)
            self.run(right)
        except PointFailure:
            return True
        finally:
            shutil.move(aside, binary)
        return False

    def _restore(self, before: _Listing) -> None:
        folder, after = self._built.folder, listing(self._built.folder)
        for path in sorted(after.keys() - before.keys(), reverse=True):
            path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()
        given = {**self._built.sources.contents, **self._workload.files.contents}
        for path in changed(before, after):
            if (name := str(path.relative_to(folder))) in given:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_undated(path, given[name])


def listing(folder: Path) -> _Listing:
    found = {}
    for place, subfolders, names in os.walk(folder):
        for path in (Path(place, name) for name in (*subfolders, *names)):
            status = path.lstat()
            found[path] = status.st_mtime_ns, status.st_size
    return found


def changed(now: _Listing, other: _Listing) -> list[Path]:
    return [path for path, status in now.items() if other.get(path) != status]
