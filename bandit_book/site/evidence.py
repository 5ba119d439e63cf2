"""Anchors on the rows of a chapter's table of claims, and links to them."""

from html import escape
from typing import Any

from bandit_book.notebooks.execution import Executed
from bandit_lib.report.claims import claims_table

#: For the PDF: widens the columns of numbers, and lets a long table run on to the next page.
ON_PAPER = r"""```{tabularcolumns} \Y{.45}\Y{.17}\Y{.24}\Y{.14}
```

```{rst-class} longtable
```

"""


def anchored(shown: str, claims: list[dict[str, Any]], first: bool, pdf: bool) -> str:
    """What `Claims.show` showed, with an anchor on each row, and on a chapter's `first` table."""
    rows = [
        claim | {"statement": f'<span id="{_anchor(claim)}">{claim["statement"]}</span>'}
        for claim in claims
    ]
    note = shown.partition("\n\n")[2]
    head = ON_PAPER if pdf else '<div id="claims"></div>\n\n' * first
    return f"{head}{claims_table(rows)}\n\n{note}"


def link(words: str, executed: Executed, claim: dict[str, Any], root: str = "") -> str:
    """`words` as a link to the claim's row. In print, they are only words."""
    return f'<a href="{root}{executed.chapter.page}.html#{_anchor(claim)}">{words}</a>'


def _anchor(claim: dict[str, Any]) -> str:
    return escape(f"claim-{claim['id']}")
