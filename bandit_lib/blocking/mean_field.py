"""What a fleet's time is worth, if each resource is taken to be busy independently of the others.

A resource alone, whose jobs all block b rounds, has a closed form. If it takes a job with chance
a(m) when m units are busy, the long-run chances of m and m + 1 are in the ratio

    π(m + 1) / π(m) = (b − m) a(m) / ((m + 1) (1 − a(m + 1))).

For jobs of different lengths, b is their mean. That is exact for one unit, and otherwise a guide.
"""

from typing import NamedTuple

import numpy as np

from bandit_lib._engine.compiler import compiled_function
from bandit_lib._parts.checks import Floats, Ints
from bandit_lib.blocking.fleet import NEVER, Fleet, Rule


class Field(NamedTuple):
    rule: Rule
    #: [resource]: the worth of a blocked round, as a mean over the times when a unit is free.
    mean_prices: Floats
    #: [request]: what one more of them would add.
    values: Floats


def settle(fleet: Fleet, prices: Floats, reserving: bool = True, steps: int = 120) -> list[Field]:
    """Steps of policy iteration, from a price for each resource."""
    # [resource, busy units]: the chance of that many, and the worth of a blocked round then.
    busy = np.arange(fleet.units.max() + 1)
    chances = (busy <= fleet.units[:, None]) / (fleet.units[:, None] + 1)
    levels = np.repeat(prices[:, None], busy.size, axis=1)
    setting = fleet.units, fleet.frequencies, fleet.rewards, fleet.delays, reserving
    # Resources that share requests overreact to each other, unless the steps shrink.
    sizes = np.geomspace(0.7, 0.05, steps) if fleet.units.size > 1 else np.ones(20)
    found = (_step(*setting, chances, levels, size) for size in sizes)
    return [Field(Rule(order, reserves), *rest) for order, reserves, *rest in found]


def alone(
    units: int, offers: Floats, rewards: Floats, delays: Ints, reserves: Ints
) -> tuple[float, Floats, Floats]:
    """One resource's rate; and for each number of busy units, its chance and a round's worth."""
    earned, taken, load = np.zeros(units + 1), np.zeros(units + 1), np.zeros(units + 1)
    for j in range(offers.size):
        if reserves[j] < units:
            most_busy = units - reserves[j] - 1
            earned[most_busy] += offers[j] * rewards[j]
            taken[most_busy] += offers[j] * (delays[j] > 1)
            load[most_busy] += offers[j] * (delays[j] - 1)
    for m in range(units - 1, -1, -1):
        earned[m] += earned[m + 1]
        taken[m] += taken[m + 1]
        load[m] += load[m + 1]

    # The two sides of the ratio above, and the most units that are ever busy.
    up, down = load - np.arange(units + 1) * taken, np.maximum(1 - taken, 1e-14)
    logs, top = np.full(units + 1, -np.inf), 0
    logs[0] = 0
    while up[top] > 1e-12 * load[top]:
        logs[top + 1] = logs[top] + np.log(up[top] / ((top + 1) * down[top + 1]))
        top += 1
    chances = np.exp(logs - logs.max())
    chances /= chances.sum()
    rate = np.sum(chances * earned)

    # worth[m] is what the m-th busy unit costs a round. Each recursion is stable on one side.
    worth, likeliest = np.zeros(units + 2), np.argmax(logs)
    for m in range(likeliest):
        worth[m + 1] = (earned[m] - rate + m * worth[m] * down[m]) / up[m]
    for m in range(top if taken[top] else units, likeliest, -1):
        worth[m] = (rate - earned[m] + up[m] * worth[m + 1]) / (m * down[m])
    prices, highest = np.zeros(units + 1), 0.0
    for m in range(units + 1):
        overlap = min(m * taken[0] / load[0], 1) if load[0] else 0
        highest = prices[m] = max(highest, worth[m + 1] + overlap * (worth[m] - worth[m + 1]))
    return rate, chances, prices


closed_form = compiled_function(alone)


@compiled_function
def _step(
    units: Ints,
    frequencies: Floats,
    rewards: Floats,
    delays: Ints,
    reserving: bool,
    chances: Floats,
    prices: Floats,
    size: float,
) -> tuple[Ints, Ints, Floats, Floats]:
    """Find the best rule at these prices, then move `chances` and `prices` towards its own."""
    resources, requests = rewards.shape
    # [resource, m]: sums over fewer than m busy units.
    below, paid = np.zeros(chances.shape), np.zeros(chances.shape)
    means = np.zeros(resources)
    for i in np.arange(resources):
        for m in range(units[i]):
            below[i, m + 1] = below[i, m] + chances[i, m]
            paid[i, m + 1] = paid[i, m] + chances[i, m] * prices[i, m]
        means[i] = paid[i, units[i]] / max(below[i, units[i]], 1e-300)

    order, reserves = np.zeros((requests, resources), np.int64), np.full(rewards.shape, NEVER)
    offers, gains, values = np.zeros(rewards.shape), np.zeros(rewards.shape), np.zeros(requests)
    lowest = prices[:, 0].copy() if reserving else means
    for j in range(requests):
        blocked = delays[:, j] - 1
        # Few of many resources can pay, and only those need sorting.
        may_pay = (rewards[:, j] > blocked * lowest) & (units > 0)
        listed = np.flatnonzero(may_pay)
        listed = listed[np.argsort((blocked * means - rewards[:, j])[listed], kind="mergesort")]
        order[j] = np.concatenate((listed, np.flatnonzero(~may_pay)))
        # A resource gains only what the request would not have earned further down its list.
        for i in listed[::-1]:
            gains[i, j], n = rewards[i, j] - values[j], units[i]
            if gains[i, j] > blocked[i] * lowest[i]:
                if reserving and blocked[i]:
                    n = int(np.searchsorted(prices[i, :n], gains[i, j] / blocked[i]))
                reserves[i, j] = units[i] - n
                values[j] += below[i, n] * gains[i, j] - blocked[i] * paid[i, n]
        unserved = frequencies[j]
        for i in listed:
            offers[i, j] = unserved
            unserved *= 1 - below[i, max(units[i] - reserves[i, j], 0)]

    for i in np.arange(resources):
        n = units[i]
        _, new_chances, new_prices = alone(n, offers[i], gains[i], delays[i], reserves[i])
        chances[i, : n + 1] += size * (new_chances - chances[i, : n + 1])
        prices[i, : n + 1] += size * (new_prices - prices[i, : n + 1])
    return order, reserves, means, values
