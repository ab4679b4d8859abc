"""Where archml keeps its own files, which is never the user's source tree."""

import os
import uuid
from datetime import datetime
from pathlib import Path


def home() -> Path:
    """The MLflow database, its artifacts, logs, and outputs that were given no --out."""
    return _created(Path(os.environ.get("ARCHML_HOME", "~/.archml")))


def cache(name: str) -> Path:
    """A folder of files that can be fetched or computed again."""
    return _created(Path(os.environ.get("ARCHML_CACHE", "~/.cache/archml"), name))


def default_output(command: str) -> Path:
    """A fresh name for the output of a command that was given no --out."""
    return home() / "outputs" / f"{command}-{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"


def _created(folder: Path) -> Path:
    folder = folder.expanduser().absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder
