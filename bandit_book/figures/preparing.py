"""What only a command asks of a figure, in the kernel: a size, frames, or an old CSV's rows."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch

from bandit_book.figures import fitting
from bandit_engine.results.plotted import HEADINGS, Frames, described
from bandit_engine.results.tex import plain
from bandit_lib.report import figures


def prepare(wanted: dict[str, Any], id: str, frames: Frames, fig: Figure) -> dict[str, Any]:
    """For `figures.prepare`, once it is given the options of `execution.execute`."""
    record: dict[str, Any] = {}
    if wanted["only"] not in (None, id):
        return record
    if wanted["earlier"]:
        record["earlier"] = [_earlier(frames, as_drawn) for as_drawn in (False, True)]
    sliding = [frame for prefix, frame in frames if prefix]
    if size := wanted["size"]:
        zoom, fits = fitting.fit([*sliding, fig], size)
        record |= {"size": size, "zoom": zoom, "fits": fits}
    if wanted["frames"]:  # The SVG, which comes first, fixes the layout.
        formats, zoom = ("svg", "png", "pdf"), record.get("zoom", 1)
        record["frames"] = [figures.saved(frame, formats, zoom) for frame in sliding]
    return record


def _earlier(frames: Frames, as_drawn: bool) -> dict[str, Any]:
    """What `plotted.numbers` gave up to 0.5.0. Old downloads hold that, so keep its faults.

    :param as_drawn: keep TeX in the names and jitter in the points, as 0.3.0 and earlier did.
    """
    rows, logarithmic = [], []
    text = str if as_drawn else plain
    for prefix, fig in frames:
        for place, ax in enumerate(fig.axes, start=1):
            title = " ".join((ax.get_title("left") or f"panel {place}").split())
            names, scales = described(ax, panel := text(prefix) + text(title))
            logarithmic += [[panel, scale] for scale in scales]
            for count, (label, *columns) in enumerate(_series(ax, as_drawn), start=1):
                name = f"series {count}" if not label or label.startswith("_") else label
                labels = [panel, text(name), text(names["x_name"]), text(names["y_name"])]
                for point in zip(*np.broadcast_arrays(*map(np.atleast_1d, columns)), strict=True):
                    cells = labels + ["" if math.isnan(x) else f"{x:.12g}" for x in point]
                    rows.append({key: x for key, x in zip(HEADINGS, cells, strict=False) if x})
    return {"rows": rows, "logarithmic": logarithmic}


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
