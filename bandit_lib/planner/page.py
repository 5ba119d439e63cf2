"""The advice as one self-contained HTML page."""

import os
import uuid
from html import escape
from pathlib import Path

from bandit_lib.planner import plots
from bandit_lib.planner.advice import Advice
from bandit_lib.planner.wording import Section, sections

HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Which requests to take</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 46rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h2 { font-size: 1.2rem; margin: 2rem 0 .5rem; }
p { margin: .3rem 0; }
table { border-collapse: collapse; width: 100%; margin: 1rem 0; }
th, td { text-align: left; vertical-align: top; padding: .3rem .6rem;
         border-bottom: 1px solid #ddd; unicode-bidi: plaintext; }
.amounts tr > :not(:first-child) { text-align: right; font-variant-numeric: tabular-nums; }
svg { width: 100%; height: auto; }
section { overflow-x: auto; }
#verdict p { background: #e8f2f8; border-left: 4px solid #0072B2; padding: .7rem 1rem; }
</style>
</head>
<body>
<h1>Which requests to take</h1>
"""


def render(advice: Advice) -> str:
    figures = {"rates": plots.rates(advice), "resources": plots.one_more(advice)}
    parts = [
        f'<section id="{name}">\n{_section(section)}\n{figures.get(name, "")}</section>\n'
        for name, section in sections(advice).items()
    ]
    return f"{HEAD}{''.join(parts)}</body>\n</html>\n"


def write(advice: Advice, path: str | os.PathLike[str]) -> None:
    """The page appears whole or not at all."""
    target = Path(path).resolve()
    if target.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"the report's name must end in .html, got {target.name!r}")
    source = advice.sheet.path
    if source and source.exists() and target.exists() and target.samefile(source):
        raise ValueError("the report would replace the table. Give it another name.")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_text(render(advice), encoding="utf-8")
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _section(section: Section) -> str:
    parts = [f"<h2>{section.title}</h2>", *(f"<p>{escape(line)}</p>" for line in section.lines)]
    if section.rows:
        rows = [_row("th", section.headings), *(_row("td", row) for row in section.rows)]
        parts += ['<table class="amounts">' if section.amounts else "<table>", *rows, "</table>"]
    return "\n".join(parts)


def _row(tag: str, cells: tuple[str, ...]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
