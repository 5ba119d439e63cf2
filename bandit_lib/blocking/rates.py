"""Long-run reward per round: exact, through the process of waits, or by simulation."""

import functools
import math

import numpy as np

from bandit_engine import Bools, Estimate, Floats, Ints, simulate
from bandit_lib._solve import mdp
from bandit_lib.blocking.problem import Policy, Problem, checked

NOT_KNOWN = "so its rate is not known. Use measured_rate."


def rate(problem: Problem, policy: Policy) -> float:
    """The exact long-run reward per round of `policy`, starting with every arm free.

    A policy opts in by defining `exact_rate(self, problem)`, or by deriving from `Scored`.

    >>> from bandit_lib.blocking import Greedy
    >>> round(rate(Problem([[0.9, 0.5], [0.6, 0.2]], [0.25, 0.75], [2, 3]), Greedy()), 9)
    0.375
    """
    checked(problem).admit(policy)
    if not policy.knows_means:
        raise TypeError(f"policy {policy} learns, {NOT_KNOWN}")
    # A rate is worked out for one rule of play, so a subclass that changes the rule loses it.
    for cls in type(policy).__mro__:
        if "exact_rate" in vars(cls):
            return float(policy.exact_rate(problem))  # type: ignore[attr-defined]
        if vars(cls).keys() & {"start", "begin", "select", "update"}:
            break
    raise TypeError(f"policy {policy} defines no exact_rate(problem) for its rule, {NOT_KNOWN}")


def scored_rate(problem: Problem, scores: Floats) -> float:
    """The rate of playing the free arm with the highest positive scores[arm, context]."""
    successors = _process(problem).successors[:, :, 0]
    # The choice depends only on which arms are free, and many states agree on that.
    free, set_of_state = _free_sets(tuple(problem.delays.tolist()))
    offers = np.where(free[:, :, None], scores[:, None, :], 0)
    best = offers.max(axis=0)
    chosen = np.concatenate([(offers == best) & (best > 0), [best <= 0]])
    policy, payoffs = chosen / chosen.sum(axis=0), _payoffs(problem)
    chances = (policy @ problem.frequencies).T
    rewards = np.sum(policy * payoffs, axis=0) @ problem.frequencies
    rates, _ = mdp.long_run(successors.T, chances[set_of_state], rewards[set_of_state])
    return float(rates[0])


def states(problem: Problem) -> float:
    """The number of states, or infinity if the problem is too large for an exact answer."""
    try:
        return len(_process(problem).states)
    except ValueError:
        return math.inf


def optimal_rate(problem: Problem) -> float:
    """The rate of the best online policy, by policy iteration. At most 5,000 states.

    >>> round(optimal_rate(Problem([[100, 50, 20, 0]], [0.1, 0.2, 0.4, 0.3], [3])), 9)
    12.5
    """
    _, successors, chances = _process(checked(problem))
    return mdp.best_rate(successors, chances, _payoffs(problem), problem.frequencies)


def _payoffs(problem: Problem) -> Floats:
    """[move, 1, context], the same in every state. The moves are the arms and, last, no arm."""
    return np.vstack([problem.means, np.zeros(problem.contexts)])[:, None, :]


def _process(problem: Problem) -> mdp.Process:
    process = _wait_process(tuple(problem.delays.tolist()))
    choices = len(process.states) * problem.means.size
    mdp.limit(choices, mdp.MOST_CHOICES, "combinations of state, context and arm")
    return process


@functools.lru_cache(maxsize=256)
def _wait_process(delays: tuple[int, ...]) -> mdp.Process:
    return mdp.process_of_waits([*([arm] for arm in range(len(delays))), []], delays)


@functools.lru_cache(maxsize=256)
def _free_sets(delays: tuple[int, ...]) -> tuple[Bools, Ints]:
    """[arm, set]: the sets of free arms that occur; and the set of each state."""
    return np.unique(_wait_process(delays).chances[:-1, :, 0] > 0, axis=1, return_inverse=True)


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
