"""What a fleet's time is worth, if each resource is taken to be busy independently of the others.

A resource alone, whose jobs all block b rounds, has a closed form. If it takes a job with chance
a(m) when m units are busy, the long-run chances of m and m + 1 are in the ratio

    π(m + 1) / π(m) = (b − m) a(m) / ((m + 1) (1 − a(m + 1))).

For jobs of different lengths, b is their mean. That is exact for one unit, and otherwise a guide.
"""

import math
from typing import NamedTuple

import numpy as np

from bandit_engine import Floats, Ints, compiled_function
from bandit_lib._solve.fleet import NEVER, Fleet, Rule

#: Up to this many units and pairs, plain Python is done long before a compiler would be.
TINY = 40


class Iterate(NamedTuple):
    """One step's result in `iterate_prices`."""

    rule: Rule
    #: [resource]: the worth of a blocked round, as a mean over the times when a unit is free.
    mean_prices: Floats
    #: [request]: what one more of them would add.
    values: Floats


def iterate_prices(
    fleet: Fleet, prices: Floats, reserving: bool = True, steps: int = 120
) -> list[Iterate]:
    """Steps of policy iteration, from a price for each resource. The last few, latest first."""
    # [resource, busy units]: the chance of that many, and the worth of a blocked round then.
    busy, units = np.arange(fleet.units.max() + 1), fleet.units[:, None]
    chances, levels = (busy <= units) / (units + 1), np.repeat(prices[:, None], busy.size, axis=1)
    order, iterates = np.ascontiguousarray(fleet.priced(prices).order), []
    step = _step if fleet.units.sum() + fleet.rewards.size <= TINY else _compiled_step
    # Resources that share requests overreact to each other, unless the steps shrink.
    sizes = np.geomspace(0.7, 0.05, steps) if fleet.units.size > 1 else np.ones(20)
    for left, size in zip(range(sizes.size)[::-1], sizes, strict=True):
        setting = fleet.units, fleet.frequencies, fleet.rewards, fleet.delays, reserving
        reserves, *rest = step(*setting, order, chances, levels, size)
        if left % 4 == 0 and left < 32:
            iterates.append(Iterate(Rule(order.copy(), reserves), *rest))
    return iterates[::-1]


def _step(
    units: Ints,
    frequencies: Floats,
    rewards: Floats,
    delays: Ints,
    reserving: bool,
    order: Ints,
    chances: Floats,
    prices: Floats,
    size: float,
) -> tuple[Ints, Floats, Floats]:
    """Find the best rule at these prices, then move `chances` and `prices` towards its own."""
    resources, requests = rewards.shape
    # [resource, m]: sums over fewer than m busy units.
    below, paid, means = np.zeros(chances.shape), np.zeros(chances.shape), np.zeros(resources)
    for i in range(resources):
        for m in range(units[i]):
            below[i, m + 1] = below[i, m] + chances[i, m]
            paid[i, m + 1] = paid[i, m] + chances[i, m] * prices[i, m]
        means[i] = paid[i, units[i]] / max(below[i, units[i]], 1e-300)

    reserves, net = np.full(rewards.shape, NEVER), np.zeros(resources)
    offers, gains, values = np.zeros(rewards.shape), np.zeros(rewards.shape), np.zeros(requests)
    for j in range(requests):
        for i in range(resources):
            net[i] = rewards[i, j] - (delays[i, j] - 1) * means[i]
        _sort(order[j], net)
        # A resource gains only what the request would not have earned further down its list.
        for i in order[j, ::-1]:
            gains[i, j], blocked, n = rewards[i, j] - values[j], delays[i, j] - 1, 0
            while n < units[i] and gains[i, j] > blocked * (
                prices[i, n] if reserving else means[i]
            ):
                n += 1
            if n:
                reserves[i, j] = units[i] - n
                values[j] += below[i, n] * gains[i, j] - blocked * paid[i, n]
        unserved = frequencies[j]
        for i in order[j]:
            offers[i, j] = unserved
            unserved *= 1 - below[i, max(units[i] - reserves[i, j], 0)]

    for i in range(resources):
        _, own_chances, own_prices = alone(units[i], offers[i], gains[i], delays[i], reserves[i])
        for m in range(units[i] + 1):
            chances[i, m] += size * (own_chances[m] - chances[i, m])
            prices[i, m] += size * (own_prices[m] - prices[i, m])
    return reserves, means, values


def _sort(order: Ints, scores: Floats) -> None:
    """Highest first, by insertion: the last step left `order` nearly sorted."""
    for rank in range(1, order.size):
        while rank and scores[order[rank]] > scores[order[rank - 1]]:
            order[rank - 1], order[rank] = order[rank], order[rank - 1]
            rank -= 1


def alone(
    units: int, offers: Floats, rewards: Floats, delays: Ints, reserves: Ints
) -> tuple[float, Floats, Floats]:
    """The closed form for one resource, which is offered job j with chance offers[j].

    It returns the rate and, for each number of busy units, its chance and a blocked round's price.
    """
    # [busy units]: what a round earns, and the two sides of the ratio above.
    earned, up, down = np.zeros(units + 2), np.zeros(units + 1), np.zeros(units + 1)
    taken, load = np.zeros(units + 2), np.zeros(units + 2)
    for j in range(offers.size):
        most_busy = units - reserves[j] - 1
        if most_busy >= 0:
            earned[most_busy] += offers[j] * rewards[j]
            taken[most_busy] += offers[j] * (delays[j] > 1)
            load[most_busy] += offers[j] * (delays[j] - 1)
    for m in range(units, -1, -1):
        earned[m] += earned[m + 1]
        taken[m] += taken[m + 1]
        load[m] += load[m + 1]
        up[m], down[m] = load[m] - m * taken[m], max(1 - taken[m], 1e-14)

    logs, top, likeliest = np.zeros(units + 1), 0, 0
    while up[top] > 1e-12 * load[top]:
        logs[top + 1] = logs[top] + math.log(up[top] / ((top + 1) * down[top + 1]))
        top += 1
        likeliest = top if logs[top] > logs[likeliest] else likeliest
    chances, total, rate = np.zeros(units + 1), 0.0, 0.0
    for m in range(top + 1):
        total += math.exp(logs[m] - logs[likeliest])
    for m in range(top + 1):
        chances[m] = math.exp(logs[m] - logs[likeliest]) / total
        rate += chances[m] * earned[m]

    # worth[m] is what the m-th busy unit costs a round. Each recursion is stable on one side.
    worth = np.zeros(units + 2)
    for m in range(likeliest):
        worth[m + 1] = (earned[m] - rate + m * worth[m] * down[m]) / up[m]
    last = top if taken[top] else units
    for m in range(last, likeliest, -1):
        worth[m] = (rate - earned[m] + up[m] * worth[m + 1]) / (m * down[m])
    prices, highest = np.zeros(units + 1), 0.0
    for m in range(units + 1):
        overlap = min(m * taken[0] / load[0], 1.0) if load[0] else 0.0
        highest = prices[m] = max(highest, worth[m + 1] + overlap * (worth[m] - worth[m + 1]))
    return rate, chances, prices


_compiled_step = compiled_function(_step)
