import numpy as np
import pytest

from archml.models.trees import TreesRegressor


@pytest.mark.parametrize("boosted", [False, True])
def test_the_arrays_predict_what_scikit_learn_does(boosted):
    X, new = np.random.default_rng(0).uniform(-1, 1, size=(2, 300, 4))
    X[0], X[1] = -1, 1
    y = np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2]
    y = (y - y.mean()) / y.std()
    ours = TreesRegressor(boosted=boosted, trees=10)
    ours._fit(X, y)
    np.testing.assert_allclose(ours._predict(new), ours.ensemble().fit(X, y).predict(new))
