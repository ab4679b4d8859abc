"""Which measured points no other beats."""

import numpy as np
from numpy.typing import ArrayLike


def undominated(costs: ArrayLike) -> list[int]:
    """Returns the rows that no other matches or beats in all columns, by the first column."""
    rows, kept = np.asarray(costs), list[int]()
    for row in sorted(range(len(rows)), key=lambda at: tuple(rows[at])):
        if not (rows[kept] <= rows[row]).all(axis=1).any():
            kept.append(row)
    return kept
