"""Tables as LaTeX, against text written by hand."""

import numpy as np
import pandas as pd
import pytest

from bandit_engine.results.result import Comparison, Result
from bandit_engine.results.tex import escape
from bandit_lib import Estimate, report


def rows(latex):
    return [line.removesuffix(r" \\") for line in latex.splitlines() if line.endswith(r"\\")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\bf{a}", r"\textbackslash{}bf\{a\}"),
        ("$5 & 10% #1_a", r"\$5 \& 10\% \#1\_a"),
        ("~^<|", r"\textasciitilde{}\textasciicircum{}$<$$|$"),
        ("1½", r"1\textsuperscript{1}/\textsubscript{2}"),
        ("[1]*", "{[}1{]}{*}"),
        ("a---b\n\nc", "a-{}-{}-b c"),
        ("≤ −√Δ", r"$\leq$ $-$$\surd$$\Delta$"),
        ("10⁻¹² x₁₀", r"10\textsuperscript{$-$12} x\textsubscript{10}"),
        ("Erdős μ̂ ≠", r"Erd\H{o}s $\hat{\mu}$ $\neq$"),
    ],
)
def test_text_stays_text(text, expected):
    assert escape(text) == expected


def test_a_sign_that_pdflatex_lacks_is_named():
    with pytest.warns(UserWarning, match="pdflatex has no '中'"):
        assert escape("中") == "{[}U+4E2D{]}"


def test_a_comparison():
    """With two runs the margin is 12.706 times half their distance."""
    regrets = {"a_1": [[10.0], [12.0]], "b": [[5.0], [7.2]]}
    results = {
        name: Result(name, "the best arm", [1], np.zeros((2, 1)), np.array(x), {}, None)
        for name, x in regrets.items()
    }
    assert rows(report.latex(Comparison(results))) == [
        r"Policy & Regret & Difference from a\_1",
        r"a\_1 & 11 $\pm$ 13 & ",
        r"b & 6 $\pm$ 14 & $-$4.9 $\pm$ 1.3",
    ]


def test_claims():
    claims = report.Claims()
    claims.at_most("a", "Under 5%.", Estimate(1.0, 0, 30, bias=0.25), 5, rival=report.Rival("b", 6))
    claims.at_least("c", "Large.", [3, 1], 2)
    assert report.latex(claims) == claims.latex()
    assert rows(claims.latex())[1:] == [
        r"\raggedright Under 5\%. & $\leq$ 5 & 1.00 $\pm$ 0.25 & reproduced",
        r"\raggedright Rival: b. & $\leq$ 5 & 6 & refuted",
        r"\raggedright Large. (Worst of 2 cases.) (Expected: reproduced.) & $\geq$ 2 & 1 & refuted",
    ]


SWEEP = pd.DataFrame(
    [(10, "Z", 5, 4, 6, 0), (10, "A&B", 7, 6.5, 7.5, 0), (2, "A&B", 3, 3, 3, 0)],
    columns=["problem", "policy", "regret", "regret_low", "regret_high", "seed"],
)


def test_a_sweep_keeps_its_order_and_marks_a_missing_cell():
    assert rows(report.latex(SWEEP)) == [
        r"Problem & Z & A\&B",
        r"10 & 5.0 $\pm$ 1.0 & 7.00 $\pm$ 0.50",
        "2 & -- & 3",
    ]


@pytest.mark.parametrize(
    ("results", "message"),
    [
        (pd.concat([SWEEP, SWEEP]), "has several rows for problem '10' and policy 'Z'"),
        (SWEEP.drop(columns="regret_low"), "lacks .* regret_low"),
        (SWEEP[:0], "has no rows"),
        ([1], "must be a Comparison"),
    ],
)
def test_what_is_no_table_is_refused(results, message):
    with pytest.raises((TypeError, ValueError), match=f"^results {message}"):
        report.latex(results)


def test_a_sweep_with_checkpoints_shows_its_last_round():
    early = SWEEP.assign(round=10, regret=0)
    assert report.latex(pd.concat([early, SWEEP.assign(round=100)])) == report.latex(SWEEP)


def test_a_table_can_have_a_heading_bold_entries_and_mathematics():
    table = pd.DataFrame({"problem": [2, 2, 5, 5], "policy": ["UCB, $c_1$", "a_b"] * 2})
    table = table.assign(regret=[3, 4, 9, 7], regret_margin=1, lp_share=[0.5, 0.25, 0.5, 0.75])
    assert rows(report.latex(table, heading="Arms, $K$", bold=True, math=True)) == [
        r"Arms, $K$ & UCB, $c_1$ & a\_b",
        r"2 & \textbf{\boldmath 3.0 $\pm$ 1.0} & 4.0 $\pm$ 1.0",
        r"5 & 9.0 $\pm$ 1.0 & \textbf{\boldmath 7.0 $\pm$ 1.0}",
    ]
    shares = rows(report.latex(table.assign(lp_share_margin=0.1), bold=True, column="lp_share"))
    assert r"\$c\_1\$" in shares[0] and shares[2].endswith(r"\boldmath 0.75 $\pm$ 0.10}")
