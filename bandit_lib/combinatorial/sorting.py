"""The order in which a matroid's greedy algorithm tries the arms."""

from numpy.random import Generator

from bandit_lib.checks import Floats, Ints
from bandit_lib.engine.state import jitable
from bandit_lib.ranking import sink


@jitable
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
        sink(scores, count, order, slot, order[slot])
    for size in range(count - 1, 0, -1):
        last, order[size] = order[size], order[0]
        sink(scores, size, order, 0, last)
    return count
