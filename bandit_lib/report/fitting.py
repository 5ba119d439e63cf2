"""Lays a finished figure out again, for a slide or a journal.

The figure keeps its type and lines, on a canvas of the wanted size divided by a zoom. Magnifying
the files by that zoom then scales everything alike, even the sizes that a chapter wrote out.
"""

import itertools
import re
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.offsetbox import VPacker
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox, ScaledTranslation

from bandit_lib._parts import style

#: The width and the greatest height in inches, and the type in points.
NAMED = {"slide": (12, 6.5, 18), "column": (3.25, 9, 8), "page": (6.5, 9, 9)}
LEAST_INCHES, MOST_INCHES, LEAST_TYPE = 1, 24, 8
#: On the canvas, in inches: a panel with its labels, and the least that is worth plotting in.
PANEL_WIDTH, PANEL_HEIGHT, LEAST_PANEL = 2.3, 2.3, 0.4
#: In points. A marker this large fills a cell of a schedule, and this large it holds text.
CELL, HOLDER = 7, 12


def parse(size: str) -> str:
    """The one spelling of a size.

    >>> parse("6.50X3")
    '6.5x3'
    """
    if (size := size.lower()) in NAMED:
        return size
    found = re.fullmatch(r"(\d+(?:\.\d+)?)[x×](\d+(?:\.\d+)?)", size)
    if not (found and all(LEAST_INCHES <= float(side) <= MOST_INCHES for side in found.groups())):
        raise ValueError(
            f"size must be {', '.join(NAMED)}, or a width and a height from {LEAST_INCHES} to "
            f"{MOST_INCHES} inches, such as 6x4, got {size!r:.60}"
        )
    return "x".join(f"{float(side):g}" for side in found.groups())


def fit(frames: Sequence[Figure], size: str) -> tuple[float, bool]:
    """Lay out a figure, or all frames of a slider alike. Gives the zoom, and whether they fit."""
    # Matplotlib warns of a canvas that is too small, which the result says too.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for fig in frames:
            FigureCanvasAgg(fig)  # Measures text alike, whatever the backend.
            with style.applied(style.of(fig)):
                zoom = _lay_out(fig, size, moved=len(frames) > 1)
        tallest = max(fig.get_figheight() for fig in frames)
        for fig in frames:
            fig.set_figheight(tallest)
            fig.draw_without_rendering()
            fig.set_layout_engine("none")
        if len(frames) > 1:  # Panels must not jump, so each takes the room that all frames leave.
            for panels in zip(*(fig.axes for fig in frames), strict=False):
                edges = np.array([ax.get_position(original=True).extents for ax in panels])
                for ax in panels:
                    ax.set_position(Bbox([edges[:, :2].max(axis=0), edges[:, 2:].min(axis=0)]))
        return zoom, all(map(_fits, frames))


def _lay_out(fig: Figure, size: str, moved: bool) -> float:
    """:param moved: move legends out whatever they cover, so that all frames agree."""
    fig.draw_without_rendering()
    before = {ax: ax.bbox.size for ax in fig.axes}
    (old_width, old_height), type = fig.get_size_inches(), mpl.rcParams["font.size"]
    if size in NAMED:
        width, most, points = NAMED[size]
        zoom = points / type
    else:
        width, most = map(float, size.split("x"))
        zoom = max(LEAST_TYPE / type, min(width / old_width, most / (0.9 * old_height)))
    width, most = width / zoom, most / zoom
    height = min(old_height, max(0.8 * width, PANEL_HEIGHT * _shape(fig)[0]))
    if not any(ax.axison for ax in fig.axes):  # A diagram keeps its shape.
        height = old_height * width / old_width
    count = len(fig.axes)
    crowded = count > 1 and _shape(fig) == (1, count) and width < PANEL_WIDTH * count
    if crowded and most > 0.7 * PANEL_HEIGHT * count:
        _stack(fig)
        height = PANEL_HEIGHT * count
    fig.set_size_inches(width, min(height, most) if size in NAMED else most)
    fig.set_layout_engine("constrained")

    def grow(pixels: float) -> None:
        fig.set_figheight(min(most, fig.get_figheight() + pixels / fig.dpi))

    for legend in fig.legends:
        grow(_reflow(legend, 0.96 * fig.bbox.width))
    legends = {ax: legend for ax in fig.axes if (legend := ax.get_legend())}
    for legend in legends.values():
        legend.set_in_layout(False)
    for _ in range(2):  # Wrapping a label changes the room for the others.
        fig.draw_without_rendering()
        for ax in fig.axes:
            _fit_labels(ax)
    fig.draw_without_rendering()
    for ax in fig.axes:
        shrunk = min(1, *(ax.bbox.size / before[ax]))
        _shrink_marks(ax, min(1, ax.bbox.width / before[ax][0]))
        if ax in legends and shrunk < 0.97:
            stays = shrunk > 0.8 if moved else _find_room(ax, legends[ax])
            if not stays:
                grow(_put_below(ax, legends[ax]))
    return zoom


def _shape(fig: Figure) -> tuple[int, int]:
    """The rows and columns of the panels, or zeros if they are not on one grid."""
    grids = {ax.get_gridspec() for ax in fig.axes}
    return grid.get_geometry() if len(grids) == 1 and (grid := grids.pop()) else (0, 0)


def _stack(fig: Figure) -> None:
    """One panel above another. Each then needs the labels that it shared with its neighbour."""
    grid = fig.add_gridspec(len(fig.axes), 1)
    for row, ax in enumerate(fig.axes):
        ax.set_subplotspec(grid[row])
        ax.tick_params(labelleft=True)
        if row and not ax.get_ylabel():
            ax.set_ylabel(fig.axes[row - 1].get_ylabel())


def _fit_labels(ax: Any) -> None:
    for text in ax.get_children():
        # The title, wherever it is aligned. Matplotlib has no public name for the left one.
        if isinstance(text, mpl.text.Text) and text not in ax.texts:
            _wrap(text, ax.bbox.width, 0)
    _wrap(ax.xaxis.label, ax.bbox.width, 0)
    _wrap(ax.yaxis.label, ax.bbox.height + 0.3 * ax.figure.dpi, 1)
    low, high = sorted(ax.get_xlim())
    if _collide([t for t in ax.get_xticklabels() if low <= t.get_position()[0] <= high]):
        ax.tick_params(axis="x", labelrotation=90)
        names = [label.get_text() for label in ax.get_xticklabels()]
        if "\n" in "".join(names):
            ax.set_xticks(ax.get_xticks(), [name.replace("\n", " ") for name in names])


def _wrap(text: Any, room: float, side: int) -> None:
    """Break a label that is too long at its spaces, but not in a formula or before a symbol."""
    if text.get_window_extent().size[side] <= room:
        return
    lines: list[str] = []
    for word in re.findall(r"(?:\$[^$]*\$| = | \w\b|\S)+", text.get_text()):
        text.set_text(" ".join([*lines[-1:], word]))
        if lines and text.get_window_extent().size[side] <= room:
            lines[-1] = text.get_text()
        else:
            lines.append(word)
    text.set_text("\n".join(lines))


def _collide(texts: Sequence[Any]) -> bool:
    boxes = [text.get_window_extent().padded(1) for text in texts if text.get_text()]
    return any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def _shrink_marks(ax: Any, share: float) -> None:
    """A diagram's parts are sized to its panel, so they shrink with it."""
    sizes = [line.get_markersize() for line in ax.lines]
    for line in ax.lines:
        if line.get_markersize() >= CELL:
            line.set_markersize(share * line.get_markersize())
    if max(sizes, default=0) >= HOLDER or _collide(ax.texts):
        for text in ax.texts:
            text.set_fontsize(share * text.get_fontsize())
            if isinstance(text, Annotation) and (arrow := text.arrow_patch):
                vars(arrow).update(
                    {end: share * vars(arrow)[end] for end in ("shrinkA", "shrinkB")}
                )


def _reflow(legend: Any, room: float, most: int | None = None) -> float:
    """Give a legend as many columns as there is room for. Gives the height that it gains."""
    before = legend.get_window_extent().height
    # `set_ncols` does not rearrange a legend that exists.
    table = legend.get_children()[0].get_children()[-1]
    columns = table.get_children()
    entries, gap = [entry for c in columns for entry in c.get_children()], columns[0].sep
    for count in range(most or len(columns), 0, -1):
        parts = [part for part in np.array_split(np.array(entries), count) if part.size]
        columns[:] = [VPacker(0, gap, align="baseline", children=list(part)) for part in parts]
        table.set_figure(legend.figure)
        if legend.get_window_extent().width <= room:
            break
    return legend.get_window_extent().height - before


def _find_room(ax: Any, legend: Any) -> bool:
    """Leave a legend where it covers nothing, if its panel has such a place."""
    if not _covers(ax, legend):
        return True
    legend.set_bbox_to_anchor(None)
    legend.set_loc("best")
    return not _covers(ax, legend)


def _covers(ax: Any, legend: Any) -> bool:
    box = legend.get_window_extent()
    if ax.bbox.count_contains(box.corners()) < 4:
        return True
    paths = [line.get_transform().transform_path(line.get_path()) for line in ax.lines]
    joined = [p for p, line in zip(paths, ax.lines, strict=True) if line.get_linestyle() != "None"]
    joined += [p.get_transform().transform_path(p.get_path()) for p in ax.patches]
    joined += [c.get_transform().transform_path(p) for c in ax.collections for p in c.get_paths()]
    return (
        any(box.padded(2).count_contains(path.vertices) for path in paths)
        or any(path.intersects_bbox(box, filled=False) for path in joined)
        or any(box.overlaps(text.get_window_extent()) for text in ax.texts)
    )


def _put_below(ax: Any, legend: Any) -> float:
    """Move a legend under its panel's labels. Gives the height that it takes there."""
    whole, fig = ax.get_tightbbox(), ax.figure
    _reflow(legend, whole.width, most=len(legend.get_texts()))
    drop = ScaledTranslation(0, (whole.y0 - ax.bbox.y0) / fig.dpi, fig.dpi_scale_trans)
    legend.borderaxespad = 0
    legend.set_loc("upper right")
    legend.set_bbox_to_anchor((1, 0), ax.transAxes + drop)
    legend.set_in_layout(True)
    return legend.get_window_extent().height


def _fits(fig: Figure) -> bool:
    """Whether nothing is cut off, and the panels have room of their own."""
    fig.draw_without_rendering()
    inside = fig.bbox_inches.padded(0.01).count_contains(fig.get_tightbbox().corners()) == 4
    panels = [ax for ax in fig.axes if ax.get_subplotspec() and ax.get_label() != "<colorbar>"]
    boxes = [ax.get_tightbbox() for ax in {ax.get_subplotspec(): ax for ax in panels}.values()]
    return (
        inside
        and all(min(ax.bbox.size) >= LEAST_PANEL * fig.dpi for ax in panels)
        and not any(
            a and b and a.padded(-2).overlaps(b) for a, b in itertools.combinations(boxes, 2)
        )
    )
