"""A model as data: JSON that names its estimators, and their arrays in one .npz file."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from archml.doe.space import Space
from archml.errors import InputError
from archml.io.outputs import Format, open_output
from archml.models.blend import BlendRegressor, GeometricMean
from archml.models.factors import Factor
from archml.models.kinds import BEST, KINDS

MODEL = Format("response model", 1)

Parts = tuple[list[Factor], dict[str, BlendRegressor], Space | None, np.ndarray | None]

_ESTIMATORS: dict[str, Any] = {**KINDS, "geometric mean": GeometricMean, BEST: BlendRegressor}
_DAMAGE = (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile, zlib.error)


def write_parts(folder: Path, parts: Parts) -> None:
    """Fills the folder of an output that is being published as `MODEL`."""
    factors, blends, space, measured = parts
    arrays: dict[str, Any] = {}
    description = {
        "factors": [factor.model_dump() for factor in factors],
        "space": space.model_dump(mode="json") if space else None,
        "responses": {name: _encode(blend, arrays) for name, blend in blends.items()},
        "measured": _encode(measured, arrays),
    }
    (folder / "model.json").write_text(json.dumps(description, indent=1))
    np.savez_compressed(folder / "arrays.npz", **arrays)


def read_parts(path: str | Path) -> Parts:
    folder = open_output(path, MODEL).folder
    try:
        description = json.loads((folder / "model.json").read_bytes())
        with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
            blends = {name: _decode(it, arrays) for name, it in description["responses"].items()}
            measured = _decode(description.get("measured"), arrays)
        factors = [Factor.model_validate(factor) for factor in description["factors"]]
        space = description["space"] and Space.model_validate(description["space"])
    except _DAMAGE as e:
        raise InputError(f"{path} is a damaged model ({e}). Restore it, or fit again.") from None
    return factors, blends, space, measured


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[key := str(len(arrays))] = value
        return {"array": key}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    for kind, family in _ESTIMATORS.items():
        if isinstance(value, family):
            state = {name: _encode(item, arrays) for name, item in vars(value).items()}
            return {"estimator": kind, "state": state}
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, arrays: Any) -> Any:
    if isinstance(value, list):
        return [_decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    estimator = _ESTIMATORS[value["estimator"]]()
    vars(estimator).update({name: _decode(item, arrays) for name, item in value["state"].items()})
    return estimator
