"""What a manager of one resource lives through: requests and cancellations, as they come."""

import functools

import numpy as np

from bandit_engine import Floats, Ints, compiled_function
from bandit_planner.log import packing
from bandit_planner.log.dated_prices import DAY, NEVER, WEEK, Bookings, Forecast


class Replay:
    """Until a replay's date, the manager takes what the log `accepted`, as far as it fits.

    Its methods return, for each booking, whether it was taken.
    """

    def __init__(self, bookings: Bookings, accepted: np.ndarray, units: int, days: Ints) -> None:
        self.bookings, self.units, self.days = bookings, units, days
        # Units can run out only at a start. The `days` are there to count those that were full.
        self.moments = np.union1d(bookings.start, days)
        self.first, self.last = np.searchsorted(self.moments, [bookings.start, bookings.end])
        times = np.append(bookings.cancelled, bookings.made)
        self.events = np.argsort(times, kind="stable")
        self.times = times[self.events]
        self.forecast = functools.cache(functools.partial(Forecast, bookings))
        self.logged, free = (
            np.zeros(accepted.size, bool),
            np.full(self.moments.size, units, np.int32),
        )
        self.sold_out = self._play(-NEVER, NEVER, accepted, self.logged, free)

    def days_full(self) -> int:
        """The `days` on which every unit was booked at once, if only until a cancellation."""
        return int(np.isin(self.days, self.moments[self.sold_out] // DAY * DAY).sum())

    def greedy(self, since: int) -> np.ndarray:
        taken, free = self._on(since)
        self._play(since, NEVER, np.ones_like(taken), taken, free)
        return taken

    def priced(self, since: int) -> tuple[np.ndarray, Floats]:
        """With prices that are set anew each week. It returns each booking's quote too."""
        bookings, (taken, free) = self.bookings, self._on(since)
        quote = np.zeros(taken.size)
        for now in range(since, bookings.made[-1] + 1, WEEK):
            week = bookings.made_between(now, now + WEEK)
            if week.start < week.stop:
                prices = self.forecast(now).prices(bookings.holding(taken, now), self.units)
                quote[week] = prices.quote(bookings.start[week], bookings.end[week])
            self._play(now, now + WEEK, bookings.reward >= quote, taken, free)
        return taken, quote

    def hindsight(self, since: int, counted: np.ndarray) -> np.ndarray:
        """The best choice among the `counted`, for one who also knows every cancellation."""
        stands = self.bookings.cancelled == NEVER
        taken = self.logged & stands & (self.bookings.made < since)
        jobs = packing.Jobs(self.first, self.last, self.bookings.reward, np.ones_like(self.first))
        offered = counted & stands & (self.bookings.made >= since)
        taken[offered] = packing.best(jobs.only(offered), self._free(taken), untie=True)[0]
        return taken

    def _on(self, date: int) -> tuple[np.ndarray, np.ndarray]:
        """The bookings taken before that date, and the units that are then free."""
        taken = self.logged & (self.bookings.made < date)
        return taken, self._free(taken & (self.bookings.cancelled >= date)).astype(np.int32)

    def _free(self, held: np.ndarray) -> Ints:
        return self.units - packing.load(self.first, self.last, held, self.moments.size)

    def _play(self, since: int, until: int, *state: np.ndarray) -> np.ndarray:
        events = self.events[slice(*np.searchsorted(self.times, [since, until]))]
        return _offer(events, self.first, self.last, *state)


@compiled_function
def _offer(
    events: Ints, first: Ints, last: Ints, wanted: np.ndarray, taken: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """Event b cancels booking b of n, and event n + b requests it. It returns what sold out."""
    sold_out = np.zeros(free.size, np.bool_)
    for event in events:
        b = event % taken.size
        held, full = free[first[b] : last[b]], sold_out[first[b] : last[b]]
        if event < taken.size:
            held += taken[b]
        elif wanted[b] and held.min() > 0:
            taken[b] = True
            for moment in range(held.size):
                held[moment] -= 1
                full[moment] |= held[moment] == 0
    return sold_out
