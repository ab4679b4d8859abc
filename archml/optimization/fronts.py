"""Pareto fronts of costs, which have a row for each point and a column for each objective."""

import numpy as np
from scipy.special import ndtr

from archml.doe.dominance import undominated

_ROOT = np.sqrt(2 * np.pi)

Boxes = tuple[np.ndarray, np.ndarray]  # their lower and upper corners


def open_boxes(costs: np.ndarray, reference: np.ndarray) -> Boxes:
    """Returns disjoint boxes that fill all below the reference that no point dominates."""
    lows, highs = np.full((1, len(reference)), -np.inf), reference[None].astype(float)
    for point in costs[undominated(costs)]:
        is_cut = (point < highs).all(axis=1)
        pieces, low, high = [(lows[~is_cut], highs[~is_cut])], lows[is_cut], highs[is_cut]
        for axis, value in enumerate(point):
            is_axis, has_piece = np.arange(len(point)) == axis, low[:, axis] < value
            pieces.append((low[has_piece], np.where(is_axis, value, high[has_piece])))
            low = np.where(is_axis, np.maximum(low, value), low)
        lows, highs = map(np.vstack, zip(*pieces, strict=True))
    return lows, highs


def hypervolume(costs: np.ndarray, reference: np.ndarray) -> float:
    """Returns the volume below the reference that the points dominate."""
    ideal = np.vstack([costs, reference]).min(axis=0)
    lows, highs = open_boxes(costs, reference)
    left = (highs - np.maximum(lows, ideal)).clip(0).prod(axis=1).sum()
    return float((reference - ideal).prod() - left)


def expected_gain(boxes: Boxes, means: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Returns the hypervolume that each point is expected to add, if its costs are normal.

    Within a box the expectation is a product over the objectives (Yang and others, 2019).
    """
    gains = np.ones((len(means), len(boxes[0])))
    for low, high, mean, spread in zip(*(it.T for it in (*boxes, means, spreads)), strict=True):
        edges, where = np.unique(np.r_[low, high], return_inverse=True)
        z = ((edges - mean[:, None]) / spread.clip(1e-12)[:, None]).clip(-37)
        shortfall = spread.clip(1e-12)[:, None] * (z * ndtr(z) + np.exp(-(z**2) / 2) / _ROOT)
        gains *= (shortfall[:, where[len(low) :]] - shortfall[:, where[: len(low)]]).clip(0)
    return gains.sum(axis=1)


def knee(front: np.ndarray) -> int | None:
    """Returns the row beyond which a gain in one cost is dear in the others, if there is one.

    With each cost scaled to 0..1 over the front, it has the least sum, and is the best in none.
    """
    scaled = (front - front.min(axis=0)) / np.ptp(front, axis=0).clip(1e-12)
    row = int(scaled.sum(axis=1).argmin())
    return None if row in front.argmin(axis=0) else row
