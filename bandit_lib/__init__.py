"""Multi-armed bandits: problems, policies and bounds, on one compiled loop.

>>> import bandit_lib as bl
>>> problem = bl.stochastic.Bernoulli([0.9, 0.6])
>>> result = bl.simulate(problem, bl.stochastic.UCB1(), horizon=10_000, runs=1000)
>>> bool(45 < result.regret[:, -1].mean() < 49)
True
"""

import importlib
from typing import TYPE_CHECKING, Any

from bandit_engine import (
    NO_ARM,
    Comparison,
    Estimate,
    Player,
    Policy,
    Result,
    Variant,
    World,
    argmax,
    check_policy,
    compare,
    load,
    simulate,
    sweep,
    trace,
)
from bandit_engine import __version__ as __version__
from bandit_lib import (
    _live,  # noqa: F401  # These two fill in the engine's tables.
    _shortcuts,  # noqa: F401
    blocking,
    combinatorial,
    recharging,
    side_observations,
    stochastic,
)
from bandit_lib.stochastic.custom import check_problem

if TYPE_CHECKING:
    from bandit_lib.planner import plan

__all__ = [
    "NO_ARM",
    "Comparison",
    "Estimate",
    "Player",
    "Policy",
    "Result",
    "Variant",
    "World",
    "argmax",
    "blocking",
    "check_policy",
    "check_problem",
    "combinatorial",
    "compare",
    "load",
    "plan",
    "recharging",
    "side_observations",
    "simulate",
    "stochastic",
    "sweep",
    "trace",
]


def __getattr__(name: str) -> Any:
    """The planner is loaded on first use."""
    if name not in ("plan", "planner"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    planner = importlib.import_module("bandit_lib.planner")
    return planner.plan if name == "plan" else planner
