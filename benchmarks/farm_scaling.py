"""The farm on one core and on two, beside plain processes that measure the same points.

Run it on an idle machine. Each timing is a new process, pinned to its cores with all its children,
and starts with an empty store and an empty object cache. The farm's includes Spark's start and end.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from archml.exploration.loop import checked
from archml.measurement.store import Store


def timed(path: Path, count: int, cores: int, on_spark: bool) -> float:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ARCHML_CACHE"] = scratch
        study = checked(path, Store(Path(scratch, "store"))).first.with_reference()
        study = replace(study, settings=study.settings.model_copy(update={"test_points": count}))
        points = [study.configuration(point) for point in study.test_points(seed=0)]
        started = time.monotonic()
        if on_spark:
            from archml.measurement.farm import measure_all
            from archml.spark.lifetime import job_session
            from archml.spark.session import session

            with job_session(f"local[{cores}]"), session() as spark:
                records = measure_all(spark, [(study.harness, point) for point in points])
        else:
            with ProcessPoolExecutor(cores, get_context("fork")) as pool:
                records = list(pool.map(study.harness.measure, points))
        assert not any(record.failure for record in records)
        return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--points", type=int, default=500)
    options = parser.parse_args()

    def apart(cores: int, on_spark: bool) -> float:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            return process.submit(timed, options.study, options.points, cores, on_spark).result()

    print("| Cores | Plain processes | The farm | Spark adds |\n|---|---|---|---|")
    times = {}
    for cores in (2, 1):
        plain, farm = times[cores] = apart(cores, False), apart(cores, True)
        print(f"| {cores} | {plain:.1f} s | {farm:.1f} s | {farm / plain - 1:.1%} |", flush=True)
    plain, farm = (one / two for one, two in zip(times[1], times[2], strict=True))
    print(f"| Speedup | {plain:.2f} | {farm:.2f} | |")


if __name__ == "__main__":
    main()
