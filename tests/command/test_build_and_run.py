"""The command, on a book of one small chapter."""

import json
import os
import py_compile
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest
from jupyter_client.connect import LocalPortCache
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import bandit_lib
from bandit_book import main
from bandit_book.figures import provenance
from bandit_book.notebooks import execution, kernel, whole_book
from bandit_book.notebooks.book import Book, Chapter
from bandit_book.site import citing, overviews
from bandit_book.stopping import BookError
from bandit_lib.report.text import RECORD
from tests.helpers import ROOT

EXPERIMENT = """
from bandit_lib import report
fig, ax = report.axes()
ax.plot(means)
report.figure(fig, "tiny-line", f"A line at seed {seed}.", "It falls.", revised={"2": "It rose."})
claims = report.Claims()
claims.at_most("tiny-claim", "The |first| mean is small.", means[0], 1, decidable=horizon >= 100)
claims.show()
"""
SURPRISES = """
from bandit_lib import report
claims = report.Claims()
claims.at_most("false", "Two is small.", 2, 1)
claims.at_most("open", "A half is small.", 0.5, 1, decidable=False)
claims.at_most("blunt", "Nothing is over 1.", 0.5, 1, rival=report.Rival("a mistake", 0.7))
claims.show()
"""


def write_chapter(*extra, title="# A tiny chapter", last=EXPERIMENT):
    """With another `last` cell it need not load the library, which takes most of its time."""
    parameters = "seed = 0\nhorizon = 10**2\nmeans = [0.9, 0.6]"
    cells = [new_markdown_cell(title), new_code_cell(parameters, metadata={"tags": ["parameters"]})]
    cells += [new_code_cell(code) for code in (*extra, last)]
    spec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": spec}), "book/tiny.ipynb")


@pytest.fixture(autouse=True)
def tiny_book(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "book/_vendor").mkdir(parents=True)
    (tmp_path / "book/index.md").write_text("# Front\n\n```{include} claims.txt\n```\n")
    (tmp_path / "_config.yml").write_bytes((ROOT / "_config.yml").read_bytes())
    contents = "format: jb-book\nroot: book/index\nchapters:\n- file: book/tiny\n"
    (tmp_path / "_toc.yml").write_text(contents)
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    write_chapter()


@pytest.mark.slow("Jupyter kernels")
@pytest.mark.skipif(os.name != "posix", reason="Windows kernels use TCP")
def test_a_chapter_runs_though_another_program_takes_the_ports_that_were_free(monkeypatch):
    write_chapter(last="pass")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(
            LocalPortCache, "find_available_port", lambda *_: taken.getsockname()[1]
        )
        assert main(["run", "tiny"]) == 0


@pytest.mark.slow("Jupyter kernels")
def test_a_chapter_runs_where_the_temporary_folder_is_too_deep_for_a_socket(tmp_path, monkeypatch):
    write_chapter(last="pass")
    (deep := tmp_path / ("deep" * 25)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    assert main(["run", "tiny"]) == 0


@pytest.mark.slow("Jupyter kernels")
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
    assert "<em>Revised in version 2:</em> It rose." in page
    good = site()

    assert "github.com" not in page.partition("<article")[2].partition("</article")[0]
    (figure,) = json.loads((html / "figures/manifest.json").read_bytes())
    assert (figure["id"], figure["command"]) == ("tiny-line", "bandit-book figure tiny-line")
    assert figure["revised"] == {"2": "It rose."}

    shutil.rmtree(tmp_path / "_build/executed")
    (again,) = whole_book.execute_all(Book.find(), quick=False)
    files = provenance.files(again.figures[0])
    assert all(files[Path(name).name] == good[html / name] for name in figure["files"])

    capsys.readouterr()
    monkeypatch.setenv("GITHUB_REPOSITORY", "owner/name")
    assert main(["build"]) == 0
    assert "tiny is unchanged" in capsys.readouterr().out
    for link in ("github.com/owner/name/blob/", "colab.research.google.com/"):
        assert f'href="https://{link}' in (html / "tiny.html").read_text("utf-8")
    good = site()

    surprises = ["false in tiny is refuted", "open in tiny is undecided"]
    for damage, messages in [
        ({"last": SURPRISES}, [*surprises, "the rival of blunt in tiny is reproduced"]),
        ({"last": "1 / 0"}, ["ZeroDivisionError"]),
        ({"last": "raise SystemExit"}, ["tiny was stopped"]),
        ({"last": "pass", "title": "# Tiny\n\n[gone](gone.md)"}, ["did not render", "gone.md"]),
    ]:
        write_chapter(**damage)
        assert main(["build"]) == 1
        said = capsys.readouterr().err
        assert all(message in said for message in messages), said
        assert site() == good
    assert not list(tmp_path.glob("_build/partial-*"))


def test_references_are_listed_by_author_and_a_damaged_file_is_named(tmp_path):
    write_chapter(title="# Tiny\n\n[B](references.md#ref-b)")
    book = [execution.Executed(Book.find().chapters[0], new_notebook())]
    (bibtex := tmp_path / "references.bib").write_text(
        "@article{b, author={Bé, A. and Ce, B. and van De, C.}, title={On {UCB}}, journal={J},"
        "volume=3, pages={1--2}, year=2000} @misc{a, title={A note}, howpublished={Slides}}",
        encoding="utf-8",
    )
    assert " ".join(overviews.references(book, bibtex).split()) == (
        "(ref-a)= *A note*. Slides. (ref-b)= Bé, Ce and van De (2000). *On UCB*. J 3, 1–2. "
        "<small>Cited in [tiny](/tiny.ipynb).</small>"
    )
    bibtex.write_text("@article{b, title={Unclosed")
    with pytest.raises(BookError, match=r"references\.bib is not BibTeX"):
        overviews.references(book, bibtex)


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
        (["tiny", "-p", "horizon", "0"], "horizon must be at least 1"),
        (["tiny", "-p", "seed", "-1"], "seed must be at least 0"),
        (["tiny", "-p", "means", "0.5"], "means must be a list"),
        pytest.param(
            ["tiny", "-p", "means", "[3]"],
            "tiny-claim in tiny is refuted",
            marks=pytest.mark.slow("Jupyter kernels"),
        ),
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


@pytest.mark.slow("Jupyter kernels")
def test_figure_takes_a_chapter_for_all_its_figures():
    assert main(["figure", "tiny"]) == 0
    assert Path("_build/figures/tiny-line.pdf").is_file()


def test_the_sites_command_has_quotes_that_every_shell_takes():
    figure = {"id": "a", "parameters": {"seed": 0, "means": [1, 0.5]}}
    command = citing.command(Book.find().chapter("tiny"), figure)
    assert command == 'bandit-book figure a -p means "[1, 0.5]"'


def test_a_parameter_can_be_arithmetic():
    settings = [("seed", "10**6 / 2"), ("horizon", " 2*10**18 + 1"), ("means", "[1/4, 1 - 2**-1]")]
    values = Book.find().chapter("tiny").parse(settings)
    assert repr([*values.values()]) == "[500000, 2000000000000000001, [0.25, 0.5]]"


@pytest.mark.parametrize(
    "text",
    [
        "9**9**9**9",
        "10**400",
        "1e999",
        "1/0",
        "(-1)**0.5",
        "10^6",
        "True",
        "seed",
        "int(1)",
        "",
        "[1]*9",
    ],
)
def test_other_expressions_are_refused(text):
    with pytest.raises(BookError, match="means must be a list of numbers"):
        Book.find().chapter("tiny").parse([("means", f"[{text}]")])


@pytest.mark.slow("Jupyter kernels")
@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("raise ValueError(\n'two arms are needed')", "two arms are needed"),
        ("import numpy; numpy.random.default_rng(-seed)", "expected non-negative integer"),
        ("bytes(10**18)", "MemoryError"),
        ("len(seed)", None),
    ],
)
def test_a_refused_parameter_gets_a_line_and_a_bug_its_traceback(code, line, capsys):
    write_chapter(code)
    assert main(["run", "tiny", "-p", "seed", "1", "-p", "horizon", "100"]) == 1
    message = capsys.readouterr().err
    if line:
        assert message == f"bandit-book: tiny cannot run with seed = 1: {line}\n"
    else:
        assert f"----> 1 {code}" in message


@pytest.mark.parametrize(
    "command",
    [
        "run tiny",
        "build",
        "figure tiny-line",
        "figure tiny-line -o _build/mine",
        "plan x --report _build/a.html",
    ],
)
def test_an_unwritable_output_is_refused_before_the_work(command, capsys, monkeypatch):
    Path("_build").touch()
    monkeypatch.delattr(execution, "execute")
    assert main(command.split()) == 1
    assert "cannot write to" in capsys.readouterr().err


@pytest.mark.slow("Jupyter kernels")
def test_the_kernel_ignores_what_the_user_has_set_up(tmp_path, monkeypatch):
    spec = {"argv": ["another-python", "{connection_file}"], "language": "python"}
    for name, text in {
        "jupyter/kernels/python3/kernel.json": json.dumps(spec | {"display_name": "Mine"}),
        "ipython/profile_default/startup/mine.py": "mine = 1",
        "ipython/profile_default/ipython_config.py": "c.InteractiveShell.logstart = True",
        "startup.py": "mine = 1",
        "matplotlibrc": "axes.facecolor: red",
        "bandit_lib/__init__.py": "raise ImportError",
        "joblib.py": "raise ImportError",
    }.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("PYTHONSTARTUP", str(tmp_path / "startup.py"))
    write_chapter(
        last="import joblib, matplotlib, sys; sys.path.insert(0, '.'); import bandit_lib\n"
        "face = matplotlib.rcParams['axes.facecolor']\n"
        "[sys.executable, bandit_lib.__file__, face, 'mine' in dir(), get_ipython().logstart]"
    )
    (output,) = execution.execute(Book.find().chapter("tiny"), {}).notebook.cells[2].outputs
    expected = [sys.executable, bandit_lib.__file__, "white", False, False]
    assert eval(output.data["text/plain"]) == expected


@pytest.mark.slow("Jupyter kernels")
def test_the_cache_sees_local_modules_and_data(capsys):
    files = {
        "mypol.py": "def mean():\n    from mine import deep\n    return deep.MEAN",
        "book/mine/__init__.py": "",
        "book/mine/deep.py": "MEAN = 0.5",
        "data.txt": "0.25",
    }
    Path("book/mine").mkdir()
    for name, text in files.items():
        Path(name).write_text(text)
    write_chapter(
        "import importlib, pathlib\n"
        "means = [importlib.import_module('mypol').mean(), float(open('data.txt').read())]\n"
        "pathlib.Path('output.txt').write_text('anything')"
    )
    py_compile.compile("book/mine/deep.py")  # So the import never opens the source.
    (executed,) = whole_book.execute_all(Book.find(), quick=False)
    Path("output.txt").unlink()
    Path("unrelated.py").touch()
    whole_book.execute_all(Book.find(), quick=False)
    assert "tiny is unchanged" in capsys.readouterr().out

    for name in files:
        Path(name).write_text(files[name] + " ")
        assert not executed.inputs_are_unchanged(), name
        Path(name).write_text(files[name])
    assert executed.inputs_are_unchanged()

    Path("book/mine/deep.py").write_text("MEAN = 2.25")
    with pytest.raises(BookError, match="tiny-claim in tiny is refuted"):
        whole_book.execute_all(Book.find(), quick=False)


@pytest.mark.parametrize("package", [path.name for path in ROOT.glob("bandit_*/")])
def test_the_cache_sees_an_edit_to_each_package(package, tmp_path, monkeypatch):
    def execute(chapter, *_, **__):
        runs.append(chapter.name)
        record = {"seconds": 0, "parameters": {}, "inputs": {}, "places": []}
        return execution.Executed(chapter, new_notebook(metadata={RECORD: record}))

    runs = []
    monkeypatch.setattr(execution, "execute", execute)
    monkeypatch.setattr(kernel, "ROOT", tmp_path)
    (source := tmp_path / package / "folder/module.py").parent.mkdir(parents=True)
    for text, count in [("x = 1", 1), ("x = 1", 1), ("x = 2", 2)]:
        source.write_text(text)
        whole_book.execute_all(Book.find(), quick=False)
        assert len(runs) == count
