"""What a change of one parameter buys, in percent, with the cycle stack that explains it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from archml.io.numerals import signed
from archml.measurement.counters import STACK
from archml.measurement.study_programs import Programs
from archml.models.factors import factors_of_space
from archml.models.surrogate import Coding, Surrogate

Predict = Callable[[np.ndarray], np.ndarray]  # from level indices

_BACKGROUND, _LEAST_CAUSE = 512, 0.005


@dataclass(frozen=True)
class Changes:
    """`table` has the measured points that work, and `models` predict responses at any others.

    A change's `text` has the `asked` responses. `works` tells which points are likely to work.
    """

    programs: Programs
    table: pd.DataFrame
    models: Mapping[str, Predict]
    asked: Sequence[str]
    works: Predict

    def overall(self, seed: int) -> list[dict[str, Any]]:
        """Returns each parameter's change from its lowest level to its highest, on average.

        Choices have no order, so the first is changed to each of the others.
        """
        space, found = self.programs.space, []
        background = space.sample(_BACKGROUND, np.random.default_rng([seed, 2]))
        for number, each in enumerate(space.parameters.values()):
            others = range(1, len(each.levels))
            for level in others if each.choices else others[-1:]:
                before, after = (_moved(background, number, to) for to in (0, level))
                if (both := self._exist(before) & self._exist(after)).any():
                    first, last = map(self._predicted, (before[both], after[both]))
                    found.append(self._change(number, first, last, {}))
        return self._sorted(found)

    def around(
        self, point: np.ndarray, parameters: Sequence[int], errors: Mapping[str, float]
    ) -> list[dict[str, Any]]:
        """Returns each step of these parameters away from a measured point.

        A modelled change within the model's error, which is a share, is `unsure`.
        """
        space, found = self.programs.space, []
        measured = {bytes(it): row for row, it in enumerate(space.indices(self.table))}
        for number in parameters:
            each, own = [*space.parameters.values()][number], point[number]
            for level in range(len(each.levels)):
                after = _moved(point[None], number, level)
                is_near = level != own and (each.choices or abs(level - own) == 1)
                if is_near and bytes(after[0]) in measured:
                    before, later = (
                        self.table.iloc[[measured[bytes(it)]]] for it in (point, *after)
                    )
                    found.append(self._change(number, before, later, {}) | {"measured": True})
                elif is_near and self._exist(after)[0]:
                    before, later = map(self._predicted, (point[None], after))
                    found.append(self._change(number, before, later, errors) | {"measured": False})
        return self._sorted(found)

    def _exist(self, points: np.ndarray) -> np.ndarray:
        is_built = self.programs.known(points).notna().all(axis=1).to_numpy()
        return self.programs.space.allows(points) & is_built & self.works(points)

    def _predicted(self, points: np.ndarray) -> pd.DataFrame:
        columns = {name: predict(points) for name, predict in self.models.items()}
        if self._stack:
            shares = np.array([self._stack[name].mean(points) for name in STACK]).clip(1e-12)
            own = self._stack.get("cycles")
            cycles = np.exp(own.mean(points)) if own else columns["cycles"]
            columns |= dict(zip(STACK, cycles * shares / shares.sum(axis=0), strict=True)) | columns
        return self.programs.space.table(points).assign(
            **columns | dict(self.programs.known(points))
        )

    @cached_property
    def _shown(self) -> list[str]:
        """With those that need no run, such as the area, if they vary."""
        varied = (name for name in self.programs.known_names if self.table[name].nunique() > 1)
        return [*dict.fromkeys([*self.asked, *varied])]

    @cached_property
    def _stack(self) -> dict[str, Surrogate]:
        """The models of each cause's share, and of the log of the cycles if they have none."""
        table = self.table.dropna(subset=list(STACK)) if STACK.keys() <= set(self.table) else None
        if table is None or len(table) < len(self.table) / 2:
            return {}
        values = {name: table[name] / table["cycles"] for name in STACK}
        coding, points = Coding(self.programs.space), self.programs.space.indices(table)
        if "cycles" not in self.models:
            values["cycles"] = np.log(table["cycles"])
        return {name: Surrogate(coding, points, it.to_numpy()) for name, it in values.items()}

    def _change(
        self, number: int, before: pd.DataFrame, after: pd.DataFrame, errors: Mapping[str, float]
    ) -> dict[str, Any]:
        factor = factors_of_space(self.programs.space)[number]
        ends = [factor.text(side[factor.name].iloc[0]) for side in (before, after)]
        shares = {
            name: float((after[name].mean() - mean) / abs(mean))
            for name in dict.fromkeys([*self._shown, *self.models])
            if (mean := before[name].mean())
        }
        stack = {
            cause: float((after[name].mean() - before[name].mean()) / before[[*STACK]].mean().sum())
            for name, cause in (STACK.items() if self._stack else ())
        }
        unsure = [name for name, share in shares.items() if abs(share) < errors.get(name, 0)]
        told = ", ".join(
            f"{name} within {errors[name]:.1%}"
            if name in unsure
            else f"{signed(shares[name])} {name}"
            for name in self._shown
            if name in shares
        )
        text = f"{factor.name} {ends[0]} to {ends[1]}: {told}"
        named = {"parameter": factor.name, "from": ends[0], "to": ends[1], "text": text}
        own = {name: shares.pop(name) for name in list(shares) if name not in self._shown}
        found = {"responses": shares, "programs": own, "cycle_stack": stack, "unsure": unsure}
        return named | found | {"cause": _cause(stack, errors.get("cycles", 0))}

    def _sorted(self, changes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return sorted(changes, key=lambda it: -abs(it["responses"].get(self._shown[0], 0)))


def _cause(stack: Mapping[str, float], error: float) -> str:
    """Returns the two causes that change most, as shares of the cycles before."""
    largest = sorted(stack, key=lambda cause: -abs(stack[cause]))[:2]
    sure = (cause for cause in largest if abs(stack[cause]) >= max(error, _LEAST_CAUSE))
    return ", ".join(f"{cause} {signed(stack[cause])}" for cause in sure)


def _moved(points: np.ndarray, number: int, level: int) -> np.ndarray:
    return np.where(np.arange(points.shape[1]) == number, level, points)
