import json
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from bandit_book import main
from bandit_book.notebooks.book import Book, Chapter, unanswered
from bandit_book.site import solutions
from tests.helpers import BOOK


def test_copy_keeps_a_readers_edits_and_can_leave_out_solutions(tmp_path, capsys):
    assert main(["copy", str(tmp_path), "--no-solutions"]) == 0
    for chapter in BOOK.chapters:
        text = (tmp_path / f"book/{chapter.page}.ipynb").read_text("utf-8")
        assert '"solution"' not in text
        assert "# Your answer" in text
        assert "*Your answer*" in text
    assert not any(chapter.edited for chapter in Book(tmp_path, tmp_path).chapters)
    mine, lost = tmp_path / "book/stochastic/ucb1.ipynb", tmp_path / "book/blocking/boat.ipynb"
    mine.write_text("my edits")
    lost.unlink()
    assert main(["copy", str(tmp_path), "ucb1", "boat"]) == 0
    assert mine.read_text() == "my edits"
    assert f"Kept {mine}" in capsys.readouterr().out
    assert b'"solution"' in lost.read_bytes()
    assert main(["copy", str(tmp_path), "--no-solutions", "boat"]) == 0
    assert f"still hold solutions: {lost}" in capsys.readouterr().out


def test_an_unknown_chapter_copies_nothing(tmp_path, capsys):
    assert main(["copy", str(tmp_path / "class"), "ucb1", "ucb2"]) == 1
    assert "there is no chapter 'ucb2'" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def solution(source, new=new_code_cell):
    return new(source, metadata={"tags": ["solution"]})


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("print(np.sqrt(4))", None),
        ("def g(runs): return [f(x) for x in means] * runs", "f, means"),
        ("means = [1]\nprint(means, f'{runs}')", "runs"),
        ("means = means[:2]", "means"),
        ("for runs in means: print(runs)", "means"),
        ("print(earlier)", "runs"),
    ],
)
def test_a_blank_names_the_chapters_variables_that_its_solution_reads(code, named):
    chapter = new_code_cell("import numpy as np\nruns, means, x = 1, [], 2\ndef f(x): ...")
    cells = [chapter, solution("earlier = 2 * runs"), solution(code)]
    blank = solutions.blanked(new_notebook(cells=cells)).cells[-1].source
    assert blank.splitlines()[2:] == ([f"#   {named}"] if named else [])
    assert unanswered(blank)
    assert not unanswered(f"{blank}\nruns = 3")


def test_the_pdf_has_each_solution_once_at_the_back(tmp_path):
    code = solution("x = 2")
    code.outputs = [nbformat.v4.new_output("display_data", {"text/markdown": "It is 2."})]
    proof = solution("As in [that](b.ipynb).", new_markdown_cell)
    cells = [new_markdown_cell("# A\n\n**1. Count.** How?"), code]
    cells += [new_markdown_cell("**2. Prove.** Why?"), proof]
    (tmp_path / "part").mkdir()
    nbformat.write(new_notebook(cells=cells), page := tmp_path / "part/a.ipynb")
    (tmp_path / "_toc.yml").write_text("parts:\n- chapters:\n  - file: part/a\n")
    solutions.move_to_the_back(tmp_path, [Chapter(page, "part/a")])
    front, back = page.read_text(), (tmp_path / "solutions.ipynb").read_text()
    for words in ("x = 2", "It is", "As in [that]"):
        assert (front.count(words), back.count(words)) == (0, 1)
    assert "(/part/b.ipynb)" in back
    assert re.findall(r"\*\*(.*?)\*\*", back) == ["1. Count.", "2. Prove."]
    for one, other in [(front, back), (back, front)]:
        assert len(targets := re.findall(r"hyperref\[(.*?)\]", one)) == 2
        assert targets == re.findall(r"label\{(.*?)\}", other)
    assert (tmp_path / "_toc.yml").read_text().endswith("- file: solutions\n")


@pytest.mark.slow("Jupyter kernels")
def test_a_copy_of_one_chapter_builds_without_its_solutions(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_REPOSITORY", "owner/name")
    assert main(["copy", str(tmp_path), "hoeffding"]) == 0
    monkeypatch.chdir(tmp_path)
    assert main(["build", "--quick", "--no-solutions"]) == 0
    html = tmp_path / "_build/html"
    figures = json.loads((html / "figures/manifest.json").read_bytes())
    assert {figure["provenance"]["edited"] for figure in figures} == {False}
    site = b"".join(path.read_bytes() for path in html.rglob("*") if path.is_file())
    cached = (tmp_path / "_build/executed-quick/hoeffding.ipynb").read_bytes()
    for answer in (
        b"Exact chance of a miss",
        b"widths = np",
        b"An alarm now rings",
        b"With $\\\\sigma = 1/2$",
    ):
        assert answer in cached
        assert answer not in site
    page = (html / "stochastic/hoeffding.html").read_text("utf-8")
    assert "<strong>1. Sizing a test.</strong>" in page
    assert not re.search("@title|Your answer|find_spec|Works cited|is on GitHub", page)
