"""Long-run reward per round: exact, through the process of waits, or by simulation."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from bandit_lib._parts.checks import Bools, Floats, Ints
from bandit_lib._run.estimate import Estimate
from bandit_lib._run.simulate import simulate
from bandit_lib._solve import mdp
from bandit_lib.blocking.problem import Policy, Problem, checked

#: The limit on states × contexts × arms, which keeps the tables to a few hundred megabytes.
MOST_CHOICES = 10**7

#: (arm, rounds until it is free), for the arms that are blocked.
Blocked = frozenset[tuple[int, int]]


def rate(problem: Problem, policy: Policy) -> float:
    """The exact long-run reward per round of `policy`, starting with every arm free.

    A policy opts in by defining `exact_rate(self, problem)`, or by deriving from `Scored`.

    >>> from bandit_lib.blocking import Greedy
    >>> round(rate(Problem([[0.9, 0.5], [0.6, 0.2]], [0.25, 0.75], [2, 3]), Greedy()), 9)
    0.375
    """
    checked(problem).admit(policy)
    # A rate is worked out for one rule of play, so a subclass that changes the rule loses it.
    for cls in type(policy).__mro__ if policy.knows_means else ():
        if "exact_rate" in vars(cls):
            return float(policy.exact_rate(problem))  # type: ignore[attr-defined]
        if vars(cls).keys() & {"start", "begin", "select", "update"}:
            break
    reason = "defines no exact_rate(problem) for its rule" if policy.knows_means else "learns"
    raise TypeError(f"policy {policy} {reason}, so its rate is not known. Use measured_rate.")


def scored_rate(problem: Problem, scores: Floats) -> float:
    """The rate of playing the free arm with the highest positive scores[arm, context]."""
    successors, _ = _process(problem)
    # The choice depends only on which arms are free, and many states agree on that.
    free, set_of_state = _free_sets(tuple(problem.delays.tolist()))
    offers = np.where(free[:, :, None], scores[:, None, :], 0)
    best = offers.max(axis=0)
    chosen = np.concatenate([(offers == best) & (best > 0), [best <= 0]])
    policy, payoffs = chosen / chosen.sum(axis=0), _payoffs(problem)[:, None, :]
    chances = (policy @ problem.frequencies).T
    rewards = np.sum(policy * payoffs, axis=0) @ problem.frequencies
    rates, _ = mdp.long_run(successors.T, chances[set_of_state], rewards[set_of_state])
    return float(rates[0])


def states(problem: Problem) -> float:
    """The number of states, or infinity if the problem is too large for an exact answer."""
    try:
        return _process(problem)[0].shape[1]
    except ValueError:
        return math.inf


def optimal_rate(problem: Problem) -> float:
    """The rate of the best online policy, by policy iteration. At most 5,000 states.

    >>> round(optimal_rate(Problem([[100, 50, 20, 0]], [0.1, 0.2, 0.4, 0.3], [3])), 9)
    12.5
    """
    successors, allowed = _process(checked(problem))
    payoffs = np.where(allowed[:, :, None], _payoffs(problem)[:, None, :], -np.inf)
    return mdp.best_rate(successors, payoffs, problem.frequencies)


def _payoffs(problem: Problem) -> Floats:
    """[move, context]. The moves are the arms and, last, playing none."""
    return np.vstack([problem.means, np.zeros(problem.contexts)])


def _process(problem: Problem) -> tuple[Ints, Bools]:
    """[move, state]: the next state, and whether the move is allowed. State 0 has all arms free."""
    successors, allowed = _wait_graph(tuple(problem.delays.tolist()))
    if allowed.shape[1] * problem.means.size > MOST_CHOICES:
        raise ValueError(
            f"problem has more than {MOST_CHOICES:,} combinations of state, context and arm, too "
            "many for an exact answer. Estimate it by simulation instead."
        )
    return successors, allowed


@functools.lru_cache(maxsize=256)
def _wait_graph(delays: tuple[int, ...]) -> tuple[Ints, Bools]:
    def moves(waits: Blocked) -> Iterator[Blocked]:
        blocked = dict(waits)
        later = frozenset((arm, wait - 1) for arm, wait in waits if wait > 1)
        for arm, delay in enumerate(delays):
            yield later if arm in blocked or delay == 1 else later | {(arm, delay - 1)}
        yield later

    states, successors = mdp.explore(Blocked(), moves)
    allowed = np.ones((len(delays) + 1, len(states)), dtype=bool)
    for state, waits in enumerate(states):
        for arm, _ in waits:
            allowed[arm, state] = False
    return np.ascontiguousarray(successors.T), allowed


@functools.lru_cache(maxsize=256)
def _free_sets(delays: tuple[int, ...]) -> tuple[Bools, Ints]:
    """[arm, set]: the sets of free arms that occur; and the set of each state."""
    return np.unique(_wait_graph(delays)[1][:-1], axis=1, return_inverse=True)


def measured_rate(
    problem: Problem,
    policy: Policy,
    horizon: int,
    runs: int = 100,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Estimate:
    """Simulated reward per round.

    A run starts with every arm free, so the interval allows for a head start of d − 1 rounds at
    the LP's rate. That is a proved bound for rounding and for one arm, and otherwise a guide.
    """
    result = simulate(checked(problem), policy, horizon, runs, seed, n_jobs, times=[horizon])
    head_start = (problem.delays.max() - 1) * problem.plan.value
    return Estimate.of(result.reward[:, -1], bias=head_start) / horizon
