"""Plays any bandit model, and knows none of them.

These names are its whole interface. The five models in `bandit_lib` use nothing else.

- A model is a `Problem`, the `World` that plays one run of it, and a base class for its `Policy`.
  A world, a policy and any object that they hold derive from `State`, so that they compile.
- `simulate`, `compare`, `sweep`, `trace`, `Player` and `check_policy` play a policy on a problem.
- The rest are parts to build from: `checks` on input, and ways to choose an arm.
"""

from bandit_engine.compiling.advice import CompileError
from bandit_engine.compiling.compiler import compiled_function
from bandit_engine.compiling.dependencies import digest_of
from bandit_engine.compiling.functions import jitable
from bandit_engine.compiling.numpy_extras import elementwise
from bandit_engine.compiling.origins import is_library
from bandit_engine.compiling.overloads import plain_copy
from bandit_engine.compiling.state import State
from bandit_engine.hooks import require_signature
from bandit_engine.model import Policy, Problem
from bandit_engine.parts import checks
from bandit_engine.parts.checks import Bools, Floats, Ints
from bandit_engine.parts.choice import NO_ARM, argmax, best_free, draw, sort_positive, top
from bandit_engine.parts.simplex import Simplex
from bandit_engine.results.estimate import Estimate
from bandit_engine.results.result import LP_BOUND, Comparison, Result
from bandit_engine.running.check_policy import check_policy
from bandit_engine.running.player import Player
from bandit_engine.running.simulate import compare, simulate
from bandit_engine.running.sweep import load, sweep
from bandit_engine.running.trace import trace
from bandit_engine.variant import Variant
from bandit_engine.version import __version__ as __version__
from bandit_engine.world import BestArmWorld, LeapingWorld, World

__all__ = [
    "LP_BOUND",
    "NO_ARM",
    "BestArmWorld",
    "Bools",
    "Comparison",
    "CompileError",
    "Estimate",
    "Floats",
    "Ints",
    "LeapingWorld",
    "Player",
    "Policy",
    "Problem",
    "Result",
    "Simplex",
    "State",
    "Variant",
    "World",
    "argmax",
    "best_free",
    "check_policy",
    "checks",
    "compare",
    "compiled_function",
    "digest_of",
    "draw",
    "elementwise",
    "is_library",
    "jitable",
    "load",
    "plain_copy",
    "require_signature",
    "simulate",
    "sort_positive",
    "sweep",
    "top",
    "trace",
]
