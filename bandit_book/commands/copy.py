"""`bandit-book copy`: the notebooks, for a reader or a class to edit."""

import argparse
from pathlib import Path

import jinja2
import nbformat
import oslex

from bandit_book.notebooks.book import Book, Chapter
from bandit_book.site import citing
from bandit_book.site.solutions import blanked
from bandit_book.site.standalone import standalone
from bandit_book.stopping import require_writable
from bandit_lib import __version__

TEMPLATES = Path(__file__).with_suffix(".jinja")


def main(options: argparse.Namespace) -> None:
    """Copy the named chapters, or the whole book. A file that is already there is never touched."""
    book, folder, solutions = Book.installed(), options.folder, not options.no_solutions
    named = [book.chapter(name) for name in options.chapters]
    chapters = [chapter for chapter in book.chapters if chapter in named or not named]
    files = _files(book, chapters, solutions, whole=not named)
    require_writable(folder)
    written = 0
    for name, content in sorted(files.items()):
        (target := folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with target.open("xb") as file:
                written += bool(file.write(content))
        except FileExistsError:
            if target.read_bytes() != content:
                print(f"Kept {target}, which differs from the book's.")
    print(f"Wrote {written} files. Open them with: jupyter lab {oslex.quote(folder)}")
    if not solutions and (answered := _with_solutions(folder)):
        print(f"Before you hand it out: these still hold solutions: {', '.join(answered)}")


def _files(book: Book, chapters: list[Chapter], solutions: bool, whole: bool) -> dict[str, bytes]:
    """What the copy holds. Chosen chapters get a front page and contents of their own."""
    files = {}
    for source in [book.root / "_config.yml", book.root / "_toc.yml", *book.root.glob("book/**/*")]:
        name = source.relative_to(book.root).as_posix()
        wanted = source.suffix != ".ipynb" and (whole or source.suffix != ".md")
        if wanted and source.is_file() and "/." not in name:
            files[name] = source.read_bytes()
    beside = {chapter.page for chapter in chapters}
    beside |= {name[len("book/") : -len(".md")] for name in files if name.endswith(".md")}
    for chapter in chapters:
        notebook = standalone(chapter, chapter.node if solutions else blanked(chapter.node), beside)
        files[f"book/{chapter.page}.ipynb"] = f"{nbformat.writes(notebook)}\n".encode()
    given = {"citing": citing, "version": __version__, "chapters": chapters, "solutions": solutions}
    macros = jinja2.Template(TEMPLATES.read_text("utf-8"), trim_blocks=True).make_module(given)
    own = {"README.md": "readme"} | ({} if whole else {"_toc.yml": "toc", "book/index.md": "index"})
    return files | {name: getattr(macros, macro)().encode() for name, macro in own.items()}


def _with_solutions(folder: Path) -> list[str]:
    """The notebooks that hold solutions, as those from an earlier copy or build may."""
    paths = [*folder.glob("book/**/*.ipynb"), *folder.glob("_build/**/*.ipynb")]
    return [str(path) for path in sorted(paths) if b'"solution"' in path.read_bytes()]
