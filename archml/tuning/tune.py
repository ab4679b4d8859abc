"""`archml.tune`: flags for one machine, verified by measurement."""

import os
import shlex
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from archml.errors import InputError, naming
from archml.io.durations import Duration
from archml.io.filesystem import AnyPath
from archml.io.job_start import job_start
from archml.io.results import Dataset
from archml.measurement.backends.contract import Noise
from archml.measurement.backends.native import is_native
from archml.measurement.build.markers import PROFILE
from archml.measurement.dispatch import dispatcher, is_on_executors
from archml.measurement.experiment import experiments_of
from archml.measurement.resuming import Resumption
from archml.measurement.store import default_store
from archml.measurement.study import Study
from archml.measurement.work import Clock
from archml.models.model import ResponseModel
from archml.progress import step, warn
from archml.simulator.machine_files import load_with_gem5_parameters
from archml.tracking import loaded_model
from archml.tuning import summary
from archml.tuning.candidates import FlagSpace
from archml.tuning.deadline import Deadline
from archml.tuning.evaluator import StudyEvaluator, least_gain, ready_harnesses
from archml.tuning.fixed_machine import FixedMachineModel
from archml.tuning.plan import Plan
from archml.tuning.result import Tuning
from archml.tuning.snippets import build_snippets
from archml.tuning.steps import with_steps
from archml.tuning.strategy import Scope, find_best_flags
from archml.tuning.trials import RESPONSES, Trials

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_CLOSING_SECONDS = 2  # to write the report, and to log
# A tuner is worth its time if it can see a gain as small as this.
_USUAL_GAIN = 0.03
_VERIFYING_ONE = 0.06  # about the share of a time limit in which an answer is timed on one input


def tune(
    study: Study | AnyPath | None = None,
    *,
    machine: AnyPath | None = None,
    gem5: AnyPath | None = None,
    model: ResponseModel | AnyPath | None = None,
    budget: int | None = None,
    objective: str | Sequence[str] = (),
    baseline: str | Sequence[str] | None = None,
    time_limit: Duration | None = None,
    clock: Clock | None = None,
    compiler: str | None = None,
    profile: bool | None = None,
    clang: bool | None = None,
    bolt: bool | None = None,
    seed: int = 0,
    spark: "SparkSession | None" = None,
) -> Tuning:
    """Returns a machine's best builds, with a profile and without. Ctrl-C gives the best so far.

    Args:
        study: A Study, or its file. Without one, `model` alone answers and nothing is verified.
        machine, gem5, budget, objective, baseline, time_limit, clock, compiler, profile, clang,
            bolt: These replace the study's own.
        model: A model from `explore`, or its folder or MLflow URI, to search in place of the space.
        seed: Of every random choice.
        spark: The session that simulates. The default is the running one, or a new one.
    """
    objectives = list(dict.fromkeys([objective] if isinstance(objective, str) else objective))
    if unknown := [each for each in objectives if each not in RESPONSES]:
        raise InputError(
            f"`objective={unknown[0]}` is unknown. Choose from: {', '.join(RESPONSES)}."
        )
    fitted = None if model is None else _loaded(model)
    named = str(machine) if machine else None
    if study is None:
        if not fitted:
            raise InputError("Give a `study=`, a `model=`, or both.")
        return Tuning(_from_model_alone(fitted, named or "typical", objectives or ["time"], seed))
    compiler = os.path.abspath(compiler) if compiler and "/" in compiler else compiler  # noqa: PTH100
    own = {"compiler": compiler, "profile": profile, "clang": clang, "bolt": bolt}
    study = Study.of(study).model_copy(update={k: it for k, it in own.items() if it is not None})
    plan = Plan.of(study, named, budget, objectives, baseline, time_limit, clock)
    deadline = Deadline(plan.seconds, spent=time.time() - job_start() + _CLOSING_SECONDS)
    with step("Reading the study and probing the compiler"):
        programs = experiments_of(
            study,
            default_store(),
            machine=named,
            gem5=str(gem5) if gem5 else None,
            space=fitted.space if fitted else None,
            default_space="wide",
            baseline=plan.baseline,
            clock=plan.clock,
        )
        programs = programs if fitted else plan.with_clang(programs)
        first, backend = programs[0], programs[0].harness.backend
        plan.check(first)
        frozen, level = backend.parameters, (first.harness.program.level,)
        flags = FlagSpace(first.space.on_machine(frozen), first.ignored, level)
    fixed = FixedMachineModel(fitted, flags, frozen, plan.objectives) if fitted else None
    goal, profiles = plan.objectives[0], [dict[str, bytes]()] * 2
    with Resumption("tune") as resumption, ExitStack() as stack:
        with step(f"Building and running -O0 and {level[0]}"), naming(study.origin):
            inputs = ready_harnesses(programs, resumption)
        deadline.keep_in(resumption.journal())
        scope = Scope(fixed, bolt=plan.bolt) if fixed else plan.scope(first, flags, inputs[0])
        measure_all = stack.enter_context(dispatcher(first.harness, spark, quiet=True))
        rival = first.harness.program.clang
        if rival and scope.clang and not is_on_executors(rival, backend, spark):
            warn(f"{rival.command} is not tried, since an executor lacks this release of it.")
            scope = replace(scope, clang=())
        update = stack.enter_context(step("Tuning"))
        evaluator = StudyEvaluator(inputs, measure_all, partial(_show, update, deadline))
        stack.callback(evaluator.close)
        report = partial(_progress, partial(_show, update, deadline), goal)
        trials = Trials(evaluator, plan.budget, report, level, deadline)
        described = summary.Summary(
            trials, goal, plan.common, plan.clock, rival.command if rival else ""
        )
        try:
            _warn_of_noise(evaluator.calibrate(plan.seconds < inf), plan)
            answer = find_best_flags(flags, trials, plan.objectives, seed, scope)
            result = described.verified(answer)
            profiles = [
                _by_path(evaluator.profiles(each.flags)) if each and PROFILE in each.flags else {}
                for each in (answer.profiled, answer.clang)
            ]
        except KeyboardInterrupt:
            result = described.interrupted() | {"interrupted": True}
            resumption.is_unfinished = True
    settings = first.settings
    result = summary.with_caveat(result) | {
        "objective": plan.objectives,
        "machine": backend.label(settings.machine + (" (gem5)" if settings.gem5 else "")),
        "compiler": first.harness.program.compiler.version,
        "baseline": described.spelled(level),
        "common_flags": [*backend.target_flags(frozen), *settings.cflags],
        "budget": plan.budget,
        "time_limit": plan.seconds if plan.seconds < inf else None,
        "clock": plan.clock if backend.times_this_host else None,
        "measurements": trials.spent,
        "failures": summary.failures(trials),
        "ignored_flags": first.ignored,
        "resumed": resumption.resumed,
    }
    result = with_steps(result, first)
    for failed in result["failures"]:
        warn(
            f"{failed['sets']} sets of flags failed ({failed['cause']}) and cannot win. "
            f"The first is {shlex.join(failed['flags'])}: {failed['example']}"
        )
    datasets = {each.name: Dataset(each.harness.program.digest) for each in programs}
    return Tuning(result, described.table(), datasets, *profiles)


def _by_path(profiles: Mapping[str, Mapping[str, bytes]]) -> dict[str, bytes]:
    """Each of several programs has a folder, by its place in the study."""
    folders = (
        [f"{number}/" for number in range(1, len(profiles) + 1)] if len(profiles) > 1 else [""]
    )
    named = zip(folders, profiles.values(), strict=False)
    return {folder + name: content for folder, files in named for name, content in files.items()}


def _warn_of_noise(noises: Sequence[Noise], plan: Plan) -> None:
    worst = max((least_gain(each, plan.seconds * _VERIFYING_ONE) for each in noises), default=0)
    if worst > _USUAL_GAIN and "time" in plan.objectives:
        offers = ["`clock=cpu` leaves out the waits for a core"] * (plan.clock == "wall")
        offers.append("`clock=instructions` counts instructions exactly, without stalls")
        warn(
            f"This machine's runs scatter by {max(each.scatter for each in noises):.1%}, so a gain "
            f"under about {worst:.0%} cannot be told from noise. Keep other work off the machine, "
            f"or change what is measured: {', and '.join(offers)}."
        )


def _show(update: Callable[[str], None], deadline: Deadline, text: str) -> None:
    minutes, seconds = divmod(round(max(deadline.left, 0)) if deadline.seconds < inf else 0, 60)
    update(text + (f"; {minutes}:{seconds:02} left" if deadline.seconds < inf else ""))


def _progress(show: Callable[[str], None], objective: str, trials: Trials) -> None:
    spent = f"{trials.spent} of {trials.budget} measurements"
    best = trials.best(objective)
    gain = np.exp(-best.cost(objective)) if best else 1
    searching = f"searching, {spent}, best {gain:.3f} times the baseline (not verified)"
    show(f"dropping idle flags, {spent}" if trials.shortened else searching)


def _loaded(model: ResponseModel | AnyPath) -> ResponseModel:
    with step("Loading the model"):
        model = loaded_model(model, ResponseModel)
    if not model.space:
        raise InputError("`model=` does not know its parameters' flags. Use one from `explore`.")
    return model


def _from_model_alone(
    model: ResponseModel, machine: str, objectives: Sequence[str], seed: int
) -> dict[str, Any]:
    """Returns the model's own answer, unverified. It starts no compiler, Spark or MLflow."""
    assert model.space
    if len(objectives) > 1:
        raise InputError("A Pareto front is measured. Give the program's study, or one objective.")
    started = time.monotonic()
    frozen: dict[str, Any] = {}
    if not is_native(machine):
        simulated, for_gem5 = load_with_gem5_parameters(machine)
        frozen = asdict(simulated) | for_gem5
    flags = FlagSpace(model.space.on_machine(frozen))
    fixed = FixedMachineModel(model, flags, frozen, objectives)
    best = fixed.candidates(objectives[0], np.random.default_rng(seed))[0]
    return summary.with_caveat(summary.predicted_summary(best, objectives[0])) | {
        "objective": list(objectives),
        "machine": machine,
        "measurements": 0,
        "search_seconds": time.monotonic() - started,
        "spellings": build_snippets(best.flags),
    }
