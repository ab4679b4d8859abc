"""What one step away from a point would buy, and how far the search's models can be trusted."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from archml.exploration.changes import Changes
from archml.models.scores import percent_error
from archml.models.surrogate import Coding
from archml.optimization.measured import Measured
from archml.optimization.search import Search

_FOLDS, _NEAREST, _FEW_FLAGS = 5, 10, 8


def steps_from(point: np.ndarray, measured: Measured, search: Search) -> dict[str, Any]:
    """Returns the `changes`, and the error of the first response's `model` beside the mean's."""
    programs, table, asked = measured.programs, measured.working, measured.goals.responses
    modelled = [name for name in asked if name not in programs.known_names]
    if len(table) < _NEAREST or not modelled:
        return {"changes": [], "model": None}
    modelled += programs.parts(modelled[0])
    values, (predicted, means) = (
        table[modelled].to_numpy(float),
        _held_out(measured, search, modelled),
    )
    coding = Coding(programs.space)
    distances = np.linalg.norm(coding(programs.space.indices(table)) - coding(point[None]), axis=1)
    near = np.argsort(distances, kind="stable")[:_NEAREST]
    sizes = np.abs(values[near]).mean(axis=0).clip(1e-300)
    errors = dict(zip(modelled, np.abs(predicted - values)[near].mean(axis=0) / sizes, strict=True))

    beliefs = search.beliefs(measured.points, measured.table)
    models = {name: partial(beliefs.value, name) for name in modelled}
    changes = Changes(programs, table, models, asked, beliefs.works)
    # Of many flags, none can be told apart.
    is_flag = programs.space.is_flag
    stepped = [at for at, flag in enumerate(is_flag) if not flag or sum(is_flag) <= _FEW_FLAGS]
    model = {
        "response": modelled[0],
        "cv_error_percent": percent_error(values[:, 0], predicted[:, 0]),
        "baseline_error_percent": percent_error(values[:, 0], means[:, 0]),
    }
    return {"changes": changes.around(point, stepped, errors), "model": model}


def _held_out(measured: Measured, search: Search, responses: Sequence[str]) -> np.ndarray:
    """Returns the models' predictions of each working point without its fold, and the mean's."""
    table = measured.working
    points, found = (
        measured.programs.space.indices(table),
        np.zeros((2, len(table), len(responses))),
    )
    for fold in range(_FOLDS):
        held = np.arange(len(table)) % _FOLDS == fold
        beliefs = search.beliefs(points[~held], table[~held])
        for column, name in enumerate(responses):
            found[0, held, column] = beliefs.value(name, points[held])
            found[1, held, column] = table[name][~held].mean()
    return found
