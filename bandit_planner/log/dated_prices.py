"""A price for each coming period of one resource, and a replay of that rule. Times are seconds."""

from typing import NamedTuple

import numpy as np

from bandit_engine import Floats, Ints
from bandit_planner.log import packing
from bandit_planner.log.packing import Jobs
from bandit_planner.reading.numerals import DAY

HOUR, WEEK = 3_600, 7 * DAY
PERIODS = {DAY: "a day", HOUR: "an hour", 900: "15 minutes", 300: "5 minutes", 60: "a minute"}
MOST_PERIODS = 20_000
#: Whole weeks keep the weekday, and those on either side smooth the forecast.
YEAR_AGO = 52 * WEEK
YEARS_AGO = [years * YEAR_AGO + weeks * WEEK for years in (1, 2) for weeks in (-1, 0, 1)]
RECENT, QUARTER = 4 * WEEK, 13 * WEEK
#: A forecast counts in these parts of a booking, so that its averages are whole numbers.
PARTS = 60
#: A larger forecast is sampled, unless the fleet is so busy that plans are few beside bookings.
FORECAST_SIZE = 12_000
#: Multiples of the LP's prices. The first takes a booking that ties, and the second refuses it.
MARKUPS = (1, 1.01, 0.9, 0.8, 0.65, 0.5, 0.25, 0)
#: They are compared on this many draws from the forecast.
DRAWS = 6
#: Last week's rates show a falling market if they are under this share of the month's.
FALLING = 0.95


class Bookings(NamedTuple):
    """In the order in which they were made."""

    made: Ints
    start: Ints
    end: Ints
    reward: Floats

    @property
    def rate(self) -> float:
        """The reward for a second of use."""
        return float(self.reward.sum() / max(np.sum(self.end - self.start), 1))

    def only(self, which: np.ndarray | slice) -> "Bookings":
        return type(self)._make(column[which] for column in self)


class Prices(NamedTuple):
    origin: int
    period: int
    price: Floats
    #: How long they are used for.
    life: int

    @property
    def edges(self) -> Ints:
        return self.origin + self.period * np.arange(self.price.size + 1)

    def quote(self, start: Ints, end: Ints) -> Floats:
        """A part of a period costs that part of its price, and time outside them is free."""
        edges, total = self.edges, np.append(0, self.price.cumsum())
        # Rounding error in the sums must not break a tie.
        return (np.interp(end, edges, total) - np.interp(start, edges, total)) * (1 - 1e-9)


def plan_prices(
    known: Bookings, held: Bookings, units: int, now: int, opens: int, all_to_come: bool = False
) -> Prices:
    """From the demand `known` by now, with `held` on the books, for starts from `opens` on.

    :param all_to_come: expect also the bookings that would usually have been made by now.
    """
    known = known.only(slice(np.searchsorted(known.made, now - YEARS_AGO[-1] - QUARTER), None))
    if not known.made.size:
        return Prices(now // DAY * DAY, DAY, np.zeros(1), DAY)
    sample = known.only(slice(None, None, 1 + known.made.size // FORECAST_SIZE))
    # A few stray bookings long before the rest do not make a year of history.
    begins = int(np.quantile(sample.start, 0.002, method="lower"))
    life = WEEK if now - known.made[0] >= WEEK else DAY
    reach = np.quantile(sample.end - sample.made, 0.99).clip(0, YEAR_AGO)
    period = _period(sample, 2 * life + reach)
    origin = now // period * period
    periods = int(2 * life + reach) // period + 1
    # Units are counted at the usual time of starting, so 15:00 to 11:00 holds a whole night.
    counted = origin + int(np.median(sample.start % period))

    def on_grid(times: Ints) -> Ints:
        return ((times - counted + period - 1) // period).clip(0, periods)

    if all_to_come:
        known = known._replace(made=known.start).only(np.argsort(known.start, kind="stable"))
    coming, weight = forecast(known, now, origin + periods * period, begins, life)
    first, last = on_grid(coming.start), on_grid(coming.end)
    # A booking that runs past the last period brings only its share of the reward.
    inside = ((origin + periods * period - coming.start) / (coming.end - coming.start)).clip(0, 1)
    jobs = Jobs(first, last, coming.reward * inside, weight)
    jobs = jobs.only((first < last) & (coming.start >= opens) & (weight > 0))
    busy = packing.load(on_grid(held.start), on_grid(held.end), np.ones_like(held.end), periods)
    return Prices(origin, period, _best_prices(jobs, PARTS * (units - busy).clip(0)), life)


def _period(sample: Bookings, horizon: float) -> int:
    """The longest period that most bookings fill whole, or that is short beside them."""
    typical = np.median(sample.end - sample.start)
    allowed = [period for period in PERIODS if horizon / period < MOST_PERIODS]
    for period in allowed:
        whole = (sample.start % period == 0) & (sample.end % period == 0)
        if whole.mean() >= 0.9 or 4 * period <= typical:
            return period
    return allowed[-1]


def forecast(
    known: Bookings, now: int, until: int, begins: int, life: int
) -> tuple[Bookings, Ints]:
    """Past bookings, moved on to be made after `now` and start before `until`, and their weights.

    They come from earlier years for the dates that those cover, and otherwise from recent weeks.
    The log is taken to hold every booking that starts from `begins` on.
    """
    sources = []
    covered = np.array(YEARS_AGO) + begins
    # Until a week of an earlier year is known, its dates are left to recent weeks.
    handover = covered[0]
    more, dearer = _growth(known, now, begins)
    for ago in YEARS_AGO:
        past = known.only(slice(np.searchsorted(known.made, now - ago), None))
        past = past.only((past.start >= begins) & (past.start < until - ago))
        years = round(ago / YEAR_AGO)
        weight = more**years / np.searchsorted(covered, past.start + ago, "right")
        sources.append((past._replace(reward=past.reward * dearer**years), ago, weight))

    recent = known.only(slice(*np.searchsorted(known.made, [now - RECENT, now])))
    recent = recent.only(recent.start >= begins)
    # How often the log could have shown such a booking: at this time of the week, this far ahead.
    back = np.minimum(
        recent.made - max(now - RECENT, known.made[0] // DAY * DAY), recent.start - begins
    )
    chances = back // life + 1 + (now - 1 - recent.made) // life
    # A price that is too high idles a fleet, and one too low costs far less. So only falls count.
    if (trend := recent.only(recent.made >= now - WEEK).rate / (recent.rate or 1)) < FALLING:
        recent = recent._replace(reward=recent.reward * (trend or 1))
    for ago in range(life, min(until, handover) - now + RECENT, life):
        due = (recent.made + ago >= now) & (recent.start + ago < min(until, handover))
        sources.append((recent.only(due), ago, 1 / chances[due]))

    size = sum(weight.size for _, _, weight in sources)
    step = 1 + size // max(FORECAST_SIZE, recent.made.size)
    parts = []
    for turn, (past, ago, weight) in enumerate(sources):
        sampled = np.argsort(past.start, kind="stable")[turn % step :: step]
        made, start, end, reward = past.only(sampled)
        parts.append((made + ago, start + ago, end + ago, reward, weight[sampled] * step * PARTS))
    *columns, weight = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(columns[0], kind="stable")
    return Bookings(*columns).only(order), np.rint(weight[order]).astype(np.int64)


def _growth(known: Bookings, now: int, begins: int) -> tuple[float, float]:
    """The last quarter's starts over the same a year before: in number, and in reward for time."""
    since = max(now - QUARTER, begins + YEAR_AGO)
    new, old = (
        known.only((known.start >= since - ago) & (known.start < now - ago))
        for ago in (0, YEAR_AGO)
    )
    if not (new.rate and old.rate):
        return 1, 1
    ratios = np.clip([new.made.size / old.made.size, new.rate / old.rate], 0.5, 2)
    # Few bookings, or few weeks, are weak evidence.
    trust = old.made.size / (old.made.size + 100) * min(1, (now - since) / RECENT)
    more, dearer = ratios**trust
    return more, dearer


def _best_prices(jobs: Jobs, capacity: Ints) -> Floats:
    """The LP's duals, at the markup that earns most when the forecast arrives in its order."""
    _, duals = packing.best(jobs, capacity)
    if not duals.any():
        return duals
    # To the cent, or finer where a period is cheap. Rounding down keeps a tie a tie.
    cents = 10 ** max(2, 2 - np.floor(np.log10(duals[duals > 0].mean())))
    candidates = [np.floor(duals * markup * cents + 1e-6) / cents for markup in MARKUPS]

    # Whole bookings waste capacity that the LP's fractions do not, above all in a small fleet.
    rng = np.random.default_rng(0)
    draws = [
        (jobs.weight + rng.integers(PARTS, size=jobs.weight.size)) // PARTS for _ in range(DRAWS)
    ]

    def earned(price: Floats) -> float:
        pays = jobs.reward >= Prices(0, 1, price, 0).quote(jobs.first, jobs.last)
        free = (capacity // PARTS).astype(np.int32)
        taken = (packing.admit(jobs.first, jobs.last, each * pays, free.copy()) for each in draws)
        return float(sum(taken) @ jobs.reward)

    return max(candidates, key=earned)


def replay(bookings: Bookings, units: int, opens: int, closes: int) -> dict[str, np.ndarray]:
    """Offer an empty fleet the bookings that start from `opens` on, and before `closes`.

    For each of them, this gives its quote, and whether each of the three rules took it.
    """
    test = bookings.only((bookings.start >= opens) & (bookings.start < closes))
    # There is a period for each start time, since only then can units run out.
    moments, first = np.unique(test.start, return_inverse=True)
    jobs = Jobs(first, np.searchsorted(moments, test.end), test.reward, np.ones_like(first))
    fleet = np.full(moments.size, units)
    quote, taken = np.zeros(test.made.size), np.zeros(test.made.size, bool)
    free, done = fleet.astype(np.int32), 0
    while done < test.made.size:
        now = test.made[done] // DAY * DAY
        known = bookings.only(slice(np.searchsorted(bookings.made, now)))
        held = test.only(np.flatnonzero(taken[:done] & (test.end[:done] > now)))
        prices = plan_prices(known, held, units, now, opens)
        batch = slice(done, done := int(np.searchsorted(test.made, now + prices.life)))
        quote[batch] = prices.quote(test.start[batch], test.end[batch])
        first, last, reward, weight = jobs.only(batch)
        taken[batch] = packing.admit(first, last, weight * (reward >= quote[batch]), free)
    greedy = packing.admit(jobs.first, jobs.last, jobs.weight, fleet.astype(np.int32))
    hindsight, _ = packing.best(jobs, fleet, untie=True)
    return {"quote": quote, "recommended": taken, "greedy": greedy > 0, "hindsight": hindsight > 0}
