"""What every policy must do, whatever its model."""

import warnings
from typing import Any

import numpy as np

from bandit_engine.model import Policy, Problem
from bandit_engine.results.estimate import Estimate
from bandit_engine.running.randomness import global_random_state
from bandit_engine.running.simulate import Simulation

#: The chance that a sound policy fails the one statistical check.
RISK = 1e-5


def check_policy(
    problem: Problem,
    policy: Policy,
    horizon: int = 200,
    runs: int = 400,
    *,
    compiled: bool | None = None,
) -> None:
    """Raise an error that says how `policy` breaks the library's contract, if it does.

    The same seed gives the same result, compiled or not. No forbidden arm is played. There is
    no NaN or warning, and global random state is untouched. Renumbering the arms leaves the
    mean regret unchanged.

    :param compiled: as for `simulate`.

    >>> from bandit_lib.stochastic import UCB1, Bernoulli
    >>> check_policy(Bernoulli([0.9, 0.6, 0.5]), UCB1())
    """

    warned = set[str]()

    def play(instance: Problem = problem, count: int = runs, fast: Any = compiled) -> np.ndarray:
        options: dict[str, Any] = {"compiled": fast, "progress": False, "warned": warned}
        result = Simulation(instance, policy, horizon, count, **options).run()
        return np.stack([result.loss, *result.diagnostics.values()], axis=-1)

    def require(holds: Any, fault: str) -> None:
        if not holds:
            raise AssertionError(f"policy {policy} {fault}")

    before = global_random_state()
    first = play()
    with warnings.catch_warnings(), np.errstate(divide="raise", invalid="raise", over="raise"):
        warnings.simplefilter("error", RuntimeWarning)
        plain = play(count=min(runs, 3), fast=False)
    require(global_random_state() == before, "uses global randomness: draw from rng instead")
    require(np.isfinite(first).all(), "gives a regret or a diagnostic that is not finite")
    require(np.array_equal(first, play()), "gives different results with the same seed")
    require(np.allclose(first[:3], plain, 1e-9), "plays differently compiled and uncompiled")

    arms = np.arange(problem.arms)
    for order in (arms[::-1], np.roll(arms, 1)):
        change = Estimate.of(play(problem.relabelled(order))[:, -1, 0] - first[:, -1, 0])
        require(
            abs(change.mean) <= change.margin(1 - RISK / 2) + 1e-9 * horizon,
            f"depends on how the arms are numbered: its regret changes by {change:.2f}. "
            "Break ties at random, for example with argmax(scores, rng).",
        )
