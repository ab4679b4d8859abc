"""A search's answer as plain data. Every point in it was measured."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from archml.exploration.changes import Changes
from archml.exploration.samples import NoAnswer
from archml.io.numerals import amount, signed
from archml.measurement.study_programs import Programs
from archml.models.factors import factors_of_space
from archml.models.scores import percent_error
from archml.optimization.fronts import knee
from archml.optimization.goals import Goals
from archml.optimization.measured import Measured
from archml.optimization.search import Search

_FOLDS, _FEWEST_FOR_MODELS, _FEW_FLAGS = 5, 10, 8


def summary(measured: Measured, search: Search, gains: dict[str, Any] | None) -> dict[str, Any]:
    """Raises NoAnswer if no point works and meets the requirements."""
    programs, goals = measured.programs, measured.goals
    if not len(front := goals.front(measured.table)):
        raise NoAnswer(_why_none(measured), measured.table)
    entries = [_entry(programs, front.loc[[row]]) for row in front.index]
    answer = {
        "objectives": list(map(str, goals.objectives)),
        "require": list(map(str, goals.requirements)),
        "responses": goals.responses,
        "front": entries,
        "best": entries[0],
        "knee": entries[knee(goals.costs(front))] if len(front) > 2 else None,
        "programs": programs.weights,
        "flag_gains": gains,
        "changes": [],
        "model": None,
    }
    if len(measured.working) >= _FEWEST_FOR_MODELS:
        answer |= {"changes": _changes(measured, search, front), "model": _errors(measured, search)}
    return {"verdict": _verdict(answer, goals, len(measured))} | answer


def nearest(programs: Programs, goals: Goals, table: pd.DataFrame) -> str:
    """Returns how near the best of these points comes to the requirements that they have."""
    row = table.iloc[[goals.excess(table).argmin()]]
    missed = [
        f"{each.response} {value[0]:.4g}, which misses `{each}` by {each.excess(value)[0]:.1%}"
        for each in goals.requirements
        if each.response in row and not each.holds(value := row[each.response].to_numpy(float))
    ]
    factors = factors_of_space(programs.space)
    at = ", ".join(f"{it.name}={it.text(row[it.name].iloc[0])}" for it in factors)
    return f"The nearest has {', and '.join(missed)}. It is {at}."


def _why_none(measured: Measured) -> str:
    origin, count = measured.programs.study.origin, len(measured)
    if not len(measured.working):
        return (
            f"{origin}: all {count} points failed. The first: {measured.table['detail'].iloc[0]}. "
            "Mend that, or raise the budget if most of the space is meant to fail."
        )
    return (
        f"{origin}: none of the {count} measured points meets the requirements. "
        f"{nearest(measured.programs, measured.goals, measured.working)} Loosen them, widen the "
        "space, or raise the budget."
    )


def _entry(programs: Programs, row: pd.DataFrame) -> dict[str, Any]:
    [point] = programs.space.values(programs.space.indices(row))
    responses = {name: float(row[name].iloc[0]) for name in programs.offered(row)}
    flags = {"flags": programs.flags(point)} if programs.first.varies_flags else {}
    return {"point": point, "responses": responses, **flags, "row": int(row.index[0])}


def _changes(measured: Measured, search: Search, front: pd.DataFrame) -> list[dict[str, Any]]:
    """Returns the steps away from the best point. Of many flags, none is told apart."""
    programs, beliefs = measured.programs, search.beliefs(measured.points, measured.table)
    is_flag = [bool(each.flag) for each in programs.space.parameters.values()]
    parameters = [at for at, flag in enumerate(is_flag) if not flag or sum(is_flag) <= _FEW_FLAGS]
    known, asked = programs.known_names, measured.goals.responses
    modelled = [name for name in asked if name not in known]
    modelled += programs.parts(modelled[0]) if modelled else ()
    models = {name: partial(beliefs.value, name) for name in modelled}
    varied = [name for name in known if measured.working[name].nunique() > 1]
    changes = Changes(programs, measured.working, models, [*dict.fromkeys([*asked, *varied])])
    return changes.around(programs.space.indices(front)[0], parameters)


def _errors(measured: Measured, search: Search) -> dict[str, Any] | None:
    """Returns the cross-validated error of the first response's model, beside the mean's."""
    known, table = measured.programs.known_names, measured.working
    if not (response := next((it for it in measured.goals.responses if it not in known), None)):
        return None
    points, values = measured.programs.space.indices(table), table[response].to_numpy(float)
    predicted, means = np.zeros((2, len(table)))
    for fold in range(_FOLDS):
        held = np.arange(len(table)) % _FOLDS == fold
        predicted[held] = search.beliefs(points[~held], table[~held]).value(response, points[held])
        means[held] = values[~held].mean()
    return {
        "response": response,
        "cv_error_percent": percent_error(values, predicted),
        "baseline_error_percent": percent_error(values, means),
    }


def _verdict(answer: dict[str, Any], goals: Goals, count: int) -> str:
    def figures(entry: dict[str, Any]) -> str:
        return ", ".join(f"{name} {amount(entry['responses'][name])}" for name in goals.responses)

    first, within = goals.objectives[0], " and ".join(answer["require"])
    best = f"The best in {first.response}" + f" with {within}" * bool(within)
    sentences = [f"{best} has {figures(answer['best'])}."]
    if len(goals.objectives) > 1:
        sentences.append(f"Of {count} measured points, the front has {len(answer['front'])}.")
    if bend := answer["knee"]:
        sentences.append(f"Its knee has {figures(bend)}.")
    if (gains := answer["flag_gains"]) and gains["change_from_baseline"] is not None:
        baseline = " ".join(gains["baseline_flags"]) or "no flags"
        own = f"{signed(gains['change_from_baseline'])} against {baseline}"
        if len(gains["machines"]) > 1 and gains["change_from_common"] is not None:
            own += f", and {signed(gains['change_from_common'])} against one set for all machines"
        sentences.append(f"Flags for each machine change {gains['response']} by {own}.")
    return " ".join(sentences)
