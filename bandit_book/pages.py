"""Turns executed notebooks into the site's pages.

Chapters are plain Markdown and Python, so that they read well in any Jupyter. Whatever needs
MyST or HTML is added here.
"""

import copy
import html
import json

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from bandit_book import citing
from bandit_book.book import Chapter
from bandit_book.execution import Executed
from bandit_book.provenance import ENDINGS, Figure
from bandit_lib.report.text import RECORD

QUICK_NOTICE = """```{warning}
This is a quick build, at small scale. Do not cite its figures; the text may not fit them.
```"""


def page(executed: Executed, quick: bool = False, pdf: bool = False) -> NotebookNode:
    notebook, chapter = copy.deepcopy(executed.notebook), executed.chapter
    figures = {figure["id"]: figure for figure in executed.figures}
    del notebook.metadata[RECORD]
    cells = []
    for cell in notebook.cells:
        if pdf and "hide-input" in cell.metadata.get("tags", []):
            cell.metadata.tags = ["remove-input"]  # Paper cannot fold the plotting code away.
        if "solution" in cell.metadata.get("tags", []):
            cell.metadata.tags.append("hide-cell")
            cell.metadata.mystnb = {"code_prompt_show": "Solution", "code_prompt_hide": "Solution"}
        for output in list(cell.get("outputs", [])):
            record = output.get("metadata", {}).pop(RECORD, {})
            if "figure" in record:
                figure = figures[record["figure"]["id"]]
                output.data, output.metadata = {"text/markdown": _figure(chapter, figure)}, {}
                cells.append(new_markdown_cell(f'<div id="cell-{figure["id"]}"></div>'))
            if record.get("notebook_only"):
                cell.outputs.remove(output)
        cells.append(cell)
    if quick:
        cells.insert(1, new_markdown_cell(QUICK_NOTICE))
    notebook.cells = [*cells, new_markdown_cell(_on_the_site(citing.chapter_links(chapter)))]
    for position, cell in enumerate(notebook.cells):
        cell.id = f"cell-{position}"
    return notebook


def downloads(figure: Figure, root: str) -> str:
    """HTML links to a figure's files. `root` leads from the page to the site's root."""
    return " · ".join(
        f'<a href="{root}figures/{figure["id"]}.{ending}" download>{ending.upper()}</a>'
        for ending in ENDINGS
    )


def _figure(chapter: Chapter, figure: Figure) -> str:
    id, root = figure["id"], "../" * chapter.page.count("/")
    tools = f"""<div class="figure-tools">{_slider(figure, root)}
<p>{downloads(figure, root)} · <a href="#cell-{id}">Its cell</a> · <a href="#fig-{id}">Link</a></p>
<details><summary>Cite or remake this figure</summary>

{citing.credit(figure)}

```text
{citing.bibtex(chapter, figure)}
```

```sh
{citing.command(chapter, figure)}
```

</details></div>"""
    # With the ending *, Sphinx takes the SVG for the site and the PDF for print.
    return (
        f"```{{figure}} /figures/{id}.*\n:name: fig-{id}\n:width: 100%\n"
        f":alt: {json.dumps(figure['alt'], ensure_ascii=False)}\n\n"
        f"{figure['caption']}\n```\n\n{_on_the_site(tools)}"
    )


def _slider(figure: Figure, root: str) -> str:
    if "slider" not in figure:
        return ""
    name, start, frames = (figure["slider"][key] for key in ("name", "start", "frames"))
    values = [frame["value"] for frame in frames]
    return (
        f'<label class="slider"><span>{html.escape(name)} = <output>{values[start]}</output></span>'
        f'<input type="range" min="0" max="{len(frames) - 1}" value="{start}" autocomplete="off"'
        f' data-figure="fig-{figure["id"]}" data-frames="{root}figures/frames/{figure["id"]}-"'
        f' data-values="{html.escape(json.dumps(values))}"></label>'
    )


def _on_the_site(text: str) -> str:
    return f"````{{only}} html\n{text}\n````"
