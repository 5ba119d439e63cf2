"""A reader's own notebook, named by its path: how it is read, and how one is started."""

import ast
import contextlib
import hashlib
import json
import shlex
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from bandit_book import outputs
from bandit_book.notebooks import authorship
from bandit_book.notebooks.arithmetic import evaluate
from bandit_book.notebooks.book import Book, Chapter
from bandit_book.stopping import BookError

ENDING = ".ipynb"


class Notebook(Chapter):
    """It runs as a chapter does, but in its own folder, and its figures are its author's."""

    @cached_property
    def node(self) -> nbformat.NotebookNode:
        content = self.path.read_bytes()
        try:
            node = nbformat.reads(content.decode("utf-8-sig"), as_version=4)
            tags = {tag for cell in node.cells for tag in cell.metadata.get("tags", [])}
        except Exception as error:  # Each kind of damage has an error of its own.
            raise BookError(f"{self.path} is not a notebook: {error!s:.200}") from None
        if "injected-parameters" in tags:
            raise BookError(
                f"{self.path} is the output of a run with other parameters. Run the original, or "
                "delete the cell tagged injected-parameters."
            )
        return node

    @cached_property
    def cells(self) -> list[dict[str, Any]]:
        return self.node.cells

    @cached_property
    def edited(self) -> bool:
        return True

    @cached_property
    def _parameters_cell(self) -> ast.Module:
        tagged = (cell for cell in self.cells if "parameters" in cell["metadata"].get("tags", []))
        source = TransformerManager().transform_cell(next(tagged, {"source": ""})["source"])
        try:
            return ast.parse(source)
        except SyntaxError as error:
            raise BookError(f"the parameters cell of {self.name} fails: {error}") from None

    @property
    def defaults(self) -> dict[str, Any]:
        """The constants in the parameters cell. It is not run, as it may need the cells above."""
        values: dict[str, Any] = {}
        for statement in self._parameters_cell.body:
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    values.pop(node.id, None)
            match statement:
                case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    values |= _constants(target, value)
        return values

    def parse(self, settings: Iterable[tuple[str, str]]) -> dict[str, Any]:
        values = super().parse(settings)
        for node in ast.walk(self._parameters_cell):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in values:
                raise BookError(
                    f"{node.id} is used in line {node.lineno} of the parameters cell, which would "
                    "not see its new value. Move that line to a later cell."
                )
        return values

    @property
    def author(self) -> str | None:
        given = self.node.metadata.get("authors") or self.node.metadata.get("author") or []
        people = given if isinstance(given, list) else [given]
        names = [one.get("name") if isinstance(one, dict) else one for one in people]
        return ", ".join(map(str, filter(None, names))) or authorship.author(self.path.resolve())

    @property
    def digest(self) -> str:
        """Of its code, which tells two versions apart where no commit does."""
        code = [cell["source"] for cell in self.cells if cell["cell_type"] == "code"]
        return hashlib.sha256(json.dumps(code).encode()).hexdigest()


def _constants(target: ast.expr, value: ast.expr) -> dict[str, Any]:
    """What an assignment sets, if it is arithmetic or a literal that JSON can hold."""
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        pairs = zip(target.elts, value.elts, strict=False)
        return {name: x for pair in pairs for name, x in _constants(*pair).items()}
    if isinstance(target, ast.Name):
        for read in (evaluate, ast.literal_eval):
            with contextlib.suppress(ValueError, TypeError):
                constant = read(ast.unparse(value))
                return {target.id: json.loads(json.dumps(constant, allow_nan=False))}
    return {}


def is_path(name: str | Path) -> bool:
    return Path(name).suffix.lower() == ENDING


def named(name: str | Path) -> Chapter:
    """The chapter or the notebook that a command line names. A file comes before a chapter."""
    path = Path(name)
    if not is_path(path):
        return Book.find().chapter(str(name))
    if not path.is_file():
        for chapter in Book.find().chapters:
            if chapter.path.parts[-len(path.parts) :] == path.parts:
                return chapter
        raise BookError(f"there is no notebook {path}")
    pages = {chapter.page for chapter in Book.installed().chapters}
    with contextlib.suppress(BookError):  # The contents of someone else's book may be anything.
        for chapter in Book.find(path.resolve().parent).chapters:
            if chapter.page in pages and chapter.path.samefile(path):
                return chapter
    return Notebook(path, path.stem)


def apart(first: str, second: str | None) -> tuple[str | None, Chapter | None]:
    """A command's other argument and its notebook, which may come in either order."""
    other, path = (second, first) if is_path(first) else (first, second)
    if path is not None and not (is_path(path) and Path(path).is_file()):
        raise BookError(f"NOTEBOOK must be the path of a file that ends in {ENDING}, got {path!r}")
    return other, named(path) if path else None


INTRODUCTION = """\
# A bolder index

Does less exploration beat UCB1? Change the policy, the problem and the claim to your own."""
PARAMETERS = """\
seed = 0
runs = 200
horizon = 10**4
means = [0.9, 0.8, 0.5]"""
CELLS = [
    """\
import math

import bandit_lib as bl
from bandit_lib import report


class Bolder(bl.stochastic.IndexPolicy):
    def index(self, average, pulls, log_n):
        return average + math.sqrt(log_n / pulls)""",
    """\
policies = {"UCB1": bl.stochastic.UCB1(), "Bolder": Bolder()}
comparison = bl.compare(bl.stochastic.Bernoulli(means), policies, horizon, runs, seed)
print(report.latex(comparison))""",
    """\
fig, ax = report.axes(width=3.25)  # One column of a paper, in inches.
comparison.plot(ax)
caption = f"Mean regret of {runs} runs, with 95% bands."
report.figure(fig, "regret", caption, alt="Two curves of regret rise.")""",
    """\
claims = report.Claims()
claims.at_most(
    "bolder-beats-ucb1",
    "At the horizon, Bolder's regret less UCB1's is at most 0.",
    comparison.difference("Bolder", "UCB1")[-1],
    0,
)
claims.show()""",
]


def new(name: str) -> None:
    """Start a notebook that runs as it is. A file that is already there is never touched."""
    if Path(name).name in ("", "..", ENDING) or name.endswith(("/", "\\")):
        raise BookError(f"NAME must be the name of a notebook, such as paper, got {name!r}")
    path = Path(name if is_path(name) else name + ENDING)
    outputs.require_writable(path.parent)
    path.parent.mkdir(parents=True, exist_ok=True)
    author = authorship.git(path.parent, "config", "user.name")
    cells = [new_markdown_cell(INTRODUCTION), *map(new_code_cell, [PARAMETERS, *CELLS])]
    cells[1].metadata.tags = ["parameters"]
    metadata = {
        "authors": [{"name": author}] if author else [],
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    }
    content = f"{nbformat.writes(new_notebook(cells=cells, metadata=metadata))}\n".encode()
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise BookError(f"{path} is already there, and was left as it is") from None
    print(f"Wrote {path}. Run it with: bandit-book run {shlex.quote(str(path))}")
