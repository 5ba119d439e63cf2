"""Results as tables for a paper."""

from typing import TYPE_CHECKING, Any

from bandit_engine import Comparison
from bandit_engine.results.tex import escape, tabular
from bandit_lib.report.claims import Claims
from bandit_lib.report.text import with_margin

if TYPE_CHECKING:
    import pandas as pd

SWEEP = ["problem", "policy", "regret", "regret_low", "regret_high"]


def latex(results: "Comparison | Claims | pd.DataFrame") -> str:
    """A `tabular` for pdflatex and booktabs, with each mean ± its margin. All text is escaped.

    :param results: what `compare` returns, `Claims`, or the table of a sweep, which is laid out
        with a row for each problem and a column for each policy, at its last round.
    """
    import pandas as pd

    if isinstance(results, Claims):
        return results.latex()
    if isinstance(results, Comparison):
        return _comparison(results)
    if isinstance(results, pd.DataFrame):
        return _sweep(results)
    kind = type(results).__name__
    raise TypeError(f"results must be a Comparison, Claims or a sweep's table, got a {kind}")


def _comparison(comparison: Comparison) -> str:
    names, table = list(comparison.results), comparison.table()
    rows = [["Policy", "Regret", f"Difference from {escape(names[0])}"]]
    for place, (name, row) in enumerate(zip(names, table.to_dict("records"), strict=True)):
        rows.append([escape(name), _cell(row, "regret"), _cell(row, "difference") if place else ""])
    return tabular("lrr", rows, "Final regret, with 95% margins. Differences are paired by run.")


def _sweep(table: "pd.DataFrame") -> str:
    if missing := [name for name in SWEEP if name not in table]:
        raise ValueError(f"results lacks these columns of a sweep's table: {', '.join(missing)}")
    if table.empty:
        raise ValueError("results has no rows")
    if "round" in table:
        table = table[table["round"] == table["round"].max()]
    cells: dict[tuple[str, str], str] = {}
    for row in table[SWEEP].to_dict("records"):
        key = str(row["problem"]), str(row["policy"])
        if key in cells:
            raise ValueError(
                f"results has several rows for problem {key[0]!r} and policy {key[1]!r}: "
                "select one for each pair"
            )
        cells[key] = _cell(row, "regret")
    problems, policies = (dict.fromkeys(names) for names in zip(*cells, strict=True))
    rows = [["Problem", *map(escape, policies)]]
    rows += [[escape(one), *(cells.get((one, p), "--") for p in policies)] for one in problems]
    return tabular("l" + "r" * len(policies), rows, "Regret, with half the width of its interval.")


def _cell(row: Any, name: str) -> str:
    return escape(with_margin(row[name], (row[f"{name}_high"] - row[f"{name}_low"]) / 2))
