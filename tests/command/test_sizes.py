"""`figure --size` and `--frames`."""

import itertools

import nbformat
import pypdf
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

from bandit_book import main
from bandit_book.figures import fitting, provenance
from bandit_lib import report

SLIDER = """
from bandit_lib import report

def draw(slope):
    fig, ax = report.axes()
    ax.plot([0, slope])
    return fig

report.slider(draw, "lines", "", "", name="slope", values=[1, 2], start=1)
"""


def crowded(top=1):
    fig, panels = report.axes(3, sharey=True, layout="none")
    for ax in panels:
        for slope in range(4):
            ax.plot([0, slope * top], [0, 1], label=f"the curve of slope {slope}")
            ax.plot([0, 1], [slope * top / 3] * 2)
        ax.set(title="A title that is far too long for a panel in a column", xlabel="round")
        ax.legend(ncols=4)
    panels[0].set_ylabel("regret")
    return fig


def test_a_column_stacks_the_panels_and_moves_what_would_overlap():
    frames = [crowded(), crowded(top=10**4)]
    assert fitting.fit(frames, "column") == (0.8, True)
    fig, other = frames
    assert 0.8 * fig.get_figwidth() == 3.25
    assert all(a.bbox.y0 > b.bbox.y1 for a, b in itertools.pairwise(fig.axes))
    for ax, same in zip(fig.axes, other.axes, strict=True):
        assert ax.get_position().bounds == same.get_position().bounds
        assert ax.get_ylabel() == "regret" and "\n" in ax.get_title("left")
        legend = ax.get_legend().get_window_extent()
        assert legend.x0 > 0 and legend.y1 <= ax.xaxis.label.get_window_extent().y0 + 1


@pytest.mark.parametrize(
    ("size", "options", "message"),
    [
        ("1x1", ["--size", "1x1"], "does not fit in the size 1x1"),
        (None, ["--frames"], "ucb1-limit has no slider"),
        *((None, ["--size", bad], "size must be") for bad in ("", "0x3", "../slide")),
    ],
)
def test_a_refusal_writes_nothing(drawn, tmp_path, capsys, size, options, message):
    fig, ax = report.axes()
    ax.set(xlabel="round", ylabel="regret", title="Incomprehensibilities")
    drawn(fig, size)
    assert main(["figure", "ucb1-limit", "-o", "out", *options]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_slide_has_its_own_names_size_and_format(drawn, tmp_path):
    fig, ax = report.axes(height=3)
    ax.plot([1, 2])
    drawn(fig, "slide")
    assert main(["figure", "ucb1-limit", "--size", "slide", "-o", "."]) == 0
    assert {path.stem for path in tmp_path.iterdir()} == {"ucb1-limit_slide"}
    for path in tmp_path.iterdir():
        assert provenance.read(path)[0].items() >= {"format": 6, "size": "slide"}.items()
        assert main(["verify", str(path)]) == 0
    assert Image.open("ucb1-limit_slide.png").size == (2400, 1080)
    assert pypdf.PdfReader("ucb1-limit_slide.pdf").pages[0].mediabox.width == pytest.approx(864)
    assert 'width="864pt" height="388.8pt"' in (tmp_path / "ucb1-limit_slide.svg").read_text()


@pytest.mark.slow("Jupyter kernels")
def test_the_frames_of_a_resized_slider_verify(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    nbformat.write(new_notebook(cells=[new_code_cell(SLIDER)]), "a.ipynb")
    assert main(["figure", "a.ipynb", "--size", "4.0x3", "--frames", "-o", "."]) == 0
    names = sorted(path.name for path in tmp_path.glob("*.png"))
    assert names == ["lines_4x3.png", "lines_4x3_frame-00.png", "lines_4x3_frame-01.png"]
    assert Image.open(names[2]).size == (800, 600)
    assert main(["verify", "lines_4x3_frame-01.pdf", "a.ipynb"]) == 0
    assert "match: lines at slope = 2" in capsys.readouterr().out
