"""Executes the whole book, several chapters at a time, and checks its claims."""

import hashlib
from collections import Counter
from pathlib import Path
from typing import Any

import joblib
import nbformat

from bandit_book import outputs, software
from bandit_book.notebooks import execution, kernel
from bandit_book.notebooks.book import Book, Chapter
from bandit_book.notebooks.execution import Executed
from bandit_book.site import evidence
from bandit_book.stopping import BookError
from bandit_engine.results import drafts
from bandit_lib.report.text import RECORD

#: A kernel takes about 0.5 GB, and the long simulations use every core anyway.
MOST_KERNELS = 4


def execute_all(book: Book, quick: bool) -> list[Executed]:
    """Every chapter, executed unless nothing that it depends on has changed."""
    cache = book.output / ("executed-quick" if quick else "executed")
    outputs.require_writable(cache)
    made_with = f"{software.versions()}{_source_digest()}"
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
        execution.print_claims(executed.claims)

    chapters = [done[chapter] for chapter in book.chapters]
    claims = [claim for executed in chapters for claim in executed.claims]
    execution.require_expected(claims, allow_undecided=quick)
    _require_distinct("claim", claims)
    _require_distinct("figure", [figure for executed in chapters for figure in executed.figures])
    for executed in chapters:
        if lost := {figure["id"] for figure in executed.figures} - {*executed.chapter.figure_ids}:
            raise BookError(f'{lost.pop()} must be written out, as in report.figure(fig, "ID", …)')
    print(f"{len(claims)} claims: {evidence.tally(claims)}. No verdict is a surprise.")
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


def _require_distinct(kind: str, items: list[dict[str, Any]]) -> None:
    for id, count in Counter(item["id"] for item in items).items():
        if count > 1:
            raise BookError(f"the {kind} id {id!r} is used {count} times")


def _source_digest() -> str:
    """Of the library and the command."""
    paths = sorted(
        path
        for folder in (*kernel.PACKAGES.values(), Path(__file__).parents[1])
        for path in folder.rglob("*.py")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
