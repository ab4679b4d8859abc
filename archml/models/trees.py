"""scikit-learn's tree ensembles, kept as plain arrays so that a stored model is data."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor

from archml.models.base import Regressor

_MOST_LEAVES = 1024


class TreesRegressor(Regressor):
    """Extremely randomised trees, or gradient boosting.

    The trees' nodes stand in one list. A leaf is both of its own children.
    """

    def __init__(
        self, power: float = 1.0, boosted: bool = False, trees: int = 100, random_state: int = 0
    ) -> None:
        self.power = power
        self.boosted = boosted
        self.trees = trees
        self.random_state = random_state

    def ensemble(self) -> ExtraTreesRegressor | GradientBoostingRegressor:
        """The scikit-learn model that `fit` grows and copies."""
        shared = {"n_estimators": self.trees, "random_state": self.random_state}
        if self.boosted:
            rate = min(10 / self.trees, 0.5)
            return GradientBoostingRegressor(
                init="zero", learning_rate=rate, max_depth=4, min_samples_leaf=3, **shared
            )
        return ExtraTreesRegressor(max_leaf_nodes=_MOST_LEAVES, **shared)

    def _fit(self, points: np.ndarray, target: np.ndarray) -> None:
        grown = self.ensemble().fit(points, target)
        trees = [each.tree_ for each in np.ravel(grown.estimators_)]
        sizes = [tree.node_count for tree in trees]
        self.roots_ = np.cumsum([0, *sizes[:-1]])
        children = np.vstack([np.c_[tree.children_left, tree.children_right] for tree in trees])
        shifted = children + np.repeat(self.roots_, sizes)[:, None]
        self.children_ = np.where(children < 0, np.arange(len(children))[:, None], shifted)
        self.inputs_ = np.concatenate([tree.feature for tree in trees]).clip(0)
        self.thresholds_ = np.concatenate([tree.threshold for tree in trees])
        share = grown.learning_rate if self.boosted else 1 / len(trees)
        self.values_ = share * np.concatenate([tree.value.ravel() for tree in trees])
        self.depth_ = max(tree.max_depth for tree in trees)

    def _predict(self, points: np.ndarray) -> np.ndarray:
        cells = points.astype(np.float32).ravel()  # The precision that the trees were split in.
        starts = np.arange(len(points))[:, None] * points.shape[1]
        nodes = np.tile(self.roots_, (len(points), 1))
        for _ in range(self.depth_):
            right = cells.take(starts + self.inputs_.take(nodes)) > self.thresholds_.take(nodes)
            nodes = self.children_.take(2 * nodes + right)
        return self.values_.take(nodes).sum(axis=1)
