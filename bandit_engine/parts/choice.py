"""How a policy picks: the highest score, the k highest, or a weighted draw."""

import numpy as np
from numpy.random import Generator

from bandit_engine.compiling.functions import jitable, outlined
from bandit_engine.compiling.overloads import larger
from bandit_engine.parts.checks import Bools, Floats, Ints

NO_ARM = -1

#: Arrays this long are searched in passes that compile to vector instructions.
LONG = 32


@jitable
def argmax(scores: Floats, rng: Generator) -> int:
    """The position of the highest score. Ties are broken at random."""
    if scores.size < LONG:
        best, top, reaching = 0, scores[0], 0
        for i in range(1, scores.size):
            if scores[i] > top:
                best, top = i, scores[i]
        for i in range(scores.size):
            reaching += not scores[i] < top  # Counts NaN too, so its check can wait.
        if reaching == 1:
            return best
    return _any_highest(scores, None, rng)


def best_free(scores: Floats, free: Bools, rng: Generator) -> int:
    """The free arm with the highest positive score, or `NO_ARM`. Ties are broken at random."""
    if free.size < LONG:
        chosen, best, second = NO_ARM, 0.0, 0.0
        for arm in range(free.size):
            offer = scores[arm] * free[arm]
            second = max(second, min(best, offer))
            if offer > best:
                chosen, best = arm, offer
        if not 0 < second == best:
            return chosen
    return _any_highest(scores, free, rng)


@outlined
def _any_highest(scores: Floats, free: Bools | None, rng: Generator) -> int:
    """:param free: None, or the arms whose scores count, if they are positive."""
    top, ties, place, has_nan = -np.inf, 0, 0, False
    for i in range(scores.size):
        top = larger(top, _offer(scores, free, i))
    if free is not None and top <= 0:
        return NO_ARM
    for i in range(scores.size):
        reaches = not _offer(scores, free, i) < top
        ties, place = ties + reaches, max(place, i if reaches else 0)
    if ties == 1 and _offer(scores, free, place) == top:
        return place
    for i in range(scores.size):
        has_nan |= np.isnan(_offer(scores, free, i))
    if has_nan:
        raise ValueError("scores must not be NaN. Is 0 / 0 computed for an unplayed arm?")
    # The tie that is drawn is found by halving, since counting takes vector instructions.
    skips, low, size = int(rng.random() * ties), 0, scores.size
    while size > 1:
        half, ties = size // 2, 0
        for i in range(half):
            ties += _offer(scores, free, np.uintp(low + i)) == top  # type: ignore[arg-type]
        if ties <= skips:
            skips, low, size = skips - ties, low + half, size - half
        else:
            size = half
    return low


@jitable
def _offer(scores: Floats, free: Bools | None, i: int) -> float:
    if free is None:
        return scores[i]
    score = scores[i]  # Read in any case, so that no branch is needed.
    return score if free[i] else 0.0


@jitable
def largest(scores: Floats) -> float:
    """As `scores.max()`, which is slower to compile and to run. It is −∞ if there are none."""
    top = -np.inf
    for i in range(scores.size):
        top = larger(top, scores[i])
    return top


@jitable
def runner_up(scores: Floats, leader: int) -> float:
    """The highest score apart from the leader's."""
    return max(largest(scores[:leader]), largest(scores[leader + 1 :]))


@jitable
def draw(cumulative: Floats, rng: Generator) -> int:
    """Position i with probability cumulative[i] − cumulative[i−1]; the length with the rest."""
    u = rng.random()
    # Neither the bisection nor the count that ends it has a branch to mispredict.
    low, size = 0, cumulative.size
    while size > 16:
        half = size // 2
        low, size = low + half * (cumulative[low + half - 1] <= u), size - half
    position = low
    for i in range(low, low + size):
        position += cumulative[i] <= u
    return position


def top(scores: Floats, k: int, chosen: Ints, rng: Generator) -> int:
    """Write the positions of the k ≥ 1 highest scores into `chosen`, and return how many.

    A score of −∞ is never chosen, and ties are broken at random. The positions are in no
    particular order. `chosen` must hold min(k, n). The cost is of order n log k.

    >>> chosen = np.zeros(2, dtype=np.int64)
    >>> top(np.array([0.5, -np.inf, 0.2, 0.9]), 2, chosen, np.random.default_rng(0)), chosen
    (2, array([0, 3]))
    """
    if k == 1:
        for i in range(scores.size):
            if scores[i] != -np.inf:
                chosen[0] = argmax(scores, rng)
                return 1
        return 0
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
    for i in range(scores.size):
        if scores[i] == cutoff > -np.inf and count < k:
            # Taking each with chance places / ties makes every set of them equally likely.
            if k - count == ties or rng.random() * ties < k - count:
                chosen[count] = i
                count += 1
            ties -= 1
    return count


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
