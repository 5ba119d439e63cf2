"""What holds for every chapter and page."""

import contextlib
import importlib
import re

import pandas as pd
import pypdf
import pytest
import yaml

import bandit_lib as bl
from tests.book.own_instances import OWN_INSTANCES
from tests.book.rivals import OVERTURNED
from tests.helpers import BOOK, ROOT, python, verdicts

SLOW = pytest.mark.slow("whole chapters")
each_chapter = pytest.mark.parametrize("chapter", BOOK.chapters, ids=lambda chapter: chapter.name)


def test_every_notebook_is_in_the_contents():
    notebooks = {path for path in ROOT.glob("book/*/*.ipynb")}
    assert notebooks == {chapter.path for chapter in BOOK.chapters}


@each_chapter
def test_the_source_has_a_seed_exercises_and_no_outputs(chapter):
    assert "seed" in chapter.defaults
    solutions = [cell for cell in chapter.cells if "solution" in cell["metadata"].get("tags", [])]
    assert len(solutions) in (2, 3, 4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in chapter.cells)


def small_run(chapter, **parameters):
    claims = verdicts(chapter.name, solutions=True, **chapter.quick | parameters)
    assert 1 <= len(claims) <= 5
    for claim in claims.values():
        assert claim.verdict in (claim.expected, "undecided"), claim
    assert_every_rival_is_run(chapter, claims.values())
    return claims


each_whole_chapter = pytest.mark.parametrize(
    "chapter",
    [
        pytest.param(chapter, marks=[] if chapter.name == "hoeffding" else [SLOW], id=chapter.name)
        for chapter in BOOK.chapters
    ],
)


@each_whole_chapter
def test_the_least_experiment_neither_crashes_nor_misleads(chapter):
    small_run(chapter, **dict.fromkeys(chapter.quick.keys() - {"instances"}, 1))


@each_whole_chapter
def test_a_readers_instance_gets_its_verdict(chapter):
    if chapter.page.startswith("guide/"):
        small_run(chapter, drawn=False)
    else:
        id, instance = OWN_INSTANCES[chapter.name]
        main = small_run(chapter, drawn=False, **instance)[f"{chapter.name}-{id}"]
        assert main.verdict == main.expected, main


def assert_every_rival_is_run(chapter, claims):
    """By the chapter, where the build checks it, or by a test. The chapter runs one at least."""
    with contextlib.suppress(ModuleNotFoundError):
        importlib.import_module(f"tests.book.rivals.test_{chapter.name.replace('-', '_')}")
    for claim in claims:
        assert claim.rival, claim
        if overturned := OVERTURNED[chapter.name].get(claim.rival["name"]):
            assert claim.id in overturned, claim
        else:
            assert "verdict" in claim.rival, claim
    assert any("verdict" in claim.rival for claim in claims)


@pytest.mark.parametrize(
    "page",
    ["README.md"]
    + [f"book/guide/{x}.md" for x in ("library", "policies", "experiments", "live", "own-paper")],
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {"__name__": "reader"})


@pytest.mark.slow("whole scripts")
def test_the_guide_goes_from_an_idea_to_a_figure_and_a_table(tmp_path):
    page = (ROOT / "book/guide/own-paper.md").read_text("utf-8")
    scripts = re.findall(r"```py\n(.*?)```", page, re.DOTALL)[:2]
    assert "".join(scripts).count("\n") < 25
    for script in scripts:
        python(script, tmp_path)
    table = bl.load(tmp_path / "results")
    assert table.groupby("problem")["policy"].nunique().to_dict() == {2: 5, 10: 5, 30: 5, 100: 5}
    (pdf,) = pypdf.PdfReader(tmp_path / "figures/arms.pdf").pages
    assert pdf.mediabox.width == 3.25 * 72
    plotted = pd.read_csv(tmp_path / "figures/arms.csv")
    assert sorted(plotted["y_high"]) == pytest.approx(sorted(table["regret_high"]))
    rows = (tmp_path / "arms.tex").read_text().splitlines()
    assert r"Problem & Bolder & UCB1 & Thompson & MOSS & IMED \\" in rows
    assert [row.count(r"\pm") for row in rows if row[0].isdigit()] == [5] * 4


def test_the_citation_file_has_the_librarys_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == bl.__version__
