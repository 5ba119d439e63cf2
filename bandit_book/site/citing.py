"""How a figure is cited and remade, and the links that need the repository's address."""

import os
import re

from bandit_book.commit import commit
from bandit_book.figures.provenance import Figure, record
from bandit_book.notebooks.book import Chapter
from bandit_book.stopping import BookError
from bandit_lib import __version__

AUTHOR, TITLE, YEAR = "The Bandit Book contributors", "The Bandit Book", 2027
COLAB = "https://colab.research.google.com/"


def repository() -> str | None:
    """Its owner/name on GitHub, from the variable that GitHub Actions sets."""
    name = os.environ.get("GITHUB_REPOSITORY") or None
    if name and not re.fullmatch(r"[\w.-]+/[\w.-]+", name):
        raise BookError(f"GITHUB_REPOSITORY must have the form owner/name, got {name!r}")
    return name


def site_address() -> str | None:
    """Where GitHub Pages serves that repository, as the book's workflow asks it to."""
    if not (name := repository()):
        return None
    owner, project = name.split("/")
    host = f"{owner.lower()}.github.io"
    return f"https://{host}/" if project.lower() == host else f"https://{host}/{project}/"


def requirement() -> str | None:
    """What pip takes to install this commit of the library."""
    name, made_at = repository(), revision()
    return name and f"git+https://github.com/{name}" + (f"@{made_at}" if made_at else "")


def source_address(chapter: Chapter) -> str | None:
    name, made_at = repository(), revision() or "HEAD"
    return name and f"https://github.com/{name}/blob/{made_at}/book/{chapter.page}.ipynb"


def chapter_links(chapter: Chapter, source: bool = True) -> str:
    """Markdown for the foot of a chapter's page."""
    download = f"{'../' * chapter.page.count('/')}_sources/{chapter.page}.ipynb"
    text = (
        f"Re-run this chapter with `bandit-book run {chapter.name}`, or"
        f' <a href="{download}" download>download its notebook</a> for JupyterLab.'
    )
    if repository():
        # Colab can open the repository's file from a link, but that file installs nothing.
        text += f" You can also upload it to [Colab]({COLAB}), where it installs the library."
        if source:
            text += f" Its [source]({source_address(chapter)}) is on GitHub."
    return text


def command(chapter: Chapter, figure: Figure) -> str:
    """For any reader's system: cmd.exe would keep single quotes, but every shell takes double."""
    changed = chapter.changed(figure["parameters"]).items()
    return f"bandit-book figure {figure['id']}" + "".join(f' -p {k} "{v}"' for k, v in changed)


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


def revision() -> str | None:
    """The commit that this library is at, or was edited from."""
    return (commit() or "").removesuffix("-dirty") or None
