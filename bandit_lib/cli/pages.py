"""Turns executed notebooks into the site's pages.

Chapters are plain Markdown and Python, so that they read well in any Jupyter. Whatever needs
MyST is added here.
"""

import copy
from typing import Any

from nbformat import NotebookNode

from bandit_lib.cli.book import Chapter
from bandit_lib.report.claims import claims_table
from bandit_lib.report.text import RECORD


def page(notebook: NotebookNode) -> NotebookNode:
    result = copy.deepcopy(notebook)
    del result.metadata[RECORD]
    for cell in result.cells:
        if cell.cell_type != "code":
            continue
        if "solution" in cell.metadata.get("tags", []):
            cell.metadata.tags.append("hide-cell")
            cell.metadata.mystnb = {"code_prompt_show": "Solution", "code_prompt_hide": "Solution"}
        outputs = []
        for output in cell.outputs:
            record = output.get("metadata", {}).pop(RECORD, {})
            if "figure" in record:
                output.data, output.metadata = {"text/markdown": _figure(record["figure"])}, {}
            if not record.get("notebook_only"):
                outputs.append(output)
        cell.outputs = outputs
    return result


def _figure(figure: dict[str, Any]) -> str:
    return (
        f"```{{figure}} /figures/{figure['id']}.svg\n"
        f":name: fig-{figure['id']}\n:width: 100%\n:alt: {figure['alt']}\n\n"
        f"{figure['caption']}\n```"
    )


def claims_overview(chapters: list[Chapter], claims: list[dict[str, Any]]) -> str:
    """The front page's count of verdicts, and a table of claims for each chapter."""
    parts = [f"The build checked {len(claims)} claims: {tally(claims)}."]
    for chapter in chapters:
        if own := [claim for claim in claims if claim["chapter"] == chapter.name]:
            parts += [f"**[{chapter.title}](/{chapter.page}.ipynb)**", claims_table(own)]
    return "\n\n".join(parts) + "\n"


def tally(claims: list[dict[str, Any]]) -> str:
    verdicts = [claim["verdict"] for claim in claims]
    kinds = [kind for kind in ("reproduced", "refuted", "undecided") if kind in verdicts]
    return ", ".join(f"{verdicts.count(kind)} {kind}" for kind in kinds)
