"""Checks a table of resources and requests, and counts its times in rounds."""

import math

import numpy as np
import pandas as pd

from bandit_engine import Floats, Ints, checks
from bandit_planner import limits
from bandit_planner.cells import SheetError, quoted
from bandit_planner.inputs import Sheet
from bandit_planner.reading.columns import Columns
from bandit_planner.reading.numerals import DAY, ROUND, SECONDS

#: The seconds that a round may last, where the table's own units of time are too long.
ROUNDS = [DAY, *(3600 * n for n in (12, 8, 6, 4, 3, 2, 1))]
ROUNDS += [size * n for size in (60, 1) for n in (30, 20, 15, 10, 5, 2, 1)]
#: Below this, the 5 of "2/5" is part of a fraction, and no count of rounds.
FEWEST_OBSERVED = 20


def read(cells: Columns, resources: tuple[str, ...], resource: Ints, counts: Floats) -> Sheet:
    request, requests = cells.names("request", limits.MOST_REQUESTS)
    pair = resource * len(requests) + request
    for at in np.flatnonzero(pd.Series(pair).duplicated())[:1]:
        names = f"{quoted(resources[resource[at]])} with {quoted(requests[request[at]])}"
        first = cells.row(int(np.argmax(pair == pair[at])))
        cells.fail(at, "request", f"the pair {names} repeats row {first}. Keep one.")
    delays, frequencies, observed, seconds = _in_rounds(cells, resource, request)

    def rounds_in(column: str, per: Floats) -> Floats:
        """The rounds in the "hour" of each "$5 per hour"."""
        if not seconds:
            mend = 'Give the delays a unit of time, as in the heading "Delay (hours)".'
            cells.refuse(per > 0, column, f"{{}} is for a time, but a round has no length. {mend}")
        return np.where(per > 0, per / (seconds or 1), 1)

    paid = cells.numbers("reward")
    empty = "the cell is empty. Delete the row if this pair cannot be served."
    cells.refuse(np.isnan(paid["value"]), "reward", empty)
    rewards = np.zeros((len(resources), len(requests)))
    times = np.where(paid["per"], delays / rounds_in("reward", paid["per"]), 1)
    rewards[resource, request] = paid["value"] * times
    if paid["per"].any():
        cells.notes.append("A reward for a unit of time was multiplied by the job's length.")

    costs = None
    if "cost" in cells and not np.isnan((stated := cells.numbers("cost"))["value"]).all():
        each_round = stated["value"] / rounds_in("cost", stated["per"])
        costs = _one_each(cells, "cost", each_round, "resource", resource)
        converted = " It was converted to that." * bool((stated["per"] > 0).any())
        cells.notes.append(f"The cost is that of keeping one unit for one round.{converted}")

    if np.isnan(counts).any():
        counts = np.where(np.isnan(counts), _units(cells, resource), counts)
    _check_limits(cells, delays, counts, len(requests))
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
        round=_period(seconds),
        observed=observed,
    )


def _in_rounds(
    cells: Columns, resource: Ints, request: Ints
) -> tuple[Floats, Floats, int | None, float]:
    """Each row's delay, each request's frequency, the rounds observed, and a round's seconds."""
    delay, frequency = cells.numbers("delay"), cells.numbers("frequency")
    times = _times(cells, "delay", delay, "time")
    pers = _times(cells, "frequency", frequency, "per")
    lengths = delay["value"] * np.maximum(times, 1)
    rates = frequency["value"] / np.maximum(frequency["among"], 1)
    stated = np.setdiff1d([times, pers], 0)
    seconds = float(min(stated, default=0))
    if times.any() and pers.any():
        total = _one_each(cells, "frequency", rates / pers, "request", request)
        for size in [seconds, *(size for size in ROUNDS if size < seconds)]:
            if not _fractional(lengths / size).any() and _fit(total * size):
                seconds = size
                break
        rates = rates * (seconds / pers)
    elif len(stated) > 1:
        mend = 'Give it one, as in "Delay (hours)" or "Frequency (per day)".'
        fault = f"the table has several units of time, and this column has none. {mend}"
        cells.fail(0, "frequency" if times.any() else "delay", fault)
    delays = lengths / seconds if times.any() else lengths
    mend = 'Count it in shorter rounds, or give units: "Delay (hours)", "Frequency (per day)".'
    cells.refuse(_fractional(delays), "delay", f"{{}} is not a whole number of 1 or more. {mend}")
    counted = "Write 0.1 or 10%, or 20/200 if it came 20 times in 200 rounds. " + mend
    cells.refuse(rates > 1, "frequency", f"{{}} is not a chance from 0 to 1. {counted}")
    if seconds:
        name = _period(seconds)
        used = f"A round was taken to be {'one ' * name.isalpha()}{name}"
        how = "Each delay is in rounds, and each frequency is the chance for one round."
        if (stated != seconds).any():
            how = "The delays and frequencies were converted to that, with 24 hours to a day."
        cells.notes.append(f"{used}. {how}")

    spans = frequency["among"] * (pers / seconds if pers.any() else 1)
    among = np.unique(spans[~np.isnan(rates)])
    observed = round(among[0]) if len(among) == 1 and among[0] >= FEWEST_OBSERVED else None
    delays = _filled(cells, delays.round(), resource)
    return delays, _chances(cells, rates, request), observed, seconds


def _period(seconds: float) -> str:
    name = next(name for name, size in SECONDS.items() if seconds % size == 0)
    return {0: "", SECONDS[name]: name}.get(seconds, f"{seconds / SECONDS[name]:.0f} {name}s")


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


def _check_limits(cells: Columns, delays: Floats, units: Floats, requests: int) -> None:
    most = min(limits.MOST_UNITS, limits.MOST_PAIRS // requests)
    if units.sum() > most:
        limit = f"the limit, which is {most:,} for this many requests"
        raise SheetError(f"{units.sum():,.0f} units in all are over {limit}.")
    most = min(limits.MOST_DELAY, limits.MOST_WAITING // len(units))
    limit = f"the limit, which is {most:,} rounds for this many resources"
    cells.refuse(delays > most, "delay", f"{{}} is over {limit}.")
