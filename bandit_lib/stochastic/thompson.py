"""Thompson sampling: play each arm with the posterior probability that it is the best."""

import numpy as np
from numpy.random import Generator

from bandit_engine import Problem, argmax, checks
from bandit_lib.stochastic.likelihoods import likelihood_of
from bandit_lib.stochastic.problem import Averaging


class Thompson(Averaging):
    """Draw each mean from its posterior, and play the largest draw.

    The prior is a Beta law, and a reward r counts as r successes and 1 − r failures.

    :param prior: that law's a and b. By default (1, 1), which is uniform.
    """

    any_rewards = True
    prior: tuple[float, ...] = (1.0, 1.0)

    def __init__(self, prior: tuple[float, float] | None = None) -> None:
        if prior is not None:
            self.prior = tuple(checks.array("prior", prior, (2,), 1e-12, 1e12).tolist())

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.likelihood = likelihood_of(problem, self.prior)
        self.prior_a, self.prior_b = self.prior
        self.draws = np.zeros(problem.arms)

    def select(self, t: int, rng: Generator) -> int:
        for arm in range(self.draws.size):
            self.draws[arm] = self.likelihood.posterior_draw(self, arm, rng)
        return argmax(self.draws, rng)

    def posterior(self, arm: int) -> tuple[float, float]:
        """The a and b of the arm's Beta posterior."""
        failures = self.pulls[arm] - self.totals[arm]
        return self.prior_a + self.totals[arm], self.prior_b + failures
