"""The advice for a log, and the words for it. Every sentence must hold on every log."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from bandit_planner.cells import known
from bandit_planner.inputs import Log
from bandit_planner.log.calendar import price_sections
from bandit_planner.log.dated_prices import DAY, Prices
from bandit_planner.output import REAL_GAIN, Report, Section
from bandit_planner.reading.dates import moment

USE, TAKE = "use the prices", "take everything"
CLOSE, UNKNOWN = "too close to call", "this log cannot tell"
#: A fleet that was full on a smaller share of its days cannot have turned much away.
SELDOM = 0.02
#: Replays say nothing with fewer bookings than this.
FEWEST_BOOKINGS = 50


@dataclass(frozen=True, eq=False, repr=False)
class LogAdvice(Report):
    """What `plan` returns for a log of bookings."""

    log: Log
    #: The share of days that were "full", and of requests "cancelled", "refused", "over_capacity".
    facts: dict[str, float]
    #: For each starting date: what the prices and greedy earned, the gain, and its delay in weeks.
    replays: pd.DataFrame
    #: For each booking of the first replay, by its position in the log: what it paid, its quote,
    #: and which of the three rules took it.
    decisions: pd.DataFrame
    #: On the forecast of the coming months, what the best choice gains over greedy, as a share.
    at_stake: float
    #: Whether, going by last year, the coming quarter is much busier than the last.
    season_ahead: bool
    #: Whether customers book ahead, and yet the log has next to no bookings for coming dates.
    only_past: bool
    #: For each resource and coming period: its start, end and price, and the units still free.
    prices: pd.DataFrame
    plans: dict[str, Prices]

    @property
    def verdict(self) -> str:
        """ "use the prices", "take everything", "too close to call" or "this log cannot tell"."""
        return self._judged[0]

    @property
    def take_everything(self) -> bool:
        """Under every verdict but "use the prices"."""
        return self.verdict != USE

    @property
    def today(self) -> np.datetime64:
        """When the log was taken, and the prices begin."""
        return self.log.today

    @property
    def stale_on(self) -> np.datetime64:
        """The date by which to plan again."""
        return self.today + 7

    @property
    def test_from(self) -> np.datetime64:
        """When the first replay starts."""
        return np.datetime64(self.replays.start[0])

    @property
    def replay(self) -> dict[str, float]:
        """What "recommended", "greedy" and "hindsight" earned on the bookings made since then."""
        rules, paid = ("recommended", "greedy", "hindsight"), self.decisions.reward
        return {rule: float(f"{paid[self.decisions[rule]].sum():.12g}") for rule in rules}

    def quote(self, start: Any, end: Any, resource: str | None = None) -> float:
        """The least that a booking should pay. It does not tell whether a unit is free."""
        names = self.log.resources
        if resource is not None or len(names) > 1:
            names = tuple(known("resource", [str(resource)], names))
        first, last = (as_seconds(moment(when, offset=self.log.offset)) for when in (start, end))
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
            "notes": list(self.log.notes),
        }

    def write_prices(self, path: str | PathLike[str]) -> None:
        """Write `prices` as CSV."""
        table = self.prices.astype({"start": str, "end": str})
        # A spreadsheet would run such a name as a formula, and needs the mark to read accents.
        table["resource"] = table.resource.str.replace(r"^(?=[-=+@])", "'", regex=True)
        shown = table if any(self.log.resources) else table.drop(columns="resource")
        text = "\ufeff" + shown.to_csv(index=False, lineterminator="\n")
        self._write(path, text, "the prices", ".csv")

    @property
    def source(self) -> Log:
        return self.log

    def sections(self) -> dict[str, Section]:
        verdict, reason = self._judged
        return {
            "facts": _facts(self),
            "verdict": Section("Advice", [f"{verdict.capitalize()}. {reason}"]),
            "replays": _replays(self),
            **price_sections(self.prices, self.stale_on, self.only_past),
            "assumptions": _assumptions(self),
        }

    @cached_property
    def _judged(self) -> tuple[str, str]:
        return _judge(self)


def as_seconds(dates: Any) -> Any:
    return dates.astype("datetime64[s]").astype(np.int64)


def as_dates(seconds: Any) -> Any:
    """The times as dates, with no time of day if all are at midnight."""
    dates = np.asarray(seconds).astype("datetime64[s]")
    return (dates if np.any(seconds % DAY) else dates.astype("datetime64[D]"))[()]


def _judge(found: LogAdvice) -> tuple[str, str]:
    """The verdict, and its reason."""
    log, facts, replays, gains = found.log, found.facts, found.replays, found.replays.gain
    if log.booked is None and log.start.max() >= log.today + 1:
        return UNKNOWN, 'Customers book ahead, and it has no "booked" column to say how far.'
    if not facts["refused"] and facts["over_capacity"] < 0.01 and facts["full"] >= SELDOM:
        return UNKNOWN, (
            "It seems to hold only the bookings that you accepted, so it hides the demand that "
            'prices would choose among. Record each request that you turn away, with "refused" in '
            'a "status" column.'
        )
    if len(replays) < 2 or len(found.decisions) < FEWEST_BOOKINGS:
        return UNKNOWN, f"A test needs 3 weeks of log, with {FEWEST_BOOKINGS} bookings to replay."
    shown = (
        f"Started on {len(gains)} past dates, prices earned {gains.mean():+.1%} against taking "
        f"everything, and from {gains.min():+.1%} to {gains.max():+.1%} by the date."
    )
    stake = f"the forecast leaves about {found.at_stake:.1%} to gain at best"
    if found.at_stake < REAL_GAIN and (gains.max() < REAL_GAIN or not found.season_ahead):
        return TAKE, f"For the coming months {stake}. {shown}"
    # One lucky booking can be a large share of a small log.
    luck = 3 * np.sqrt(np.mean(found.decisions.reward**2))
    more = np.mean(replays.recommended - replays.greedy)
    if gains.mean() >= REAL_GAIN and gains.min() > -REAL_GAIN / 2 and more > luck:
        wait = replays.weeks_behind[gains > 0].median()
        when = f"typically after {wait:.0f} weeks" if wait > 1 else "typically within a week or two"
        less = f" Expect less in the coming months, for which {stake}."
        return USE, f"{shown} They were ahead for good {when}." + less * (
            found.at_stake < gains.mean()
        )
    if found.season_ahead:
        return UNKNOWN, f"A busier season is coming than these replays end in, and {stake}. {shown}"
    return TAKE if gains.max() < REAL_GAIN else CLOSE, shown


def _facts(found: LogAdvice) -> Section:
    facts, several = found.facts, len(found.plans) > 1
    lines = [
        f"The log is taken as it stood on {found.today}. If that is wrong, give --today.",
        f"{'A resource was on average' if several else 'The fleet was'} full on "
        f"{facts['full']:.0%} of the days. Of the requests, {facts['cancelled']:.0%} were "
        f"cancelled, and {facts['refused']:.0%} are marked as refused.",
    ]
    if facts["over_capacity"]:
        count = round(
            facts["over_capacity"] * (found.log.start.size + found.log.undated_cancellations)
        )
        lines.append(f"Bookings that found no unit free, and count as refused too: {count:,}.")
    return Section("The facts", lines)


def _replays(found: LogAdvice) -> Section:
    money = found.log.money
    lines = [
        "Each replay starts with the bookings that you then held, and sets its prices anew every "
        "week, from the log as it then stood. It counts the bookings made since, once their dates "
        "have come, unless they were cancelled. With hindsight, the first could have earned "
        f"{money(found.replay['hindsight'], 0)} at most."
    ]
    rows = [
        (start, money(earned, 0), money(greedy, 0), f"{gain:+.1%}", f"{weeks}" if gain > 0 else "-")
        for start, earned, greedy, gain, weeks in found.replays.itertuples(index=False)
    ]
    headings = "From", "With prices", "Taking all", "Gain", "Weeks to get ahead"
    return Section("The replays", lines, headings, rows)


def _assumptions(found: LogAdvice) -> Section:
    lines = [
        "The replays share one past, and are no promise. Try other dates with --test-from.",
        "Demand is forecast from the same weeks a year before, with no growth. Where the log lacks "
        "them, its last four weeks are repeated, which foresees no season.",
        "A refused request is lost, nobody overbooks, and any unit of a resource suits a booking.",
    ]
    if found.log.booked is None:
        lines.append('The log has no "booked" column, so a booking is decided as it starts.')
    if found.log.undated_cancellations:
        lines.append(
            "A cancellation with no date is taken to have held no unit, which can flatter the "
            'prices. Give the dates in a "cancelled on" column.'
        )
    return Section("Assumptions", lines)
