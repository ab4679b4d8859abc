"""What a job gave, without what may differ between two right runs: places, ids and times."""

import io
import json
from typing import Any

import numpy as np
import pandas as pd

from archml.io import filesystem, outputs

_INCIDENTAL = {
    *("out", "report", "run_id", "model_uri", "champion_uri", "points_file", "profile"),
    *("machine_file", "knee_file", "seconds", "search_seconds"),
}


def printed(result: Any) -> Any:
    if isinstance(result, dict):
        return {key: printed(value) for key, value in result.items() if key not in _INCIDENTAL}
    return list(map(printed, result)) if isinstance(result, list) else result


def stored(out: str) -> dict[str, str]:
    """A digest of each file of the published output, and of its points.csv."""
    data = json.loads(filesystem.read(filesystem.join(out, outputs.MANIFEST)).content)["data"]
    files = {
        name: filesystem.join(out, data, name)
        for name in filesystem.listing(filesystem.join(out, data))
    }
    files["points.csv"] = filesystem.join(out, "points.csv")
    # gcc stamps each profile with the time of its build.
    wanted = (name for name in files if name != "report.html" and "profile/" not in name)
    held = {name: filesystem.read(files[name]) for name in wanted}
    return {name: outputs.digest(_values(name, it.content)) for name, it in held.items() if it}


def _values(name: str, content: bytes) -> Any:
    if name.endswith(".json"):
        return printed(json.loads(content))
    if name.endswith(".parquet"):
        table = pd.read_parquet(io.BytesIO(content))
        return table.drop(columns=_INCIDENTAL, errors="ignore").to_json(double_precision=15)
    if name.endswith(".npz"):
        return {key: array.tolist() for key, array in np.load(io.BytesIO(content)).items()}
    return content.decode()
