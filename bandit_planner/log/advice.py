"""The advice for a log, and its verdict. `report.html` words it."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from bandit_planner.cells import known
from bandit_planner.inputs import Log
from bandit_planner.log.dated_prices import DAY, Prices
from bandit_planner.output import REAL_GAIN, Report
from bandit_planner.reading.dates import moment

#: For each reason, its verdict.
VERDICTS = {
    "gain": "use the prices",
    **dict.fromkeys(["no gain", "little at stake"], "take everything"),
    "mixed": "too close to call",
    **dict.fromkeys(["only accepted", "no days of booking"], "this log cannot tell"),
    **dict.fromkeys(["too short", "season ahead"], "this log cannot tell"),
}
#: A fleet that was full on a smaller share of its days cannot have turned much away.
SELDOM = 0.02
#: With this share at stake, a small gain in the replays does not settle the matter.
MUCH = 0.05
#: Replays say nothing with fewer bookings than this.
FEWEST_BOOKINGS = 50


@dataclass(frozen=True, eq=False, repr=False)
class LogAdvice(Report):
    """What `plan` returns for a log of bookings."""

    template = "log/report.html"

    source: Log
    #: When the log was taken, and the prices begin.
    today: np.datetime64
    #: The date by which to plan again.
    stale_on: np.datetime64
    #: When the first replay starts.
    test_from: np.datetime64
    #: The share of days that were "full", and of requests "cancelled", "refused", "over_capacity".
    facts: dict[str, float]
    #: For each starting date: what the prices and greedy earned, the gain, and its delay in weeks.
    replays: pd.DataFrame
    #: For each booking of the first replay, by its position in the log: what it paid, its quote,
    #: and which of the three rules took it.
    decisions: pd.DataFrame
    #: On the forecast of the coming months, what the best choice gains over greedy, as a share.
    at_stake: float
    #: The same for hindsight, in the latest replay.
    was_at_stake: float
    #: Whether customers book ahead, and yet the log has next to no bookings for coming dates.
    only_past: bool
    #: For each resource and coming period: its start, end and price, and the units still free.
    prices: pd.DataFrame
    plans: dict[str, Prices]

    @property
    def verdict(self) -> str:
        """One of: use the prices; take everything; too close to call; this log cannot tell."""
        return VERDICTS[self.reason]

    @property
    def take_everything(self) -> bool:
        """Under every verdict but "use the prices"."""
        return self.reason != "gain"

    @property
    def replay(self) -> dict[str, float]:
        """What "recommended", "greedy" and "hindsight" earned on the bookings made since then."""
        rules, paid = ("recommended", "greedy", "hindsight"), self.decisions.reward
        return {rule: float(f"{paid[self.decisions[rule]].sum():.12g}") for rule in rules}

    def quote(self, start: Any, end: Any, resource: str | None = None) -> float:
        """The least that a booking should pay. It does not tell whether a unit is free."""
        names = self.source.resources
        if resource is not None or len(names) > 1:
            names = tuple(known("resource", [str(resource)], names))
        first, last = (as_seconds(moment(when, offset=self.source.offset)) for when in (start, end))
        if not as_seconds(self.today) <= first < last:
            raise ValueError(f"start must be before end, and not before {self.today}, got {start}")
        return float(f"{self.plans[names[0]].quote(first, last):.8g}")

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        gains = self.replays.gain
        return {
            "verdict": self.verdict,
            "take_everything": self.take_everything,
            "today": str(self.today),
            "stale_on": str(self.stale_on),
            "facts": self.facts,
            "gain": {"mean": gains.mean(), "low": gains.min(), "high": gains.max()},
            "at_stake": self.at_stake,
            "replays": self.replays.to_dict("records"),
            "replay": self.replay,
            "test_from": str(self.test_from),
            "tested": len(self.decisions),
            "prices": self.prices.astype({"start": str, "end": str}).to_dict("records"),
            "notes": list(self.source.notes),
        }

    def write_prices(self, path: str | PathLike[str]) -> None:
        """Write `prices` as CSV."""
        table = self.prices.astype({"start": str, "end": str})
        # A spreadsheet would run such a name as a formula, and needs the mark to read accents.
        table["resource"] = table.resource.str.replace(r"^(?=[-=+@])", "'", regex=True)
        shown = table if any(self.source.resources) else table.drop(columns="resource")
        text = "\ufeff" + shown.to_csv(index=False, lineterminator="\n")
        self._write(path, text, "the prices", ".csv")

    @property
    def reason(self) -> str:
        log, facts, replays, gains = self.source, self.facts, self.replays, self.replays.gain
        if log.booked is None and log.start.max() >= log.today + 1:
            return "no days of booking"
        if not facts["refused"] and facts["over_capacity"] < 0.01 and facts["full"] >= SELDOM:
            return "only accepted"
        if len(replays) < 2 or len(self.decisions) < FEWEST_BOOKINGS:
            return "too short"
        if self.at_stake < REAL_GAIN:
            return "little at stake"
        # Luck grows with the bookings on which the rules differ, whose amounts partly cancel.
        luck = np.linalg.norm(self.decisions.query("recommended != greedy").reward) / 2
        steady = gains.mean() >= REAL_GAIN and gains.min() > -REAL_GAIN / 2
        if steady and replays.recommended[0] - replays.greedy[0] > luck:
            return "gain"
        if self.at_stake > 2 * self.was_at_stake + MUCH:
            return "season ahead"
        small = gains.max() < REAL_GAIN and self.at_stake < MUCH
        return "no gain" if small or gains.max() <= 0 else "mixed"

    @property
    def example(self) -> pd.DataFrame:
        """Three periods in a row of the first resource, with units free and prices if possible."""
        table = self.prices[self.prices.resource == self.source.resources[0]]
        score = (np.sign(table.price) - 3 * (table.free == 0)).rolling(3).sum().fillna(-9)
        return table[: score.argmax() + 1].tail(3)


def as_seconds(dates: Any) -> Any:
    return dates.astype("datetime64[s]").astype(np.int64)


def as_dates(seconds: Any) -> Any:
    """The times as dates, with no time of day if all are at midnight."""
    dates = np.asarray(seconds).astype("datetime64[s]")
    return (dates if np.any(seconds % DAY) else dates.astype("datetime64[D]"))[()]
