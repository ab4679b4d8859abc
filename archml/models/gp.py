"""Gaussian process regression, with the settings of `kernel` at their posterior mode."""

from typing import Any

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from archml.models.base import BATCH, Regressor
from archml.models.kernel import Embedding, Gaps, Kernel, Settings, covariance, workspace
from archml.models.likelihood import factorise, outlier_inflation, posterior_mode

# The settings are learned on at most this many points; predictions rest on all.
_MOST_LEARNED_ON = 600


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
        work = workspace(self.components, BATCH, len(self.points_))
        means, variances = [], []
        for batch in batches:
            asked = kernel.embed(kernel.gaps.ramps(batch))
            cross = covariance(asked, known, work)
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
        prior = self._prior(gaps, points.shape[1])
        # Components that start alike would stay alike.
        settings = prior[0]._replace(relevance=generator.normal(prior[0].relevance, 0.3))
        some = generator.permutation(len(points))[:_MOST_LEARNED_ON]
        self.points_, self.gaps_ = points, list(gaps)
        inflation = np.ones(len(points))
        rounds = 2 if self.robust else 1
        for _ in range(rounds):
            data = ramps[some], target[some], (scale * inflation)[some]
            settings = posterior_mode(settings, prior, gaps, data, self.max_iter // rounds)
            known = Kernel(gaps, settings).embed(ramps)
            if self.robust:
                inflation = outlier_inflation(_signal(known), target, known.noise * scale)
        self.settings_, self.noise_ = list(settings), known.noise * scale * inflation
        self.weights_ = cho_solve((self._factor(known), True), target)
        self.n_iter_ = self.max_iter

    def _kernel(self) -> Kernel:
        return Kernel(Gaps(*self.gaps_), Settings(*self.settings_))

    def _factor(self, known: Embedding) -> np.ndarray:
        return factorise(_signal(known), self.noise_)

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


def _signal(points: Embedding) -> np.ndarray:
    count = len(points.noise)
    signal, work = np.empty((count, count)), workspace(len(points.axes), BATCH, count)
    for start in range(0, count, BATCH):
        rows = slice(start, start + BATCH)
        signal[rows] = covariance(points, points, work, rows)
    return signal
