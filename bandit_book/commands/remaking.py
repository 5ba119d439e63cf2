"""The commands that run one chapter or notebook and write what it made: `run` and `figure`."""

from collections import Counter
from pathlib import Path
from typing import Any

import nbformat

from bandit_book import outputs
from bandit_book.figures import provenance
from bandit_book.notebooks import execution
from bandit_book.notebooks.book import Chapter
from bandit_book.site.standalone import standalone
from bandit_book.stopping import BookError
from bandit_engine.results import drafts
from bandit_lib.report import fitting


def run(chapter: Chapter, parameters: dict[str, Any], folder: Path) -> None:
    """Execute one chapter into `folder`. With changed parameters, `undecided` is no failure."""
    outputs.require_writable(folder, chapter.path.name, *_names(*chapter.figure_ids))
    executed = execution.execute(chapter, parameters)
    notebook = executed.download()
    if not executed.source:  # A reader's own notebook stays as it was written.
        notebook = standalone(chapter, notebook)
    files = {chapter.path.name: f"{nbformat.writes(notebook)}\n".encode()}
    for made in reversed(executed.figures):
        files |= provenance.files(made)
    drafts.write(folder, files)
    print(f"{chapter.name} ran in {executed.seconds:.0f} s")
    execution.print_claims(executed.claims)
    print(f"The notebook and its figures are in {folder}")
    _print_credit(executed)
    _require_distinct(executed)
    execution.require_expected(executed.claims, allow_undecided=bool(parameters))


def figure(
    chapter: Chapter,
    id: str | None,
    parameters: dict[str, Any],
    folder: Path,
    size: str | None = None,
    frames: bool = False,
) -> None:
    """Write one figure or, without an `id`, all that the notebook draws."""
    size, ids = _checked(size), [id] if id else chapter.figure_ids
    outputs.require_writable(folder, *_names(*(provenance.stem(each, size) for each in ids)))
    executed = execution.execute(chapter, parameters, frames=frames, size=(size, id))
    chosen = _drawn(executed, id)
    if frames and not any(map(provenance.frames, chosen)):
        raise BookError(f"{id or chapter.name} has no slider, so no frames. Leave out --frames.")
    files: dict[str, bytes] = {}
    for made in chosen:
        if size and not made["fits"]:
            raise BookError(f"{made['id']} does not fit in the size {size}. Give a larger one.")
        files |= provenance.files(made) | (_frames(made) if frames else {})
    outputs.require_writable(folder, *files)
    drafts.write(folder, files)
    print(*(f"Wrote {folder / name}" for name in files), sep="\n")
    _print_credit(executed)


def remake(
    chapter: Chapter,
    id: str,
    parameters: dict[str, Any],
    frames: bool = False,
    size: str | None = None,
) -> provenance.Figure:
    executed = execution.execute(chapter, parameters, frames=frames, size=(_checked(size), id))
    return _drawn(executed, id)[0]


def _checked(size: str | None) -> str | None:
    try:
        return None if size is None else fitting.parse(size)
    except ValueError as error:
        raise BookError(str(error)) from None


def _frames(figure: provenance.Figure) -> dict[str, bytes]:
    """The pictures of every frame, numbered from 0 with leading zeros, so that they sort."""
    count, stem = len(provenance.frames(figure)), provenance.stem(figure["id"], figure.get("size"))
    return {
        f"{stem}_frame-{frame:0{max(2, len(str(count - 1)))}}{Path(name).suffix}": content
        for frame in range(count)
        for name, content in provenance.files(figure, frame).items()
    }


def _drawn(executed: execution.Executed, id: str | None) -> list[provenance.Figure]:
    _require_distinct(executed, id)
    if chosen := [made for made in executed.figures if id in (None, made["id"])]:
        return chosen
    others = ", ".join(made["id"] for made in executed.figures) or "nothing with report.figure"
    raise BookError(
        f"{executed.chapter.name} did not draw {id or 'a figure'} with these parameters. "
        f"It drew {others}."
    )


def _require_distinct(executed: execution.Executed, only: str | None = None) -> None:
    for id, count in Counter(made["id"] for made in executed.figures).items():
        if count > 1 and only in (None, id):
            raise BookError(f"{executed.chapter.name} has {count} figures with the one id {id}")


def _print_credit(executed: execution.Executed) -> None:
    if (source := executed.source) and executed.figures:
        unknown = """none. Add "authors": [{"name": "Your Name"}] to the notebook's metadata."""
        print(f"Author: {source['author'] or unknown}")
        caveat = source["caveat"] and f", as {source['caveat']}"
        print(f"Commit: {source['commit'] or 'none'}{caveat}")


def _names(*ids: str) -> list[str]:
    return [f"{id}.{ending}" for id in ids for ending in provenance.ENDINGS]
