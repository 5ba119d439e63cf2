"""The advice as one self-contained HTML page."""

import os
import uuid
from pathlib import Path

import jinja2

from bandit_lib.planner import plots
from bandit_lib.planner.findings import Findings
from bandit_lib.planner.wording import sections


def render(advice: Findings) -> str:
    source = Path(__file__).with_suffix(".html").read_text("utf-8")
    template = jinja2.Template(
        source, autoescape=True, trim_blocks=True, keep_trailing_newline=True
    )
    figures = {"rates": plots.rates(advice), "resources": plots.one_more(advice)}
    return template.render(sections=sections(advice), figures=figures)


def write(advice: Findings, path: str | os.PathLike[str]) -> None:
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
