"""Tries prices on one fixed sequence of contexts, where the exact rate is out of reach."""

import numpy as np

from bandit_lib.blocking.problem import Problem
from bandit_lib.checks import Floats, Ints
from bandit_lib.engine.compiler import compiled_function
from bandit_lib.model import NO_ARM

#: A rehearsal lasts this many of the longest delay, within the limits.
DELAYS, FEWEST_ROUNDS, MOST_ROUNDS = 300, 100_000, 500_000
#: A context is rare if it comes fewer times than this.
RARE = 50


class Rehearsal:
    """The same contexts for all prices, so that their rates differ by little luck."""

    def __init__(self, problem: Problem) -> None:
        self.problem, rng, f = problem, np.random.default_rng(0), problem.frequencies
        rounds = np.clip(DELAYS * problem.delays.max(), FEWEST_ROUNDS, MOST_ROUNDS)
        # Each context comes as often as it should, to within a round. Only the order is random.
        self.contexts = np.searchsorted(np.cumsum(f), (rng.permutation(rounds) + 0.5) / rounds)
        self.rare_frequencies = np.where(f * rounds < RARE, f, 0)
        self.tie_breaks = 1e-11 * rng.random(problem.means.T.shape)
        self.played: dict[bytes, tuple[float, Floats]] = {}

    def play(self, prices: Floats) -> tuple[float, Floats]:
        """The rate, and what each arm earns a round above the net offer of the next in line."""
        key = prices.tobytes()
        if key not in self.played:
            net = np.ascontiguousarray(self.problem.means.T - prices - self.tie_breaks)
            queues = np.argsort(-net, axis=1)
            offers = np.take_along_axis(net, queues, axis=1)
            self.played[key] = _play(
                queues, offers, prices, self.problem.delays, self.contexts, self.rare_frequencies
            )
        return self.played[key]


@compiled_function
def _play(
    queues: Ints, offers: Floats, prices: Floats, delays: Ints, contexts: Ints, rare_f: Floats
) -> tuple[float, Floats]:
    """queues[context] has the arms from the best net offer down, and `offers` those offers."""
    # The first rounds do not count: every arm starts free, which flatters low prices.
    first, rare = -(contexts.size // 8), np.flatnonzero(rare_f)
    free_from, earned, reward = np.full(delays.size, first), np.zeros(delays.size), 0.0
    for t in range(first, contexts.size):
        # A rare context may pay a fortune, so it is not left to luck. Each round imagines one,
        # and counts what it would pay in proportion to its frequency.
        for imagined in range(min(rare.size, 1), -1, -1):
            context = rare[t % rare.size] if imagined else contexts[t]
            weight = rare_f[context] * rare.size if imagined else 1.0 * (rare_f[context] == 0)
            chosen, paid, runner_up = NO_ARM, 0.0, 0.0
            for place in range(delays.size):
                arm, offer = queues[context, place], offers[context, place]
                if offer <= 0:
                    break
                if free_from[arm] <= t:
                    if chosen != NO_ARM:
                        runner_up = offer
                        break
                    chosen, paid = arm, offer + prices[arm]
            if chosen != NO_ARM and not imagined:
                free_from[chosen] = t + delays[chosen]
            if chosen != NO_ARM and t >= 0:
                reward += weight * paid / contexts.size
                earned[chosen] += weight * (paid - runner_up) / contexts.size
    return reward, earned
