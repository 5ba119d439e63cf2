"""A figure's numbers, and what `report` does outside Jupyter."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import bandit_lib as bl
from bandit_engine.results.plotted import HEADINGS, as_csv, numbers
from bandit_lib import report
from tests.helpers import PLAIN_INSTALL, python


def test_the_plotted_numbers():
    fig, (left, right) = report.axes(2, sharey=True)
    estimate = bl.Estimate(np.array([2.0]), np.array([0.0]), runs=9, bias=0.5)
    report.band(left, [1], estimate, label="band")
    left.axhline(7, label="level")
    left.set(title="Left", xlabel="t", ylabel="regret")
    report.points(right, [3], estimate, label="bars", capsize=2)
    right.scatter([4], [5])
    assert [[row.get(key, "") for key in HEADINGS] for row in numbers([("", fig)])["rows"]] == [
        ["Left", "band", "t", "regret", "1", "2", "1.5", "2.5"],
        ["Left", "level", "t", "regret", "", "7", "", ""],
        ["panel 2", "bars", "", "regret", "3", "2", "1.5", "2.5"],
        ["panel 2", "series 2", "", "regret", "4", "5", "", ""],
    ]
    right.set_xscale("log")
    assert numbers([("", fig)])["logarithmic"] == [["panel 2", "x"]]


GRID = np.array([[1, 2], [3, np.nan]])
FRAME = pd.DataFrame({"a": [1, 2], "b": [3, 5]}, index=["p", "q"])
#: A plot, and the lines of its CSV, in the columns that the first line names.
PLOTS = {
    "imshow": (
        lambda ax: ax.figure.colorbar(ax.imshow(GRID), label="regret"),
        "x,y,z,z_name 0,0,1,regret 1,0,2,regret 0,1,3,regret 1,1,,regret",
    ),
    "imshow from below": (
        lambda ax: ax.imshow(GRID, origin="lower", extent=(0, 4, 10, 30)),
        "x,y,z 1,15,1 3,15,2 1,25,3 3,25,",
    ),
    "named cells": (
        lambda ax: (ax.imshow([[7], [8]]), ax.set_xticks([0], ["A"]), ax.set_yticks([1], ["B"])),
        "x_category,y_category,z A,,7 A,B,8",
    ),
    "pcolormesh": (
        lambda ax: ax.pcolormesh([0, 1, 5], [0, 2], [[7, 8]]),
        "x,y,left,right,z 0.5,1,0,1,7 3,1,1,5,8",
    ),
    "pcolor": (lambda ax: ax.pcolor(GRID), "x,y,z 0.5,0.5,1 1.5,0.5,2 0.5,1.5,3 1.5,1.5,"),
    "smooth": (lambda ax: ax.pcolormesh(GRID, shading="gouraud"), "x,y,z 0,0,1 1,0,2 0,1,3 1,1,"),
    "contour": (lambda ax: ax.contour([[0, 1], [0, 1]], [0.25]), "x,z 0.25,0.25 0.25,0.25"),
    "band with a gap": (
        lambda ax: ax.fill_between([1, 2, 3, 4], [9, 8, np.nan, 6], 0),
        "x,y_low,y_high 1,0,9 2,0,8 4,0,6",
    ),
    "upright band": (lambda ax: ax.fill_betweenx([1, 2], 3, [5, 6]), "y,x_low,x_high 1,3,5 2,3,6"),
    "stackplot": (
        lambda ax: ax.stackplot([1, 2], [1, 2], [3, 4], labels=["a", "b"]),
        "series,x,y_low,y_high a,1,0,1 a,2,0,2 b,1,1,4 b,2,2,6",
    ),
    "barh": (
        lambda ax: ax.barh(["A", "B"], [3, -4], xerr=[1, 2]),
        "y_category,x,x_low,x_high A,3,2,4 B,-4,-6,-2",
    ),
    "stacked bars": (
        lambda ax: FRAME.plot.bar(ax=ax, stacked=True),
        "series,x_category,y,bottom,top a,p,1,0,1 a,q,2,0,2 b,p,3,1,4 b,q,5,2,7",
    ),
    "grouped bars": (
        lambda ax: FRAME.plot.bar(ax=ax),
        "series,x_category,y a,p,1 a,q,2 b,p,3 b,q,5",
    ),
    "hist": (
        lambda ax: ax.hist([1, 1, 3], bins=2, label="h"),
        "series,left,right,y h,1,2,2 h,2,3,1",
    ),
    "error bars": (
        lambda ax: ax.errorbar([1, 2], [3, 4], xerr=0.5, yerr=[1, np.nan], capsize=2),
        "x,y,x_low,x_high,y_low,y_high 1,3,0.5,1.5,2,4 2,4,1.5,2.5,,",
    ),
    "bare error bars": (lambda ax: ax.errorbar([1], [3], 1, fmt="none"), "x,y_low,y_high 1,2,4"),
    "scatter": (lambda ax: ax.scatter([1, 2], [3, 4], [5, 6], [7, 8]), "x,size,z 1,5,7 2,6,8"),
    "colours": (lambda ax: ax.scatter([1, 2], [3, 4], c=["r", "b"]), "colour #ff0000 #0000ff"),
    "hexbin": (lambda ax: ax.hexbin([0, 0, 2], [0, 0, 2], gridsize=2, mincnt=1), "z 2 1"),
    "span": (lambda ax: ax.axvspan(1, 2), "left,right,y 1,2,"),
    "axline": (lambda ax: ax.axline((1, 5), slope=2), "x,y 1,5 2,7"),
    "inset": (lambda ax: ax.inset_axes((0, 0, 1, 1)).plot([5]), "x,y 0,5"),
    "a name with no point": (
        lambda ax: (ax.plot([5], label="a"), ax.set_xticks([0, 1], ["A", "B"])),
        "series,x,x_category a,0,A ticks,1,B",
    ),
    "formulas": (
        lambda ax: ax.plot(["=1+1", "-a", "+b", "-1"], [-1] * 4, label="@c"),
        "series,x_category,y '@c,'=1+1,-1 '@c,'-a,-1 '@c,'+b,-1 '@c,-1,-1",
    ),
    "photograph": (lambda ax: ax.imshow(np.ones((2, 2, 3))), "x,omitted ,AxesImage"),
    "arrows": (lambda ax: ax.quiver([0, 1], [0, 1], [1, 1], [1, 1]), "x,omitted ,Quiver"),
    "off the scales": (lambda ax: ax.plot([1], transform=ax.transAxes), "x,omitted ,Line2D"),
    "in space": (lambda ax: ax.figure.add_subplot(projection="3d").plot(1, 2, 3), "omitted Line3D"),
}


def table_of(plot):
    fig, ax = report.axes()
    plot(ax)
    plt.close(fig)
    content = io.BytesIO(as_csv(numbers([("", fig)])["rows"]))
    return pd.read_csv(content, dtype=str, keep_default_na=False)


@pytest.mark.parametrize("name", PLOTS)
def test_the_csv_holds_what_is_drawn_or_says_that_it_does_not(name):
    plot, expected = PLOTS[name]
    headings, *rows = (line.split(",") for line in expected.split())
    table = table_of(plot)
    assert table[headings].to_numpy().tolist() == rows
    assert ("omitted" in table) == ("omitted" in headings)
    assert list(table)[:8] == HEADINGS


def test_a_legend_that_names_no_series_is_not_dropped():
    table = table_of(lambda ax: (ax.plot([5]), ax.legend(["mine"])))
    assert table[["series", "omitted"]].to_numpy().tolist() == [
        ["series 1", ""],
        ["mine", "legend entry"],
    ]


def test_ticks_that_are_numbers_add_no_column():
    assert list(table_of(lambda ax: (ax.plot([5]), ax.set_xticks([0, 2], [0, 2])))) == HEADINGS


def test_a_reason_alone_is_no_revision():
    with pytest.raises(TypeError, match="revised must be like"):
        report.figure(report.axes()[0], "a", "", "", revised="The legend was wrong.")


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
