"""How a figure is cited and remade, and the links that need the repository's address."""

import os
import re
import shlex

from bandit_book.book import Chapter
from bandit_book.commit import commit
from bandit_book.provenance import Figure, record
from bandit_book.stopping import BookError
from bandit_lib import __version__

AUTHOR, TITLE, YEAR = "The Bandit Book contributors", "The Bandit Book", 2027


def repository() -> str | None:
    """Its owner/name on GitHub, from the variable that GitHub Actions sets."""
    name = os.environ.get("GITHUB_REPOSITORY") or None
    if name and not re.fullmatch(r"[\w.-]+/[\w.-]+", name):
        raise BookError(f"GITHUB_REPOSITORY must have the form owner/name, got {name!r}")
    return name


def source_address(chapter: Chapter, host: str = "github.com") -> str | None:
    name = repository()
    return name and f"https://{host}/{name}/blob/{_revision()}/book/{chapter.page}.ipynb"


def chapter_links(chapter: Chapter) -> str:
    """Markdown for the foot of a chapter's page."""
    text = f"Re-run this chapter with `bandit-book run {chapter.name}`."
    if name := repository():
        colab = source_address(chapter, "colab.research.google.com/github")
        text += (
            f" Its [source]({source_address(chapter)}) also [opens in Colab]({colab}), where you"
            f" first run `%pip install git+https://github.com/{name}@{_revision()}`."
        )
    return text


def command(chapter: Chapter, figure: Figure) -> str:
    words = ["bandit-book", "figure", figure["id"]]
    for name, value in chapter.changed(figure["parameters"]).items():
        words += ["-p", name, str(value)]
    return shlex.join(words)


def credit(figure: Figure) -> str:
    return f"Figure {figure['id']} from {TITLE} {__version__}, by {AUTHOR}. CC BY 4.0."


def bibtex(chapter: Chapter, figure: Figure) -> str:
    made_at = record(figure)["commit"]
    fields = {
        "author": f"{{{AUTHOR}}}",
        "title": f"{{{TITLE}}}, figure {figure['id']}",
        "year": YEAR,
        "note": f"Version {__version__}" + (f", commit {made_at}" if made_at else ""),
        "url": source_address(chapter),
    }
    lines = "".join(f"  {key} = {{{value}}},\n" for key, value in fields.items() if value)
    return f"@misc{{bandit-book-{figure['id']},\n{lines}}}"


def _revision() -> str:
    return (commit() or "HEAD").removesuffix("-dirty")
