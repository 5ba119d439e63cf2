"""Executes a chapter with papermill, and reads its claims and figures from the outputs."""

import copy
import logging
import os
import re
import sys
import time
from dataclasses import dataclass
from typing import Any

import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from bandit_lib.cli.book import BookError, Chapter
from bandit_lib.report.text import RECORD

ANSI_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class Executed:
    """A chapter with its outputs, and what its calls to `report` left in them for the build."""

    chapter: Chapter
    notebook: NotebookNode

    @property
    def seconds(self) -> float:
        return self.notebook.metadata[RECORD]["seconds"]

    @property
    def claims(self) -> list[dict[str, Any]]:
        shown = self._records("claims")
        return [claim | {"chapter": self.chapter.name} for claims in shown for claim in claims]

    @property
    def figures(self) -> list[dict[str, Any]]:
        parameters = self.notebook.metadata[RECORD]["parameters"]
        origin = {"chapter": self.chapter.name, "parameters": dict(sorted(parameters.items()))}
        return [figure | origin for figure in self._records("figure")]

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


def execute(chapter: Chapter, parameters: dict[str, Any], bar: bool = True) -> Executed:
    """Run a chapter in a new kernel. The notebook that comes back is free of timestamps."""
    # A bar drawn inside the kernel would end up on the page. Papermill draws its own, outside.
    os.environ["TQDM_DISABLE"] = "1"
    for noisy in ("papermill", "asyncio"):  # They log what is reported below, and Ctrl-C.
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    began = time.perf_counter()
    try:
        notebook = papermill.execute_notebook(
            chapter.path,
            None,
            parameters,
            kernel_name="python3",
            progress_bar=bar and sys.stderr.isatty() and {"desc": chapter.name, "leave": False},
            extra_arguments=["--log-level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        trace = ANSI_COLOUR.sub("", "\n".join(error.traceback))
        summary = f"{chapter.name} failed in cell {error.exec_count}: {error.ename}: {error.evalue}"
        raise BookError(f"{trace}\n\n{summary}") from None
    except DeadKernelError:
        raise BookError(f"{chapter.name} was stopped before its end") from None
    if any(cell.metadata.papermill.status != "completed" for cell in notebook.cells):
        # Papermill takes a cell's `exit()` for success.
        raise BookError(f"{chapter.name} was stopped before its end")
    del notebook.metadata["papermill"]
    for position, cell in enumerate(notebook.cells):
        cell.id = f"cell-{position}"
        for key in ("papermill", "execution"):
            cell.metadata.pop(key, None)
    seconds = time.perf_counter() - began
    notebook.metadata[RECORD] = {"seconds": seconds, "parameters": chapter.defaults | parameters}
    return Executed(chapter, notebook)


def print_claims(claims: list[dict[str, Any]]) -> None:
    for claim in claims:
        note = "" if claim["verdict"] == claim["expected"] else f" (expected {claim['expected']})"
        line = (
            f"  {claim['verdict']:11}{claim['id']}: measured {claim['measured']}, "
            f"predicted {claim['predicted']}{note}"
        )
        print(line, flush=True)


def require_expected(claims: list[dict[str, Any]], allow_undecided: bool = False) -> None:
    surprises = [
        f"\n  {claim['id']} in {claim['chapter']} is {claim['verdict']}, not {claim['expected']}"
        for claim in claims
        if claim["verdict"] != claim["expected"]
        and not (allow_undecided and claim["verdict"] == "undecided")
    ]
    if surprises:
        raise BookError("not every verdict is the expected one:" + "".join(surprises))
