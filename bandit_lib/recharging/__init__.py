"""Recharging bandits: the longer an arm has rested, the more it pays."""

from bandit_lib.recharging.bounds import Plan, guarantee, interleaving_floor, solve_lp
from bandit_lib.recharging.exact import greedy_rate, interleaving_rate, optimal_rate
from bandit_lib.recharging.instances import from_delays, random_problem, tight_problem
from bandit_lib.recharging.learning import ExploreThenCommit
from bandit_lib.recharging.planning import Greedy, RandomizeThenInterleave
from bandit_lib.recharging.problem import Policy, Problem

__all__ = [
    "ExploreThenCommit",
    "Greedy",
    "Plan",
    "Policy",
    "Problem",
    "RandomizeThenInterleave",
    "from_delays",
    "greedy_rate",
    "guarantee",
    "interleaving_floor",
    "interleaving_rate",
    "optimal_rate",
    "random_problem",
    "solve_lp",
    "tight_problem",
]
