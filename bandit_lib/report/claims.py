"""Claims: a statement, a prediction, a measurement, and the verdict that follows from them."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from bandit_lib._run.estimate import Estimate
from bandit_lib.report.text import markdown_table, number, show_markdown, with_margin

Verdict = Literal["reproduced", "refuted", "undecided"]

#: The chance that a claim's intervals, all its cases together, miss the truth.
RISK = 1e-4
#: With fewer runs, Student's interval cannot be trusted that far into the tails.
FEWEST_RUNS = 20
#: The relative error allowed to floating point and to the LP solver.
ROUNDING = 1e-8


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


class Claims:
    """The claims of one chapter.

    `measured` is an `Estimate`, or exact numbers. Arrays make a claim of many cases, which must
    all hold. Every method also takes `expect`, the verdict that the build demands, and
    `decidable`, which is False when the parameters do not let the experiment test the statement.

    >>> Claims().at_most("example", "Regret is under 50.", Estimate(46.9, 0.3, runs=1000), 50)
    'reproduced'
    """

    def __init__(self) -> None:
        self.claims: dict[str, Claim] = {}

    def at_most(
        self, id: str, statement: str, measured: Any, bound: ArrayLike, **options: Any
    ) -> Verdict:
        """The measured value is no larger than `bound`."""
        cases = _Cases(measured, bound)
        return self._add(id, statement, "≤ {}", cases, *cases.between(-np.inf, 0), **options)

    def at_least(
        self, id: str, statement: str, measured: Any, bound: ArrayLike, **options: Any
    ) -> Verdict:
        """The measured value is no smaller than `bound`."""
        cases = _Cases(measured, bound)
        return self._add(id, statement, "≥ {}", cases, *cases.between(0, np.inf), **options)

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
        cases = _Cases(measured, predicted)
        form = f"{{}} to within {100 * share:g}%"
        return self._add(id, statement, form, cases, *cases.between(-share, share), **options)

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
        cases = _Cases(measured, predicted)
        miss = np.abs(cases.excess) / (cases.margin + ROUNDING)
        holds = (miss <= 1) & (cases.margin <= resolution)
        return self._add(id, statement, "{}", cases, holds, miss > 1, miss, **options)

    def _add(
        self,
        id: str,
        statement: str,
        form: str,
        cases: "_Cases",
        holds: np.ndarray,
        fails: np.ndarray,
        strain: np.ndarray,
        *,
        expect: Verdict = "reproduced",
        decidable: bool = True,
    ) -> Verdict:
        # Runs that all agree may have missed a rare event, which their spread of 0 does not show.
        # So they never overturn what is expected.
        if expect == "refuted":
            holds = holds & ~cases.unanimous
        else:
            fails = fails & ~cases.unanimous
        verdict: Verdict = "undecided"
        if decidable and cases.enough_runs:
            verdict = "refuted" if fails.any() else "reproduced" if holds.all() else "undecided"
        worst = np.lexsort([strain, ~holds, fails])[-1]
        mean, margin = cases.mean[worst], cases.margin[worst] * cases.scale[worst]
        self.claims[id] = Claim(
            id=id,
            statement=" ".join(statement.split()),
            predicted=form.format(number(cases.predicted[worst])),
            measured=with_margin(mean, margin),
            interval=(mean - margin, mean + margin) if np.isfinite([mean, margin]).all() else None,
            cases=cases.mean.size,
            verdict=verdict,
            expected=expect,
        )
        return verdict

    def show(self) -> None:
        """Show the table of claims, and hand them to the build."""
        records = [asdict(claim) for claim in self.claims.values()]
        note = ""
        if any("±" in record["measured"] for record in records):
            note = (
                f"\n\n<small>These margins are for {1 - RISK:.2%}, not 95% as in the text.</small>"
            )
        show_markdown(claims_table(records) + note, claims=records)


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

    def between(self, low: float, high: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Whether each interval is inside the range, is outside it, and how far it sticks out."""
        beyond = np.maximum(low - self.excess, self.excess - high) - ROUNDING
        return beyond + self.margin <= 0, beyond > self.margin, beyond + self.margin


def claims_table(claims: list[dict[str, Any]]) -> str:
    """Markdown for claims as `Claims.show` records them."""
    return markdown_table(
        {
            "Claim": [claim["statement"] for claim in claims],
            "Predicted": [claim["predicted"] for claim in claims],
            "Measured": [claim["measured"] + _cases_note(claim["cases"]) for claim in claims],
            "Verdict": [_verdict_cell(claim["verdict"], claim["expected"]) for claim in claims],
        }
    )


def _cases_note(cases: int) -> str:
    return f" <br><small>worst of {cases:,} cases</small>" if cases > 1 else ""


def _verdict_cell(verdict: Verdict, expected: Verdict) -> str:
    cell = f'<b class="verdict {verdict}">{verdict}</b>'
    if verdict != expected:
        return f"{cell} <br><small>expected: {expected}</small>"
    return f"{cell} <br><small>as expected</small>" if verdict == "refuted" else cell
