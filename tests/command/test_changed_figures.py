"""`verify`, on a figure that was revised, that has few numbers, or that 0.5.0 read otherwise."""

import json
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from bandit_book import main
from bandit_book.figures import provenance, tables
from bandit_engine.results import drafts
from bandit_lib import report

COMMIT = "0123456789" * 4
REVISED = {"0.6.0": "The legend was wrong."}
each_ending = pytest.mark.parametrize("ending", provenance.ENDINGS)


def plotted(plot):
    fig, ax = report.axes()
    plot(ax)
    return fig


def line(label="a"):
    return plotted(lambda ax: (ax.plot([1, 2], label=label), ax.legend()))


def download(made, ending="csv", **changes):
    """Writes a file. With a `format`, its record has only the keys of that one."""
    record = provenance.record(made) | changes
    text = json.dumps({key: record[key] for key in provenance.KEYS[record["format"]]})
    path = Path(f"my figure.{ending}")
    if ending == "csv":
        path.write_bytes(tables.write(made["rows"], text))
    else:
        path.write_bytes(provenance.stamped(made["files"], ending, text))
    return str(path)


@each_ending
@pytest.mark.parametrize("format", [2, 6])
def test_a_download_from_before_a_revision(drawn, ending, format, capsys):
    file = download(drawn(line("wrong")), ending, format=format, commit=COMMIT)
    made = drawn(line("right"), revised=REVISED)
    assert made["caption"] == "*Revised in version 0.6.0:* The legend was wrong."
    assert main(["verify", file]) == 3
    said = capsys.readouterr()
    for text in "was revised", REVISED["0.6.0"], f" {COMMIT}\n", str(Path.cwd() / file):
        assert text in said.err
    assert "match" not in said.out + said.err
    assert main(["verify", download(made, ending)]) == 0


def test_only_later_revisions_count_and_an_edit_still_fails(drawn, capsys):
    file = download(drawn(line(), revised=REVISED))
    drawn(line("other"), revised=REVISED)
    assert main(["verify", file]) == 1
    drawn(line("other"), revised=REVISED | {"0.10.0": "So was the title."})
    assert main(["verify", file]) == 3
    said = capsys.readouterr().err
    assert "0.10.0: So was the title." in said and REVISED["0.6.0"] not in said


@pytest.mark.parametrize(
    ("commit", "expected", "absent"),
    [
        (f"{COMMIT}-dirty", "edits that are in no commit", "-dirty"),
        (None, "It records no commit", "git worktree"),
        (f"{COMMIT}; echo hello", "It records no commit", "hello"),
    ],
)
def test_only_a_hash_goes_into_the_command(drawn, capsys, commit, expected, absent):
    file = download(drawn(line()), commit=commit)
    drawn(line(), revised=REVISED)
    assert main(["verify", file]) == 3
    said = capsys.readouterr().err
    assert expected in said and absent not in said


@each_ending
@pytest.mark.parametrize(
    "plot",
    [
        lambda ax: None,
        lambda ax: ax.imshow(np.ones((2, 2, 3))),
        lambda ax: ax.pie([1], labels=["a"]),
    ],
)
def test_no_numbers_never_pass(drawn, plot, ending, capsys):
    assert main(["verify", download(drawn(plotted(plot)), ending)]) == 1
    assert "has no numbers" in capsys.readouterr().err


@each_ending
def test_nor_does_an_old_heat_map(drawn, ending, capsys):
    made = drawn(plotted(lambda ax: ax.imshow([[1, 2]])))
    assert main(["verify", download(made | {"rows": []}, ending, format=2)]) == 1
    assert "has no numbers" in capsys.readouterr().err


@each_ending
def test_what_is_omitted_is_named(drawn, ending, capsys):
    made = drawn(plotted(lambda ax: (ax.plot([1, 2]), ax.quiver([1], [1], label="wind"))))
    assert main(["verify", download(made, ending)]) == 0
    assert "omitted from the CSV: Quiver (panel 1, wind)" in capsys.readouterr().out


@pytest.mark.parametrize("edit", [{"z": "2.000001"}, {"x_category": "A"}, {"right": ""}])
def test_an_edit_to_a_heat_map_fails(drawn, edit):
    made = drawn(plotted(lambda ax: (ax.imshow([[1, 2]]), ax.set_xticks([0, 1], ["A", "B"]))))
    drafts.write(Path(), provenance.files(made))
    assert main(["verify", "ucb1-limit.csv"]) == 0
    record, (first, second) = provenance.read(path := Path("ucb1-limit.csv"))
    path.write_bytes(tables.write([first, second | edit], json.dumps(record)))
    assert main(["verify", str(path)]) == 1


def test_an_old_csv_passes_with_true_values_or_as_drawn_but_not_mixed(drawn):
    made = drawn(plotted(lambda ax: report.jittered(ax, [7, 8], [1, 2], [0.186, -0.1], label="a")))
    true, jittered = (form["rows"] for form in made["earlier"])
    assert [true[0]["x"], jittered[0]["x"]] == ["7", "7.186"]
    for rows, status in (true, 0), (jittered, 0), ([true[0], jittered[1]], 1):
        assert main(["verify", download(made | {"rows": rows}, format=2)]) == status


def test_only_an_old_csv_may_have_the_old_faults(drawn, capsys):
    made = drawn(plotted(lambda ax: ax.barh(["A"], [3])))
    old = made | {"rows": [{"panel": "panel 1", "series": "series 1", "x": "1.5", "y": "3"}]}
    assert main(["verify", download(old, format=2)]) == 0
    assert "in an old format" in capsys.readouterr().out
    assert main(["verify", download(old)]) == 1


NOTEBOOK = """
import os
from bandit_lib import report

open("afresh.txt", "w").write(os.environ.get("BANDIT_BOOK_AFRESH", "unset"))

def draw(slope):
    fig, ax = report.axes()
    ax.plot([0, slope])
    return fig

report.slider(draw, "lines", "", "", name="slope", values=[1, 2], start=1, revised=%r)
"""


@pytest.mark.slow("Jupyter kernels")
def test_a_reader_revises_by_their_own_versions_and_verify_runs_afresh(tmp_path, monkeypatch):
    def write(revised):
        nbformat.write(new_notebook(cells=[new_code_cell(NOTEBOOK % revised)]), "a.ipynb")

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BANDIT_BOOK_AFRESH", raising=False)
    write({"9": "Later than the library."})
    assert main(["run", "a.ipynb"]) == 0
    assert Path("afresh.txt").read_text() == "unset"
    assert main(verify := ["verify", "_build/runs/a/lines.png", "a.ipynb"]) == 0
    assert Path("afresh.txt").read_text() == "1"
    write({"9": "Later than the library.", "0.1": "Earlier than the library."})
    assert main(verify) == 3


@pytest.mark.slow("Jupyter kernels")
def test_a_new_figure_verifies_even_if_earlier_releases_could_not_read_it(tmp_path, monkeypatch):
    code = """
from bandit_lib import report
fig, ax = report.axes()
ax.bar(["van", "boat"], [1, 2])
ax.text("van", 1.1, "best")
report.figure(fig, "bars", "", "")
"""
    monkeypatch.chdir(tmp_path)
    nbformat.write(new_notebook(cells=[new_code_cell(code)]), "a.ipynb")
    assert main(["figure", "a.ipynb", "-o", "."]) == 0
    assert main(["verify", "bars.csv", "a.ipynb"]) == 0
