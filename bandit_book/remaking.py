"""The commands that run one chapter and write what it made: `run` and `figure`."""

from pathlib import Path
from typing import Any

import nbformat

from bandit_book import execution, outputs, provenance
from bandit_book.book import Chapter
from bandit_book.stopping import BookError


def run(chapter: Chapter, parameters: dict[str, Any], folder: Path) -> None:
    """Execute one chapter into `folder`. With changed parameters, `undecided` is no failure."""
    outputs.require_writable(folder, chapter.path.name, *_names(*chapter.figure_ids))
    executed = execution.execute(chapter, parameters)
    files = {chapter.path.name: f"{nbformat.writes(executed.download())}\n".encode()}
    for made in executed.figures:
        files |= provenance.files(made)
    outputs.write(folder, files)
    print(f"{chapter.name} ran in {executed.seconds:.0f} s")
    execution.print_claims(executed.claims)
    print(f"The notebook and its figures are in {folder}")
    execution.require_expected(executed.claims, allow_undecided=bool(parameters))


def figure(chapter: Chapter, id: str, parameters: dict[str, Any], folder: Path) -> None:
    outputs.require_writable(folder, *_names(id))
    outputs.write(folder, provenance.files(remake(chapter, id, parameters)))
    print(*(f"Wrote {folder / name}" for name in _names(id)), sep="\n")


def remake(
    chapter: Chapter, id: str, parameters: dict[str, Any], frames: bool = False
) -> provenance.Figure:
    for made in execution.execute(chapter, parameters, frames=frames).figures:
        if made["id"] == id:
            return made
    raise BookError(f"{chapter.name} did not draw {id} with these parameters")


def _names(*ids: str) -> list[str]:
    return [f"{id}.{ending}" for id in ids for ending in provenance.ENDINGS]
