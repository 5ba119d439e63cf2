"""`figure --size` and `--frames`, and CSVs that hold a figure's numbers as they were drawn."""

import itertools
from unittest import mock

import nbformat
import pypdf
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

from bandit_book import main
from bandit_book.figures import fitting, provenance, tables
from bandit_book.notebooks import execution
from bandit_lib import report
from bandit_lib.report import figures
from bandit_lib.report.text import RECORD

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


@pytest.fixture
def drawn(monkeypatch, tmp_path):
    """Makes the command find a figure that is drawn in this process."""
    shown = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(figures, "show", lambda content, metadata: shown.append(metadata))
    monkeypatch.setattr(figures.script, "running", lambda: False)
    monkeypatch.setattr(figures, "resize", None)

    def use(fig, size=None):
        if size:
            fitting.resize_later_figures(size, only=None)
        report.figure(fig, "ucb1-limit", "", "")
        made = shown[0][RECORD]["figure"] | {"chapter": "ucb1", "parameters": {}, "edited": False}
        monkeypatch.setattr(
            execution, "execute", lambda *_, **__: mock.Mock(drawn=lambda _: [made])
        )
        return made

    return use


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


def test_a_csv_verifies_with_true_values_or_as_drawn_but_not_mixed(drawn, tmp_path):
    fig, ax = report.axes()
    report.jittered(ax, [7, 8], [1, 2], [0.186, -0.1], label="a")
    made = drawn(fig)
    true, jittered = made["rows"], made["as_drawn"]["rows"]
    assert [true[0][4], jittered[0][4]] == ["7", "7.186"]
    for rows, status in (true, 0), (jittered, 0), ([true[0], jittered[1]], 1):
        (tmp_path / "a.csv").write_bytes(provenance.files(made | {"rows": rows})["ucb1-limit.csv"])
        assert tables.read((tmp_path / "a.csv").read_bytes())[1] == rows
        assert main(["verify", "a.csv"]) == status


def test_a_slide_has_its_own_names_size_and_format(drawn, tmp_path):
    drawn(report.axes(height=3)[0], "slide")
    assert main(["figure", "ucb1-limit", "--size", "slide", "-o", "."]) == 0
    assert {path.stem for path in tmp_path.iterdir()} == {"ucb1-limit_slide"}
    for path in tmp_path.iterdir():
        assert provenance.read(path)[0].items() >= {"format": 4, "size": "slide"}.items()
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
