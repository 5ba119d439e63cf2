"""What chapters call to show their text, figures and claims, in Jupyter, a script or a paper."""

from bandit_engine.parts.checks import whole
from bandit_engine.results.result import band
from bandit_engine.results.style import STYLE
from bandit_lib.report.claims import Claims, Rival
from bandit_lib.report.figures import REFERENCE, axes, figure, jittered, points, schedule, slider
from bandit_lib.report.tables import latex
from bandit_lib.report.text import number, power, say, source, table

__all__ = [
    "REFERENCE",
    "STYLE",
    "Claims",
    "Rival",
    "axes",
    "band",
    "figure",
    "jittered",
    "latex",
    "number",
    "points",
    "power",
    "say",
    "schedule",
    "slider",
    "source",
    "table",
    "whole",
]
