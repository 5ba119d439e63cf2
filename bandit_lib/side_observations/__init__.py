"""Side observations: playing one arm also shows something of the others."""

from bandit_lib.side_observations.bounds import LowerBound, lower_bound
from bandit_lib.side_observations.lp_exploration import LPExploration
from bandit_lib.side_observations.problem import Policy, Problem
from bandit_lib.side_observations.ucb import UCB

__all__ = ["UCB", "LPExploration", "LowerBound", "Policy", "Problem", "lower_bound"]
