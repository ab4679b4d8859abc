"""A fitted model of one or more responses, which takes points in the user's own units."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from archml.doe.space import Space
from archml.errors import InputError
from archml.io import filesystem, outputs
from archml.io.filesystem import AnyPath
from archml.io.ownership import is_report
from archml.io.results import REPORT, RunRecord, SavedResult
from archml.io.tables import Table
from archml.models import points as user_points
from archml.models import stored
from archml.models.blend import BlendRegressor
from archml.models.explored import is_explored
from archml.models.factors import Factor, code_points, factors_of_space
from archml.models.gp import GaussianProcessRegressor
from archml.progress import how_far, step

Points: TypeAlias = pd.DataFrame | AnyPath | Table

MAX_POINTS = 5000
MAX_COLUMNS = 500
_FEWEST_POINTS = 8
_ROWS_AT_ONCE = 20_000
_ESTIMATE_COLUMNS = ["prediction", "spread", "low", "high", "outside", "unmeasured"]


@dataclass(frozen=True)
class ResponseModel(SavedResult):
    """Predicts responses at any points. `fit` and `explore` make one, and `load` reads one.

    Attributes:
        measured: The training points, as `combinations.measured_levels` gives them.
        tables: Its `scores`, `effects` and held-out `predictions`, each with a column `response`.
    """

    format = stored.MODEL
    copied = {REPORT: is_report}  # noqa: RUF012

    factors: list[Factor] = field(repr=False)
    blends: dict[str, BlendRegressor] = field(repr=False)
    space: Space | None = field(default=None, repr=False)
    measured: np.ndarray | None = field(default=None, repr=False)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)
    _files: dict[str, bytes] = field(default_factory=dict, repr=False)  # its report and points

    @property
    def responses(self) -> list[str]:
        """What it predicts. The first is the default."""
        return list(self.blends)

    @property
    def effects(self) -> pd.DataFrame:
        """Half of what each parameter, or pair, changes from its lowest level to its highest."""
        return self.tables["effects"]

    def predict(self, points: Points, response: str | None = None) -> np.ndarray:
        """Returns one prediction for each row of a DataFrame, or each point of a table's file.

        The points have a column for each parameter. Those that the model has no ground for are
        named in a warning.
        """
        table = user_points.table_of_points(points)
        return self.mean(self.checked(table)[0], response) if len(table) else np.empty(0)

    def estimate(self, points: Points, response: str | None = None) -> pd.DataFrame:
        """Returns each point's `prediction`, and the `low` and `high` ends of its 90% interval.

        `spread` is the standard deviation behind that interval. `outside` lists the parameters that
        are beyond the trained range, and `unmeasured` those whose values were never measured
        together. The result has the index of a DataFrame of points.
        """
        if not len(table := user_points.table_of_points(points)):
            return pd.DataFrame(columns=_ESTIMATE_COLUMNS)
        frame, doubts = self.checked(table)
        found = self.intervals(frame, response).join(doubts)
        return found.set_axis(points.index) if isinstance(points, pd.DataFrame) else found

    def checked(self, table: Table) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Returns a user's points in the model's units, and the doubts about each."""
        frame = user_points.points_frame(table, self.factors)
        outside = user_points.warn_outside(table, self.factors, frame)
        unmeasured = user_points.warn_unmeasured(table, self.factors, self.measured, frame)
        user_points.warn_forbidden(table, self.space, frame)
        if not is_explored(table):
            user_points.warn_unused(table, self.factors, self.responses)
        return frame, pd.DataFrame({"outside": outside, "unmeasured": unmeasured})

    def mean(self, frame: pd.DataFrame, response: str | None = None) -> np.ndarray:
        """As `predict`, for points that are in the model's units already."""
        return self._blend(response).predict(code_points(self.factors, frame))

    def intervals(self, frame: pd.DataFrame, response: str | None = None) -> pd.DataFrame:
        """The same with each prediction's `spread`, `low` and `high`."""
        blend = self._blend(response)

        def part(start: int) -> pd.DataFrame:
            return blend.intervals(code_points(self.factors, frame[start : start + _ROWS_AT_ONCE]))

        if len(frame) <= _ROWS_AT_ONCE:
            return part(0).set_axis(frame.index)
        parts, started = list[pd.DataFrame](), time.monotonic()
        pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        with step(f"Predicting {response or self.responses[0]}") as update, threadpool_limits(1):
            try:
                for each in pool.map(part, range(0, len(frame), _ROWS_AT_ONCE)):
                    parts.append(each)
                    update(how_far(sum(map(len, parts)), len(frame), time.monotonic() - started))
            finally:
                pool.shutdown(cancel_futures=True)
        return pd.concat(parts).set_axis(frame.index)

    def to_dict(self) -> dict[str, Any]:
        return {"response": self.responses[0]}

    def run_record(self) -> RunRecord:
        from archml.models.pyfunc import flavor

        return RunRecord(flavor=flavor(self))

    def write(self, output: outputs.Output) -> None:
        output.facts["responses"] = self.responses
        stored.write_parts(output.folder, (self.factors, self.blends, self.space, self.measured))
        for name, table in self.tables.items():
            table.to_parquet(output.folder / f"{name}.parquet", index=False)
        for name, content in self._files.items():
            (output.folder / name).write_bytes(content)

    @classmethod
    def read(cls, path: AnyPath) -> Self:
        folder = outputs.open_output(path, cls.format).folder
        tables = {file.stem: pd.read_parquet(file) for file in folder.glob("*.parquet")}
        # Where the subfolder has none, the files beside the manifest are the only ones.
        places = [(it, name) for it in (path, folder) for name in (REPORT, "points.csv")]
        found = ((name, filesystem.read(filesystem.join(it, name))) for it, name in places)
        files = {name: held.content for name, held in found if held}
        return cls(*stored.read_parts(path), tables, files)

    def _blend(self, response: str | None) -> BlendRegressor:
        name = response or self.responses[0]
        if name not in self.blends:
            raise InputError(f"The model predicts {', '.join(self.blends)}, not {name}. Pick one.")
        return self.blends[name]


def quick_model(train: pd.DataFrame, response: str, space: Space, seed: int = 0) -> ResponseModel:
    """One Gaussian process and no cross-validation, for loops that fit again and again."""
    factors = factors_of_space(space)
    process = GaussianProcessRegressor(0.5, components=3, warp=0.3, random_state=seed)
    process.fit(code_points(factors, train), train[response])
    return ResponseModel(factors, {response: BlendRegressor().adopt([process], np.ones(1))}, space)


def fewest_points(parameters: Space | list[Factor]) -> int:
    """A point for each main effect and the mean, and one to spare."""
    factors = factors_of_space(parameters) if isinstance(parameters, Space) else parameters
    contrasts = (len(f.levels) - 1 if f.categorical else len(f.levels) > 1 for f in factors)
    return max(_FEWEST_POINTS, sum(contrasts) + 2)


def check_size(source: str, points: int, factors: list[Factor]) -> None:
    if not factors:
        raise InputError(f"{source} has no parameter. Add a column for each, beside the response.")
    columns = sum(len(factor.levels) if factor.categorical else 1 for factor in factors)
    if points > MAX_POINTS or columns > MAX_COLUMNS:
        raise InputError(
            f"{source} has {points:,} points of {columns:,} parameters and categories; the limits "
            f"are {MAX_POINTS:,} and {MAX_COLUMNS}. Fit a random sample, or leave out columns."
        )
    if points < (fewest := fewest_points(factors)):
        raise InputError(
            f"{source} has too few points: {points}, where a model of these {len(factors)} "
            f"parameters needs at least {fewest}. Measure more points, or leave out parameters."
        )
