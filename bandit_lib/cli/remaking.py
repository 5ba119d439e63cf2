"""The commands that run one chapter: `run`, `figure` and `verify`."""

from pathlib import Path
from typing import Any

import nbformat

from bandit_lib.cli import execution, provenance
from bandit_lib.cli.book import Book, BookError, Chapter


def run(chapter: Chapter, parameters: dict[str, Any], folder: Path) -> None:
    """Execute one chapter into `folder`. With changed parameters, `undecided` is no failure."""
    executed = execution.execute(chapter, parameters)
    folder.mkdir(parents=True, exist_ok=True)
    for figure in executed.figures:
        provenance.write(figure, folder)
    nbformat.write(executed.download(), folder / chapter.path.name)
    print(f"{chapter.name} ran in {executed.seconds:.0f} s")
    execution.print_claims(executed.claims)
    print(f"The notebook and its figures are in {folder}")
    execution.require_expected(executed.claims, allow_undecided=bool(parameters))


def remake(chapter: Chapter, id: str, parameters: dict[str, Any]) -> provenance.Figure:
    for figure in execution.execute(chapter, parameters).figures:
        if figure["id"] == id:
            return figure
    raise BookError(f"{chapter.name} did not draw {id} with these parameters")


def verify(path: Path) -> None:
    """Make again the figure that a download records, and compare the numbers.

    The record is only data: it names a chapter that came with the library, and gives numbers.
    """
    record, own_numbers = provenance.read(path)
    chapter = Book.installed().chapter_of(record["figure"])
    if record["chapter"] != chapter.name:
        raise BookError(f"{record['figure']} is in {chapter.name}, not in {record['chapter']!r}")
    parameters = chapter.parse((name, repr(value)) for name, value in record["parameters"].items())
    if record.get("seed") != parameters.get("seed"):
        raise BookError(f"{path} records two different seeds, so it has been edited")
    settings = ", ".join(f"{name} = {value}" for name, value in parameters.items())
    print(f"Running {chapter.name} with {settings}", flush=True)

    figure = remake(chapter, record["figure"], parameters)
    now = provenance.record(figure)
    then, here = ((made.get("version"), made.get("commit")) for made in (record, now))
    if then != here:
        print(f"The file is from version and commit {then!r}, and this library is {here!r}.")
    if {record["numbers"], own_numbers or record["numbers"]} != {now["numbers"]}:
        edited = " Its rows have been edited." if record["numbers"] == now["numbers"] else ""
        raise BookError(f"the numbers in {path} do not match those of the new run.{edited}")
    print(f"The numbers match: {len(figure['rows']):,} points of {figure['id']}.")
    if own_numbers is None:
        # The record vouches for the numbers that were drawn, not for later edits to the picture.
        same = provenance.files(figure, record)[path.suffix.lower()[1:]] == path.read_bytes()
        print(
            "The picture is identical too."
            if same
            else "The picture is not identical: it was edited, or drawn by other package versions."
        )
