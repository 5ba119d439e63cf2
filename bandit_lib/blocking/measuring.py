"""Random instances, and rates by simulation."""

from numpy.random import Generator

from bandit_lib.blocking.bounds import checked
from bandit_lib.blocking.problem import Policy, Problem
from bandit_lib.estimate import Estimate
from bandit_lib.simulation import simulate


def random_problem(
    rng: Generator, arms: int, contexts: int, longest_delay: int, heavy_tailed: bool = False
) -> Problem:
    """Means uniform on [0, 1] or log-normal, frequencies Dirichlet(2), delays uniform."""
    shape = (arms, contexts)
    return Problem(
        rng.lognormal(size=shape) if heavy_tailed else rng.random(shape),
        rng.dirichlet([2] * contexts),
        rng.integers(1, longest_delay, size=arms, endpoint=True),
    )


def measured_rate(
    problem: Problem,
    policy: Policy,
    horizon: int,
    runs: int = 100,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Estimate:
    """Simulated reward per round.

    A run starts with every arm free, so the interval allows for a head start of d − 1 rounds at
    the LP's rate. That is a proved bound for rounding and for one arm, and otherwise a guide.
    """
    result = simulate(checked(problem), policy, horizon, runs, seed, n_jobs, times=[horizon])
    head_start = (problem.delays.max() - 1) * problem.plan.value
    return Estimate.of(result.reward[:, -1], bias=head_start) / horizon
