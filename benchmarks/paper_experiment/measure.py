"""Measures the seven studies in FOLDER, which prepare.sh fills. It resumes where it stopped.

Every study gets its test points and first design before any is extended. Each batch adds a line to
FOLDER/batches.jsonl, from which tables.py finds Spark's overhead.
"""

import argparse
import json
import time
from itertools import chain
from pathlib import Path

from archml.infra.spark import session
from archml.infra.tables import write_csv
from archml.measure.farm import measure_all
from archml.measure.store import Store
from archml.measure.study import read_study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--master", default="local[*]")
    options = parser.parse_args()
    folder = options.folder.absolute()
    store = Store(folder / "measurements")
    studies = [read_study(path, store).with_reference() for path in sorted(folder.glob("*.yaml"))]
    # They share a space and a seed, and so their points.
    tests, rounds = studies[0].test_points(seed=0), studies[0].rounds(seed=0)
    points = list(tests)
    (folder / "points").mkdir(exist_ok=True)
    started = time.monotonic()
    with session(options.master) as spark, (folder / "batches.jsonl").open("a", 1) as log:
        print(json.dumps({"spark_start_seconds": time.monotonic() - started}), file=log)
        for added in (next(rounds), list(chain.from_iterable(rounds))):
            points += added
            for study in studies:
                configurations = [study.configuration(point) for point in points]
                new = [at for at, each in enumerate(configurations) if not study.bench.stored(each)]
                started = time.monotonic()
                records = measure_all(spark, study.bench, configurations)
                wall = time.monotonic() - started
                batch = {
                    "study": study.name,
                    "points": len(new),
                    "cores": spark.sparkContext.defaultParallelism,
                    "wall_seconds": wall,
                    "point_seconds": sum(
                        records[at].build_seconds + records[at].run_seconds for at in new
                    ),
                }
                print(json.dumps(batch), file=log)
                roles = ["test"] * len(tests) + ["train"] * (len(points) - len(tests))
                table = study.table(points, records).assign(role=roles)
                write_csv(folder / "points" / f"{study.name}.csv", table)


if __name__ == "__main__":
    main()
