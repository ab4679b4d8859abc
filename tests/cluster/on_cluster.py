"""The driver of test_cluster.py: one Spark application for all that it asks of the cluster."""

import json
import sys
from pathlib import Path

import archml
from archml.errors import ArchmlError
from archml.examples import MODEL
from archml.exploration.loop import checked
from archml.graphs.spark import load_graphs
from archml.io import filesystem
from archml.measurement.dispatch import dispatcher
from archml.measurement.store import Store
from archml.spark.lifetime import job_session
from archml.spark.session import session


def rows(spark, graphs):
    return sorted(load_graphs(spark, graphs).toArrow().to_pylist(), key=str)


def cycles(project, store):
    study = checked(project / "app/explore.yaml", Store(store)).first
    points = [study.configuration(point) for point in study.test_points(seed=0)[:3]]
    with dispatcher(study.harness, None) as measure_all:
        measure_all([(study.harness, point) for point in points])
    return [study.harness.stored(point).responses["cycles"] for point in points]


def findings(spark, project, out):
    graphs = archml.extract({"app": project / "build"}, out=out)
    [ranked] = archml.load(MODEL).transform(graphs).collect()
    return {
        "ranking": ranked.ranking,
        "graphs": rows(spark, out),
        "gspan": rows(spark, project / "one.gspan"),
        "cycles": cycles(project, filesystem.join(out, "store")),
    }


if __name__ == "__main__":
    master, project, s3 = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
    with job_session(master), session(graphframes=True) as spark:
        found = findings(spark, project, s3)
        found["cycles with a local store"] = cycles(project, project / "store")
        try:
            archml.extract(project / "app/main.c", cc=project / "cc", out=project / "never")
        except ArchmlError as error:
            found["refusal"] = str(error)
    print(json.dumps(found))
