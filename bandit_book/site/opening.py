"""How a chapter opens on the site: its result in a box, and its set-up folded away."""

import itertools
import re
from typing import Any

from nbformat import NotebookNode

from bandit_book.notebooks.execution import tally
from bandit_book.site import cover

RESULT = re.compile(r"(?m)^> \*\*Result\.\*\* (.*(?:\n>.*)*)")
SET_UP = "Set-up: parameters and imports"


def box_result(cell: NotebookNode, claims: list[dict[str, Any]]) -> None:
    """Turn the quote that opens with **Result.** into a box, with the tally of verdicts."""

    def box(quote: re.Match[str]) -> str:
        text = re.sub(r"(?m)^> ?", "", quote[1])
        return cover.MACROS.result(text, claims, tally(claims))

    cell.source = RESULT.sub(box, cell.source, count=1)


def fold_set_up(cells: list[NotebookNode]) -> None:
    """Join the silent code that follows the first cell into one folded cell."""
    silent = list(itertools.takewhile(lambda cell: cell.get("outputs") == [], cells[1:]))
    if silent:
        silent[0].source = "\n\n".join(cell.source.strip() for cell in silent)
        silent[0].metadata.tags = ["hide-cell"]
        silent[0].metadata.mystnb = {"code_prompt_show": SET_UP, "code_prompt_hide": SET_UP}
        del cells[2 : 1 + len(silent)]
