"""The stochastic model: play one arm a round, and see its reward alone."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

import bandit_engine as engine
from bandit_engine import Floats, Ints, checks
from bandit_lib._parts.counts import Counts
from bandit_lib._parts.labels import Axis, align, carried
from bandit_lib.stochastic.divergence import kl


class Policy(engine.Policy):
    """A policy for stochastic bandits."""

    #: Set by a policy that does not need its rewards to lie in [0, 1].
    any_rewards: ClassVar[bool] = False

    def select(self, t: int, rng: Generator) -> int:
        """The arm to play in round t. Rounds start at 1, and arms at 0."""
        raise NotImplementedError

    def update(self, arm: int, reward: float) -> None:
        """Learn from the reward of the arm just played."""

    def update_many(self, arm: int, total: float, rounds: int) -> None:
        """Learn from the total reward of a leap."""
        raise NotImplementedError("a policy that leaps must define update_many")

    def note_play(self, arm: int, t: int) -> float:
        """Where rewards can be late: a number to keep with the play just chosen."""
        return 0.0

    def recall_play(self, arm: int, note: float) -> None:
        """Get that number back, just before `update` gets the play's reward."""


class Averaging(Policy, Counts):
    """A policy that keeps each arm's `pulls`, `totals` and `averages`."""

    def start(self, problem: engine.Problem) -> None:
        self.count_from_zero(problem.arms)

    def update(self, arm: int, reward: float) -> None:
        self.update_many(arm, reward, 1)

    def update_many(self, arm: int, total: float, rounds: int) -> None:
        self.count(arm, total, rounds)


def gaps(means: Floats) -> Floats:
    """How far each mean lies under the best. Rounding error is no gap: 0.3 ties with 0.1 + 0.2."""
    under = means.max() - means
    return np.where(under > 4 * np.finfo(float).eps * abs(means.max()), under, 0)


class Stationary(engine.Problem):
    """Each arm pays independent rewards with a fixed mean."""

    policy_type = Policy
    benchmark = "the best arm"
    means: Floats

    @property
    def gaps(self) -> Floats:
        """How far each arm's mean lies under the best."""
        return gaps(self.means)

    @abstractmethod
    def divergence(self, mean: float, other: float) -> float:
        """The Kullback–Leibler divergence of rewards with one mean from those with another."""

    def arm_divergence(self, arm: int, other: float) -> float:
        """The divergence of the arm's rewards from what they would be with another mean."""
        return self.divergence(self.means[arm], other)


class Bernoulli(Stationary):
    """Arm i pays 1 with probability means[i], and otherwise 0.

    >>> Bernoulli([0.75, 0.5, 0.25]).gaps
    array([0.  , 0.25, 0.5 ])
    """

    _differs_by_means = True

    def __init__(self, means: ArrayLike) -> None:
        arms = Axis("arms")
        self.means = checks.array("means", align("means", means, arms), ("arms",), 0, 1)
        self.arms, self.arm_labels = len(self.means), arms.labels

    def divergence(self, mean: float, other: float) -> float:
        if abs(mean - other) < 1e-5 * min(other, 1 - other):
            # The two terms of kl would cancel. This is its series, to the third order.
            third = (other - mean) / 3
            return 4.5 * third / (mean + third) * third / (1 - mean - third)
        return kl(mean, other)

    def relabelled(self, order: Ints) -> "Bernoulli":
        return carried(self.arm_labels, Bernoulli(self.means[order]), order)

    def world(self) -> "World":
        return World(self)


class World(engine.LeapingWorld):
    """One run, in which a round plays one arm. It keeps a copy of the `means`."""

    def draw_many(self, arm: int, rounds: int, rng: Generator) -> float:
        """The sum of the arm's next rewards."""
        return float(rng.binomial(rounds, self.means[arm]))


class Gaussian(Stationary):
    """Arm i pays a draw from N(means[i], sigma²). Policies know sigma: one, or one for each arm.

    Rewards can fall outside [0, 1], so a policy must declare `any_rewards = True` to play. Here
    `KLUCB` and `IMED` use the divergence of two Gaussians. `Thompson` has a flat prior, and so
    first plays each arm once.

    >>> Gaussian([1, 0], sigma=2).divergence(0, 1)
    0.125
    """

    _differs_by_means = True

    def __init__(self, means: ArrayLike, sigma: ArrayLike = 1.0) -> None:
        arms = Axis("arms")
        means = align("means", means, arms)
        self.means = checks.array(
            "means", means, ("arms",), -checks.LARGEST_SCALE, checks.LARGEST_SCALE
        )
        limits = 1 / checks.LARGEST_SCALE, checks.LARGEST_SCALE
        self.sigma: Any = (
            checks.array("sigma", align("sigma", sigma, arms), self.means.shape, *limits)
            if np.iterable(sigma) and not isinstance(sigma, str)
            else checks.number("sigma", sigma, *limits)
        )
        self.arms, self.arm_labels = len(self.means), arms.labels

    def reward_range(self, policy: engine.Policy) -> tuple[float, float]:
        return -checks.LARGEST_SCALE, checks.LARGEST_SCALE

    def admit(self, policy: engine.Policy) -> None:
        super().admit(policy)
        if isinstance(policy, Policy) and not policy.any_rewards:
            raise ValueError(
                f"policy {policy} needs rewards in [0, 1], and Gaussian rewards have no bounds. "
                "Use KLUCB() or Thompson(), or declare any_rewards = True in a policy of your own."
            )

    def divergence(self, mean: float, other: float) -> float:
        """With a sigma for each arm, there is a divergence for each arm."""
        return ((mean - other) / self.sigma) ** 2 / 2

    def arm_divergence(self, arm: int, other: float) -> float:
        return ((self.means[arm] - other) / self._sigma_of(arm)) ** 2 / 2

    def _sigma_of(self, arms: Any) -> Any:
        return self.sigma[arms] if np.ndim(self.sigma) else self.sigma

    def relabelled(self, order: Ints) -> "Gaussian":
        return carried(self.arm_labels, Gaussian(self.means[order], self._sigma_of(order)), order)

    def world(self) -> "GaussianWorld":
        return GaussianWorld(self)


class GaussianWorld(World):
    def __init__(self, problem: Gaussian) -> None:
        super().__init__(problem)
        self.sigmas = np.full(problem.arms, problem.sigma)

    def draw(self, arm: int, rng: Generator) -> float:
        return self.draw_many(arm, 1, rng)

    def draw_many(self, arm: int, rounds: int, rng: Generator) -> float:
        spread = self.sigmas[arm] * math.sqrt(rounds)
        return rounds * self.mean(arm) + spread * rng.standard_normal()


class Table(engine.Problem):
    """Arm i pays rewards[i, t − 1] in round t. Any policy for stochastic bandits can play it.

    The rewards are fixed in advance: a worked example, or an oblivious adversary's choice.
    A DataFrame could have its arms either way, so pass `dict(frame)` if they are its columns.

    >>> Table([[0, 1, 1], [1, 0, 0]]).rounds
    3
    """

    policy_type = Policy
    benchmark = "the best arm in hindsight"
    hidden_from_learners = ("rewards",)

    def __init__(self, rewards: ArrayLike) -> None:
        arms, rounds = Axis("arms"), Axis("rounds")
        if isinstance(rewards, Mapping):
            rewards = [align("rewards", row, rounds) for row in align("rewards", rewards, arms)]
        else:
            rewards = align("rewards", rewards, arms, rounds)
            if rounds.labels is not None:
                raise ValueError(
                    "rewards has labelled columns, which could be the arms or the rounds. Pass "
                    "dict(frame) if the columns are the arms, or dict(frame.T) if the rows are."
                )
        self.arm_labels = arms.labels
        self.rewards = checks.array("rewards", rewards, ("arms", "rounds"), 0, 1)
        self.arms, self.rounds = self.rewards.shape

    def relabelled(self, order: Ints) -> "Table":
        return carried(self.arm_labels, Table(self.rewards[order]), order)

    def world(self) -> "TableWorld":
        return TableWorld(self)


class TableWorld(engine.World):
    def __init__(self, problem: Table) -> None:
        super().__init__(problem)
        self.rewards, self.best_totals = problem.rewards, problem.rewards.cumsum(1).max(axis=0)

    def mean(self, arm: int) -> float:
        return self.rewards[arm, self.t - 1]

    def draw(self, arm: int, rng: Generator) -> float:
        return self.mean(arm)

    def score(self, earned: float, rounds: int) -> None:
        self._reward += earned
        self._regret = self.best_totals[self.t - 1] - self._reward
