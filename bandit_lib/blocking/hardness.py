"""The instance on which foresight is worth most, and a simple way to use foresight there.

The block policy is after Basu, Papadigenopoulos, Caramanis and Shakkottai (2021).
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from bandit_engine import Bools, checks
from bandit_lib._parts.labels import numbered
from bandit_lib.blocking import one_arm
from bandit_lib.blocking.problem import Problem, checked

GOOD = 0


def instance(frequency: float, delay: int) -> Problem:
    """`one_arm.good_or_meh`, with the good reward at which refusing meh offers just breaks even."""
    return one_arm.good_or_meh(one_arm.switch(frequency, delay), frequency, delay)


def block_length(problem: Problem) -> int:
    """B = ⌈1/√ε⌉ d: long beside the delay, but short beside the wait for a good offer."""
    if checked(problem).means.shape != (1, 2) or problem.frequencies[GOOD] == 0:
        raise ValueError("problem must have one arm and two contexts, the first of which occurs")
    return math.ceil(problem.frequencies[GOOD] ** -0.5) * one_arm.only_delay(problem)


def block_schedule(problem: Problem, contexts: ArrayLike) -> Bools:
    """Whether the block policy plays in each round. It leaves a last, partial block empty."""
    B, d = block_length(problem), one_arm.only_delay(problem)
    contexts = numbered("contexts", contexts, problem.context_labels)
    good = checks.whole_array("contexts", contexts, ("rounds",), 0, 1) == GOOD
    plays = np.zeros(good.size, dtype=bool)
    for start in range(0, good.size - B + 1, B):
        early = slice(start, start + B - d)
        count = good[start : start + B].sum()
        if count == 0:
            plays[early][::d] = True
        elif count == 1:
            plays[early] = good[early]
    return plays


def block_rate(problem: Problem) -> float:
    """The exact rate of `block_schedule`.

    >>> round(block_rate(instance(frequency=0.001, delay=3)), 4)
    0.7347
    """
    B, d = block_length(problem), one_arm.only_delay(problem)
    eps, (good, meh) = problem.frequencies[GOOD], problem.means[0]
    without_good = (1 - eps) ** B * (B / d - 1) * meh
    with_one_good = (B - d) * eps * (1 - eps) ** (B - 1) * good
    return float((without_good + with_one_good) / B)
