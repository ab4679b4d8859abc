"""The farm on one core and on two, beside plain processes that measure the same points.

Run it on an idle machine. Each timing starts with an empty store and an empty object cache.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from archml.infra.spark import session
from archml.measure.farm import measure_all
from archml.measure.store import Store
from archml.measure.study import read_study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--points", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ARCHML_CACHE"] = scratch
        study = read_study(options.study, Store(Path(scratch, "store"))).with_reference()
        study = replace(
            study, settings=study.settings.model_copy(update={"test_points": options.points})
        )
        points = [study.configuration(point) for point in study.test_points(seed=0)]

        def timed(measure: Callable) -> float:
            for folder in ("store", "objects"):
                shutil.rmtree(Path(scratch, folder), ignore_errors=True)
            started = time.monotonic()
            records = list(measure(points))
            assert not any(record.failure for record in records)
            return time.monotonic() - started

        plain, farm = {}, {}
        for cores in (1, 2):
            with ProcessPoolExecutor(cores) as pool:
                plain[cores] = timed(partial(pool.map, study.bench.measure))
            with session(f"local[{cores}]") as spark:
                farm[cores] = timed(partial(measure_all, spark, study.bench))
    print(f"| {len(points)} points | One core | Two cores | Speedup |\n|---|---|---|---|")
    for name, seconds in (("The farm", farm), ("Plain processes", plain)):
        print(
            f"| {name} | {seconds[1]:.1f} s | {seconds[2]:.1f} s | {seconds[1] / seconds[2]:.2f} |"
        )


if __name__ == "__main__":
    main()
