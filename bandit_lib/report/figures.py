"""The one style of the book's figures, and the marks that many of them share."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes

from bandit_lib.checks import Bools
from bandit_lib.estimate import Estimate

# Okabe and Ito's colours. Each has its own dashes too, so curves differ in grey as well.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
DASHES = [
    "-",
    (0, (5, 1.5)),
    (0, (1.2, 1.2)),
    (0, (5, 1.5, 1.2, 1.5)),
    (0, (2.5, 2.5)),
    (0, (9, 2)),
]
STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS, linestyle=DASHES),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "font.size": 10,
    "grid.color": "0.92",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handlelength": 2.6,
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
    "svg.hashsalt": "bandit-book",
}
#: Line options for what theory predicts, as against what was measured.
REFERENCE: dict[str, Any] = {"color": "0.15", "linewidth": 1, "linestyle": "-"}
WIDTH = 7.2


def axes(columns: int = 1, rows: int = 1, height: float = 3.5, **options: Any) -> Any:
    """A new figure in the book's style, as (figure, axes). `options` go to `plt.subplots`."""
    mpl.rcParams.update(STYLE)
    return plt.subplots(rows, columns, figsize=(WIDTH, height), **options)


def points(ax: Axes, x: Any, estimate: Estimate, **line: Any) -> None:
    """Draw estimates as markers with 95% error bars."""
    margin = np.nan_to_num(estimate.margin(), posinf=0)
    markers: dict[str, Any] = {"marker": "o", "ls": "none", "elinewidth": 1}
    bars = ax.errorbar(x, estimate.mean, margin, **markers | line)
    vars(bars.lines[0])["interval"] = estimate.interval()


def schedule(
    ax: Axes, played: Bools, others: dict[str, Bools] | None = None, names: Sequence[str] = ()
) -> None:
    """Draw played[round − 1, arm] as squares. `others` are drawn under it, such as "blocked"."""
    if len(others or ()) > 2:
        raise ValueError("others can have at most two entries")
    rounds, arms = played.shape
    looks: list[dict[str, Any]] = [
        {"marker": "s", "ms": 7, "color": COLOURS[0], "zorder": 3},
        {"marker": "s", "ms": 7, "color": "0.45", "mfc": "none"},
        {"marker": "_", "ms": 9, "color": COLOURS[1], "mew": 2},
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
