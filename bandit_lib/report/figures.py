"""The book's figures: their axes, their marks, and how they reach the build."""

import base64
import csv
import io
import json
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bandit_engine import Bools, Estimate, checks
from bandit_engine.results import drafts, style
from bandit_engine.results.style import HEIGHT, WIDTH
from bandit_lib.report import fitting, script
from bandit_lib.report.plotted import HEADINGS, numbers
from bandit_lib.report.text import RECORD, number, show, show_markdown

#: Line options for what theory predicts, as against what was measured.
REFERENCE: dict[str, Any] = {"color": "0.15", "linewidth": 1, "linestyle": "-"}
LARGEST, DPI = 50, 200
#: For the series of `points` after the sixth.
MARKERS = "s^vDPX<>*ph"
#: Where a script's figures go.
FOLDER = Path("figures")

#: The order is fixed and there are no dates, so that the bytes repeat.
FORMATS: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def axes(
    columns: int = 1,
    rows: int = 1,
    height: float | None = None,
    *,
    width: float = WIDTH,
    **options: Any,
) -> Any:
    """A new figure in the book's style, as (figure, axes). `options` go to `plt.subplots`.

    The style stays with this figure: `matplotlib.rcParams` and other figures are left alone.

    :param height: in inches. By default 3.5, or three quarters of the width if that is less.
    :param width: in inches. The files have exactly this size. Under 5, the type is 8 points.
    """
    width = checks.number("width", width, 0, LARGEST)
    height = min(HEIGHT, 0.75 * width) if height is None else height
    height = checks.number("height", height, 0, LARGEST)
    return style.subplots(rows, columns, width, height, **options)


def points(ax: Axes, x: Any, estimate: Estimate, **line: Any) -> None:
    """Draw estimates as markers with 95% error bars."""
    margin = np.nan_to_num(estimate.margin(), posinf=0)
    later = len(ax.containers) - len(style.COLOURS)
    marker = "o" if later < 0 else MARKERS[later % len(MARKERS)]
    markers: dict[str, Any] = {"marker": marker, "ls": "none", "elinewidth": 1}
    bars = ax.errorbar(x, estimate.mean, margin, **markers | line)
    vars(bars.lines[0])["interval"] = estimate.interval()


def jittered(ax: Axes, x: Any, y: Any, shift: Any, **line: Any) -> None:
    """Draw markers at x + shift, so that equal values stand apart. The CSV has the true x."""
    markers: dict[str, Any] = {"marker": "o", "ls": "none"}
    (marks,) = ax.plot(np.add(x, shift), y, **markers | line)
    vars(marks)["true_x"] = np.array(x, float)


def schedule(
    ax: Axes, played: Bools, others: dict[str, Bools] | None = None, names: Sequence[str] = ()
) -> None:
    """Draw played[round − 1, arm] as squares. `others` are drawn under it, such as "blocked"."""
    if len(others or ()) > 2:
        raise ValueError("others can have at most two entries")
    rounds, arms = played.shape
    looks: list[dict[str, Any]] = [
        {"marker": "s", "ms": 7, "color": "C0", "zorder": 3},
        {"marker": "s", "ms": 7, "color": "0.45", "mfc": "none"},
        {"marker": "_", "ms": 9, "color": "C1", "mew": 2},
    ]
    for (label, marks), look in zip(
        ({"played": played} | (others or {})).items(), looks, strict=False
    ):
        times, rows = np.nonzero(marks)
        ax.plot(times + 1, rows + 1, ls="none", label=label, **look)
    ax.set(xlabel="round", ylabel="arm", xlim=(0.4, rounds + 0.6), ylim=(arms + 0.6, 0.4))
    ax.set_yticks(range(1, arms + 1), names or None)
    ax.locator_params(axis="x", integer=True)
    ax.grid(False, axis="x")


def figure(fig: Figure, id: str, caption: str, alt: str) -> None:
    """Show a finished figure. Its `id` is its address on the site, so it must never change.

    In a script, write it to the folder `figures` instead, as PDF, SVG, PNG and CSV.
    """
    _show(fig, id, caption, alt, numbers(fig) | _resized([fig], _size(id)))


def slider(
    draw: Callable[[Any], Figure],
    id: str,
    caption: str,
    alt: str,
    *,
    name: str,
    values: Sequence[Any],
    start: Any,
) -> None:
    """Show `draw(start)`. On the site, a slider called `name` moves through `values`."""
    values = list(values)
    if start not in values:
        raise ValueError(f"start must be one of values, got {start!r}")
    # Only the site needs the frames' pictures, which are slow to draw. The SVG fixes the layout.
    formats = ("svg", "png", "pdf") if os.environ.get("BANDIT_BOOK_FRAMES") else ()
    size, drawn, files = _size(id), [], []
    record: dict[str, Any] = defaultdict(list)
    for value in values:
        fig = draw(value)
        for key, rows in numbers(fig, f"{name} = {value:g}: ").items():
            record[key] += rows
        if size:  # The frames are then laid out together.
            drawn.append(fig)
        else:
            files.append(_saved(fig, formats))
        plt.close(fig)
    fig = draw(start)
    record |= _resized([*drawn, fig], size)
    files += [_saved(each, formats, record["zoom"]) for each in drawn]
    frames = [{"value": number(x), "files": f} for x, f in zip(values, files, strict=True)]
    record["slider"] = {"name": name, "start": values.index(start), "frames": frames}
    _show(fig, id, caption, alt, dict(record))
    note = f"It shows {name} = {number(start)}. On the site, a slider changes that."
    show_markdown(note, notebook_only=True)


def _size(id: str) -> str | None:
    """What `bandit-book figure --size` asks of this figure."""
    size, only = json.loads(os.environ.get("BANDIT_BOOK_SIZE", "[null, null]"))
    return size if only in (None, id) else None


def _resized(frames: list[Figure], size: str | None) -> dict[str, Any]:
    if size is None:
        return {}
    for fig in frames:
        _mend_scales(fig)
    zoom, fits = fitting.fit(frames, size)
    return {"size": size, "zoom": zoom, "fits": fits}


def _show(fig: Figure, id: str, caption: str, alt: str, more: dict[str, Any]) -> None:
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", id):
        raise ValueError(f"id must be lower-case words joined by hyphens, got {id!r}")
    caption, alt = " ".join(caption.split()), " ".join(alt.split())
    files = _saved(fig, list(FORMATS), more.get("zoom", 1))
    plt.close(fig)
    show(
        {"image/png": files["png"], "text/plain": alt},
        {
            "image/png": {"width": min(720, round(100 * fig.get_figwidth())), "alt": alt},
            RECORD: {"figure": {"id": id, "caption": caption, "alt": alt, "files": files} | more},
        },
    )
    show_markdown(f"**Figure.** {caption}", notebook_only=True)
    if script.running():
        _write(id, files, more["rows"])


def _write(id: str, pictures: dict[str, str], rows: list[list[str]]) -> None:
    table = io.StringIO()
    csv.writer(table).writerows([HEADINGS, *rows])
    files = {f"{id}.{ending}": base64.b64decode(text) for ending, text in pictures.items()}
    files[f"{id}.csv"] = table.getvalue().encode("utf-8-sig")
    drafts.write(FOLDER, files)
    script.echo("\n".join(f"Wrote {FOLDER.absolute() / name}" for name in files))


def _saved(fig: Figure, formats: Sequence[str], zoom: float = 1) -> dict[str, str]:
    """The PNG is magnified by `zoom` here. The command does that to the SVG and the PDF."""
    files = {}
    magnified: dict[str, Any] = {"dpi": DPI * zoom, "pil_kwargs": {"dpi": (DPI, DPI)}}
    for format in formats:
        _mend_scales(fig)
        buffer, options = io.BytesIO(), magnified if format == "png" else FORMATS[format]
        with mpl.rc_context(style.FILES):  # Also for a figure that `axes` did not make.
            fig.savefig(buffer, format=format, **options)
        fig.set_layout_engine("none")  # Laying it out again for each format would double the time.
        files[format] = base64.b64encode(buffer.getvalue()).decode()
    return files


def _mend_scales(fig: Figure) -> None:
    """A very short run can leave a logarithmic axis with nothing to show."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for ax in fig.axes:
            if ax.get_xscale() == "log" and ax.get_xlim()[0] <= 0:
                ax.set_xscale("linear")
            if ax.get_yscale() == "log" and ax.get_ylim()[0] <= 0:
                ax.set_yscale("linear")
