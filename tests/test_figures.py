"""A figure's numbers, and the command that copies the notebooks."""

import numpy as np
import yaml

import bandit_lib as bl
from bandit_book import main
from bandit_book.book import Book
from bandit_lib import report
from bandit_lib.report.plotted import logarithmic, plotted
from tests.helpers import BOOK, ROOT


def test_the_plotted_numbers():
    fig, (left, right) = report.axes(2, sharey=True)
    estimate = bl.Estimate(np.array([2.0]), np.array([0.0]), runs=9, bias=0.5)
    report.band(left, [1], estimate, label="band")
    left.axhline(7, label="level")
    left.set(title="Left", xlabel="t", ylabel="regret")
    report.points(right, [3], estimate, label="bars", capsize=2)
    right.scatter([4], [5])
    assert list(plotted(fig)) == [
        ["Left", "band", "t", "regret", "1", "2", "1.5", "2.5"],
        ["Left", "level", "t", "regret", "", "7", "", ""],
        ["panel 2", "bars", "", "regret", "3", "2", "1.5", "2.5"],
        ["panel 2", "series 2", "", "regret", "4", "5", "", ""],
    ]
    right.set_xscale("log")
    assert list(logarithmic(fig)) == [["panel 2", "x"]]


def test_copy_keeps_a_readers_edits_and_can_leave_out_solutions(tmp_path, capsys):
    assert main(["copy", str(tmp_path), "--no-solutions"]) == 0
    for chapter in BOOK.chapters:
        text = (tmp_path / f"book/{chapter.page}.ipynb").read_text("utf-8")
        assert '"solution"' not in text
        assert "# Your answer" in text
    assert not any(chapter.edited for chapter in Book(tmp_path, tmp_path).chapters)
    mine, lost = tmp_path / "book/stochastic/ucb1.ipynb", tmp_path / "book/blocking/boat.ipynb"
    mine.write_text("my edits")
    lost.unlink()
    assert main(["copy", str(tmp_path)]) == 0
    assert mine.read_text() == "my edits"
    assert f"Kept {mine}" in capsys.readouterr().out
    assert lost.read_bytes() == BOOK.chapter("boat").path.read_bytes()


def test_the_citation_file_has_the_librarys_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == bl.__version__
