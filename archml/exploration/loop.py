"""The paper's loop: design, measure, fit, test, and extend until the error or the budget is met."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from archml.doe.exchange import check_size
from archml.doe.parameter import Level
from archml.doe.terms import model_terms
from archml.errors import InputError, naming
from archml.exploration.changes import Changes
from archml.exploration.result import Exploration
from archml.exploration.samples import (
    NoAnswer,
    failing_levels,
    failure_summary,
    usable,
    warn_of_failures,
)
from archml.io.filesystem import AnyPath
from archml.measurement.dispatch import MeasureAll, dispatcher
from archml.measurement.resuming import Resumption
from archml.measurement.store import Store, default_store
from archml.measurement.study import Study
from archml.measurement.study_programs import Programs, joined_tables
from archml.models.explored import RUN_SECONDS
from archml.models.fitting import Fit, fit_frames
from archml.models.model import fewest_points, quick_model
from archml.models.scores import percent_error
from archml.progress import step, warn

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_MOST_UNASKED = 4  # of a command's responses


def explore(
    study: Study | AnyPath,
    *,
    gem5: AnyPath | None = None,
    seed: int = 0,
    spark: "SparkSession | None" = None,
) -> Exploration:
    """Measures a study's programs at designed points, and returns a model of their responses.

    Args:
        study: A Study, or its file.
        gem5: A gem5 for RISC-V that simulates in place of archml's own simulator.
        seed: Of every random choice.
        spark: The session that simulates. The default is the running one, or a new one.
    """
    with Resumption("explore") as resumption:
        programs = prepared(study, gem5, resumption)
        space = programs.space
        with dispatcher(programs.first.harness, spark) as measure_all:
            responses = _responses(programs, measure_all, seed)
            design, test, rounds = _loop(programs, responses, measure_all, seed)
        points = joined_tables([design.assign(role="train"), test.assign(role="test")])
        warn_of_failures(failures := failure_summary(points, space.names))
        tested = sum(test["failure"] == "")
        train, test = usable(design, test, space.names)
        if repeats := tested - len(test):
            warn(f"{repeats} of {tested} test points repeat another point, and are not scored.")
        if len(train) < (fewest := fewest_points(space)):
            raise NoAnswer(
                f"Only {len(train)} distinct points were measured without a failure, and a model "
                f"needs {fewest}. Mend the failures or widen the space.",
                points,
            )
        parts = {name: own for name in responses if (own := programs.parts(name))}
        title = programs.study.title
        fitted = fit_frames(train, test, responses, title, space=space, seed=seed, parts=parts)
        dead = failing_levels(points, space.names)
        if named := ", ".join(f"{name}={level}" for name, level in dead):
            warn(doubt := f"Every point with {named} failed, so the model only guesses there.")
            fitted.doubts.append(doubt)
        changes = _changes(programs, responses, train, fitted, dead, seed)
    return Exploration(
        **vars(replace(fitted, subject=programs.subject(), changes=changes)),
        points=points,
        rounds=rounds,
        failures=failures,
        resumed=resumption.resumed,
        programs=programs,
    )


def checked(study: Study | AnyPath, store: Store, gem5: AnyPath | None = None) -> Programs:
    """Returns the study's programs, and refuses all that can be refused without a run."""
    programs = Programs.of(study, store, gem5)
    first, settings = programs.first, programs.study
    _asked(programs)
    with naming(settings.origin):
        check_size(model_terms(first.space, settings.design), settings.points)
        for point in first.test_points(seed=0):
            first.configuration(point)
    return programs


def prepared(study: Study | AnyPath, gem5: AnyPath | None, resumption: Resumption) -> Programs:
    """Returns the study's programs, once their reference builds have run."""
    programs = checked(study, default_store(), gem5)
    if (budget := programs.study.budget) < (fewest := fewest_points(programs.space)):
        raise InputError(
            f"{programs.study.origin}: {budget} points are too few for a model of this space. "
            f"Raise `budget` to {fewest} or more."
        )
    return programs.ready(resumption, _asked(programs))


def _asked(programs: Programs) -> list[str]:
    """Returns the responses to model. Those of a command are not known before it has run."""
    if not programs.backend.runs_binaries:
        return []
    given = programs.study.responses or programs.first.measured[-1:]
    return [*dict.fromkeys(programs.response(it, "responses", programs.offered()) for it in given)]


def _responses(programs: Programs, measure_all: MeasureAll, seed: int) -> list[str]:
    """Unless the study names some, a command's are its time, or else the few that it prints."""
    if asked := _asked(programs):
        return asked
    given = programs.study.responses
    offered = programs.offered(programs.table(programs.first.test_points(seed), measure_all))
    own = [name for name in offered if name != RUN_SECONDS and not programs.is_own(name)]
    if not own:
        return list(given or [RUN_SECONDS])
    times = [name for name in own if name.lower() in ("cycles", "seconds", "time")]
    if not (given or times) and len(own) > _MOST_UNASKED:
        raise InputError(
            f"{programs.study.origin}: the command prints {len(own)} responses, such as "
            f"{', '.join(own[:_MOST_UNASKED])}. List those to model under `responses`."
        )
    wanted = given or times[:1] or own
    return [*dict.fromkeys(programs.response(name, "responses", offered) for name in wanted)]


def _changes(
    programs: Programs,
    responses: Sequence[str],
    train: pd.DataFrame,
    fitted: Fit,
    dead: Sequence[tuple[str, Level]],
    seed: int,
) -> list[dict[str, Any]]:
    def works(points: np.ndarray) -> np.ndarray:
        table = programs.space.table(points)
        return np.all(
            [np.ones(len(table)), *(table[name] != level for name, level in dead)], axis=0
        )

    def predict(response: str, points: np.ndarray) -> np.ndarray:
        return fitted.mean(programs.space.table(points), response)

    models = {name: partial(predict, name) for name in fitted.responses}
    changes = Changes(programs, train, models, responses, works)
    with step("Finding what each parameter buys"), threadpool_limits(1):
        return changes.overall(seed)


def _loop(
    programs: Programs, responses: Sequence[str], measure_all: MeasureAll, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, list[dict[str, Any]]]:
    """The design, the test points, and each round's test error in the first response."""
    settings, space, designs = programs.study, programs.space, programs.first.rounds(seed)
    with step("Designing"):
        test_points, first = programs.first.test_points(seed), next(designs)
    measured = programs.table([*test_points, *first], measure_all, responses)
    test, design = measured[: len(test_points)], measured[len(test_points) :]
    rounds = []
    while True:
        train, unseen = usable(design, test, space.names)
        error = None
        if len(train) >= fewest_points(space) and len(unseen):
            with step(f"Fitting {len(train)} points"):
                model = quick_model(train, responses[0], space, seed)
                error = percent_error(unseen[responses[0]], model.mean(unseen))
        rounds.append({"points": len(design), "test_error_percent": error})
        is_met = error is not None and error <= settings.target_error_percent
        if is_met or len(design) == settings.budget:
            return design, test, rounds
        with step("Extending the design" + (f": the error is {error:.1f}%" if error else "")):
            added = next(designs)
        design = joined_tables([design, programs.table(added, measure_all, responses)])
