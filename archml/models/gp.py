"""Gaussian process regression, with the settings of `kernel` at their posterior mode."""

from typing import Any

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize

from archml.models.base import BATCH, Regressor
from archml.models.kernel import Embedding, Gaps, Kernel, Settings, covariance, matern

# The settings are learned on at most this many points; predictions rest on all.
_MOST_LEARNED_ON = 600
_JITTER = 1e-8
_STUDENT_FREEDOM = 4


class GaussianProcessRegressor(Regressor):
    """`trend` is the prior spread of the slopes of the log amplitudes; 0 makes them constant.

    The noise of a positive response is in proportion to it. With `robust`, the noise is
    Student's t, so that a stray measurement does not bend the surface.
    """

    def __init__(
        self,
        power: float = 1.0,
        components: int = 2,
        trend: float = 0.1,
        robust: bool = True,
        max_iter: int = 70,
        random_state: int = 0,
    ) -> None:
        self.power = power
        self.components = components
        self.trend = trend
        self.robust = robust
        self.max_iter = max_iter
        self.random_state = random_state

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """With `return_std`, also the standard deviation of a new measurement at each point."""
        batches = self._batches(X)
        kernel = self._kernel()
        known = kernel.embed(kernel.gaps.ramps(self.points_))
        factor = self._factor(known) if return_std else None
        means, variances = [], []
        for batch in batches:
            asked = kernel.embed(kernel.gaps.ramps(batch * (self.scale_ > 0)))
            cross = _between(asked, known)
            means.append(cross @ self.weights_)
            if factor is not None:
                explained = solve_triangular(factor, cross.T, lower=True, check_finite=False)
                latent = 1 + (asked.amplitudes**2).sum(axis=0) - (explained**2).sum(axis=0)
                variances.append(latent.clip(0) + asked.noise * self._noise_scale(means[-1]))
        response = self._response(np.concatenate(means))
        if not return_std:
            return response
        slope = response ** (1 - self.power_) / (self.power_ or 1)
        return response, np.sqrt(np.concatenate(variances)) * self.unit_ * slope

    def _fit(self, points: np.ndarray, target: np.ndarray) -> None:
        generator = np.random.default_rng(self.random_state)
        gaps = Gaps.of(points)
        ramps = gaps.ramps(points)
        scale = self._noise_scale(target)
        prior, spread = self._prior(gaps, points.shape[1])
        # Components that start alike would stay alike.
        settings = prior._replace(relevance=generator.normal(prior.relevance, 0.3))
        some = generator.permutation(len(points))[:_MOST_LEARNED_ON]
        self.points_, self.gaps_ = points, list(gaps)
        inflation = np.ones(len(points))
        rounds = 2 if self.robust else 1
        for _ in range(rounds):
            data = gaps, ramps[some], target[some], (scale * inflation)[some]
            settings = _posterior_mode(settings, prior, spread, data, self.max_iter // rounds)
            known = Kernel(gaps, settings).embed(ramps)
            if self.robust:
                inflation = _outlier_inflation(known, target, known.noise * scale)
        self.settings_, self.noise_ = list(settings), known.noise * scale * inflation
        self.weights_ = cho_solve((self._factor(known), True), target)
        self.n_iter_ = self.max_iter

    def _kernel(self) -> Kernel:
        return Kernel(Gaps(*self.gaps_), Settings(*self.settings_))

    def _factor(self, known: Embedding) -> np.ndarray:
        return _cholesky(_among(known), self.noise_)

    def _noise_scale(self, target: np.ndarray) -> np.ndarray:
        """The variance, on the transformed scale, of a fixed percentage of the response."""
        if not self.positive_ or self.power_ == 0:
            return np.ones(len(target))
        return (self._response(target) ** self.power_ / self.offset_) ** 2

    def _prior(self, gaps: Gaps, inputs: int) -> tuple[Settings, Settings]:
        """The means and the spreads of independent normal priors."""
        count = self.components
        mean = Settings(
            stretch=np.zeros(len(gaps.inputs)),
            relevance=np.full((count, inputs), -1.5 - 0.25 * max(count - 2, 0)),
            roughness=np.full(inputs, -3.0),
            amplitude=np.r_[np.linspace(0, -1, count), -2.5],
            trend=np.zeros((count + 1, inputs)),
        )
        spreads = (0.7, 1.5, 1.5, 2.0, np.r_[[self.trend] * count, 2 * self.trend][:, None])
        return mean, Settings(*(np.ones_like(m) * s for m, s in zip(mean, spreads, strict=True)))


def likelihood_loss(
    settings: Settings, gaps: Gaps, ramps: np.ndarray, target: np.ndarray, noise_scale: np.ndarray
) -> tuple[float, Settings]:
    """The negative log marginal likelihood, less its constant, and its gradient."""
    kernel = Kernel(gaps, settings)
    points = kernel.embed(ramps)
    parts = [matern(axes, axes) for axes in points.axes]
    noise = points.noise * noise_scale
    signal = covariance([shape for shape, _ in parts], points.amplitudes, points.amplitudes)
    factor = _cholesky(signal, noise)
    weights = cho_solve((factor, True), target, check_finite=False)
    loss = target @ weights / 2 + np.log(factor.diagonal()).sum()
    half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    sensitivity = np.outer(-weights, weights)
    sensitivity += half.T
    np.fill_diagonal(half, 0)
    sensitivity += half
    return loss, kernel.gradient(ramps, points, parts, sensitivity, noise)


def _posterior_mode(
    start: Settings, prior: Settings, spread: Settings, data: tuple, iterations: int
) -> Settings:
    mean, spreads = prior.flat(), spread.flat()
    step = spreads.clip(max=1)  # L-BFGS works in these units; a setting with no spread stays put.
    shrink = 1 / spreads.clip(min=1)

    def objective(position: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = likelihood_loss(prior.refilled(mean + step * position), *data)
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
    return prior.refilled(mean + step * found.x)


def _outlier_inflation(known: Embedding, target: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Expectation-maximisation for Student's t noise: a factor on each point's variance."""
    signal, inflation = _among(known), np.ones(len(target))
    for _ in range(4):
        inflated = noise * inflation
        root = lapack.dtrtri(_cholesky(signal.copy(), inflated), lower=True, overwrite_c=True)[0]
        weights, precision = (root @ target) @ root, np.einsum("ij,ij->j", root, root)
        squared_error = inflated + inflated**2 * (weights**2 - precision)
        inflation = (_STUDENT_FREEDOM + squared_error / noise) / (_STUDENT_FREEDOM + 1)
    return inflation


def _between(left: Embedding, right: Embedding, rows: slice = slice(None)) -> np.ndarray:
    shapes = [matern(a[rows], b)[0] for a, b in zip(left.axes, right.axes, strict=True)]
    return covariance(shapes, left.amplitudes[:, rows], right.amplitudes)


def _among(points: Embedding) -> np.ndarray:
    starts = range(0, len(points.noise), BATCH)
    return np.vstack([_between(points, points, slice(start, start + BATCH)) for start in starts])


def _cholesky(signal: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Overwrites `signal`."""
    np.fill_diagonal(signal, signal.diagonal() * (1 + _JITTER) + noise)
    return cholesky(signal.T, lower=True, overwrite_a=True, check_finite=False)
