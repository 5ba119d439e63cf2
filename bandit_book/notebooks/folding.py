"""Folds a chapter's code and solutions for JupyterLab and Colab, and takes that back again.

The commands read a chapter through `plain`, so that a copy runs and renders as its original does.
"""

import re
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

#: The tag of a cell that is no part of the chapter.
ADDED = "added-for-the-reader"
#: The code that is folded, by its tag, and what stands in its place.
TITLES = {
    ADDED: "Set-up: is the book's library installed?",
    "solution": "The solution's code",
    "remove-input": "Computed text",
    "hide-input": "Folded code",
}
#: How an exercise opens: its number and its name.
EXERCISE = r"(?m)^\*\*(\d+\. .+?)\*\*\s"


def tags(cell: dict[str, Any]) -> list[str]:
    return cell["metadata"].get("tags", [])


def added(cell: NotebookNode, id: str) -> NotebookNode:
    cell.id = cell.metadata.id = id  # Colab reads the second.
    cell.metadata.tags = [ADDED]
    return cell


def fold(notebook: NotebookNode) -> None:
    """Hide tagged code, and put each solution under a closed heading.

    Only a heading keeps a solution's outputs hidden after the reader runs all the cells. It
    hides everything up to the next heading, so an exercise or a heading must follow each solution.
    """
    cells: list[NotebookNode] = []
    closed: list[str] = []
    for cell in notebook.cells:
        answered = bool(cells) and "solution" in tags(cells[-1])
        if "solution" in tags(cell) and not answered:
            heading = added(new_markdown_cell("#### Solution"), f"solution-{len(closed) + 1}")
            heading.metadata["jp-MarkdownHeadingCollapsed"] = True
            closed.append(heading.id)
            if cells and cells[-1].cell_type == "markdown":
                cells[-1].source = re.sub(EXERCISE, r"### \1\n\n", cells[-1].source)
            cells.append(heading)
        if cell.cell_type == "markdown":
            cell.metadata.pop("jupyter", None)
            # Colab is reported to ignore an id, so an anchor gets a name too.
            cell.source = re.sub(r'<a id=("[\w-]+")></a>', r"<a id=\1 name=\1></a>", cell.source)
        elif title := next((TITLES[tag] for tag in TITLES if tag in tags(cell)), None):
            cell.source = f"# @title {title}\n{cell.source}"
            cell.metadata.update(cellView="form", jupyter={"source_hidden": True})
        cells.append(cell)
    notebook.cells = cells
    notebook.metadata.setdefault("colab", {})["collapsed_sections"] = closed


def plain(cells: list[Any]) -> list[Any]:
    """Undo `fold`, to give the cells as the book writes them. They are changed in place."""
    original = [cell for cell in cells if ADDED not in tags(cell)]
    if len(original) == len(cells):
        return cells
    for cell, after in zip(original, [*original[1:], None], strict=False):
        source = cell["source"]
        if cell["cell_type"] == "code":
            source = re.sub(r"\A# ?@title\b.*\n", "", source)
        else:
            source = re.sub(r'<a id=("[\w-]+") name=\1>', r"<a id=\1>", source)
            # A link to a heading has the book's own anchor as its title.
            source = re.sub(r'(\]\([\w./-]*)#\S+ "(#[\w-]+)"\)', r"\1\2)", source)
            if after and "solution" in tags(after):
                source = re.sub(r"(?m)^### (\d+\. .+)\n\n", r"**\1** ", source)
        cell["source"] = source
    return original
