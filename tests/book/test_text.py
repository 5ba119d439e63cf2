"""The chapters' text: numbers, anchors, citations and exercises. See docs/chapters.md."""

import re
from collections import Counter

import pybtex.database
import pytest

from bandit_book.site.pages import ANCHOR, RESULT, myst
from tests.helpers import BOOK, ROOT

NUMBERED = [chapter for chapter in BOOK.chapters if not chapter.page.startswith("guide/")]
PRIMERS = ROOT / "book/appendix/primers.md"
each_chapter = pytest.mark.parametrize("chapter", NUMBERED, ids=lambda chapter: chapter.name)
PREFIXES = {"Theorem": "thm", "Proposition": "thm", "Corollary": "thm"}
PREFIXES |= {"Lemma": "lem", "Definition": "def", "Algorithm": "alg"}
KIND = "|".join(PREFIXES)


def text(chapter, kinds=("markdown",)):
    cells = (cell for cell in chapter.cells if cell["cell_type"] in kinds)
    return "\n\n".join("".join(cell["source"]) for cell in cells)


def labels(source):
    """(anchor, label) for each statement and equation, such as ("eq-index", "(4.1)")."""
    label = rf"> \*\*((?:{KIND})(?: [A\d.]+\d)?)|\$\$\n[^$]*\\tag\{{([A\d.]+)\}}"
    found = re.findall(rf'<a id="({ANCHOR})"></a>\n\n(?:{label})', source)
    return [(anchor, statement or f"({equation})") for anchor, statement, equation in found]


PAGES = {chapter.path: text(chapter, ("markdown", "code")) for chapter in BOOK.chapters}
PAGES |= {path: path.read_text("utf-8") for path in sorted(ROOT.glob("book/**/*.md"))}
LABELS = {(page, anchor): label for page in PAGES for anchor, label in labels(PAGES[page])}
WORKS = pybtex.database.parse_file(ROOT / "book/references.bib", encoding="utf-8").entries


@pytest.mark.parametrize(
    ("page", "number"),
    [*((one.path, n) for n, one in enumerate(NUMBERED, 1)), (PRIMERS, "A")],
    ids=lambda value: getattr(value, "stem", ""),
)
def test_statements_and_equations_are_numbered_in_order_and_anchored(page, number):
    source, counts = PAGES[page], Counter()
    written = re.findall(rf"(?m)^(?:> )?\*\*(?:{KIND})\b|\\tag\b", source)
    assert len(written) == len(labels(source)) == source.count("<a id=") > 0
    for anchor, label in labels(source):
        prefix = PREFIXES.get(label.split()[0], "eq")
        assert anchor.startswith(prefix), label
        counts[sequence := prefix if prefix in ("alg", "eq") else "thm"] += 1
        assert label.split()[-1].strip("()") == f"{number}.{counts[sequence]}"


def test_anchors_are_unique():
    anchors = Counter(anchor for _, anchor in LABELS)
    assert [anchor for anchor, count in anchors.items() if count > 1] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_link_finds_its_anchor_and_gives_its_number(page):
    known = LABELS | {(ROOT / "book/appendix/references.md", f"ref-{key}"): None for key in WORKS}
    for words, file, anchor in re.findall(rf"\[([^][]*)\]\(([\w./-]*)#({ANCHOR})\)", PAGES[page]):
        label = known[(page.parent / file).resolve() if file else page, anchor]
        if label and re.search(r"[A\d]\.\d", words):
            assert " ".join(words.split()) == label


def test_every_reference_is_cited():
    cited = set(re.findall(r"#ref-([\w-]+)\)", "".join(PAGES.values())))
    assert cited == set(WORKS.keys())


@pytest.mark.parametrize("chapter", BOOK.chapters, ids=lambda chapter: chapter.name)
def test_a_chapter_names_its_prerequisites_and_asks_for_a_proof(chapter):
    assert "\n**Prerequisites.** " in "".join(chapter.cells[0]["source"])
    solutions = [cell for cell in chapter.cells if "solution" in cell["metadata"].get("tags", [])]
    assert "markdown" in [cell["cell_type"] for cell in solutions]


@each_chapter
def test_a_chapter_opens_with_its_result_and_the_standing_of_it(chapter):
    box = "".join(chapter.cells[0]["source"]).split("\n\n")[1]
    assert RESULT.fullmatch(box)
    words = " ".join(re.sub(r"(?m)^>", "", box).split())
    assert re.search(r"Proved in|Quoted in|measured only", words)
    assert "](#thm-" in words
    prose = re.sub(r"\$+[^$]+\$+|\[[^]]+\]\([^)]+\)", "", words)
    assert len(prose.split()) <= 60
    assert not re.search(r"\d\.\d|[%±]", prose), "a measured number belongs in say()"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_statements_number_stands_only_in_its_label_or_a_link(page):
    """Nothing checks a bare one, so it goes stale when a chapter is added."""
    assert not re.findall(rf"(?<![\[*])\b(?:{KIND}|[Cc]hapter) \d+", PAGES[page])


@each_chapter
def test_a_chapter_has_at_most_250_lines_of_code(chapter):
    assert sum(bool(line.strip()) for cell in chapter.code for line in cell.splitlines()) <= 250


@each_chapter
def test_a_quoted_formula_stands_on_one_line(chapter):
    assert not [line for line in re.findall(r"(?m)^>.*", text(chapter)) if line.count("$$") == 1]


@each_chapter
def test_no_sentence_wraps_into_a_list(chapter):
    assert not re.findall(r"(?m)^[^>\s].*[^:\s]\n1\. .*", text(chapter))


@pytest.mark.parametrize(
    ("plain", "expected"),
    [
        ('<a id="lem-a"></a>\n\n> **Lemma 1.2** (B).', "(lem-a)=\n> [**Lemma 1.2**](#lem-a) (B)."),
        ("[(1.2)](../a/b.ipynb#eq-c), [d](b.ipynb#e)", "[(1.2)](#eq-c), [d](b.ipynb#e)"),
        (
            '$$\na\n$$\n\n<a id="eq-b"></a>\n\n$$\nb \\tag{1.1}\n$$',
            "$$\na\n$$\n\n(eq-b)=\n\\begin{equation*}\nb \\tag{1.1}\n\\end{equation*}",
        ),
    ],
)
def test_the_build_translates_them(plain, expected):
    assert myst(plain) == expected
