"""Claims: a statement, a prediction, a measurement, and the verdict that follows from them."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from bandit_engine import Estimate
from bandit_engine.results.tex import escape, tabular
from bandit_lib.report import script
from bandit_lib.report.text import markdown_table, number, show_markdown, with_margin

Verdict = Literal["reproduced", "refuted", "undecided"]
#: For each case: whether it holds, whether it fails, and how near it is to failing.
Outcome = tuple[np.ndarray, np.ndarray, np.ndarray]

#: The chance that a claim's intervals, all its cases together, miss the truth.
RISK = 1e-4
#: With fewer runs, Student's interval cannot be trusted that far into the tails.
FEWEST_RUNS = 20
#: The relative error allowed to floating point and to the LP solver.
ROUNDING = 1e-8
HEADINGS = ["Claim", "Predicted", "Measured", "Verdict"]


@dataclass(frozen=True)
class Rival:
    """A wrong algorithm's measurement, or a wrong formula's prediction, for a claim's own test."""

    name: str
    measured: Any = None
    predicted: ArrayLike | None = None


@dataclass(frozen=True)
class Claim:
    """A judged claim. If it has several cases, the numbers are those of the least favourable."""

    id: str
    statement: str
    predicted: str
    measured: str
    #: The ends of the measured interval; None if it has none.
    interval: tuple[float, float] | None
    cases: int
    verdict: Verdict
    expected: Verdict
    #: The `name` of what would overturn the verdict. If the chapter ran it, also its `predicted`,
    #: `measured` and `verdict`.
    rival: dict[str, str] | None


class Claims:
    """The claims of one chapter.

    `measured` is an `Estimate`, or exact numbers. Arrays make a claim of many cases, which must
    all hold. Every method also takes `expect`, the verdict that the build demands; `decidable`,
    which is False when the parameters do not let the experiment test the statement; and `rival`,
    the name of a mistake that would overturn the verdict, or a `Rival` to judge beside the claim.

    A script in which a verdict is not the expected one runs to its end, and exits with status 1.

    >>> Claims().at_most("example", "Regret is under 50.", Estimate(46.9, 0.3, runs=1000), 50)
    'reproduced'
    """

    def __init__(self) -> None:
        self.claims: dict[str, Claim] = {}
        script.watch(lambda: surprises(self._records()))

    def at_most(
        self, id: str, statement: str, measured: Any, bound: ArrayLike, **options: Any
    ) -> Verdict:
        """The measured value is no larger than `bound`."""
        test = partial(_Cases.between, low=-np.inf, high=0)
        return self._add(id, statement, "≤ {}", test, measured, bound, **options)

    def at_least(
        self, id: str, statement: str, measured: Any, bound: ArrayLike, **options: Any
    ) -> Verdict:
        """The measured value is no smaller than `bound`."""
        test = partial(_Cases.between, low=0, high=np.inf)
        return self._add(id, statement, "≥ {}", test, measured, bound, **options)

    def within(
        self,
        id: str,
        statement: str,
        measured: Any,
        predicted: ArrayLike,
        share: float,
        **options: Any,
    ) -> Verdict:
        """The measured value is within a `share` of the prediction: the test of a limit."""
        test = partial(_Cases.between, low=-share, high=share)
        form = f"{{}} to within {100 * share:g}%"
        return self._add(id, statement, form, test, measured, predicted, **options)

    def equals(
        self,
        id: str,
        statement: str,
        measured: Any,
        predicted: ArrayLike,
        resolution: float = 0.05,
        **options: Any,
    ) -> Verdict:
        """The interval covers the prediction, and its margin is under `resolution` of it."""
        test = partial(_Cases.covers, resolution=resolution)
        return self._add(id, statement, "{}", test, measured, predicted, **options)

    def _add(
        self,
        id: str,
        statement: str,
        form: str,
        test: Callable[["_Cases"], Outcome],
        measured: Any,
        predicted: ArrayLike,
        *,
        expect: Verdict = "reproduced",
        decidable: bool = True,
        rival: str | Rival | None = None,
    ) -> Verdict:
        def judge(measured: Any, predicted: ArrayLike, expect: Verdict) -> Claim:
            cases = _Cases(measured, predicted)
            verdict, worst = cases.verdict(test(cases), expect)
            mean, margin = cases.mean[worst], cases.margin[worst] * cases.scale[worst]
            finite = np.isfinite([mean, margin]).all()
            return Claim(
                id=id,
                statement=" ".join(statement.split()),
                predicted=form.format(number(cases.predicted[worst])),
                measured=with_margin(mean, margin),
                interval=(mean - margin, mean + margin) if finite else None,
                cases=cases.mean.size,
                verdict=verdict if decidable else "undecided",
                expected=expect,
                rival=None,
            )

        claim = judge(measured, predicted, expect)
        if rival is not None:
            rival = Rival(rival) if isinstance(rival, str) else rival
            record = {"name": " ".join(rival.name.split())}
            if rival.measured is not None or rival.predicted is not None:
                other = judge(
                    measured if rival.measured is None else rival.measured,
                    predicted if rival.predicted is None else rival.predicted,
                    opposite(expect),
                )
                record |= {key: getattr(other, key) for key in ("predicted", "measured", "verdict")}
            claim = replace(claim, rival=record)
        self.claims[id] = claim
        return claim.verdict

    def _records(self) -> list[dict[str, Any]]:
        return [asdict(claim) for claim in self.claims.values()]

    def latex(self) -> str:
        """The table of claims, as a `tabular` for pdflatex and booktabs."""
        rows = [HEADINGS]
        for label, judged, expected in _rows(self._records(), "Rival: {}."):
            if judged.get("cases", 1) > 1:
                label += f" (Worst of {judged['cases']:,} cases.)"
            if judged["verdict"] != expected:
                label += f" (Expected: {expected}.)"
            cells = (escape(judged[key]) for key in ("predicted", "measured", "verdict"))
            rows.append([rf"\raggedright {escape(label)}", *cells])
        return tabular(r"p{0.36\linewidth}rrl", rows, f"The margins are for {1 - RISK:.2%}.")

    def show(self) -> None:
        """Show the table of claims, and hand them to the build."""
        records = self._records()
        if not script.in_kernel():
            return script.echo("\n".join(f"{c['statement']}\n  {summary(c)}" for c in records))
        table = claims_table(records)
        if "±" in table:
            table += (
                f"\n\n<small>These margins are for {1 - RISK:.2%}, not 95% as in the text.</small>"
            )
        show_markdown(table, claims=records)


def opposite(verdict: Verdict) -> Verdict:
    """The verdict that a claim's rival should get."""
    return "reproduced" if verdict == "refuted" else "refuted"


def summary(claim: dict[str, Any]) -> str:
    """One line for a terminal."""
    note = "" if claim["verdict"] == claim["expected"] else f" (expected {claim['expected']})"
    line = (
        f"{claim['verdict']:11}{claim['id']}: measured {claim['measured']}, "
        f"predicted {claim['predicted']}{note}"
    )
    if "verdict" in (rival := claim["rival"] or {}):
        line += f"; its rival is {rival['verdict']}"
    return line


def surprises(claims: list[dict[str, Any]], allow_undecided: bool = False) -> list[str]:
    """A line for each verdict that is not the expected one.

    :param allow_undecided: for other parameters, at which a rival may also do no harm.
    """
    lines = []
    for claim in claims:
        name = claim["id"] + (f" in {claim['chapter']}" if "chapter" in claim else "")
        verdict, expected = claim["verdict"], claim["expected"]
        if verdict != expected and not (allow_undecided and verdict == "undecided"):
            lines.append(f"{name} is {verdict}, not {expected}")
        wanted = opposite(expected)
        verdict = (claim["rival"] or {}).get("verdict", wanted)
        if verdict != wanted and not allow_undecided:
            lines.append(f"the rival of {name} is {verdict}, not {wanted}")
    return lines


class _Cases:
    """Measurements beside predictions. `excess` and `margin` are shares of the prediction."""

    def __init__(self, measured: Any, predicted: ArrayLike) -> None:
        margin: Any = 0.0
        unanimous: Any = False
        self.enough_runs = True
        if isinstance(measured, Estimate):
            self.enough_runs = measured.runs >= FEWEST_RUNS
            margin = measured.margin(1 - RISK / max(np.size(measured.mean), 1))
            unanimous = measured.error <= ROUNDING * np.abs(measured.mean)
            measured = measured.mean
        self.mean, margin, self.predicted, unanimous = (
            values.ravel().astype(float)
            for values in np.broadcast_arrays(measured, margin, predicted, unanimous)
        )
        self.unanimous = unanimous > 0
        if self.mean.size == 0:
            raise ValueError("measured is empty: a claim needs at least one case")
        self.scale = np.where(self.predicted == 0, 1, np.abs(self.predicted))
        # NaN fails every comparison, so a measurement that is not finite decides nothing.
        known = np.where(np.isfinite(self.mean), self.mean, np.nan)
        self.excess = (known - self.predicted) / self.scale
        self.margin = margin / self.scale

    def between(self, low: float, high: float) -> Outcome:
        beyond = np.maximum(low - self.excess, self.excess - high) - ROUNDING
        return beyond + self.margin <= 0, beyond > self.margin, beyond + self.margin

    def covers(self, resolution: float) -> Outcome:
        miss = np.abs(self.excess) / (self.margin + ROUNDING)
        return (miss <= 1) & (self.margin <= resolution), miss > 1, miss

    def verdict(self, outcome: Outcome, expect: Verdict) -> tuple[Verdict, int]:
        """The verdict on all the cases, and which of them is the least favourable."""
        holds, fails, nearness = outcome
        # Runs that all agree may have missed a rare event, which their spread of 0 does not show.
        # So they never overturn what is expected.
        if expect == "refuted":
            holds = holds & ~self.unanimous
        else:
            fails = fails & ~self.unanimous
        verdict: Verdict = "undecided"
        if self.enough_runs:
            verdict = "refuted" if fails.any() else "reproduced" if holds.all() else "undecided"
        return verdict, np.lexsort([nearness, ~holds, fails])[-1]


def claims_table(claims: list[dict[str, Any]]) -> str:
    """Markdown for claims as `Claims.show` records them."""
    rows = []
    for label, judged, expected in _rows(claims, '<span class="rival">Rival: {}.</span>'):
        measured, verdict, rival = judged["measured"], judged["verdict"], judged.get("rival")
        if rival and "verdict" not in rival:
            label += f" <br><small>Rival, run by the tests: {rival['name']}.</small>"
        if judged.get("cases", 1) > 1:
            measured += f" <br><small>worst of {judged['cases']:,} cases</small>"
        cell = f'<b class="verdict {verdict}">{verdict}</b>'
        if verdict != expected:
            cell += f" <br><small>expected: {expected}</small>"
        elif verdict == "refuted":
            cell += " <br><small>as expected</small>"
        rows.append([label, judged["predicted"], measured, cell])
    return markdown_table({name: [row[i] for row in rows] for i, name in enumerate(HEADINGS)})


def _rows(claims: list[dict[str, Any]], form: str) -> Iterator[tuple[str, dict[str, Any], Verdict]]:
    """(label, result, expected verdict) for each claim, and for each rival that was run."""
    for claim in claims:
        yield claim["statement"], claim, claim["expected"]
        if "verdict" in (rival := claim["rival"] or {}):
            yield form.format(rival["name"]), rival, opposite(claim["expected"])
