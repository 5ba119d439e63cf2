"""A price for each coming period of one resource: the duals of an LP on a forecast.

Times are seconds.
"""

from typing import NamedTuple

import numpy as np

from bandit_engine import Floats, Ints
from bandit_planner.log import packing
from bandit_planner.log.packing import Jobs
from bandit_planner.reading.numerals import DAY

HOUR, WEEK = 3_600, 7 * DAY
RECENT, QUARTER, YEAR = 4 * WEEK, 13 * WEEK, 52 * WEEK
#: Whole weeks keep the weekday, and those on either side smooth the forecast.
YEAR_AGO = np.array([YEAR - WEEK, YEAR, YEAR + WEEK])
#: A forecast counts in these parts of a booking, so that its averages are whole numbers.
PARTS = 60
#: A larger forecast is sampled, unless the fleet is so busy that plans are few beside bookings.
FORECAST_SIZE = 12_000
NEVER = 2**62


class Bookings(NamedTuple):
    """In the order in which they were made."""

    made: Ints
    start: Ints
    end: Ints
    reward: Floats
    #: When a cancellation frees the unit, or `NEVER`.
    cancelled: Ints

    def only(self, which: np.ndarray | slice) -> "Bookings":
        return type(self)._make(column[which] for column in self)

    def made_between(self, first: int, last: int) -> slice:
        return slice(*np.searchsorted(self.made, [first, last]))

    def holding(self, accepted: np.ndarray, now: int) -> "Bookings":
        return self.only(np.flatnonzero(accepted & (self.end > now) & (self.cancelled > now)))

    @property
    def begins(self) -> int:
        """A few stray bookings long before the rest do not make a year of history."""
        return int(np.quantile(self.start, 0.002, method="lower"))


class Prices(NamedTuple):
    origin: int
    period: int
    price: Floats

    @property
    def nightly(self) -> bool:
        return self.period == DAY

    @property
    def edges(self) -> Ints:
        return self.origin + self.period * np.arange(self.price.size + 1)

    def quote(self, start: Ints, end: Ints) -> Floats:
        """A part of a period costs that part of its price, and time outside them is free."""
        edges, total = self.edges, np.append(0, self.price.cumsum())
        # Rounding error in the sums must not break a tie.
        return (np.interp(end, edges, total) - np.interp(start, edges, total)) * (1 - 1e-9)


class Forecast:
    """The requests still to come, going by those made before `now`.

    :param beyond: it reaches this much further ahead than 99% of bookings do.
    :param all_to_come: expect also the requests that would usually have been made by now.
    """

    def __init__(
        self, bookings: Bookings, now: int, beyond: int = 2 * WEEK, all_to_come: bool = False
    ) -> None:
        known = bookings.only(bookings.made_between(now - YEAR - QUARTER, now))
        self.now, self.period, self.periods, self.offset = now, DAY, 1, 0
        coming, weight = known, known.made
        if known.made.size:
            sample = known.only(slice(None, None, 1 + known.made.size // FORECAST_SIZE))
            lengths = sample.end - sample.start
            whole_days = np.mean((sample.start % DAY == 0) & (lengths % DAY == 0)) >= 0.9
            self.period = DAY if whole_days or np.median(lengths) >= 4 * DAY else HOUR
            reach = np.quantile(sample.end - sample.made, 0.99).clip(0, YEAR)
            self.periods = int(reach + beyond) // self.period + 1
            # Units are counted at the usual time of starting, so 15:00 to 11:00 holds a night.
            self.offset = int(np.median(sample.start % self.period))
            if all_to_come:
                known = bookings._replace(made=bookings.start).only(bookings.start.argsort())
            coming, weight = _repeated(known, now, now + self.periods * self.period, sample.begins)
        first, last = self._on_grid(coming.start), self._on_grid(coming.end)
        # A request pays its own rate, for the whole periods in which it is counted.
        reward = coming.reward * ((last - first) * self.period / (coming.end - coming.start))
        self.jobs = Jobs(first, last, reward, weight).only((first < last) & (weight > 0))

    def prices(self, held: Bookings, units: int) -> Prices:
        _, duals = packing.best(self.jobs, self._free(held, units))
        # To the cent, or finer where a period is cheap. Rounding down keeps a tie a tie.
        cents = 10 ** max(2, 2 - np.floor(np.log10(duals.max() or 1)))
        return Prices(self.now, self.period, np.floor(duals * cents + 1e-6) / cents)

    def earnings(self, held: Bookings, units: int) -> Floats:
        """If the forecast comes true: those of taking everything, and of the best choice."""
        first, last, reward, weight = self.jobs
        free = self._free(held, units)
        best, _ = packing.best(self.jobs, free, untie=True)
        return np.array([packing.admit(first, last, weight, free), best]) @ reward / PARTS

    def _on_grid(self, times: Ints) -> Ints:
        return (-((self.now + self.offset - times) // self.period)).clip(0, self.periods)

    def _free(self, held: Bookings, units: int) -> Ints:
        first, last = self._on_grid(held.start), self._on_grid(held.end)
        return PARTS * (units - packing.load(first, last, np.ones_like(last), self.periods)).clip(0)


def _repeated(known: Bookings, now: int, until: int, begins: int) -> tuple[Bookings, Ints]:
    """Past requests, moved on to be made after `now` and start before `until`, and their weights.

    They come from a year ago for the dates that the log covers, and otherwise from recent weeks.
    The log is taken to hold every request that starts from `begins` on.
    """

    def standing(since: int, starts_before: int) -> Bookings:
        past = known.only(known.made_between(since, min(now, starts_before)))
        fits = (past.start >= begins) & (past.start < starts_before) & (past.cancelled > now)
        return past.only(np.flatnonzero(fits))

    sources, covered = [], begins + YEAR_AGO
    for ago in YEAR_AGO:
        past = standing(now - ago, until - ago)
        sources.append((past, ago, 1 / np.searchsorted(covered, past.start + ago, "right")))

    recent, handover = standing(now - RECENT, until), min(until, covered[0])
    # How often the log could have shown such a request: at this time of the week, this far ahead.
    first_day = max(now - RECENT, known.made[0] // DAY * DAY)
    back = np.minimum(recent.made - first_day, recent.start - begins)
    chances = back // WEEK + 1 + (now - 1 - recent.made) // WEEK
    for ago in range(WEEK, handover - now + RECENT, WEEK):
        due = (recent.made + ago >= now) & (recent.start + ago < handover)
        sources.append((recent.only(due), ago, 1 / chances[due]))

    step = 1 + sum(weight.size for *_, weight in sources) // max(FORECAST_SIZE, recent.made.size)
    parts = []
    for turn, (past, ago, weight) in enumerate(sources):
        sampled = np.argsort(past.start, kind="stable")[turn % step :: step]
        made, start, end, *rest = past.only(sampled)
        parts.append((made + ago, start + ago, end + ago, *rest, weight[sampled] * step * PARTS))
    *columns, weight = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(columns[0], kind="stable")
    return Bookings(*columns).only(order), np.rint(weight[order]).astype(np.int64)
