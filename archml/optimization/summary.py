"""A search's answer as plain data. Every point in it was measured."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from archml.exploration.samples import NoAnswer
from archml.io.numerals import amount, signed
from archml.measurement.study_programs import Programs
from archml.models.factors import factors_of_space
from archml.optimization.fronts import knee
from archml.optimization.goals import Goals
from archml.optimization.measured import Measured
from archml.optimization.search import Search
from archml.optimization.steps import steps_from

_UNITS = {"area": " mm²", "energy": " J"}


def summary(measured: Measured, search: Search, gains: dict[str, Any] | None) -> dict[str, Any]:
    """Raises NoAnswer if no point works and meets the requirements."""
    programs, goals = measured.programs, measured.goals
    if not len(front := goals.front(measured.table)):
        raise NoAnswer(_why_none(measured), measured.table)
    entries = [_entry(programs, front.loc[[row]]) for row in front.index]
    bend = knee(goals.costs(front))
    answer = {
        "objectives": list(map(str, goals.objectives)),
        "require": list(map(str, goals.requirements)),
        "responses": goals.responses,
        "front": entries,
        "best": entries[0],
        "knee": None if bend is None else entries[bend],
        "programs": programs.weights,
        "flag_gains": gains,
    }
    answer |= steps_from(programs.space.indices(front)[0], measured, search)
    units = _UNITS if programs.backend.runs_binaries else {}
    return {"verdict": _verdict(answer, goals, len(measured), units)} | answer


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


def _verdict(answer: dict[str, Any], goals: Goals, count: int, units: Mapping[str, str]) -> str:
    def figures(entry: dict[str, Any]) -> str:
        own = entry["responses"]
        return ", ".join(f"{it} {amount(own[it])}{units.get(it, '')}" for it in goals.responses)

    first, within = goals.objectives[0], " and ".join(answer["require"])
    best = f"The best in {first.response}" + f" with {within}" * bool(within)
    sentences = [f"{best} has {figures(answer['best'])}."]
    if len(goals.objectives) > 1:
        sentences.append(f"Of {count} measured points, the front has {len(answer['front'])}.")
    if bend := answer["knee"]:
        sentences.append(f"Its knee has {figures(bend)}.")
    elif len(answer["front"]) > 2:
        sentences.append("It has no knee.")
    if (gains := answer["flag_gains"]) and gains["change_from_baseline"] is not None:
        baseline = " ".join(gains["baseline_flags"]) or "no flags"
        own = f"{signed(gains['change_from_baseline'])} against {baseline}"
        if len(gains["machines"]) > 1 and gains["change_from_common"] is not None:
            own += f", and {signed(gains['change_from_common'])} against one set for all machines"
        sentences.append(f"Flags for each machine change {gains['response']} by {own}.")
    return " ".join(sentences)
