"""Fronts, hypervolumes and the surrogate, beside slow and obvious references."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from archml.doe.dominance import undominated
from archml.models.surrogate import _likelihood_loss
from archml.optimization.fronts import expected_gain, hypervolume, knee, open_boxes


def counted_volume(costs, side):
    cells = product(range(side), repeat=costs.shape[1])
    return sum((costs <= cell).all(axis=1).any() for cell in cells)


@pytest.mark.parametrize(("objectives", "seed"), list(product(range(1, 5), range(3))))
def test_the_hypervolume_is_the_number_of_dominated_cells(objectives, seed):
    costs = np.random.default_rng(seed).integers(7, size=(9, objectives))
    assert hypervolume(costs, np.full(objectives, 5)) == counted_volume(costs, 5)


@pytest.mark.parametrize("seed", range(5))
def test_the_front_has_each_unbeaten_point_once(seed):
    costs = np.random.default_rng(seed).integers(4, size=(30, 3))
    distinct = set(map(tuple, costs))
    unbeaten = [a for a in distinct if not any(np.all(np.less_equal(b, a)) for b in distinct - {a})]
    assert list(map(tuple, costs[undominated(costs)])) == sorted(unbeaten)


@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_the_expected_gain_is_the_mean_gain_of_samples(objectives):
    generator, reference = np.random.default_rng(objectives), np.ones(objectives)
    costs, mean = generator.uniform(0.3, 1, (4, objectives)), np.full(objectives, 0.4)
    spread = np.r_[0.2, np.zeros(objectives - 1)]
    quantiles = np.quantile(generator.normal(size=200_000), (np.arange(200) + 0.5) / 200)
    volumes = [hypervolume(np.vstack([costs, mean + z * spread]), reference) for z in quantiles]
    [expected] = expected_gain(open_boxes(costs, reference), mean[None], spread[None])
    assert expected == pytest.approx(np.mean(volumes) - hypervolume(costs, reference), rel=0.02)


def test_the_knee_is_where_the_front_bends():
    assert knee(np.array([[0, 100], [1, 50], [2, 10], [6, 5], [10, 0]])) == 2
    assert knee(np.array([[0, 10], [8, 8], [10, 0]])) is None


def test_the_surrogates_gradient_is_that_of_its_likelihood():
    generator = np.random.default_rng(0)
    data = generator.random((12, 3)) - 0.5, generator.normal(size=12)
    settings = generator.normal(-0.5, 0.3, 5)
    numeric = approx_fprime(settings, lambda at: _likelihood_loss(at, *data)[0])
    assert _likelihood_loss(settings, *data)[1] == pytest.approx(numeric, abs=1e-4)
