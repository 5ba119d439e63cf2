"""The Gaussian model (Wu, György and Szepesvári, 2015)."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

import bandit_engine as engine
from bandit_engine import Floats, Ints, checks, plain_copy
from bandit_lib._parts.labels import Axis, align, carried
from bandit_lib.stochastic.problem import gaps

# Beyond these, 1 / noise² and its running sums would leave the range of a float.
LEAST_NOISE, MOST_NOISE = 1e-100, 1e100


class Policy(engine.Policy):
    """A policy for Gaussian bandits with side observations."""

    def select(self, t: int, rng: Generator) -> int:
        """The arm to play in round t."""
        raise NotImplementedError

    def update(self, arm: int, observations: Floats) -> None:
        """Learn from what `arm` showed of every arm. An unseen arm's entry is NaN."""

    def update_many(self, arm: int, averages: Floats, rounds: int) -> None:
        """Learn from the average observations of a leap."""
        raise NotImplementedError("a policy that leaps must define update_many")


class Problem(engine.Problem):
    """Playing arm i shows a draw from N(means[j], noise[i, j]²) for every arm j.

    The row is played and the column is observed. Infinite noise means unseen.

    >>> Problem([1, 0], noise=[[1, np.inf], [0.5, 1]]).weights
    array([[1., 0.],
           [4., 1.]])
    """

    policy_type = Policy
    benchmark = "the best arm"
    _differs_by_means = True

    def __init__(self, means: ArrayLike, noise: ArrayLike) -> None:
        arms = Axis("arms")
        means, noise = align("means", means, arms), align("noise", noise, arms, arms)
        self.means = checks.array("means", means, ("arms",))
        self.arms, self.arm_labels = len(self.means), arms.labels
        self.noise = checks.array("noise", noise, (self.arms, self.arms), LEAST_NOISE, finite=False)
        in_range = (self.noise <= MOST_NOISE) | np.isinf(self.noise)
        checks.require("noise", self.noise, in_range, f"must be infinite or under {MOST_NOISE}")
        unseen = np.flatnonzero(np.isinf(self.noise).all(axis=0))
        if unseen.size:
            raise ValueError(
                f"noise has no finite entry in column {unseen[0]}: nothing observes arm {unseen[0]}"
            )

    @property
    def gaps(self) -> Floats:
        """How far each arm's mean lies under the best."""
        return gaps(self.means)

    @property
    def weights(self) -> Floats:
        """1 / noise²: the information that a play of the row gives about the column."""
        return 1 / self.noise**2

    def reward_range(self, policy: engine.Policy) -> tuple[float, float]:
        return -checks.LARGEST_SCALE, checks.LARGEST_SCALE

    def without_side_observations(self) -> "Problem":
        """The same arms, each observed by itself alone."""
        noise = np.where(np.eye(self.arms, dtype=bool), self.noise, np.inf)
        return carried(self.arm_labels, Problem(self.means, noise))

    def relabelled(self, order: Ints) -> "Problem":
        problem = Problem(self.means[order], self.noise[np.ix_(order, order)])
        return carried(self.arm_labels, problem, order)

    def world(self) -> "World":
        return World(self)


def checked(problem: Problem) -> Problem:
    return checks.instance("problem", problem, Problem, "side_observations.Problem")


class World(engine.LeapingWorld):
    """One run. Its steps may read the `means` and the `noise`. A reward is an array here."""

    steps = engine.World.steps - {"draw"} | {"observation"}
    by_arm = True

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.noise, self.observations = np.array(problem.noise), np.zeros(problem.arms)

    def observation(self, played: int, seen: int, rng: Generator) -> float:
        """What a play of one arm shows of another, or NaN if nothing."""
        return self.average(played, seen, 1, rng)

    def pay(self, policy: Policy, arm: int, rng: Generator) -> float:
        mean = self.mean(arm)
        for seen in range(self.observations.size):
            self.observations[seen] = self.observation(arm, seen, rng)
        self.pulls[arm] += 1
        self.feedback(policy, arm, plain_copy(self.observations), rng)
        return mean

    def draw_many(self, arm: int, rounds: int, rng: Generator) -> Floats:
        for seen in range(self.observations.size):
            self.observations[seen] = self.average(arm, seen, rounds, rng)
        return plain_copy(self.observations)

    def average(self, played: int, seen: int, rounds: int, rng: Generator) -> float:
        noise = self.noise[played, seen] * (1 / math.sqrt(rounds))
        return self.mean(seen) + noise * rng.standard_normal() if noise < np.inf else np.nan

    def seen(self, arm: int) -> list[int]:
        return np.flatnonzero(self.noise[arm] < np.inf).tolist()

    def settle(
        self, policy: Policy, t: int, arms: list[int], rewards: dict, delays: list[int] | None
    ) -> None:
        observations = np.array([rewards.get(j, np.nan) for j in range(self.means.size)])
        self.tell(policy, arms[0], observations)


class Estimating(Policy):
    """A policy that estimates each mean by its observations, weighted by 1 / noise²."""

    def start(self, problem: Problem) -> None:
        self.weights = problem.weights
        self.pulls = np.zeros(problem.arms)
        self.information = np.zeros(problem.arms)
        self.estimates = np.zeros(problem.arms)

    def update(self, arm: int, observations: Floats) -> None:
        self.update_many(arm, observations, 1)

    def update_many(self, arm: int, averages: Floats, rounds: int) -> None:
        self.pulls[arm] += rounds
        for j in range(self.estimates.size):
            gained = rounds * self.weights[arm, j]
            if gained > 0:
                self.information[j] += gained
                self.estimates[j] += (
                    (averages[j] - self.estimates[j]) * gained / self.information[j]
                )
