"""The report of `optimize`: the front, the machine to build, and what each change would buy."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from archml.reports.page import BLUE, GREY, ORANGE, new_figure, short_ticks, write_page

_MOST_BARS = 24
_UNITS = {"area": "area, mm²", "energy": "energy, J"}


def write_front_report(path: Path, result: Mapping[str, Any], points: pd.DataFrame) -> None:
    first, *others = result["responses"]
    working = points[points["failure"] == ""]
    causes = [name for name in points if str(name).startswith("stack_") and "." not in name]
    write_page(
        path,
        "front.html",
        result=result,
        first=first,
        plots=[_front(result, working, first, other) for other in others]
        or [_progress(result, points)],
        stack=_stack(result, causes) if "stack_useful" in result["best"]["responses"] else None,
        row=shlex.join,
    )


def _front(result: Mapping[str, Any], points: pd.DataFrame, first: str, second: str) -> Figure:
    figure, axes = new_figure(7.6, 4.2)
    front = points.loc[[each["row"] for each in result["front"]]].sort_values(second)
    axes.plot(points[second], points[first], ".", color="#b5bdc8", label="measured")
    line = "o-" if len(result["objectives"]) == 2 and second == result["responses"][1] else "o"
    axes.plot(front[second], front[first], line, color=BLUE, markersize=4, label="the front")
    if (gains := result["flag_gains"]) and gains["response"] == first:
        plain = [it for it in gains["machines"] if it["baseline"] is not None]
        places = points.loc[[it["row"] for it in plain], second]
        if second == "area":  # It alone is the same under any flags.
            label = "its machines with the baseline's flags"
            axes.plot(places, [it["baseline"] for it in plain], "x", color="black", label=label)
    for key, marker, size in (("best", "*", 15), ("knee", "D", 8)):
        if entry := result[key]:
            place = entry["responses"][second], entry["responses"][first]
            axes.plot(*place, marker, color=ORANGE, markersize=size, label=f"the {key}")
    for text in result["require"]:
        name, _, limit = text.rsplit(" ", 2)
        if name in (first, second):
            draw = axes.axvline if name == second else axes.axhline
            draw(float(limit), color=GREY, linestyle="--", linewidth=1, label=text)
    for name, axis, scale in (
        (second, axes.xaxis, axes.set_xscale),
        (first, axes.yaxis, axes.set_yscale),
    ):
        axis.set_label_text(_UNITS.get(name, name))
        if 0 < 30 * points[name].min() < points[name].max():
            scale("log")
        else:
            short_ticks(axis, 6)
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _progress(result: Mapping[str, Any], points: pd.DataFrame) -> Figure:
    figure, axes = new_figure(6.4, 3)
    name, best = result["responses"][0], result["best"]
    axes.plot(points.index + 1, points[name], ".", color=BLUE)
    axes.plot(best["row"] + 1, best["responses"][name], "*", color=ORANGE, markersize=15)
    axes.set(xlabel="Points measured", ylabel=_UNITS.get(name, name))
    short_ticks(axes.yaxis)
    return figure


def _stack(result: Mapping[str, Any], columns: list[str]) -> Figure:
    """A bar for each point of the front, by its number there."""
    front, marked = (
        result["front"],
        {result[key]["row"]: key for key in ("best", "knee") if result[key]},
    )
    spread = set(np.linspace(0, len(front) - 1, _MOST_BARS).round())
    shown = {at + 1: it for at, it in enumerate(front) if at in spread or it["row"] in marked}
    figure, axes = new_figure(7.6, 1 + 0.24 * max(len(shown), 6))
    labels, left = (
        [f"{marked.get(it['row'], '')} {at}" for at, it in shown.items()],
        np.zeros(len(shown)),
    )
    for number, name in enumerate(columns):
        if (cycles := np.array([it["responses"].get(name, 0) for it in shown.values()])).any():
            colour, cause = colormaps["tab10"](number), name.removeprefix("stack_")
            axes.barh(labels, cycles, left=left, color=colour, label=cause)
            left = left + cycles
    axes.invert_yaxis()
    axes.set_xlabel("cycles")
    short_ticks(axes.xaxis, 6)
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return figure
