"""Long-run reward per round: exact on small problems, or by simulation."""

import copy
import itertools

import numpy as np

from bandit_engine import Bools, Estimate, Floats, Ints, simulate, trace
from bandit_lib._solve import mdp
from bandit_lib.combinatorial.family import Family
from bandit_lib.combinatorial.problem import Policy, Problem, checked

MOST_ARMS, MOST_SETS = 32, 2_000
#: The limit on states × feasible sets × ways in which the arms with random delays can return.
MOST_TRANSITIONS = 300_000
#: Interleaving's rate is a sum over every set of candidates.
MOST_INTERLEAVED_ARMS = 16


def interleaving_rate(problem: Problem) -> float:
    """What `Interleave` earns in any one round, as a mean over its offsets. At most 16 arms."""
    mdp.limit(checked(problem).arms, MOST_INTERLEAVED_ARMS, "arms")
    chance, rng = 1 / problem.fixed_delays, np.random.default_rng(0)  # Tied sets earn the same.
    sets = np.array(list(itertools.product([False, True], repeat=problem.arms)))
    chances = np.where(sets, chance, 1 - chance).prod(axis=1)
    offers = problem.means * sets[chances > 0]
    family = copy.deepcopy(problem.family)
    earned = [problem.worth(family.heaviest_set(offer, rng)) for offer in offers]
    return float(chances[chances > 0] @ earned)


def optimal_rate(problem: Problem) -> float:
    """The rate of the best policy that knows the means, but not the delays still running.

    It takes at most 32 arms, 2,000 feasible sets, 5,000 states and 300,000 transitions.
    """
    mdp.limit(checked(problem).arms, MOST_ARMS, "arms")
    sets = _feasible_sets(copy.deepcopy(problem.family))
    shortest, law = problem.delay_law
    process = mdp.process_of_waits(sets, shortest.tolist(), law, most_transitions=MOST_TRANSITIONS)
    worths = np.array([problem.worth(_marked(arms, problem.arms)) for arms in sets])
    return mdp.best_rate(process.successors, process.chances, worths[:, None, None], np.ones(1))


def _feasible_sets(family: Family) -> list[list[int]]:
    sets: list[list[int]] = [[]]
    for members in sets:
        for arm in range(max(members, default=-1) + 1, family.arms):
            if family.allows(_marked([*members, arm], family.arms)):
                sets.append([*members, arm])
        mdp.limit(len(sets), MOST_SETS, "feasible sets")
    return sets


def _marked(members: list[int], arms: int) -> Bools:
    return np.bincount(members, minlength=arms) > 0


def watch(problem: Problem, policy: Policy, horizon: int, seed: int = 0) -> tuple[Bools, Bools]:
    """[round − 1, arm]: what one short run played, and what it found blocked."""
    rounds = trace(checked(problem), policy, horizon, seed)
    played = [np.isin(range(problem.arms), arms) for arms in rounds["played"]]
    return np.array(played), ~np.stack(rounds["free"])


def share_of_lp(
    problem: Problem, policy: Policy, horizon: int, runs: int = 100, seed: int = 0
) -> Estimate:
    """Simulated reward over horizon × LP. All arms start free, so a short run can pass 1."""
    if checked(problem).plan.value == 0:
        raise ValueError("problem can earn nothing, so a share of its LP has no meaning")
    result = simulate(problem, policy, horizon, runs, seed, times=[horizon])
    return Estimate.of(result.reward[:, -1]) / (horizon * problem.plan.value)


@np.errstate(divide="ignore", invalid="ignore")
def regret_growth(times: Ints, regret: Floats) -> Estimate:
    """The regret added from round T/10 to T, over that added from T/100 to T/10.

    It is 1 for regret that grows like ln T, 3.16 for √T and 10 for T. `regret` is
    [run, checkpoint], and is interpolated in ln t between the checkpoints `times`. It is NaN if
    they do not reach back to T/100.
    """
    marks = np.log(times[-1] / np.array([100, 10, 1]))
    early, late = np.diff([np.interp(marks, np.log(times), run, np.nan) for run in regret]).T
    ratio = late.mean() / early.mean()
    # Both means come from the same runs, so the error is that of the ratio's linear part.
    return Estimate.of(ratio + (late - ratio * early) / early.mean())
