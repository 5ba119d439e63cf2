"""Recharging bandits: the longer an arm has rested, the more it pays."""

from bandit_lib.recharging.explore_then_commit import ExploreThenCommit
from bandit_lib.recharging.greedy import Greedy
from bandit_lib.recharging.interleave import RandomizeThenInterleave, guarantee, interleaving_floor
from bandit_lib.recharging.optimistic import OptimisticInterleave
from bandit_lib.recharging.problem import (
    Plan,
    Policy,
    Problem,
    World,
    from_delays,
    random_problem,
    solve_lp,
    tight_problem,
)
from bandit_lib.recharging.rates import greedy_rate, interleaving_rate, optimal_rate

__all__ = [
    "ExploreThenCommit",
    "Greedy",
    "OptimisticInterleave",
    "Plan",
    "Policy",
    "Problem",
    "RandomizeThenInterleave",
    "World",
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
