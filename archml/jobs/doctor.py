"""The job `doctor`: what is missing on this machine, and how to install it."""

import os
import re
import shutil
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from archml.errors import ArchmlError
from archml.io import processes

_JAVA_RELEASES = (17, 21)
_CROSS_COMPILER = "riscv64-linux-gnu-gcc"
# It copies and prints, for which a C library that was built for vectors uses them.
_TRIAL = b"""#include <stdio.h>
#include <string.h>
int main(int count, char **words) {
  char name[4096];
  return printf("%s %g", strcpy(name, words[0]), count / 3.0) < 0;
}
"""

Check = dict[str, Any]


def doctor() -> dict[str, Any]:
    """Say what is missing on this machine, and how to install it."""
    from archml.spark import jars

    graphframes = jars.GRAPHFRAMES.packages[0] if jars.GRAPHFRAMES.cached() else None
    checks = [
        _program("gcc", "extracting C", "gcc"),
        _program("g++", "extracting C++", "g++"),
        _program(_CROSS_COMPILER, "building for the simulator", "gcc-riscv64-linux-gnu"),
        _program("valgrind", "predict --run", "valgrind"),
        _program("objdump", "predict --run", "binutils"),
        _java(),
        _spark(),
        _check("GraphFrames JAR", "extract, select", graphframes, "python -m archml.spark.jars"),
        _extension("graphs", "extract, select, predict"),
        _extension("mining", "mine, train, select, predict"),
        _extension("selection.paper", "train, select, predict"),
        _extension("simulator", "simulate, explore"),
        _simulation(),
        _database(),
    ]
    return {"ok": all(each["ok"] for each in checks), "checks": checks}


def _check(name: str, needed_for: str, found: str | None, remedy: str, fits: bool = True) -> Check:
    ok = bool(found) and fits
    to_do = None if ok else remedy
    return {"name": name, "needed_for": needed_for, "ok": ok, "found": found, "remedy": to_do}


def _first_line(program: str) -> str | None:
    if not shutil.which(program):
        return None
    return processes.run([program, "--version"]).stdout.decode(errors="replace").partition("\n")[0]


def _program(program: str, needed_for: str, package: str) -> Check:
    return _check(program, needed_for, _first_line(program), f"sudo apt install {package}")


def _java() -> Check:
    home = os.environ.get("JAVA_HOME")
    found = _first_line(str(Path(home, "bin", "java")) if home else "java")
    release = re.search(r"\d+", found or "")
    remedy = "sudo apt install openjdk-17-jre-headless" + (", and unset JAVA_HOME" if home else "")
    fits = release is not None and int(release[0]) in _JAVA_RELEASES
    return _check("Java 17 or 21", "Spark", found, remedy, fits)


def _spark() -> Check:
    from archml.spark import releases

    try:
        releases.check_pyspark()
        remedy = None
        if releases.spark_release() not in releases.RELEASES:
            remedy = f"pip install 'pyspark=={max(releases.RELEASES)}.*'"
    except ArchmlError as error:
        remedy = str(error)
    name = f"Spark {min(releases.RELEASES)} to {max(releases.RELEASES)}"
    return _check(name, "every job", releases.spark_version(), remedy or "", not remedy)


def _extension(package: str, needed_for: str) -> Check:
    try:
        import_module(f"archml.{package}._native")
        found = "built"
    except ImportError:
        found = None
    return _check(f"{package} extension", needed_for, found, "make native")


def _simulation() -> Check:
    """A program is built as a study builds it, and simulated."""
    check = partial(_check, "A build for the simulator", "measure, explore, tune, optimize")
    try:
        from archml import simulator
        from archml.measurement.backends.simulator import Simulated
    except ImportError:
        return check(None, "make native")
    if not shutil.which(_CROSS_COMPILER):
        return check(None, "sudo apt install gcc-riscv64-linux-gnu")
    flags = Simulated(simulator.Machine(), sampled=False).target_flags({"issue_width": 2})
    with tempfile.TemporaryDirectory() as scratch:
        binary = Path(scratch, "trial")
        command = [_CROSS_COMPILER, *flags, "-O2", "-xc", "-", "-o", str(binary)]
        if (built := processes.run(command, stdin=_TRIAL)).status != 0:
            cause = built.message.partition("\n")[0]
            return check(cause, "sudo apt install libc6-dev-riscv64-cross", fits=False)
        try:
            fault: object = simulator.simulate(binary).fault
        except ArchmlError as error:
            fault = error
    remedy = "Use a toolchain whose C library is built for RV64GC, as Debian's is"
    return check(str(fault or "runs"), remedy, not fault)


def _database() -> Check:
    """A server is not asked, since each command that uses it asks first."""
    from archml import tracking
    from archml.tracking import database

    uri = tracking.tracking_uri()
    damage = (file := database.file_of(uri)) and database.damage(file)
    found = "damaged" if damage else tracking.redacted(uri)
    return _check("MLflow's store", "every command that logs", found, damage or "", not damage)
