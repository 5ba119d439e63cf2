"""A notebook that leaves the book: its links, its first cell and its folds."""

import importlib.util
import itertools
import re
from unittest import mock
from urllib.parse import unquote

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from bandit_book import main
from bandit_book.notebooks import folding
from bandit_book.notebooks.book import Book
from bandit_book.site import citing
from bandit_book.site.pages import myst
from bandit_book.site.standalone import LINK, standalone
from tests.helpers import BOOK

UCB1 = BOOK.chapter("ucb1")


@pytest.fixture(autouse=True)
def no_address(monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    monkeypatch.setattr(citing, "commit", lambda: "abc123-dirty")


def text(path):
    if path.suffix == ".md":
        return path.read_text("utf-8")
    return "\n".join(cell.source for cell in nbformat.read(path, as_version=4).cells)


@pytest.mark.parametrize("chosen", [[], ["ucb1", "lai-robbins", "own-policy"]])
def test_a_copy_is_unedited_and_has_no_dead_link(tmp_path, chosen):
    assert main(["copy", str(tmp_path), *chosen]) == 0
    chapters = Book(tmp_path, tmp_path).chapters
    assert [one.name for one in chapters] == (chosen or [one.name for one in BOOK.chapters])
    assert [one.code for one in chapters] == [BOOK.chapter(one.name).code for one in chapters]
    pages = {path: text(path) for path in tmp_path.rglob("*.*") if path.suffix in (".md", ".ipynb")}
    for path in [tmp_path / "README.md", *(chapter.path for chapter in chapters)]:
        links = re.findall(r"\]\((?!https?:)([\w./-]+\.(?:ipynb|md)|(?=#))#?([^) ]*)", pages[path])
        assert links
        for file, anchor in links:
            target = pages[(path.parent / file).resolve() if file else path]
            headings = [one.replace(" ", "-") for one in re.findall(r"(?m)^#+ (.+)", target)]
            ids = [] if file else re.findall(r'<a id="(.+?)"', target)  # As JupyterLab has it.
            assert unquote(anchor) in ["", *headings, *ids]


def test_a_copy_renders_as_the_book_does_and_no_code_holds_a_link():
    beside = [
        path.with_suffix("").relative_to(BOOK.root / "book").as_posix()
        for path in BOOK.root.glob("book/**/*.*")
    ]
    for chapter in BOOK.chapters:
        cells = folding.plain(standalone(chapter, chapter.node, beside).cells)
        assert [myst(cell.source) for cell in cells] == [myst(c.source) for c in chapter.node.cells]
        assert not re.findall(LINK, "".join(chapter.code))


@pytest.mark.parametrize(
    ("repository", "beside", "expected"),
    [
        ("", [], "it (in “Hoeffding”)"),
        ("Me/b", [], "[it](https://me.github.io/b/stochastic/hoeffding.html#exercises)"),
        ("me/me.github.io", [], "[it](https://me.github.io/stochastic/hoeffding.html#exercises)"),
        ("me/b", ["stochastic/hoeffding"], '[it](hoeffding.ipynb#Exercises "#exercises")'),
    ],
)
def test_where_a_link_leads(monkeypatch, repository, beside, expected):
    monkeypatch.setenv("GITHUB_REPOSITORY", repository)
    notebook = new_notebook(cells=[new_markdown_cell("[it](hoeffding.ipynb#exercises)")])
    assert standalone(UCB1, notebook, beside).cells[1].source == expected


def test_the_first_cell_installs_only_what_is_missing_from_a_known_address(monkeypatch):
    def run(installed):
        shell, code = mock.Mock(), standalone(UCB1, new_notebook()).cells[0].source
        with mock.patch.object(importlib.util, "find_spec", return_value=installed or None):
            exec(TransformerManager().transform_cell(code), {"get_ipython": lambda: shell})
        return [call.args for call in shell.run_line_magic.call_args_list]

    assert run(installed=True) == []
    with pytest.raises(ModuleNotFoundError, match=r"at commit abc123, run `%pip install"):
        run(installed=False)
    monkeypatch.setenv("GITHUB_REPOSITORY", "me/b")
    assert run(installed=True) == []
    assert run(installed=False) == [("pip", "install --quiet git+https://github.com/me/b@abc123")]


def test_a_closed_solution_hides_nothing_else():
    for chapter in BOOK.chapters:
        for before, cell in itertools.pairwise(standalone(chapter, chapter.node).cells):
            if "solution" in folding.tags(before) and "solution" not in folding.tags(cell):
                assert cell.cell_type == "markdown" and re.match("#{1,4} ", cell.source), chapter


def test_colab_is_told_what_to_fold_and_the_book_gets_its_cells_back():
    tagged = {"tags": ["solution"]}
    cells = [new_code_cell("plot()", metadata={"tags": ["hide-input"]}), new_code_cell("x = 1")]
    cells += [new_markdown_cell('<a id="eq-a"></a>\n\n**1. Count.** How?')]
    cells += [new_code_cell("2", metadata=tagged), new_markdown_cell("So.", metadata=tagged)]
    made = standalone(UCB1, new_notebook(cells=cells))
    nbformat.validate(made)
    forms = [cell.source for cell in made.cells if cell.metadata.get("cellView") == "form"]
    assert [source[:9] for source in forms] == ["# @title "] * 3
    (closed,) = made.metadata.colab["collapsed_sections"]
    start = [cell.metadata.get("id") for cell in made.cells].index(closed)
    section = [cell.source.splitlines()[-1] for cell in made.cells[start:]]
    assert section == ["#### Solution", "2", "So."]
    assert [cell.source for cell in folding.plain(made.cells)] == [cell.source for cell in cells]
