"""Combinatorial blocking bandits: play a feasible set of free arms, and wait for them to return.

>>> problem = Problem([1, 1, 0.9, 0.1], delays=[4, 4, 2, 1], family=TopK(arms=4, k=1))
>>> round(optimal_rate(problem), 9), round(solve_lp(problem).value, 9)
(0.95, 0.95)
"""

from bandit_lib.combinatorial.family import Family, Listed
from bandit_lib.combinatorial.greedy import Greedy, UCBGreedy
from bandit_lib.combinatorial.instances import complete_graph, random_problem, staircase
from bandit_lib.combinatorial.interleave import Interleave, UCBInterleave
from bandit_lib.combinatorial.matchings import Matchings
from bandit_lib.combinatorial.matroids import Graphic, Matroid, Partition, TopK, Uniform
from bandit_lib.combinatorial.problem import (
    Coverage,
    Plan,
    Policy,
    Problem,
    World,
    greedy_guarantee,
    solve_lp,
)
from bandit_lib.combinatorial.rates import (
    interleaving_rate,
    optimal_rate,
    regret_growth,
    share_of_lp,
    watch,
)

__all__ = [
    "Coverage",
    "Family",
    "Graphic",
    "Greedy",
    "Interleave",
    "Listed",
    "Matchings",
    "Matroid",
    "Partition",
    "Plan",
    "Policy",
    "Problem",
    "TopK",
    "UCBGreedy",
    "UCBInterleave",
    "Uniform",
    "World",
    "complete_graph",
    "greedy_guarantee",
    "interleaving_rate",
    "optimal_rate",
    "random_problem",
    "regret_growth",
    "share_of_lp",
    "solve_lp",
    "staircase",
    "watch",
]
