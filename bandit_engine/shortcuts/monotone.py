"""Spot checks on the promise `monotone = True`, on which ceilings and leaps rely."""

import copy
import itertools
import math

import numpy as np

from bandit_engine.compiling.origins import is_library
from bandit_engine.compiling.state import members
from bandit_engine.shortcuts.shortcut import Setup

#: A monotone policy is only its index, so a reader's may define none of these.
INHERITED = "begin select indices index_of update update_many count leap"
UNDEFINED = "its index must be a number even with more pulls than rounds. Use max(0.0, ...)"


def is_monotone(setup: Setup) -> bool:
    """A reader's false promise is refused. An edited built-in policy just loses its leaps."""
    if not setup.policy.monotone:
        return False
    if (fault := _fault(setup)) and not is_library(type(setup.policy)):
        raise ValueError(f"policy {type(setup.policy).__name__} cannot be monotone = True: {fault}")
    return not fault


def _fault(setup: Setup) -> str:
    policy, methods = setup.policy, members(setup.policy)
    for name in INHERITED.split():
        if not is_library(methods[name]):
            return f"it defines {name} as well as index"
    averages = [0, 0.01, 0.2, 0.5, 0.8, 0.9, 0.99, 1] if setup.bounded else [-10, -1, 0.5, 10]
    pulls = np.minimum([1e12, 1e9, 1e6, 1e4, 1e3, 100, 10, 5, 3, 2, 1], max(setup.horizon - 1, 1))
    logs = np.minimum([1.0, 3, 9, 30], math.log(setup.horizon + 2))
    points = list(itertools.product(np.array(averages), pulls, logs))
    played = copy.deepcopy(policy)
    for arm in range(played.pulls.size):
        played.update_many(arm, 1.0 + arm, 7 + 3 * arm)
    with np.errstate(all="ignore"):
        try:
            indices, later = ([p.index(*point) for point in points] for p in (policy, played))
        except (ArithmeticError, ValueError):
            return UNDEFINED
        grid = np.reshape(indices, (len(averages), pulls.size, logs.size))
        if np.isnan(grid).any():
            return UNDEFINED
        if indices != later:
            return "its index depends on the counts in self, and not on its arguments alone"
        changes = "falls as the average rises", "rises with the pulls", "falls as n rises"
        for axis, change in enumerate(changes):
            if np.any(np.diff(grid, axis=axis) < -1e-12 * np.abs(np.delete(grid, 0, axis))):
                return f"its index sometimes {change}"
    return ""
