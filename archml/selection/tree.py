"""A pruned entropy tree, in place of the paper's C5.0.

scikit-learn grows it. Pruning is C4.5's: a subtree becomes a leaf unless its leaves are expected to
make fewer errors, judging each leaf by the upper 25% confidence limit of its training error.
"""

from typing import Self

import numpy as np
from pydantic import BaseModel, model_validator
from scipy import sparse

_CONFIDENCE = 0.25
_LEAF = -1


class Tree(BaseModel):
    """Nodes in parallel lists, each after its parent. A row goes left if feature <= threshold."""

    feature: list[int]
    threshold: list[float]
    left: list[int]  # -1 at a leaf
    right: list[int]
    machine: list[int]

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        count = len(self.left)
        if not count or {len(column) for _, column in self} != {count}:
            raise ValueError("the tree's lists differ in length")
        for node, (left, right) in enumerate(zip(self.left, self.right, strict=True)):
            if left != _LEAF and not (node < left < count and node < right < count):
                raise ValueError(f"node {node} has a child outside the tree")
        return self

    def predict(self, features: sparse.csr_array) -> np.ndarray:
        feature, threshold = np.array(self.feature), np.array(self.threshold)
        left, right = np.array(self.left), np.array(self.right)
        nodes = np.zeros(features.shape[0], int)
        while (rows := np.flatnonzero(left[nodes] != _LEAF)).size:
            at = nodes[rows]
            nodes[rows] = np.where(
                features[rows, feature[at]] <= threshold[at], left[at], right[at]
            )
        return np.array(self.machine)[nodes]


def fit_tree(
    features: sparse.csr_array, machines: np.ndarray, weights: np.ndarray, seed: int
) -> Tree:
    from sklearn.tree import DecisionTreeClassifier  # predicting does without this slow import

    classifier = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=seed)
    # At a mean of one, weights count as rows in the confidence limits.
    grown = classifier.fit(features, machines, sample_weight=weights / weights.mean()).tree_
    shares = grown.value[:, 0]
    is_leaf = _pruned(
        grown.children_left, grown.children_right, grown.weighted_n_node_samples, shares
    )

    kept, left = [0], []
    for node in kept:  # grows as children are found, breadth first
        left.append(_LEAF if is_leaf[node] else len(kept))
        if not is_leaf[node]:
            kept += [grown.children_left[node], grown.children_right[node]]
    return Tree(
        feature=grown.feature[kept].clip(0).tolist(),
        threshold=grown.threshold[kept].tolist(),
        left=left,
        right=[_LEAF if child == _LEAF else child + 1 for child in left],
        machine=classifier.classes_[shares[kept].argmax(axis=1)].tolist(),
    )


def _pruned(
    left: np.ndarray, right: np.ndarray, rows: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Whether each node is a leaf after pruning."""
    from scipy.special import betaincinv

    right_rows = rows * shares.max(axis=1)
    # The Clopper-Pearson limit, which also takes fractions of rows.
    errors = rows * betaincinv(rows - right_rows + 1, right_rows, 1 - _CONFIDENCE)
    is_leaf = left == _LEAF
    for node in np.flatnonzero(~is_leaf)[::-1]:
        below = errors[left[node]] + errors[right[node]]
        is_leaf[node] = errors[node] <= below
        errors[node] = min(errors[node], below)
    return is_leaf
