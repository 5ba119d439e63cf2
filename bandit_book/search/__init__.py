"""A Sphinx extension that puts MiniSearch behind the theme's search box.

Sphinx's own search knows no phrases, and fetches pages for its excerpts, which file:// forbids.
The theme loads searchindex.js and searchtools.js, so this replaces both.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

#: Each of these is an entry of its own: a section, or a name in the API.
ENTRIES = (nodes.section, addnodes.desc)
#: `only` holds what the site adds to the text, such as a figure's downloads and BibTeX.
UNREAD = (*ENTRIES, addnodes.only, nodes.system_message)
#: A full stop inside a formula, or before a small letter or a number, ends no sentence.
SENTENCE = re.compile(r"(?=\S)(?:\\\(.*?\\\)|.)+?(?:[.?!](?= [^a-z\d(])|$)")


def setup(app: Sphinx) -> None:
    entries: dict[str, list[dict[str, Any]]] = {}

    def read(app: Sphinx, tree: nodes.document) -> None:
        entries[app.env.docname] = list(_entries(app.env.docname, tree))

    def write(app: Sphinx, error: Exception | None) -> None:
        if app.builder.format == "html" and not error:
            pages = [page for page in entries if "nosearch" not in app.env.metadata[page]]
            found = json.dumps([one for page in pages for one in entries[page]], ensure_ascii=False)
            Path(app.outdir, "searchindex.js").write_text(f"const ENTRIES = {found};\n", "utf-8")

    app.connect("config-inited", _add_files)
    app.connect("doctree-read", read)
    app.connect("html-page-context", _add_scripts, priority=400)  # Before MathJax decides.
    app.connect("build-finished", write)


def _add_files(app: Sphinx, config: Any) -> None:
    config.html_static_path = [*config.html_static_path, str(Path(__file__).with_name("static"))]


def _add_scripts(app: Sphinx, page: str, *_: Any) -> None:
    if page == "search":
        app.add_js_file("minisearch.js")
        app.add_css_file("search.css")
        app.env.domaindata["math"]["has_equations"][page] = True  # Excerpts have formulas.


def _entries(page: str, tree: nodes.document) -> Iterator[dict[str, Any]]:
    parts: list[Any] = list(tree.findall(lambda node: isinstance(node, ENTRIES)))
    for part in parts:
        head, is_name = part[0], isinstance(part, addnodes.desc)
        if not (ids := (head if is_name else part)["ids"]):
            continue
        blocks = list(_blocks(part, ids[0]))
        yield {
            "page": page,
            "chapter": _text(parts[0][0]),
            "anchor": ids[0],
            "name" if is_name else "title": ids[0] if is_name else _text(head),
            # The book defines a term in italics.
            "terms": [_text(term) for block, _ in blocks for term in block.findall(nodes.emphasis)],
            "paragraphs": [
                {
                    "anchor": anchor,
                    "sentences": SENTENCE.findall(text),
                    "code": sum(len(name.astext()) for name in block.findall(nodes.literal)),
                }
                for block, anchor in blocks
                # The prerequisites are about other chapters.
                if not (text := " ".join(_text(block).split())).startswith("Prerequisites.")
            ],
        }


def _blocks(parent: nodes.Element, anchor: str) -> Iterator[tuple[nodes.Element, str]]:
    """Paragraphs, captions and rows, with the nearest anchors. Solutions are not given away."""
    folded = False
    for node in parent.children:
        if isinstance(node, nodes.raw) and "details" in node.astext():
            folded = "</details>" not in node.astext()
        if folded or not isinstance(node, nodes.Element) or isinstance(node, UNREAD):
            continue
        if isinstance(node, nodes.paragraph | nodes.caption | nodes.row):
            yield node, anchor
        elif not (
            "tag_solution" in node["classes"]
            or isinstance(node, nodes.thead)
            or (isinstance(node, nodes.table) and 'class="verdict' in node.astext())
        ):
            yield from _blocks(node, next(iter(node["ids"]), anchor))


def _text(node: nodes.Node) -> str:
    if isinstance(node, nodes.math):
        return rf"\({node.astext()}\)"
    if isinstance(node, nodes.raw | nodes.math_block | nodes.literal_block):
        return " "
    if isinstance(node, nodes.Text):
        return node.astext()
    between = " – " if isinstance(node, nodes.row) else ""
    return between.join(filter(None, map(_text, node.children)))
