"""A radial basis function network whose units come from a regression tree (Orr et al., 2000).

Each node of the tree is a box. Its unit is centred on the design point nearest the box's middle,
with radii in proportion to the box's sides. BIC picks the units, and the proportion.
"""

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from archml.models.base import Regressor
from archml.models.subsets import select_by_bic

_RADIUS_PER_SIDE = (0.5, 1.5, 4.0)
_MOST_LEAVES = 400
_MOST_UNITS = 150


class RbfRegressor(Regressor):
    """Units are multiquadrics, sqrt(1 + distance² / 2); `reaches_` holds 1 / radius."""

    def __init__(self, power: float = 1.0, random_state: int = 0) -> None:
        self.power = power
        self.random_state = random_state

    def _fit(self, points: np.ndarray, target: np.ndarray) -> None:
        tree = DecisionTreeRegressor(max_leaf_nodes=_MOST_LEAVES, random_state=self.random_state)
        low, high = _boxes(tree.fit(points, target))
        # An input that the tree hardly splits must not set distances.
        relevance = (tree.feature_importances_ / (tree.feature_importances_.max() or 1)) ** 0.25
        reaches = relevance / (high - low)
        centres = points[_distances(points, (low + high) / 2, reaches).argmin(axis=0)]
        distances = _distances(points, centres, reaches)
        most = min(len(points) // 3, _MOST_UNITS)
        tried = {
            radius: select_by_bic(_units(distances / radius**2), target, most)
            for radius in _RADIUS_PER_SIDE
        }
        radius = min(tried, key=lambda each: tried[each][1])
        chosen = tried[radius][0][1:] - 1
        self.centres_, self.reaches_ = centres[chosen], reaches[chosen] / radius
        self.weights_ = np.linalg.lstsq(_units(distances[:, chosen] / radius**2), target)[0]

    def _predict(self, points: np.ndarray) -> np.ndarray:
        return _units(_distances(points, self.centres_, self.reaches_)) @ self.weights_


def _boxes(tree: DecisionTreeRegressor) -> tuple[np.ndarray, np.ndarray]:
    nodes = tree.tree_
    high = np.ones((nodes.node_count, tree.n_features_in_))
    low = -high
    for node in np.flatnonzero(nodes.children_left >= 0):
        children = [nodes.children_left[node], nodes.children_right[node]]
        low[children], high[children] = low[node], high[node]
        split = nodes.feature[node]
        high[children[0], split] = low[children[1], split] = nodes.threshold[node]
    return low, high


def _distances(points: np.ndarray, centres: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    """Squared, from each point to each centre, in that centre's own radii."""
    weights = reaches**2
    cross = points @ (weights * centres).T
    return np.maximum(points**2 @ weights.T - 2 * cross + (weights * centres**2).sum(axis=1), 0)


def _units(distances: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(distances)), np.sqrt(1 + distances / 2)])
