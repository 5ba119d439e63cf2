"""What theory says about regret on a stochastic problem."""

import numpy as np
from numpy.typing import ArrayLike

from bandit_lib.checks import Floats
from bandit_lib.stochastic.problem import Bernoulli


def ucb1_bound(problem: Bernoulli, horizon: ArrayLike) -> Floats:
    """Σ (8 ln T / Δ + 2Δ) over the worse arms: UCB1's pseudo-regret is never above it.

    >>> print(f"{ucb1_bound(Bernoulli([0.9, 0.6]), 10_000):.1f}")
    246.2
    """
    gaps = problem.gaps[problem.gaps > 0]
    return np.log(np.asarray(horizon, dtype=float)) * np.sum(8 / gaps) + np.sum(2 * gaps)


def ucb1_limit(problem: Bernoulli) -> float:
    """Σ 2 / Δ over the worse arms: the limit of UCB1's pseudo-regret over ln T.

    >>> ucb1_limit(Bernoulli([1.0, 0.5, 0.0]))
    6.0
    """
    return float(np.sum(2 / problem.gaps[problem.gaps > 0]))
