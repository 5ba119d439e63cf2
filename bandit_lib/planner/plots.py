"""The report's plots, as SVG."""

import io
import warnings

import matplotlib as mpl
from matplotlib.figure import Figure

from bandit_lib._run.estimate import Estimate
from bandit_lib.planner.cells import printable
from bandit_lib.planner.findings import Findings
from bandit_lib.planner.wording import CEILING, LABELS

MOST_BARS, LONGEST_LABEL = 20, 32
STYLE = {
    # A name such as "$5 or $6" is not mathematics, and the browser has fonts for every script.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "bandit-book",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def rates(advice: Findings) -> str:
    bars = [(LABELS[name], rate) for name, rate in advice.rate.items()]
    return _bars(advice, bars, "earnings per round", ceiling=advice.bound["online"])


def one_more(advice: Findings) -> str:
    bars = sorted(advice.one_more.items(), key=lambda bar: -bar[1].mean)
    some = f", best {MOST_BARS} resources" if len(bars) > MOST_BARS else ""
    return _bars(advice, bars[:MOST_BARS], f"added per round by one more unit{some}")


def _bars(
    advice: Findings, bars: list[tuple[str, Estimate]], label: str, ceiling: float | None = None
) -> str:
    names = [printable(name) for name, _ in bars]
    names = [n if len(n) <= LONGEST_LABEL else f"{n[: LONGEST_LABEL - 1]}…" for n in names]
    means, margins = [bar.mean for _, bar in bars], [bar.margin() for _, bar in bars]
    with mpl.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(7.2, 0.9 + 0.3 * len(bars)), layout="constrained")
        ax = figure.subplots()
        ax.barh(range(len(bars)), means, 0.6, xerr=margins if any(margins) else None, fc="#0072B2")
        ax.set_yticks(range(len(bars)), names)
        ax.set_ylim(len(bars) - 0.4, -0.6)
        ax.set_xlabel(label + (f" ({advice.sheet.currency})" if advice.sheet.currency else ""))
        if ceiling is not None:
            ax.axvline(ceiling, color="0.15", linestyle="--", linewidth=1, label=CEILING)
            ax.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderaxespad=0)
        svg = io.StringIO()
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    start = svg.getvalue().partition("<svg")[2]
    return f'<svg role="img" aria-label="Bars of the amounts in the table: {label}"{start}'
