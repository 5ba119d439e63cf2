"""The command, on a reader's own notebook."""

import subprocess
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

import bandit_lib as bl
from bandit_book import main
from bandit_book.commit import git
from bandit_book.figures import provenance, tables
from bandit_book.notebooks import execution
from bandit_book.notebooks.own import Checkout, OwnNotebook, named
from bandit_book.stopping import BookError
from tests.helpers import BOOK


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "none"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))


def write(name, code="", tags=(), **metadata):
    Path(name).parent.mkdir(exist_ok=True)
    cell = new_code_cell(code, metadata={"tags": list(tags)})
    nbformat.write(new_notebook(cells=[cell], metadata=metadata), name)
    return OwnNotebook(Path(name), Path(name).stem)


def commit_all(name="Ada"):
    identity = ["-c", f"user.name={name}", "-c", "user.email=a@example.org"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Work"]):
        subprocess.run(["git", *command], check=True, capture_output=True)
    return git(Path(), "rev-parse", "HEAD")


def test_a_path_is_that_file_and_a_name_is_a_chapter():
    chapter = BOOK.chapter("ucb1")
    assert named(chapter.path) == chapter
    own = write("ucb1.ipynb")
    assert (named("ucb1.ipynb"), named("ucb1")) == (own, chapter)
    with pytest.raises(BookError, match="there is no notebook"):
        named("typo/ucb1.ipynb")


def test_parameters_are_read_without_running_them():
    code = "%time 1\nT: int = 10**3\na, b = 1/2, 'x'\ngrid = np.arange(a)\nc = 1\nc += 1"
    notebook = write("my.ipynb", code, ["parameters"])
    assert notebook.defaults == {"T": 1000, "a": 0.5, "b": "x"}
    assert notebook.parse([("T", "1e4")]) == {"T": 10_000}
    with pytest.raises(BookError, match=r"^a is used in line 4"):
        notebook.parse([("a", "2")])


def test_the_author_is_from_the_metadata_or_the_first_commit():
    assert write("my.ipynb").author is None
    commit_all("Ada")
    write("my.ipynb", "1")
    commit_all("Bob")
    assert named("my.ipynb").author == "Ada"
    assert write("my.ipynb", authors=[{"name": "Cy"}, {"name": "Dé"}]).author == "Cy, Dé"


def test_a_commit_is_clean_only_if_it_holds_what_ran():
    def commit(*read):
        return Checkout(Path.cwd()).commit(map(Path, read))[0]

    write("my.ipynb")
    assert commit("my.ipynb") is None
    head = commit_all()
    Path("module.py").touch()
    assert commit("my.ipynb") == head
    assert commit("my.ipynb", "module.py") == f"{head}-dirty"
    write("my.ipynb", "1")
    assert commit("my.ipynb") == f"{head}-dirty"


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"\xff"])
def test_a_damaged_notebook_is_named(content, capsys):
    Path("my.ipynb").write_bytes(content)
    assert main(["run", "my.ipynb"]) == 1
    assert "my.ipynb is not a notebook" in capsys.readouterr().err


def test_a_figure_without_points_keeps_its_record():
    assert tables.read(tables.write([], "{}")) == ("{}", [])


def test_new_overwrites_nothing(capsys):
    Path("my.ipynb").write_text("mine")
    assert main(["new", "my"]) == 1
    assert "already there" in capsys.readouterr().err
    assert Path("my.ipynb").read_text() == "mine"


@pytest.mark.slow("Jupyter kernels")
def test_a_new_notebook_runs(capsys):
    assert main(["new", "my"]) == main(["run", "my.ipynb", "-p", "runs", "50"]) == 0
    assert "reproduced bolder-beats-ucb1" in capsys.readouterr().out
    assert provenance.read(Path("_build/runs/my/regret.pdf"))[0]["parameters"]["runs"] == 50


DRAWING = """
import mine
from bandit_lib import report
fig, ax = report.axes(width=2)
ax.plot([mine.FIRST, float(open("data.txt").read())])
report.figure(fig, id="ucb1-limit", caption="A line.", alt="It rises.")
"""


@pytest.mark.slow("Jupyter kernels")
def test_a_figure_is_its_authors_and_verifies_only_against_a_named_notebook(capsys, monkeypatch):
    write(notebook := "paper/ucb1.ipynb", DRAWING)
    Path("paper/mine.py").write_text("FIRST = 1")
    Path("paper/data.txt").write_text("2")
    head = commit_all()
    assert main(["figure", notebook, "-o", "out"]) == 0
    record, rows = provenance.read(Path(file := "out/ucb1-limit.csv"))
    assert [row["y"] for row in rows] == ["1", "2"]
    expected = {"format": 7, "author": "Ada", "commit": head, "version": bl.__version__}
    assert {key: record[key] for key in expected} == expected
    assert main(["verify", "out/ucb1-limit.pdf", notebook]) == 0
    Path("paper/mine.py").write_text("FIRST = 0")
    assert main(["verify", file, notebook]) == 1
    assert f"'{head}-dirty' here" in capsys.readouterr().err
    monkeypatch.delattr(execution, "execute")
    assert main(["verify", file]) == 1
    assert f"bandit-book verify {file} NOTEBOOK.ipynb" in capsys.readouterr().err
