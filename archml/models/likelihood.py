"""Learning a Gaussian process's settings from its marginal likelihood."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack
from scipy.optimize import minimize

from archml.models.kernel import Gaps, Kernel, Settings, covariance, workspace

_JITTER = 1e-8
_STUDENT_FREEDOM = 4


def likelihood_loss(
    kernel: Kernel, ramps: np.ndarray, target: np.ndarray, noise_scale: np.ndarray, work: np.ndarray
) -> tuple[float, Settings]:
    """The negative log marginal likelihood, less its constant, and its gradient."""
    points = kernel.embed(ramps)
    noise = points.noise * noise_scale
    factor = factorise(covariance(points, points, work), noise)
    weights = cho_solve((factor, True), target, check_finite=False)
    loss = target @ weights / 2 + np.log(factor.diagonal()).sum()
    half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    sensitivity = np.outer(-weights, weights, out=work[-1, 1])
    sensitivity += half.T
    np.fill_diagonal(half, 0)
    sensitivity += half
    return loss, kernel.gradient(ramps, points, work, sensitivity, noise)


def posterior_mode(
    start: Settings,
    prior: tuple[Settings, Settings],
    gaps: Gaps,
    data: tuple[np.ndarray, np.ndarray, np.ndarray],
    iterations: int,
) -> Settings:
    """`prior` is the means and spreads of normals; `data` is ramps, target and noise scale."""
    mean, spread = (part.flat() for part in prior)
    step = spread.clip(max=1)  # L-BFGS works in these units; a setting with no spread stays put.
    shrink = 1 / spread.clip(min=1)
    work = workspace(len(start.relevance), len(data[0]), len(data[0]))

    def objective(position: np.ndarray) -> tuple[float, np.ndarray]:
        kernel = Kernel(gaps, start.refilled(mean + step * position))
        loss, gradient = likelihood_loss(kernel, *data, work)
        deviation = position * shrink
        return loss + deviation @ deviation / 2, gradient.flat() * step + deviation * shrink

    found = minimize(
        objective,
        (start.flat() - mean) / np.where(step > 0, step, 1),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-8, 8)] * len(mean),
        options={"maxiter": iterations, "maxcor": 20, "ftol": 1e-6},
    )
    return start.refilled(mean + step * found.x)


def outlier_inflation(signal: np.ndarray, target: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Expectation-maximisation for Student's t noise: a factor on each point's variance."""
    inflation = np.ones(len(target))
    for _ in range(4):
        inflated = noise * inflation
        root = lapack.dtrtri(factorise(signal.copy(), inflated), lower=True, overwrite_c=True)[0]
        weights, precision = (root @ target) @ root, np.einsum("ij,ij->j", root, root)
        squared_error = inflated + inflated**2 * (weights**2 - precision)
        inflation = (_STUDENT_FREEDOM + squared_error / noise) / (_STUDENT_FREEDOM + 1)
    return inflation


def factorise(signal: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The lower Cholesky factor of the covariance with its noise. Overwrites `signal`."""
    np.fill_diagonal(signal, signal.diagonal() * (1 + _JITTER) + noise)
    return cholesky(signal.T, lower=True, overwrite_a=True, check_finite=False)
