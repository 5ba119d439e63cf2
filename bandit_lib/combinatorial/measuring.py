"""What the chapters measure: a schedule, a share of the LP, and the growth of regret."""

import numpy as np

from bandit_lib.checks import Bools, Floats, Ints
from bandit_lib.combinatorial.bounds import checked
from bandit_lib.combinatorial.problem import Policy, Problem
from bandit_lib.estimate import Estimate
from bandit_lib.simulation import simulate
from bandit_lib.tracing import trace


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
    early, late = np.diff([np.interp(marks, np.log(times), run) for run in regret]).T
    ratio = late.mean() / early.mean()
    # Both means come from the same runs, so the error is that of the ratio's linear part.
    return Estimate.of(ratio + (late - ratio * early) / early.mean())
