"""One arm, where the best policy is a threshold and every rate has a closed form."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bandit_engine import NO_ARM, Bools, Floats, checks
from bandit_lib._parts.labels import align, with_labels
from bandit_lib.blocking.problem import Policy, Problem, checked


def good_or_meh(reward: float, frequency: float, delay: int) -> Problem:
    """A "good" context pays `reward` and has the given frequency; the other, "meh", pays 1."""
    return Problem([[reward, 1]], [frequency, 1 - frequency], [delay])


def switch(frequency: float, delay: int) -> float:
    """The good reward above which meh offers should be refused: 1 + 1/(ε(d − 1)).

    >>> switch(frequency=0.1, delay=3)
    6.0
    """
    eps, d = checks.number("frequency", frequency, 0, 1), checks.whole("delay", delay, 2)
    return 1 + 1 / (eps * (d - 1))


class Accept(Policy):
    """When the arm is free, accept context j with probability chances[j]."""

    knows_means = True

    def __init__(self, chances: ArrayLike) -> None:
        self.chances = with_labels("chances", chances, "contexts", high=1)

    def start(self, problem: Problem) -> None:
        self.chances = _checked(problem, self.chances)

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        return 0 if free[0] and rng.random() < self.chances[context] else NO_ARM

    def exact_rate(self, problem: Problem) -> float:
        return accept_rate(problem, self.chances)


def accept_rate(problem: Problem, chances: ArrayLike) -> float:
    """The long-run reward per round of `Accept(chances)`.

    >>> accept_rate(good_or_meh(reward=9, frequency=0.5, delay=3), [1, 0])
    2.25
    """
    accepted = _checked(problem, chances) * problem.frequencies
    free = 1 / (1 + (problem.delays[0] - 1) * accepted.sum())
    return float(free * (accepted @ problem.means[0]))


def best_chances(problem: Problem) -> Floats:
    """The best online policy: accept the contexts that pay at least some threshold."""
    offers = checked(problem).means[0]
    rules = [(offers >= threshold).astype(float) for threshold in np.unique(offers)[::-1]]
    return max(rules, key=lambda chances: accept_rate(problem, chances))


def only_delay(problem: Problem) -> int:
    """The delay of the only arm. A problem with several is refused."""
    if checked(problem).arms != 1:
        raise ValueError(f"problem must have one arm, got {problem.arms}")
    return int(problem.delays[0])


def _checked(problem: Problem, chances: ArrayLike) -> Floats:
    only_delay(problem)
    chances = align("chances", chances, problem.axes()[1])
    return checks.array("chances", chances, (problem.contexts,), 0, 1)
