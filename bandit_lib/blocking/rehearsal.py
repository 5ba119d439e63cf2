"""Tries prices on one fixed sequence of contexts, where the exact rate is out of reach."""

import numpy as np
from numba import njit

from bandit_lib.blocking.problem import Problem
from bandit_lib.checks import Floats, Ints

ROUNDS = 60_000


class Rehearsal:
    """The same contexts for all prices, so that their rates differ by little luck."""

    def __init__(self, problem: Problem) -> None:
        self.problem, rng = problem, np.random.default_rng(0)
        # Each context comes as often as it should, to within one round. Only the order is random.
        quantiles = (rng.permutation(ROUNDS) + 0.5) / ROUNDS
        self.contexts = np.searchsorted(np.cumsum(problem.frequencies), quantiles)
        self.tie_breaks = 1e-11 * rng.random(problem.means.T.shape)
        self.played: dict[bytes, tuple[float, Floats]] = {}

    def play(self, prices: Floats) -> tuple[float, Floats]:
        """The rate, and what each arm earns a round above the net offer of the next in line."""
        key = prices.tobytes()
        if key not in self.played:
            net = np.ascontiguousarray(self.problem.means.T - prices - self.tie_breaks)
            queues = np.argsort(-net, axis=1)
            offers = np.take_along_axis(net, queues, axis=1)
            reward, earned = _play(queues, offers, prices, self.problem.delays, self.contexts)
            self.played[key] = reward / ROUNDS, earned / ROUNDS
        return self.played[key]


@njit(cache=True)
def _play(
    queues: Ints, offers: Floats, prices: Floats, delays: Ints, contexts: Ints
) -> tuple[float, Floats]:
    """queues[context] has the arms from the best net offer down, and `offers` those offers."""
    free_from, earned, reward = np.zeros(delays.size, np.int64), np.zeros(delays.size), 0.0
    # The first rounds do not count: every arm starts free, which flatters low prices.
    for t in range(-(contexts.size // 8), contexts.size):
        context, chosen, paid, runner_up = contexts[t], -1, 0.0, 0.0
        for place in range(delays.size):
            arm, offer = queues[context, place], offers[context, place]
            if offer <= 0:
                break
            if free_from[arm] <= t + contexts.size:
                if chosen >= 0:
                    runner_up = offer
                    break
                chosen, paid = arm, offer + prices[arm]
        if chosen >= 0:
            free_from[chosen] = t + contexts.size + delays[chosen]
            if t >= 0:
                reward += paid
                earned[chosen] += paid - runner_up
    return reward, earned
