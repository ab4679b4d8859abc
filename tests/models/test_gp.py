import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process.kernels import Matern

from archml.models.gp import GaussianProcessRegressor
from archml.models.kernel import Gaps, Kernel, Settings, covariance, workspace
from archml.models.likelihood import likelihood_loss
from archml.models.scores import percent_error


@pytest.fixture(params=range(3))
def problem(request):
    generator = np.random.default_rng(request.param)
    points = np.column_stack([generator.integers(n, size=25) / n for n in (2, 4, 100)])
    gaps, count = Gaps.of(points), request.param + 1
    shapes = len(gaps.inputs), (count, 3), 3, count + 1, (count + 1, 3)
    settings = Settings(*(generator.normal(0, 0.5, shape) for shape in shapes))
    return gaps, settings, gaps.ramps(points), generator.normal(size=25), workspace(count, 25, 25)


def test_the_covariance_is_a_sum_of_scikit_learns_materns(problem):
    gaps, settings, ramps, _, work = problem
    points = Kernel(gaps, settings).embed(ramps)
    parts = zip(points.axes, points.amplitudes, strict=True)
    expected = 1 + sum(Matern(nu=2.5)(axes) * np.outer(size, size) for axes, size in parts)
    np.testing.assert_allclose(covariance(points, points, work), expected)


def test_the_analytic_gradient_equals_finite_differences(problem):
    gaps, settings, ramps, target, work = problem

    def loss(flat):
        kernel = Kernel(gaps, settings.refilled(flat))
        return likelihood_loss(kernel, ramps, target, np.linspace(0.5, 2, 25), work)

    numeric = approx_fprime(settings.flat(), lambda flat: loss(flat)[0], 1e-6)
    np.testing.assert_allclose(loss(settings.flat())[1].flat(), numeric, atol=1e-3)


def cliff(count, seed):
    generator = np.random.default_rng(seed)
    X = generator.integers(6, size=(count, 5)).astype(float)
    return X, (10 + X[:, 0] + (X[:, 1] < 2) * (5 + X[:, 2])) * generator.normal(1, 0.005, count)


def test_stray_measurements_do_not_bend_the_surface():
    (X, y), (new, truth) = cliff(120, 0), cliff(200, 1)
    y[:5] *= 2
    errors = {
        robust: percent_error(
            truth, GaussianProcessRegressor(0, robust=robust).fit(X, y).predict(new)
        )
        for robust in (False, True)
    }
    assert errors[True] < min(1.5, errors[False] / 2)


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_the_spread_is_about_the_error_and_grows_outside_the_data(power):
    (X, y), (new, truth) = cliff(120, 0), cliff(300, 1)
    model = GaussianProcessRegressor(power).fit(X, y)
    predicted, spread = model.predict(new, return_std=True)
    assert 0.6 < np.std((truth - predicted) / spread) < 1.7
    assert np.median(model.predict(new + 8, return_std=True)[1]) > 3 * np.median(spread)
