"""Chooses which candidate columns enter a least-squares fit, by a criterion of error and size."""

from collections.abc import Callable

import numpy as np

# A column is redundant when less than this share of it lies outside the chosen ones' span.
INDEPENDENT = 1e-8
# Errors below this share of the response's variance are rounding, and tie.
EXACT = 1e-12
_PATIENCE = 6

Criterion = Callable[[float, int, int], float]


def bic(squared_error: float, points: int, terms: int) -> float:
    """Equation 9 of Vaswani et al., "Microarchitecture Sensitive Empirical Models" (CGO 2007)."""
    if terms >= points:
        return np.inf
    return (points + (np.log(points) - 1) * terms) / (points * (points - terms)) * squared_error


def select_by_bic(columns: np.ndarray, target: np.ndarray, most: int) -> tuple[np.ndarray, float]:
    """Indices of the chosen columns, and their BIC. Column 0, the constant, is always chosen."""
    added = _add_forward(columns, target, most)
    kept, score = prune(columns[:, added], target, bic)
    return added[kept], score


def prune(columns: np.ndarray, target: np.ndarray, score: Criterion) -> tuple[np.ndarray, float]:
    """Drop the least useful column again and again, and return the best subset on the way.

    The columns must be independent. Column 0 is never dropped. `target` may have several columns.
    """
    points = len(target)
    target = target.reshape(points, -1)
    orthonormal, triangle = np.linalg.qr(columns)
    root = np.linalg.inv(triangle)
    inverse, weights = root @ root.T, root @ (orthonormal.T @ target)
    error = max(((target - columns @ weights) ** 2).sum(), EXACT * points)
    kept = np.arange(columns.shape[1])
    best = kept, score(error, points, len(kept))
    while len(kept) > 1:
        losses = (weights**2).sum(axis=1) / np.abs(inverse.diagonal())
        drop = 1 + losses[1:].argmin()
        error += losses[drop]
        pivot = inverse[drop] / inverse[drop, drop]
        others = np.arange(len(kept)) != drop
        weights = (weights - np.outer(pivot, weights[drop]))[others]
        inverse = (inverse - np.outer(pivot, inverse[drop]))[others][:, others]
        kept = kept[others]
        if (scored := score(error, points, len(kept))) <= best[1]:
            best = kept, scored
    return best


def _add_forward(columns: np.ndarray, target: np.ndarray, most: int) -> np.ndarray:
    """Orthogonal least squares: add the column that explains most, until BIC stops falling."""
    points = len(target)
    sizes = (columns**2).sum(axis=0)
    outside = sizes.copy()
    basis = np.empty((points, 0))
    residual = target.copy()
    chosen, scores = [0], []
    while True:
        direction = orthonormal_part(columns[:, chosen[-1]], basis)
        basis = np.column_stack([basis, direction])
        residual -= direction * (direction @ residual)
        outside -= (direction @ columns) ** 2
        scores.append(bic(residual @ residual, points, len(chosen)))
        gains = (residual @ columns) ** 2 / np.where(outside > INDEPENDENT * sizes, outside, np.inf)
        stalled = len(scores) - np.argmin(scores) > _PATIENCE
        if stalled or len(chosen) >= most or gains.max() <= EXACT * points:
            return np.array(chosen)
        chosen.append(int(gains.argmax()))


def orthonormal_part(column: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Gram-Schmidt, twice over, since one pass loses orthogonality to rounding."""
    for _ in range(2):
        column = column - basis @ (column @ basis)
    return column / np.linalg.norm(column)
