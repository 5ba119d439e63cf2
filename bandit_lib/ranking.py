"""Scores in order, or the k highest, for policies that play several arms in a round."""

import numpy as np
from numpy.random import Generator

from bandit_lib.checks import Floats, Ints
from bandit_lib.choice import argmax


def top(scores: Floats, k: int, chosen: Ints, rng: Generator) -> int:
    """Write the positions of the k ≥ 1 highest scores into `chosen`, and return how many.

    A score of −∞ is never chosen, and ties are broken at random. The positions are in no
    particular order. `chosen` needs room for min(k, n) of them. The cost is of order n log k.

    >>> chosen = np.zeros(2, dtype=np.int64)
    >>> top(np.array([0.5, -np.inf, 0.2, 0.9]), 2, chosen, np.random.default_rng(0)), chosen
    (2, array([0, 3]))
    """
    if k == 1:
        return _top_one(scores, chosen, rng)
    cutoff = _kth_highest(scores, k, chosen) if k < scores.size else -np.inf
    count, ties = 0, 0
    for i in range(scores.size):
        if np.isnan(scores[i]):
            raise ValueError("scores must not be NaN")
        ties += scores[i] == cutoff
    if ties == 1 and cutoff > -np.inf:
        return k  # The heap is the answer.
    for i in range(scores.size):
        if scores[i] > cutoff:
            chosen[count] = i
            count += 1
    for i in range(scores.size if cutoff > -np.inf else 0):
        if scores[i] == cutoff and count < k:
            # Taking each with chance places / ties makes every set of them equally likely.
            if k - count == ties or rng.random() * ties < k - count:
                chosen[count] = i
                count += 1
            ties -= 1
    return count


def _top_one(scores: Floats, chosen: Ints, rng: Generator) -> int:
    """One pass settles it, unless it meets a tie or a NaN."""
    best, highest, doubtful = -1, -np.inf, False
    for i in range(scores.size):
        if scores[i] > highest:
            best, highest = i, scores[i]
        elif not (scores[i] < highest or scores[i] == -np.inf):
            doubtful = True
    if doubtful or best >= 0:
        chosen[0] = argmax(scores, rng) if doubtful else best
    return int(best >= 0)


def _kth_highest(scores: Floats, k: int, heap: Ints) -> float:
    """Keeps the best k positions so far in a heap, with the lowest score at its root."""
    for slot in range(k - 1, -1, -1):
        _sink(scores, k, heap, slot, slot)
    for i in range(k, scores.size):
        if scores[i] > scores[heap[0]]:
            _sink(scores, k, heap, 0, i)
    return scores[heap[0]]


def sort_positive(scores: Floats, order: Ints, rng: Generator) -> int:
    """Write the positions of the positive scores into `order`, highest first. Return how many."""
    count = 0
    for i in range(scores.size):
        if scores[i] > 0:
            # Shuffling as they arrive puts ties in a random order, whatever the sort does.
            place = int(rng.random() * (count + 1))
            order[count] = order[place]
            order[place] = i
            count += 1
    # Heapsort, which needs no memory of its own.
    for slot in range(count // 2 - 1, -1, -1):
        _sink(scores, count, order, slot, order[slot])
    for size in range(count - 1, 0, -1):
        last, order[size] = order[size], order[0]
        _sink(scores, size, order, 0, last)
    return count


def _sink(scores: Floats, k: int, heap: Ints, slot: int, position: int) -> None:
    """Put `position` in `slot`, or as far under it as the heap's order demands."""
    while 2 * slot + 1 < k:
        child = 2 * slot + 1
        if child + 1 < k:
            child += scores[heap[child + 1]] < scores[heap[child]]
        if scores[heap[child]] >= scores[position]:
            break
        heap[slot], slot = heap[child], child
    heap[slot] = position
