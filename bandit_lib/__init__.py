"""Multi-armed bandits: problems, policies and bounds, on one compiled loop.

>>> import bandit_lib as bl
>>> problem = bl.stochastic.Bernoulli([0.9, 0.6])
>>> result = bl.simulate(problem, bl.stochastic.UCB1(), horizon=10_000, runs=1000)
>>> bool(45 < result.regret[:, -1].mean() < 49)
True
"""

from bandit_lib import blocking, combinatorial, recharging, side_observations, stochastic
from bandit_lib.choice import argmax
from bandit_lib.comparison import Comparison, compare
from bandit_lib.contract import check_policy
from bandit_lib.estimate import Estimate
from bandit_lib.model import NO_ARM
from bandit_lib.planner import plan
from bandit_lib.player import Player
from bandit_lib.result import Result
from bandit_lib.simulation import simulate
from bandit_lib.tracing import trace

__version__ = "0.2.0"
__all__ = [
    "NO_ARM",
    "Comparison",
    "Estimate",
    "Player",
    "Result",
    "argmax",
    "blocking",
    "check_policy",
    "combinatorial",
    "compare",
    "plan",
    "recharging",
    "side_observations",
    "simulate",
    "stochastic",
    "trace",
]
