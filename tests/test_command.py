"""The command, on a book of one small chapter."""

import json
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from bandit_lib.cli import main
from bandit_lib.cli.book import BookError, Chapter
from tests.helpers import ROOT

EXPERIMENT = """
from bandit_lib import report
fig, ax = report.axes()
ax.plot(means)
report.figure(fig, "tiny-line", f"A line at seed {seed}.", alt="It falls.")
claims = report.Claims()
claims.at_most("tiny-claim", "The |first| mean is small.", means[0], 1, decidable=horizon >= 100)
claims.show()
"""


def write_chapter(*extra, title="# A tiny chapter"):
    parameters = "seed = 0\nhorizon = 10**2\nmeans = [0.9, 0.6]"
    cells = [new_markdown_cell(title), new_code_cell(parameters, metadata={"tags": ["parameters"]})]
    cells += [new_code_cell(code) for code in (*extra, EXPERIMENT)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), "book/tiny.ipynb")


@pytest.fixture(autouse=True)
def tiny_book(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "book").mkdir()
    (tmp_path / "book/index.md").write_text("# Front\n\n```{include} claims.txt\n```\n")
    (tmp_path / "_config.yml").write_bytes((ROOT / "_config.yml").read_bytes())
    contents = "format: jb-book\nroot: book/index\nchapters:\n- file: book/tiny\n"
    (tmp_path / "_toc.yml").write_text(contents)
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    write_chapter()


def test_build_and_every_way_for_it_to_fail(tmp_path, capsys, monkeypatch):
    def site():
        return {path: path.read_bytes() for path in tmp_path.glob("_build/html/**/*.*")}

    assert main(["build"]) == 0
    html = tmp_path / "_build/html"
    (claim,) = json.loads((html / "claims.json").read_bytes())
    assert (claim["id"], claim["chapter"], claim["verdict"]) == ("tiny-claim", "tiny", "reproduced")
    assert "The |first| mean is small." in (html / "index.html").read_text("utf-8")
    page = (html / "tiny.html").read_text("utf-8")
    assert 'id="fig-tiny-line"' in page
    assert 'alt="It falls."' in page
    assert page.count("A line at seed 0.") == 1
    good = site()

    assert "github.com" not in page.partition("<article")[2].partition("</article")[0]
    (figure,) = json.loads((html / "figures/manifest.json").read_bytes())
    assert (figure["id"], figure["command"]) == ("tiny-line", "bandit-book figure tiny-line")

    shutil.rmtree(tmp_path / "_build")
    assert main(["build"]) == 0
    assert all((html / name).read_bytes() == good[html / name] for name in figure["files"])

    capsys.readouterr()
    monkeypatch.setenv("GITHUB_REPOSITORY", "owner/name")
    assert main(["build"]) == 0
    assert "tiny is unchanged" in capsys.readouterr().out
    for link in ("github.com/owner/name/blob/", "colab.research.google.com/github/owner/name/"):
        assert f'href="https://{link}' in (html / "tiny.html").read_text("utf-8")
    good = site()

    for damage, message in [
        (lambda: write_chapter("means = [2]"), "tiny-claim in tiny is refuted"),
        (lambda: write_chapter("horizon = 1"), "tiny-claim in tiny is undecided"),
        (lambda: write_chapter("1 / 0"), "ZeroDivisionError"),
        (lambda: write_chapter("raise SystemExit"), "tiny"),
        (lambda: write_chapter(title="# Tiny\n\n[gone](gone.md)"), "did not render"),
    ]:
        damage()
        assert main(["build"]) == 1
        assert message in capsys.readouterr().err
        assert site() == good
    assert not list(tmp_path.glob("_build/partial-*"))


def test_run_with_a_shorter_horizon_is_undecided(tmp_path, capsys):
    assert main(["run", "tiny", "-p", "horizon", "1e1", "-p", "means", "[1, 0.5]"]) == 0
    assert "undecided  tiny-claim" in capsys.readouterr().out
    written = {path.name for path in (tmp_path / "_build/runs/tiny").iterdir()}
    assert {"tiny.ipynb", "tiny-line.png", "tiny-line.svg"} <= written
    assert not (tmp_path / "_build/html").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["huge"], "A tiny chapter"),
        (["tiny", "-p", "rounds", "5"], "horizon = 100"),
        (["tiny", "-p", "horizon", "long"], "horizon must be a whole number"),
        (["tiny", "-p", "horizon", "2.5"], "horizon must be a whole number"),
        (["tiny", "-p", "means", "0.5"], "means must be a list"),
        (["tiny", "-p", "means", "[3]"], "tiny-claim in tiny is refuted"),
    ],
)
def test_run_explains_a_failure(arguments, message, capsys):
    assert main(["run", *arguments]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("default", ["'boat'", "None", "(1, 2)"])
def test_a_readers_own_kind_of_parameter_is_refused_in_words(tmp_path, default):
    cell = new_code_cell(f"mine = {default}", metadata={"tags": ["parameters"]})
    nbformat.write(new_notebook(cells=[cell]), tmp_path / "own.ipynb")
    with pytest.raises(BookError, match="mine must be set in the notebook"):
        Chapter(tmp_path / "own.ipynb", "own").parse([("mine", "3")])
