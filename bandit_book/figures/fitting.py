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
from matplotlib.text import Annotation, Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox, ScaledTranslation

from bandit_book.stopping import BookError
from bandit_engine.results import style
from bandit_lib.report import figures

#: The width and the greatest height in inches, and the type in points.
NAMED = {"slide": (12, 6.5, 18), "column": (3.25, 9, 8), "page": (6.5, 9, 9)}
LEAST_INCHES, MOST_INCHES, LEAST_TYPE = 1, 24, 8
#: On the canvas, in inches: a panel with its labels, and the least that is worth plotting in.
PANEL_WIDTH, PANEL_HEIGHT, LEAST_PANEL = 2.3, 2.5, 0.4
#: Sizes in points, from which a marker is taken to fill a cell of a schedule, or to enclose text.
CELL_MARKER, TEXT_MARKER = 7, 12


def parse(size: str | None) -> str | None:
    """A size in its standard spelling, which goes into the names of files.

    >>> parse("6.50X3")
    '6.5x3'
    """
    if size is None or (size := size.lower()) in NAMED:
        return size
    found = re.fullmatch(r"(\d+(?:\.\d+)?)[x×](\d+(?:\.\d+)?)", size)
    if not (found and all(LEAST_INCHES <= float(side) <= MOST_INCHES for side in found.groups())):
        raise BookError(
            f"size must be {', '.join(NAMED)}, or a width and a height from {LEAST_INCHES} to "
            f"{MOST_INCHES} inches, such as 6x4, got {size!r:.60}"
        )
    return "x".join(f"{float(side):g}" for side in found.groups())


def fit(frames: Sequence[Figure], size: str) -> tuple[float, bool]:
    """Lay out a figure, or all frames of a slider alike. Gives the zoom, and whether they fit."""
    for fig in frames:
        figures.mend_scales(fig)
    # Matplotlib warns of a canvas that is too small, which the result says too.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        with style.applied(style.of(frames[0])):
            before = {ax: _measured(ax) for fig in frames for ax in _drawn(fig).axes}
            zoom, most = [_resize(fig, size) for fig in frames][-1]
            alike = list(zip(*(fig.axes for fig in frames), strict=False))
            _fit_text(frames, alike, before)
            for _ in range(2):  # A legend that moves out takes space from the others.
                for panels in alike:
                    legends = filter(None, (ax.get_legend() for ax in panels))
                    _place_legends([each.axes for each in legends if not each.get_in_layout()])
                needed = max(fig.get_figheight() for fig in frames)
                for fig in frames:
                    fig.set_figheight(min(most, needed))
                    fig.draw_without_rendering()
        for fig in frames:
            fig.set_layout_engine("none")
        for panels in alike:  # A panel must not jump, so it takes the space that all frames leave.
            edges = np.array([ax.get_position(original=True).extents for ax in panels])
            for ax in panels:
                ax.set_position(Bbox([edges[:, :2].max(axis=0), edges[:, 2:].min(axis=0)]))
                ax.set_in_layout(True)  # Or `_fits` would overlook it.
        return zoom, all(map(_fits, frames))


def _drawn(fig: Figure) -> Figure:
    FigureCanvasAgg(fig)  # Measures text alike, whatever the backend.
    fig.draw_without_rendering()
    return fig


def _measured(ax: Any) -> tuple[float, bool]:
    """A panel's width, and whether the labels of its ticks touch."""
    low, high = sorted(ax.get_xlim())
    shown = [label for label in ax.get_xticklabels() if low <= label.get_position()[0] <= high]
    return ax.bbox.width, _collide(shown)


def _resize(fig: Figure, size: str) -> tuple[float, float]:
    """Choose the canvas and the grid. Gives the zoom, and the canvas's greatest height."""
    (old_width, old_height), old_type = fig.get_size_inches(), mpl.rcParams["font.size"]
    if size in NAMED:
        width, most, points = NAMED[size]
        zoom = points / old_type
    else:
        width, most = map(float, size.split("x"))
        zoom = max(LEAST_TYPE / old_type, min(width / old_width, most / (0.9 * old_height)))
    width, most, count = width / zoom, most / zoom, len(fig.axes)
    height = min(old_height, max(0.8 * width, PANEL_HEIGHT * _shape(fig)[0]))
    if count == 1 and not (diagram := fig.axes[0]).axison:  # It keeps its shape.
        diagram.set_box_aspect(diagram.bbox.height / diagram.bbox.width)
        height = old_height * width / old_width
    narrow = width < min(PANEL_WIDTH * count, 0.8 * old_width)
    if count > 1 and _shape(fig) == (1, count) and narrow and most > 0.7 * PANEL_HEIGHT * count:
        _stack(fig)
        height = PANEL_HEIGHT * count
    fig.set_size_inches(width, min(height, most) if size in NAMED else most)
    fig.set_layout_engine("constrained")
    for legend in fig.legends:
        gain = _reflow(legend, 0.96 * fig.bbox.width)
        fig.set_figheight(min(most, fig.get_figheight() + gain / fig.dpi))
    for ax in fig.axes:
        if grid := ax.get_gridspec():
            vars(grid).update(wspace=None, hspace=None)  # These were for the first size.
        if inner := ax.get_legend():
            inner.set_in_layout(False)
    return zoom, most


def _fit_text(frames: Sequence[Figure], alike: list[Any], before: dict[Any, Any]) -> None:
    for _ in range(2):  # Wrapping a label changes the space for the others.
        for fig in frames:
            fig.draw_without_rendering()
        for panels in alike:
            space = np.min([ax.bbox.size for ax in panels], axis=0)
            for ax in panels:
                _wrap_labels(ax, *space)
                if _measured(ax)[1] and not before[ax][1]:
                    _thin_ticks(ax)
    for ax in (ax for fig in frames for ax in _drawn(fig).axes):
        _shrink_marks(ax, min(1, ax.bbox.width / before[ax][0]))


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


def _wrap_labels(ax: Any, width: float, height: float) -> None:
    for text in ax.get_children():
        # The title, wherever it is aligned. Matplotlib has no public name for the left one.
        if isinstance(text, Text) and text not in ax.texts:
            _wrap(text, width, 0)
    _wrap(ax.xaxis.label, width, 0)
    _wrap(ax.yaxis.label, height + 0.3 * ax.figure.dpi, 1)


def _thin_ticks(ax: Any) -> None:
    if isinstance(locator := ax.xaxis.get_major_locator(), MaxNLocator):
        locator.set_params(nbins=max(1, len(locator()) // 2))
    else:
        ax.tick_params(axis="x", labelrotation=90)


def _wrap(text: Any, space: float, side: int) -> None:
    """Break a label that is too long at its spaces, but not in a formula or before a symbol."""
    if text.get_window_extent().size[side] <= space:
        return
    lines: list[str] = []
    for word in re.findall(r"(?:\$[^$]*\$| = | \w\b|\S)+", text.get_text()):
        text.set_text(" ".join([*lines[-1:], word]))
        if lines and text.get_window_extent().size[side] <= space:
            lines[-1] = text.get_text()
        else:
            lines.append(word)
    text.set_text("\n".join(lines))


def _collide(texts: Sequence[Any]) -> bool:
    boxes = [text.get_window_extent().padded(2) for text in texts if text.get_text()]
    return any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def _shrink_marks(ax: Any, share: float) -> None:
    """A diagram's parts are sized to its panel, so they shrink with it."""
    sizes = [line.get_markersize() for line in ax.lines]
    for line in ax.lines:
        if line.get_markersize() >= CELL_MARKER:
            line.set_markersize(share * line.get_markersize())
    if max(sizes, default=0) >= TEXT_MARKER or _collide(ax.texts):
        for text in ax.texts:
            text.set_fontsize(share * text.get_fontsize())
            if isinstance(text, Annotation) and (arrow := text.arrow_patch):
                vars(arrow).update(
                    {end: share * vars(arrow)[end] for end in ("shrinkA", "shrinkB")}
                )


def _reflow(legend: Any, space: float, most: int | None = None) -> float:
    """Give a legend as many columns as there is space for. Gives the height that it gains."""
    before = legend.get_window_extent().height
    # `set_ncols` does not rearrange a legend that exists.
    table = legend.get_children()[0].get_children()[-1]
    columns = table.get_children()
    entries, gap = [entry for c in columns for entry in c.get_children()], columns[0].sep
    for count in range(most or len(columns), 0, -1):
        parts = [part for part in np.array_split(np.array(entries), count) if part.size]
        columns[:] = [VPacker(0, gap, align="baseline", children=list(part)) for part in parts]
        table.set_figure(legend.figure)
        if legend.get_window_extent().width <= space:
            break
    return legend.get_window_extent().height - before


def _place_legends(panels: Sequence[Any]) -> None:
    """Move a legend that hides data, within its panel or else below it.

    :param panels: the same panel in each frame of a slider.
    """
    if len(panels) == 1 and _covers(panels[0]):  # In a slider, the best place would jump about.
        panels[0].get_legend().set_bbox_to_anchor(None)
        panels[0].get_legend().set_loc("best")
    for ax in panels if any(map(_covers, panels)) else ():
        _put_below(ax)


def _covers(ax: Any) -> bool:
    box = ax.get_legend().get_window_extent()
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


def _put_below(ax: Any) -> None:
    """Move a legend under its panel's labels, and make the figure taller by as much."""
    whole, fig, legend = ax.get_tightbbox(), ax.figure, ax.get_legend()
    _reflow(legend, 0.95 * whole.width, most=len(legend.get_texts()))
    drop = ScaledTranslation(0, (whole.y0 - ax.bbox.y0) / fig.dpi, fig.dpi_scale_trans)
    legend.borderaxespad = 0
    legend.set_loc("upper right")
    legend.set_bbox_to_anchor((1, 0), ax.transAxes + drop)
    legend.set_in_layout(True)
    share = legend.get_window_extent().height / max(1, _shape(fig)[1])
    fig.set_figheight(fig.get_figheight() + share / fig.dpi)


def _fits(fig: Figure) -> bool:
    """Whether nothing is cut off, and the panels have space of their own."""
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
