"""Finds the graphs that a user names as GRAPHS."""

from pathlib import Path

from archml.cfg.schema import GRAPHS
from archml.cfg.sources import C_SUFFIXES, CPP_SUFFIXES
from archml.infra import storage
from archml.infra.errors import InputError


def check_graphs(path: str | Path) -> None:
    """Refuse a wrong path before Spark is started."""
    if storage.is_output(path):
        storage.open_output(path, GRAPHS)
    else:
        gspan_files(path)


def holds_graphs(folder: str | Path) -> bool:
    return storage.is_output(folder) or any(Path(folder).glob("*.gspan*"))


def gspan_files(path: str | Path) -> dict[str, Path]:
    """Program name to file, for one file of gSpan text or a folder of them."""
    path = Path(path).absolute()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    files = [path]
    if path.is_dir():
        files = [file for file in sorted(path.glob("[!.]*")) if file.is_file()]
        files = [file for file in files if ".gspan" in file.suffixes] or [
            file for file in files if file.suffix not in (".csv", ".md")
        ]
    if not files or any(file.suffix in C_SUFFIXES | CPP_SUFFIXES for file in files):
        raise InputError(
            f"{path} holds no graphs. Give gSpan text, or the folder that `archml extract` wrote."
        )
    programs: dict[str, Path] = {}
    for file in files:
        name = Path(file.name.removesuffix(".gz")).stem
        if programs.setdefault(name, file) != file:
            raise InputError(f"{programs[name]} and {file} are both named {name!r}. Rename one.")
    return programs
