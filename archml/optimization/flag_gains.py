"""What flags for each machine add to the front, over the baseline and over one set for all."""

from typing import Any

import numpy as np

from archml.doe.space import Space
from archml.optimization.beliefs import Beliefs
from archml.optimization.measured import Measured

_MOST_MACHINES, _MOST_SHARE = 6, 0.2  # of the budget


def reserved(space: Space, budget: int) -> int:
    """Returns the measurements that the comparison needs: two for each of its machines."""
    varied = {bool(each.flag) for each in space.parameters.values() if len(each.levels) > 1}
    return 2 * min(_MOST_MACHINES, int(_MOST_SHARE * budget / 2)) if len(varied) == 2 else 0


def flag_gains(measured: Measured, beliefs: Beliefs, count: int) -> dict[str, Any] | None:
    """Measures up to `count` more points, on machines from all along the front.

    The one set for all is that of the front which the model expects to be best on those machines.
    """
    programs, goals = measured.programs, measured.goals
    space, front = programs.space, measured.points[goals.front(measured.table).index]
    goal = next((it for it in goals.objectives if it.response not in programs.known_names), None)
    if not (count and goal and len(front)):
        return None
    is_flag = space.is_flag
    machines = np.array([*dict.fromkeys(map(tuple, np.where(is_flag, 0, front)))])
    machines = machines[
        np.unique(np.linspace(0, len(machines) - 1, count // 2).round()).astype(int)
    ]

    def expected_cost(flags: np.ndarray) -> float:
        points = np.where(is_flag, flags, machines)
        cost = goal.sign * beliefs.predict(goal.response, points)[0].mean()
        return cost if space.allows(points).all() else np.inf

    sets = {"baseline": space.near_baseline({}), "common": min(front, key=expected_cost)}
    wanted = np.unique(np.vstack([np.where(is_flag, it, machines) for it in sets.values()]), axis=0)
    is_new = ~(wanted[:, None] == measured.points).all(axis=2).any(axis=1)
    if len(new := wanted[is_new & space.allows(wanted)]):
        measured.add(new, "comparison")
    points, values = space.indices(measured.working), measured.working[goal.response].to_numpy()
    rows: list[dict[str, Any]] = []
    for machine in machines:
        own = np.flatnonzero((points == machine)[:, ~is_flag].all(axis=1))
        tuned = own[np.argmin(goal.sign * values[own])]
        found = {
            name: own[(points[own] == it)[:, is_flag].all(axis=1)] for name, it in sets.items()
        }
        [point] = space.values(points[[tuned]])
        row = {"row": int(measured.working.index[tuned]), "machine": space.settings(point)}
        row |= {"flags": _flags(measured, points[tuned]), "tuned": float(values[tuned])}
        rows.append(
            row | {name: float(values[at[0]]) if len(at) else None for name, at in found.items()}
        )
    summary: dict[str, Any] = {"response": goal.response, "machines": rows}
    for name, flags in sets.items():
        changes = [it["tuned"] / it[name] - 1 for it in rows if it[name]]
        summary[f"{name}_flags"] = _flags(measured, flags)
        summary[f"change_from_{name}"] = float(np.mean(changes)) if changes else None
    return summary


def _flags(measured: Measured, point: np.ndarray) -> list[str]:
    return measured.programs.flags(measured.programs.space.values(point[None])[0])
