"""`bandit-book verify`: compares a download with the same figure from a new run.

The record is only data: it names a chapter that came with the library, and gives it numbers.
Any other notebook runs only if the user names it.
"""

import argparse
from pathlib import Path
from typing import Any

import oslex

from bandit_book import software
from bandit_book.commit import commit
from bandit_book.figures import fitting, pictures, provenance, tables
from bandit_book.figures.provenance import Figure
from bandit_book.notebooks import authorship, execution, own
from bandit_book.notebooks.book import Book, Chapter, in_words
from bandit_book.notebooks.own import OwnNotebook
from bandit_book.stopping import BookError
from bandit_lib import __version__

Record = dict[str, Any]


def main(options: argparse.Namespace) -> None:
    path, notebook = Path(options.file), own.at(options.notebook) if options.notebook else None
    record, content = provenance.read(path)
    if "notebook" in record and notebook is None:
        raise BookError(
            f"{path} is not from the book, and verify runs no notebook that a file points to. "
            f"Its record names {record['notebook']!r:.100}. If you trust that notebook, pass its "
            f"path:\n  bandit-book verify {oslex.quote(path)} NOTEBOOK.ipynb"
        )
    differences = "".join(f"\n  {line}" for line in _differences(record, notebook))
    try:
        figure = _remake(path, record, notebook)
        if path.suffix.lower() == ".csv":
            print(_check_rows(path, record, content, figure))
        else:
            print(_check_picture(path, record, content, figure))
    except BookError as error:
        causes = differences and f"\nIf the file is as it was made, the cause may be:{differences}"
        raise BookError(f"{error}{causes}") from None
    print("Not checked: the version, commit and packages in the record, which no run can confirm.")
    if "author" in record:
        print(f"Nor is its author, {record['author']!r:.200}.")
    if differences:
        print(f"By the record, these differ:{differences}")


def _remake(path: Path, record: Record, notebook: Chapter | None) -> Figure:
    chapter = notebook or Book.installed().chapter_of(record["figure"])
    if not notebook and record["chapter"] != chapter.name:
        raise BookError(f"{record['figure']} is in {chapter.name}, not in {record['chapter']!r}")
    given = record["parameters"]
    if isinstance(chapter, OwnNotebook):
        # Its constants need not be numbers, if they are unchanged.
        defaults = chapter.defaults
        given = {k: v for k, v in given.items() if k not in defaults or v != defaults[k]}
    parameters = chapter.parse((name, repr(value)) for name, value in given.items())
    if record["seed"] != record["parameters"].get("seed"):
        raise BookError(f"{path} records two different seeds, so it has been edited")
    settings = in_words(chapter.defaults | parameters) or "no parameters"
    print(f"Running {chapter.name} with {settings}", flush=True)
    id, frames = record["figure"], record.get("frame") is not None
    size = fitting.parse(record.get("size"))
    return execution.execute(chapter, parameters, frames=frames, size=size, only=id).drawn(id)[0]


def _check_rows(path: Path, record: Record, rows: list[tables.Row], figure: Figure) -> str:
    if record.get("frame") is not None:
        raise BookError(f"{path} records a frame, as only a picture does, so it has been edited")
    faults = []
    for numbers in (figure, figure["as_drawn"]):
        try:
            in_order = tables.match(rows, numbers)
        except tables.Mismatch as fault:
            faults.append(fault)
            continue
        if record["numbers"] != tables.fingerprint(in_order):
            _check_digest(path, record, figure)
        return f"The numbers match: {len(rows):,} points of {figure['id']}, with their labels."
    same_run = record["numbers"] == tables.fingerprint(figure["rows"])
    edited = " Its rows have been edited." if same_run else ""
    raise BookError(
        f"the numbers in {path} do not match those of the new run: {faults[0]}.{edited}"
    )


def _check_picture(path: Path, record: Record, picture: Any, figure: Figure) -> str:
    ending, name, drawn = path.suffix.lower()[1:], figure["id"], figure["files"]
    if record.get("frame") is not None:
        if record["frame"] not in range(len(provenance.frames(figure))):
            raise BookError(f"{name} has no frame {record['frame']}")
        frame = provenance.frames(figure)[record["frame"]]
        name, drawn = f"{name} at {figure['slider']['name']} = {frame['value']}", frame["files"]
    try:
        new = provenance.stamped(drawn, ending, "-", figure.get("zoom"))
        pictures.compare(picture, pictures.read(ending, new)[1])
    except tables.Mismatch as fault:
        raise BookError(f"the picture in {path} does not match the new one: {fault}.") from None
    _check_digest(path, record, figure)
    return f"The picture and its numbers match: {name}."


def _check_digest(path: Path, record: Record, figure: Figure) -> None:
    both = (figure, figure["as_drawn"])
    if not any(tables.could_give(each["rows"], record["numbers"]) for each in both):
        raise BookError(f"the numbers that {path} records do not match those of the new run.")


def _differences(record: Record, notebook: Chapter | None) -> list[str]:
    """A line for each version or commit that the record has, and this installation does not."""
    then = {"bandit-book": record["version"], "commit": record["commit"]}
    here = {"bandit-book": __version__, "commit": commit()}
    if "notebook" in record and isinstance(notebook, OwnNotebook):
        then |= {"library's commit": record["library_commit"], "notebook's code": record["code"]}
        here |= {"library's commit": commit(), "notebook's code": notebook.digest}
        path = notebook.path.resolve()
        here["commit"] = authorship.Checkout(path.parent).commit([path])[0]
    if "packages" in record:
        then, here = record["packages"] | then, here | software.versions()
    lines = [
        f"{name}{' (it draws the pictures)' * (name in software.DRAWING)}: "
        f"{then.get(name)!r:.60} in the file, {here[name]!r:.60} here"
        for name in here
        if then.get(name) != here[name]
    ]
    if "packages" not in record:
        lines.append("packages: unknown, as the record is in format 1")
    if record.get("edited") and not notebook:
        lines.insert(0, "the notebook: an edited one made the file, and verify runs the book's own")
    return lines
