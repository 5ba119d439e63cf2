"""What the build adds to the front page and to a chapter's opening."""

import itertools

import nbformat
import networkx as nx
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from bandit_book.notebooks.book import Book, Chapter
from bandit_book.notebooks.execution import Executed
from bandit_book.site import chapter_map, overviews, pages
from bandit_book.stopping import BookError
from bandit_lib.report.text import RECORD
from tests.helpers import BOOK


def book_of(root, **needs):
    (root / "book").mkdir()
    for name, others in needs.items():
        links = ", ".join(f"[it]({other}.ipynb#thm-x)" for other in others)
        text = f"# <{name}> & co: more\n\nAs in [d](d.ipynb).\n\n**Prerequisites.** {links}"
        nbformat.write(new_notebook(cells=[new_markdown_cell(text)]), root / f"book/{name}.ipynb")
    files = ", ".join(f"{{file: book/{name}}}" for name in needs)
    (root / "_toc.yml").write_text(
        f"format: jb-book\nroot: book/index\nparts: [{{numbered: 1, chapters: [{files}]}}]"
    )
    return Book(root, root / "_build")


def drawn(layout):
    at = {(box.x, box.row): box.number for box in layout.boxes}
    return {(at[line[0]], at[line[-1]]) for line in layout.lines}


def test_the_map_follows_the_prerequisites_and_omits_implied_lines(tmp_path):
    book = book_of(tmp_path, a="", b="ac", c="a", d="")
    layout = chapter_map.lay_out(book)
    assert [box.needs for box in layout.boxes] == [[], [1, 3], [1], []]
    assert [box.row for box in layout.boxes] == [0, 2, 1, 0]
    assert drawn(layout) == {(1, 3), (3, 2)}
    assert "</b> &lt;a&gt; &amp; co</span>" in overviews.map_of(book)


def test_a_cycle_of_prerequisites_is_named(tmp_path):
    with pytest.raises(BookError, match="each other's prerequisites: b, c"):
        chapter_map.lay_out(book_of(tmp_path, a="", b="c", c="b"))


def test_the_books_map_reaches_every_prerequisite_and_no_line_crosses_a_box():
    layout = chapter_map.lay_out(BOOK)
    graph = nx.DiGraph(drawn(layout))
    assert all(set(box.needs) <= nx.ancestors(graph, box.number) for box in layout.boxes)
    lanes = [point for line in layout.lines for point in line[1:-1]]
    assert lanes
    for (x, row), box in itertools.product(lanes, layout.boxes):
        assert row != box.row or abs(x - box.x) > box.width / 2


def test_the_front_page_takes_a_verdict_from_its_claim(tmp_path):
    record = {RECORD: {"claims": [{"id": "a", "verdict": "undecided"}]}}
    cell = new_code_cell(outputs=[new_output("display_data", metadata=record)])
    book = [Executed(Chapter(tmp_path / "one.ipynb", "part/one"), new_notebook(cells=[cell]))]
    assert overviews.with_verdicts("[It](#claim-a)", book) == (
        '<a href="part/one.html#claim-a">It</a>: <b class="verdict undecided">undecided</b>'
    )
    with pytest.raises(BookError, match="the claim 'b', which no chapter makes"):
        overviews.with_verdicts("[It](#claim-b)", book)


@pytest.mark.parametrize(
    ("verdict", "end"), [("refuted", "1 refuted, each as it expects."), ("undecided", "undecided.")]
)
def test_a_tally_says_whether_the_verdicts_were_expected(verdict, end):
    cell = new_markdown_cell("# Title\n\n> **Result.** So.\n>\n> Proved.\n\n> A quote.")
    pages.box_result(cell, [{"verdict": verdict, "expected": "refuted"}])
    assert "So.\n\nProved.\n" in cell.source
    assert cell.source.endswith(f"{end}</span>\n:::\n\n> A quote.")


def test_the_fold_stops_at_a_cell_that_shows_something():
    shown = new_code_cell("print(a)", outputs=[new_output("stream", text="1")])
    cells = [new_markdown_cell("# Title"), new_code_cell("a = 1"), new_code_cell("b = 2"), shown]
    pages.fold_set_up(cells)
    assert [cell.source for cell in cells] == ["# Title", "a = 1\n\nb = 2", "print(a)"]
    assert [cell.metadata.get("tags") for cell in cells] == [None, ["hide-cell"], None]
