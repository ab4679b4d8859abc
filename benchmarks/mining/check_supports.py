"""Recounts a sample of directed patterns with a plain matcher, independent of the miner."""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq
from kernel import load


class Graph:
    def __init__(self, row: dict) -> None:
        self.labels = row["labels"]
        self.arcs: list[set] = [set() for _ in self.labels]  # of (way, edge label, neighbour)
        for a, b, label in zip(row["sources"], row["targets"], row["edge_labels"], strict=True):
            self.arcs[a].add(("out", label, b))
            self.arcs[b].add(("in", label, a))
        self.kinds = [
            Counter((own, way, label, self.labels[other]) for way, label, other in arcs)
            for own, arcs in zip(self.labels, self.arcs, strict=True)
        ]
        self.all_kinds = Counter(kind for kinds in self.kinds for kind in kinds.elements())


class Pattern(Graph):
    """Its nodes come in a connected order."""

    def __init__(self, row: dict) -> None:
        super().__init__(row)
        self.leaves = [node for node, arcs in enumerate(self.arcs) if node and len(arcs) == 1]
        self.inner = [node for node in range(len(self.labels)) if node not in self.leaves]


def covers(offered: Counter, needed: Counter) -> bool:
    return all(offered.get(kind, 0) >= count for kind, count in needed.items())


def places(pattern: Pattern, node: int, graph: Graph, images: dict[int, int]) -> Iterator[int]:
    anchor = next((arc[2] for arc in pattern.arcs[node] if arc[2] in images), None)
    near = (
        range(len(graph.labels)) if anchor is None else {a[2] for a in graph.arcs[images[anchor]]}
    )
    for vertex in near:
        if graph.labels[vertex] != pattern.labels[node] or vertex in images.values():
            continue
        wider = images | {node: vertex}
        arcs = {(way, label, wider[to]) for way, label, to in pattern.arcs[node] if to in wider}
        if arcs <= graph.arcs[vertex] and covers(graph.kinds[vertex], pattern.kinds[node]):
            yield vertex


def leaves_fit(pattern: Pattern, graph: Graph, images: dict[int, int]) -> bool:
    """Those of the placed nodes, by bipartite matching. A star has too many orders to try."""
    leaves = [it for it in pattern.leaves if any(arc[2] in images for arc in pattern.arcs[it])]
    choices = {leaf: list(places(pattern, leaf, graph, images)) for leaf in leaves}
    owners: dict[int, int] = {}

    def seat(leaf: int, seen: set[int]) -> bool:
        for vertex in choices[leaf]:
            if vertex not in seen:
                seen.add(vertex)
                if vertex not in owners or seat(owners[vertex], seen):
                    owners[vertex] = leaf
                    return True
        return False

    return all(seat(leaf, set()) for leaf in leaves)


def embeds(pattern: Pattern, graph: Graph, images: dict[int, int]) -> bool:
    if not leaves_fit(pattern, graph, images):
        return False
    if len(images) == len(pattern.inner):
        return True
    node = pattern.inner[len(images)]
    found = places(pattern, node, graph, images)
    return any(embeds(pattern, graph, images | {node: vertex}) for vertex in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=Path)
    parser.add_argument("patterns", type=Path, help="a patterns.parquet")
    parser.add_argument("--sample", type=int, default=50)
    given = parser.parse_args()
    graphs = [Graph(row) for row in load(given.graphs, directed=True).to_pylist()]
    table = pq.read_table(given.patterns)
    for row in table.take(random.Random(0).sample(range(len(table)), given.sample)).to_pylist():
        pattern = Pattern(row)
        candidates = (graph for graph in graphs if covers(graph.all_kinds, pattern.all_kinds))
        support = sum(embeds(pattern, graph, {}) for graph in candidates)
        print(f"{len(row['sources'])} edges: mined {row['support']}, counted {support}", flush=True)
        assert support == row["support"], row
    print(f"All {given.sample} supports agree.")


if __name__ == "__main__":
    main()
