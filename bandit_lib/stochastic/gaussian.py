"""Stochastic bandits whose rewards are Gaussian, with a known spread."""

import math

from numpy.random import Generator
from numpy.typing import ArrayLike

from bandit_lib import checks, model
from bandit_lib.checks import Floats, Ints
from bandit_lib.labels import Axis, align, carried
from bandit_lib.stochastic.problem import Policy, Stationary, World

# Beyond this, squares and running sums would leave the range of a float.
LARGEST_SCALE = 1e100


class Gaussian(Stationary):
    """Arm i pays a draw from N(means[i], sigma²). Policies know sigma.

    Rewards can fall outside [0, 1], so a policy must declare `any_rewards = True` to play.

    >>> Gaussian([1, 0], sigma=2).divergence(0, 1)
    0.125
    """

    def __init__(self, means: ArrayLike, sigma: float = 1.0) -> None:
        arms = Axis("arms")
        means = align("means", means, arms)
        self.means = checks.array("means", means, ("arms",), -LARGEST_SCALE, LARGEST_SCALE)
        self.sigma = checks.number("sigma", sigma, 1 / LARGEST_SCALE, LARGEST_SCALE)
        self.arms, self.arm_labels = len(self.means), arms.labels

    def admit(self, policy: model.Policy) -> None:
        super().admit(policy)
        if isinstance(policy, Policy) and not policy.any_rewards:
            raise ValueError(
                f"policy {policy} needs rewards in [0, 1], and Gaussian rewards have no bounds. "
                "Use KLUCB() or Thompson(), or declare any_rewards = True in a policy of your own."
            )

    def divergence(self, mean: float, other: float) -> float:
        return ((mean - other) / self.sigma) ** 2 / 2

    def relabelled(self, order: Ints) -> "Gaussian":
        return carried(self.arm_labels, Gaussian(self.means[order], self.sigma), order)

    def world(self) -> "GaussianWorld":
        return GaussianWorld(self.means, self.sigma)


class GaussianWorld(World):
    def __init__(self, means: Floats, sigma: float) -> None:
        super().__init__(means)
        self.sigma = sigma

    def total(self, arm: int, rounds: int, rng: Generator) -> float:
        return rounds * self.means[arm] + self.sigma * math.sqrt(rounds) * rng.standard_normal()


def known_sigma(problem: model.Problem) -> float:
    """The spread of a Gaussian problem's rewards, or 0 for a problem with rewards in [0, 1]."""
    return problem.sigma if isinstance(problem, Gaussian) else 0.0
