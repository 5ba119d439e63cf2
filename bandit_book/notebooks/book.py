"""The book's sources: where they are, the chapters in order, and their parameters."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import nbformat
from sphinx_external_toc.parsing import MalformedError, parse_toc_yaml

from bandit_book.notebooks import folding
from bandit_book.notebooks.arithmetic import evaluate
from bandit_book.stopping import BookError

PACKAGE = Path(__file__).parents[1]
#: The most that these parameters may be in a quick build.
QUICK = {"horizon": 100, "runs": 25, "instances": 3}
#: The least that these parameters may be, in any chapter.
LEAST = {"seed": 0, "horizon": 1, "runs": 1}
#: What a handout has in place of a solution.
BLANK, BLANK_PROOF = "# Your answer", "*Your answer*"
HINT = "# Run the chapter first. It defines these, which you will want:"
OWN = "\nFor a notebook of your own, give its path, ending in .ipynb."


@dataclass(frozen=True)
class Chapter:
    path: Path
    #: Its address on the site, without the ending.
    page: str

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def node(self) -> nbformat.NotebookNode:
        notebook = read(self.path)
        notebook.cells = folding.plain(notebook.cells)
        return notebook

    @property
    def cells(self) -> list[nbformat.NotebookNode]:
        return self.node.cells

    @property
    def code(self) -> list[str]:
        """The source of its code cells, less the solutions."""
        code = [cell for cell in self.cells if cell.cell_type == "code"]
        sources = [cell.source for cell in code if "solution" not in folding.tags(cell)]
        return [source for source in sources if source.strip() and not unanswered(source)]

    @cached_property
    def edited(self) -> bool:
        """Whether its code is other than that of the chapter which came with the library."""
        originals = [chapter for chapter in Book.installed().chapters if chapter.name == self.name]
        return not any(original.code == self.code for original in originals)

    @property
    def title(self) -> str:
        return self.cells[0].source.partition("\n")[0].lstrip("# ")

    @property
    def defaults(self) -> dict[str, Any]:
        """The assignments in the cell tagged `parameters`."""
        values: dict[str, Any] = {}
        for cell in self.cells:
            if "parameters" in folding.tags(cell):
                try:
                    exec(cell.source, {}, values)
                except Exception as error:
                    raise BookError(f"the parameters cell of {self.name} fails: {error}") from None
        return values

    @property
    def quick(self) -> dict[str, Any]:
        return {name: min(QUICK[name], x) for name, x in self.defaults.items() if name in QUICK}

    @property
    def figure_ids(self) -> list[str]:
        """Found in the source, so that a figure can be looked up without running the book."""
        code = "".join(cell.source for cell in self.cells)
        return re.findall(r'report\.(?:figure|slider)\(\s*\w+,\s*"([^"]+)"', code)

    def parse(self, settings: Iterable[tuple[str, str]]) -> dict[str, Any]:
        """Parameter values from the text of a command line."""
        defaults = self.defaults
        values = {}
        for name, text in settings:
            if name not in defaults:
                valid = "".join(f"\n  {key} = {value}" for key, value in defaults.items())
                valid = valid or ' none. They are the constants in a cell tagged "parameters".'
                raise BookError(f"{self.name} has no parameter {name!r}. It has:{valid}")
            try:
                values[name] = _like(defaults[name], evaluate(text))
            except (TypeError, ValueError, IndexError):
                kind = _KINDS.get(type(defaults[name]), "set in the notebook, as -p takes numbers")
                raise BookError(f"{name} must be {kind}, got {text!r}") from None
            if name in LEAST and isinstance(values[name], int) and values[name] < LEAST[name]:
                raise BookError(f"{name} must be at least {LEAST[name]}, got {text}")
        return values

    def changed(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Those of `parameters` that differ from their defaults."""
        defaults = self.defaults
        return {name: value for name, value in parameters.items() if value != defaults[name]}


_KINDS = {
    int: "a whole number, such as 1000, 1e6 or 10**6",
    float: "a number, such as 0.5 or 1/3",
    list: 'a list of numbers, such as "[3, 2]"',
}


def _like(default: Any, value: Any) -> Any:
    """`value` in the type of `default`, if nothing is lost."""
    if isinstance(default, list):
        if isinstance(value, list) and value:
            element = 0.0 if any(isinstance(item, float) for item in default) else default[0]
            return [_like(element, item) for item in value]
    elif type(value) in (int, float) and type(default)(value) == value:
        return type(default)(value)
    raise ValueError


@dataclass(frozen=True)
class Book:
    #: Holds _toc.yml, _config.yml and book/.
    root: Path
    #: Everything that the command writes goes here.
    output: Path

    @classmethod
    def find(cls, start: Path | None = None) -> Self:
        """The book around `start` or the current folder, or else the one in the library."""
        here = start or Path.cwd()
        for folder in (here, *here.parents):
            if (folder / "_toc.yml").is_file() and (folder / "book").is_dir():
                return cls(folder, folder / "_build")
        return cls.installed()

    @classmethod
    def installed(cls) -> Self:
        packaged = PACKAGE / "_sources"
        return cls(packaged if packaged.is_dir() else PACKAGE.parent, Path.cwd() / "_build")

    @cached_property
    def chapters(self) -> list[Chapter]:
        try:
            contents = parse_toc_yaml(self.root / "_toc.yml")
        except MalformedError as error:
            raise BookError(f"{self.root / '_toc.yml'} is malformed: {error}") from None
        files = [file.removesuffix(".ipynb") for file in contents]
        return [
            Chapter(path, file.removeprefix("book/"))
            for file in files
            if (path := self.root / f"{file}.ipynb").is_file()
        ]

    def chapter(self, name: str) -> Chapter:
        for chapter in self.chapters:
            if chapter.name == Path(name).stem:
                return chapter
        valid = "".join(f"\n  {chapter.name:24}{chapter.title}" for chapter in self.chapters)
        raise BookError(f"there is no chapter {name!r}. The chapters are:{valid}{OWN}")

    def chapter_of(self, figure: str) -> Chapter:
        chapters = {id: chapter for chapter in self.chapters for id in chapter.figure_ids}
        if figure not in chapters:
            valid = "".join(f"\n  {id}" for id in chapters)
            raise BookError(f"there is no figure {figure!r}. The figures are:{valid}{OWN}")
        return chapters[figure]


def read(path: Path) -> nbformat.NotebookNode:
    content = path.read_bytes()
    try:  # `nbformat.read` would check the schema too, which is slow for a whole book.
        return nbformat.convert(nbformat.reader.reads(content.decode("utf-8-sig")), 4)
    except Exception as error:  # Each kind of damage has an error of its own.
        raise BookError(f"{path} is not a notebook: {error!s:.200}") from None


def unanswered(source: str) -> bool:
    """Whether a cell is one of a handout's blanks, with nothing written in it."""
    blank = rf"{BLANK}(\n{re.escape(HINT)}(\n#   .*)+)?|{re.escape(BLANK_PROOF)}"
    return bool(re.fullmatch(blank, source.strip()))


def in_words(parameters: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in parameters.items())
