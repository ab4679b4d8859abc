"""Times `archml estimate` on a million points, and on a tenth of them, in one run.

The model is fitted to the 400 training points of a design space under ARCHML_REFERENCE_DATA.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import archml


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spaces", nargs="*", default=["idse_gcc_cpi", "boom_cpi"])
    parser.add_argument("--points", type=int, default=1_000_000)
    options, generator = parser.parse_args(), np.random.default_rng(0)
    for space in options.spaces:
        train = Path(os.environ["ARCHML_REFERENCE_DATA"], "design-spaces", space, "train.csv")
        levels = pd.read_csv(train).iloc[:, :-1]
        with tempfile.TemporaryDirectory() as scratch:
            (fitted := archml.fit(train)).save(f"{scratch}/model")
            print(f"{space}: {levels.shape[1]} parameters, {fitted.to_dict()['recipe']}")
            for count in (options.points // 10, options.points):
                points = {name: generator.choice(it.unique(), count) for name, it in levels.items()}
                pd.DataFrame(points).to_csv(f"{scratch}/points.csv", index=False)
                command = [sys.executable, "-m", "archml", "estimate", "points.csv"]
                started = time.monotonic()
                command += ["--model", "model", "--out", f"{count}.csv"]
                subprocess.run(command, cwd=scratch, check=True, capture_output=True)
                peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
                print(f"  {count:,} points: {time.monotonic() - started:.1f} s, {peak} MB so far")


if __name__ == "__main__":
    main()
