"""Finite Markov chains: the states that can be reached, and what they earn in the long run."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

import numpy as np

from bandit_lib.checks import Floats, Ints

Node = TypeVar("Node", bound=Hashable)

#: The most states that an exact calculation takes on. Five arms of delay 7 have 4,051.
MOST_STATES = 5_000


def explore(start: Node, moves: Callable[[Node], Iterable[Node]]) -> tuple[list[Node], Ints]:
    """The states reachable from `start`, which comes first, and successors[state, move]."""
    states, numbers, successors = [start], {start: 0}, []
    for state in states:
        for successor in moves(state):
            if successor not in numbers:
                if len(states) == MOST_STATES:
                    raise ValueError(
                        f"problem has more than {MOST_STATES:,} states, too many for an exact "
                        "answer. Estimate it by simulation instead."
                    )
                numbers[successor] = len(states)
                states.append(successor)
            successors.append(numbers[successor])
    return states, np.reshape(successors, (len(states), -1))


def long_run(successors: Ints, chances: Floats, rewards: Floats) -> tuple[Floats, Floats]:
    """The rate g from each state, and relative values h with g + h = rewards + P h.

    State s earns rewards[s], then goes to successors[s, move] with probability chances[s, move].
    The equations are solved directly, so a periodic or slowly mixing chain is no obstacle.
    """
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import splu

    size = len(rewards)
    states = np.arange(size)
    moving = (chances > 0) & (successors != states[:, None])
    sources, targets, flows = np.nonzero(moving)[0], successors[moving], chances[moving]
    anchors = _anchors(size, sources, targets)
    settled, anchored = anchors >= 0, anchors == states

    # The matrix is I − P. But h is 0 at an anchor, so that column can carry its class's rate.
    rows, columns = np.concatenate([sources, sources]), np.concatenate([sources, targets])
    entries, kept = np.concatenate([flows, -flows]), ~anchored[columns]
    rows = np.concatenate([rows[kept], states[settled]])
    columns = np.concatenate([columns[kept], anchors[settled]])
    entries = np.concatenate([entries[kept], np.ones(settled.sum())])
    solve = splu(csc_array((entries, (rows, columns)), shape=(size, size))).solve

    rates = np.where(settled, solve(rewards)[anchors], 0)
    # Any other state has the average rate of the classes in which it may end.
    rates += solve(np.bincount(sources, flows * rates[targets], size) * ~settled)
    return rates, solve(rewards - rates)


def _anchors(size: int, sources: Ints, targets: Ints) -> Ints:
    """For each state, the first state of its recurrent class, or −1 if it is transient."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    graph = csr_array((np.ones(len(sources)), (sources, targets)), shape=(size, size))
    _, classes = connected_components(graph, connection="strong")
    _, firsts = np.unique(classes, return_index=True)
    firsts[classes[sources[classes[sources] != classes[targets]]]] = -1
    # A lone class takes in the transient states too: they share its rate, however late they join.
    return np.full(size, firsts.max()) if np.sum(firsts >= 0) == 1 else firsts[classes]
