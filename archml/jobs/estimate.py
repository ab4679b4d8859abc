"""The job `estimate`: a stored model's predictions, with intervals, at the user's points."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import archml
from archml.errors import InputError
from archml.jobs.options import Model, Option, PathOrObject

if TYPE_CHECKING:
    import pandas as pd

_LARGER = 16  # times the limits of other tables
_HEADER = re.compile(rb'.*_high"?,outside_range(,unmeasured)?\n')


def estimate(
    points: Annotated[PathOrObject, Option("A table with a column for each parameter.")],
    *,
    model: Model,
    out: Annotated[str | None, Option("Write the points and predictions as CSV.", "FILE")] = None,
) -> dict[str, Any]:
    """Predict the response at any points, with 90% intervals."""
    import pandas as pd

    from archml.io import ownership
    from archml.io.table_files import limits_raised
    from archml.io.tables import csv_bytes, read_table
    from archml.models.blend import CONFIDENCE
    from archml.progress import step
    from archml.tracking import loaded_model

    with step("Reading the points"), limits_raised(_LARGER):
        table = read_table(points)
    if out:
        _check_output(out, table.path)
    with step("Loading the model"):
        model = loaded_model(model, archml.ResponseModel)
    with step(f"Checking {len(table):,} points"):
        frame, doubts = model.checked(table)
        given = pd.DataFrame({name: table.texts(name, missing_ok=True) for name in table.columns})
    found = {it: model.intervals(frame, it).drop(columns="spread") for it in model.responses}
    if out:
        with step(f"Writing {out}"):
            written = given.drop(columns=["outside_range", "unmeasured"], errors="ignore")
            for name, estimates in found.items():
                written = written.join(estimates.add_prefix(f"{name}_"), lsuffix="_given")
            written = written.join(
                doubts.map(" ".join).rename(columns={"outside": "outside_range"})
            )
            ownership.write(out, csv_bytes(written), _is_table_of_estimates)

    def predictions() -> Iterator[dict[str, Any]]:
        """Made only if they are read, since they take more memory than all the rest."""
        for name, estimates in found.items():
            rows = zip(table.lines, _records(given), _records(estimates.join(doubts)), strict=True)
            for line, point, record in rows:
                yield {"line": line, "point": point, "response": name, **record}

    return {"confidence": CONFIDENCE, "points": len(table), "predictions": predictions()}


def _records(frame: "pd.DataFrame") -> Iterator[dict[str, Any]]:
    names = list(frame.columns)
    return (dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None))


def _check_output(out: str, points: str) -> None:
    from archml.io import filesystem, ownership

    if filesystem.same_file(out, points):
        raise InputError(f"{out} holds the points, and would be overwritten. Name another file.")
    ownership.check(out, _is_table_of_estimates)
    # archml's other files, such as the points of `explore`, cost measurements.
    if (held := filesystem.read(out)) and held.content and not _is_table_of_estimates(held.content):
        raise InputError(f"{out} holds no estimates, so it is not replaced. Name another file.")


def _is_table_of_estimates(content: bytes) -> bool:
    return bool(_HEADER.match(content))
