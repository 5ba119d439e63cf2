"""Rewards fixed in advance: a worked example, or an oblivious adversary's choice."""

from collections.abc import Mapping

from numpy.random import Generator
from numpy.typing import ArrayLike

import bandit_engine as engine
from bandit_engine import Floats, Ints, checks
from bandit_lib._parts.labels import Axis, align, carried
from bandit_lib.stochastic.problem import Policy


class Table(engine.Problem):
    """Arm i pays rewards[i, t − 1] in round t. Any policy for stochastic bandits can play it.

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

    def world(self) -> "World":
        return World(self.rewards)


class World(engine.World):
    def __init__(self, rewards: Floats) -> None:
        super().__init__(len(rewards))
        self.rewards = rewards
        self.best_totals = rewards.cumsum(axis=1).max(axis=0)

    def play(
        self, policy: Policy, t: int, max_rounds: int, rng: Generator, policy_rng: Generator
    ) -> int:
        arm = self.ask(policy, t, policy_rng)
        self.tell(policy, arm, self.rewards[arm, t - 1])
        self.pulls[arm] += 1
        self.reward += self.rewards[arm, t - 1]
        self.regret = self.best_totals[t - 1] - self.reward
        return 1
