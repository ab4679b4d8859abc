"""How much of the true front archml and its peers find, on two spaces that are known in full.

One is 1,152 simulated machines for three Debian programs. FOLDER holds those, from
build_debian_programs.sh, and keeps the measurements, so the benchmark resumes. The other is an
FPGA kernel's, under ARCHML_REFERENCE_DATA. The peers come with `pip install '.[peers]'`.
"""

import argparse
import os
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from searches import SEARCHES, Problem, archml
from threadpoolctl import threadpool_limits

from archml.doe.space import Space
from archml.measurement.dispatch import dispatcher
from archml.measurement.store import Store
from archml.measurement.study import Study
from archml.measurement.study_programs import Programs
from archml.spark.lifetime import job_session

SEEDS, COUNTS = range(5), (30, 50, 60, 100)
MACHINES = {
    "issue_width": {"powers_of_two": [1, 8]},
    "window_size": {"powers_of_two": [16, 128]},
    "predictor": {"choices": ["tournament", "tage"]},
    "l1i_size": {"powers_of_two": ["8KB", "32KB"]},
    "l1d_size": {"powers_of_two": ["8KB", "64KB"]},
    "l2_size": {"powers_of_two": ["128KB", "512KB"]},
}
LUA = """
local words, counts = {}, {}
for i = 1, 1200 do words[i] = string.format("w%d", i * 7919 % 1009) end
table.sort(words)
for word in table.concat(words, " "):gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
print(#words, counts.w7)
"""
SQL = """
CREATE TABLE t(a INTEGER PRIMARY KEY, b TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 700)
INSERT INTO t SELECT i, printf('%x', i * 2654435761 % 65521) FROM n;
CREATE INDEX by_text ON t(b);
SELECT substr(b, 1, 1), count(*) FROM t GROUP BY 1;
"""


def every_point(space: Space) -> np.ndarray:
    return np.indices(space.level_counts).reshape(len(space.names), -1).T


def simulated(folder: Path) -> Problem:
    inputs = {"bzip2": (folder / "src/bzip2/bzlib.c").read_text()[:16_000], "lua": LUA}
    for name, text in (inputs | {"sqlite3": SQL}).items():
        (folder / f"sizing-{name}").write_text(text)
    programs = [
        {"binary": f"bin/{name}", "stdin": f"sizing-{name}", "arguments": arguments}
        for name, arguments in {"bzip2": "-c", "lua": "-", "sqlite3": ""}.items()
    ]
    study = Study(folder=folder, programs=programs, space={"parameters": MACHINES})
    suite = Programs.of(study, Store(folder / "measurements")).ready(None)
    with job_session(None), dispatcher(suite.first.harness, None) as measure_all:
        table = suite.table(suite.space.values(every_point(suite.space)), measure_all)
    parts = {"cycles": suite.parts("cycles")}
    table = table[["cycles", "area", *parts["cycles"], "failure"]]
    return Problem(suite.space, table, ["cycles", "area"], ["area"], parts)


def fpga(data: Path) -> Problem:
    """An invalid design is a failure, and tells nothing more."""
    table = pd.read_csv(data / "fronts" / "black-scholes-fpga.csv.gz")
    names = ["B", "OP", "IP", "x1873"]
    table = table.astype({"x1873": int}).sort_values(names, ignore_index=True)
    levels = {name: list(map(str, sorted(set(table[name])))) for name in names}
    space = Space(parameters={name: {"choices": each} for name, each in levels.items()})
    assert len(table) == np.prod(space.level_counts)
    responses = table[["Cycles", "ALMs"]].where(table["Valid"])
    failures = np.where(table["Valid"], "", "invalid")
    return Problem(space, responses.assign(failure=failures), ["Cycles", "ALMs"])


def shares(problem: Problem, search, seed: int) -> list[float]:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        points = search(problem, COUNTS[-1], seed)
    return [100 * problem.share(points[:count]) for count in COUNTS] + [len(points)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    problems = {"Simulated machines": simulated(options.folder.absolute())}
    if data := os.environ.get("ARCHML_REFERENCE_DATA"):
        problems["The FPGA kernel"] = fpga(Path(data))
    for title, problem in problems.items():
        blind = {"archml, not told the area": partial(archml, is_told=False)}
        searches = SEARCHES | (blind if problem.known else {})
        cases = list(product(searches, SEEDS))
        with ProcessPoolExecutor(options.jobs) as pool:
            runs = [pool.submit(shares, problem, searches[name], seed) for name, seed in cases]
        columns = [*COUNTS, "distinct points"]
        found = pd.DataFrame([it.result() for it in runs], [name for name, _ in cases], columns)
        by_search = found.groupby(level=0, sort=False)
        table = by_search.median().assign(worst=by_search[COUNTS[-1]].min())
        print(
            f"\n{title}: percent of the hypervolume by measurements, median of {len(SEEDS)} seeds"
        )
        print(table.round(2).to_string(), flush=True)


if __name__ == "__main__":
    main()
