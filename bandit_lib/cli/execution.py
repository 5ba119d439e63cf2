"""Executes a chapter with papermill, and reads its claims and figures from the outputs."""

import base64
import logging
import os
import re
import sys
import time
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from bandit_lib.cli.book import BookError, Chapter
from bandit_lib.report.text import RECORD

ANSI_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def execute(chapter: Chapter, parameters: dict[str, Any]) -> NotebookNode:
    """The executed notebook, free of timestamps. Its metadata has the seconds that it took."""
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
            progress_bar=sys.stderr.isatty() and {"desc": chapter.name, "leave": False},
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
    notebook.metadata[RECORD] = {"seconds": time.perf_counter() - began}
    return notebook


def records(notebook: NotebookNode, kind: str) -> list[Any]:
    """What the chapter's calls to `report` left for the build."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    found = [output.get("metadata", {}).get(RECORD, {}) for output in outputs]
    return [record[kind] for record in found if kind in record]


def claims_of(chapter: Chapter, notebook: NotebookNode) -> list[dict[str, Any]]:
    shown = records(notebook, "claims")
    return [claim | {"chapter": chapter.name} for claims in shown for claim in claims]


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


def write_figures(notebook: NotebookNode, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for figure in records(notebook, "figure"):
        for ending, content in figure["files"].items():
            (folder / f"{figure['id']}.{ending}").write_bytes(base64.b64decode(content))


def run(chapter: Chapter, parameters: dict[str, Any], folder: Path) -> None:
    """Execute one chapter into `folder`. With changed parameters, `undecided` is no failure."""
    notebook = execute(chapter, parameters)
    write_figures(notebook, folder)
    nbformat.write(notebook, folder / chapter.path.name)
    claims = claims_of(chapter, notebook)
    print(f"{chapter.name} ran in {notebook.metadata[RECORD]['seconds']:.0f} s")
    print_claims(claims)
    print(f"The notebook and its figures are in {folder}")
    require_expected(claims, allow_undecided=bool(parameters))
