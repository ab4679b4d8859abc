"""What a release has stored opens in every later one. Add samples here, and change none."""

import json
import shutil
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import archml
from archml import api
from archml.errors import InputError
from archml.graphs.spark import load_graphs
from archml.io.runtimes import pooled_runtimes
from archml.io.runtimes.measured import function_times
from archml.measurement.experiment import experiments_of
from archml.measurement.store import Store
from archml.measurement.work import StepLimits
from archml.mining.patterns import PatternSet

SAMPLES = Path(__file__).parent / "samples"
READERS = {
    "graphs-v1": lambda path: api.run("mine", path, min_support="50%", out=path.parent / "out"),
    "optimization-v1": archml.load,
    "patterns-v1": lambda path: api.table(path, "patterns"),
    "predictions-v1": archml.load,
    "profiles-v1": archml.read_profiles,
    "runtimes-v1": pooled_runtimes,
    "selection-default-v1": archml.load,
    "selection-default-v2": archml.load,
    "selection-paper-v1": archml.load,
    "tuning-v1": lambda path: api.table(path, "trials"),
}


@pytest.fixture(scope="module")
def functions(spark):
    return load_graphs(spark, SAMPLES / "graphs-v1").toArrow().sort_by("program")


def test_graphs_hold_their_patterns_as_often_as_when_they_were_mined(functions):
    patterns = PatternSet.from_table(pq.read_table(*SAMPLES.glob("patterns-v1/*/*.parquet")))
    held = pc.list_flatten(patterns.match(functions)).to_pylist()
    assert [held.count(number) for number in range(len(patterns))] == list(patterns.supports)
    assert (len(functions), len(held) > 0) == (6, True)


@pytest.mark.parametrize(("method", "confidence"), [("default", 0.968), ("paper", 1)])
def test_a_selection_model_answers_as_it_did(functions, method, confidence):
    model = archml.load(SAMPLES / f"selection-{method}-v1")
    answer = model.predictor.predict("p1", functions.slice(1, 1))
    assert (answer.machine, answer.confidence) == ("large-caches", pytest.approx(confidence, 0.01))


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("graphs-v1", "DataFrame"),
        ("optimization-v1", "Optimization"),
        ("patterns-v1", "Patterns"),
        ("predictions-v1", "Predictions"),
        ("profiles-v1", "DataFrame"),
        ("response-model-v1", "ResponseModel"),
        ("runtimes-v1", "DataFrame"),
        ("selection-default-v1", "SelectionModel"),
        ("selection-paper-v1", "SelectionModel"),
        ("tuning-v1", "Tuning"),
    ],
)
def test_load_opens_every_stored_result(spark, name, kind):
    assert type(archml.load(SAMPLES / name, spark=spark)).__name__ == kind


@pytest.mark.parametrize(("method", "confidence"), [("default", 0.968), ("paper", 1)])
def test_transform_answers_as_predict_did(spark, method, confidence):
    model = archml.load(SAMPLES / f"selection-{method}-v1")
    answer = model.transform(SAMPLES / "graphs-v1").where("program = 'p1'").first()
    assert (answer.machine, answer.confidence) == ("large-caches", pytest.approx(confidence, 0.01))


def test_a_cost_model_answers_for_a_source_and_a_run_as_it_did():
    model = archml.load(SAMPLES / "selection-default-v2")
    [then] = archml.load(SAMPLES / "predictions-v1").predictions
    assert then.relative_time == {"wide-core": 1, "large-caches": 1.0641}
    now = archml.predict(SAMPLES / "mlflow-program/nbody.c", model)
    assert now.relative_time == pytest.approx(then.relative_time, 0.03)
    run = model.predictor.predict("divide", pq.read_table(*SAMPLES.glob("profiles-v1/*/functions")))
    assert run.relative_time == pytest.approx({"large-caches": 1, "wide-core": 1.0524}, 0.03)


def test_runtimes_and_a_tuning_keep_their_figures():
    runtimes = pooled_runtimes(SAMPLES / "runtimes-v1")
    assert (runtimes.seconds.loc["p1", "wide-core"], runtimes.is_simulated) == (9.7544e-05, True)
    assert "main" in set(function_times(SAMPLES / "runtimes-v1")["function"])
    assert api.table(SAMPLES / "tuning-v1", "trials")["time"].max() == pytest.approx(1.145, 0.001)


def test_an_optimization_keeps_its_front_and_its_machine():
    found = archml.load(SAMPLES / "optimization-v1")
    assert found.best["point"] == {"width": 3} and found.best["responses"]["cycles"] == 40
    assert len(found.front) == len(found.points) == 3
    assert found.machine_files["machine.yaml"].endswith("width: 3\n")


def test_a_study_opens_and_a_newer_one_is_refused(tmp_path):
    file = shutil.copytree(SAMPLES / "study-v1", tmp_path / "copy") / "study.yaml"
    [study] = experiments_of(file, Store(tmp_path))
    assert study.space.names == ["level", "unroll", "l2_size"]
    file.write_text(file.read_text().replace("version: 1", "version: 99"))
    with pytest.raises(InputError, match="99"):
        experiments_of(file, Store(tmp_path))


def test_a_measurement_opens_and_a_newer_one_is_refused(tmp_path):
    text, store, limits = (
        (SAMPLES / "measurement-v1.json").read_text(),
        Store(tmp_path),
        StepLimits(1, 1),
    )
    (tmp_path / "ab").mkdir()
    (tmp_path / "ab/abc.json").write_text(text)
    assert store.get("abc", limits).responses["cycles"] == 352_699
    (tmp_path / "ab/abc.json").write_text(text.replace('"version":1', '"version":99'))
    with pytest.raises(InputError, match="version 99 of the measurement format"):
        store.get("abc", limits)


@pytest.mark.parametrize("name", READERS)
def test_a_newer_output_is_refused_by_name(tmp_path, name):
    manifest = shutil.copytree(SAMPLES / name, tmp_path / name) / "archml.json"
    facts = json.loads(manifest.read_text()) | {"version": 99}
    manifest.write_text(json.dumps(facts))
    with pytest.raises(InputError, match=f"version 99 of the {facts['format']} format"):
        READERS[name](manifest.parent)
