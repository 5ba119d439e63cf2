"""A figure's numbers, its provenance, and the commands that remake, verify and copy."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
import yaml

import bandit_lib as bl
from bandit_lib import report
from bandit_lib.cli import main, provenance
from bandit_lib.report.plotted import plotted
from tests.helpers import BOOK, ROOT

ID = "hoeffding-tails"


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


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("figure")
    assert main(["figure", ID, "-p", "samples", "50", "-p", "runs", "5", "-o", str(folder)]) == 0
    return folder


def edited(made, folder, change):
    with (made / f"{ID}.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    record = json.loads(rows[1][-1])
    change(record, rows)
    rows[1][-1] = json.dumps(record)
    with (folder / "edited.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return str(folder / "edited.csv")


def test_each_format_has_the_record_and_a_new_run_gives_the_same_bytes(made, capsys):
    records = [provenance.read(path)[0] for path in made.iterdir()]
    assert records == [records[0]] * 4
    assert (records[0]["version"], records[0]["seed"]) == (bl.__version__, 0)
    assert records[0]["parameters"]["samples"] == 50
    assert pd.read_csv(made / f"{ID}.csv")["y"].max() >= 1
    assert main(["verify", str(made / f"{ID}.pdf")]) == 0
    assert "picture is identical" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record, rows: rows[5].__setitem__(5, "0.123"), "rows have been edited"),
        (lambda record, rows: record["parameters"].update(samples=51), "do not match"),
        (lambda record, rows: record.update(seed=1), "two different seeds"),
        (lambda record, rows: record.update(chapter="../../mine"), "not in '../../mine'"),
        (lambda record, rows: record.update(figure="../mine"), "there is no figure"),
        (lambda record, rows: record["parameters"].update(seed="print(1)"), "whole number"),
        (lambda record, rows: record["parameters"].update({"print(1); x": 1}), "no parameter"),
        (lambda record, rows: record.update(parameters=[]), "no readable record"),
    ],
)
def test_verify_notices_an_edit(made, tmp_path, capsys, change, message):
    assert main(["verify", edited(made, tmp_path, change)]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("name", ["a.svg", "a.pdf", "a.png", "a.csv", "a.jpg"])
def test_verify_explains_a_file_that_is_no_download(tmp_path, capsys, name):
    (tmp_path / name).write_text("<svg/>")
    assert main(["verify", str(tmp_path / name)]) == 1
    assert name in capsys.readouterr().err


def test_copy_keeps_a_readers_edits_and_can_leave_out_solutions(tmp_path, capsys):
    assert main(["copy", str(tmp_path), "--no-solutions"]) == 0
    for chapter in BOOK.chapters:
        text = (tmp_path / f"book/{chapter.page}.ipynb").read_text("utf-8")
        assert '"solution"' not in text
        assert "# Your answer" in text
    mine, lost = tmp_path / "book/stochastic/ucb1.ipynb", tmp_path / "book/blocking/boat.ipynb"
    mine.write_text("my edits")
    lost.unlink()
    assert main(["copy", str(tmp_path)]) == 0
    assert mine.read_text() == "my edits"
    assert f"Kept {mine}" in capsys.readouterr().out
    assert lost.read_bytes() == BOOK.chapter("boat").path.read_bytes()


def test_the_citation_file_has_the_librarys_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == bl.__version__
