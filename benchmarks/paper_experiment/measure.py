"""Measures the seven studies in FOLDER, which prepare.sh fills. It resumes where it stopped.

Every study gets its test points and first design before any is extended.
"""

import argparse
from functools import partial
from itertools import chain
from pathlib import Path

from archml.exploration.loop import checked
from archml.io.tables import write_csv
from archml.measurement.farm import measure_all
from archml.measurement.store import Store
from archml.spark.lifetime import job_session
from archml.spark.session import session


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--master", default="local[*]")
    options = parser.parse_args()
    folder = options.folder.absolute()
    store = Store(folder / "measurements")
    studies = [checked(path, store).ready(None) for path in sorted(folder.glob("*.yaml"))]
    # They share a space and a seed, and so their points.
    tests, rounds = studies[0].first.test_points(seed=0), studies[0].first.rounds(seed=0)
    points = list(tests)
    (folder / "points").mkdir(exist_ok=True)
    with job_session(options.master), session() as spark:
        for added in (next(rounds), list(chain.from_iterable(rounds))):
            points += added
            for study in studies:
                roles = ["test"] * len(tests) + ["train"] * (len(points) - len(tests))
                table = study.table(points, partial(measure_all, spark)).assign(role=roles)
                write_csv(folder / "points" / f"{study.first.name}.csv", table)


if __name__ == "__main__":
    main()
