"""Finite Markov chains and decision processes, such as that of the arms' waits, and their rates."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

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
#: (arm, rounds since its play), for the arms that have not yet rested in full.
Resting = frozenset[tuple[int, int]]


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


class Process(NamedTuple):
    """A state has the arms' waits, and in state 0 all have rested. A move is a set of arms."""

    states: list[Resting]
    #: [move, state, outcome]
    successors: Ints
    #: [move, state, outcome]. Those of a move that is forbidden are all 0.
    chances: Floats


def process_of_waits(
    moves: Sequence[Sequence[int]],
    shortest: Sequence[int],
    law: Floats | None = None,
    blocking: bool = True,
    most_transitions: float = math.inf,
) -> Process:
    """Arm i has rested in full after shortest[i] rounds, and k more with chance law[i, k].

    :param blocking: whether an arm may not be played until then.

    >>> process_of_waits([[0], []], shortest=[2]).successors[:, :, 0].tolist()
    [[1, 1], [0, 0]]
    """
    law = np.ones((len(shortest), 1)) if law is None else law
    tails = np.cumsum(law[:, ::-1], axis=1)[:, ::-1]
    # The chance that an arm returns now, given that it has not yet.
    hazards = np.divide(law, tails, out=np.ones_like(law), where=tails > 0).tolist()
    width = 2 ** int(np.sum(law[:, 1:].any(axis=1)))

    def next_round(pairs: Iterable[tuple[int, int]]) -> list[tuple[float, Resting]]:
        outcomes = [(1.0, Resting())]
        for arm, wait in pairs:
            extra = wait + 1 - shortest[arm]
            returns = hazards[arm][extra] if extra >= 0 else 0
            fates = (returns, Resting()), (1 - returns, Resting([(arm, wait + 1)]))
            outcomes = [(p * q, old | new) for p, old in outcomes for q, new in fates if q > 0]
        return outcomes

    chances: list[float] = []
    limit(len(moves) * width, most_transitions, "transitions")
    played = [next_round((arm, 0) for arm in move) for move in moves]

    def successors(state: Resting) -> Iterator[Resting]:
        limit(len(chances) + len(moves) * width, most_transitions, "transitions")
        resting, untouched = {arm for arm, _ in state}, next_round(state)
        for move, started in zip(moves, played, strict=True):
            others = untouched
            if not resting.isdisjoint(move):
                others = [] if blocking else next_round(x for x in state if x[0] not in move)
            for (p, old), (q, new) in itertools.product(others, started):
                chances.append(p * q)
                yield old | new
            # Every move needs as many outcomes, so some are added that never happen.
            for _ in range(width - len(others) * len(started)):
                chances.append(0.0)
                yield state

    states, targets = explore(Resting(), successors)
    shape = len(states), len(moves), width
    by_move = (np.reshape(table, shape).swapaxes(0, 1).copy() for table in (targets, chances))
    return Process(states, *by_move)
