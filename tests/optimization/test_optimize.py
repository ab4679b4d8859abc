"""`optimize` from end to end, on the simulator and on a command."""

import subprocess

import pandas as pd
import pytest
import yaml

import archml
from archml.errors import InputError
from archml.optimization.measured import Measured
from archml.simulator import load_machine, simulate
from tests.measurement.studies import PROGRAM

pytestmark = pytest.mark.slow

HARDWARE = {"issue_width": {"range": [1, 4]}, "l1d_size": {"powers_of_two": ["4KB", "32KB"]}}
SIM = """#!/bin/sh
[ "$1" = 7 ] && { echo 'no such core' >&2; exit 3; }
echo 'warming up'
echo "{\\"Cycles\\": $((840 / $1 + 240 / $2)), \\"area\\": $((3 * $1 + $2))}"
"""


@pytest.fixture
def commanded(write_tree):
    def study(**keys):
        (folder := write_tree({"sim": SIM})).joinpath("sim").chmod(0o755)
        space = {"parameters": {"width": {"range": [1, 7]}, "rob": {"range": [1, 3]}}}
        given = {"command": "./sim {width} {rob}", "objective": ["cycles", "area"], "batch": 8}
        return archml.Study(folder=folder, space=space, **given | keys)

    return study


def test_a_suite_is_sized_within_its_budget(archml_cli, write_study, spark, tmp_path):
    programs = {"<b>one": {"sources": "main.c", "weight": 3}, "two": {"sources": "two.c"}}
    study = write_study(
        {"two.c": PROGRAM.replace("20000", "5000")},
        sources=None,
        programs=programs,
        space={"parameters": {"level": {"flag": "-O{}", "choices": [2, "s"]}, **HARDWARE}},
        require="area <= 5",
    )
    out = tmp_path / "out"
    result = archml_cli("optimize", study, "--budget=12", "--out", out, "--json").json
    points, best = pd.read_csv(out / "points.csv"), result["best"]["responses"]
    assert len(points) <= 12 and points.area.max() <= 5
    assert best["cycles"] == pytest.approx(points.cycles.min())
    assert best["cycles"] == pytest.approx(
        best["<b>one.cycles"] ** 0.75 * best["two.cycles"] ** 0.25
    )
    assert sum(best[it] for it in best if it.startswith("stack_")) == pytest.approx(best["cycles"])
    for each in result["front"]:
        own = each["responses"]
        assert not any((points.cycles < own["cycles"] - 1e-6) & (points.area <= own["area"]))
    [compared] = result["flag_gains"]["machines"]
    assert compared["tuned"] <= compared["baseline"]

    machine, binary = load_machine(result["machine_file"]), tmp_path / "two"
    tune = "rocket" if machine.issue_width == 1 else "sifive-7-series"
    build = ["riscv64-linux-gnu-gcc", "-static", f"-mtune={tune}", *result["best"]["flags"]]
    subprocess.run([*build, study.with_name("two.c"), "-o", binary], check=True)
    again = simulate(binary, machine=machine)
    assert again.area_mm2 == pytest.approx(best["area"])
    assert again.cycles == pytest.approx(best["two.cycles"], rel=0.02)

    assert "&lt;b&gt;one" in (report := (out / "report.html").read_text()) and "<b>" not in report
    assert archml.load(out).front == result["front"]
    printed = archml_cli("optimize", study, "--budget=12", "--out", out).stdout
    assert result["verdict"] in printed and "the best" in printed


def test_a_command_gives_its_true_front_and_its_failures(commanded, spark, tmp_path):
    found = archml.optimize(commanded(require="area < 13"), spark=spark)
    assert len(found.points) == 21
    front = [(it["responses"]["Cycles"], it["responses"]["area"]) for it in found.front]
    assert front == [
        (360, 12),
        (400, 11),
        (500, 9),
        (540, 8),
        (660, 7),
        (920, 6),
        (960, 5),
        (1080, 4),
    ]
    [failed] = found.details["failures"]
    assert (failed["points"], failed["example"]) == (3, "exit status 3: no such core")
    assert yaml.safe_load(found.machine_files["machine.yaml"]) == {"width": 3, "rob": 3}
    texts = [each["text"] for each in found.details["changes"]]
    assert "width 3 to 4: \u221219% Cycles, +25% area" in texts

    found.save(tmp_path / "out")
    fitted = archml.fit(tmp_path / "out/points.csv", "Cycles", kind="linear")
    assert [each.name for each in fitted.factors] == ["width", "rob"]


def test_a_step_that_fails_is_not_offered(commanded, spark):
    found = archml.optimize(commanded(), spark=spark)
    assert found.best["point"] == {"width": 6, "rob": 3}
    assert {each["to"] for each in found.details["changes"]} == {"5", "2"}


def test_a_requirement_that_no_point_meets_says_how_near_one_came(commanded, spark):
    with pytest.raises(InputError, match=r"Cycles 220, which misses `Cycles <= 200` by 10\.0%"):
        archml.optimize(commanded(require="cycles <= 200"), spark=spark)


def test_an_area_that_no_machine_has_is_refused_before_any_run(write_study):
    study = write_study({"main.c": "no program"}, space={"parameters": HARDWARE}, require="area<1")
    with pytest.raises(InputError, match=r"no machine.*misses `area < 1` by.*issue_width=1"):
        archml.optimize(study)


def test_a_misspelt_response_is_named(commanded, write_study, spark):
    with pytest.raises(InputError, match="Did you mean Cycles"):
        archml.optimize(commanded(objective="cycle"), spark=spark)
    with pytest.raises(InputError, match="require: the machine typical has no aera"):
        archml.optimize(write_study(require="aera < 3"))


def test_an_interrupt_gives_the_front_so_far(commanded, spark, monkeypatch):
    add = Measured.add

    def once(self, points, role):
        if len(self):
            raise KeyboardInterrupt
        add(self, points, role)

    monkeypatch.setattr(Measured, "add", once)
    found = archml.optimize(commanded(), spark=spark)
    assert found.details["interrupted"] and len(found.points) == 8 and found.front
