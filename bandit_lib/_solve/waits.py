"""The decision process whose state is how long each arm has waited. Three models share it."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bandit_engine import Floats, Ints
from bandit_lib._solve import mdp

#: (arm, rounds since its play), for the arms that have not yet rested in full.
Resting = frozenset[tuple[int, int]]


class Process(NamedTuple):
    """State 0 has every arm rested. A move is a set of arms to play."""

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
    mdp.limit(len(moves) * width, most_transitions, "transitions")
    played = [next_round((arm, 0) for arm in move) for move in moves]

    def successors(state: Resting) -> Iterator[Resting]:
        mdp.limit(len(chances) + len(moves) * width, most_transitions, "transitions")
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

    states, targets = mdp.explore(Resting(), successors)
    shape = len(states), len(moves), width
    by_move = (np.reshape(table, shape).swapaxes(0, 1).copy() for table in (targets, chances))
    return Process(states, *by_move)
