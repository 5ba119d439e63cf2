"""The book's figures: their axes, their marks, and how they reach the build."""

import base64
import io
import re
import warnings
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
from bandit_engine.results.plotted import Frames, as_csv, numbers
from bandit_engine.results.style import HEIGHT, WIDTH
from bandit_lib.report import script
from bandit_lib.report.text import RECORD, number, show, show_markdown

#: Line options for what theory predicts, as against what was measured.
REFERENCE: dict[str, Any] = {"color": "0.15", "linewidth": 1, "linestyle": "-"}
DOTS: dict[str, Any] = {"marker": "o", "ls": "none"}
BARS: dict[str, Any] = DOTS | {"elinewidth": 1}
MOST_INCHES, DPI = 50, 200
#: Where a script's figures go.
FOLDER = Path("figures")

#: The order is fixed and there are no dates, so that the bytes repeat.
FORMATS: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}

#: The commands set this. Given a figure's id, its frames and the figure to show, it returns more
#: entries for the record, such as the "zoom" by which to magnify the files.
prepare: Callable[[str, Frames, Figure], dict[str, Any]] | None = None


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
    width = checks.number("width", width, 0, MOST_INCHES)
    height = min(HEIGHT, 0.75 * width) if height is None else height
    height = checks.number("height", height, 0, MOST_INCHES)
    return style.subplots(rows, columns, width, height, **options)


def points(ax: Axes, x: Any, estimate: Estimate, **line: Any) -> None:
    """Draw estimates as markers with 95% error bars."""
    margin = np.nan_to_num(estimate.margin(), posinf=0)
    bars = ax.errorbar(x, estimate.mean, margin, **BARS | line)
    vars(bars.lines[0])["interval"] = estimate.interval()


def jittered(ax: Axes, x: Any, y: Any, shift: Any, **line: Any) -> None:
    """Draw markers at x + shift, so that equal values stand apart. The CSV has the true x."""
    (marks,) = ax.plot(np.add(x, shift), y, **DOTS | line)
    vars(marks)["true_x"] = np.array(x, float)


def schedule(
    ax: Axes, played: Bools, others: dict[str, Bools] | None = None, names: Sequence[str] = ()
) -> None:
    """Draw played[round − 1, arm] as squares. `others` are drawn under it, such as "blocked"."""
    layers = {"played": played} | (others or {})
    if len(layers) > 3:
        raise ValueError("others can have at most two entries")
    rounds, arms = played.shape
    looks: list[dict[str, Any]] = [
        {"marker": "s", "ms": 7, "color": "C0", "zorder": 3},
        {"marker": "s", "ms": 7, "color": "0.45", "mfc": "none"},
        {"marker": "_", "ms": 9, "color": "C1", "mew": 2},
    ]
    for (label, marks), look in zip(layers.items(), looks, strict=False):
        times, rows = np.nonzero(marks)
        ax.plot(times + 1, rows + 1, ls="none", label=label, **look)
    ax.set(xlabel="round", ylabel="arm", xlim=(0.4, rounds + 0.6), ylim=(arms + 0.6, 0.4))
    ax.set_yticks(range(1, arms + 1), names or None)
    ax.locator_params(axis="x", integer=True)
    ax.grid(False, axis="x")


def figure(
    fig: Figure, id: str, caption: str, alt: str, *, revised: dict[str, str] | None = None
) -> None:
    """Show a finished figure. Its `id` is its address on the site, so it must never change.

    In a script, write it to the folder `figures` instead, as PDF, SVG, PNG and CSV.

    :param revised: the corrections since it was published, as {version: reason}. The caption
        gains them, and `verify` tells them to whoever has an earlier download.
    """
    _show([("", fig)], fig, {"id": id, "caption": caption, "alt": alt, "revised": revised or {}})


def slider(
    draw: Callable[[Any], Figure],
    id: str,
    caption: str,
    alt: str,
    *,
    name: str,
    values: Sequence[Any],
    start: Any,
    revised: dict[str, str] | None = None,
) -> None:
    """Show `draw(start)`. On the site, a slider called `name` moves through `values`."""
    values = list(values)
    if start not in values:
        raise ValueError(f"start must be one of values, got {start!r}")
    frames = []
    for value in values:
        frames.append((f"{name} = {value:g}: ", draw(value)))
        plt.close(frames[-1][1])
    control = {"name": name, "start": values.index(start), "values": [*map(number, values)]}
    record = {"id": id, "caption": caption, "alt": alt, "revised": revised or {}, "slider": control}
    _show(frames, draw(start), record)
    note = f"It shows {name} = {number(start)}. On the site, a slider changes that."
    show_markdown(note, notebook_only=True)


def _show(frames: Frames, fig: Figure, record: dict[str, Any]) -> None:
    id, revised = record["id"], record["revised"]
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", id):
        raise ValueError(f"id must be lower-case words joined by hyphens, got {id!r}")
    if not (isinstance(revised, dict) and all(isinstance(key, str) for key in revised)):
        raise TypeError(f'revised must be like {{"1.1": "The reason."}}, got {revised!r}')
    notes = "".join(f" *Revised in version {key}:* {why}" for key, why in revised.items())
    caption, alt = " ".join((record["caption"] + notes).split()), " ".join(record["alt"].split())
    record |= numbers(frames) | (prepare(id, frames, fig) if prepare else {})
    files = saved(fig, list(FORMATS), record.get("zoom", 1))
    plt.close(fig)
    show(
        {"image/png": files["png"], "text/plain": alt},
        {
            "image/png": {"width": min(720, round(100 * fig.get_figwidth())), "alt": alt},
            RECORD: {"figure": record | {"caption": caption, "alt": alt, "files": files}},
        },
    )
    show_markdown(f"**Figure.** {caption}", notebook_only=True)
    if script.running():
        written = {f"{id}.{ending}": base64.b64decode(text) for ending, text in files.items()}
        written[f"{id}.csv"] = as_csv(record["rows"])
        drafts.write(FOLDER, written)
        script.echo("\n".join(f"Wrote {FOLDER.absolute() / name}" for name in written))


def saved(fig: Figure, formats: Sequence[str], zoom: float = 1) -> dict[str, str]:
    """Each format's file, in base 64. Only the PNG is magnified: the command zooms the others."""
    files = {}
    magnified: dict[str, Any] = {"dpi": DPI * zoom, "pil_kwargs": {"dpi": (DPI, DPI)}}
    for format in formats:
        mend_scales(fig)
        buffer, options = io.BytesIO(), magnified if format == "png" else FORMATS[format]
        with mpl.rc_context(style.FILES):  # Also for a figure that `axes` did not make.
            fig.savefig(buffer, format=format, **options)
        fig.set_layout_engine("none")  # Laying it out again for each format would double the time.
        files[format] = base64.b64encode(buffer.getvalue()).decode()
    return files


def mend_scales(fig: Figure) -> None:
    """Make a logarithmic axis linear if it has nothing to show, as after a very short run."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for ax in fig.axes:
            if ax.get_xscale() == "log" and ax.get_xlim()[0] <= 0:
                ax.set_xscale("linear")
            if ax.get_yscale() == "log" and ax.get_ylim()[0] <= 0:
                ax.set_yscale("linear")
