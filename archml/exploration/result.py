"""What `explore` returns."""

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from archml.exploration.samples import POINTS_FILE, is_table_of_points
from archml.io import outputs
from archml.io.results import RunRecord
from archml.io.tables import write_csv
from archml.measurement.study_programs import Programs
from archml.models.fitting import Fit


@dataclass(frozen=True, kw_only=True)
class Exploration(Fit):
    """The model that `explore` fitted, with the points that it measured.

    Attributes:
        points: A row for each point, with its responses or the cause of its failure.
        rounds: The size of the design after each round, and a quick model's test error.
        failures: For each cause, how many points it struck, and the first of them.
        resumed: Whether native times of an interrupted call were reused.
    """

    copied = {**Fit.copied, POINTS_FILE: is_table_of_points}  # noqa: RUF012

    points: pd.DataFrame = field(repr=False)
    rounds: list[dict[str, Any]]
    failures: list[dict[str, Any]]
    resumed: bool
    programs: Programs = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        own = {"rounds": self.rounds, "failures": self.failures, "resumed": self.resumed}
        target = self.programs.study.target_error_percent
        study = {"target_error_percent": target, "ignored_flags": self.programs.first.ignored}
        suite = {"changes": list(self.changes), "programs": self.programs.weights}
        return super().to_dict() | own | study | suite

    def run_record(self) -> RunRecord:
        record, described = super().run_record(), self.programs.run_record(self.points)
        parameters = {**record.parameters, **described.parameters}
        tags = {**record.tags, **described.tags}
        return replace(record, parameters=parameters, tags=tags, tables=described.tables)

    def write(self, output: outputs.Output) -> None:
        super().write(output)
        write_csv(output.folder / POINTS_FILE, self.points)
