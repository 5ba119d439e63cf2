"""What all advice shares: one web page, whose text is what a terminal shows."""

import textwrap
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

from bandit_engine.results import drafts
from bandit_planner import limits
from bandit_planner.cells import printable, tidy
from bandit_planner.inputs import Input

WIDTH = 86
#: A smaller gain, as a share of what taking everything earns, is not worth a new rule.
REAL_GAIN = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    template: ClassVar[str]
    source: Input

    def write_report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page. It replaces an earlier page, and no other file."""
        self._write(path, self._page(terminal=False), "the report", ".html", ".htm")

    def __repr__(self) -> str:
        from bs4 import BeautifulSoup

        page = BeautifulSoup(self._page(terminal=True), "html.parser")
        return "".join(map(_text, page.select("main :is(h2, h3, p, ol, table)"))).strip()

    def _page(self, terminal: bool) -> str:
        import jinja2

        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            trim_blocks=True,
            finalize=lambda value: printable(value) if type(value) is str else value,
        )
        file = self.source.path and self.source.path.name
        page = templates.get_template(self.template)
        return page.render(advice=self, file=file, terminal=terminal, limits=limits)

    def _write(self, path: str | PathLike[str], text: str, what: str, *endings: str) -> None:
        target = checked_target(path, self.source.path, what, *endings)
        try:
            drafts.write(target.parent, {target.name: text.encode()})
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None


def checked_target(
    path: str | PathLike[str], source: Path | None, what: str, *endings: str
) -> Path:
    target = Path(path).resolve()
    if target.suffix.lower() not in endings:
        raise ValueError(f"the name of {what} must end in {endings[0]}, got {target.name!r}")
    if source and source.exists() and target.exists() and target.samefile(source):
        raise ValueError(f"{what} would replace the file that was read. Give another name.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write to {path}: there is no folder {Path(path).parent}")
    return target


def _text(tag: Any) -> str:
    from tabulate import tabulate

    if tag.name == "h2":
        return f"\n{tidy(tag.text)}\n"
    if tag.name == "ol":
        return "".join(f"    {n}. {tidy(item.text)}\n" for n, item in enumerate(tag("li"), 1))
    if tag.name == "table":
        headings, *rows = ([tidy(cell.text) for cell in row(["th", "td"])] for row in tag("tr"))
        sides = ["left", *["right"] * (len(headings) - 1)]
        # Left to itself, tabulate would print the name 007 as 7.
        table = tabulate(rows, headings, "plain", disable_numparse=True, colalign=sides)
        return f"\n{textwrap.indent(table, '  ')}\n"
    return (
        textwrap.indent(textwrap.fill(tidy(tag.text), WIDTH, break_on_hyphens=False), "  ") + "\n"
    )
