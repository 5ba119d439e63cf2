"""Results as tables for a paper."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bandit_engine import Comparison
from bandit_engine.results.tex import escape, tabular
from bandit_lib.report.claims import Claims
from bandit_lib.report.text import with_margin

if TYPE_CHECKING:
    import pandas as pd

#: What a table can show: its title, and whether the least or the largest is best.
COLUMNS: dict[str, tuple[str, Callable]] = {
    "regret": ("Regret", min),
    "reward": ("Reward", max),
    "difference": ("Paired difference", min),
    "lp_share": ("Share of the LP", max),
}


def latex(
    results: "Comparison | Claims | pd.DataFrame",
    *,
    heading: str | None = None,
    bold: bool = False,
    math: bool = False,
    column: str | None = None,
) -> str:
    """A `tabular` for pdflatex and booktabs, with each mean ± its margin. All text is escaped.

    :param results: what `compare` returns, `Claims`, or the table of a sweep, which is laid out
        with a row for each problem and a column for each policy, at its last round.
    :param heading: that of the first column.
    :param bold: set each problem's best mean in bold. That is no test of significance.
    :param math: leave what a name or the heading has between two `$` as mathematics.
    :param column: "regret", "reward", "lp_share" or a sweep's "difference". By default it is the
        regret or, with no benchmark, the reward.
    """
    import pandas as pd

    def text(name: object) -> str:
        parts = re.split(r"(\s*\$[^$]+\$\s*)", str(name)) if math else [name]
        return "".join(str(x) if place % 2 else escape(x) for place, x in enumerate(parts))

    if isinstance(results, Claims):
        return results.latex()
    if not isinstance(results, Comparison | pd.DataFrame):
        kind = type(results).__name__
        raise TypeError(f"results must be a Comparison, Claims or a sweep's table, got a {kind}")
    table = results.table() if isinstance(results, Comparison) else results
    has_regret = "regret" in table and table["regret"].notna().all()
    column = column or ("regret" if has_regret or "reward" not in table else "reward")
    if column not in COLUMNS:
        raise ValueError(f"column must be one of {', '.join(COLUMNS)}, got {column!r}")
    title = COLUMNS[column][0]
    if isinstance(results, Comparison):
        names, gaps = list(map(text, results.results)), _cells(table, "difference", False)
        rows = [[text(heading or "Policy"), title, f"Difference from {names[0]}"]]
        rows += map(list, zip(names, _cells(table, column, bold), ["", *gaps[1:]], strict=True))
        note = f"Final {title[0].lower()}{title[1:]}, with 95% margins."
        return tabular("lrr", rows, f"{note} Differences are paired by run.")
    by_problem = _by_problem(table, column, bold)
    policies = dict.fromkeys(map(str, table["policy"]))
    rows = [[text(heading or "Problem"), *map(text, policies)]]
    rows += [[text(one), *(row.get(p, "--") for p in policies)] for one, row in by_problem.items()]
    return tabular(
        "l" + "r" * len(policies), rows, f"{title}, with half the width of its interval."
    )


def _by_problem(table: "pd.DataFrame", column: str, bold: bool) -> dict[Any, dict[str, str]]:
    """[problem][policy]: the cells of a sweep's last round."""
    _require(table, "problem", "policy")
    if table.empty:
        raise ValueError("results has no rows")
    if "round" in table:
        table = table[table["round"] == table["round"].max()]
    found = {}
    for problem, part in table.groupby(table["problem"].map(str), sort=False):
        policies = part["policy"].map(str)
        for policy in policies[policies.duplicated()]:
            raise ValueError(
                f"results has several rows for problem {problem!r} and policy {policy!r}: "
                "select one for each pair"
            )
        found[problem] = dict(zip(policies, _cells(part, column, bold), strict=True))
    return found


def _cells(table: "pd.DataFrame", column: str, bold: bool) -> list[str]:
    low, high, margin = (f"{column}_{part}" for part in ("low", "high", "margin"))
    has_ends = low in table or margin not in table
    _require(table, column, *([low, high] if has_ends else [margin]))
    margins = (table[high] - table[low]) / 2 if has_ends else table[margin]
    best, cells = COLUMNS[column][1](table[column]), []
    for mean, half in zip(table[column], margins, strict=True):
        cell = escape(with_margin(mean, half))
        cells.append(rf"\textbf{{\boldmath {cell}}}" if bold and mean == best else cell)
    return cells


def _require(table: "pd.DataFrame", *columns: str) -> None:
    if missing := [name for name in columns if name not in table]:
        raise ValueError(f"results lacks these columns of a sweep's table: {', '.join(missing)}")
