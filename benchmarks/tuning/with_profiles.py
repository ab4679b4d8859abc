"""Tunes the seven programs for the machine `typical` in 40 measurements, with three seeds.

Each answer is measured on the third input, beside what an engineer would try with a profile.
FOLDER is filled by prepare.py. Measurements are kept there, so the benchmark resumes.
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from tables import PROGRAMS, show

from archml.measurement.build.markers import PROFILE
from archml.measurement.dispatch import measure_serially
from archml.measurement.experiment import Experiment, experiments_of
from archml.measurement.store import Store
from archml.tuning.candidates import FlagSpace
from archml.tuning.evaluator import StudyEvaluator, ready_harnesses
from archml.tuning.plan import Plan
from archml.tuning.strategy import Answer, find_best_flags
from archml.tuning.trials import BASELINE, Trials

BY_HAND = [("-O2", PROFILE), ("-O3", PROFILE), ("-O3", "-flto", PROFILE)]
BUDGET = 40


def experiments(file: Path, store: Store) -> list[Experiment]:
    studies = experiments_of(file, store, default_space="wide")
    return plan_of(studies[0]).with_clang(studies)


def plan_of(study: Experiment) -> Plan:
    return Plan.of(study.settings, None, BUDGET, (), None, None, None)


def tuned(studies: Sequence[Experiment], seed: int) -> Answer:
    """As `archml tune` does, without Spark."""
    study, inputs = studies[0], ready_harnesses(studies)
    flags = FlagSpace(study.space, study.ignored)
    trials = Trials(StudyEvaluator(inputs, measure_serially), BUDGET)
    scope = plan_of(study).scope(study, flags, inputs[0])
    return find_best_flags(flags, trials, ["time"], seed, scope)


def run(folder: Path, program: str, seed: int) -> dict:
    """Returns the logs of the gains on the third input."""
    store = Store(folder / "measurements")
    search, unseen = (
        experiments(folder / inputs / f"{program}.yaml", store) for inputs in ("search", "unseen")
    )
    answer = tuned(search, seed)
    answers = (
        answer.best("time"),
        replace(answer, clang=None).best("time"),
        answer.profiled,
        answer.winner,
    )
    chosen = [each.flags if each else BASELINE for each in answers]
    # The first input trains, as it did in the search.
    training = search[0].harness.workload
    third = {k: replace(it, training=training) for k, it in ready_harnesses(unseen)[0].items()}
    outcomes = StudyEvaluator([third], measure_serially).measure([*chosen, *BY_HAND])
    best, of_gcc, with_profile, without, *by_hand = (-outcome.cost("time") for outcome in outcomes)
    print(program, seed, *chosen[0], flush=True)
    return {
        "program": program,
        "The best answer": best,
        "The best of gcc": of_gcc,
        "With a profile": with_profile,
        "Without": without,
        "Best by hand": max(by_hand),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--programs", nargs="+", default=PROGRAMS)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        cases = product(range(options.seeds), options.programs)
        started = [pool.submit(run, options.folder.absolute(), name, seed) for seed, name in cases]
    runs = pd.DataFrame([each.result() for each in started])
    logs = runs.groupby("program", sort=False).median()
    logs.loc["Geometric mean"] = logs.mean()
    show(
        "Gain over -O2 in percent, median of the seeds",
        np.expm1(logs).map(lambda it: f"{100 * it:z.1f}"),
    )
    print(f"\nThe worst of the best answers: {np.expm1(runs['The best answer'].min()):+z.1%}.")


if __name__ == "__main__":
    main()
