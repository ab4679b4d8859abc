import os

import pandas as pd
import pytest

from archml.doe.files import read_space
from archml.errors import InputError
from archml.exploration.samples import usable
from archml.measurement.build.compiler import changes_nothing, find_compiler
from archml.measurement.experiment import experiments_of
from archml.measurement.flag_space import flags_of
from archml.measurement.store import Store

pytestmark = pytest.mark.slow


def flag_space(*flags):
    return {"parameters": {f"p{number}": {"flag": flag} for number, flag in enumerate(flags)}}


def test_flags_that_the_compiler_ignores_are_named_and_not_passed(make_study):
    space = flag_space("-floop-optimize", "-fprefetch-loop-arrays", "-fgcse", "-Wl,--gc-sections")
    study = make_study(space=space, cflags="-w -Werror")
    assert set(study.ignored) == {"-floop-optimize", "-fno-loop-optimize", "-fprefetch-loop-arrays"}
    point = dict.fromkeys(study.space.names, 1)
    assert study.configuration(point).flags == ("-fgcse", "-Wl,--gc-sections")


def test_all_flags_that_the_compiler_rejects_are_named_at_once(make_study):
    with pytest.raises(InputError, match=r"(?s)rejects.*inline-call-cost=12.*-fwishful"):
        make_study(space=flag_space("--param=inline-call-cost=12", "-fgcse", "-fwishful"))


def test_the_schedule_follows_the_issue_width_where_flags_vary(make_study):
    parameters = {"issue_width": {"range": [1, 2]}, "gcse": {"flag": "-fgcse"}}
    study = make_study(space={"parameters": parameters})
    points = [{"issue_width": width, "gcse": 1} for width in (1, 2)]
    tunings = [study.configuration(point).target_flags[-1] for point in points]
    assert tunings == ["-mtune=rocket", "-mtune=sifive-7-series"]


def test_a_larger_budget_keeps_the_points_of_a_smaller_one(make_study):
    small, large = (make_study(points=40, more_points=40, budget=budget) for budget in (80, 130))
    rounds = list(large.rounds(seed=3))
    assert list(map(len, rounds)) == [40, 40, 40, 10]
    assert list(small.rounds(seed=3)) == rounds[:2]
    assert small.test_points(3) == large.test_points(3) != large.test_points(4)


def test_no_point_is_both_learnt_and_tested():
    design = pd.DataFrame({"a": [1, 1, 2, 3], "failure": ["", "", "", "crash"]})
    test = pd.DataFrame({"a": [2, 4, 5], "failure": ["", "", "build"]})
    assert [list(part["a"]) for part in usable(design, test, ["a"])] == [[1, 2], [4]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sources": None}, "either `sources` or a `build`"),
        ({"sources": None, "build": "make"}, "go together"),
        ({"sources": None, "build": "make", "binary": "../app"}, "is outside"),
        (
            {"sources": None, "build": "no-such-tool", "binary": "app"},
            "no-such-tool is not installed",
        ),
        ({"sources": "*.cc"}, r"sources: nothing matches '\*.cc'"),
        ({"sources": "."}, "is a folder"),
        ({"inputs": "absent"}, "inputs: nothing matches"),
        ({"cflags": "-include absent.h"}, "main.c does not compile.*absent.h"),
        ({"cflags": "-fwishful"}, "refuses the study's cflags"),
        ({"compiler": "no-such-gcc"}, "not installed"),
        ({"arguments": "'open"}, "arguments: No closing quotation"),
        ({"responses": "speed"}, "responses: the machine typical has no speed"),
        ({"points": 2}, "too few"),
        ({"points": 50, "budget": 40}, "raise the budget"),
        ({"space": "nowhere"}, "no such space"),
        ({"space": {"parameters": {}}}, "the space is empty"),
        (
            {"space": {"parameters": {"a": {"range": [2, 1]}}}},
            "space.parameters.a: the range is empty",
        ),
        ({"space": {"parameters": {"cycles": {}}}}, "Rename it"),
        ({"space": {"parameters": {"l2_sise": {}}}}, "Did you mean l2_size"),
        ({"machine": "fastest"}, "no machine or file"),
        ({"bugdet": 5}, "bugdet. Did you mean budget"),
        ({"space": {"l2_size": {}}}, "l2_size. The keys here are version, parameters"),
        ({"space": {"parameters": {"a": [1, 2, 4]}}}, "write its levels as {choices"),
        ({"space": {"parameters": {"a": {"range": [1, 2, 4]}}}}, "the lowest and the highest"),
        ({"space": {"parameters": {"rob_size": {}}}}, "not a machine parameter. The parameters"),
    ],
)
def test_a_bad_study_is_refused_before_any_run(make_study, settings, message):
    with pytest.raises(InputError, match=f"study.yaml: .*{message}"):
        make_study(**settings)


@pytest.mark.parametrize("key", ["build", "run", "check"])
def test_shell_syntax_in_a_command_is_refused_with_the_remedy(make_study, key):
    with pytest.raises(InputError, match=rf"{key}: no shell reads the >.*\[sh, -c"):
        make_study(**{key: "./app > log"})


def test_the_baseline_is_where_the_compiler_puts_o2(make_study):
    study = make_study(space="paper")
    point = study.space.values(study.space.near_baseline({})[None])[0]
    assert (point["gcse"], point["unroll_loops"], point["max_inline_insns_auto"]) == (1, 0, 15)
    harness = study.harness
    stated, plain = (
        harness.configuration(flags, harness.backend.machine({}))
        for flags in (study.configuration(point).flags, ())
    )
    assert harness.code(stated) == harness.code(plain) != ""


def test_the_wide_space_keeps_the_flags_that_this_compiler_knows(write_study, tmp_path):
    [study] = experiments_of(write_study(space=["wide", "fast_math"]), Store(tmp_path))
    parameters = study.space.parameters
    assert parameters["tune"].levels == ("unset", "rocket", "size") and "prefetch" not in parameters
    assert "math" in parameters and not study.ignored
    assert study.space.flags(study.space.values(study.space.near_baseline({})[None])[0]) == ["-O2"]


def test_the_default_space_keeps_results_portability_and_hardening():
    unsafe = ("math", "-march", "native", "pie", "interposition", "protect", "plt")
    assert not [flag for flag in flags_of(read_space("wide")) if any(it in flag for it in unsafe)]
    assert "-no-pie" in flags_of(read_space("linking"))


def test_a_build_for_the_simulator_states_its_instruction_set(make_study):
    study = make_study()
    assert "-march=rv64gc" in study.configuration(study.test_points(0)[0]).target_flags


@pytest.mark.skipif("ARCHML_NEWER_GCC" not in os.environ, reason="needs gcc 15")
def test_unrolling_is_no_part_of_the_baseline_of_a_newer_gcc():
    is_idle = changes_nothing(find_compiler(os.environ["ARCHML_NEWER_GCC"]), ["-O2"])
    assert is_idle("-fgcse") and not is_idle("-funroll-loops")
