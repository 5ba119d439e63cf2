"""Which jobs fit a fleet: as they come, and at best.

A job holds up to `weight` units in the periods from `first` to just before `last`. The best choice
is a least-cost flow along the time line. General solvers take minutes over a long log, so this one
mends the solution of a problem of half the size, which takes only short searches.
"""

import heapq
from typing import NamedTuple

import numpy as np

from bandit_engine import Floats, Ints, compiled_function

FEW_JOBS = 200
FAR = 2**62


class Jobs(NamedTuple):
    first: Ints
    last: Ints
    #: For each unit of weight.
    reward: Floats
    weight: Ints

    def only(self, which: np.ndarray | slice) -> "Jobs":
        return type(self)._make(column[which] for column in self)


def load(first: Ints, last: Ints, weight: Ints, periods: int) -> Ints:
    """The units held in each period."""
    change = np.bincount(first, weight, periods + 1) - np.bincount(last, weight, periods + 1)
    return change.cumsum()[:periods].astype(np.int64)


@compiled_function
def admit(first: Ints, last: Ints, weight: Ints, free: Ints) -> Ints:
    """Take of each job in turn as much as fits, out of `free`."""
    taken = np.zeros_like(weight)
    for job in range(weight.size):
        held = free[first[job] : last[job]]
        taken[job] = min(weight[job], held.min())
        held -= taken[job]
    return taken


def best(jobs: Jobs, capacity: Ints, untie: bool = False) -> tuple[Ints, Floats]:
    """How much of each job the interval LP takes, and its dual: a price for each period.

    :param untie: far faster if many rewards are equal. The choice is still best, but not the dual.
    """
    # Whole numbers keep ties exact. The largest reward keeps 11 digits.
    scale = 10.0 ** (11 - np.ceil(np.log10(jobs.reward.max(initial=0) or 1)))
    reward = np.rint(jobs.reward * scale).astype(np.int64)
    if untie:
        # All the noise together is less than any difference between two totals.
        noise = np.gcd.reduce(reward) // (reward.size + 1) + 1
        reward += np.random.default_rng(0).integers(noise, size=reward.size)
    order = np.lexsort((reward, jobs.last, jobs.first))
    taken = np.empty_like(jobs.weight)
    taken[order], prices = _best_sorted(jobs._replace(reward=reward).only(order), capacity)
    return taken, prices / scale


def _best_sorted(jobs: Jobs, capacity: Ints) -> tuple[Ints, Ints]:
    # A period cannot bind if all its jobs fit, or if they all go on into one with no more capacity.
    binds = load(jobs.first, jobs.last, jobs.weight, capacity.size) > capacity
    ends = np.bincount(jobs.last, minlength=capacity.size + 1)[1:-1]
    binds[:-1] &= (ends > 0) | (capacity[1:] > capacity[:-1])
    position = np.append(0, binds.cumsum())
    jobs = jobs._replace(first=position[jobs.first], last=position[jobs.last])
    contested = jobs.first < jobs.last
    taken, prices = jobs.weight.copy(), np.zeros(capacity.size, np.int64)
    if contested.any():
        taken[contested], prices[binds] = _best_contested(jobs.only(contested), capacity[binds])
    return taken, prices


def _best_contested(jobs: Jobs, capacity: Ints) -> tuple[Ints, Ints]:
    count = jobs.weight.size
    share, prices = np.ones(count), np.zeros(capacity.size, np.int64)
    if count > FEW_JOBS and capacity.max() > 4 * jobs.weight.mean():
        pairs = np.add.reduceat(jobs.weight, np.arange(0, count, 2))
        # Always the first of a sorted pair would be the shorter and the cheaper.
        one = np.arange(0, count, 2) + np.random.default_rng(0).integers(2, size=pairs.size)
        taken, prices = _best_sorted(
            jobs.only(one.clip(max=count - 1))._replace(weight=pairs), capacity
        )
        share = np.repeat(taken / pairs, 2)[:count]
    total = np.append(0, prices.cumsum())
    surplus = jobs.reward - (total[jobs.last] - total[jobs.first])
    taken = np.rint(jobs.weight * np.where(surplus == 0, share, surplus > 0)).astype(np.int64)
    spare = capacity - load(jobs.first, jobs.last, taken, capacity.size)
    idle = np.where(prices > 0, 0, spare.clip(0))

    # An idle unit is a job of one period that pays nothing. Each job has an arc, and one back.
    periods = np.arange(capacity.size)
    first, last = np.append(jobs.first, periods), np.append(jobs.last, periods + 1)
    tail = np.append(first, last)
    order = np.argsort(tail, kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(order.size)
    reward = np.append(jobs.reward, 0 * periods)
    left = np.concatenate([jobs.weight - taken, np.full(capacity.size, FAR), taken, idle])[order]
    _balance(
        np.append(0, np.bincount(tail).cumsum()),
        np.append(last, first)[order],
        np.append(-reward, reward)[order],
        np.roll(place, first.size)[order],
        left,
        np.diff(spare - idle, prepend=0, append=0),
        total,
    )
    return left[place[first.size :][:count]], np.diff(total)


@compiled_function
def _balance(
    arcs: Ints, head: Ints, cost: Ints, back: Ints, left: Ints, excess: Ints, total: Ints
) -> None:
    """Successive shortest paths, from each node with an excess to the nearest that lacks flow.

    `total` is the running sum of the prices. It keeps every open arc's reduced cost at 0 or more.
    """
    distance, via = np.full(excess.size, FAR), np.zeros_like(excess)
    seen = np.zeros_like(excess)
    for source in range(excess.size):
        while excess[source] > 0:
            distance[source], seen[0], count = 0, source, 1
            queue, pushes, sink, nearest = [(0, 0, source)], 0, source, FAR
            while queue and queue[0][0] < nearest:
                so_far, _, node = heapq.heappop(queue)
                if so_far > distance[node]:
                    continue
                for arc in range(arcs[node], arcs[node + 1]):
                    to = head[arc]
                    further = so_far + cost[arc] + total[to] - total[node]
                    if left[arc] and further < nearest and further < distance[to]:
                        if distance[to] == FAR:
                            seen[count] = to
                            count += 1
                        distance[to], via[to] = further, arc
                        if excess[to] < 0:
                            sink, nearest = to, further
                        pushes += 1
                        heapq.heappush(queue, (further, pushes, to))
            for node in seen[:count]:
                total[node] += max(0, nearest - distance[node])
                distance[node] = FAR
            amount, node = min(excess[source], -excess[sink]), sink
            while node != source:
                amount, node = min(amount, left[via[node]]), head[back[via[node]]]
            excess[source] -= amount
            excess[sink] += amount
            while sink != source:
                left[via[sink]] -= amount
                left[back[via[sink]]] += amount
                sink = head[back[via[sink]]]
