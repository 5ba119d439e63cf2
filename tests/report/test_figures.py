"""A figure's numbers, and what `report` does outside Jupyter."""

import numpy as np

import bandit_lib as bl
from bandit_lib import report
from bandit_lib.report.plotted import numbers
from tests.helpers import PLAIN_INSTALL, python


def test_the_plotted_numbers():
    fig, (left, right) = report.axes(2, sharey=True)
    estimate = bl.Estimate(np.array([2.0]), np.array([0.0]), runs=9, bias=0.5)
    report.band(left, [1], estimate, label="band")
    left.axhline(7, label="level")
    left.set(title="Left", xlabel="t", ylabel="regret")
    report.points(right, [3], estimate, label="bars", capsize=2)
    right.scatter([4], [5])
    assert numbers([("", fig)])["rows"] == [
        ["Left", "band", "t", "regret", "1", "2", "1.5", "2.5"],
        ["Left", "level", "t", "regret", "", "7", "", ""],
        ["panel 2", "bars", "", "regret", "3", "2", "1.5", "2.5"],
        ["panel 2", "series 2", "", "regret", "4", "5", "", ""],
    ]
    right.set_xscale("log")
    assert numbers([("", fig)])["logarithmic"] == [["panel 2", "x"]]


A_SCRIPT = """
import importlib.util
from bandit_lib import report, stochastic

assert not importlib.util.find_spec("IPython")
sys.stdout.reconfigure(encoding="ascii", errors="replace")

def draw(slope):
    fig, ax = report.axes()
    ax.plot([0, slope])
    return fig

report.say("Some prose.")
report.table({"Heading": [1234.5678]})
report.source(stochastic.UCB1)
report.figure(draw(1), "a-line", "A caption.", alt="It rises.")
report.slider(draw, "lines", "Another caption.", "They rise.", name="slope", values=[1, 2], start=1)
claims = report.Claims()
claims.at_most("a-claim", "One is small.", 1, 2)
claims.show()
"""


def test_without_ipython_a_report_is_printed(monkeypatch, tmp_path):
    monkeypatch.setenv("MPLBACKEND", "agg")
    printed = python(PLAIN_INSTALL + A_SCRIPT, tmp_path)
    for text in "Some prose.", "1,235", "class UCB1(", "A caption.", "Another caption.":
        assert text in printed
    assert "One is small." in printed and "reproduced" in printed
    assert f"Wrote {tmp_path / 'figures/a-line.pdf'}" in printed
    assert len(list(tmp_path.glob("figures/*"))) == 8
