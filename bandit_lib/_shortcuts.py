"""Which policy gets which accelerator."""

from typing import Any

from bandit_engine.running import choosers
from bandit_engine.shortcuts import beta_tails, ceilings
from bandit_engine.shortcuts import caches as kept
from bandit_engine.shortcuts import shortcut as shortcuts
from bandit_lib.stochastic import live
from bandit_lib.stochastic.exp3 import Exp3
from bandit_lib.stochastic.imed import IMED
from bandit_lib.stochastic.problem import Gaussian, Policy
from bandit_lib.stochastic.thompson import Thompson
from bandit_lib.stochastic.ucb import KLUCB, UCB1, IndexPolicy

# Both go by the exact class, since a subclass may play by another rule.
_FOR_BOUNDED_REWARDS: dict[type, type[shortcuts.Shortcut]] = {
    UCB1: ceilings.LineCeiling,
    KLUCB: ceilings.TangentCeilings,
    Thompson: beta_tails.LeaderDrawsFirst,
    Exp3: kept.KeptWeights,
    IMED: kept.TangentFloors,
}


def _shortcut(policy: Any, problem: Any) -> type[shortcuts.Shortcut] | None:
    special = _FOR_BOUNDED_REWARDS.get(type(policy))
    if special is beta_tails.LeaderDrawsFirst and min(policy.prior) < beta_tails.WEAKEST_PRIOR:
        return None
    if special and not isinstance(problem, Gaussian):
        return special
    return ceilings.Ceilings if isinstance(policy, IndexPolicy) and policy.monotone else None


from bandit_engine.shortcuts import gaussian_leaps
from bandit_lib import side_observations as side

shortcuts.CHOOSERS[Policy] = _shortcut
choosers.BY_SELECT.update(live.BY_SELECT)
_LEAPS = {side.UCB: gaussian_leaps.IndexLeaps, side.LPExploration: gaussian_leaps.EvidenceLeaps}
shortcuts.CHOOSERS[side.Policy] = lambda policy, _: _LEAPS.get(type(policy))
