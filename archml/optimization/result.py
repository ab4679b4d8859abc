"""What `optimize` returns."""

import json
import shlex
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd
import yaml

from archml.exploration.samples import POINTS_FILE, is_table_of_points
from archml.io import outputs
from archml.io.filesystem import AnyPath
from archml.io.ownership import is_report
from archml.io.results import REPORT, Dataset, RunRecord, SavedResult, metric_name
from archml.io.tables import write_csv
from archml.measurement.study_programs import Programs
from archml.models.explored import NOTES
from archml.models.factors import factors_of_space
from archml.simulator.machine_files import FILE_VERSION

MACHINE_FILES = {"best": "machine.yaml", "knee": "knee.yaml"}

_HEADER = "# From archml optimize"


def _is_machine_file(content: bytes) -> bool:
    return content.startswith(_HEADER.encode())


@dataclass(frozen=True)
class Optimization(SavedResult):
    """The points that `optimize` found. Each has its `point` and its measured `responses`.

    Attributes:
        details: All that `archml optimize --json` prints.
        points: A row for each measured point, with its responses or the cause of its failure.
        machine_files: The text of the file for the best machine and for the knee, by its name.
    """

    format = outputs.Format("optimization", 1)
    copied = {  # noqa: RUF012
        REPORT: is_report,
        POINTS_FILE: is_table_of_points,
        **dict.fromkeys(MACHINE_FILES.values(), _is_machine_file),
    }

    details: dict[str, Any] = field(repr=False)
    points: pd.DataFrame = field(repr=False)
    machine_files: dict[str, str] = field(default_factory=dict, repr=False)
    record: RunRecord = field(default_factory=RunRecord, repr=False)

    @classmethod
    def of(cls, programs: Programs, details: dict[str, Any], points: pd.DataFrame) -> Self:
        factors = factors_of_space(programs.space)
        compared = details["flag_gains"]["machines"] if details["flag_gains"] else []
        for entry in (*details["front"], *compared):
            point = entry.get("point") or entry["machine"]
            entry["labels"] = {
                it.name: it.text(point[it.name]) for it in factors if it.name in point
            }
        named = programs.space.parameters.items()
        hardware = [name for name, each in named if not each.flag]
        study = {"title": programs.study.title, "subject": programs.subject(), "hardware": hardware}
        base = {"machine": programs.study.machine if programs.backend.machine({}) else None}
        answers = {file: details[key] for key, file in MACHINE_FILES.items() if details[key]}
        files = {file: _machine_file(programs, it) for file, it in answers.items() if hardware}
        datasets = {
            it.name: Dataset(
                outputs.digest([it.harness.program.digest, it.harness.workload.digest])
            )
            for it in programs.experiments
        }
        record = replace(programs.run_record(points), datasets=datasets)
        return cls(details | study | base, points, files, record)

    @property
    def front(self) -> list[dict[str, Any]]:
        """Those that meet the requirements, and that no other beats in all objectives."""
        return self.details["front"]

    @property
    def best(self) -> dict[str, Any]:
        """The point of the front that is best in the first objective."""
        return self.details["best"]

    @property
    def knee(self) -> dict[str, Any] | None:
        """Where the front bends, if it does."""
        return self.details["knee"]

    @property
    def verdict(self) -> str:
        """The answer in a few sentences."""
        return self.details["verdict"]

    def to_dict(self) -> dict[str, Any]:
        return self.details

    def run_record(self) -> RunRecord:
        details, record = self.details, self.record
        parameters = {key: ", ".join(details[key]) or None for key in ("objectives", "require")}
        parameters |= {"budget": details["budget"], "best": json.dumps(self.best["point"])}
        metrics = {"measurements": details["measurements"], "front_points": len(self.front)}
        for name in details["responses"]:
            metrics[f"best.{metric_name(name)}"] = self.best["responses"][name]
        tables = {**record.tables, "front": self._front_table}
        return replace(
            record, parameters={**record.parameters, **parameters}, metrics=metrics, tables=tables
        )

    def write(self, output: outputs.Output) -> None:
        from archml.reports.front import write_front_report  # Matplotlib is slow to import.

        (output.folder / "result.json").write_text(json.dumps(self.details, indent=1))
        self.points.to_parquet(output.folder / "points.parquet", index=False)
        write_csv(output.folder / POINTS_FILE, self.points)
        write_csv(output.folder / "front.csv", self._front_table)
        for name, text in self.machine_files.items():
            (output.folder / name).write_text(text, "utf-8")
        write_front_report(output.folder / REPORT, self.details, self.points)

    @classmethod
    def read(cls, path: AnyPath) -> Self:
        folder = outputs.open_output(path, cls.format).folder
        details = json.loads((folder / "result.json").read_bytes())
        files = {file.name: file.read_text("utf-8") for file in folder.glob("*.yaml")}
        return cls(details, pd.read_parquet(folder / "points.parquet"), files)

    @property
    def _front_table(self) -> pd.DataFrame:
        rows = self.points.iloc[[each["row"] for each in self.front]]
        return rows.drop(columns=list(NOTES))


def _machine_file(programs: Programs, entry: dict[str, Any]) -> str:
    """A command's machine is its parameters alone."""
    machine = dict(programs.backend.machine(programs.space.settings(entry["point"])))
    version = {"version": FILE_VERSION} if programs.backend.runs_binaries else {}
    flags = f". Its flags: {shlex.join(entry['flags'])}" if entry.get("flags") else ""
    comment = " ".join(f"{_HEADER}{flags}".split())
    return f"{comment}\n{yaml.safe_dump(version | machine, sort_keys=False)}"
