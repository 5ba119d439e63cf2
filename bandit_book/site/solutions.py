"""The exercises' solutions: left out for a class, or moved to the back of the PDF."""

import ast
import copy
import posixpath
import re
import symtable
import textwrap
from pathlib import Path

import nbformat
import yaml
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from bandit_book.notebooks.book import BLANK, BLANK_PROOF, HINT, Chapter
from bandit_book.notebooks.folding import EXERCISE, tags

INTRODUCTION = """\
# Solutions

A computed answer follows its code, which runs after its chapter's. What the code says in words
is printed once, as the answer."""
TEX_ROLE = "```{role} tex(raw)\n:format: latex\n```"
#: Starts a new page unless this many lines are left, so that no page ends with a title.
NEED_LINES = "```{raw} latex\n\\medskip\\Needspace*{%d\\baselineskip}\n```"


def blanked(source: NotebookNode) -> NotebookNode:
    """The notebook with a blank cell for each solution, which names the variables to start from."""
    notebook = copy.deepcopy(source)
    defined: set[str] = set()
    answers: dict[str, set[str]] = {}  # What each name of an earlier solution was made from.
    for position, cell in enumerate(notebook.cells):
        read, written = _names(cell.source) if cell.cell_type == "code" else (set(), set())
        if "solution" not in tags(cell):
            defined |= written
            continue
        if cell.cell_type == "code":
            wanted = (read & defined).union(*(answers.get(name, ()) for name in read))
            answers |= dict.fromkeys(written, wanted)
            names = ", ".join(sorted(wanted, key=str.lower))
            hint = textwrap.wrap(names, 90, initial_indent="#   ", subsequent_indent="#   ")
            blank = new_code_cell("\n".join([BLANK, HINT, *hint] if names else [BLANK]))
        else:
            blank = new_markdown_cell(BLANK_PROOF)
        blank.id = cell.id
        notebook.cells[position] = blank
    return notebook


def _names(code: str) -> tuple[set[str], set[str]]:
    """The global names that a cell reads before it sets them, and those that it sets."""
    read: set[str] = set()
    written: set[str] = set()
    for statement in ast.parse(TransformerManager().transform_cell(code)).body:
        top = symtable.symtable(ast.unparse(statement), "cell", "exec")
        sets = {symbol.get_name() for symbol in top.get_symbols() if symbol.is_assigned()}
        # A loop sets its variables first. An assignment reads its right side first.
        own = set() if isinstance(statement, ast.Assign) else sets
        read |= _globals(top) - written - own
        written |= sets
    return read, written


def _globals(scope: symtable.SymbolTable) -> set[str]:
    symbols = (one for one in scope.get_symbols() if one.is_global() and one.is_referenced())
    return {symbol.get_name() for symbol in symbols}.union(*map(_globals, scope.get_children()))


def move_to_the_back(stage: Path, chapters: list[Chapter]) -> None:
    """Gather the staged pages' solutions in a last chapter, with links there and back."""
    back = []
    for chapter in chapters:
        page = nbformat.read(path := stage / f"{chapter.page}.ipynb", as_version=4)
        if moved := _take(page, chapter):
            back += [new_markdown_cell(f"{NEED_LINES % 13}\n\n## {chapter.title}"), *moved]
            nbformat.write(page, path)
            metadata = page.metadata
    if not back:
        return
    for position, cell in enumerate(cells := [new_markdown_cell(INTRODUCTION), *back]):
        cell.id = f"cell-{position}"
    nbformat.write(new_notebook(cells=cells, metadata=metadata), stage / "solutions.ipynb")
    contents = yaml.safe_load((stage / "_toc.yml").read_bytes())
    contents.get("parts", [contents])[-1]["chapters"].append({"file": "solutions"})
    (stage / "_toc.yml").write_text(yaml.safe_dump(contents), encoding="utf-8")


def _take(page: NotebookNode, chapter: Chapter) -> list[NotebookNode]:
    """Remove the page's solutions, and leave their page numbers."""
    remaining, moved, asked = [], [], "Exercise."
    for position, cell in enumerate(page.cells):
        if "solution" not in tags(cell):
            asked = [asked, *re.findall(EXERCISE, cell.source)][-1]
            remaining.append(cell)
            continue
        if "solution" not in tags(page.cells[position - 1]):
            there, here = (f"{end}:{chapter.page}:{position}" for end in ("solution", "exercise"))
            remaining.append(new_markdown_cell(_pointer(here, there, "Solution on page")))
            moved.append(new_markdown_cell(_pointer(there, here, "Exercise on page", asked)))
        if cell.cell_type == "code":
            cell.metadata.tags = [] if cell.source else ["remove-input"]
        else:
            cell.source = _from_the_root(cell.source, chapter)
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "text/markdown" in data:
                data["text/markdown"] = _from_the_root(data["text/markdown"], chapter)
        moved.append(cell)
    page.cells = remaining
    return moved


def _pointer(label: str, target: str, words: str, title: str = "") -> str:
    """A line that has a label of its own, and gives the page of another."""
    link = rf"\hyperref[{target}]{{\emph{{{words}~\pageref*{{{target}}}}}}}."
    line = rf"{{tex}}`\phantomsection\label{{{label}}}{link}`"
    return (
        f"{TEX_ROLE}\n\n{NEED_LINES % 6}\n\n**{title}** {line}"
        if title
        else f"{TEX_ROLE}\n\n{line}"
    )


def without_prose(code: str) -> str:
    """The code, less the text of its calls to `say`, which their outputs repeat."""
    lines = TransformerManager().transform_cell(code).splitlines()
    calls = [
        node
        for node in ast.walk(ast.parse("\n".join(lines)))
        if isinstance(node, ast.Expr) and re.match(r"(report\.)?say\(", ast.unparse(node))
    ]
    for call in sorted(calls, key=lambda node: -node.lineno):
        before = lines[call.lineno - 1][: call.col_offset]
        lines[call.lineno - 1 : call.end_lineno] = [f"{before}say(...)"] if before else []
    return "\n".join(lines).strip()


def _from_the_root(markdown: str, chapter: Chapter) -> str:
    folder = posixpath.dirname(f"/{chapter.page}")
    link = r"(?<=\]\()[\w./-]+\.(?:ipynb|md)\b"
    return re.sub(link, lambda file: posixpath.normpath(posixpath.join(folder, file[0])), markdown)
