"""The recharging model (Papadigenopoulos, Caramanis and Shakkottai, 2022)."""

from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bandit_lib import checks, model
from bandit_lib.checks import Ints
from bandit_lib.labels import Axis, align, by_rounds, carried
from bandit_lib.model import NO_ARM
from bandit_lib.recharging import bounds
from bandit_lib.waiting import Waits


class Policy(model.Policy):
    """A policy for recharging bandits."""

    def select(self, t: int, waits: Ints, chosen: Ints, rng: Generator) -> int:
        """Write the arms to play in round t at the start of `chosen`, and return how many.

        `chosen` has a place for each play allowed. `waits` are counted up to the longest wait.
        """
        raise NotImplementedError

    def update(self, arm: int, wait: int, reward: float) -> None:
        """Learn from one of the arms just played."""


class Problem(model.Problem):
    """Up to `plays` arms are played in a round. Each pays 1 with chance payoffs[arm, wait − 1].

    The wait is the number of rounds since the arm's last play. Payoffs must not fall as it
    grows, and stay level beyond the last column. At the start every arm is fully rested.

    >>> playlist = Problem([[0.1, 0.9, 0.9], [0, 0.1, 1]])
    >>> playlist.arms, playlist.longest_wait
    (2, 3)
    """

    policy_type = Policy
    benchmark = "the LP bound"
    secrets = ("payoffs", "plan")

    def __init__(self, payoffs: ArrayLike, plays: int = 1) -> None:
        arms, waits = Axis("arms"), Axis("waits")
        payoffs = align("payoffs", payoffs, arms, waits)
        table = checks.array("payoffs", payoffs, ("arms", "waits"), 0, 1)
        self.payoffs, self.arm_labels = by_rounds("payoffs", table, waits), arms.labels
        rising = np.diff(self.payoffs, prepend=0) >= 0
        checks.require("payoffs", self.payoffs, rising, "must not decrease as the wait grows")
        self.arms, self.longest_wait = self.payoffs.shape
        self.plays = checks.whole("plays", plays, 1, self.arms)

    @cached_property
    def plan(self) -> bounds.Plan:
        """`solve_lp` of this problem, solved once."""
        return bounds.solve_lp(self)

    def relabelled(self, order: Ints) -> "Problem":
        return carried(self.arm_labels, Problem(self.payoffs[order], self.plays), order)

    def world(self) -> "World":
        return World(self)


class World(model.World):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.arms)
        self.payoffs, self.bound = problem.payoffs, problem.plan.value
        self.waits = Waits(np.full(problem.arms, problem.longest_wait))
        self.shown_waits = np.zeros(problem.arms, dtype=np.int64)
        self.chosen = np.zeros(problem.plays, dtype=np.int64)
        self.chosen_waits = np.zeros(problem.plays, dtype=np.int64)

    def play(self, policy: Policy, t: int, room: int, rng: Generator, policy_rng: Generator) -> int:
        earned = 0.0
        for place in range(self.choose(policy, t, policy_rng)):
            arm, wait = self.chosen[place], self.chosen_waits[place]
            self.pulls[arm] += 1
            mean = self.payoffs[arm, wait - 1]
            earned += mean
            policy.update(arm, wait, 1.0 if rng.random() < mean else 0.0)
        self.reward += earned
        self.regret += self.bound - earned
        return 1

    def choose(self, policy: Policy, t: int, rng: Generator) -> int:
        for arm in range(self.shown_waits.size):
            self.shown_waits[arm] = self.waits.wait(arm, t)
        for place in range(self.chosen.size):
            self.chosen[place] = NO_ARM
        count = policy.select(t, self.shown_waits, self.chosen, rng)
        if not 0 <= count <= self.chosen.size:
            raise ValueError("policy must select between 0 and problem.plays arms in a round")
        for place in range(count):
            if self.chosen[place] == NO_ARM:
                raise ValueError(
                    "policy's select must write its arms in chosen, and return how many"
                )
            arm = self.checked(self.chosen[place])
            self.chosen_waits[place] = self.waits.wait(arm, t)
            if self.chosen_waits[place] == 0:
                raise ValueError("policy selected an arm twice in one round")
            self.waits.play(arm, t)
        return count
