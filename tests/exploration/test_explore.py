import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import archml

pytestmark = pytest.mark.slow

SPACE = {
    "parameters": {
        "mode": {"flag": "-DMODE={}", "choices": [0, 4, 7, 8]},
        "prefetch": {"flag": "-fprefetch-loop-arrays"},
        "l1d_size": {"powers_of_two": ["4KB", "32KB"]},
        "memory_latency": {"range": [50, 150]},
    }
}


@pytest.fixture
def explore(archml_cli, write_study, tmp_path):
    def run(*options, **settings):
        study = write_study(**{"space": SPACE, "points": 16, "test_points": 6, **settings})
        return archml_cli("explore", study, "--out", tmp_path / "out", *options)

    return run


def test_the_design_grows_to_the_budget_and_failures_stay_out_of_the_fit(
    explore, spark, mlflow_store, tmp_path
):
    ended = explore("--json", more_points=4, budget=20, target_error_percent=0)
    result, points = ended.json, pd.read_csv(tmp_path / "out" / "points.csv")
    assert [each["points"] for each in result["rounds"]] == [16, 20]
    assert list(points["role"]) == ["train"] * 20 + ["test"] * 6
    wrong = points["mode"] == 4
    assert (points["failure"].eq("wrong output") == wrong).all() and points["cycles"][
        wrong
    ].isna().all()
    assert result["failures"][0]["points"] == wrong.sum() > 0
    assert "The first is mode=4, prefetch=" in ended.stderr
    assert "ignores -fprefetch-loop-arrays" in ended.stderr
    assert result["test_error_percent"] < result["baseline_error_percent"]
    logged = mlflow_store.artifacts.load_dict(f"runs:/{result['run_id']}/points.json")
    assert (logged["columns"], len(logged["data"])) == (list(points.columns), len(points))
    assert "mode" in mlflow_store.get_run(result["run_id"]).data.tags["varies"]
    page = Path(result["report"]).read_text()
    assert "calibrated to no real processor" in page and "issue_width=4" in page
    assert "l1d_size=" not in page

    met = explore("--json", more_points=4, budget=20, target_error_percent=50)
    assert [each["points"] for each in met.json["rounds"]] == [16]
    assert "Measuring" not in met.stderr


def test_a_study_whose_points_all_fail_names_the_cause(explore, spark, tmp_path):
    space = {"parameters": {"mode": {"flag": "-DMODE={}", "range": [1, 2]}}}
    ended = explore(space=space, budget=16)
    assert ended.status == 2 and "#error planted" in ended.stderr
    assert set(pd.read_csv(tmp_path / "out" / "points.csv")["failure"]) == {"build", "crash"}


def test_a_file_that_is_an_argument_and_no_input_is_named(explore, tmp_path):
    (tmp_path / "project").mkdir(exist_ok=True)
    (tmp_path / "project" / "data.txt").write_text("1")
    (tmp_path / "project" / "opens.c").write_text(
        '#include <stdio.h>\nint main(int n, char **v) { return !fopen(v[1], "r"); }'
    )
    ended = explore("--dry-run", sources="opens.c", arguments="data.txt", inputs=[])
    assert ended.status == 2 and "`inputs`, which lacks data.txt" in ended.stderr


def test_a_dry_run_shows_commands_that_work_and_the_cost(
    explore, archml_cli, tmp_path, monkeypatch
):
    space = {"parameters": {"memory_latency": {"range": [200, 400]}, "gcse": {"flag": "-fgcse"}}}
    plan = explore("--dry-run", "--json", space=space, budget=30).json
    assert not (tmp_path / "out").exists()
    assert plan["points"][1] == plan["points"][0] + 14
    assert 0 < plan["core_seconds"][1] <= plan["points"][1] * plan["seconds_per_point"]
    monkeypatch.chdir(tmp_path / "project")
    *building, simulating = map(shlex.split, plan["commands"])
    for command in building:
        subprocess.run(command, check=True)
    assert archml_cli("simulate", "--json", *simulating[2:]).json["exit_code"] == 0


def test_the_default_study_is_sound_from_its_link_in_conf(archml_cli):
    linked = Path(__file__).parents[2] / "conf" / "studies" / "default.yaml"
    plan = archml_cli("explore", linked, "--dry-run", "--json").json
    assert not plan["ignored_flags"] and "shortest_paths.c" in plan["commands"][0]


def test_test_points_that_repeat_the_design_are_not_scored(explore, spark):
    space = {"parameters": {name: {"flag": f"-D{name}"} for name in "ABC"}}
    ended = explore("--json", space=space, budget=16)
    assert "6 of 6 test points repeat" in ended.stderr and ended.json["test_error_percent"] is None


def test_a_suite_is_modelled_by_its_programs(explore, spark, tmp_path):
    script = 'echo "{\\"cycles\\": $(($3 * 6000 / $1 + (2 - $3) * 6000 / $2))}"'
    programs = {name: {"arguments": share} for name, share in (("narrow", 2), ("deep", 0))}
    space = {"parameters": {"width": {"range": [1, 6]}, "rob": {"range": [1, 6]}}}
    keys = {"sources": None, "command": "sh sim {width} {rob}", "programs": programs, "budget": 16}
    result = explore("--json", files={"sim": script}, space=space, **keys).json
    assert list(result["responses"]) == ["cycles", "narrow.cycles", "deep.cycles"]
    model, point = archml.load(tmp_path / "out"), pd.DataFrame({"width": [2], "rob": [3]})
    suite, narrow, deep = (model.estimate(point, name).prediction[0] for name in model.responses)
    assert suite == pytest.approx((narrow * deep) ** 0.5)
    assert [narrow, deep] == pytest.approx([6000, 4000], rel=0.03)
    [width] = (each for each in result["changes"] if each["parameter"] == "width")
    assert width["responses"]["cycles"] == pytest.approx(6**-0.5 - 1, abs=0.02)
    assert width["programs"] == pytest.approx({"narrow.cycles": -5 / 6, "deep.cycles": 0}, abs=0.02)
