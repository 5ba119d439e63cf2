"""Exact rates on small problems, through the process whose state is each arm's wait."""

import functools
import itertools

import numpy as np

from bandit_engine import Floats
from bandit_lib._solve import mdp
from bandit_lib.recharging.problem import ROUNDING_ERROR, Problem, checked

#: The most sets of arms that a round may offer: enough for 8 arms and any number of plays.
MOST_SETS = 256

Numbers = tuple[int, ...]
#: Each arm's (period, rounds until it is a candidate), and each arm's wait.
Schedule = tuple[tuple[tuple[int, int], ...], Numbers]


def optimal_rate(problem: Problem) -> float:
    """The rate of the best schedule. At most 5,000 states, and 256 sets of arms to choose from.

    >>> round(optimal_rate(Problem([[0.1, 0.9, 0.9], [0, 0.1, 1], [0.3, 0.3, 0.3]])), 9)
    0.775
    """
    sets, full = _sets(problem), _full_waits(problem)
    process = mdp.process_of_waits(sets, full, blocking=False)
    rested = [[dict(state).get(*pair) for pair in enumerate(full)] for state in process.states]
    offers = problem.payoffs[np.arange(problem.arms), np.array(rested) - 1]
    payoffs = np.array([offers[:, list(played)].sum(axis=1) for played in sets])
    return mdp.best_rate(process.successors, process.chances, payoffs[:, :, None], np.ones(1))


def greedy_rate(problem: Problem) -> float:
    """The exact rate of `Greedy`, which is interleaving with every period 1."""
    return _scheduled_rate(problem, np.ones((checked(problem).arms, 1)))


def interleaving_rate(problem: Problem) -> float:
    """The exact rate of `RandomizeThenInterleave`: the mean over its periods, offsets and ties.

    >>> round(27 * interleaving_rate(Problem([[0, 0, 1]] * 3)), 9)
    19.0
    """
    return _scheduled_rate(problem, checked(problem).plan.chances)


def _scheduled_rate(problem: Problem, chances: Floats) -> float:
    """The rate of playing the best candidates, if periods have chances[arm, period − 1]."""
    full, draws = _full_waits(problem), [_draws(row) for row in chances]

    @functools.cache
    def outcomes(state: Schedule) -> list[tuple[float, float, Schedule]]:
        """(chance, reward, next state). The first steps draw each arm's period and offset."""
        clocks, waits = state
        if len(clocks) < problem.arms:
            return [(chance, 0, ((*clocks, new), waits)) for new, chance in draws[len(clocks)]]
        due = [arm for arm, (period, left) in enumerate(clocks) if period and not left]
        offers = {arm: problem.payoffs[arm, waits[arm] - 1] for arm in due}
        ticked = tuple((period, (left - 1) % (period or 1)) for period, left in clocks)
        best = _best_sets(offers, problem.plays)
        reward = sum(offers[arm] for arm in best[0])
        rested = [min(wait + 1, most) for wait, most in zip(waits, full, strict=True)]
        later = [tuple(1 if arm in one else w for arm, w in enumerate(rested)) for one in best]
        return [(1 / len(best), reward, (ticked, after)) for after in later]

    # Every state needs the same number of moves, so some are added that never happen.
    width = max(len(_sets(problem)), *map(len, draws))

    def padded(state: Schedule) -> list[tuple[float, float, Schedule]]:
        return outcomes(state) + [(0, 0, state)] * (width - len(outcomes(state)))

    start: Schedule = ((), full)
    states, successors = mdp.explore(start, lambda state: [move[2] for move in padded(state)])
    odds = np.array([[move[0] for move in padded(state)] for state in states])
    rewards = np.array([outcomes(state)[0][1] for state in states], dtype=float)
    return float(mdp.long_run(successors, odds, rewards)[0][0])


def _draws(chances: Floats) -> list[tuple[tuple[int, int], float]]:
    """One arm's ((period, offset), chance). Period 0 drops it."""
    draws = [((0, 0), 1 - chances.sum())] if chances.sum() < 1 - ROUNDING_ERROR else []
    for period in (np.flatnonzero(chances) + 1).tolist():
        draws += [((period, offset), chances[period - 1] / period) for offset in range(period)]
    return draws


def _best_sets(offers: dict[int, float], plays: int) -> list[Numbers]:
    """Every way to take the highest positive offers."""
    ranked = sorted((offer for offer in offers.values() if offer > 0), reverse=True)[:plays]
    if not ranked:
        return [()]
    sure = tuple(arm for arm, offer in offers.items() if offer > ranked[-1])
    tied = [arm for arm, offer in offers.items() if offer == ranked[-1]]
    return [sure + rest for rest in itertools.combinations(tied, len(ranked) - len(sure))]


def _full_waits(problem: Problem) -> Numbers:
    """The wait at which each arm is fully charged. Longer ones need no state of their own."""
    return tuple((problem.payoffs.argmax(axis=1) + 1).tolist())


def _sets(problem: Problem) -> list[Numbers]:
    """The sets of arms that may be played in a round. Refuses a problem that has too many."""
    arms, sizes = range(checked(problem).arms), range(problem.plays + 1)
    every = (played for size in sizes for played in itertools.combinations(arms, size))
    sets = list(itertools.islice(every, MOST_SETS + 1))
    mdp.limit(len(sets), MOST_SETS, "sets of arms in a round")
    return sets
