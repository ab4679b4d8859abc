"""The points that a search has measured so far."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from archml.errors import InputError, did_you_mean
from archml.measurement.dispatch import MeasureAll
from archml.measurement.study_programs import Programs, joined_tables
from archml.optimization.goals import Goals


@dataclass
class Measured:
    """Row i of `table` is that of point i. Its `role` is why it was measured."""

    programs: Programs
    goals: Goals
    measure_all: MeasureAll
    table: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def points(self) -> np.ndarray:
        return self.programs.space.indices(self.table)

    @property
    def working(self) -> pd.DataFrame:
        return self.table[self.table["failure"] == ""]

    def add(self, points: np.ndarray, role: str) -> None:
        programs, values = self.programs, self.programs.space.values(points)
        if not (programs.backend.runs_binaries or (len(self) and len(self.working))):
            offered = programs.offered(programs.table(values, self.measure_all))
            self.goals = self.goals.named(lambda name, key: self._printed(name, key, offered))
        new = programs.table(values, self.measure_all, self.goals.responses).assign(role=role)
        self.table = joined_tables([self.table, new]) if len(self) else new

    def _printed(self, name: str, key: str, offered: list[str]) -> str:
        """A name that the command has not printed is refused only if it looks misspelt.

        Other points may yet have it.
        """
        try:
            return self.programs.response(name, key, offered)
        except InputError:
            if did_you_mean(name, set(offered) - set(self.goals.responses)):
                raise
            return name
