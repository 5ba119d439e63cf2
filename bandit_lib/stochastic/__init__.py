"""Stochastic bandits: each arm pays independent rewards with a fixed, unknown mean."""

from bandit_lib.stochastic.bounds import ucb1_bound, ucb1_limit
from bandit_lib.stochastic.exp3 import Exp3
from bandit_lib.stochastic.greedy import Greedy
from bandit_lib.stochastic.problem import Bernoulli, Policy
from bandit_lib.stochastic.table import Table
from bandit_lib.stochastic.ucb1 import UCB1

__all__ = ["UCB1", "Bernoulli", "Exp3", "Greedy", "Policy", "Table", "ucb1_bound", "ucb1_limit"]
