"""The contextual blocking model (Basu, Papadigenopoulos, Caramanis and Shakkottai, 2021)."""

from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bandit_lib import checks, model
from bandit_lib.blocking import bounds
from bandit_lib.checks import Bools, Ints
from bandit_lib.choice import draw
from bandit_lib.labels import Axis, align, carried
from bandit_lib.model import NO_ARM
from bandit_lib.waiting import Waits


class Policy(model.Policy):
    """A policy for contextual blocking bandits."""

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        """A free arm to play in round t, or `NO_ARM`."""
        raise NotImplementedError

    def update(self, arm: int, context: int, reward: float) -> None:
        """Learn from the reward of the arm just played."""


class Problem(model.Problem):
    """Context j comes with probability frequencies[j], and arm i then earns means[i, j].

    An arm played in round t is free again in round t + delays[i]. If no mean is above 1,
    rewards are Bernoulli. Otherwise they are money, paid exactly, and only planners can play.

    >>> boat = Problem([[100, 50, 20, 0]], frequencies=[0.1, 0.2, 0.4, 0.3], delays=[3])
    >>> boat.arms, boat.contexts
    (1, 4)
    """

    policy_type = Policy
    benchmark = "the LP bound"
    secrets = ("means", "plan")

    def __init__(self, means: ArrayLike, frequencies: ArrayLike, delays: ArrayLike) -> None:
        arms, contexts = Axis("arms"), Axis("contexts")
        means = align("means", means, arms, contexts)
        self.means = checks.array("means", means, ("arms", "contexts"), low=0)
        self.arms, self.contexts = self.means.shape
        self.frequencies = checks.chances(
            "frequencies",
            align("frequencies", frequencies, contexts),
            (self.contexts,),
            "For rounds in which nobody comes, add a context whose means are 0.",
        )
        self.delays = checks.whole_array("delays", align("delays", delays, arms), (self.arms,), 1)
        self.arm_labels, self.context_labels = arms.labels, contexts.labels

    @cached_property
    def plan(self) -> bounds.Plan:
        """`solve_lp` of this problem, solved once."""
        return bounds.solve_lp(self)

    @property
    def in_money(self) -> bool:
        return bool(self.means.max() > 1)

    def admit(self, policy: model.Policy) -> None:
        super().admit(policy)
        if self.in_money and not policy.knows_means:
            raise ValueError(
                f"policy {policy} learns, so it needs means in [0, 1]. Divide them by the largest."
            )

    def relabelled(self, order: Ints) -> "Problem":
        problem = Problem(self.means[order], self.frequencies, self.delays[order])
        vars(problem)["context_labels"] = self.context_labels
        return carried(self.arm_labels, problem, order)

    def axes(self) -> tuple[Axis, Axis]:
        """The arms and the contexts, for labelled values to be put in their order."""
        return (
            Axis.of("arms", self.arm_labels, self.arms),
            Axis.of("contexts", self.context_labels, self.contexts),
        )

    def world(self) -> "World":
        return World(self)


class World(model.World):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.arms)
        self.means, self.waits = problem.means, Waits(problem.delays)
        self.in_money = problem.in_money
        self.bound = problem.plan.value
        cumulative = np.cumsum(problem.frequencies)
        self.cumulative_frequencies = cumulative / cumulative[-1]
        self.free = np.ones(problem.arms, dtype=bool)

    def play(self, policy: Policy, t: int, room: int, rng: Generator, policy_rng: Generator) -> int:
        # Both draws are made whatever is played, so that all policies meet the same contexts.
        context, luck = draw(self.cumulative_frequencies, rng), rng.random()
        arm, mean = self.choose(policy, t, context, policy_rng), 0.0
        if arm != NO_ARM:
            self.pulls[arm] += 1
            mean = self.means[arm, context]
            policy.update(arm, context, mean if self.in_money else 1.0 if luck < mean else 0.0)
        self.reward += mean
        self.regret += self.bound - mean
        return 1

    def choose(self, policy: Policy, t: int, context: int, rng: Generator) -> int:
        for arm in range(self.free.size):
            self.free[arm] = self.waits.free(arm, t)
        arm = policy.select(t, context, self.free, rng) + 0  # As in `checked`.
        if arm != NO_ARM:
            if not self.waits.free(self.checked(arm), t):
                raise ValueError("policy selected an arm that is blocked")
            self.waits.play(arm, t)
        return arm
