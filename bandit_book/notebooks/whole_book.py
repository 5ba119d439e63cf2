"""Executes the whole book, several chapters at a time, and checks its claims."""

import hashlib
from pathlib import Path
from typing import Any

import joblib
import nbformat

from bandit_book.figures import provenance
from bandit_book.notebooks import execution, kernel
from bandit_book.notebooks.book import Book, Chapter
from bandit_book.notebooks.execution import Executed
from bandit_book.stopping import BookError, require_writable
from bandit_engine.results import drafts
from bandit_lib.report.text import RECORD

#: A kernel takes about 0.5 GB, and the long simulations use every core anyway.
MOST_KERNELS = 4


def execute_all(book: Book, quick: bool) -> list[Executed]:
    """Every chapter, executed unless nothing that it depends on has changed."""
    cache = book.output / ("executed-quick" if quick else "executed")
    require_writable(cache)
    sources = sorted(
        path for name in kernel.PACKAGES for path in kernel.ROOT.glob(f"{name}/**/*.py")
    )
    made_with = f"{provenance.versions()}{[*map(kernel.digest, sources)]}"
    done, jobs = {}, []
    for chapter in book.chapters:
        parameters = chapter.quick if quick else {}
        key = hashlib.sha256(f"{made_with}{parameters}".encode() + chapter.path.read_bytes())
        if stored := _stored(chapter, cache, key.hexdigest()):
            print(f"{chapter.name} is unchanged")
            done[chapter] = stored
        else:
            jobs.append(joblib.delayed(_execute)(chapter, parameters, cache, key.hexdigest()))
    kernels = max(1, min(len(jobs), joblib.cpu_count(), MOST_KERNELS))
    for executed in joblib.Parallel(kernels, return_as="generator_unordered", batch_size=1)(jobs):
        done[executed.chapter] = executed
        print(f"[{len(done)}/{len(book.chapters)}] {executed.chapter.name}", end=" ")
        print(f"ran in {executed.seconds:.0f} s")
        executed.print_claims()

    chapters = [done[chapter] for chapter in book.chapters]
    claims = [claim for executed in chapters for claim in executed.claims]
    execution.require_expected(claims, allow_undecided=quick)
    execution.require_distinct("claim", claims)
    execution.require_distinct(
        "figure", [figure for executed in chapters for figure in executed.figures]
    )
    for executed in chapters:
        if lost := {figure["id"] for figure in executed.figures} - {*executed.chapter.figure_ids}:
            raise BookError(f'{lost.pop()} must be written out, as in report.figure(fig, "ID", …)')
    print(f"{len(claims)} claims: {execution.tally(claims)}. No verdict is a surprise.")
    return chapters


def _stored(chapter: Chapter, cache: Path, key: str) -> Executed | None:
    if (path := cache / chapter.path.name).exists():
        notebook = nbformat.read(path, as_version=4)
        stored = Executed(chapter, notebook)
        if notebook.metadata.get(RECORD, {}).get("key") == key and stored.inputs_are_unchanged():
            return stored
    return None


def _execute(chapter: Chapter, parameters: dict[str, Any], cache: Path, key: str) -> Executed:
    executed = execution.execute(chapter, parameters, bar=False, frames=True)
    executed.notebook.metadata[RECORD]["key"] = key
    drafts.write(cache, {chapter.path.name: nbformat.writes(executed.notebook).encode()})
    return executed
