"""Runs five jobs in local mode, then on two standalone workers, and compares all that they give.

    sudo .venv/bin/python -m benchmarks.cluster.same_results FOLDER [JOB...] [--separate-hosts]

The workers cannot see the checkout or FOLDER. With --separate-hosts the driver, the master, each
worker, S3 and MLflow have a network namespace each. Local mode's results are kept in FOLDER.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from benchmarks.cluster.runs import CHECKOUT, USER, Bench, Places, arguments
from scripts.loopback.cluster import cluster
from scripts.loopback.hosts import LOOPBACK, Host, inside, network
from scripts.loopback.servers import BUCKET, object_store, tracking_server

JOBS = ("select", "explore", "tune", "optimize", "retrain")
_HOSTS = ("driver", "master", "worker-1", "worker-2", "s3", "mlflow")


def check(bench: Bench, jobs: Sequence[str], hosts: Mapping[str, Host], label: str) -> None:
    bucket, hidden = f"s3://{BUCKET}", [CHECKOUT, bench.folder]
    nodes = [hosts["worker-1"], hosts["worker-2"]]
    with (
        tempfile.TemporaryDirectory(dir=bench.folder) as servers,
        cluster(USER, hidden, master=hosts["master"], workers=nodes) as up,
        object_store(Path(servers, "s3"), hosts["s3"]) as store,
        tracking_server(Path(servers, "mlflow"), store, hosts["mlflow"]) as uri,
    ):
        os.environ.update(store.env)
        bench.upload_project(f"{bucket}/project")
        env = store.env | {"MLFLOW_TRACKING_URI": uri, "SPARK_LOCAL_IP": hosts["driver"].address}
        for job in jobs:
            name = f"{job}-{label}"
            places = Places(str(bench.project), "", f"{bucket}/{name}")
            if job == "retrain":
                places = replace(places, project=f"{bucket}/project")
            words = [*arguments(job, places), "--master", up.url]
            run = bench.start(name, words, f"{places.own}/out", env | {"ARCHML_HOME": places.own})
            bench.compare(job, run)
            newest = max(each.name for each in up.folder.glob("*/work/app-*"))
            logs = up.folder.glob(f"*/work/{newest}/*/stderr")
            busy = {log.parents[3] for log in logs if "Finished task" in log.read_text()}
            bench.expect(f"both workers ran tasks of {name}", len(busy) == len(nodes))
        logs = [*up.folder.glob("*/log"), *up.folder.glob("*/work/*/*/std*")]
        logs += Path(servers, "mlflow").iterdir()
        bench.expect_no_secret(store.env["AWS_SECRET_ACCESS_KEY"], logs, bucket)


def main(folder: Path, jobs: Sequence[str], has_separate_hosts: bool) -> None:
    with closing(Bench(folder)) as bench, ExitStack() as stack:
        for job in jobs:
            bench.local(job)
        if has_separate_hosts:
            hosts = stack.enter_context(network(_HOSTS))
            stack.enter_context(inside(hosts["driver"]))
            check(bench, jobs, hosts, "hosts")
        else:
            check(bench, jobs, dict.fromkeys(_HOSTS, LOOPBACK), "standalone")
    sys.exit(bool(bench.failed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--separate-hosts", action="store_true")
    given = parser.parse_args()
    main(given.folder.resolve(), given.jobs, given.separate_hosts)
