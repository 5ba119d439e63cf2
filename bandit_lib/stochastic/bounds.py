"""What theory says about regret on a stochastic problem."""

import numpy as np
from numpy.typing import ArrayLike

from bandit_engine import Floats, checks
from bandit_lib.stochastic.custom import Problem
from bandit_lib.stochastic.problem import Bernoulli, Stationary, gaps

LONGEST_HINDSIGHT = 10**8


def ucb1_bound(problem: Bernoulli, horizon: ArrayLike) -> Floats:
    """Σ (8 ln T / Δ + 2Δ) over the worse arms: UCB1's pseudo-regret is never above it.

    >>> print(f"{ucb1_bound(Bernoulli([0.9, 0.6]), 10_000):.1f}")
    246.2
    """
    worse = _positive_gaps(problem)
    return np.log(checks.reals("horizon", horizon)) * np.sum(8 / worse) + np.sum(2 * worse)


def ucb1_limit(problem: Bernoulli) -> float:
    """Σ 2 / Δ over the worse arms: the limit of UCB1's pseudo-regret over ln T.

    >>> ucb1_limit(Bernoulli([1.0, 0.5, 0.0]))
    6.0
    """
    return float(np.sum(2 / _positive_gaps(problem)))


def lai_robbins(problem: Stationary | Problem) -> float:
    """Σ Δ / kl(μ, μ*) over the worse arms: in the limit, no consistent policy has less regret/ln T.

    A Gaussian problem gives Σ 2σ² / Δ, with each arm's own σ. A `Problem` of your own must define
    `divergence`, and have fixed means and no delay.

    >>> print(f"{lai_robbins(Bernoulli(np.linspace(0.1, 0.9, 10))):.5f}")
    8.69846
    """
    if isinstance(problem, Problem):
        if problem._defines("mean") or problem.longest_delay:
            raise TypeError("problem must have fixed means and no delay, for this bound")
    elif not isinstance(problem, Stationary):
        raise TypeError(f"problem must be Bernoulli or Gaussian, got {type(problem).__name__}")
    best = problem.means.max()
    worse = np.flatnonzero(gaps(problem.means) > 0).tolist()
    return float(sum((best - problem.means[i]) / problem.arm_divergence(i, best) for i in worse))


def hindsight_premium(problem: Bernoulli, horizon: int) -> float:
    """E max_i Σ_t X_it − T μ*: by how much any policy's expected regret exceeds its pseudo-regret.

    The horizon is at most 10⁸.

    >>> print(f"{hindsight_premium(Bernoulli([0.5, 0.5]), 1):.4f}")
    0.2500
    """
    from scipy.stats import binom

    _require_bernoulli(problem)
    horizon = checks.whole("horizon", horizon, 1, LONGEST_HINDSIGHT)
    best, *rivals = np.sort(problem.means)[::-1]
    # The premium is Σ_k P(the best arm's total ≤ k < some rival's). By Hoeffding's inequality,
    # each k that is left out adds less than e⁻⁵⁰ for each arm.
    reach = 5 * np.sqrt(horizon) + 1
    k = np.arange(int(max(horizon * best - reach, 0)), int(min(horizon * best + reach, horizon)))
    overtaken = np.zeros(len(k))
    for mean in rivals:
        overtaken += (1 - overtaken) * binom.sf(k, horizon, mean)
    return float(binom.cdf(k, horizon, best) @ overtaken)


def hoeffding_bound(samples: int, distance: ArrayLike) -> Floats:
    """exp(−2n x²), a bound on each tail of the average of n independent rewards in [0, 1].

    >>> print(f"{hoeffding_bound(100, 0.1):.4f}")
    0.1353
    """
    samples = checks.whole("samples", samples, 1)
    distance = checks.array("distance", distance, np.shape(distance), 0)
    return np.exp(-2 * samples * distance**2)


def _positive_gaps(problem: Bernoulli) -> Floats:
    _require_bernoulli(problem)
    return problem.gaps[problem.gaps > 0]


def _require_bernoulli(problem: Bernoulli) -> None:
    if not isinstance(problem, Bernoulli):
        raise TypeError(f"problem must be Bernoulli, got {type(problem).__name__}")
