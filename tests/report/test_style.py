"""The book's style stays with its own figures, and keeps every series distinct."""

import io
import pickle

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex

import bandit_lib as bl
from bandit_engine.results import style
from bandit_engine.results.plotted import numbers
from bandit_engine.results.tex import plain
from bandit_lib import report
from bandit_lib.report import figures

TIMES = np.array([1, 2])
RESULT = bl.Result("a", "b", TIMES, np.eye(2), np.eye(2), {}, None)


@pytest.fixture(autouse=True)
def closed(monkeypatch):
    monkeypatch.setattr(figures, "show", lambda *_: None)
    monkeypatch.setattr(figures.script, "running", lambda: False)
    yield
    plt.close("all")


def test_the_users_settings_stay_as_they_were():
    with mpl.rc_context({"font.size": 17, "savefig.bbox": "tight"}):
        before = mpl.rcParams.copy()
        fig, ax = report.axes(width=3)
        assert mpl.rcParams == before
        with pytest.raises(ValueError, match="same first dimension"):
            ax.plot([1], [1, 2])
        with pytest.raises(ValueError, match="rows"):
            report.axes(rows=0)
        RESULT.plot()
        report.figure(fig, "a", "", "")
        report.slider(lambda _: report.axes()[0], "b", "", "", name="x", values=[1], start=1)
        assert mpl.rcParams == before
        assert to_hex(plt.subplots()[1].plot([1])[0].get_color()) == "#1f77b4"


def test_later_drawing_is_as_if_the_style_were_global():
    def drawn(fig, ax):
        ax.plot([1, 20], label="a")
        plt.plot([2, 3], color="C2", label="b")
        ax.set(yscale="log", title="Title")
        ax.xaxis.set_ticks([0, 0.5, 1], ["x", "y", "z"], fontsize="small")
        ax.set_aspect("auto", adjustable="datalim")
        ax.legend()
        ax.twinx().plot([3, 1])
        ax.inset_axes((0.5, 0.1, 0.3, 0.3)).plot([1, 2])
        fig.colorbar(ax.scatter([0], [2], c=[1]))
        fig.suptitle("Above")
        pickle.loads(pickle.dumps(fig)).savefig(out := io.BytesIO(), format="raw")
        return out.getvalue()

    with mpl.rc_context(style.STYLE | style.COLUMN_STYLE):
        expected = drawn(*plt.subplots(figsize=(4, 3)))
    assert drawn(*report.axes(width=4)) == expected


def test_a_secondary_axis_is_styled_and_a_method_knows_its_axes():
    ax = report.axes(width=3)[1]
    assert ax.secondary_xaxis("top").set_xlabel("x").get_fontsize() == 8
    assert ax.bar.__self__ is ax  # Seaborn relies on it.


def test_a_change_to_the_style_reaches_later_figures_only(monkeypatch):
    earlier = report.axes()[1]
    monkeypatch.setitem(report.STYLE, "font.family", "serif")
    assert report.axes()[1].set_xlabel("x").get_family() == ["serif"]
    assert earlier.text(0, 0, "x").get_family() == ["sans-serif"]


def test_no_two_series_share_a_colour_or_dashes():
    looks = style.CYCLE.by_key()
    assert len({*map(to_hex, looks["color"])}) == len({*looks["linestyle"]}) == style.SERIES


@pytest.mark.parametrize("make", [lambda: None, lambda: plt.subplots()[1]])
def test_a_large_comparison_has_distinct_curves_and_bands(make):
    ax = bl.Comparison({str(name): RESULT for name in range(25)}).plot(make())
    colours = [to_hex(line.get_color()) for line in ax.lines]
    assert len(set(colours)) == 25
    assert [to_hex(band.get_facecolor()[0]) for band in ax.collections] == colours


def test_the_numbers_are_true_and_their_names_plain():
    fig, ax = report.axes()
    report.jittered(ax, [7], [1], [0.186], label=r"$\mu$")
    ax.stairs([2], [6.5, 7.5], label="step")
    ax.set(title="$d$ = 3", xlabel=r"$d_{\max}$")
    assert [
        [row[key] for key in ("panel", "series", "x_name", "x")]
        for row in numbers([("", fig)])["rows"]
    ] == [["d = 3", x, "d_max", "7"] for x in ("μ", "step")]
    assert ax.lines[0].get_xdata() == [7.186]


@pytest.mark.parametrize(
    ("label", "text"),
    [
        (r"$\Pr(\hat\mu - \mu \geq x)$", "Pr(μ̂ - μ ≥ x)"),
        (r"$\bar d / (2 \bar{d} - 1)$", "d̄ / (2 d̄ - 1)"),
        (r"$\sqrt{T / (4\pi)}$", "√(T / (4π))"),
        (r"$\sum\, (2/\Delta)\, \ln T$", "∑ (2/Δ) ln T"),
        (r"$\frac{\sqrt{T}}{K + 1} x^{2/3}$", "(√T)/(K + 1) x^(2/3)"),
        (r"$2\ln T \in \{1\}$", "2 ln T ∈ {1}"),
        ("$5 for a_{b}", "$5 for a_{b}"),
    ],
)
def test_a_formula_as_plain_text(label, text):
    assert plain(label) == text
