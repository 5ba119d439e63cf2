"""Times every policy that NumPy can vectorise beside its NumPy loop, in about 60 cells.

Usage: python benchmarks/grid.py [WORD ...]. With words, it times the policies whose names hold one.
"""

import functools
import itertools
import math
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import networkx as nx
import numpy as np
import numpy_loops as loops
from speed import heading, line, timed

import bandit_lib as bl
from bandit_lib import blocking, combinatorial, recharging, stochastic
from bandit_lib import side_observations as side

HORIZON, SHORT_HORIZON = 3000, 300
MEANS = {"spread": (0.1, 0.9), "close": (0.49, 0.51)}
TARGET, SECONDS = 2, 0.1
CONTEXTS, LONGEST_WAIT = 5, 5


class ReadersIndex(stochastic.IndexPolicy):
    def __init__(self, c):
        self.c = c

    def index(self, average, pulls, log_n):
        return average + math.sqrt(self.c * log_n / pulls)


class ReadersUCBGreedy(blocking.Policy):
    def start(self, problem):
        self.pulls, self.totals = np.zeros((2, problem.arms, problem.contexts))
        self.scores = np.zeros(problem.arms)

    def select(self, t, context, free, rng):
        level = 1.5 * math.log(t)
        for arm in range(free.size):
            n = max(self.pulls[arm, context], 1e-9)
            index = min(1.0, self.totals[arm, context] / n + math.sqrt((level + 1e-6) / n))
            self.scores[arm] = index if free[arm] else -1.0
        best = bl.argmax(self.scores, rng)
        return best if free[best] else bl.NO_ARM

    def update(self, arm, context, reward):
        self.pulls[arm, context] += 1
        self.totals[arm, context] += reward


def coins(means, rng):
    return stochastic.Bernoulli(means)


def desk(means, rng):
    table = rng.uniform(means.min(), means.max(), (means.size, CONTEXTS))
    return blocking.Problem(table, rng.dirichlet([2] * CONTEXTS), delays(means, rng))


def team(means, rng):
    return combinatorial.Problem(means, delays(means, rng))


def delays(means, rng):
    """Long enough that most arms are needed."""
    return rng.integers(1, means.size + 1, means.size, endpoint=True)


def playlist(means, rng):
    steps = rng.dirichlet([0.5] * LONGEST_WAIT, means.size)
    return recharging.Problem(means[:, None] * np.minimum(steps.cumsum(axis=1), 1))


def path(means, noise):
    return side.Problem(means, noise)


def noise_on_a_path(arms):
    return np.where(abs(np.arange(arms)[:, None] - np.arange(arms)) <= 1, 1, np.inf)


def graph(means, links):
    return side.GraphProblem(means, links)


#: These problems keep one layout, and take it where the others take a generator.
LAYOUTS = {path: noise_on_a_path, graph: nx.path_graph}


class Entry(NamedTuple):
    name: str
    make: Callable
    #: From the number of arms and the horizon.
    policy: Callable
    loop: Callable
    arms: tuple = (10, 100)
    #: Whether it also plays short runs, each on a random instance of 10 arms.
    random: bool = False


def plain(policy):
    return lambda arms, horizon: policy


def at_price(price):
    return lambda problem, *sizes: loops.priced(problem, *sizes, np.full(problem.arms, price))


ENTRIES = [
    Entry("UCB1", coins, plain(stochastic.UCB1()), loops.ucb1, random=True),
    Entry(
        "A reader's index", coins, plain(ReadersIndex(2)), loops.ucb1_as_written, (2, 6, 40, 300)
    ),
    Entry("KLUCB", coins, plain(stochastic.KLUCB()), loops.klucb),
    Entry("MOSS", coins, lambda _, horizon: stochastic.MOSS(horizon), loops.moss),
    Entry("UCBV", coins, plain(stochastic.UCBV()), loops.ucbv),
    Entry("IMED", coins, plain(stochastic.IMED()), loops.imed),
    Entry("Greedy", coins, plain(stochastic.Greedy()), loops.greedy),
    Entry("Thompson", coins, plain(stochastic.Thompson()), loops.thompson, random=True),
    Entry("Exp3", coins, lambda _, horizon: stochastic.Exp3(horizon), loops.exp3),
    Entry("Blocking: Rounding", desk, plain(blocking.Rounding()), loops.rounding),
    Entry("Blocking: FICBB", desk, plain(blocking.FICBB()), loops.ficbb),
    Entry("Blocking: Greedy", desk, plain(blocking.Greedy()), at_price(0)),
    Entry("Blocking: Priced", desk, lambda k, _: blocking.Priced([0.3] * k), at_price(0.3)),
    Entry("Blocking: UCBGreedy", desk, plain(blocking.UCBGreedy()), loops.ucb_greedy, random=True),
    Entry("Blocking: a reader's UCBGreedy", desk, plain(ReadersUCBGreedy()), loops.ucb_greedy),
    *(
        Entry(
            f"Combinatorial: {type(policy).__name__}",
            team,
            plain(policy),
            partial(loops.one_of_many, learns=learns, interleaves=interleaves),
        )
        for policy, learns, interleaves in [
            (combinatorial.Greedy(), False, False),
            (combinatorial.UCBGreedy(), True, False),
            (combinatorial.Interleave(), False, True),
            (combinatorial.UCBInterleave(), True, True),
        ]
    ),
    Entry("Recharging: Greedy", playlist, plain(recharging.Greedy()), loops.recharging_greedy),
    Entry(
        "Recharging: interleaving",
        playlist,
        plain(recharging.RandomizeThenInterleave()),
        loops.interleaving,
        random=True,
    ),
    Entry("Side: UCB", path, plain(side.UCB()), loops.side_ucb),
    Entry("Side: Thompson", path, plain(side.Thompson()), partial(loops.side_ucb, samples=True)),
    Entry("Graph: UCBN", graph, plain(side.UCBN()), loops.ucb_n),
    Entry("Graph: UCBMaxN", graph, plain(side.UCBMaxN()), partial(loops.ucb_n, best_revealer=True)),
    Entry("Graph: Exp3SET", graph, lambda k, horizon: side.Exp3SET(horizon, k), loops.exp3_set),
]


def most_runs(arms):
    """So many keep NumPy's tables in the processor's cache, where it is fastest."""
    return max(20_000 // arms, 32)


def fixed(entry, arms, means):
    layout = entry.make in LAYOUTS and LAYOUTS[entry.make]
    rest = layout(arms) if layout else np.random.default_rng(0)
    return entry.make(np.linspace(*MEANS[means], arms), rest)


def drawn(entry, arms, means):
    (low, high), make = MEANS[means], entry.make
    layout = LAYOUTS[make](arms) if make in LAYOUTS else None
    return lambda rng: make(
        low + (high - low) * rng.random(arms), rng if layout is None else layout
    )


@functools.cache
def numpy_round(entry, arms):
    """Seconds for a round of one run, and the opening rounds that are free. No round costs much
    more than another, so a few hundred stand for any horizon.
    """
    problem, runs = fixed(entry, arms, "spread"), most_runs(arms)
    free = arms * (entry.make is coins and entry.name not in ("Thompson", "Exp3"))
    entry.loop(problem, free + 1, runs)  # Solves any LP.
    return timed(lambda: entry.loop(problem, free + 300, runs), 2)[0] / (300 * runs), free


@functools.cache
def numpy_instance(entry, arms):
    """Seconds to make a random instance: none, unless it has a linear program to be solved."""
    draw, rng = drawn(entry, arms, "spread"), np.random.default_rng(0)
    return timed(lambda: draw(rng).plan, 5)[0] if entry.make in (desk, team, playlist) else 0


def our_run(problem, policy, horizon, most):
    """Seconds for one run, from a call with enough runs to last a while."""
    runs = 64
    while True:
        play = partial(bl.simulate, problem, policy, horizon, runs, progress=False)
        seconds = timed(play, 1)[0]
        if runs == most or seconds > SECONDS:
            return min(seconds, timed(play, 1)[0] if seconds < 1 else seconds) / runs
        runs = min(4 * runs, most)


def ratios(entry):
    """By arms, and "random": NumPy's time over ours, with the worse of the two kinds of means."""

    def ratio(kind, arms, horizon, means):
        problem, policy = kind(entry, arms, means), entry.policy(arms, horizon)
        for runs in 1, 64:  # Compiles.
            bl.simulate(problem, policy, 10, runs)
        each, free = numpy_round(entry, arms)
        theirs = each * (horizon - free) + (kind is drawn and numpy_instance(entry, arms))
        return theirs / our_run(problem, policy, horizon, most_runs(arms))

    cells = {arms: (fixed, arms, HORIZON) for arms in entry.arms}
    cells |= {"random": (drawn, 10, SHORT_HORIZON)} if entry.random else {}
    return {name: min(ratio(*cell, means) for means in MEANS) for name, cell in cells.items()}


def agrees(entry, arms=4, horizon=500, runs=1000):
    """Whether the loop reaches our regret. It sends ties to the first arm, so arms are shuffled."""
    problem = fixed(entry, arms, "spread")
    ours = bl.simulate(problem, entry.policy(arms, horizon), horizon, runs).regret[:, -1]
    orders = np.array(list(itertools.permutations(range(arms))))
    theirs = [entry.loop(problem.relabelled(x), horizon, runs // len(orders)) for x in orders]
    a, b = bl.Estimate.of(ours), bl.Estimate.of(np.concatenate(theirs))
    return abs(a.mean - b.mean) <= 1e-6 + math.hypot(a.margin(0.9999), b.margin(0.9999))


def shown(ratio):
    text = f"{ratio:.1f}" if ratio < 10 else f"{ratio:.0f}"
    return text if ratio >= TARGET else f"**{math.floor(ratio * 100) / 100:.2f}**"


if __name__ == "__main__":
    entries = [e for e in ENTRIES if any(word in e.name for word in sys.argv[1:] or [""])]
    heading("Policy", "Times NumPy's speed, by the number of arms")
    cells = {}
    for entry in entries:
        found = ratios(entry)
        line(entry.name, "; ".join(f"{size}: {shown(ratio)}" for size, ratio in found.items()))
        cells |= {(entry.name, size): ratio for size, ratio in found.items()}
    print(
        f"\n{sum(x >= TARGET for x in cells.values())} of {len(cells)} cells reach {TARGET}×. The "
        f"median is {np.median(list(cells.values())):.1f}×, and the worst "
        f"{min(cells.values()):.2g}×, at {min(cells, key=cells.get)}."
    )
    different = [entry.name for entry in entries if not agrees(entry)]
    sys.exit(f"These do not reach NumPy's regret: {different}" if different else 0)
