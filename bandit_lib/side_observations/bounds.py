"""Lower bounds on regret: a linear program, and the convex program that sharpens it."""

from dataclasses import dataclass

import numpy as np

from bandit_engine import Floats, Simplex
from bandit_lib._solve.lp import ACCURACY, maximise, products
from bandit_lib.side_observations.problem import Problem, checked


@dataclass(frozen=True, eq=False)
class LowerBound:
    """The cheapest way to tell every arm from the best."""

    #: No consistent policy keeps its regret under this multiple of ln T.
    value: float
    #: c: play arm i about c[i] ln T times.
    plays: Floats


def information_needed(gaps: Floats) -> Floats:
    """2 / gap² for each arm, per unit of ln t. A best arm takes the least positive gap."""
    least = np.inf
    for gap in gaps:
        if gap > 0:
            least = min(least, gap)
    needed = np.empty(gaps.size)
    for j in range(gaps.size):
        needed[j] = 2 / max(gaps[j], least) ** 2
    return needed


def lower_bound(problem: Problem) -> LowerBound:
    """Minimise Σ c·Δ over the plays c that gather the information needed on every arm."""
    return _lower_bound(checked(problem).gaps, problem.weights)


@np.errstate(over="raise", divide="raise", invalid="raise")
def _lower_bound(gaps: Floats, weights: Floats) -> LowerBound:
    plays = np.zeros(gaps.size)
    if not gaps.any():
        return LowerBound(0.0, plays)
    needed = information_needed(gaps)
    # What a best arm sees is free, however noisy. Pay for the rest, then add the fewest
    # free plays that complete the plan.
    best = gaps == 0
    free = weights[best].any(axis=0)
    for arms, targets, costs in ((~best, ~free, gaps), (best, free, np.ones(gaps.size))):
        missing = needed - plays @ weights
        targets = targets & (missing > ACCURACY * needed)
        if targets.any():
            seen = weights[np.ix_(arms, targets)]
            plays[arms] = _cover(costs[arms] / costs.max(), seen, missing[targets])
    return LowerBound(float(plays @ gaps), plays)


def _cover(costs: Floats, seen: Floats, needed: Floats) -> Floats:
    """The cheapest c with c @ seen ≥ needed."""
    # Rows and costs are scaled to about 1, since the solver's tolerances are absolute.
    demand, seen = needed / seen.max(axis=0), seen / seen.max(axis=0)
    unit, value = demand.min(), seen / costs[:, None]
    # No optimum costs more than leaving each target to the arm that sees it most cheaply.
    budget = np.sum(demand / unit / value.max(axis=0))
    c, _ = maximise(-costs, [products(-seen.T, at_most=-demand / unit)], most=budget / costs)
    plays = np.maximum(c, 0) * unit
    # A target can be too cheap for the solver to notice.
    for target, arm in enumerate(value.argmax(axis=0)):
        if (short := demand[target] - plays @ seen[:, target]) > ACCURACY * demand[target]:
            plays[arm] += short / seen[arm, target]
    return plays


@np.errstate(over="raise", divide="raise", invalid="raise")
def exact_lower_bound(problem: Problem) -> LowerBound:
    """Minimise Σ c·Δ with 1/I_best + 1/I_j ≤ Δ_j²/2 for each worse arm j, where I = c @ weights.

    The bound is of the kind due to Graves and Lai (1997). It lies between `lower_bound`'s L
    and 2L, and is L if the best arm sees itself. That arm's plays are free, so they are infinite
    if it sees anything. The value is good to five digits or more. Tied best arms are refused.

    >>> only_the_last_sees = [[np.inf] * 3, [np.inf] * 3, [1, 1, 1]]
    >>> round(exact_lower_bound(Problem([1, 0.5, 0], only_the_last_sees)).value, 4)
    16.0
    """
    gaps, weights = checked(problem).gaps, problem.weights
    worse, best = gaps > 0, gaps.argmin()
    if worse.sum() < gaps.size - 1:
        raise ValueError("problem has tied best arms, but the exact bound needs a single best arm")
    paid, plays = weights[best] == 0, np.zeros(gaps.size)
    plays[best] = 0 if paid.all() else np.inf
    if not paid.any():
        return LowerBound(0.0, plays)
    # Cutting planes, from the LP on. Each LP costs at most the optimum, and its plan, scaled
    # to meet every constraint, at least the optimum. So the scale bounds the error.
    weights, needed = weights[worse], information_needed(gaps)
    seen, demand, variances = weights[:, paid], needed[paid], np.zeros(gaps.size)
    for _ in range(200):
        c = _cover(gaps[worse] / gaps.max(), seen, demand)
        variances[paid] = 1 / (c @ weights[:, paid])
        scales = (variances[best] + variances) * needed * worse
        missed = scales > 1 + 1e-6
        if not missed.any():
            plays[worse] = c * scales.max()
            return LowerBound(float(plays[worse] @ gaps[worse]), plays)
        # The hardest means to rule out split the gap in proportion to the two variances.
        split = variances[best] / (variances[best] + variances[missed])
        cuts = split**2 * weights[:, [best]] + (1 - split) ** 2 * weights[:, missed]
        seen, demand = np.hstack([seen, cuts]), np.append(demand, needed[missed])
    raise ArithmeticError("problem's exact bound did not converge in 200 linear programs")


def cheapest_plays(gaps: Floats, weights: Floats, best: int, program: Simplex) -> Floats:
    """The plays of `lower_bound`, fast enough for the loop. `best` is the only best arm."""
    arms = gaps.size
    needed = information_needed(gaps)
    # The dual program starts feasible, and its multipliers are the plays. Scaled as above.
    rows = np.zeros((arms + 3, arms))  # One allocation costs as much as a small program.
    demand, costs, plays, seen = rows[0], rows[1], rows[2], rows[3:]
    unit, widest = np.inf, gaps.max()
    for j in range(arms):
        costs[j] = gaps[j] / widest
        if weights[best, j] == 0:
            sharpest = weights[:, j].max()
            demand[j] = needed[j] / sharpest
            unit = min(unit, demand[j])
            for i in range(arms):
                seen[i, j] = weights[i, j] / sharpest
    if unit < np.inf:
        for j in range(arms):
            demand[j] /= unit
        program.restart(seen, costs)
        program.maximise(demand)
        for i in range(arms):
            plays[i] = program.price(i) * unit if i != best else 0.0
    for j in range(arms):
        if weights[best, j] > 0:
            missing = needed[j]
            for i in range(arms):
                missing -= plays[i] * weights[i, j]
            plays[best] += max(missing, 0) / weights[best, j]
    return plays
