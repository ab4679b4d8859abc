"""From tables of measured points to what a model may learn from and be tested on."""

from typing import Any

import pandas as pd

from archml.errors import InputError
from archml.io import filesystem, ownership
from archml.io.filesystem import AnyPath
from archml.io.tables import csv_bytes
from archml.progress import warn

POINTS_FILE = "points.csv"


def is_table_of_points(content: bytes) -> bool:
    return content.partition(b"\n")[0].endswith(b",failure,detail,role")


class NoAnswer(InputError):
    """The points were measured, but give no result. `points` has them all, with their failures."""

    def __init__(self, message: str, points: pd.DataFrame) -> None:
        super().__init__(message)
        self.points = points

    def save(self, folder: AnyPath) -> str:
        """Writes the points where a result would have them, and returns the file."""
        file = filesystem.join(folder, POINTS_FILE)
        ownership.write(file, csv_bytes(self.points), is_table_of_points)
        return file


def usable(
    design: pd.DataFrame, test: pd.DataFrame, parameters: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Without failures, replicates, and test points that the design has too.

    The simulator repeats to the cycle, so a point met twice would be predicted from itself.
    """
    both = pd.concat({"train": design, "test": test})
    kept = both[both["failure"] == ""].drop_duplicates(parameters)
    role = kept.index.get_level_values(0)
    return kept[role == "train"].reset_index(drop=True), kept[role == "test"].reset_index(drop=True)


def failing_levels(points: pd.DataFrame, parameters: list[str]) -> list[tuple[str, Any]]:
    """Returns each parameter and level at which all points failed, if they are more than one."""
    fails = points["failure"] != ""
    levels = ((name, at, own) for name in parameters for at, own in fails.groupby(points[name]))
    return [(name, level) for name, level, own in levels if len(own) > 1 and own.all()]


def warn_of_failures(failures: list[dict[str, Any]]) -> None:
    for failed in failures:
        at = ", ".join(f"{name}={level}" for name, level in failed["at"].items())
        warn(
            f"{failed['points']} point{'s' * (failed['points'] > 1)} failed ({failed['cause']}), "
            f"which the result leaves out. The first is {at}: {failed['example']}"
        )


def failure_summary(points: pd.DataFrame, parameters: list[str]) -> list[dict[str, Any]]:
    """For each cause, how many points it struck, and the first of them with its detail."""
    return [
        {
            "cause": cause,
            "points": len(struck),
            "example": struck["detail"].iloc[0],
            "at": struck[parameters].to_dict("records")[0],
        }
        for cause, struck in points[points["failure"] != ""].groupby("failure")
    ]
