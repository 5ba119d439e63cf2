"""Builds the site. It takes the place of the last one only when every step has passed."""

import hashlib
import importlib.metadata
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from bandit_lib.cli import execution, pages
from bandit_lib.cli.book import Book, BookError, Chapter
from bandit_lib.engine.compiler import source_digest
from bandit_lib.report.text import RECORD

#: The packages whose version can change what a chapter shows.
PACKAGES = ("numpy", "scipy", "numba", "cvxpy", "highspy", "quantecon", "matplotlib", "pandas")


def build(book: Book) -> None:
    book.output.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="partial-", dir=book.output) as name:
        scratch = Path(name)
        notebooks, claims = {}, []
        for chapter in book.chapters:
            notebooks[chapter] = _executed(chapter, book.output / "executed", scratch)
            own = execution.claims_of(chapter, notebooks[chapter])
            execution.print_claims(own)
            claims += own
        execution.require_expected(claims)
        _require_distinct("claim", claims)
        _require_distinct(
            "figure",
            [item for nb in notebooks.values() for item in execution.records(nb, "figure")],
        )

        stage = scratch / "stage"
        _stage(book, notebooks, claims, stage)
        html = _render(stage)
        shutil.copytree(stage / "figures", html / "figures")
        (html / "claims.json").write_text(json.dumps(claims, indent=1, sort_keys=True))
        for chapter, notebook in notebooks.items():
            # The page's download button should give a notebook, not its MyST translation.
            del notebook.metadata[RECORD]
            nbformat.write(notebook, html / "_sources" / f"{chapter.page}.ipynb")

        site = book.output / "html"
        if site.exists():
            site.rename(scratch / "previous")
        html.rename(site)
    print(f"{len(claims)} claims, all as expected: {pages.tally(claims)}.")
    print(f"Open {site / 'index.html'}")


def _executed(chapter: Chapter, cache: Path, scratch: Path) -> NotebookNode:
    """Execute `chapter`, unless neither it nor anything that it runs on has changed."""
    versions = [sys.version, *map(importlib.metadata.version, PACKAGES)]
    key = hashlib.sha256(f"{versions}{source_digest()}".encode() + chapter.path.read_bytes())
    stored = cache / chapter.path.name
    if stored.exists():
        notebook = nbformat.read(stored, as_version=4)
        if notebook.metadata.get(RECORD, {}).get("key") == key.hexdigest():
            print(f"{chapter.name} is unchanged")
            return notebook
    notebook = execution.execute(chapter, {})
    notebook.metadata[RECORD]["key"] = key.hexdigest()
    print(f"{chapter.name} ran in {notebook.metadata[RECORD]['seconds']:.0f} s")
    cache.mkdir(exist_ok=True)
    nbformat.write(notebook, scratch / stored.name)
    (scratch / stored.name).replace(stored)
    return notebook


def _require_distinct(kind: str, items: list[dict[str, Any]]) -> None:
    for id, count in Counter(item["id"] for item in items).items():
        if count > 1:
            raise BookError(f"the {kind} id {id!r} is used {count} times")


def _stage(
    book: Book, notebooks: dict[Chapter, NotebookNode], claims: list[dict[str, Any]], stage: Path
) -> None:
    """Lay out what Jupyter Book renders: book/ becomes the root, so addresses are short."""
    shutil.copytree(book.root / "book", stage, ignore=shutil.ignore_patterns("*.ipynb", ".*"))
    shutil.copy(book.root / "_config.yml", stage)
    contents = (book.root / "_toc.yml").read_bytes()
    (stage / "_toc.yml").write_bytes(contents.replace(b": book/", b": "))
    for chapter, notebook in notebooks.items():
        nbformat.write(pages.page(notebook), stage / f"{chapter.page}.ipynb")
        execution.write_figures(notebook, stage / "figures")
    overview = pages.claims_overview(book.chapters, claims)
    (stage / "claims.txt").write_text(overview, encoding="utf-8")


def _render(stage: Path) -> Path:
    # Always from a clean folder: Sphinx repeats no warning for a page that it has seen.
    launcher = "from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-X", "utf8", "-c", launcher, "build", str(stage)]
    done = subprocess.run(
        [*command, "--warningiserror", "--keep-going", "--quiet"],
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise BookError(f"the pages did not render:\n{execution.ANSI_COLOUR.sub('', done.stderr)}")
    return stage / "_build" / "html"
