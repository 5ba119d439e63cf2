"""Turns executed notebooks into the site's pages.

Chapters are plain Markdown and Python, so that they read well in any Jupyter. Whatever needs
MyST or HTML is added here, from the macros in pages.jinja.
"""

import copy
import json
import re
from pathlib import Path
from typing import Any

import jinja2
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from bandit_book.figures.provenance import ENDINGS, Figure
from bandit_book.notebooks.book import Chapter, unanswered
from bandit_book.notebooks.execution import Executed
from bandit_book.site import citing, evidence, opening
from bandit_lib.report.text import RECORD

QUICK_NOTICE = """```{warning}
This is a quick build, at small scale. Do not cite its figures; the text may not fit them.
```"""
MACROS: Any = jinja2.Template(
    Path(__file__).with_suffix(".jinja").read_text("utf-8"), trim_blocks=True
).make_module({"citing": citing, "endings": ENDINGS, "json": json})

#: How the name of an anchor starts: a statement's, an algorithm's, an equation's, a reference's.
ANCHOR = r"(?:thm|lem|def|alg|eq|ref)-[\w-]+"


def myst(markdown: str) -> str:
    """Plain Markdown, with its anchors, links and numbered equations in forms that Sphinx knows."""
    anchor = rf'(?m)^<a id="({ANCHOR})"></a>\n+'
    for pattern, replacement in [
        (anchor + r"> (\*\*.+?\*\*)", r"(\1)=\n> [\2](#\1)"),  # The label links to itself.
        (anchor, r"(\1)=\n"),
        (rf"\]\([\w./-]+#({ANCHOR})\)", r"](#\1)"),
        (r"\]\([\w./-]+\.md#(bandit_lib\.[\w.]+)\)", r"](#\1)"),  # An entry of the API.
        # In print, the notation's long tables would not wrap.
        (r"(?m)^(?=\| Term \| In short)", r"```{tabularcolumns} \\Y{.35}\\Y{.65}\n```\n\n"),
        (r"(?m)^(?=\| Symbol \|)", r"```{tabularcolumns} \\Y{.15}\\Y{.4}\\Y{.17}\\Y{.28}\n```\n\n"),
        # Sphinx would put the tag inside a split, which TeX forbids.
        (r"(?m)^\$\$\n([^$]*\\tag\{[^$]*)\$\$", r"\\begin{equation*}\n\1\\end{equation*}"),
    ]:
        markdown = re.sub(pattern, replacement, markdown)
    return markdown


def page(executed: Executed, quick: bool = False, pdf: bool = False) -> NotebookNode:
    notebook, chapter = copy.deepcopy(executed.notebook), executed.chapter
    figures = {figure["id"]: figure for figure in executed.figures}
    del notebook.metadata[RECORD]
    opening.box_result(notebook.cells[0], executed.claims)
    if not pdf:
        opening.fold_set_up(notebook.cells)
    cells = []
    for cell in notebook.cells:
        if unanswered(cell.source):
            continue
        if pdf and "hide-input" in cell.metadata.get("tags", []):
            cell.metadata.tags = ["remove-input"]  # Paper cannot fold the plotting code away.
        solution = not pdf and "solution" in cell.metadata.get("tags", [])
        if cell.cell_type == "markdown":
            cell.source = myst(MACROS.solution(cell.source) if solution else cell.source)
        elif solution:
            cell.metadata.tags.append("hide-cell")
            cell.metadata.mystnb = {"code_prompt_show": "Solution", "code_prompt_hide": "Solution"}
        for output in list(cell.get("outputs", [])):
            record = output.get("metadata", {}).pop(RECORD, {})
            if claims := record.get("claims"):
                first = claims[0]["id"] == executed.claims[0]["id"]
                shown = output.data["text/markdown"]
                output.data["text/markdown"] = evidence.anchored(shown, claims, first, pdf)
            if "figure" in record:
                figure = figures[record["figure"]["id"]]
                output.data, output.metadata = {"text/markdown": _figure(chapter, figure)}, {}
                cells.append(new_markdown_cell(f'<div id="cell-{figure["id"]}"></div>'))
            if "text/markdown" in output.get("data", {}):
                output.data["text/markdown"] = myst(output.data["text/markdown"])
            if record.get("notebook_only"):
                cell.outputs.remove(output)
        cells.append(cell)
    if quick:
        cells.insert(1, new_markdown_cell(QUICK_NOTICE))
    # A page that leaves the solutions out should not lead to them.
    links = citing.chapter_links(chapter, not any(unanswered(c.source) for c in notebook.cells))
    notebook.cells = [*cells, new_markdown_cell(MACROS.on_the_site(links))]
    for position, cell in enumerate(notebook.cells):
        cell.id = f"cell-{position}"
    return notebook


def _figure(chapter: Chapter, figure: Figure) -> str:
    return MACROS.figure(chapter, figure, root="../" * chapter.page.count("/"))
