"""A reader's own notebook, named by its path: its parameters, its author and its commit."""

import ast
import contextlib
import hashlib
import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from bandit_book.commit import git
from bandit_book.notebooks.arithmetic import evaluate
from bandit_book.notebooks.book import Book, Chapter, read
from bandit_book.notebooks.folding import tags
from bandit_book.stopping import BookError

ENDING = ".ipynb"


class OwnNotebook(Chapter):
    """It runs as a chapter does, but in its own folder, and its figures are its author's."""

    edited = True

    @cached_property
    def node(self) -> nbformat.NotebookNode:
        node = read(self.path)
        if any("injected-parameters" in tags(cell) for cell in node.cells):
            raise BookError(
                f"{self.path} is the output of a run with other parameters. Run the original, or "
                "delete the cell tagged injected-parameters."
            )
        return node

    @cached_property
    def _parameters_cell(self) -> ast.Module:
        tagged = (cell for cell in self.cells if "parameters" in tags(cell))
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
        if listed := ", ".join(map(str, filter(None, names))):
            return listed
        # Whoever first committed the file, so that a clone keeps the credit. Or else git's user.
        path = self.path.resolve()
        log = git(path.parent, "log", "--no-show-signature", "--format=%aN", "--", path.name)
        return log.rpartition("\n")[2] or git(path.parent, "config", "user.name") or None

    @property
    def digest(self) -> str:
        """A hash of its code, which tells two versions apart where no commit does."""
        code = [cell["source"] for cell in self.cells if cell["cell_type"] == "code"]
        return hashlib.sha256(json.dumps(code).encode()).hexdigest()


def _constants(target: ast.expr, value: ast.expr) -> dict[str, Any]:
    """What an assignment sets, if it is arithmetic or a literal that JSON can hold."""
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        pairs = zip(target.elts, value.elts, strict=False)
        return {name: x for pair in pairs for name, x in _constants(*pair).items()}
    if isinstance(target, ast.Name):
        for parse in (evaluate, ast.literal_eval):
            with contextlib.suppress(ValueError, TypeError):
                constant = parse(ast.unparse(value))
                return {target.id: json.loads(json.dumps(constant, allow_nan=False))}
    return {}


def is_path(name: str | Path) -> bool:
    return Path(name).suffix.lower() == ENDING


def named(name: str | Path) -> Chapter:
    """The chapter with this name, or the notebook at this path, which may also be a chapter."""
    path = Path(name)
    if not is_path(path):
        return Book.find().chapter(str(name))
    if not path.is_file():
        raise BookError(f"there is no notebook {path}")
    pages = {chapter.page for chapter in Book.installed().chapters}
    with contextlib.suppress(BookError):  # The contents of someone else's book may be anything.
        for chapter in Book.find(path.resolve().parent).chapters:
            if chapter.page in pages and chapter.path.samefile(path):
                return chapter
    return OwnNotebook(path, path.stem)


def at(path: str) -> Chapter:
    """The notebook that a command's NOTEBOOK argument gives."""
    if not is_path(path):
        raise BookError(f"NOTEBOOK must be the path of a file that ends in {ENDING}, got {path!r}")
    return named(path)


class Checkout:
    """The state of the repository around a folder, noted before a run, which may be long."""

    def __init__(self, folder: Path) -> None:
        self.head = git(folder, "rev-parse", "--verify", "HEAD")
        self.root = Path(git(folder, "rev-parse", "--show-toplevel") or folder).resolve()
        self.edited = bool(git(self.root, "status", "--porcelain", "--untracked-files=no"))
        names = git(self.root, "ls-files", "-z", "--recurse-submodules").split("\0")
        self.tracked = {self.root / name for name in names}

    def commit(self, files: Iterable[Path]) -> tuple[str | None, str]:
        """The commit of a run that read these files, and why it is missing or "-dirty"."""
        if not self.head:
            return None, "the notebook is in no git repository, or in one with no commit"
        inside = {path for path in map(Path.resolve, files) if path.is_relative_to(self.root)}
        if untracked := inside - self.tracked:
            return f"{self.head}-dirty", f"git does not track {min(untracked)}"
        if self.edited:
            return f"{self.head}-dirty", "the repository has uncommitted edits"
        return self.head, ""
