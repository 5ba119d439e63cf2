"""Which policy gets which accelerator."""

import inspect
import math
from typing import Any

import numpy as np

from bandit_lib._engine.reading import Reading, is_library, is_outside, names
from bandit_lib._engine.state import State, members
from bandit_lib._run import beta_tails, ceilings, choosers, kept, shortcuts
from bandit_lib._run.lanes import graphs, indices, kl, posteriors, ranking
from bandit_lib.stochastic import live
from bandit_lib.stochastic.empirical import Empirical
from bandit_lib.stochastic.exp3 import Exp3
from bandit_lib.stochastic.greedy import Greedy
from bandit_lib.stochastic.imed import IMED
from bandit_lib.stochastic.problem import Bernoulli, Gaussian, Policy
from bandit_lib.stochastic.thompson import Thompson
from bandit_lib.stochastic.ucb import KLUCB, MOSS, UCB1, UCBV, IndexPolicy

# Both go by the exact class, since a subclass may play by another rule.
_FOR_BOUNDED_REWARDS: dict[type, type[shortcuts.Shortcut]] = {
    UCB1: ceilings.LineCeiling,
    KLUCB: ceilings.TangentCeilings,
    Thompson: beta_tails.LeaderDrawsFirst,
    Exp3: kept.KeptWeights,
    IMED: kept.TangentFloors,
}
_LANES: dict[type, type[ranking.Lanes]] = {
    UCB1: indices.WidthLanes,
    MOSS: indices.RestingLanes,
    UCBV: indices.VarianceLanes,
    Greedy: indices.AverageLanes,
    KLUCB: kl.RootLanes,
    IMED: kl.DivergenceLanes,
}
#: The functions that have a vector instruction.
_QUICK = (math.sqrt, math.fabs, np.sqrt, np.abs, np.minimum, np.maximum)


def _shortcut(policy: Any, problem: Any) -> type[shortcuts.Shortcut] | None:
    special = _FOR_BOUNDED_REWARDS.get(type(policy))
    if special is beta_tails.LeaderDrawsFirst and min(policy.prior) < beta_tails.WEAKEST_PRIOR:
        return None
    if special and not isinstance(problem, Gaussian):
        return special
    return ceilings.Ceilings if isinstance(policy, IndexPolicy) and policy.monotone else None


def _lanes(policy: Any, problem: Any) -> type[ranking.Lanes] | None:
    if not isinstance(problem, Bernoulli | Gaussian | Empirical):
        return None
    if isinstance(problem, Gaussian) and type(policy) in (KLUCB, IMED):
        return None
    if _shortcut(policy, problem) is beta_tails.LeaderDrawsFirst:
        return posteriors.BetaLanes
    if type(policy) is Exp3 and type(problem) is Bernoulli:
        return graphs.WeightLanes
    if is_library(type(policy)) or not isinstance(policy, IndexPolicy):
        return _LANES.get(type(policy))
    tables: Any = [
        getattr(policy, name, None) for name in ("pulls", "totals", "averages", "scores")
    ]
    as_made = all(getattr(x, "shape", 0) == (problem.arms,) and x.dtype == float for x in tables)
    if not (as_made and not policy.pulls.any() and (code := _formula(policy))):
        return None
    index = policy.index.__code__
    if index.co_argcount == 4 and (index.co_varnames[3],) not in names(index).locals:
        return None if index.co_cellvars else indices.RestingLanes
    # Ceilings spare most of a slow index's work, which lanes would do for every arm.
    called = [x for x, _ in code.found if callable(x) and is_outside(x)]
    is_slow = any(x not in _QUICK for x in called) or _has_step(code, "JUMP_BACKWARD")
    return None if policy.monotone and is_slow else indices.IndexLanes


def _formula(policy: IndexPolicy) -> Reading | None:
    """The code of a reader's index, if that is all the policy, and it needs nothing of the run."""
    found = members(policy)
    inherited = all(
        found[name] is getattr(IndexPolicy, name)
        for name, method in inspect.getmembers(IndexPolicy, inspect.isfunction)
        if name[:2] != "__" and name not in ("start", "index")
    )
    if not inherited or is_library(found["index"]) or policy.diagnostic_names:
        return None
    code, done = Reading(), set[str]()
    while wanted := ({"index"} | code.attributes) & found.keys() - done:
        for member in map(found.get, wanted):
            if isinstance(member, np.ndarray | State) or (
                hasattr(member, "__get__") and not inspect.isfunction(member)
            ):
                return None
            code.add(member)
        done |= wanted
    plain = inspect.isfunction(found["index"]) and "index" not in vars(policy)
    return code if plain and not _has_step(code, "STORE_ATTR") else None


def _has_step(code: Reading, kind: str) -> bool:
    return any(names(function.__code__).has_step(kind) for function in code.functions)


shortcuts.CHOOSERS[Policy], ranking.CHOOSERS[Policy] = _shortcut, _lanes
choosers.BY_SELECT.update(live.BY_SELECT)
