from itertools import product

import numpy as np
import pandas as pd

from archml.models.combinations import measured_levels, unmeasured
from archml.models.factors import infer_factor


def marks(train, *asked):
    train = pd.DataFrame(train).rename(columns=dict(enumerate("abcdefghij")))
    factors = [infer_factor(train[name]) for name in train]
    points = pd.DataFrame(asked, columns=train.columns)
    found = list(unmeasured(factors, measured_levels(factors, train), points))
    named = [(tuple(factors[at].name for at in group), rows) for group, rows in found]
    return [[group for group, rows in named if rows[row]] for row in range(len(points))]


def test_two_switches_that_were_never_on_together_are_marked():
    assert marks([(0, 0), (0, 1), (1, 0)], (1, 0), (1, 1)) == [[], [("a", "b")]]


def test_three_switches_that_were_never_on_together_are_marked():
    train = [point for point in product((0, 1), repeat=3) if not all(point)]
    assert marks(train, (1, 1, 0), (1, 1, 1)) == [[], [("a", "b", "c")]]


def test_a_category_is_marked_beyond_its_own_range():
    train = [("gcc", n) for n in range(1, 21)] + [("clang", n / 4) for n in range(4, 24)]
    assert marks(train, ("clang", 3.1), ("gcc", 18), ("clang", 18)) == [[], [], [("a", "b")]]


def test_parameters_that_moved_in_step_are_marked_off_their_line():
    train = [(n, 2 * n) for n in range(20)]
    assert marks(train, (5.5, 11), (2, 36)) == [[], [("a", "b")]]


def test_the_gaps_of_a_random_design_are_not_marked():
    generator = np.random.default_rng(0)
    train, asked = (generator.integers([2, 2, 2, 5, 8, 20, 99], size=(n, 7)) for n in (100, 500))
    assert not any(marks(train, *asked))
