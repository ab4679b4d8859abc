"""Runs each file in jobs/ with Spark's own spark-submit, with the graphs under s3://.

    python -m benchmarks.cluster.every_job FOLDER [--master URL] [--like FOLDER] [--only JOB...]

A job that lacks JARs is run again with the --jars that it printed. Then a site's
spark-defaults.conf is tried under the wrapper and under a plain `archml` command.
"""

import argparse
import json
import os
import shlex
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from archml.cli.job_jars import EXTRACTING
from archml.spark import jars
from archml.spark.defaults import defaults
from benchmarks.cluster import results
from scripts.loopback.project import write_project
from scripts.loopback.servers import BUCKET, HOST, object_store

CHECKOUT = Path(__file__).resolve().parents[2]
GRAPHS = f"s3://{BUCKET}/graphs"
_TIMES = ("mining_seconds",)


def arguments(folder: Path) -> dict[str, list[object]]:
    """Returns each job's words, in an order in which each finds what it reads."""
    project = folder / "project"
    sources = sorted(project.glob("data/programs/*.c"))
    training = [f"--runtimes={project}/data/runtimes.csv", "--repeats=1", "--shuffles=0"]
    return {
        "extract": [*sources, f"--out={GRAPHS}"],
        "mine": [GRAPHS, "--min-support=30%", "--max-edges=3", "--out=patterns"],
        "train": [GRAPHS, *training, "--out=model"],
        "predict": [f"app={project}/build", "--model=model"],
        "select": [f"app={project}/build", f"--programs={GRAPHS}", *training],
        "retrain": [project / "data/retrain.yaml"],
        "measure": [project / "timed", "--machines=typical", "--out=times"],
        "explore": [project / "app/explore.yaml"],
        "tune": [project / "app/tune.yaml", "--budget=4"],
        "optimize": ["--budget=10"],
    }


def run(command: list[object], log: Path, **env: str) -> tuple[int, str]:
    """Returns the status and stdout, to which spark-submit also sends a job's stderr."""
    with log.open("w") as stream:
        ended = subprocess.run(
            list(map(str, command)),
            cwd=log.parent,
            env=os.environ | env,
            stdout=subprocess.PIPE,
            stderr=stream,
            text=True,
        )
        stream.write(ended.stdout)
    return ended.returncode, ended.stdout


def submit(job: str, words: list[object], master: str, folder: Path) -> dict[str, Any]:
    quick = ["--driver-java-options", defaults()["spark.driver.defaultJavaOptions"]]
    spark, log = [jars.spark_submit(), f"--master={master}", *quick], folder / f"{job}.log"
    own = [CHECKOUT / "jobs" / f"{job}_job.py", *words, "--json"]
    status, said = run([*spark, *own], log)
    if job in EXTRACTING:
        assert status == 2 and "lacks the JARs" in said, f"{job} asked for no JARs: see {log}"
        status, said = run([*spark, *shlex.split(said.splitlines()[-1]), *own], log)
    assert status == 0, f"{job} failed:\n{said[-3000:]}"
    (result,) = (line for line in said.splitlines() if line.startswith('{"'))
    found = results.printed(json.loads(result.replace(str(folder), "")))
    return {name: value for name, value in found.items() if name not in _TIMES}


def check_site(folder: Path) -> None:
    """The site asks for an event log, which shows the master, and names a cluster that is down."""
    (events := folder / "site" / "events").mkdir(parents=True)
    (folder / "one.gspan").write_text("t # 0\nv 0 1\nv 1 2\ne 0 1 0\n")
    words = ["mine", "one.gspan", "--min-support=1", "--out=one"]
    with socket.socket() as unheard:
        unheard.bind((HOST, 0))
        site = {
            "master": f"spark://{HOST}:{unheard.getsockname()[1]}",
            "submit.deployMode": "cluster",
            "pyspark.python": "/nonexistent/python",
            "eventLog.enabled": "true",
            "eventLog.compress": "false",
            "eventLog.dir": events.as_uri(),
        }
        lines = "".join(f"spark.{name} {value}\n" for name, value in site.items())
        (events.parent / "spark-defaults.conf").write_text(lines)
        log, env = folder / "site.log", {"SPARK_CONF_DIR": str(events.parent)}
        wrapper = [CHECKOUT / "spark-submit.sh", *words]
        assert run(wrapper, log, **env)[0] == 1 and "does not answer" in log.read_text()
        for command in ([*wrapper, "--master=local[1]"], [sys.executable, "-m", "archml", *words]):
            assert run(command, log, **env)[0] == 0, log.read_text()[-3000:]
    logs = [each.read_text() for each in events.glob("*/events_*")]
    assert len(logs) == 2 and all('"spark.master":"local[' in each for each in logs)


def main(folder: Path, master: str, like: Path | None, only: list[str] | None) -> None:
    os.environ.update(
        SPARK_LOCAL_IP=HOST,
        AWS_EC2_METADATA_DISABLED="true",
        MLFLOW_DISABLE_TELEMETRY="true",
        ARCHML_HOME=str(folder / "home"),
        PYSPARK_DRIVER_PYTHON=sys.executable,
    )
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    write_project(folder / "project")
    (folder / "project/timed").mkdir()
    (folder / "project/timed/idle.c").write_text("int main(void) { return 0; }")
    jobs, found = arguments(folder), {}
    assert jobs.keys() == {each.stem.removesuffix("_job") for each in CHECKOUT.glob("jobs/*.py")}
    with object_store(folder / "s3") as store:
        os.environ.update(store.env)
        for job in only or jobs:
            started = time.monotonic()
            found[job] = submit(job, jobs[job], master, folder)
            print(f"{job}: {time.monotonic() - started:.0f} s", flush=True)
    (folder / "results.json").write_text(json.dumps(found, indent=1))
    if not only:
        check_site(folder)
        print("The site's settings hold, and a plain command stays local.")
    if like:
        expected = json.loads((like / "results.json").read_text())
        if differing := [job for job in found if found[job] != expected[job]]:
            sys.exit(f"These differ from {like}/results.json: {', '.join(differing)}")
        print(f"The results of {len(found)} jobs are those in {like}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new one")
    parser.add_argument("--master", default="local[2]")
    parser.add_argument("--like", type=Path, help="the folder of a run whose results to expect")
    parser.add_argument("--only", nargs="+", choices=list(arguments(Path())), metavar="JOB")
    given = parser.parse_args()
    if given.folder.exists():
        parser.error(f"{given.folder} exists. Give a new folder.")
    main(given.folder.resolve(), given.master, given.like, given.only)
