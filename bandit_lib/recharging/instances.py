"""Families of recharging problems."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bandit_lib import checks
from bandit_lib.labels import Axis, align, carried
from bandit_lib.recharging.problem import Problem

#: The largest table of payoffs that is made from a list of delays.
MOST_PAYOFFS = 10**6


def from_delays(means: ArrayLike, delays: ArrayLike, plays: int = 1) -> Problem:
    """Blocking as recharging: an arm pays nothing until it has waited for its delay.

    >>> from_delays([0.9, 0.5], [3, 1])
    Problem(payoffs=[[0.0, 0.0, 0.9], [0.5, 0.5, 0.5]], plays=1)
    """
    arms = Axis("arms")
    means, delays = align("means", means, arms), align("delays", delays, arms)
    mu = checks.array("means", means, ("arms",), 0, 1)
    d = checks.whole_array("delays", delays, mu.shape, 1, MOST_PAYOFFS // mu.size)
    payoffs = mu[:, None] * (np.arange(1, d.max() + 1) >= d[:, None])
    return carried(arms.labels, Problem(payoffs, plays))


def tight_problem(wait: int, plays: int = 1) -> Problem:
    """wait × plays arms that pay 1 only after that wait. Taking turns earns `plays` a round."""
    plays = checks.whole("plays", plays, 1, MOST_PAYOFFS)
    wait = checks.whole("wait", wait, 1, int((MOST_PAYOFFS / plays) ** 0.5))
    return from_delays(np.ones(wait * plays), np.full(wait * plays, wait), plays)


def random_problem(rng: Generator, arms: int, longest_wait: int, plays: int = 1) -> Problem:
    """Each arm climbs to a uniform height, in steps whose shares of it are Dirichlet(1/2)."""
    arms, longest_wait = (
        checks.whole("arms", arms, 1),
        checks.whole("longest_wait", longest_wait, 1),
    )
    steps = checks.generator(rng).dirichlet(np.full(longest_wait, 0.5), arms)
    return Problem(rng.random((arms, 1)) * np.minimum(steps.cumsum(axis=1), 1), plays)
