"""`bandit-book verify`: compares a download with the same figure from a new run.

The record is only data: it names a chapter that came with the library, and gives it numbers.
Any other notebook runs only if the user names it.
"""

import argparse
import re
from pathlib import Path
from typing import Any

import oslex

from bandit_book.commit import commit
from bandit_book.figures import fitting, pictures, provenance, tables
from bandit_book.figures.provenance import Figure
from bandit_book.notebooks import execution, own
from bandit_book.notebooks.book import Book, Chapter, in_words
from bandit_book.notebooks.own import Checkout, OwnNotebook
from bandit_book.stopping import BookError
from bandit_engine.results.plotted import SCALES
from bandit_lib import __version__

Record = dict[str, Any]


class Revised(BookError):
    """The file is from before a correction, so a new run says nothing about it."""

    status = 3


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
        _require_no_later_revision(path, record, figure, notebook)
        forms = figure["earlier"] if _has_earlier_rows(record) else [figure]
        check = _check_rows if path.suffix.lower() == ".csv" else _check_picture
        print(check(path, record, content, figure, forms) + _gaps(path, forms[0], figure))
    except Revised:
        raise
    except BookError as error:
        causes = differences and f"\nIf the file is as it was made, the cause may be:{differences}"
        raise BookError(f"{error}{causes}") from None
    print("Not checked: the version, commit and packages in the record, which no run can confirm.")
    if "author" in record:
        print(f"Nor is its author, {record['author']!r:.200}.")
    if differences:
        print(f"By the record, these differ:{differences}")


def _has_earlier_rows(record: Record) -> bool:
    return record.get("format", 1) < provenance.BOOKS


def _remake(path: Path, record: Record, notebook: Chapter | None) -> Figure:
    chapter = notebook or Book.installed().chapter_of(record["figure"])
    given, defaults = record["parameters"], chapter.defaults
    if isinstance(chapter, OwnNotebook):
        # Its constants need not be numbers, if they are unchanged.
        given = {k: v for k, v in given.items() if k not in defaults or v != defaults[k]}
    elif record["version"] != __version__:
        # A figure that moves to another chapter takes along only the parameters that it needs.
        if unused := sorted(given.keys() - defaults.keys()):
            print(f"Not checked, as {chapter.name} has no such parameters: {unused!r:.200}")
        given = {k: v for k, v in given.items() if k in defaults}
    elif not notebook and record["chapter"] != chapter.name:
        raise BookError(f"{record['figure']} is in {chapter.name}, not in {record['chapter']!r}")
    parameters = chapter.parse((name, repr(value)) for name, value in given.items())
    if record["seed"] != record["parameters"].get("seed"):
        raise BookError(f"{path} records two different seeds, so it has been edited")
    settings = in_words(defaults | parameters) or "no parameters"
    print(f"Running {chapter.name} with {settings}", flush=True)
    id, frames = record["figure"], record.get("frame") is not None
    size, earlier = fitting.parse(record.get("size")), _has_earlier_rows(record)
    executed = execution.execute(
        chapter, parameters, frames=frames, size=size, only=id, afresh=True, earlier=earlier
    )
    return executed.drawn(id)[0]


def _require_no_later_revision(
    path: Path, record: Record, figure: Figure, notebook: Chapter | None
) -> None:
    """The record lists the revisions that it had. So a reader's versions need not be ours."""
    had = record.get("revised", [])
    reasons = [f"  {key}: {why}" for key, why in figure["revised"].items() if key not in had]
    if not reasons:
        return
    lines = [f"{figure['id']} was revised after {path} was made:", *reasons]
    verify = f"bandit-book verify {oslex.quote(path.absolute())}"
    if "notebook" in record and notebook:
        file, where = notebook.path.resolve(), "in the notebook's repository"
        steps = [f"{verify} {oslex.quote(file.relative_to(Checkout(file.parent).root))}"]
    else:
        where = "in a clone of the book, in a new environment"
        steps = ["pip install -r requirements.txt .", verify]
    # The record is a stranger's text, so only a hash goes from it into a command.
    if found := re.fullmatch(r"([0-9a-f]{7,64})(-dirty)?", record["commit"] or ""):
        lines.append(f"To check it at its own commit, run this {where}:")
        folder = f"../at-{found[1][:7]}"
        steps = [f"git worktree add {folder} {found[1]}", f"cd {folder}", *steps]
    else:
        lines.append(f"It records no commit. Go back to before the revision {where}, and run:")
    lines += [f"  {step}" for step in steps]
    if found and found[2]:
        lines.append("It was made with edits that are in no commit, so it may fail even there.")
    raise Revised("\n".join(lines))


def _gaps(path: Path, form: Figure, figure: Figure) -> str:
    """A warning of what is drawn, and is not in this `form`. It fails if that is everything."""
    rows = [row for row in form["rows"] if row.keys() & SCALES]
    lost = [row for row in form["rows"] if "omitted" in row]
    line = "\nDrawn, but omitted from the CSV: {omitted} ({panel}, {series})."
    warning = "".join(map(line.format_map, lost))
    if form["rows"] != figure["rows"]:
        warning += "\nIts numbers are in an old format, which lacks some of what is drawn."
    if lost:  # The places of a pie's labels, say, are no check of the pie.
        rows = [row for row in rows if not row["series"].startswith(("text: ", "ticks"))]
    if not rows:
        raise BookError(f"{path} cannot be verified, as it has no numbers.{warning}")
    return warning


def _check_rows(path: Path, record: Record, rows: Any, figure: Figure, forms: list[Figure]) -> str:
    if record.get("frame") is not None:
        raise BookError(f"{path} records a frame, as only a picture does, so it has been edited")
    faults = []
    for form in forms:
        try:
            in_order = tables.match(rows, form)
        except tables.Mismatch as fault:
            faults.append(fault)
            continue
        if record["numbers"] != tables.fingerprint(in_order):
            _check_digest(path, record, forms)
        count = sum("omitted" not in row for row in rows)
        return f"The numbers match: {count:,} points of {figure['id']}, with their labels."
    same_run = record["numbers"] == tables.fingerprint(forms[0]["rows"])
    edited = " Its rows have been edited." if same_run else ""
    raise BookError(
        f"the numbers in {path} do not match those of the new run: {faults[0]}.{edited}"
    )


def _check_picture(
    path: Path, record: Record, picture: Any, figure: Figure, forms: list[Figure]
) -> str:
    ending, name, drawn = path.suffix.lower()[1:], figure["id"], figure["files"]
    if (frame := record.get("frame")) is not None:
        if frame not in range(len(figure["frames"])):
            raise BookError(f"{name} has no frame {frame}")
        name += f" at {figure['slider']['name']} = {figure['slider']['values'][frame]}"
        drawn = figure["frames"][frame]
    try:
        new = provenance.stamped(drawn, ending, "-", figure.get("zoom"))
        pictures.compare(picture, pictures.read(ending, new)[1])
    except tables.Mismatch as fault:
        raise BookError(f"the picture in {path} does not match the new one: {fault}.") from None
    _check_digest(path, record, forms)
    return f"The picture and its numbers match: {name}."


def _check_digest(path: Path, record: Record, forms: list[Figure]) -> None:
    if not any(tables.could_give(form["rows"], record["numbers"]) for form in forms):
        raise BookError(f"the numbers that {path} records do not match those of the new run.")


def _differences(record: Record, notebook: Chapter | None) -> list[str]:
    """A line for each version or commit that the record has, and this installation does not."""
    then = {"bandit-book": record["version"], "commit": record["commit"]}
    here = {"bandit-book": __version__, "commit": commit()}
    if "notebook" in record and isinstance(notebook, OwnNotebook):
        then |= {"library's commit": record["library_commit"], "notebook's code": record["code"]}
        here |= {"library's commit": commit(), "notebook's code": notebook.digest}
        path = notebook.path.resolve()
        here["commit"] = Checkout(path.parent).commit([path])[0]
    if "packages" in record:
        then, here = record["packages"] | then, here | provenance.versions()
    lines = [
        f"{name}{' (it draws the pictures)' * (name in provenance.DRAWING)}: "
        f"{then.get(name)!r:.60} in the file, {here[name]!r:.60} here"
        for name in here
        if then.get(name) != here[name]
    ]
    if "packages" not in record:
        lines.append("packages: unknown, as the record is in format 1")
    if record.get("edited") and not notebook:
        lines.insert(0, "the notebook: an edited one made the file, and verify runs the book's own")
    return lines
