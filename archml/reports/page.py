"""Renders a template as one HTML file that opens offline. Every value is escaped."""

import base64
import io
from pathlib import Path
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from archml.io.numerals import amount, signed

BLUE, ORANGE, GREY = "#2b6cb0", "#c9612b", "#8a94a3"


def write_page(path: Path, template: str, **values: Any) -> None:
    """Writes into a folder of archml's own. The template calls the functions that draw."""
    environment = Environment(
        loader=PackageLoader("archml.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(image=image, percent=_percent, signed=signed)
    environment.globals.update(amount=amount)
    # A user's name between dollar signs stays text.
    with matplotlib.rc_context({"text.parse_math": False}):
        path.write_text(environment.get_template(template).render(values), "utf-8")


def new_figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height))
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def short_ticks(axis: Axis, count: int = 4) -> None:
    axis.set_major_locator(MaxNLocator(count))
    axis.set_major_formatter(FuncFormatter(lambda value, _: amount(value, digits=6)))


def image(figure: Figure, description: str) -> Markup:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    encoded = base64.b64encode(svg.getvalue()).decode()
    return Markup('<img alt="{}" src="data:image/svg+xml;base64,{}">').format(description, encoded)


def _percent(share: float | None, digits: int = 0) -> str:
    return "n/a" if share is None else f"{share:.{digits}%}"
