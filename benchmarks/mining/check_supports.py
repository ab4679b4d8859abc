"""Recounts a sample of directed patterns with a plain matcher, independent of the miner."""

import argparse
import random
from collections import Counter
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

    def search_order(self) -> list[int]:
        """Connected, and the nodes with the most edges first."""
        order: list[int] = []
        reachable = set(range(len(self.labels)))
        while reachable:
            order.append(max(reachable, key=lambda node: len(self.arcs[node])))
            reachable = {arc[2] for node in order for arc in self.arcs[node]} - set(order)
        return order


def covers(offered: Counter, needed: Counter) -> bool:
    return all(offered.get(kind, 0) >= count for kind, count in needed.items())


def embeds(pattern: Graph, order: list[int], graph: Graph, images: dict[int, int]) -> bool:
    if len(images) == len(order):
        return True
    node = order[len(images)]
    anchor = next((arc[2] for arc in pattern.arcs[node] if arc[2] in images), None)
    near = (
        range(len(graph.labels)) if anchor is None else {a[2] for a in graph.arcs[images[anchor]]}
    )
    for vertex in near:
        if graph.labels[vertex] != pattern.labels[node] or vertex in images.values():
            continue
        wider = images | {node: vertex}
        arcs = {(way, label, wider[to]) for way, label, to in pattern.arcs[node] if to in wider}
        fits = arcs <= graph.arcs[vertex] and covers(graph.kinds[vertex], pattern.kinds[node])
        if fits and embeds(pattern, order, graph, wider):
            return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=Path)
    parser.add_argument("patterns", type=Path, help="a patterns.parquet")
    parser.add_argument("--sample", type=int, default=50)
    given = parser.parse_args()
    graphs = [Graph(row) for row in load(given.graphs, directed=True).to_pylist()]
    table = pq.read_table(given.patterns)
    for row in table.take(random.Random(0).sample(range(len(table)), given.sample)).to_pylist():
        pattern = Graph(row)
        order = pattern.search_order()
        candidates = (graph for graph in graphs if covers(graph.all_kinds, pattern.all_kinds))
        support = sum(embeds(pattern, order, graph, {}) for graph in candidates)
        print(f"{len(row['sources'])} edges: mined {row['support']}, counted {support}", flush=True)
        assert support == row["support"], row
    print(f"All {given.sample} supports agree.")


if __name__ == "__main__":
    main()
