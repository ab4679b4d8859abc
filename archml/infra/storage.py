"""Versioned outputs that appear whole or not at all.

An output is a folder. Its files are written under a fresh subfolder, and the manifest that names
this subfolder is written last. Readers trust the manifest alone.
"""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from archml.infra.errors import InputError

MANIFEST = "archml.json"


@dataclass(frozen=True)
class Format:
    """A kind of stored output, and the newest version of it that this release knows."""

    name: str
    version: int


@dataclass(frozen=True)
class Output:
    """The folder that holds an output's files, and the small facts kept in its manifest."""

    folder: Path
    version: int
    facts: dict[str, Any] = field(default_factory=dict)


class _Manifest(BaseModel):
    format: str
    version: int
    data: str = Field(pattern=r"^data-\w+$")
    facts: dict[str, Any]


def is_output(path: str | Path) -> bool:
    return Path(path, MANIFEST).is_file()


def check_writable(path: str | Path, kind: Format) -> None:
    """Refuse, before any work is paid for, a place that `publish` would refuse."""
    if "://" in str(path):
        raise InputError(f"{path}: outputs go to a folder of this machine; give a local path.")
    if is_output(path) and (found := _read_manifest(path).format) != kind.name:
        raise InputError(f"{path} holds {found}, not {kind.name}. Choose another folder.")
    root = Path(path).absolute()
    nearest = next(each for each in (root, *root.parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise InputError(f"{nearest} is not a folder that can be written to. Choose another --out.")


@contextmanager
def publish(path: str | Path, kind: Format) -> Iterator[Output]:
    """Yield an empty output to fill. On success it replaces the one at `path`, if any."""
    check_writable(path, kind)
    root = Path(path).absolute()
    draft = Output(root / f"data-{uuid.uuid4().hex[:12]}", kind.version)
    is_new = not root.exists()
    draft.folder.mkdir(parents=True)
    try:
        yield draft
        replaced = _read_manifest(root).data if is_output(root) else None
        manifest = _Manifest(
            format=kind.name, version=kind.version, data=draft.folder.name, facts=draft.facts
        )
        write_atomically(root / MANIFEST, manifest.model_dump_json(indent=1).encode())
    except BaseException:
        shutil.rmtree(draft.folder, ignore_errors=True)
        if is_new:
            with suppress(OSError):  # another run has written there meanwhile
                root.rmdir()
        raise
    if replaced:
        shutil.rmtree(root / replaced, ignore_errors=True)


def open_output(path: str | Path, kind: Format) -> Output:
    """The published output at `path`, if it is of this kind and no newer than this release."""
    if not is_output(path):
        raise InputError(
            f"{path} holds no finished {kind.name}: it has no {MANIFEST}. "
            "Give the folder that was passed to --out."
        )
    manifest = _read_manifest(path)
    if manifest.format != kind.name:
        raise InputError(f"{path} holds {manifest.format}, but {kind.name} is needed here.")
    if manifest.version > kind.version:
        raise InputError(
            f"{path} is version {manifest.version} of the {kind.name} format, and this release "
            f"reads up to version {kind.version}. Upgrade archml."
        )
    folder = Path(path, manifest.data).absolute()
    if not folder.is_dir():
        raise InputError(f"{path} lacks its subfolder {manifest.data}. Copy the whole folder.")
    return Output(folder, manifest.version, manifest.facts)


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def digest(value: Any) -> str:
    """A hash of JSON-like data that does not depend on the order of keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _read_manifest(path: str | Path) -> _Manifest:
    file = Path(path, MANIFEST)
    try:
        return _Manifest.model_validate_json(file.read_bytes())
    except ValidationError as error:
        raise InputError(
            f"{file} is damaged ({error.errors()[0]['msg']}). Restore it, or use another folder."
        ) from None
