"""Profile-guided builds, with real compilers."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import archml
from archml.measurement.experiment import experiments_of
from archml.measurement.store import Store
from archml.measurement.work import Compiler
from archml.tuning.evaluator import ready_harnesses
from archml.tuning.snippets import profile_steps

pytestmark = pytest.mark.slow

# Only a profile shows that the divisor is nearly always 16.
PROGRAM = """
#include <stdio.h>
#include <unistd.h>
static volatile unsigned long divisor = 16;
static __attribute__((noinline)) unsigned long work(void) {
  unsigned long x = 1;
  for (int i = 0; i < 40000; i++) x = x / divisor + 987654321987ul * i;
  return x;
}
int main(void) {
  printf("%lu\\n", work());
#ifdef ABRUPT
  fflush(stdout), _exit(0);
#endif
}
"""
BUILDS = {
    "main.c": PROGRAM,
    "Makefile": "app: main.o\n\t$(CC) $(LDFLAGS) main.o -o app\nclean:\n\trm -f app *.o *.gcda\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\n"
    "project(p C)\nadd_executable(app main.c)\n",
    "meson.build": "project('p', 'c')\nexecutable('app', 'main.c')\n",
}
SPACE = {"parameters": {"idle": {"flag": "-DIDLE", "off": "unset"}}}
GUIDED = ("-O2", "-fprofile-use")
GCC, TOOLS = Compiler("gcc", "gcc for x86_64-linux-gnu"), ("make", "cmake", "meson")


def harness_of(folder, **keys):
    study = archml.Study(folder=folder, machine="native", space=SPACE, **keys)
    [ready] = ready_harnesses(experiments_of(study, Store(folder.parent / "store")))[0].values()
    return ready


def divides_by_shifting(binary):
    listing = subprocess.check_output(["objdump", "-d", "--disassemble=work", binary], text=True)
    return "shr " in listing


def test_the_answer_has_a_build_with_a_profile_and_one_without(spark, write_tree, tmp_path):
    study = archml.Study(sources=write_tree(BUILDS) / "main.c", space=SPACE, budget=6)
    archml.tune(study).save(tmp_path / "out")
    tuning = archml.load(tmp_path / "out")
    assert tuning.flags == ["-O2"] and tuning.measured_speedup == 1
    assert tuning.with_profile["flags"] == list(GUIDED)
    assert tuning.with_profile["measured_speedup"] > 1.5
    [stored] = Path(tuning.with_profile["profile"]).iterdir()
    assert stored.name.endswith("main.gcda") and tuning.profile == {
        stored.name: stored.read_bytes()
    }


@pytest.mark.parametrize(
    "keys",
    [
        {"sources": "main.c"},
        {"build": "make clean app", "binary": "app"},
        {"build": "cmake -B out && cmake --build out", "binary": "out/app"},
    ],
    ids=["sources", "make", "cmake"],
)
def test_the_profile_reaches_the_users_own_build(write_tree, keys):
    harness = harness_of(write_tree(BUILDS), **keys)
    assert divides_by_shifting(harness.built(harness.at_defaults(GUIDED)).binary)
    assert not divides_by_shifting(harness.built(harness.at_defaults(("-O2",))).binary)


@pytest.mark.skipif(
    not (shutil.which("llvm-profdata") and any(Path("/usr/lib").glob("llvm*/**/*rt.profile*.a"))),
    reason="needs clang, llvm and libclang-rt-dev",
)
def test_clang_gets_its_merged_profile(write_tree):
    harness = harness_of(write_tree(BUILDS), build="make app", binary="app", compiler="clang")
    built = harness.built(harness.at_defaults(GUIDED))
    assert list(built.profile.contents) == ["default.profdata"]
    assert built.code != harness.code(harness.at_defaults(("-O2",)))


def test_the_first_input_trains_the_build_for_the_second(write_tree):
    harness = replace(harness_of(write_tree(BUILDS), sources="main.c"), kept=None)
    second = replace(harness, workload=replace(harness.workload, arguments=("x",)))
    on_itself = replace(second, training=second.workload)
    assert second.key(second.at_defaults(GUIDED)) != on_itself.key(second.at_defaults(GUIDED))


@pytest.mark.parametrize(
    ("tool", "binary"), [("make", "app"), ("cmake", "out/app"), ("meson", "out/app")]
)
def test_the_printed_steps_make_a_guided_build(write_tree, tool, binary):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    steps = profile_steps(GUIDED, GCC, dict.fromkeys(TOOLS, f"./{binary}"))
    folder = write_tree(BUILDS)
    subprocess.run(["sh", "-ec", steps[tool]], cwd=folder, check=True, capture_output=True)
    assert divides_by_shifting(folder / binary)


def test_the_printed_steps_stop_if_the_training_wrote_no_profile(write_tree):
    steps = profile_steps(GUIDED, GCC, dict.fromkeys(TOOLS, "./elsewhere"))
    ended = subprocess.run(["sh", "-c", steps["make"]], cwd=write_tree(BUILDS), capture_output=True)
    assert ended.returncode == 1 and b"wrote no profile" in ended.stderr


CHANGING = "sed 's/^int main(void) {/& if (divisor == 1) puts(0);/' main.c > m && mv m main.c"


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("$(CC) $(filter-out -fprofile-%,$(CFLAGS)) main.c -o app", "drops -fprofile-generate"),
        ("$(CC) $(CFLAGS) -c main.c && $(CC) main.o -o app", "drops -fprofile-generate"),
        ("$(CC) $(CFLAGS) -DABRUPT main.c -o app", "wrote no profile"),
        (
            f"case '$(CFLAGS)' in *-use*) {CHANGING};; esac; $(CC) $(CFLAGS) main.c -o app",
            "no longer matches the source",
        ),
    ],
    ids=["dropped", "dropped from the link", "unwritten", "stale"],
)
def test_what_keeps_a_profile_from_working_is_named(write_tree, recipe, message):
    folder = write_tree({"main.c": PROGRAM, "Makefile": f"app:\n\t{recipe}\n"})
    harness = harness_of(folder, build="make", binary="app")
    assert message in harness.measure(harness.at_defaults(GUIDED)).failure.detail
