"""Policies that charge each arm a price for the rounds that a play blocks."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bandit_engine import Bools, Floats, Simplex, best_free, checks
from bandit_lib._parts.labels import align, with_labels
from bandit_lib._solve.fleet import net_rewards
from bandit_lib.blocking.greedy import TIE_NOISE, Optimistic, Scored
from bandit_lib.blocking.prices import best_prices
from bandit_lib.blocking.problem import Problem

#: The learner keeps a dense tableau, with a row and two columns for each pair.
MOST_PAIRS = 500
#: The learner sets new prices whenever the number of rounds has grown by this factor.
REPRICING = 1.02


class Priced(Scored):
    """Play the free arm whose mean is furthest above its price, if any is above.

    :param prices: one for each arm. The default is `best_prices(problem)`.
    """

    def __init__(self, prices: ArrayLike | None = None) -> None:
        if prices is not None:
            self.prices = with_labels("prices", prices, "arms")

    def score_table(self, problem: Problem) -> Floats:
        prices = self.prices if "prices" in vars(self) else best_prices(problem)
        prices = align("prices", prices, problem.axes()[0])
        return net_rewards(problem.means, checks.array("prices", prices, (problem.arms,))[:, None])


class UCBPriced(Optimistic):
    """`Priced` on optimistic means, with the online bound's prices. No theorem covers it.

    It takes up to 500 pairs of an arm and a context.
    """

    def start(self, problem: Problem) -> None:
        arms, f = problem.arms, problem.frequencies
        if arms * problem.contexts > MOST_PAIRS:
            raise ValueError(
                f"problem is too large for UCBPriced, which takes {MOST_PAIRS} pairs of an arm "
                "and a context"
            )
        super().start(problem)
        self.frequencies, self.delays = f, problem.delays
        blocked = np.kron(np.diag(self.delays - 1), np.outer(f, np.ones(f.size)))
        rows = [np.eye(arms * f.size) + blocked, np.tile(np.eye(f.size), arms)]
        self.program = Simplex(np.vstack(rows), np.tile(f, arms + 1))
        self.gains, self.prices = np.zeros(arms * f.size), np.zeros(arms)
        self.scores, self.next_pricing = np.zeros(arms), 1.0

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        if t >= self.next_pricing:
            self.reprice(t, rng)
            self.next_pricing = REPRICING * t
        log_t = math.log(t)
        for arm in range(free.size):
            # The prices carry the LP's noise, which would settle a tie the same way for long.
            net = self.index(arm, context, log_t) - self.prices[arm]
            self.scores[arm] = net - TIE_NOISE * rng.random()
        return best_free(self.scores, free, rng)

    def reprice(self, t: int, rng: Generator) -> None:
        """Solve the online LP on the indices, and read p = (d − 1) Σ f y from its duals y."""
        self.program.maximise(self.noisy_indices(t, self.gains, rng))
        for arm in range(self.prices.size):
            rate = 0.0
            for j in range(self.contexts):
                rate += self.frequencies[j] * self.program.price(arm * self.contexts + j)
            self.prices[arm] = (self.delays[arm] - 1) * rate
