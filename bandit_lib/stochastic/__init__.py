"""Stochastic bandits: each arm pays independent rewards with a fixed, unknown mean."""

from bandit_lib.stochastic.bounds import (
    hindsight_premium,
    hoeffding_bound,
    lai_robbins,
    ucb1_bound,
    ucb1_limit,
)
from bandit_lib.stochastic.custom import Problem
from bandit_lib.stochastic.divergence import kl, kl_index
from bandit_lib.stochastic.empirical import Empirical
from bandit_lib.stochastic.exp3 import Exp3
from bandit_lib.stochastic.gittins import gittins_index, two_arm_value
from bandit_lib.stochastic.imed import IMED
from bandit_lib.stochastic.problem import Bernoulli, Gaussian, Policy, Table, World
from bandit_lib.stochastic.thompson import Thompson
from bandit_lib.stochastic.ucb import KLUCB, MOSS, UCB1, UCBV, Greedy, IndexPolicy

__all__ = [
    "IMED",
    "KLUCB",
    "MOSS",
    "UCB1",
    "UCBV",
    "Bernoulli",
    "Empirical",
    "Exp3",
    "Gaussian",
    "Greedy",
    "IndexPolicy",
    "Policy",
    "Problem",
    "Table",
    "Thompson",
    "World",
    "gittins_index",
    "hindsight_premium",
    "hoeffding_bound",
    "kl",
    "kl_index",
    "lai_robbins",
    "two_arm_value",
    "ucb1_bound",
    "ucb1_limit",
]
