"""What all advice shares: sections that become text for a terminal, or one web page."""

import textwrap
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from bandit_engine.results import drafts
from bandit_planner.cells import printable
from bandit_planner.inputs import Input

WIDTH = 86
#: A smaller gain, as a share of what taking everything earns, is not worth a new rule.
REAL_GAIN = 0.01


class Section(NamedTuple):
    title: str
    #: Paragraphs. Names belong in `rows` and `lists`, where each keeps its own direction.
    lines: Sequence[str] = ()
    headings: Sequence[str] = ()
    #: A name, then amounts.
    rows: Sequence[Sequence[str]] = ()
    #: A number for each row, which the page draws as a bar.
    bars: Sequence[float] = ()
    #: Numbered lists of (name, remark), each under its name.
    lists: Sequence[tuple[str, Sequence[tuple[str, str]]]] = ()
    #: A template, and its values, which the page shows in place of the rows.
    picture: tuple[str, Any] | None = None


class Report:
    @property
    def source(self) -> Input:
        raise NotImplementedError

    def sections(self) -> dict[str, Section]:
        """By the id that each has on the page."""
        raise NotImplementedError

    def write_report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page. It replaces an earlier page, and no other file."""
        import jinja2

        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            trim_blocks=True,
            keep_trailing_newline=True,
            finalize=lambda value: printable(value) if type(value) is str else value,
        )
        page = templates.get_template("page.html")
        text = page.render(sections=self._all_sections(), file=self._file())
        self._write(path, text, "the report", ".html", ".htm")

    def __repr__(self) -> str:
        parts = [f"From {printable(self._file())}"] * bool(self._file())
        return "\n\n".join(parts + [_text(each) for each in self._all_sections().values()])

    def _file(self) -> str:
        return self.source.path.name if self.source.path else ""

    def _all_sections(self) -> dict[str, Section]:
        # The notes come first, because they may show that the file was not read as it was meant.
        notes = Section("About the file", self.source.notes)
        return ({"notes": notes} if notes.lines else {}) | self.sections()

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


def _text(section: Section) -> str:
    from tabulate import tabulate

    parts = ["\n".join(textwrap.fill(printable(line), WIDTH) for line in section.lines)]
    if section.rows:
        rows = [list(map(printable, row)) for row in section.rows]
        sides = ["left", *["right"] * (len(section.headings) - 1)]
        # Left to itself, tabulate would print the name 007 as 7.
        parts.append(
            tabulate(rows, section.headings, "plain", disable_numparse=True, colalign=sides)
        )
    lines = []
    for name, items in section.lists:
        lines.append(printable(name) + ("" if items else ": refuse"))
        lines += [f"  {n}. {printable(', '.join(filter(None, i)))}" for n, i in enumerate(items, 1)]
    body = "\n\n".join(filter(None, [*parts, "\n".join(lines)]))
    return f"{printable(section.title)}\n{textwrap.indent(body, '  ')}"
