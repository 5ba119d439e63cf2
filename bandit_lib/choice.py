"""The two ways in which a policy picks: the highest score, or a weighted draw."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_lib.checks import Floats
from bandit_lib.engine.functions import jitable, outlined

#: Arrays this long are searched in passes that compile to vector instructions.
LONG = 64


@jitable
def argmax(scores: Floats, rng: Generator) -> int:
    """The position of the highest score. Ties are broken at random."""
    if scores.size < LONG:
        best, top = 0, scores[0]
        for i in range(1, scores.size):
            if scores[i] > top:
                best, top = i, scores[i]
        if _reaching(scores, top) == 1:
            return best
    return _any_highest(scores, rng)


@outlined
def _any_highest(scores: Floats, rng: Generator) -> int:
    flaws = 0
    for i in range(scores.size):
        flaws += np.isnan(scores[i])
    if flaws:
        raise ValueError("scores must not be NaN. Is 0 / 0 computed for an unplayed arm?")
    top = largest(scores)
    ties = _reaching(scores, top)
    place, skips = 0, int(rng.random() * ties) if ties > 1 else 0
    for block in range(scores.size // LONG):
        passed = _reaching(scores[block * LONG : (block + 1) * LONG], top)
        if passed > skips:
            break
        place, skips = place + LONG, skips - passed
    while skips > 0 or scores[place] != top:
        place, skips = place + 1, skips - (scores[place] == top)
    return place


@jitable
def _reaching(scores: Floats, top: float) -> int:
    count = 0
    for i in range(scores.size):
        count += not scores[i] < top  # Counts NaN too, which keeps its check off the usual path.
    return count


@jitable
def largest(scores: Floats) -> float:
    """As `scores.max()`, which is slower to compile and to run. It is −∞ if there are none."""
    if scores.size >= LONG:
        return _largest_by_bits(scores)
    top = -np.inf
    for i in range(scores.size):
        top = max(top, scores[i])
    return top


@outlined
def _largest_by_bits(scores: Floats) -> float:
    # The compiler has vector instructions for the largest integer, but not for the largest float.
    key = np.int64(-(2**63))
    for i in range(scores.size):
        key = max(key, _in_order(np.float64(scores[i]).view(np.int64)))
    return np.int64(_in_order(key)).view(np.float64)


@jitable
def _in_order(bits: Any) -> Any:
    """A float's bits as an integer that sorts as the float does, and back again."""
    return bits ^ ((bits >> 63) & (2**63 - 1))


@jitable
def runner_up(scores: Floats, leader: int) -> float:
    """The highest score apart from the leader's."""
    return max(largest(scores[:leader]), largest(scores[leader + 1 :]))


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
