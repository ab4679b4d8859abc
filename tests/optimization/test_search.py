"""The search and its goals, on planted responses."""

import numpy as np
import pandas as pd
import pytest

from archml.doe.space import Space
from archml.errors import InputError
from archml.optimization.fronts import hypervolume
from archml.optimization.goals import Goals, Objective, Requirement
from archml.optimization.search import Search

SIZES = {"powers_of_two": [1, 64]}
SPACE = Space(parameters={"a": SIZES, "b": SIZES, "c": SIZES, "idle": {"range": [1, 12]}})
EVERY = np.array([*np.ndindex(*SPACE.level_counts)])


def planted(points, most=np.inf):
    a, b, c = (2.0 ** points[:, at] for at in range(3))
    area = 3 + a + 2 * b + c / 2 + points[:, 3] / 4
    table = pd.DataFrame({"cycles": 1 + 30 / a + 20 / b**0.5 + 4 / c, "area": area, "ipc": a / 64})
    return table.assign(failure=np.where(a * b * c > most, "crash", ""))


def searched(goals, budget, most=np.inf, seed=0, **keys):
    search = Search(SPACE, goals, seed, **keys)
    points = search.first(4)
    while len(points) < budget:
        points = np.vstack([points, search.next(points, planted(points, most), 4)])
    return points


def volume(goals, table):
    worst = np.log(planted(EVERY)[["cycles", "area"]].max().to_numpy())
    return hypervolume(goals.costs(goals.front(table)), worst)


def test_forty_of_4116_points_find_the_front():
    goals = Goals.parse(["cycles", "area"], ())
    points = searched(goals, 40)
    assert len(np.unique(points, axis=0)) == 40
    assert volume(goals, planted(points)) > 0.95 * volume(goals, planted(EVERY))


def test_it_learns_which_points_fail():
    points = searched(Goals.parse(["cycles", "area"], ()), 40, most=64)
    assert (planted(EVERY, 64)["failure"] == "").mean() < 0.25
    assert (planted(points[20:], 64)["failure"] == "").mean() > 0.6


def test_it_finds_the_best_point_under_a_measured_requirement():
    goals = Goals.parse(["cycles"], ["area <= 40"])
    found, best = (goals.front(planted(it)).cycles.item() for it in (searched(goals, 32), EVERY))
    assert found < 1.03 * best


def test_a_known_requirement_costs_no_measurement():
    goals = Goals.parse(["cycles", "area"], ["area < 9"])
    points = searched(goals, 16, known=lambda points: planted(points)[["area"]])
    assert planted(points).area.max() < 9


def test_a_larger_budget_goes_the_same_way():
    goals = Goals.parse(["max ipc", "area"], ())
    assert (searched(goals, 16)[:12] == searched(goals, 12)).all()
    assert (searched(goals, 8, seed=1) != searched(goals, 8)).any()


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("area <= 4", ("area", "<=", 4)),
        ("area≤4,5 mm²", ("area", "<=", 4.5)),
        ("1.250 > lua.ipc", ("lua.ipc", "<", 1.25)),
        ("cycles =< 2e9", ("cycles", "<=", 2e9)),
        ("code_size < 64KB", ("code_size", "<", 65536)),
    ],
)
def test_a_requirement_is_read_as_people_write_it(text, read):
    assert Requirement.parse(text) == Requirement(*read)


@pytest.mark.parametrize(
    "text", ["area", "1 < area < 4", "area = 4", "area < 1,000", "cycles < 2M"]
)
def test_an_unclear_requirement_is_refused(text):
    with pytest.raises(InputError, match="is no requirement"):
        Requirement.parse(text)


def test_an_objective_is_lowered_unless_it_says_otherwise_or_is_ipc():
    texts = ["cycles", "ipc", "min ipc", "Maximise rate", "maximum"]
    assert [Objective.parse(text).sign for text in texts] == [1, -1, 1, -1, 1]
