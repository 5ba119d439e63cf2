"""`bandit-book build`: the site or the PDF, which replaces the last only if every step passes."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

from bandit_book.figures import provenance
from bandit_book.notebooks import whole_book
from bandit_book.notebooks.book import Book
from bandit_book.notebooks.execution import ANSI_COLOUR, Executed
from bandit_book.site import citing, overviews, pages
from bandit_book.site.solutions import blanked, move_to_the_back
from bandit_book.site.standalone import standalone
from bandit_book.stopping import BookError, require_writable
from bandit_engine.results import drafts


def main(options: argparse.Namespace) -> None:
    book, quick, pdf = Book.find(), options.quick, options.pdf
    citing.repository()  # A bad address should not wait for the chapters to run.
    if pdf and not all(map(shutil.which, ("latexmk", "xelatex"))):
        raise BookError("the PDF needs TeX, with latexmk and xelatex on the PATH")
    require_writable(book.output)
    chapters = whole_book.execute_all(book, quick)
    if options.no_solutions:
        chapters = [Executed(one.chapter, blanked(one.notebook)) for one in chapters]
    with tempfile.TemporaryDirectory(prefix="partial-", dir=book.output) as scratch:
        stage = Path(scratch, "stage")
        _stage(book, chapters, quick, pdf, stage)
        if pdf:
            move_to_the_back(stage, book.chapters)
        made = _pdf(stage) if pdf else _site(stage, chapters)
        target = book.output / made.name
        if target.exists():
            target.rename(Path(scratch, "previous"))
        made.rename(target)
    print(f"Open {target if pdf else target / 'index.html'}")


def _stage(book: Book, chapters: list[Executed], quick: bool, pdf: bool, stage: Path) -> None:
    """Lay out what Jupyter Book renders: book/ becomes the root, so addresses are short."""
    shutil.copytree(book.root / "book", stage, ignore=shutil.ignore_patterns("*.ipynb", ".*"))
    shutil.copy(book.root / "_config.yml", stage)
    contents = (book.root / "_toc.yml").read_bytes()
    (stage / "_toc.yml").write_bytes(contents.replace(b": book/", b": "))
    for path in stage.rglob("*.md"):
        path.write_text(pages.myst(path.read_text("utf-8")), encoding="utf-8")
    front = stage / "index.md"
    front.write_text(overviews.with_verdicts(front.read_text("utf-8"), chapters), encoding="utf-8")
    (figures := stage / "figures").mkdir(exist_ok=True)
    for executed in chapters:
        page = pages.page(executed, quick, pdf)
        nbformat.write(page, stage / f"{executed.chapter.page}.ipynb")
        for figure in executed.figures:
            drafts.write(figures, provenance.files(figure))
            for frame in range(0 if pdf else len(figure["frames"])):
                drafts.write(figures / "frames", provenance.files(figure, frame, f"-{frame}"))
    generated = {
        "summary": overviews.summary(chapters, quick),
        "map": overviews.map_of(book),
        "claims": overviews.claims(chapters),
        "gallery": overviews.gallery(chapters),
        "status": overviews.status(chapters),
    }
    if (bibtex := book.root / "book/references.bib").exists():
        generated["references"] = overviews.references(chapters, bibtex)
    for name, text in generated.items():
        (stage / f"{name}.txt").write_text(f"{text}\n", encoding="utf-8")


def _site(stage: Path, chapters: list[Executed]) -> Path:
    html = _render(stage, "html")
    shutil.copytree(stage / "figures", html / "figures")
    for bibtex in stage.glob("*.bib"):
        shutil.copy(bibtex, html)
    lists = {
        "claims.json": [claim for executed in chapters for claim in executed.claims],
        "figures/manifest.json": overviews.manifest(chapters),
    }
    for name, items in lists.items():
        (html / name).write_text(json.dumps(items, indent=1, sort_keys=True))
    (html / "anchors.js").write_text(f"goToMoved({json.dumps(overviews.anchors(html))});")
    for executed in chapters:
        # The page's download button should give a notebook, not its MyST translation.
        download = standalone(executed.chapter, executed.download())
        nbformat.write(download, html / "_sources" / f"{executed.chapter.page}.ipynb")
    return html


def _pdf(stage: Path) -> Path:
    latex = _render(stage, "latex")
    command = [
        "latexmk",
        "-xelatex",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "bandit-book.tex",
    ]
    done = subprocess.run(command, cwd=latex, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise BookError(f"TeX failed:\n{done.stdout[-3000:]}")
    log = (latex / "bandit-book.log").read_text("utf-8", errors="replace")
    if missing := set(re.findall(r"Missing character: There is no (\S+)", log)):
        print(f"TeX's fonts lack {' '.join(sorted(missing))}, so the PDF leaves these out.")
    return latex / "bandit-book.pdf"


def _render(stage: Path, builder: str) -> Path:
    # Always from a clean folder: Sphinx repeats no warning for a page that it has seen.
    launcher = "import gc; gc.set_threshold(100_000); import jupyter_book.cli.main as m; m.main()"
    # With -P, the API's page describes this library, and not a copy in the current folder.
    command = [sys.executable, "-P", "-X", "utf8", "-c", launcher, "build", str(stage)]
    done = subprocess.run(
        [*command, "--builder", builder, "--warningiserror", "--keep-going", "--quiet"],
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise BookError(f"the pages did not render:\n{ANSI_COLOUR.sub('', done.stderr)}")
    return stage / "_build" / builder
