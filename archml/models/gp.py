"""Gaussian process regression, with the settings of `kernel` at their posterior mode."""

from typing import Any

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from archml.models.base import BATCH, Regressor
from archml.models.kernel import Embedding, Gaps, Kernel, Settings, covariance, workspace
from archml.models.likelihood import factorise, outlier_inflation, posterior_mode

# The settings are learned on at most this many points; predictions rest on all.
_MOST_LEARNED_ON = 600
# With fewer points than this, trends in the amplitudes mostly fit noise, and are held back.
_POINTS_FOR_TRENDS = 300
_FEW_GAPS = 5


class GaussianProcessRegressor(Regressor):
    """`trend` is the prior spread of the slopes of the log amplitudes; 0 makes them constant.

    `warp` is that of the log stretches of an input with many levels; 0 keeps its axis straight.
    The noise of a positive response is in proportion to it. With `robust`, the noise is
    Student's t, so that a stray measurement does not bend the surface.
    """

    def __init__(
        self,
        power: float = 1.0,
        components: int = 2,
        trend: float = 0.1,
        warp: float = 0.8,
        robust: bool = True,
        max_iter: int = 70,
        random_state: int = 0,
    ) -> None:
        self.power = power
        self.components = components
        self.trend = trend
        self.warp = warp
        self.robust = robust
        self.max_iter = max_iter
        self.random_state = random_state

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """With `return_std`, also the standard deviation of a new measurement at each point."""
        batches = self._batches(X)
        kernel = Kernel(Gaps(*self.gaps_), Settings(*self.settings_))
        known = kernel.embed(kernel.gaps.ramps(self.points_))
        whitening = None
        if return_std:  # NumPy's product lets other threads run, and SciPy's solver does not.
            factor = factorise(_signal(known), self.noise_)
            whitening = solve_triangular(factor, np.eye(len(factor)), lower=True)
        work = workspace(self.components, BATCH, len(self.points_))
        means, variances = [], []
        for batch in batches:
            asked = kernel.embed(kernel.gaps.ramps(batch))
            cross = covariance(asked, known, work)
            means.append(cross @ self.weights_)
            if whitening is not None:
                explained = whitening @ cross.T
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
        prior = self._prior(gaps, *points.shape)
        # Components that start alike would stay alike.
        settings = prior[0]._replace(relevance=generator.normal(prior[0].relevance, 0.3))
        some = generator.permutation(len(points))[:_MOST_LEARNED_ON]
        self.points_, self.gaps_ = points, list(gaps)
        data, steps = (ramps[some], target[some], scale[some]), self.max_iter
        if self.robust:
            steps //= 2
            settings = posterior_mode(settings, prior, gaps, data, steps)
            data = *data[:2], self._robust_scale(Kernel(gaps, settings).embed(data[0]), data[1])
        settings = posterior_mode(settings, prior, gaps, data, steps)
        known = Kernel(gaps, settings).embed(ramps)
        self.settings_ = list(settings)
        self.noise_ = known.noise * (self._robust_scale(known, target) if self.robust else scale)
        self.weights_ = cho_solve((factorise(_signal(known), self.noise_), True), target)
        self.n_iter_ = self.max_iter

    def _noise_scale(self, target: np.ndarray) -> np.ndarray:
        """The variance, on the transformed scale, of a fixed percentage of the response."""
        if not self.positive_ or self.power_ == 0:
            return np.ones(len(target))
        return (self._response(target) ** self.power_ / self.offset_) ** 2

    def _robust_scale(self, points: Embedding, target: np.ndarray) -> np.ndarray:
        scale = self._noise_scale(target)
        return scale * outlier_inflation(_signal(points), target, points.noise * scale)

    def _prior(self, gaps: Gaps, points: int, inputs: int) -> tuple[Settings, Settings]:
        """The means and the spreads of independent normal priors."""
        count = self.components
        mean = Settings(
            stretch=np.zeros(len(gaps.inputs)),
            relevance=np.full((count, inputs), -2.0),
            roughness=np.full(inputs, -3.0),
            amplitude=np.r_[np.linspace(0, -1, count), -2.5],
            trend=np.zeros((count + 1, inputs)),
        )
        # A few levels, such as cache sizes, may hide a cliff. Long ranges are mostly smooth.
        stretch = np.where(np.bincount(gaps.inputs)[gaps.inputs] <= _FEW_GAPS, 1.2, self.warp)
        trend = self.trend * min(points / _POINTS_FOR_TRENDS, 1) ** 2
        spreads = (stretch, 3.0, 1.5, 2.0, np.r_[[trend] * count, 2 * trend][:, None])
        return mean, Settings(*(np.ones_like(m) * s for m, s in zip(mean, spreads, strict=True)))


def _signal(points: Embedding) -> np.ndarray:
    count = len(points.noise)
    signal, work = np.empty((count, count)), workspace(len(points.axes), BATCH, count)
    for start in range(0, count, BATCH):
        rows = slice(start, start + BATCH)
        signal[rows] = covariance(points, points, work, rows)
    return signal
