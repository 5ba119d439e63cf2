"""Side observations: playing one arm also shows something of the others."""

from bandit_lib.side_observations.bounds import LowerBound, exact_lower_bound, lower_bound
from bandit_lib.side_observations.graph import (
    GraphPolicy,
    GraphProblem,
    GraphWorld,
    independence_number,
)
from bandit_lib.side_observations.graph_policies import UCBN, Exp3SET, UCBMaxN
from bandit_lib.side_observations.lp_exploration import LPExploration
from bandit_lib.side_observations.problem import Policy, Problem, World
from bandit_lib.side_observations.ucb_and_thompson import UCB, Thompson

__all__ = [
    "UCB",
    "UCBN",
    "Exp3SET",
    "GraphPolicy",
    "GraphProblem",
    "GraphWorld",
    "LPExploration",
    "LowerBound",
    "Policy",
    "Problem",
    "Thompson",
    "UCBMaxN",
    "World",
    "exact_lower_bound",
    "independence_number",
    "lower_bound",
]
