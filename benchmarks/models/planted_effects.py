"""How well planted effects are recovered, and how often their 90% intervals hold the truth.

    python -m benchmarks.models.planted_effects [KIND] [STUDIES]

Each study has 150 random points of 12 parameters, six of them inert, and 1% of noise.
"""

import argparse

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from archml.models.analysis import analyse
from archml.models.factors import Factor

FACTORS = [
    Factor(name=name, levels=tuple(np.linspace(-1, 1, count).tolist()))
    for name, count in zip("abcdefuvwxyz", (6, 11, 4, 2, 2, 5) * 2, strict=True)
]
PLANTED = {"a": -15, "b": 8, "c": -5, "d": -2, "e": 0.7, "f": 0, "a b": -6, "c d": 1.5}
INERT = list("uvwxyz")


def study(kind: str, seed: int) -> pd.DataFrame:
    generator = np.random.default_rng(seed)
    it = pd.DataFrame({factor.name: generator.choice(factor.levels, 150) for factor in FACTORS})
    cliff = np.tanh(3 * it.a) / np.tanh(3)
    response = 100 - cliff * (15 + 6 * it.b) + 8 * it.b - 5 * it.c - 2 * it.d + 1.5 * it.c * it.d
    response += 0.7 * it.e + 3 * it.f**2
    train = it.assign(time=response * generator.normal(1, 0.01, len(it)))
    table = analyse(FACTORS, train, None, "time", kind, seed).effects.table
    names = [
        " ".join(sorted(filter(None, row))) for row in table[["parameter", "other"]].to_numpy()
    ]
    return table.assign(name=names, planted=[PLANTED.get(name, 0) for name in names])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", nargs="?", default="best")
    parser.add_argument("studies", type=int, nargs="?", default=6)
    given = parser.parse_args()
    kind, studies = given.kind, given.studies
    with threadpool_limits(1):
        found = pd.concat([study(kind, seed) for seed in range(100, 100 + studies)])
    found["held"] = (found.low <= found.planted) & (found.planted <= found.high)
    found["miss"] = (found.effect - found.planted).abs()
    real = found[found.name.isin(PLANTED)]
    columns = {"planted": "mean", "effect": "mean", "miss": "max", "held": "mean", "inert": "size"}
    print(real.groupby("name").agg(columns).rename(columns={"inert": "found"}).round(2))
    print(f"Intervals that hold the planted effect: {real.held.sum()} of {len(real)}")
    print(f"Planted effects called inert: {real.inert.sum()}")
    idle = found[found.name.isin(INERT)]
    print(f"Inert parameters called inert: {idle.inert.sum()} of {len(idle)}")
    print(f"Pairs reported that were not planted: {len(found) - len(real) - len(idle)}")


if __name__ == "__main__":
    main()
