"""Checks a table of resources and requests, and counts its times in rounds."""

import math

import numpy as np
import pandas as pd

from bandit_engine import Floats, Ints, checks
from bandit_planner import limits
from bandit_planner.cells import SheetError, quoted
from bandit_planner.inputs import Sheet
from bandit_planner.reading.columns import Columns
from bandit_planner.reading.numerals import DAY, NUMBER, ROUND, SECONDS, Unit

#: Requests that come at any moment get rounds so short that few of them have one.
FINE_CHANCE = 0.001
#: Below this, the 5 of "2/5" is part of a fraction, and no count of rounds.
FEWEST_OBSERVED = 20


def read(cells: Columns) -> Sheet:
    resource, resources, counts = cells.resources()
    request, requests = cells.names("request", limits.MOST_REQUESTS)
    pair = resource * len(requests) + request
    for at in np.flatnonzero(pd.Series(pair).duplicated())[:1]:
        names = f"{quoted(resources[resource[at]])} with {quoted(requests[request[at]])}"
        first = cells.row(int(np.argmax(pair == pair[at])))
        cells.fail(at, "request", f"the pair {names} repeats row {first}. Keep one.")
    delay, frequency, paid = (cells.numbers(name) for name in ("delay", "frequency", "reward"))
    cost = cells.numbers("cost") if "cost" in cells else np.array([(np.nan, *Unit())], NUMBER)
    times = _times(cells, "delay", delay, "time")
    pers = _times(cells, "frequency", frequency, "per")
    # The seconds in each delay's unit. With none of its own, it has that of the frequency.
    units = times if times.any() else pers
    if np.ptp(units) and not (times.any() and pers.any()):
        mend = 'Give it one, as in "Delay (hours)" or "Frequency (per day)".'
        fault = f"the table has several units of time, and this column has none. {mend}"
        cells.fail(0, "frequency" if times.any() else "delay", fault)
    for column, per in ("reward", paid["per"]), ("cost", cost["per"]):
        mend = 'Give the delays a unit of time, as in the heading "Delay (hours)".'
        fault = f"{{}} is for a time, but a round has no length. {mend}"
        cells.refuse(not units.any() and per > 0, column, fault)
    unit = units.min() or 1
    lengths = _filled(cells, delay["value"] * units.clip(1), resource)
    rates = frequency["value"] / np.maximum(frequency["among"], 1)
    if pers.any():
        daily = max(pers.max(), cost["per"].max()) >= DAY
        delays, rates, period, rounds = _at_any_moment(cells, lengths, rates, pers, request, daily)
    else:
        delays, period, rounds = _in_rounds(cells, lengths / unit, rates), units[0], 1.0
    spans = frequency["among"] * (pers / period if pers.any() else 1)
    among = np.unique(spans[~np.isnan(rates)])

    empty = "the cell is empty. Delete the row if this pair cannot be served."
    cells.refuse(np.isnan(paid["value"]), "reward", empty)
    rewards = np.zeros((len(resources), len(requests)))
    used = lengths / np.where(paid["per"] > 0, paid["per"], unit)
    rewards[resource, request] = paid["value"] * np.where(paid["per"], used, 1)
    if paid["per"].any():
        cells.notes.append("A reward for a unit of time was multiplied by the job's length.")

    costs = None
    if not np.isnan(cost["value"]).all():
        each_period = cost["value"] * (period or 1) / np.where(cost["per"] > 0, cost["per"], unit)
        costs = _one_each(cells, "cost", each_period, "resource", resource)
        if not cost["per"].any():
            cells.notes.append(
                f"A cost is that of one unit for one {_period(units.min()) or 'round'}."
            )

    if np.isnan(counts).any():
        counts = np.where(np.isnan(counts), _units(cells, resource), counts)
    frequencies = _chances(cells, rates, request)
    _check_limits(cells, delays, counts, frequencies)
    table = np.repeat(pd.Series(delays).groupby(resource).max().to_numpy(), len(requests))
    table[pair] = delays
    return Sheet(
        resources=resources,
        requests=requests,
        units=counts.astype(np.int64),
        frequencies=frequencies,
        rewards=rewards,
        delays=table.reshape(rewards.shape).astype(np.int64),
        costs=costs,
        period=_period(period),
        rounds=rounds,
        observed=among[0] if len(among) == 1 and among[0] * rounds >= FEWEST_OBSERVED else None,
    )


def _in_rounds(cells: Columns, delays: Floats, chances: Floats) -> Floats:
    """The delays, where each frequency is the chance that a round brings its request."""
    mend = 'Count it in shorter rounds, or give units: "Delay (hours)", "Frequency (per day)".'
    cells.refuse(_fractional(delays), "delay", f"{{}} is not a whole number of 1 or more. {mend}")
    counted = "Write 0.1 or 10%, or 20/200 if it came 20 times in 200 rounds. " + mend
    cells.refuse(chances > 1, "frequency", f"{{}} is not a chance from 0 to 1. {counted}")
    return delays.round()


def _at_any_moment(
    cells: Columns, lengths: Floats, rates: Floats, pers: Floats, request: Ints, daily: bool
) -> tuple[Floats, Floats, float, float]:
    """Each row's delay and chance for very short rounds, a period, and the rounds in it.

    Only the time in which the business is open counts.
    """
    cells.refuse(lengths == 0, "delay", "{} leaves the job no time.")
    if (hours := cells.options.open_hours) is None:
        mend = "Give the hours that you are open each day, as in --open-hours 9, or 24."
        cells.refuse(daily & (lengths < DAY), "delay", f"{{}} is under a day. {mend}")
    elif not 0 < hours <= 24:
        raise SheetError(f"the open hours of a day must be above 0 and up to 24, got {hours}")
    day = 3600 * (hours or 24)
    period, open_for = (DAY, day) if hours or lengths.min() >= DAY else (3600, 3600)
    lengths = lengths // DAY * day + np.minimum(lengths % DAY, day)
    rates = rates / np.where(pers >= DAY, pers / DAY * day, pers)
    total = _one_each(cells, "frequency", rates, "request", request).sum() or 1
    # A power of 2, so that the units in which the table is written cannot change it.
    shortest = max(FINE_CHANCE / total, lengths.max() / limits.MOST_DELAY)
    seconds = 2.0 ** math.ceil(math.log2(shortest))
    return (lengths / seconds).round().clip(1), rates * seconds, period, open_for / seconds


def _period(seconds: float) -> str:
    return {size: name for name, size in SECONDS.items()}.get(seconds, "")


def _times(cells: Columns, column: str, numbers: np.ndarray, part: str) -> Floats:
    """The seconds in each row's unit of time, or zeros. One unit stands for the whole column."""
    given = numbers[part]
    if not (given > 0).any():
        return np.zeros(len(given))
    several = len(np.unique(given[given > 0])) > 1
    unclear = (given == ROUND) | (several & (given == 0) & ~np.isnan(numbers["value"]))
    cells.refuse(unclear, column, "{} needs a unit of time, as the other rows have.")
    return np.where(given > 0, given, given.max())


def _filled(cells: Columns, delays: Floats, resource: Ints) -> Floats:
    """An empty delay is its resource's only one."""
    groups = pd.Series(delays).groupby(resource)
    cells.refuse(
        np.isnan(delays) & (groups.transform("nunique") != 1),
        "delay",
        "the cell is empty. A row needs a delay, unless its resource has just one elsewhere.",
    )
    return np.where(np.isnan(delays), groups.transform("first"), delays)


def _chances(cells: Columns, rates: Floats, request: Ints) -> Floats:
    chances = _one_each(cells, "frequency", rates, "request", request)
    total = math.fsum(chances)
    if not _fit(chances):
        passing = np.argmax(chances.cumsum() > 1 + checks.slack(chances))
        cells.fail(
            int(np.argmax((request == passing) & ~np.isnan(rates))),
            "frequency",
            f"the frequencies pass 1 here, and total {total:.10g}. A round brings at most one "
            "request, so choose a shorter round.",
        )
    if total > 1 + checks.slack(chances):
        cells.notes.append(f"The frequencies total {total:.6g}, and were scaled to total 1.")
    return chances / max(1, total)


def _fit(chances: Floats) -> bool:
    """Whether they total 1 at most, or so little more that their rounding explains it."""
    places = next((n for n in range(9) if np.allclose(chances.round(n), chances, 0, 1e-12)), 9)
    rounding = min(np.count_nonzero(chances) * 0.5 * 10.0**-places, 0.02)
    return bool(chances.sum() <= 1 + rounding + checks.slack(chances))


def _units(cells: Columns, resource: Ints) -> Floats:
    if "units" not in cells:
        return np.ones(resource.max() + 1)
    units = cells.numbers("units")["value"]
    cells.refuse(_fractional(units), "units", "{} is not a whole number of 1 or more.")
    return np.nan_to_num(_one_each(cells, "units", units.round(), "resource", resource), nan=1)


def _one_each(cells: Columns, column: str, values: Floats, owner: str, owners: Ints) -> Floats:
    """The value for each resource or request. It is enough to give it in one of its rows."""
    firsts = pd.Series(values).groupby(owners).first().to_numpy()
    # A formula can give the same number twice with different rounding errors.
    for at in np.flatnonzero(abs(firsts[owners] - values) * 1e12 > values)[:1]:
        first = int(np.argmax((owners == owners[at]) & ~np.isnan(values)))
        here = f"{quoted(cells.text(at, owner))} has {column} {cells.text(at, column)} here"
        there = f"{cells.text(first, column)} in row {cells.row(first)}"
        mend = " If this is a job's cost, take it off the reward, and give --column cost=."
        cells.fail(
            at, column, f"{here}, but {there}. A {owner} has one value.{mend * (column == 'cost')}"
        )
    if column != "units":
        empty = f"the cell is empty, and each {owner} needs a {column}."
        cells.refuse(np.isnan(firsts[owners]), column, empty)
    return firsts


def _fractional(values: Floats) -> np.ndarray:
    return (values.round() < 1) | (abs(values - values.round()) > 1e-9)


def _check_limits(cells: Columns, delays: Floats, units: Floats, chances: Floats) -> None:
    most = min(limits.MOST_UNITS, limits.MOST_PAIRS // len(chances))
    if units.sum() > most:
        limit = f"the limit, which is {most:,} for this many requests"
        raise SheetError(f"{units.sum():,.0f} units in all are over {limit}.")
    limit = f"{{}} is over the limit of {limits.MOST_DELAY:,} rounds."
    cells.refuse(delays > limits.MOST_DELAY, "delay", limit)
    if delays.max() * chances.sum() * len(units) > limits.MOST_WAITING:
        raise SheetError("so many requests come during one job that the table is over the limit.")
