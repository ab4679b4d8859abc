"""What `tune` returns."""

import json
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from archml.io import outputs, s3_cache
from archml.io.filesystem import AnyPath
from archml.io.results import REPORT, Dataset, RunRecord, SavedResult
from archml.measurement.build.markers import PROFILE
from archml.measurement.work import Files
from archml.tuning.titles import FURTHER, TOOLS

_PROFILES = {"with_profile": "profile", "with_clang": "clang-profile"}  # the answers' folders
_METRICS = ("predicted_speedup", "measured_speedup", "second_input_speedup", "measurements")
_PARAMETERS = ("objective", "machine", "compiler", "common_flags", "budget")


@dataclass(frozen=True)
class Tuning(SavedResult):
    """The flags that `tune` found. A gain is the baseline's figure over theirs.

    Attributes:
        details: All that `archml tune --json` prints, such as the Pareto `front`.
        trials: Each measured set of flags in order, with its gains or its failure.
        profile: The files of the profile that guided `with_profile`, by their names.
        clang_profile: The same for `with_clang`.
    """

    format = outputs.Format("tuning", 1)

    details: dict[str, Any]
    trials: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    programs: dict[str, Dataset] = field(default_factory=dict, repr=False)
    profile: dict[str, bytes] = field(default_factory=dict, repr=False)
    clang_profile: dict[str, bytes] = field(default_factory=dict, repr=False)

    @property
    def flags(self) -> list[str]:
        """The best build without a profile, or the baseline if nothing surely beat that."""
        return self.details["flags"]

    @property
    def measured_speedup(self) -> float | None:
        """From fresh runs, or None if the answer is a model's alone."""
        return self.details["measured_speedup"]

    @property
    def with_profile(self) -> dict[str, Any] | None:
        """The best build with a profile: its `flags`, `measured_speedup` and `steps`."""
        return self.details.get("with_profile")

    @property
    def with_clang(self) -> dict[str, Any] | None:
        """The same for clang, with its `compiler`, if it surely beats both other answers."""
        return self.details.get("with_clang")

    @property
    def verified(self) -> bool:
        """False for a model's prediction, and for the best so far after an interrupt."""
        return self.details["verified"]

    @property
    def verdict(self) -> str:
        """The answer in a sentence."""
        return self.details["verdict"]

    def to_dict(self) -> dict[str, Any]:
        return self.details

    def run_record(self) -> RunRecord:
        parameters = {name: self.details[name] for name in _PARAMETERS}
        metrics = {name: self.details.get(name) for name in _METRICS}
        parameters["flags"] = shlex.join(self.flags)
        for key in _PROFILES:
            if answer := self.details.get(key):
                parameters[f"flags_{key}"] = shlex.join(answer["flags"])
                metrics[f"speedup_{key}"] = answer["measured_speedup"]
        parameters |= {name: self.details.get(name) for name in ("time_limit", "clock")}
        tags = {"machine": self.details["machine"]}
        return RunRecord(parameters, metrics, self.programs, tags=tags)

    def write(self, output: outputs.Output) -> None:
        from archml.reports.tuning import write_tuning_report  # Matplotlib is slow to import.

        for name, files in zip(_PROFILES.values(), (self.profile, self.clang_profile), strict=True):
            Files(files).write(output.folder / name)
        _name_profiles(self.details, output.folder)
        (output.folder / "result.json").write_text(json.dumps(self.details, indent=1))
        self.trials.to_parquet(output.folder / "trials.parquet", index=False)
        if "budget" in self.details:  # A model's answer alone has no search to show.
            write_tuning_report(
                output.folder / REPORT,
                ", ".join(self.programs),
                self.details,
                self.trials,
                tools=TOOLS,
                further=FURTHER,
            )

    @classmethod
    def read(cls, path: AnyPath) -> Self:
        folder = outputs.open_output(path, cls.format).folder
        details = json.loads((folder / "result.json").read_bytes())
        _name_profiles(details, folder)  # The output may have been moved.
        guided, clang = (_files_in(folder / name) for name in _PROFILES.values())
        return cls(details, pd.read_parquet(folder / "trials.parquet"), {}, guided, clang)


def _name_profiles(details: dict[str, Any], folder: Path) -> None:
    for key, name in _PROFILES.items():
        if details.get(key) and PROFILE in details[key]["flags"]:
            details[key]["profile"] = s3_cache.shown(folder / name)


def _files_in(folder: Path) -> dict[str, bytes]:
    files = filter(Path.is_file, folder.rglob("*"))
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}
