"""Shows a finished figure, and hands it to the build with its id, caption and numbers."""

import base64
import io
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.figure import Figure

from bandit_lib.report.plotted import logarithmic, plotted
from bandit_lib.report.text import RECORD, number, show_markdown

#: The order is fixed and there are no dates, so that the bytes repeat.
FORMATS: dict[str, dict[str, Any]] = {
    "png": {"dpi": 200},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def figure(fig: Figure, id: str, caption: str, alt: str) -> None:
    """Show a finished figure. Its `id` is its address on the site, so it must never change."""
    _show(fig, id, caption, alt, rows=list(plotted(fig)), logarithmic=list(logarithmic(fig)))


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
    frames = []
    rows: list[list[str]] = []
    scales: list[list[str]] = []
    for value in values:
        fig, prefix = draw(value), f"{name} = {value:g}: "
        rows += plotted(fig, prefix)
        scales += logarithmic(fig, prefix)
        # The first format fixes the layout, and the page shows the SVG.
        files = {format: _saved(fig, format) for format in ("svg", "png", "pdf")}
        frames.append({"value": number(value), "files": files})
        plt.close(fig)
    control = {"name": name, "start": values.index(start), "frames": frames}
    _show(draw(start), id, caption, alt, rows=rows, logarithmic=scales, slider=control)
    note = f"It shows {name} = {number(start)}. On the site, a slider changes that."
    show_markdown(note, notebook_only=True)


def _show(fig: Figure, id: str, caption: str, alt: str, **more: Any) -> None:
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", id):
        raise ValueError(f"id must be lower-case words joined by hyphens, got {id!r}")
    caption, alt = " ".join(caption.split()), " ".join(alt.split())
    files = {format: _saved(fig, format) for format in FORMATS}
    plt.close(fig)
    display(
        {"image/png": files["png"], "text/plain": alt},
        raw=True,
        metadata={
            "image/png": {"width": 720, "alt": alt},
            RECORD: {"figure": {"id": id, "caption": caption, "alt": alt, "files": files} | more},
        },
    )
    show_markdown(f"**Figure.** {caption}", notebook_only=True)


def _saved(fig: Figure, format: str) -> str:
    # A very short run can leave a logarithmic axis with nothing to show.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for ax in fig.axes:
            if ax.get_xscale() == "log" and ax.get_xlim()[0] <= 0:
                ax.set_xscale("linear")
            if ax.get_yscale() == "log" and ax.get_ylim()[0] <= 0:
                ax.set_yscale("linear")
    buffer = io.BytesIO()
    fig.savefig(buffer, format=format, **FORMATS[format])
    fig.set_layout_engine("none")  # Laying it out again for each format would double the time.
    return base64.b64encode(buffer.getvalue()).decode()
