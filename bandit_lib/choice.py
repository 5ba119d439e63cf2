"""The two ways in which a policy picks: the highest score, or a weighted draw."""

import numpy as np
from numpy.random import Generator

from bandit_lib.checks import Floats
from bandit_lib.engine.state import jitable


@jitable
def argmax(scores: Floats, rng: Generator) -> int:
    """The position of the highest score. Ties are broken at random."""
    best, top, ties = 0, scores[0], 0
    for i in range(1, scores.size):
        if scores[i] > top:
            best, top = i, scores[i]
    for i in range(scores.size):
        ties += not scores[i] < top  # Counts NaN too, which keeps its check off the usual path.
    if ties > 1:
        for score in scores:
            if np.isnan(score):
                raise ValueError("scores must not be NaN. Is 0 / 0 computed for an unplayed arm?")
        for _ in range(int(rng.random() * ties)):
            best += 1
            while scores[best] != top:
                best += 1
    return best


@jitable
def runner_up(scores: Floats, leader: int) -> float:
    """The highest score apart from the leader's."""
    top = -np.inf
    for i in range(scores.size):
        if i != leader:
            top = max(top, scores[i])
    return top


@jitable
def draw(cumulative: Floats, rng: Generator) -> int:
    """Position i with probability cumulative[i] − cumulative[i−1]; the length with the rest."""
    u = rng.random()
    low, high = 0, cumulative.size
    while high - low > 16:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cumulative[middle] <= u else (low, middle)
    # Counting has no branch to mispredict, so it beats bisection on a short range.
    position = low
    for i in range(low, high):
        position += cumulative[i] <= u
    return position


@jitable
def largest(scores: Floats) -> float:
    """As `scores.max()`, which is slower to compile and to run on a short array."""
    return runner_up(scores, -1)
