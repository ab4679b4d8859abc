"""Submits jobs as `nobody`, who has no home, and compares each with the same job in local mode.

All jobs run from one bundle in the folder, so an edit of the checkout changes none of them.
"""

import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from archml import examples
from archml.io import filesystem
from benchmarks.cluster import results
from scripts.loopback.accounts import SPARK, Account
from scripts.loopback.project import write_project
from scripts.loopback.servers import HOST, Server

CHECKOUT = Path(__file__).resolve().parents[2]
USER = "nobody"
_SECONDS = 1200
_QUICK = {"repeats": 2, "shuffles": 3}


@dataclass(frozen=True)
class Places:
    """Where a job finds the project and stored graphs, and the folder for all that it writes."""

    project: str
    graphs: str
    own: str


@dataclass
class Run:
    """A job that has been submitted."""

    name: str
    server: Server
    out: str
    secret: str | None

    def wait(self, until: Callable[[], object] = lambda: False) -> int | None:
        """Returns the status, or None once `until` holds. No command line may hold the secret."""
        deadline = time.monotonic() + _SECONDS
        while self.server.process.poll() is None and not until():
            assert time.monotonic() < deadline, f"{self.name} hangs: see {self.server.log}"
            assert not (self.secret and holding(self.secret, Path("/proc").glob("[0-9]*/cmdline")))
            time.sleep(0.5)
        return self.server.process.returncode

    @property
    def said(self) -> str:
        return self.server.log.read_text()

    def printed(self) -> dict[str, Any]:
        assert self.wait() == 0, f"{self.name} failed:\n{self.said[-3000:]}"
        return json.loads(self.server.log.with_name("stdout").read_text())

    def results(self) -> dict[str, Any]:
        return {"printed": results.printed(self.printed()), "stored": results.stored(self.out)}


class Bench:
    """A folder with the bundle, the project, the logs of all runs and local mode's results."""

    def __init__(self, folder: Path) -> None:
        if os.geteuid():
            raise SystemExit(f"Run it as root, which it needs to become {USER}.")
        os.environ.update(AWS_EC2_METADATA_DISABLED="true", MLFLOW_DISABLE_TELEMETRY="true")
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        self.folder, self.project = folder, folder / "project"
        self.account, self.runs = Account(USER, [CHECKOUT]), list[Run]()
        self.failed: list[str] = []
        if not (folder / "spark").exists():
            _write_project(self.project)
            subprocess.run([CHECKOUT / "scripts/bundle.sh", folder / "bundle"], check=True)
            self.account.readable(SPARK, folder / "spark")

    def start(self, name: str, words: Sequence[str], out: str, env: Mapping[str, str]) -> Run:
        own = self.account.make_folder(self.folder / "runs" / name)
        (own / "log").unlink(missing_ok=True)
        command = [self.folder / "bundle/spark-submit.sh", *words, "--out", out, "--json"]
        command = ["sh", "-c", 'exec "$@" >stdout', "sh", *self.account.command(command)]
        usual = {"HOME": "/nonexistent", "TMPDIR": str(own), "SPARK_LOCAL_IP": HOST}
        usual["SPARK_HOME"] = str(self.folder / "spark")
        server = Server(command, own / "log", self.account.environment() | usual | dict(env))
        self.runs.append(Run(name, server, out, env.get("AWS_SECRET_ACCESS_KEY")))
        return self.runs[-1]

    def local(self, job: str) -> dict[str, Any]:
        """Returns the job's results in local mode, which are kept."""
        if not (record := self.folder / f"{job}-local.json").exists():
            graphs = self.local_graphs() if job.endswith("-graphs") else ""
            shutil.rmtree(own := self.folder / "runs" / f"{job}-local", ignore_errors=True)
            words = arguments(job, Places(str(self.project), graphs, str(own)))
            found = self.start(own.name, words, f"{own}/out", {}).results()
            record.write_text(json.dumps(found, indent=1))
        return json.loads(record.read_text())

    def local_graphs(self) -> str:
        if not (graphs := self.folder / "runs/extract-local/out").exists():
            sources = map(str, sorted(self.project.glob("data/programs/*.c")))
            self.start(graphs.parent.name, ["extract", *sources], str(graphs), {}).printed()
        return str(graphs)

    def upload_project(self, place: str) -> None:
        for name in filesystem.listing(self.project):
            filesystem.write(f"{place}/{name}", (self.project / name).read_bytes())

    def compare(self, job: str, run: Run) -> None:
        found = run.results()
        run.server.log.with_name("results.json").write_text(json.dumps(found, indent=1))
        size = f"{len(found['printed'])} keys and {len(found['stored'])} files"
        self.expect(f"{run.name} gives local mode's {size}", found == self.local(job))

    def expect(self, claim: str, holds: object) -> None:
        print(f"{time.strftime('%T')} {'ok' if holds else 'FAILED'}: {claim}", flush=True)
        if not holds:
            self.failed.append(claim)

    def expect_no_secret(self, secret: str, logs: Iterable[Path], bucket: str) -> None:
        logs = [*logs, *(run.server.log for run in self.runs)]
        objects = [f"{bucket}/{name}" for name in filesystem.listing(bucket)]
        leaks = [each for each in objects if secret.encode() in filesystem.read(each).content]
        leaks += map(str, holding(secret, logs))
        claim = f"the secret is in no command line, {len(logs)} logs or {len(objects)} objects"
        self.expect(" ".join([claim, *leaks]), not leaks)

    def close(self) -> None:
        for run in self.runs:
            if run.server.process.poll() is None:
                run.server.kill_tree()


def arguments(job: str, places: Places) -> list[str]:
    """Returns the job's words. Those that end in -graphs learn from stored graphs."""
    command, data = job.removesuffix("-graphs"), f"{places.project}/data"
    programs = places.graphs if job != command else f"{data}/programs"
    training = {"programs": programs, "runtimes": f"{data}/runtimes.csv", **_QUICK}
    if command == "retrain":
        own = {"name": places.own.rpartition("/")[2], "state": "state"}
        filesystem.write(f"{places.own}/retrain.yaml", yaml.safe_dump(own | training).encode())
        return [command, f"{places.own}/retrain.yaml"]
    options = [f"--{name}={value}" for name, value in training.items()]
    return {
        "select": [command, f"app={places.project}/build", *options],
        "select-graphs": [command, f"{places.project}/single/hash_join.c", *options],
        "explore": [command, f"{places.project}/explore.yaml"],
        "tune": [command, f"{places.project}/app/tune.yaml", "--budget=8"],
        "optimize": [command],
    }[job]


def holding(secret: str, files: Iterable[Path]) -> list[Path]:
    found = []
    for file in files:
        with suppress(OSError):
            found += [file] * (secret.encode() in file.read_bytes())
    return found


def _write_project(root: Path) -> None:
    """Adds a study and a source that name nothing outside their folders, as those in S3 must."""
    write_project(root)
    study = yaml.safe_load((root / "app/explore.yaml").read_text())
    study |= {"sources": ["app/main.c", "app/blend.c"], "cflags": ["-Ibuild", "-Ishared"]}
    (root / "explore.yaml").write_text(yaml.safe_dump(study))
    (root / "single").mkdir(exist_ok=True)
    for name in ("hash_join.c", "harness.h"):
        shutil.copy(examples.PROGRAMS / name, root / "single")
