"""Finite Markov chains and decision processes: the states, and what they earn in the long run."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

import numpy as np

from bandit_engine import Floats, Ints

Node = TypeVar("Node", bound=Hashable)

#: The most states that an exact calculation takes on. Five arms of delay 7 have 4,051.
MOST_STATES = 5_000
#: The limit on states × contexts × arms, which keeps the tables to a few hundred megabytes.
MOST_CHOICES = 10**7
#: The limit on states for `_by_elimination`, which takes cubic time.
MOST_ELIMINATED = 1_500
#: Policy iteration ignores an improvement under this share of the rate, as rounding error.
TOLERANCE = 1e-11
MOST_IMPROVEMENTS, MOST_VALUE_ITERATIONS = 200, 2_000


def limit(count: int, most: float, things: str) -> None:
    if count > most:
        raise ValueError(
            f"problem has more than {most:,} {things}, too many for an exact answer. "
            "Estimate it by simulation, or bound it by solve_lp."
        )


def explore(start: Node, moves: Callable[[Node], Iterable[Node]]) -> tuple[list[Node], Ints]:
    """The states reachable from `start`, which comes first, and successors[state, move]."""
    states, numbers, successors = [start], {start: 0}, []
    for state in states:
        for successor in moves(state):
            if successor not in numbers:
                limit(len(states) + 1, MOST_STATES, "states")
                numbers[successor] = len(states)
                states.append(successor)
            successors.append(numbers[successor])
    return states, np.reshape(successors, (len(states), -1))


def best_rate(successors: Ints, chances: Floats, payoffs: Floats, frequencies: Floats) -> float:
    """The best rate from state 0, by policy iteration.

    Each round brings a context, with the given frequencies. A move then earns
    payoffs[move, state, context], and leads to successors[move, state, outcome] with probability
    chances[move, state, outcome]. The chances of a forbidden move are all 0.
    """
    allowed, moves = chances.max(axis=2) > 0, np.arange(len(chances))[:, None, None]
    payoffs = np.where(allowed[:, :, None], payoffs, -np.inf)

    def ahead(values: Floats) -> Floats:
        return np.sum(chances * values[successors], axis=2)

    # Rounds of damped value iteration cost far less than exact steps, and save most of them.
    values = np.zeros(allowed.shape[1])
    for _ in range(30):
        worth = payoffs + ahead(values)[:, :, None]
        values += 0.7 * (worth.max(axis=0) @ frequencies - values)
    choices = worth.argmax(axis=0)

    for _ in range(MOST_IMPROVEMENTS):
        policy = moves == choices
        rewards = np.sum(np.where(policy, payoffs, 0), axis=0) @ frequencies
        taken = (policy @ frequencies)[:, :, None] * chances
        rates, values = long_run(np.hstack([*successors]), np.hstack([*taken]), rewards)
        slack = TOLERANCE * rates.max()
        # A policy may have several recurrent classes. Heading for a better one comes first.
        prospects = np.where(allowed, ahead(rates), -np.inf)
        promising = prospects >= prospects.max(axis=0) - slack
        worth = payoffs + np.where(promising, ahead(values), -np.inf)[:, :, None]
        current = np.take_along_axis(worth, choices[None], axis=0)[0]
        better = worth.max(axis=0) > current + slack + 1e-14 * np.abs(values).max()
        if not better.any():
            return float(rates[0])
        choices = np.where(better, worth.argmax(axis=0), choices)
    # A rare context can leave the steps to circle on rounding error. But whatever the values, no
    # policy earns more than the most that a round adds to one, and that may prove the rate best.
    values = np.zeros(allowed.shape[1])
    for _ in range(MOST_VALUE_ITERATIONS):
        added = (payoffs + ahead(values)[:, :, None]).max(axis=0) @ frequencies - values
        if added.max() <= rates[0] * (1 + 1e-9):
            return float(rates[0])
        values += 0.7 * (added - added[0])
    raise ArithmeticError("problem has chances too far apart in size for an exact answer")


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

    # The matrix is I − P. But h is fixed at 0 in one state of each recurrent class, its anchor,
    # so that column can carry the class's rate.
    rows, columns = np.concatenate([sources, sources]), np.concatenate([sources, targets])
    entries, unanchored = np.concatenate([flows, -flows]), ~anchored[columns]
    rows = np.concatenate([rows[unanchored], states[settled]])
    columns = np.concatenate([columns[unanchored], anchors[settled]])
    entries = np.concatenate([entries[unanchored], np.ones(settled.sum())])

    try:
        factors = splu(csc_array((entries, (rows, columns)), shape=(size, size)))
    except RuntimeError:  # Rounding has made it singular.
        return _by_elimination(successors, chances, rewards)
    solve = factors.solve

    rates = np.where(settled, solve(rewards)[anchors], 0)
    # Any other state has the average rate of the classes in which it may end.
    rates += solve(np.bincount(sources, flows * rates[targets], size) * ~settled)
    values = solve(rewards - rates)
    if flows.min(initial=1) < 1e-3 and abs(factors.U.diagonal()).min() < 1e-7:
        # So small a pivot has lost most of its digits.
        rates, _ = _by_elimination(successors, chances, rewards)
    return rates, values


def _by_elimination(successors: Ints, chances: Floats, rewards: Floats) -> tuple[Floats, Floats]:
    """`long_run` for a nearly decomposable chain, whose tiny chances subtraction would lose.

    Each state in turn is bypassed, which only adds and multiplies chances. It is slow.
    """
    if (size := len(rewards)) > MOST_ELIMINATED:
        raise ArithmeticError("problem has chances too far apart in size for an exact answer")
    onward, visits, bypassed = np.zeros((size, size)), np.eye(size), np.zeros(size, dtype=bool)
    np.add.at(onward, (np.arange(size)[:, None], successors), chances)
    for k in range(size):
        onward[k, bypassed] = onward[k, k] = 0
        # A state that leads nowhere else is the last of its recurrent class, and stays.
        if leaving := onward[k].sum():
            onward[k], visits[k], bypassed[k] = onward[k] / leaving, visits[k] / leaving, True
            into = k + 1 + np.flatnonzero(onward[k + 1 :, k])
            visits[into] += np.outer(onward[into, k], visits[k])
            onward[into] += np.outer(onward[into, k], onward[k])

    def unwound(amounts: Floats) -> Floats:
        for k in np.flatnonzero(bypassed)[::-1]:
            amounts[k] += onward[k] @ amounts
        return amounts

    rates = unwound(visits @ rewards / visits.sum(axis=1) * ~bypassed)
    return rates, unwound(visits @ (rewards - rates) * bypassed)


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
