"""Executes a chapter with papermill, and reads its claims and figures from the outputs."""

import copy
import json
import logging
import os
import re
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from traitlets.config import Config

from bandit_book.commit import commit
from bandit_book.notebooks import kernel
from bandit_book.notebooks.book import Chapter, in_words
from bandit_book.notebooks.own import Checkout, OwnNotebook
from bandit_book.stopping import BookError
from bandit_lib.report.claims import summary, surprises
from bandit_lib.report.text import RECORD

ANSI_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
#: In bytes. macOS allows 103, and Jupyter adds a number.
LONGEST_SOCKET_PATH = 100


@dataclass(frozen=True)
class Executed:
    """A chapter with its outputs, and what its calls to `report` left in them for the build."""

    chapter: Chapter
    notebook: NotebookNode

    @property
    def seconds(self) -> float:
        return self.notebook.metadata[RECORD]["seconds"]

    @property
    def source(self) -> dict[str, Any] | None:
        """For a reader's own notebook: whose it is, and which version of it ran."""
        return self.notebook.metadata[RECORD].get("source")

    @property
    def claims(self) -> list[dict[str, Any]]:
        shown = self._records("claims")
        return [claim | {"chapter": self.chapter.name} for claims in shown for claim in claims]

    @property
    def figures(self) -> list[dict[str, Any]]:
        parameters = self.notebook.metadata[RECORD]["parameters"]
        origin: dict[str, Any] = {
            "chapter": self.chapter.name,
            "parameters": dict(sorted(parameters.items())),
        }
        origin["edited"] = self.chapter.edited
        if self.source:
            origin["source"] = self.source
        return [figure | origin for figure in self._records("figure")]

    def drawn(self, id: str | None) -> list[dict[str, Any]]:
        """The figure with this id, or all figures if it is None. There must be at least one."""
        if chosen := [figure for figure in self.figures if id in (None, figure["id"])]:
            require_distinct("figure", chosen)
            return chosen
        others = ", ".join(figure["id"] for figure in self.figures) or "nothing with report.figure"
        raise BookError(
            f"{self.chapter.name} did not draw {id or 'a figure'} with these parameters. "
            f"It drew {others}."
        )

    def print_claims(self) -> None:
        for claim in self.claims:
            print(f"  {summary(claim)}", flush=True)

    def print_credit(self) -> None:
        if (source := self.source) and self.figures:
            none = """none. Add "authors": [{"name": "Your Name"}] to the notebook's metadata."""
            print(f"Author: {source['author'] or none}")
            caveat = source["caveat"] and f", as {source['caveat']}"
            print(f"Commit: {source['commit'] or 'none'}{caveat}")

    def inputs_are_unchanged(self) -> bool:
        """Whether a new run would find the same local modules and data files."""
        inputs, places = (self.notebook.metadata[RECORD][key] for key in ("inputs", "places"))
        if any(inputs.values()) and places != _places():
            return False
        return all(kernel.digest(path) == digest for path, digest in inputs.items())

    def download(self) -> NotebookNode:
        """The notebook for a reader, without the build's records."""
        notebook = copy.deepcopy(self.notebook)
        for part in (notebook, *_outputs(notebook)):
            part.get("metadata", {}).pop(RECORD, None)
        return notebook

    def _records(self, kind: str) -> list[Any]:
        found = [output.get("metadata", {}).get(RECORD, {}) for output in _outputs(self.notebook)]
        return [record[kind] for record in found if kind in record]


def _outputs(notebook: NotebookNode) -> list[NotebookNode]:
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def _places() -> list[str]:
    """The current folder and PYTHONPATH, which decide where a local file is found."""
    return [os.getcwd(), os.environ.get("PYTHONPATH", "")]


class _OwnKernel(AsyncKernelManager):
    """Starts `kernel.py` in this Python, whatever kernels the user has installed."""

    @property
    def kernel_spec(self) -> KernelSpec:
        return KernelSpec(argv=[sys.executable, "-P", kernel.__file__, "-f", "{connection_file}"])


def _channels(scratch: str) -> Config:
    """Unix sockets, where they can be had. Jupyter picks a TCP port a second before the kernel
    binds it, and meanwhile any other program can take it.
    """
    path = os.path.join(scratch, "socket")
    fits = os.name == "posix" and len(os.fsencode(path)) <= LONGEST_SOCKET_PATH
    return Config(KernelManager={"transport": "ipc", "ip": path} if fits else {})


def execute(
    chapter: Chapter,
    parameters: dict[str, Any],
    bar: bool = True,
    frames: bool = False,
    size: str | None = None,
    only: str | None = None,
    afresh: bool = False,
    earlier: bool = False,
) -> Executed:
    """Run a chapter in a new kernel. The notebook that comes back is free of timestamps.

    :param frames: also draw every frame of a slider.
    :param size: lay the figures out again at this size.
    :param only: do these for no figure but the one with this id.
    :param afresh: let no sweep reuse a stored cell.
    :param earlier: also read the figures' numbers as earlier releases did.
    """
    for noisy in ("papermill", "asyncio"):  # They log what is reported below, and Ctrl-C.
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    began = time.perf_counter()
    own = isinstance(chapter, OwnNotebook)
    checkout = Checkout(chapter.path.resolve().parent) if own else None
    folder = str(chapter.path.parent.absolute())
    settings = {"frames": frames, "size": size, "only": only, "afresh": afresh, "earlier": earlier}
    paths = {"folder": folder, "path": [os.path.abspath(entry) for entry in sys.path]}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        Path(scratch, kernel.SETTINGS).write_text(json.dumps(settings | paths))
        (log := Path(scratch, kernel.INPUTS)).touch()
        try:
            notebook = papermill.execute_notebook(
                copy.deepcopy(chapter.node),
                None,
                parameters,
                kernel_name="python3",
                language="python",
                cwd=folder if own else None,  # As in Jupyter.
                kernel_manager_class=_OwnKernel,
                config=_channels(scratch),
                progress_bar=bar and sys.stderr.isatty() and {"desc": chapter.name, "leave": False},
                extra_arguments=[scratch, "--log-level=CRITICAL"],
            )
        except papermill.PapermillExecutionError as error:
            raise BookError(_explained(error, chapter, chapter.changed(parameters))) from None
        except DeadKernelError:
            raise BookError(f"{chapter.name} was stopped before its end") from None
        inputs = dict(map(json.loads, log.read_bytes().splitlines()))
    if any(cell.metadata.papermill.status != "completed" for cell in notebook.cells):
        # Papermill takes a cell's `exit()` for success.
        raise BookError(f"{chapter.name} was stopped before its end")
    del notebook.metadata["papermill"]
    for position, cell in enumerate(notebook.cells):
        cell.id = f"cell-{position}"
        for key in ("papermill", "execution"):
            cell.metadata.pop(key, None)
    notebook.metadata[RECORD] = {
        "seconds": time.perf_counter() - began,
        "parameters": chapter.defaults | parameters,
        "inputs": inputs,
        "places": _places(),
    }
    if checkout and isinstance(chapter, OwnNotebook):
        read = [chapter.path.parent / path for path, digest in inputs.items() if digest]
        made_at, caveat = checkout.commit([chapter.path, *read])
        notebook.metadata[RECORD]["source"] = {
            "notebook": chapter.path.name,
            "code": chapter.digest,
            "author": chapter.author,
            "commit": made_at,
            "caveat": caveat,
        }
    return Executed(chapter, notebook)


def _explained(
    error: papermill.PapermillExecutionError, chapter: Chapter, changed: dict[str, Any]
) -> str:
    """The message for a failed cell: a line if the parameters are to blame, else a traceback."""
    trace = ANSI_COLOUR.sub("", "\n".join(error.traceback))
    last_frame = ANSI_COLOUR.sub("", "".join(error.traceback[-2:-1]))
    # It was raised on purpose if the marked line says so, or is in an extension such as NumPy's.
    meant = re.search(r"^-*> *\d+ +raise\b|\.pyx:\d", last_frame, re.MULTILINE)
    refusal = meant and error.ename in ("ValueError", "TypeError")
    # The book's own code works at its defaults, so there every failure comes from a change.
    untouched = not (chapter.edited or (commit() or "").endswith("-dirty"))
    if changed and (refusal or untouched or error.ename == "MemoryError"):
        kind = "" if refusal else f"{error.ename}: "
        reason = f"{kind}{error.evalue}".rstrip(": ")
        return f"{chapter.name} cannot run with {in_words(changed)}: {reason}"
    summary = f"{chapter.name} failed in cell {error.exec_count}: {error.ename}: {error.evalue}"
    return f"{trace}\n\n{summary}"


def tally(claims: list[dict[str, Any]]) -> str:
    """How many claims have each verdict, as in "3 reproduced, 1 refuted"."""
    verdicts = [claim["verdict"] for claim in claims]
    kinds = [kind for kind in ("reproduced", "refuted", "undecided") if kind in verdicts]
    return ", ".join(f"{verdicts.count(kind)} {kind}" for kind in kinds)


def require_distinct(kind: str, items: list[dict[str, Any]]) -> None:
    for id, count in Counter(item["id"] for item in items).items():
        if count > 1:
            raise BookError(f"the {kind} id {id!r} is used {count} times")


def require_expected(claims: list[dict[str, Any]], allow_undecided: bool = False) -> None:
    if lines := surprises(claims, allow_undecided):
        raise BookError("\n  ".join(["not every verdict is the expected one:", *lines]))
