"""The report of `fit` and `explore`: how well each response is predicted, and what moves it."""

from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.figure import Figure

from archml.reports.page import BLUE, GREY, ORANGE, new_figure, short_ticks, write_page

if TYPE_CHECKING:
    from archml.models.fitting import Fit

_EFFECTS_DRAWN, _POINTS_DRAWN = 16, 1000


def write_fit_report(path: Path, fit: "Fit") -> None:
    """Writes a page with a section for each response."""
    sections = []
    for response, analysis in fit.analyses.items():
        effects, summary = analysis.effects.table, analysis.summary
        active = effects[~effects.inert]
        active = active.assign(name=active.parameter + (" × " + active.other).fillna(""))
        active = active.sort_values("effect", key=abs, ascending=False)
        error = summary["test_error_percent" if fit.sizes["test_points"] else "cv_error_percent"]
        section = {
            "response": response,
            "analysis": analysis,
            "error": error,
            "active": active.to_dict("records"),
            "inert": effects.parameter[effects.inert].tolist(),
            "has_curve": isfinite(error),
        }
        sections.append(summary | section)
    plots: dict = {"effects": _effects, "profile": _profile, "surface": _surface}
    plots |= {"agreement": _agreement, "error_by_size": _error_by_size}
    write_page(path, "fit.html", fit=fit, sections=sections, error=_error, **plots)


def _error(percent: float) -> str:
    return f"{percent:.2f}%" if isfinite(percent) else "n/a"


def _effects(rows: list[dict], response: str) -> Figure:
    shown = pd.DataFrame(rows[:_EFFECTS_DRAWN]).iloc[::-1]
    figure, axes = new_figure(3.4, 0.9 + 0.34 * len(shown))
    axes.barh(
        range(len(shown)),
        shown.effect,
        xerr=(shown.high - shown.low) / 2,
        color=[ORANGE if effect > 0 else BLUE for effect in shown.effect],
        tick_label=[name.replace(" × ", "\n× ") for name in shown.name],
    )
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_xlabel(f"effect on {response}")
    short_ticks(axes.xaxis)
    return figure


def _profile(means: pd.Series, response: str) -> Figure:
    figure, axes = new_figure(3.2, 2.2)
    axes.plot(range(len(means)), means, "o-", color=BLUE)
    axes.set_xticks(range(len(means)), list(means.index), rotation=45, ha="right")
    axes.set(xlabel=means.index.name, ylabel=response)
    short_ticks(axes.yaxis)
    return figure


def _surface(table: pd.DataFrame, response: str) -> Figure:
    """The parameter with more levels runs along the bottom."""
    if len(table.columns) > len(table):
        table = table.T
    figure, axes = new_figure(4.2, 3.1)
    image = axes.imshow(table.T.to_numpy(), origin="lower", aspect="auto", cmap="viridis")
    axes.set_xticks(range(len(table)), list(table.index), rotation=30, ha="right")
    axes.set_yticks(range(len(table.columns)), list(table.columns))
    axes.set(xlabel=table.index.name, ylabel=table.columns.name)
    short_ticks(figure.colorbar(image, label=response).ax.yaxis)
    return figure


def _agreement(points: pd.DataFrame, response: str) -> Figure:
    shown = points.head(_POINTS_DRAWN)
    figure, axes = new_figure(4.2, 3.6)
    if "low" in shown:
        axes.vlines(shown.measured, shown.low, shown.high, color=GREY, linewidth=0.6, alpha=0.6)
    axes.plot(shown.measured, shown.predicted, ".", color=BLUE, markersize=4)
    ends = [shown.measured.min(), shown.measured.max()]
    axes.plot(ends, ends, color=ORANGE, linewidth=0.8)
    axes.set(xlabel=f"measured {response}", ylabel="predicted")
    short_ticks(axes.xaxis)
    short_ticks(axes.yaxis)
    return figure


def _error_by_size(rows: list[dict]) -> Figure:
    curve = pd.DataFrame(rows)
    figure, axes = new_figure(4.2, 3.6)
    axes.plot(curve.points, curve.error_percent, "o-", color=BLUE)
    for size, error in curve.itertuples(index=False):
        axes.annotate(f"{error:.2f}", (size, error), (4, 5), textcoords="offset points")
    axes.set(xlabel="training points", ylabel="mean error, %", xlim=(0, None), ylim=(0, None))
    return figure
