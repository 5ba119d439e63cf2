"""What a rule earns on a fleet: by a closed form, by its Markov chain, or by simulation."""

import functools
from collections.abc import Iterator

import numpy as np

from bandit_engine import Floats, Ints, compiled_function
from bandit_lib._solve import mdp
from bandit_lib._solve.fleet import Fleet, Rule
from bandit_lib._solve.mdp import MOST_CHOICES
from bandit_lib._solve.mean_field import alone

RUNS = 10
#: A run counts for at least this many of the longest delay, after a fifth as long to settle.
DELAYS_PER_RUN = 20
#: A request is rare if a run expects fewer of it than this.
RARE = 20

#: (resource, rounds until it is free), for each busy unit.
Busy = tuple[tuple[int, int], ...]


class ClosedForm:
    """The exact rates of one resource, by the formula in `mean_field`."""

    #: Roughly the microseconds that one rate takes. A search rations its work by this.
    cost = 50.0

    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet

    @staticmethod
    def fits(fleet: Fleet) -> bool:
        """One resource, with one unit or with jobs of one length."""
        lengths = np.unique(fleet.delays[(fleet.rewards > 0) & (fleet.delays > 1)])
        return fleet.units.size == 1 and (fleet.units[0] <= 1 or lengths.size <= 1)

    def rates(self, rule: Rule) -> Floats:
        fleet = self.fleet
        jobs = fleet.frequencies, fleet.rewards[0], fleet.delays[0], rule.reserves[0]
        return np.array([alone(fleet.units[0], *jobs)[0]])


class Chain:
    """Exact rates by the Markov chain whose state tells when each busy unit returns.

    Each move starts one kind of job, except for the last, which starts none.
    """

    def __init__(self, fleet: Fleet) -> None:
        self.fleet, units = fleet, fleet.units.tolist()
        waits = (fleet.delays - 1) * (fleet.rewards > 0)
        owners = np.where(waits > 0, np.arange(len(units))[:, None], 0)
        jobs, moves = np.unique([owners.ravel(), waits.ravel()], axis=1, return_inverse=True)
        starts = [*zip(*jobs.tolist(), strict=True), (0, 0)]

        def successors(busy: Busy) -> Iterator[Busy]:
            later, away = tuple((i, w - 1) for i, w in busy if w > 1), [i for i, _ in busy]
            for i, wait in starts:
                possible = wait and away.count(i) < units[i]
                yield tuple(sorted([*later, (i, wait)])) if possible else later

        all_free: Busy = ()
        states, self.successors = mdp.explore(all_free, successors)
        mdp.limit(len(states) * waits.size, MOST_CHOICES, "choices")
        busy = [np.bincount([i for i, _ in state], minlength=len(units)) for state in states]
        # A rule sees only how many units are free, and many states agree on that.
        self.free, self.free_in_state = np.unique(fleet.units - busy, axis=0, return_inverse=True)
        self.moves = moves.reshape(waits.shape)
        self.cost = 400 + len(states) ** 1.5 / 10 + len(self.free) * waits.size / 50

    def rates(self, rule: Rule) -> Floats:
        f, requests = self.fleet.frequencies, np.arange(len(rule.order))
        willing = self.free[:, rule.order] > rule.reserves[rule.order, requests[:, None]]
        chosen, taken = rule.order[requests, willing.argmax(axis=2)], willing.any(axis=2) * f
        chances = np.zeros((len(self.free), self.successors.shape[1]))
        np.add.at(chances, (np.arange(len(chances))[:, None], self.moves[chosen, requests]), taken)
        chances[:, -1] = np.sum(f - taken, axis=1) + round(max(1 - f.sum(), 0), 14)
        rewards = np.sum(taken * self.fleet.rewards[chosen, requests], axis=1)
        rates, _ = mdp.long_run(
            self.successors, chances[self.free_in_state], rewards[self.free_in_state]
        )
        return rates[:1]


@functools.lru_cache(maxsize=8)
def exactly(fleet: Fleet) -> ClosedForm | Chain | None:
    """What gives this fleet's exact rates, if anything does."""
    if ClosedForm.fits(fleet):
        return ClosedForm(fleet)
    # If n units can be away at once, there are 2ⁿ states or more. That saves counting them.
    away = np.sort(np.repeat(np.max(fleet.delays * (fleet.rewards > 0), axis=1), fleet.units))
    if 2 ** int(np.sum(away[::-1] > np.arange(1, away.size + 1))) > mdp.MOST_STATES:
        return None
    try:
        return Chain(fleet)
    except ValueError:
        return None


class MonteCarlo:
    """Independent runs. With one seed, all rules and numbers of units meet the same requests.

    A run goes from request to request, so rounds in which nobody comes cost nothing.
    """

    def __init__(self, fleet: Fleet, requests: int, seed: int) -> None:
        self.fleet, self.chance = fleet, min(round(fleet.frequencies.sum(), 14), 1) or 1.0
        self.shares = fleet.frequencies / self.chance
        self.count = max(requests // RUNS, int(DELAYS_PER_RUN * fleet.delays.max() * self.chance))
        self.draws = _draws(tuple(self.shares), self.chance, fleet.units.size, self.count, seed)
        self.cost = RUNS * self.count * (0.015 + fleet.units.size / 2_000)

    def rates(self, rule: Rule) -> Floats:
        """One for each run."""
        fleet = self.fleet
        rare = np.where(self.shares * self.count < RARE, self.shares, 0)
        setting = fleet.lists(rule), rule.reserves, fleet.rewards, fleet.delays, fleet.units, rare
        return np.array([_run(*setting, self.chance, self.count, *draws) for draws in self.draws])


@functools.lru_cache(maxsize=2)
def _draws(
    shares: tuple[float, ...], chance: float, resources: int, count: int, seed: int
) -> list[tuple[np.ndarray, Floats, Ints]]:
    """For each run: its requests, a shift in when each resource's units first return, and times."""
    rng, edges, size = np.random.default_rng(seed), np.cumsum(shares), count * 6 // 5
    runs = [
        (edges.searchsorted(rng.random(size)).astype(np.int32), rng.random(resources))
        for _ in range(RUNS)
    ]
    return [(*run, rng.geometric(chance, size).cumsum()) for run in runs]


def _first_after(times: Ints, request: int, delay: int, chance: float) -> int:
    """The first request that comes `delay` rounds or more after this one, sought from a guess."""
    found = min(request + 1 + int((delay - 1) * chance), times.size)
    while found < times.size and times[found] < times[request] + delay:
        found += 1
    while times[found - 1] >= times[request] + delay:
        found -= 1
    return found


def _server(lists: Ints, reserves: Ints, free: Ints, request: int) -> int:
    """The first resource in the request's list with more units free than its reserve, or −1."""
    for rank in range(free.size):
        i = lists[request, rank]
        if i < 0 or free[i] > reserves[i, request]:
            return i
    return -1


# `simulate` looks at every unit in every round, and has no jobs of different lengths.
@compiled_function
def _run(
    lists: Ints,
    reserves: Ints,
    rewards: Floats,
    delays: Ints,
    units: Ints,
    rare_frequencies: Floats,
    chance: float,
    count: int,
    requests: np.ndarray,
    phases: Floats,
    times: Ints,
) -> float:
    """The reward per round over the last `count` of `requests`."""
    # Request t has slot t mod `slots`, and so has its job. The jobs that have ended by a request
    # form a linked list: `ending` is its head, and `also_ending` the next.
    slots = 1
    while slots <= min(delays.max(), requests.size):
        slots *= 2
    ending, also_ending = np.full(slots, -1), np.full(slots + units.sum(), -1)
    owners, free, job = np.zeros(also_ending.size, np.int64), np.zeros(units.size, np.int64), slots
    for i in range(units.size):
        # Units that all began free would stay in step for many delays, and bias the rate.
        for unit in range(units[i]):
            end = int((unit + phases[i]) * delays[i].max() * chance / units[i])
            owners[job], also_ending[job], ending[end] = i, ending[end], job
            job += 1

    total, rare = 0.0, np.flatnonzero(rare_frequencies)
    for t in range(requests.size):
        now = t & (slots - 1)
        job, ending[now] = ending[now], -1
        while job >= 0:
            free[owners[job]] += 1
            job = also_ending[job]
        # A rare request may pay a fortune, so its arrivals are too noisy to count. Instead each
        # step counts what one would pay if it came, weighted by its frequency.
        counted = t >= requests.size - count
        if counted and rare.size:
            j = rare[t % rare.size]
            i = _server(lists, reserves, free, j)
            if i >= 0:
                total += rare_frequencies[j] * rare.size * rewards[i, j]
        j = requests[t]
        i = _server(lists, reserves, free, j) if j < len(lists) else -1
        if i >= 0:
            total += rewards[i, j] * (counted and rare_frequencies[j] == 0)
            end = _first_after(times, t, delays[i, j], chance) & (slots - 1)
            owners[now], also_ending[now], ending[end] = i, ending[end], now
            free[i] -= 1
    return total / count * chance
