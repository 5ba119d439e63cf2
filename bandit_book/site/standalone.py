"""A chapter as a notebook that needs nothing around it, in JupyterLab or on Colab."""

import copy
import functools
import posixpath
import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from bandit_book.notebooks import folding
from bandit_book.notebooks.book import Chapter
from bandit_book.site import citing, overviews, pages

#: A link to another page of the book: its words, its file and its anchor.
LINK = r"\[((?:[^][]|\[[^][]*\])*)\]\(([\w./-]+\.(?:ipynb|md))(?:#([\w-]+))?\)"
SETUP = """\
import importlib.util

if importlib.util.find_spec("bandit_lib") is None:
"""
INSTALL = """\
    %pip install --quiet {requirement}
    importlib.invalidate_caches()"""
EXPLAIN = """\
    raise ModuleNotFoundError(
        "This notebook needs bandit_lib, the library of {title}. Get the book's repository"
        "{commit}, run `%pip install FOLDER` on it in a new cell, "
        "and restart the kernel."
    )"""


def standalone(
    chapter: Chapter, source: NotebookNode, beside: Collection[str] = ()
) -> NotebookNode:
    """`source`, which is the chapter with or without its outputs, for a reader.

    :param beside: the pages that go with it, such as "stochastic/ucb1", in the book's own layout.
    """
    notebook = copy.deepcopy(source)
    book = chapter.path.parents[chapter.page.count("/")]
    relink = functools.partial(re.sub, LINK, functools.partial(_link, book, chapter.page, beside))
    texts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = relink(cell.source)
            texts.append(cell.source)
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "text/markdown" in data:
                data["text/markdown"] = relink(data["text/markdown"])
    notebook.cells.insert(0, folding.added(new_code_cell(SETUP + _if_missing()), "set-up"))
    if works := _works(book / "references.bib", "".join(texts)):
        notebook.cells.append(folding.added(new_markdown_cell(works), "works-cited"))
    folding.fold(notebook)
    return notebook


def _if_missing() -> str:
    if requirement := citing.requirement():
        return INSTALL.format(requirement=requirement)
    commit = citing.revision()
    return EXPLAIN.format(title=citing.TITLE, commit=f" at commit {commit}" if commit else "")


def _link(book: Path, origin: str, beside: Collection[str], link: re.Match[str]) -> str:
    words, file, anchor = link[1], link[2], link[3] or ""
    target = posixpath.normpath(posixpath.join(posixpath.dirname(origin), file))
    page = posixpath.splitext(target)[0]
    if anchor.startswith("ref-"):
        return f"[{words}](#{anchor})"
    if not (book / target).is_file():
        return words
    headings = _headings(book / target)
    if page == origin and re.fullmatch(pages.ANCHOR, anchor):
        return f"[{words}](#{anchor})"
    if page == origin or page in beside:
        if anchor not in headings:
            return link[0]
        # In another file JupyterLab finds only headings, by their capitals and punctuation too.
        section = quote(headings[anchor].replace(" ", "-"), safe="$:,?'")
        return f'[{words}]({file}#{section} "#{anchor}")'
    if site := citing.site_address():
        return f"[{words}]({site}{page}.html{anchor and '#'}{anchor})"
    title = next(iter(headings.values()), page).partition(":")[0]
    if title.casefold() == " ".join(words.split()).casefold():
        return f"“{words}”"
    return f"{words} ({'in' if anchor else 'see'} “{title}”)"


def _headings(path: Path) -> dict[str, str]:
    """The heading over each of a page's anchors on the site. The first is its title."""
    if path.suffix == ".md":
        text = path.read_text("utf-8")
    else:
        cells = (cell for cell in Chapter(path, "").cells if cell["cell_type"] == "markdown")
        text = "\n".join(cell.source for cell in cells)
    headings, last = {}, ""
    for heading, anchor in re.findall(r'(?m)^#{1,3} (.+)|<a id="([\w-]+)"', text):
        last = heading or last
        headings[anchor or re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))] = last
    return headings


def _works(bibtex: Path, text: str) -> str:
    """A list of the works that `text` cites, since the book's own exists only on the site."""
    cited = set(re.findall(r"\]\(#(ref-[\w-]+)\)", text))
    if not (cited and bibtex.exists()):
        return ""
    _, *parts = re.split(rf"(?m)^\(({pages.ANCHOR})\)=\n", overviews.references([], bibtex))
    works = zip(parts[::2], parts[1::2], strict=True)
    listed = [f'<a id="{key}"></a>{work.strip()}' for key, work in works if key in cited]
    return "\n\n".join(["## Works cited", *listed])
