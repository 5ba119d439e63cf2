"""Contextual blocking bandits: see a context, play a free arm, and wait for it to come back."""

from bandit_lib.blocking import hardness, one_arm
from bandit_lib.blocking.clairvoyant import clairvoyant_curve, clairvoyant_rate, clairvoyant_reward
from bandit_lib.blocking.empirical import Empirical
from bandit_lib.blocking.greedy import Greedy, Scored, UCBGreedy
from bandit_lib.blocking.online_lp import online_bound
from bandit_lib.blocking.prices import Priced, UCBPriced, best_prices, rounding_prices
from bandit_lib.blocking.problem import (
    Plan,
    Policy,
    Problem,
    World,
    guarantee,
    random_problem,
    solve_lp,
)
from bandit_lib.blocking.rates import measured_rate, optimal_rate, rate
from bandit_lib.blocking.rounding import FICBB, Rounding, rounding_rate
from bandit_lib.blocking.ucb_cbb import UCBCBB

__all__ = [
    "FICBB",
    "UCBCBB",
    "Empirical",
    "Greedy",
    "Plan",
    "Policy",
    "Priced",
    "Problem",
    "Rounding",
    "Scored",
    "UCBGreedy",
    "UCBPriced",
    "World",
    "best_prices",
    "clairvoyant_curve",
    "clairvoyant_rate",
    "clairvoyant_reward",
    "guarantee",
    "hardness",
    "measured_rate",
    "one_arm",
    "online_bound",
    "optimal_rate",
    "random_problem",
    "rate",
    "rounding_prices",
    "rounding_rate",
    "solve_lp",
]
