"""What every result has in common: how it is saved, summarised and described to MLflow."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from archml.io import filesystem, outputs, ownership
from archml.io.filesystem import AnyPath

REPORT = "report.html"

_LONGEST_NAME = 200


def metric_name(response: str) -> str:
    """A user's name may have signs that MLflow refuses in a metric's."""
    return re.sub(r"[^\w -]", "_", response)[:_LONGEST_NAME]


class Dataset(NamedTuple):
    digest: str
    context: str = "training"


class Flavor(NamedTuple):
    """How MLflow loads a model. A column's type is one that `tracking.runs` knows."""

    loader: str
    inputs: Mapping[str, str]
    outputs: Mapping[str, str]
    example: Any


@dataclass(frozen=True)
class RunRecord:
    """What an MLflow run holds of a result, beside its files."""

    parameters: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    datasets: Mapping[str, Dataset] = field(default_factory=dict)
    children: Sequence[tuple[str, "RunRecord"]] = ()
    flavor: Flavor | None = None
    tags: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, Any] = field(default_factory=dict)  # DataFrames, for MLflow's table view
    period: tuple[float, float] | None = None  # of a child's work, in seconds since the epoch


class SavedResult(ABC):
    """`copied` names the files of which a copy lies beside the manifest, at a fixed path."""

    format: ClassVar[outputs.Format]
    copied: ClassVar[Mapping[str, ownership.Recogniser | None]] = {}

    @abstractmethod
    def write(self, output: outputs.Output) -> None:
        """Fills an output that is about to be published, its report included."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Returns the result's figures as plain data."""

    @abstractmethod
    def run_record(self) -> RunRecord:
        """Returns what a job logs to MLflow."""

    @classmethod
    def check(cls, path: AnyPath) -> None:
        """Raises InputError for a path that `save` would refuse, so that no work is wasted."""
        outputs.check_writable(path, cls.format)
        for name, recognise in cls.copied.items():
            held = filesystem.read(copy := filesystem.join(path, name))
            if not (held and held.content == _published(path, cls.format, name)):
                ownership.check(copy, recognise)

    def save(self, path: AnyPath) -> outputs.Output:
        """Stores the result in a folder or under an s3:// prefix, whole or not at all.

        It replaces an earlier result of its kind, and no other file. `archml.load` reads it.
        """
        self.check(path)
        with outputs.publish(path, self.format) as output:
            self.write(output)
        for name in self.copied:
            if (output.folder / name).exists():
                ownership.replace(filesystem.join(path, name), (output.folder / name).read_bytes())
            else:
                filesystem.remove(filesystem.join(path, name))
        return output


def _published(path: AnyPath, kind: outputs.Format, name: str) -> bytes | None:
    if not outputs.is_output(path):
        return None
    held = filesystem.read(filesystem.join(path, outputs.read_manifest(path, kind).data, name))
    return held.content if held else None
