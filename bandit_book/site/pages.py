"""Turns executed notebooks into the site's pages.

Chapters are plain Markdown and Python, so that they read well in any Jupyter. Whatever needs
MyST or HTML is added here, from the macros in pages.jinja.
"""

import copy
import html
import itertools
import json
import re
from pathlib import Path
from typing import Any

import jinja2
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from bandit_book.figures.provenance import ENDINGS
from bandit_book.notebooks.book import unanswered
from bandit_book.notebooks.execution import Executed, tally
from bandit_book.site import citing
from bandit_book.site.solutions import without_prose
from bandit_engine.results.tex import escape
from bandit_lib.report.claims import claims_table
from bandit_lib.report.text import RECORD

QUICK_NOTICE = """```{warning}
This is a quick build, at small scale. Do not cite its figures; the text may not fit them.
```"""
MACROS: Any = jinja2.Template(
    Path(__file__).with_suffix(".jinja").read_text("utf-8"), trim_blocks=True
).make_module({"citing": citing, "endings": ENDINGS, "json": json, "tex": escape})

#: How the name of an anchor starts: a statement's, an algorithm's, an equation's, a reference's.
ANCHOR = r"(?:thm|lem|def|alg|eq|ref)-[\w-]+"
RESULT = re.compile(r"(?m)^> \*\*Result\.\*\* (.*(?:\n>.*)*)")
SET_UP = "Set-up: parameters and imports"
SOLUTION = {
    "code_prompt_show": "Solution",
    "code_prompt_hide": "Solution",
    "image": {"alt": "The curves that this solution's code draws.", "width": "100%"},
}
#: For the PDF: widens the columns of numbers, and lets a long table run on to the next page.
ON_PAPER = r"""```{tabularcolumns} \Y{.45}\Y{.17}\Y{.24}\Y{.14}
```

```{rst-class} longtable
```

"""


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
    box_result(notebook.cells[0], executed.claims)
    if not pdf:
        fold_set_up(notebook.cells)
    cells = []
    for cell in notebook.cells:
        if unanswered(cell.source):
            continue
        if pdf and "hide-input" in cell.metadata.get("tags", []):
            cell.metadata.tags = ["remove-input"]  # Paper cannot fold the plotting code away.
        solution = "solution" in cell.metadata.get("tags", [])
        if cell.cell_type == "markdown":
            folded = solution and not pdf
            cell.source = myst(MACROS.solution(cell.source) if folded else cell.source)
        elif solution:
            cell.source = without_prose(cell.source)
            cell.metadata.tags += ["hide-cell"] if cell.source else ["hide-cell", "remove-input"]
            cell.metadata.mystnb = SOLUTION
        for output in list(cell.get("outputs", [])):
            record = output.get("metadata", {}).pop(RECORD, {})
            if claims := record.get("claims"):
                first = claims[0]["id"] == executed.claims[0]["id"]
                shown = output.data["text/markdown"]
                output.data["text/markdown"] = _anchored(shown, claims, first, pdf)
            if "figure" in record:
                figure = figures[record["figure"]["id"]]
                text = MACROS.figure(chapter, figure, root="../" * chapter.page.count("/"))
                output.data, output.metadata = {"text/markdown": text}, {}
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


def box_result(cell: NotebookNode, claims: list[dict[str, Any]]) -> None:
    """Turn the quote that opens with **Result.** into a box, with the tally of verdicts."""

    def box(quote: re.Match[str]) -> str:
        text = re.sub(r"(?m)^> ?", "", quote[1])
        return MACROS.result(text, claims, tally(claims))

    cell.source = RESULT.sub(box, cell.source, count=1)


def fold_set_up(cells: list[NotebookNode]) -> None:
    """Join the silent code that follows the first cell into one folded cell."""
    silent = list(itertools.takewhile(lambda cell: cell.get("outputs") == [], cells[1:]))
    if silent:
        silent[0].source = "\n\n".join(cell.source.strip() for cell in silent)
        silent[0].metadata.tags = ["hide-cell"]
        silent[0].metadata.mystnb = {"code_prompt_show": SET_UP, "code_prompt_hide": SET_UP}
        del cells[2 : 1 + len(silent)]


def _anchored(shown: str, claims: list[dict[str, Any]], first: bool, pdf: bool) -> str:
    """What `Claims.show` showed, with an anchor on each row, and on a chapter's `first` table."""
    rows = [
        claim | {"statement": f'<span id="{_anchor(claim)}">{claim["statement"]}</span>'}
        for claim in claims
    ]
    note = shown.partition("\n\n")[2]
    head = ON_PAPER if pdf else '<div id="claims"></div>\n\n' * first
    return f"{head}{claims_table(rows)}\n\n{note}"


def claim_link(words: str, executed: Executed, claim: dict[str, Any], root: str = "") -> str:
    """`words` as a link to the claim's row. In print, they are only words."""
    return f'<a href="{root}{executed.chapter.page}.html#{_anchor(claim)}">{words}</a>'


def _anchor(claim: dict[str, Any]) -> str:
    return html.escape(f"claim-{claim['id']}")
