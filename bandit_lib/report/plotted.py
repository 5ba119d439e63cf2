"""The numbers behind a figure, read back from what was drawn."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch

from bandit_lib.report.tex import plain

HEADINGS = ["panel", "series", "x_name", "y_name", "x", "y", "y_low", "y_high"]


def numbers(frames: Sequence[tuple[str, Figure]], as_drawn: bool = False) -> dict[str, Any]:
    """The "rows" of a figure's CSV, and its "logarithmic" axes, each as [panel, "x" or "y"].

    :param frames: each frame of a slider, after the text that starts the names of its panels.
    :param as_drawn: keep TeX in the names and jitter in the points, as the CSVs of 0.3.0 and
        earlier do. `verify` finds this form under the key "as_drawn".
    """
    rows, logarithmic = [], []
    text = str if as_drawn else plain
    for prefix, fig in frames:
        for place, ax in enumerate(fig.axes, start=1):
            panel = text(prefix) + text(
                " ".join((ax.get_title("left") or f"panel {place}").split())
            )
            scales = {"x": ax.get_xscale(), "y": ax.get_yscale()}
            logarithmic += [[panel, axis] for axis, scale in scales.items() if scale == "log"]
            x_name = max((a.get_xlabel() for a in ax.get_shared_x_axes().get_siblings(ax)), key=len)
            y_name = max((a.get_ylabel() for a in ax.get_shared_y_axes().get_siblings(ax)), key=len)
            for count, (label, *columns) in enumerate(_series(ax, as_drawn), start=1):
                name = f"series {count}" if not label or label.startswith("_") else label
                names = [panel, text(name), text(x_name), text(y_name)]
                columns += [math.nan] * (4 - len(columns))
                for point in zip(*np.broadcast_arrays(*map(np.atleast_1d, columns)), strict=True):
                    rows.append(names + ["" if math.isnan(x) else f"{x:.12g}" for x in point])
    found = {"rows": rows, "logarithmic": logarithmic}
    return found if as_drawn else found | {"as_drawn": numbers(frames, as_drawn=True)}


def _series(ax: Axes, as_drawn: bool) -> Iterator[tuple[Any, ...]]:
    """(label, x, y), then any interval's ends. A line across a panel has NaN for x or y."""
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
            middles = (edges[:-1] + edges[1:]) / 2
            yield steps.get_label(), edges[:-1] if as_drawn else middles, heights
    for text in ax.texts:
        if text.get_text() and text.get_transform() is ax.transData:
            yield f"text: {text.get_text()}", *text.get_position()


def _ends(bars: Any, y: np.ndarray) -> tuple:
    """The low and high ends of the upright bars that `errorbar` drew, if every point has one."""
    segments = bars.lines[2][-1].get_segments() if bars and bars.has_yerr else []
    if [len(segment) for segment in segments] != [2] * len(y) or not segments:
        return ()
    return tuple(np.array(segments)[:, :, 1].T)
