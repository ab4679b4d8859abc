"""archml's answer in 40 measurements beside the best that OpenTuner and Optuna have measured.

The peers search flags alone for 300 measurements, and again for 40 with the profile as a switch.
FOLDER is filled by prepare.py. Each finished run is kept there, so the benchmark resumes.
The peers come with `pip install '.[peers]'`.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from peers import PEERS
from tables import PROGRAMS, show
from with_profiles import BUDGET, experiments, tuned

from archml.doe.space import Space
from archml.measurement.build.markers import PROFILE
from archml.measurement.dispatch import measure_serially
from archml.measurement.flag_space import joined
from archml.measurement.store import Store
from archml.tuning.candidates import FlagSpace
from archml.tuning.evaluator import StudyEvaluator, ready_harnesses
from archml.tuning.trials import Trials

SEED, LONG = 0, 300
SWITCH = Space(
    parameters={"profile": {"flag": PROFILE, "off": "unset"}}, baseline={"profile": "off"}
)


class Spent(Exception):
    pass


def run(folder: Path, program: str, tool: str, budget: int) -> float:
    """Returns the log of the gain."""
    kept = folder / "runs" / f"{program}-{tool}-{budget}.json"
    if kept.exists():
        return json.loads(kept.read_text())
    store = Store(folder / "measurements")
    studies = experiments(folder / "short" / f"{program}.yaml", store)
    if tool == "archml":
        best = tuned(studies, SEED).best("time")
        gain = -best.cost("time") if best else 0
    else:
        flags = FlagSpace(studies[0].space, studies[0].ignored)
        if budget == BUDGET:
            flags = replace(flags, space=joined([flags.space, SWITCH]))
        trials = Trials(StudyEvaluator(ready_harnesses(studies), measure_serially), budget)

        def cost(point: np.ndarray) -> float:
            # As for archml, a set that builds an earlier one's binary is free.
            if trials.spent == budget or len(trials.outcomes) == 3 * budget:
                raise Spent
            return trials.measure([flags.flags(point)])[0].cost("time")

        with suppress(Spent), chdir(folder):  # OpenTuner leaves a log in the working folder.
            PEERS[tool](flags.space, cost, SEED)
        gain = -min(outcome.cost("time") for outcome in trials.outcomes.values())
    kept.write_text(json.dumps(gain))
    return gain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--programs", nargs="+", default=PROGRAMS)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    folder, programs = options.folder.absolute(), options.programs
    (folder / "runs").mkdir(exist_ok=True)
    tools = [("archml", BUDGET), *product(PEERS, (LONG, BUDGET))]
    with ProcessPoolExecutor(options.jobs) as pool:
        started = {
            f"{tool}, {budget}": [pool.submit(run, folder, it, tool, budget) for it in programs]
            for tool, budget in tools
        }
    logs = pd.DataFrame({k: [it.result() for it in runs] for k, runs in started.items()}, programs)
    logs.loc["Geometric mean"] = logs.mean()
    show("Gain over -O2 in percent", np.expm1(logs).map(lambda it: f"{100 * it:z.1f}"))


if __name__ == "__main__":
    main()
