import pandas as pd
import pytest

from archml.infra.errors import InputError
from archml.measure.samples import usable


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


def test_the_schedule_follows_the_issue_width(make_study):
    study = make_study(space={"parameters": {"issue_width": {"range": [1, 2]}}})
    tunings = [study.configuration({"issue_width": width}).target_flags[-1] for width in (1, 2)]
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
        ({"responses": "speed"}, "responses.0"),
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
        ({"bugdet": 5}, "bugdet"),
    ],
)
def test_a_bad_study_is_refused_before_any_run(make_study, settings, message):
    with pytest.raises(InputError, match=f"study.yaml: .*{message}"):
        make_study(**settings)
