"""`bandit-book run`: one chapter or notebook, with its outputs and figures."""

import argparse

import nbformat

from bandit_book.figures import provenance
from bandit_book.notebooks import execution, own
from bandit_book.notebooks.book import Book
from bandit_book.site.standalone import standalone
from bandit_book.stopping import require_writable
from bandit_engine.results import drafts


def main(options: argparse.Namespace) -> None:
    chapter = own.named(options.chapter)
    parameters = chapter.parse(options.parameter)
    folder = Book.find().output / "runs" / chapter.name
    require_writable(folder)
    executed = execution.execute(chapter, parameters)
    notebook = executed.download()
    if not executed.source:  # A reader's own notebook stays as it was written.
        notebook = standalone(chapter, notebook)
    files = {chapter.path.name: f"{nbformat.writes(notebook)}\n".encode()}
    for figure in reversed(executed.figures):
        files |= provenance.files(figure)
    drafts.write(folder, files)
    print(f"{chapter.name} ran in {executed.seconds:.0f} s")
    executed.print_claims()
    print(f"The notebook and its figures are in {folder}")
    executed.print_credit()
    execution.require_distinct("figure", executed.figures)
    execution.require_expected(executed.claims, allow_undecided=bool(parameters))
