"""The numbers behind a figure, read back from what was drawn."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch

from bandit_lib.report.tex import plain

HEADINGS = ["panel", "series", "x_name", "y_name", "x", "y", "y_low", "y_high"]


def numbers(fig: Figure, prefix: str = "") -> dict[str, Any]:
    """The rows and the logarithmic axes. Also as drawn, with TeX and jitter, as downloads that
    must still verify have them."""
    return {
        "rows": list(plotted(fig, prefix)),
        "logarithmic": list(logarithmic(fig, prefix)),
        "drawn_rows": list(plotted(fig, prefix, as_drawn=True)),
        "drawn_logarithmic": list(logarithmic(fig, prefix, as_drawn=True)),
    }


def plotted(fig: Figure, prefix: str = "", as_drawn: bool = False) -> Iterator[list[str]]:
    """For each point: panel, series, the names of the axes, x, y and the ends of its interval.

    A line across a whole panel has only its x or its y.
    """
    for panel, ax in _panels(fig, prefix, as_drawn):
        x_name = max((a.get_xlabel() for a in ax.get_shared_x_axes().get_siblings(ax)), key=len)
        y_name = max((a.get_ylabel() for a in ax.get_shared_y_axes().get_siblings(ax)), key=len)
        for count, (label, *columns) in enumerate(_series(ax, as_drawn), start=1):
            name = f"series {count}" if not label or label.startswith("_") else label
            names = [text if as_drawn else plain(text) for text in (name, x_name, y_name)]
            columns += [math.nan] * (4 - len(columns))
            for point in zip(*np.broadcast_arrays(*map(np.atleast_1d, columns)), strict=True):
                yield [panel, *names, *map(_cell, point)]


def logarithmic(fig: Figure, prefix: str = "", as_drawn: bool = False) -> Iterator[list[str]]:
    """The panel and "x" or "y", for each axis on which a tiny number is more than noise."""
    for panel, ax in _panels(fig, prefix, as_drawn):
        scales = {"x": ax.get_xscale(), "y": ax.get_yscale()}
        yield from ([panel, axis] for axis, scale in scales.items() if scale == "log")


def _panels(fig: Figure, prefix: str, as_drawn: bool) -> Iterator[tuple[str, Axes]]:
    for place, ax in enumerate(fig.axes, start=1):
        title = " ".join((ax.get_title("left") or f"panel {place}").split())
        yield prefix + title if as_drawn else plain(prefix) + plain(title), ax


def _series(ax: Axes, as_drawn: bool) -> Iterator[tuple[Any, ...]]:
    """(label, x, y), and the ends of the interval if there is one."""
    with_bars = {c.lines[0]: c for c in ax.containers if isinstance(c, ErrorbarContainer)}
    whiskers = [part for c in with_bars.values() for part in (*c.lines[1], *c.lines[2])]
    for line in ax.lines:
        x, y = np.transpose(line.get_xydata())
        if "true_x" in vars(line) and not as_drawn:
            x = vars(line)["true_x"]
        label = with_bars.get(line, line).get_label()
        if line.get_transform() is ax.get_yaxis_transform():
            yield label, math.nan, y[0]
        elif line.get_transform() is ax.get_xaxis_transform():
            yield label, x[0], math.nan
        elif line not in whiskers:
            yield label, x, y, *(vars(line).get("interval") or _ends(with_bars.get(line), y))
    for marks in ax.collections:
        if isinstance(marks, PathCollection):
            yield marks.get_label(), *np.transpose(marks.get_offsets())
        elif isinstance(marks, LineCollection) and marks not in whiskers:
            yield from ((marks.get_label(), *np.transpose(s)) for s in marks.get_segments())
    for bars in ax.containers:
        if isinstance(bars, BarContainer):
            yield bars.get_label(), [bar.get_center()[0] for bar in bars], bars.datavalues
    for steps in ax.patches:
        if isinstance(steps, StepPatch):
            heights, edges, _ = steps.get_data()
            yield (
                steps.get_label(),
                edges[:-1] if as_drawn else (edges[:-1] + edges[1:]) / 2,
                heights,
            )
    for text in ax.texts:
        if text.get_text() and text.get_transform() is ax.transData:
            yield f"text: {text.get_text()}", *text.get_position()


def _ends(bars: Any, y: np.ndarray) -> tuple:
    """Of the upright bars that `errorbar` drew, if every point has one."""
    segments = bars.lines[2][-1].get_segments() if bars and bars.has_yerr else []
    if [len(segment) for segment in segments] != [2] * len(y) or not segments:
        return ()
    return tuple(np.array(segments)[:, :, 1].T)


def _cell(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.12g}"
