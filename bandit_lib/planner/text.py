"""The advice as plain text."""

import textwrap

from tabulate import tabulate

from bandit_lib.planner.findings import Findings
from bandit_lib.planner.wording import Section, sections

WIDTH = 86


def render(advice: Findings) -> str:
    return "\n\n".join(_section(section) for section in sections(advice).values())


def _section(section: Section) -> str:
    body = "\n".join(textwrap.fill(line, WIDTH) for line in section.lines)
    if section.rows:
        rest = ["right" if section.amounts else "left"] * (len(section.headings) - 1)
        # Left to itself, tabulate would print the name 007 as 7.
        table = tabulate(
            section.rows, section.headings, "plain", disable_numparse=True, colalign=["left", *rest]
        )
        body += f"\n\n{table}"
    return f"{section.title}\n{textwrap.indent(body, '  ')}"
