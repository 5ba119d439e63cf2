"""What the build writes about the whole book: its map, claims, figures, references and status."""

import os
import platform
import re
from pathlib import Path
from typing import Any

import pybtex.database

from bandit_book.commit import commit
from bandit_book.figures import provenance
from bandit_book.notebooks.book import Book
from bandit_book.notebooks.execution import Executed, tally
from bandit_book.site import chapter_map, citing, pages
from bandit_book.stopping import BookError
from bandit_lib import __version__
from bandit_lib.report.claims import claims_table
from bandit_lib.report.text import markdown_table


def map_of(book: Book) -> str:
    """The map of the chapters, for the site and for print."""
    layout = chapter_map.lay_out(book)
    return pages.MACROS.map(layout) if layout.boxes else ""


def with_verdicts(markdown: str, book: list[Executed]) -> str:
    """Point each link to `#claim-ID` at that claim's row, and follow it with the verdict."""
    claims = {claim["id"]: (one, claim) for one in book for claim in one.claims}

    def cite(link: re.Match[str]) -> str:
        words, id = link.groups()
        if id not in claims:
            raise BookError(f"the front page cites the claim {id!r}, which no chapter makes")
        executed, claim = claims[id]
        return pages.MACROS.cited(pages.claim_link(words, executed, claim), claim["verdict"])

    return re.sub(r"\[([^][]+)\]\(#claim-([^)]+)\)", cite, markdown)


def summary(book: list[Executed], quick: bool) -> str:
    claims = [claim for executed in book for claim in executed.claims]
    suffix = f".\n\n{pages.QUICK_NOTICE}" if quick else ", each as its chapter expects."
    return f"This build checked {len(claims)} claims: {tally(claims)}{suffix}"


def claims(book: list[Executed]) -> str:
    """A table of claims for each chapter. Rivals are left out, so that the rows match the tally."""
    tables = []
    for one in book:
        rows = [
            claim
            | {"statement": pages.claim_link(claim["statement"], one, claim, "../"), "rival": None}
            for claim in one.claims
        ]
        tables.append(f"**{_link(one)}**\n\n{claims_table(rows)}")
    return "\n\n".join(tables)


def gallery(book: list[Executed]) -> str:
    return pages.MACROS.gallery([one for one in book if one.figures])


def references(book: list[Executed], bibtex: Path) -> str:
    """Each work, by author and year, with the chapters that cite it."""
    try:
        entries = pybtex.database.parse_file(bibtex, encoding="utf-8").entries.values()
    except pybtex.database.PybtexError as error:
        raise BookError(f"{bibtex} is not BibTeX: {error}") from None
    works = []
    for entry in entries:
        authors = ", ".join(
            " ".join(one.prelast_names + one.last_names) for one in entry.persons.get("author", [])
        )
        chapters = [
            f"[{one.chapter.name}](/{one.chapter.page}.ipynb)"
            for one in book
            if f"#ref-{entry.key})" in str(one.chapter.cells)
        ]
        text = pages.MACROS.reference(entry, " and ".join(authors.rsplit(", ", 1)), chapters)
        works.append((authors or entry.fields["title"], entry.fields.get("year", ""), text))
    # BibTeX's braces only protect capitals.
    return "\n\n".join(work[-1] for work in sorted(works)).replace("{", "").replace("}", "")


def status(book: list[Executed]) -> str:
    made_with = {"bandit-book": __version__, "commit": commit() or "not recorded"}
    made_with |= provenance.versions()
    made_with["machine"] = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    chapters = {
        "Chapter": [_link(executed) for executed in book],
        "Seconds": [f"{executed.seconds:.0f}" for executed in book],
        "Claims": [tally(executed.claims) for executed in book],
    }
    software = {"Made with": list(made_with), "Version": list(made_with.values())}
    return f"{markdown_table(chapters)}\n\n{markdown_table(software)}"


def manifest(book: list[Executed]) -> list[dict[str, Any]]:
    return [
        {
            "id": figure["id"],
            "chapter": executed.chapter.name,
            "files": [f"figures/{figure['id']}.{ending}" for ending in provenance.ENDINGS],
            "page": f"{executed.chapter.page}.html#fig-{figure['id']}",
            "caption": figure["caption"],
            "alt": figure["alt"],
            "revised": figure["revised"],
            "credit": citing.credit(figure),
            "bibtex": citing.bibtex(executed.chapter, figure),
            "command": citing.command(executed.chapter, figure),
            "provenance": provenance.record(figure),
        }
        for executed in book
        for figure in executed.figures
    ]


def anchors(site: Path) -> dict[str, str]:
    """The page of each statement and figure, so that a link still lands on one that has moved."""
    pattern = rf' id="({pages.ANCHOR}|(?:fig|cell)-[\w-]+)"'
    return {
        anchor: page.relative_to(site).as_posix()
        for page in sorted(site.glob("*/*.html"))
        for anchor in re.findall(pattern, page.read_text("utf-8"))
    }


def _link(executed: Executed) -> str:
    return f"[{executed.chapter.title}](/{executed.chapter.page}.ipynb)"
