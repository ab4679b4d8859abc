import mlflow
import numpy as np
import pandas as pd
import pytest

import archml
from archml import api
from archml.io import ownership
from archml.models.factors import Factor
from archml.models.model import ResponseModel
from archml.models.pyfunc import flavor
from archml.tracking import tracking_uri

pytestmark = pytest.mark.slow

ODD_NAME = "=<script>$x$"


def measured(count, seed):
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "cache size": generator.choice([8, 16, 32, 64], count),
            ODD_NAME: generator.choice(["gcc", "clang", "tcc"], count),
            "idle": generator.integers(2, size=count),
        }
    )
    slow = table[ODD_NAME] == "tcc"
    time = (
        (100 - 10 * np.log2(table["cache size"])) * (1 + slow) * generator.normal(1, 0.002, count)
    )
    return table.assign(size=1000 - 200 * slow, time=time)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    measured(80, 0).to_csv(folder / "train.csv", index=False)
    measured(40, 1).iloc[:, ::-1].to_csv(folder / "test.csv", index=False, sep=";", decimal=",")
    return folder


@pytest.fixture(scope="module")
def fitted(folder):
    options = {"response": ["TIME", "size"], "model": "linear", "out": folder / "model"}
    return api.run("fit", folder / "train.csv", test=folder / "test.csv", **options)


def test_the_result_has_the_error_beside_that_of_the_mean(fitted):
    assert (fitted["model"], fitted["response"]) == ("linear", "time")
    assert fitted["test_error_percent"] < 0.5 < 20 < fitted["baseline_error_percent"]
    inert = [it["parameter"] for it in fitted["responses"]["size"]["effects"] if it["inert"]]
    assert sorted(inert) == ["cache size", "idle"]


def test_the_report_has_its_pictures_and_names_stay_text(fitted, folder):
    page = (folder / "model" / "report.html").read_text()
    assert "<script>" not in page and "=&lt;script&gt;$x$" in page
    for picture in (
        "The largest effects",
        "Mean predicted time over",
        "Mean predicted time at each level",
        "Predicted against",
        "Error against",
    ):
        assert f'alt="{picture}' in page


def test_mlflow_has_a_child_run_for_each_model(fitted):
    client = mlflow.MlflowClient(tracking_uri())
    parent = client.get_run(fitted["run_id"])
    query = f"tags.mlflow.parentRunId = '{fitted['run_id']}'"
    children = client.search_runs([parent.info.experiment_id], query)
    errors = {run.info.run_name: run.data.metrics["test_error_percent"] for run in children}
    assert errors.keys() == {"time: linear", "size: linear"}
    assert errors["time: linear"] == fitted["test_error_percent"]
    assert "report.html" in [file.path for file in client.list_artifacts(fitted["run_id"])]


def test_a_folder_a_uri_and_mlflows_loader_give_one_estimate(
    fitted, folder, archml_cli, mlflow_store
):
    by_folder, by_uri = (
        archml_cli("estimate", folder / "test.csv", "--model", model, "--json").json
        for model in (folder / "model", fitted["model_uri"])
    )
    assert by_folder == by_uri
    time = pd.DataFrame(by_uri["predictions"]).query("response == 'time'")
    np.testing.assert_allclose(time.prediction, measured(40, 1).time, rtol=0.02)
    assert ((time.low < time.prediction) & (time.prediction < time.high)).all()
    loaded = mlflow.pyfunc.load_model(fitted["model_uri"]).predict(measured(40, 1))
    np.testing.assert_allclose(loaded[["time", "time_low"]], time[["prediction", "low"]])


def test_the_signature_takes_whole_numbers_of_any_type_and_spark_scores_alike(
    spark, fitted, mlflow_store
):
    loaded, points = mlflow.pyfunc.load_model(fitted["model_uri"]), measured(5, 2)
    assert loaded.metadata.get_input_schema().input_names() == ["cache size", ODD_NAME, "idle"]
    expected = loaded.predict(points)
    assert loaded.predict(points.astype({"cache size": float})).equals(expected)
    estimates = mlflow.pyfunc.spark_udf(spark, fitted["model_uri"])().alias("estimates")
    scored = spark.createDataFrame(points).coalesce(1).select(estimates).select("estimates.*")
    pd.testing.assert_frame_equal(scored.toPandas(), expected)


def test_sizes_in_bytes_are_whole_numbers_to_the_signature():
    sizes, shares = (
        Factor(name="size", levels=(8192, 65536)),
        Factor(name="part", levels=(0.1, 0.5)),
    )
    assert flavor(ResponseModel([sizes, shares], {})).inputs == {"size": "any", "part": "double"}


def test_a_run_names_its_command_and_its_datasets(fitted, folder):
    run = mlflow.MlflowClient(tracking_uri()).get_run(fitted["run_id"])
    assert (run.info.run_name, run.data.params["command"]) == ("fit train.csv", "fit")
    sources = {mlflow.data.get_source(each).uri for each in run.inputs.dataset_inputs}
    assert sources == {str(folder / "train.csv"), str(folder / "test.csv")}


def test_estimate_warns_outside_the_trained_range(fitted, folder, archml_cli, tmp_path):
    points, out = tmp_path / "points.csv", tmp_path / "out.csv"
    points.write_text(f"Cache_Size,{ODD_NAME},idle,name,ways\n16,GCC,0,a,2\n256,tcc,1,b,8\n")
    ended = archml_cli("estimate", points, "--model", folder / "model", "--out", out)
    assert "line 3, column 'Cache_Size': 256 is outside the trained range, 8 to 64" in ended.stderr
    assert "the model has no parameter 'ways'." in ended.stderr
    written = pd.read_csv(out)
    assert written[["Cache_Size", "name", "ways"]].iloc[1].tolist() == [256, "b", 8]
    assert written.outside_range.fillna("").tolist() == ["", "cache size"]
    assert written.time_prediction[0] == pytest.approx(60, rel=0.01)
    assert f"'{ODD_NAME}" in written


def test_the_points_of_explore_are_read_as_they_are(archml_cli, tmp_path):
    levels = [*"12345678", "s"]
    rows = [
        f"{level},{width},{size},7,1.5,{100 / width + size},,,{'test' if width == 3 else 'train'}"
        for size, level in enumerate(levels)
        for width in (1, 2, 3, 4)
    ]
    rows += ["s,8,,,,,crash,SIGSEGV,train", rows[0].replace("train", "test")]
    header = "level,width,code_size,instructions,energy,cycles,failure,detail,role"
    (tmp_path / "points.csv").write_text("\n".join([header, *rows]))
    ended = archml_cli("fit", tmp_path / "points.csv", "--model", "linear", "--json")
    result = ended.json
    assert (result["response"], result["training_points"], result["test_points"]) == (
        "cycles",
        27,
        9,
    )
    assert {it["parameter"] for it in result["responses"]["cycles"]["effects"]} == {
        "level",
        "width",
    }
    assert "2 of its points failed or repeat" in ended.stderr


def test_constant_columns_duplicate_rows_and_a_constant_response_fit(archml_cli, tmp_path):
    (tmp_path / "flat.csv").write_text("a,b,y\n" + "1,5,7\n2,5,7\n" * 5)
    result = archml_cli("fit", tmp_path / "flat.csv", "--json").json
    assert (result["model"], result["test_error_percent"]) == ("best", None)
    assert result["cv_error_percent"] == pytest.approx(0, abs=1e-9)
    assert [effect["inert"] for effect in result["responses"]["y"]["effects"]] == [True, True]


def test_a_model_of_noise_is_doubted_in_the_terminal_and_the_report(archml_cli, tmp_path):
    noise = np.random.default_rng(0).uniform(1, 2, (40, 2))
    pd.DataFrame(noise, columns=["a", "y"]).to_csv(tmp_path / "t.csv", index=False)
    ended = archml_cli("fit", tmp_path / "t.csv", "--model", "linear", "--out", tmp_path / "out")
    for text in (ended.stderr, (tmp_path / "out" / "report.html").read_text()):
        assert "removes less than half" in text


def test_a_response_of_zero_has_no_percentage_error(archml_cli, tmp_path):
    (tmp_path / "t.csv").write_text("a,y\n" + "".join(f"{a},{2 * a}\n" for a in range(-5, 6)))
    ended = archml_cli("fit", tmp_path / "t.csv", "--model", "linear")
    assert ended.status == 0
    assert "n/a" in ended.stdout and "+10 " in ended.stdout


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,y\n1,2\n2,3\n", [], "too few points: 2, where"),
        ("y\n" + "1\n" * 9, [], "has no parameter"),
        ("a,y\n" + "1,2\n" * 9 + "2,timeout\n", [], "line 11, column 'y': 'timeout' is not"),
        ("a,y\n" + "1,2\n" * 9, ["--response", "z"], "no column 'z'"),
        ("a,y\n" + "1,2\n" * 5001, [], "the limits are 5,000"),
    ],
    ids=["few", "no parameter", "word", "no response", "many"],
)
def test_bad_input_exits_2_and_writes_nothing(archml_cli, tmp_path, content, options, message):
    (tmp_path / "t.csv").write_text(content)
    ended = archml_cli("fit", tmp_path / "t.csv", "--out", tmp_path / "out", *options)
    assert ended.status == 2
    assert message in ended.stderr and "t.csv" in ended.stderr
    assert not (tmp_path / "out").exists()


def test_ignored_columns_are_neither_parameters_nor_the_response(tmp_path):
    measured(30, 0).assign(cost=1).to_csv(table := tmp_path / "t.csv", index=False)
    result = api.run("fit", table, model="linear", ignore=["Cost", "size", ODD_NAME])
    effects = result["responses"]["time"]["effects"]
    assert {effect["parameter"] for effect in effects} == {"cache size", "idle"}
    with pytest.raises(api.InputError, match="no column 'sise'"):
        api.run("fit", table, ignore="sise")
    with pytest.raises(api.InputError, match="'time' is a response, and is ignored"):
        api.run("fit", table, response="time", ignore="time")


def test_estimate_marks_a_combination_that_was_never_measured(archml_cli, tmp_path):
    rows = [f"{a},{b},{n},{9 - a - b + n}" for a, b in ((0, 0), (0, 1), (1, 0)) for n in (1, 2, 4)]
    (tmp_path / "t.csv").write_text("\n".join(["lto,pgo,unroll,time", *rows]))
    (points := tmp_path / "points.csv").write_text("lto,pgo,unroll\n1,0,3\n1,1,2\n")
    model, out = tmp_path / "model", tmp_path / "out.csv"
    assert archml_cli("fit", tmp_path / "t.csv", "--model", "linear", "--out", model).status == 0
    ended = archml_cli("estimate", points, "--model", model, "--out", out, "--json")
    assert [each["unmeasured"] for each in ended.json["predictions"]] == [[], ["lto", "pgo"]]
    assert "line 3: the combination of lto = 1 and pgo = 1 was never measured" in ended.stderr
    assert pd.read_csv(out).unmeasured.fillna("").tolist() == ["", "lto pgo"]


def test_estimate_replaces_its_own_table_and_no_other(fitted, folder, archml_cli, tmp_path):
    command = ("estimate", folder / "test.csv", "--model", folder / "model", "--out")
    assert [archml_cli(*command, tmp_path / "out.csv").status for _ in range(2)] == [0, 0]
    ownership.write(tmp_path / "points.csv", b"a,cycles\n1,2\n")
    for file in (folder / "train.csv", tmp_path / "points.csv"):
        before, ended = file.read_bytes(), archml_cli(*command, file)
        assert (ended.status, file.read_bytes()) == (2, before)
        assert "not replaced" in ended.stderr and "Loading the model" not in ended.stderr


def test_fit_refuses_the_users_report_before_it_fits(folder, archml_cli, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    ended = archml_cli("fit", folder / "train.csv", "--out", tmp_path)
    assert ended.status == 2 and "Fitting" not in ended.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_large_table_has_the_estimates_of_a_small_one(archml_cli, tmp_path, monkeypatch):
    points = pd.DataFrame({"size": range(1, 41), "kind": ["a,b", "=c"] * 20})
    archml.fit(points.assign(time=3 + points["size"]), kind="linear").save(tmp_path / "model")
    points.to_csv(tmp_path / "points.csv", index=False)
    command = ["estimate", tmp_path / "points.csv", "--model", tmp_path / "model", "--out"]
    archml_cli(*command, tmp_path / "small.csv")
    monkeypatch.setattr("archml.io.table_files.MAX_CELLS", 10)
    monkeypatch.setattr("archml.io.tables._MANY_ROWS", 10)
    monkeypatch.setattr("archml.models.model._ROWS_AT_ONCE", 7)
    assert archml_cli(*command, tmp_path / "large.csv").status == 0
    small, large = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("small", "large"))
    pd.testing.assert_frame_equal(small, large, check_dtype=False)
    assert large.kind[1] == "'=c" and large.time_prediction[39] == pytest.approx(43)
