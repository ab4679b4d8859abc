"""`archml doctor`: what is missing on this machine, and how to install it."""

import os
import re
import shutil
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from archml.infra import jars, processes

_JAVA_RELEASES = (17, 21)


@dataclass(frozen=True)
class Check:
    name: str
    needed_for: str
    ok: bool
    found: str | None
    remedy: str | None


def examine() -> list[Check]:
    return [
        _compiler("gcc", "extracting C", "gcc"),
        _compiler("g++", "extracting C++", "g++"),
        _compiler("riscv64-linux-gnu-gcc", "building for the simulator", "gcc-riscv64-linux-gnu"),
        _java(),
        _check(
            "GraphFrames JAR",
            "extract, select",
            jars.GRAPHFRAMES.packages[0] if jars.GRAPHFRAMES.cached() else None,
            "python -m archml.infra.jars",
        ),
        _extension("cfg", "extract, select, predict"),
        _extension("mining", "mine, train, select, predict"),
        _extension("selection", "train, select, predict"),
        _extension("simulator", "simulate, explore"),
    ]


def _check(name: str, needed_for: str, found: str | None, remedy: str, fits: bool = True) -> Check:
    ok = bool(found) and fits
    return Check(name, needed_for, ok, found, None if ok else remedy)


def _first_line(program: str) -> str | None:
    if not shutil.which(program):
        return None
    return processes.run([program, "--version"]).stdout.decode(errors="replace").partition("\n")[0]


def _compiler(program: str, needed_for: str, package: str) -> Check:
    return _check(program, needed_for, _first_line(program), f"sudo apt install {package}")


def _java() -> Check:
    home = os.environ.get("JAVA_HOME")
    found = _first_line(str(Path(home, "bin", "java")) if home else "java")
    release = re.search(r"\d+", found or "")
    remedy = "sudo apt install openjdk-17-jre-headless" + (", and unset JAVA_HOME" if home else "")
    fits = release is not None and int(release[0]) in _JAVA_RELEASES
    return _check("Java 17 or 21", "Spark", found, remedy, fits)


def _extension(package: str, needed_for: str) -> Check:
    try:
        import_module(f"archml.{package}._native")
        found = "built"
    except ImportError:
        found = None
    return _check(f"{package} extension", needed_for, found, "make native")
