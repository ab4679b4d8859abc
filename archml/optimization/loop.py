"""`archml.optimize`: propose a batch, measure it, and again until the budget is spent."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from archml.doe.exchange import MAX_POINTS
from archml.errors import InputError, naming
from archml.exploration.samples import failure_summary, warn_of_failures
from archml.io.filesystem import AnyPath
from archml.io.numerals import amount
from archml.measurement.counters import STACK
from archml.measurement.dispatch import dispatcher
from archml.measurement.resuming import Resumption
from archml.measurement.store import default_store
from archml.measurement.study import Study
from archml.measurement.study_programs import Programs
from archml.optimization.flag_gains import flag_gains, reserved
from archml.optimization.goals import Goals
from archml.optimization.measured import Measured
from archml.optimization.result import Optimization
from archml.optimization.search import Search
from archml.optimization.summary import nearest, summary
from archml.progress import step, warn

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

DEFAULT_BUDGET = 100


def optimize(
    study: Study | AnyPath,
    *,
    budget: int | None = None,
    objective: str | Sequence[str] = (),
    require: str | Sequence[str] = (),
    gem5: AnyPath | None = None,
    seed: int = 0,
    spark: "SparkSession | None" = None,
) -> Optimization:
    """Returns the best measured points of a space: the Pareto front. Ctrl-C gives that so far.

    Args:
        study: A Study, or its file.
        budget, objective, require, gem5: These replace the study's own.
        seed: Of every random choice.
        spark: The session that simulates. The default is the running one, or a new one.
    """
    study = Study.of(study)
    if budget is None:
        budget = study.budget if "budget" in study.model_fields_set else DEFAULT_BUDGET
    if not 1 <= budget <= MAX_POINTS:
        raise InputError(f"`budget={budget}` is out of range. Give 1 to {MAX_POINTS:,}.")
    programs = Programs.of(study, default_store(), gem5)
    goals = _goals(programs, *([it] if isinstance(it, str) else it for it in (objective, require)))
    search = Search(programs.space, goals, seed, programs.known, programs.parts)
    _check_reach(programs, goals, search)
    gains, stopped = None, dict[str, Any]()
    with Resumption("optimize") as resumption:
        programs = programs.ready(resumption, [*goals.responses, *STACK])
        with dispatcher(programs.first.harness, spark, quiet=True) as measure_all:
            measured, kept = (
                Measured(programs, goals, measure_all),
                reserved(programs.space, budget),
            )
            try:
                with step(f"Searching {len(programs.space.names)} parameters") as update:
                    _search(search, measured, budget - kept, update)
                if kept and len(measured.working):
                    with (
                        step("Measuring the front's machines with fixed flags"),
                        threadpool_limits(1),
                    ):
                        beliefs = search.beliefs(measured.points, measured.table)
                        gains = flag_gains(measured, beliefs, kept)
            except KeyboardInterrupt:
                if not (len(measured) and measured.goals.are_met(measured.table).any()):
                    raise
                resumption.is_unfinished, stopped = True, {"interrupted": True}
    warn_of_failures(failures := failure_summary(measured.table, programs.space.names))
    with step("Finding what each parameter buys"), threadpool_limits(1):
        details = summary(measured, search, gains)
    if stopped:
        details["verdict"] = f"Interrupted, and the same command goes on. {details['verdict']}"
    details |= {"budget": budget, "measurements": len(measured), "failures": failures}
    details |= {"ignored_flags": programs.first.ignored, "resumed": resumption.resumed} | stopped
    return Optimization.of(programs, details, measured.table)


def _goals(programs: Programs, objectives: Sequence[str], required: Sequence[str]) -> Goals:
    """The default is the time, and the area too if the hardware varies."""
    study = programs.study
    with naming(study.origin):
        if not objectives and "objective" not in study.model_fields_set:
            if not programs.backend.runs_binaries:
                raise InputError("Say which of the command's responses to lower, as `objective`.")
            varies_hardware = not programs.space.is_flag.all()
            objectives = ["time", *programs.known_names * varies_hardware]
        goals = Goals.parse(objectives or study.objective, required or study.require)
    if not programs.backend.runs_binaries:
        return goals
    return goals.named(lambda name, key: programs.response(name, key, programs.offered()))


def _check_reach(programs: Programs, goals: Goals, search: Search) -> None:
    """Refuses a space in which no machine can be built, or is as small as required."""
    table = programs.space.table(search.nearest).join(programs.known(search.nearest))
    with naming(programs.study.origin):
        programs.first.configuration(programs.space.values(search.nearest)[0])
        given = [each for each in goals.requirements if each.response in programs.known_names]
        if not replace(goals, requirements=given).are_met(table.assign(failure="")).all():
            raise InputError(
                f"require: no machine of the space meets it. {nearest(programs, goals, table)} "
                f"What the space does not vary is as in {programs.study.machine}, and takes area "
                "too. Loosen it, widen the space, or give another `machine`."
            )


def _search(search: Search, measured: Measured, count: int, update: Callable[[str], None]) -> None:
    batch = measured.programs.study.batch
    update(f"the first points of {count}")
    points = search.first(batch)
    while len(points := points[: count - len(measured)]):
        is_first = not len(measured)
        measured.add(points, "search")
        search.goals = goals = measured.goals
        if is_first and not len(measured.working):
            warn(f"The first {len(points)} points failed: {measured.table['detail'].iloc[0]}")
        told = f"{len(measured)} of {count} measured"
        if len(front := goals.front(measured.table)):
            name = goals.objectives[0].response
            told += f", {len(front)} on the front, best {name} {amount(front[name].iloc[0])}"
        update(told)
        if len(measured) < count:
            points = search.next(measured.points, measured.table, batch)
