"""The instances on which greedy does worst, and random ones."""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine import checks
from bandit_lib.combinatorial.family import Family, Listed
from bandit_lib.combinatorial.matchings import Matchings
from bandit_lib.combinatorial.matroids import Graphic, Partition, Uniform
from bandit_lib.combinatorial.problem import Problem


def staircase(longest_delay: int, epsilon: float = 1e-6) -> Problem:
    """One arm a round, with delays d, d − 1, … down to about d/e and means just under 1.

    Greedy plays the slowest first, so all return together. Its share of the LP tends to 1 − 1/e.
    """
    d = checks.whole("longest_delay", longest_delay, 2, 10**6)
    delays = np.arange(d, math.ceil(d / math.e), -1)
    return Problem(1 - checks.number("epsilon", epsilon, 0, 1) * (1 - delays / d), delays)


def complete_graph(d: int, epsilon: float = 1e-6) -> Problem:
    """Forests on the nodes 0, …, d. The edge (u, j), u < j, has delay j and mean 1 − ε/j.

    As ε → 0 the optimum is d, and greedy earns (d + 1)/2.
    """
    later, earlier = np.tril_indices(checks.whole("d", d, 1, 200) + 1, -1)
    means = 1 - checks.number("epsilon", epsilon, 0, 1) / later
    return Problem(means, later, Graphic(np.column_stack([earlier, later])))


def random_problem(
    rng: Generator, kind: str, arms: int, longest_delay: int, random_delays: bool = False
) -> Problem:
    """Means uniform on [0, 1]. Delays uniform or, if random, with a Dirichlet(0.3) law.

    :param kind: "top-k", "uniform", "partition", "graphic", "matchings" or "listed".
    """
    arms, longest = checks.whole("arms", arms, 1), checks.whole("longest_delay", longest_delay, 1)
    checks.generator(rng)
    delays: np.ndarray
    if random_delays:
        delays = rng.dirichlet([0.3] * longest, arms)
    else:
        delays = rng.integers(1, longest, arms, endpoint=True)
    return Problem(rng.random(arms), delays, _random_family(rng, kind, arms))


def _random_family(rng: Generator, kind: str, arms: int) -> Family:
    # Few groups and nodes, so that the arms compete.
    few = max(2, math.isqrt(arms))
    match kind:
        case "top-k" | "uniform":
            return Uniform(arms, int(rng.integers(1, few + 1)))
        case "partition":
            return Partition(rng.integers(few, size=arms), rng.integers(1, 3, few))
        case "graphic":
            return Graphic([rng.choice(few + 2, 2, replace=False) for _ in range(arms)])
        case "matchings":
            return Matchings(rng.integers(few + 1, size=(arms, 2)))
        case "listed":
            sets = [rng.permutation(arms)[: rng.integers(1, few + 2)] for _ in range(arms)]
            return Listed(arms, sets, with_subsets=True)
    raise ValueError(
        f"kind must be top-k, uniform, partition, graphic, matchings or listed, got {kind!r}"
    )
