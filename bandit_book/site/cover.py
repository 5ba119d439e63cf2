"""What the build adds to the front page: the verdicts that it cites, and the map of chapters."""

import re
from pathlib import Path
from typing import Any

import jinja2

from bandit_book.notebooks.book import Book
from bandit_book.notebooks.execution import Executed
from bandit_book.site import chapter_map, evidence
from bandit_book.stopping import BookError
from bandit_lib.report.tex import escape

MACROS: Any = jinja2.Template(
    Path(__file__).with_suffix(".jinja").read_text("utf-8"), trim_blocks=True
).make_module({"tex": escape})


def chapters(book: Book) -> str:
    """The map, for the site and for print."""
    layout = chapter_map.lay_out(book)
    return MACROS.map(layout) if layout.boxes else ""


def with_verdicts(markdown: str, book: list[Executed]) -> str:
    """Point each link to `#claim-ID` at that claim's row, and follow it with the verdict."""
    claims = {claim["id"]: (one, claim) for one in book for claim in one.claims}

    def cite(link: re.Match[str]) -> str:
        words, id = link.groups()
        if id not in claims:
            raise BookError(f"the front page cites the claim {id!r}, which no chapter makes")
        executed, claim = claims[id]
        return MACROS.cited(evidence.link(words, executed, claim), claim["verdict"])

    return re.sub(r"\[([^][]+)\]\(#claim-([^)]+)\)", cite, markdown)
