import numpy as np
import pytest

from archml.models.linear import LinearRegressor
from archml.models.subsets import bic, prune


def prune_by_refitting(columns, target):
    def error(kept):
        return np.linalg.lstsq(columns[:, kept], target)[1].sum()

    path = [list(range(columns.shape[1]))]
    while len(kept := path[-1]) > 1:
        path.append(min(([i for i in kept if i != drop] for drop in kept[1:]), key=error))
    return min(path, key=lambda kept: bic(error(kept), len(target), len(kept)))


@pytest.mark.parametrize("seed", range(8))
def test_pruning_by_downdates_equals_refitting(seed):
    generator = np.random.default_rng(seed)
    columns = generator.normal(size=(40, 10)) + generator.normal(size=(40, 1))
    columns[:, 0] = 1
    target = columns[:, :5] @ generator.normal(size=(5, 2)) + generator.normal(size=(40, 2))
    assert prune(columns, target, bic)[0].tolist() == prune_by_refitting(columns, target)


def test_bic_is_equation_9():
    assert bic(50.0, 100, 10) == pytest.approx(0.755843, abs=1e-6)


def test_the_linear_model_finds_exactly_the_planted_terms():
    X = np.random.default_rng(0).choice([-1.0, 0, 1], size=(80, 8))
    model = LinearRegressor().fit(X, 10 + 2 * X[:, 0] - X[:, 1] * X[:, 4] + 3 * X[:, 2] ** 2)
    found = dict(zip(map(tuple, model.terms_), model.weights_ * model.unit_, strict=True))
    del found[0, 0]
    assert found == pytest.approx({(0, 1): 2, (2, 5): -1, (3, 3): 3})
