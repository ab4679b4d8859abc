import numpy as np

MAX_NODES: int
MAX_EDGES: int

class GraphTooHard(Exception): ...

class Shard:
    def __init__(
        self,
        node_offsets: np.ndarray,
        labels: np.ndarray,
        edge_offsets: np.ndarray,
        sources: np.ndarray,
        targets: np.ndarray,
        edge_labels: np.ndarray,
        directed: bool,
        /,
    ) -> None: ...
    def grow(
        self,
        tree: np.ndarray,
        needed: int,
        max_edges: int,
        max_patterns: int,
        closed: bool,
        seconds: float,
        turn_seconds: float,
        work: int,
        /,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int, int]: ...
    def tally(
        self, tree: np.ndarray, is_open: np.ndarray, /
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
    def match(self, tree: np.ndarray, ends: np.ndarray, /) -> tuple[np.ndarray, np.ndarray]: ...

def check_tree(tree: np.ndarray, /) -> None: ...
def canonical_order(tree: np.ndarray, /) -> np.ndarray: ...
def minimal_rows(tree: np.ndarray, directed: bool, /) -> np.ndarray: ...
def closed_rows(tree: np.ndarray, supports: np.ndarray, directed: bool, /) -> np.ndarray: ...
