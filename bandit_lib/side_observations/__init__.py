"""Side observations: playing one arm also shows something of the others."""

from bandit_lib.side_observations.baselines import UCB, Thompson
from bandit_lib.side_observations.bounds import LowerBound, lower_bound
from bandit_lib.side_observations.lp_exploration import LPExploration
from bandit_lib.side_observations.problem import Policy, Problem

__all__ = ["UCB", "LPExploration", "LowerBound", "Policy", "Problem", "Thompson", "lower_bound"]
