"""clang as a candidate beside gcc."""

import shutil
import subprocess
from dataclasses import replace

import pytest

import archml
from archml.measurement.build.compiler import find_compiler, newest_clang
from archml.measurement.experiment import experiments_of
from archml.measurement.store import Store
from archml.simulator import simulate
from archml.tuning.candidates import FlagSpace
from archml.tuning.evaluator import ready_harnesses
from archml.tuning.snippets import profile_steps
from archml.tuning.strategy import Scope, find_best_flags
from archml.tuning.trials import Trials
from tests.tuning.conftest import PlantedEvaluator, switches

needs_clang = pytest.mark.skipif(
    not (newest_clang() and shutil.which("llvm-profdata")), reason="needs clang and llvm"
)
# Under clang it does a tenth of the work.
PROGRAM = """
#include <stdio.h>
#ifdef __clang__
#define TURNS 3000
#else
#define TURNS 30000
#endif
int main(void) {
  for (volatile int i = 0; i < TURNS; i++) {}
  puts("done");
}
"""
MAKEFILE = "app: main.c\n\t$(CC) $(CFLAGS) main.c -o app\nclean:\n\trm -f app\n"


def harness_of(folder, **keys):
    study = archml.Study(folder=folder, space={"parameters": {"idle": {"flag": "-DIDLE"}}}, **keys)
    [ready] = ready_harnesses(experiments_of(study, Store(folder.parent / "store")))[0].values()
    clang = find_compiler(newest_clang(), ready.backend.target)
    return replace(ready, program=replace(ready.program, clang=clang))


def planted(cost_of_clang):
    trials = Trials(PlantedEvaluator({"-f0": -0.05, "-f1": -0.05, "+clang": cost_of_clang}), 30)
    gcc = FlagSpace(switches(3, starts=[{"f0": "1"}]))
    scope = Scope(clang=[replace(gcc, fixed=("+clang",))])
    return find_best_flags(gcc, trials, ["time"], 0, scope), trials


def test_clang_has_its_own_answer_if_it_wins():
    answer, _ = planted(-0.1)
    assert answer.winner.flags == ("-O2", "-f0", "-f1")
    assert answer.clang.flags == answer.best("time").flags == ("-O2", "-f0", "-f1", "+clang")


def test_a_clang_that_is_far_behind_costs_one_measurement():
    answer, trials = planted(0.1)
    assert not answer.clang and sum("+clang" in flags for flags in trials.outcomes) == 1


@needs_clang
@pytest.mark.slow
def test_the_answer_and_its_steps_name_clang(spark, write_tree, tmp_path):
    folder = write_tree({"main.c": PROGRAM, "Makefile": MAKEFILE})
    study = archml.Study(folder=folder, build="make CC={cc}", binary="app", budget=7)
    archml.tune(study).save(tmp_path / "out")
    tuning = archml.load(tmp_path / "out")
    answer = tuning.with_clang
    assert tuning.measured_speedup < 1.5 < answer["measured_speedup"]
    assert answer["compiler"] == newest_clang() and "+clang" not in answer["flags"]
    assert (
        f"CC={newest_clang()} "
        in answer["steps"]["shell" if "shell" in answer["steps"] else "make"]
    )


@needs_clang
@pytest.mark.parametrize("command", sorted({"clang", newest_clang() or "clang"}))
def test_a_profile_on_the_simulator_has_the_true_counts(write_tree, tmp_path, command):
    harness = harness_of(write_tree({"main.c": PROGRAM}), sources="main.c", compiler=command)
    built = harness.built(harness.at_defaults(("-O2", "-fprofile-use")))
    built.profile.write(tmp_path)
    tool = subprocess.check_output([command, "-print-prog-name=llvm-profdata"], text=True).strip()
    shown = [tool, "show", "--function=main", "--counts", tmp_path / "default.profdata"]
    assert "[3000, 1]" in subprocess.check_output(shown, text=True)


@needs_clang
def test_a_build_that_keeps_its_compiler_is_not_taken_for_clangs(write_tree):
    folder = write_tree({"main.c": PROGRAM, "Makefile": f"CC = gcc\n{MAKEFILE}"})
    harness = harness_of(folder, build="make", binary="app", machine="native")
    assert (
        "keeps its own compiler" in harness.measure(harness.at_defaults(("+clang",))).failure.detail
    )


@needs_clang
def test_a_fixed_source_keeps_the_studys_compiler(write_tree):
    folder = write_tree({"main.c": PROGRAM, "other.c": "int other;"})
    harness = harness_of(folder, sources="other.c", fixed_sources="main.c")
    assert harness.measure(harness.at_defaults(("+clang",))).responses["instructions"] > 100_000


@needs_clang
@pytest.mark.parametrize(("tool", "binary"), [("make", "./app"), ("meson", "out/app")])
def test_the_printed_steps_train_for_the_simulator(write_tree, tool, binary):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    meson = "project('p', 'c')\nexecutable('app', 'main.c')\n"
    makefile = MAKEFILE.replace("rm -f app", "rm -f app *.o")
    folder = write_tree({"main.c": PROGRAM, "Makefile": makefile, "meson.build": meson})
    clang = find_compiler(newest_clang(), "riscv64-linux-gnu")
    training = dict.fromkeys(("make", "cmake", "meson"), f"qemu-riscv64 {binary}")
    steps = profile_steps(["-O2", "-static", "-fprofile-use"], clang, training)
    subprocess.run(["sh", "-c", steps[tool]], cwd=folder, check=True, capture_output=True)
    assert (folder / "profile/default.profdata").exists()
    assert simulate(folder / binary).stdout == b"done\n"
