"""`bandit-book figure`: the files of one figure, or of all that a chapter or notebook draws."""

import argparse

from bandit_book.figures import fitting, provenance
from bandit_book.notebooks import execution, own
from bandit_book.notebooks.book import Book
from bandit_book.stopping import BookError, require_writable
from bandit_engine.results import drafts


def main(options: argparse.Namespace) -> None:
    book, id = Book.find(), options.id
    if options.notebook:
        chapter = own.at(options.notebook)
    elif own.is_path(id) or id in [chapter.name for chapter in book.chapters]:
        chapter, id = own.named(id), None
    else:
        chapter = book.chapter_of(id)
    parameters, size = chapter.parse(options.parameter), fitting.parse(options.size)
    folder = options.output or book.output / "figures"
    require_writable(folder)
    executed = execution.execute(chapter, parameters, frames=options.frames, size=size, only=id)
    chosen = executed.drawn(id)
    if options.frames and not any("slider" in figure for figure in chosen):
        raise BookError(f"{id or chapter.name} has no slider, so no frames. Leave out --frames.")
    files: dict[str, bytes] = {}
    for figure in chosen:
        if size and not figure["fits"]:
            raise BookError(f"{figure['id']} does not fit in the size {size}. Give a larger one.")
        files |= provenance.files(figure)
        for frame in range(count := len(figure.get("frames", []))):
            number = str(frame).zfill(max(2, len(str(count - 1))))  # So that the names sort.
            files |= provenance.files(figure, frame, f"_frame-{number}")
    drafts.write(folder, files)
    print(*(f"Wrote {folder / name}" for name in files), sep="\n")
    executed.print_credit()
