"""Lanes for the models in which arms wait, where a round plays one arm at most."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_lib._engine.generators import on_column
from bandit_lib._engine.state import State
from bandit_lib._parts.argmax import draw, marked
from bandit_lib._parts.checks import Bools, Floats
from bandit_lib._run.lanes.ranking import LANES, Lanes, widened


class WaitingLanes(Lanes):
    """A subclass defines `offer`, which sets the scores, and `take`, which gives a play's mean."""

    too_low = 0.0

    def prepare(self, policy: Any, simulation: Any) -> None:
        super().prepare(policy, simulation)
        self.waits, self.luck = widened(self.world.waits, self.arms), np.zeros(LANES)
        self.plays, self.playing = np.zeros(LANES, bool), np.zeros(LANES, np.int64)
        self.earned = np.zeros(LANES)

    def offer(self, policy: Any, t: int, rng: Generator) -> None:
        raise NotImplementedError

    def take(self, arm: int, lane: int) -> float:
        raise NotImplementedError

    def draw_luck(self) -> None:
        """Only a learner's numbers depend on it."""

    def select(self, policy: Any, t: int, rng: Generator) -> None:
        self.offer(policy, t, rng)
        self.rank(policy, 0.0)
        self.choose()
        for lane in range(LANES):
            self.plays[lane] = self.tops[len(self.tops) - 1, lane] > 0

    def play(self, policy: Any, t: int, room: int, rng: Generator, policy_rng: Generator) -> int:
        self.select(policy, t, policy_rng)
        self.draw_luck()
        for place in range(marked(self.plays, self.playing)):
            lane = self.playing[place]
            arm = self.leaders[lane]
            self.waits.play(arm * LANES + lane, t)
            self.pulls[arm * LANES + lane] += 1
            self.earned[lane] = self.take(arm, lane)
        for lane in range(LANES):
            self.rewards[lane] += self.earned[lane]
            self.regrets[lane] += self.world.bound - self.earned[lane]
            self.earned[lane] = 0.0
        return 1


class RechargingLanes(WaitingLanes):
    """For recharging's greedy. Only the arms played within the longest wait need new scores."""

    def prepare(self, policy: Any, simulation: Any) -> None:
        super().prepare(policy, simulation)
        self.scores = policy.scores[:, -1].repeat(LANES)
        self.recent = np.arange(min(policy.scores.shape)).repeat(LANES).reshape(-1, LANES)

    def offer(self, policy: Any, t: int, rng: Generator) -> None:
        oldest = t % len(self.recent)
        for lane in range(LANES if len(self.recent) < self.arms else 0):
            self.recent[oldest, lane] = self.leaders[lane]
        for row in range(len(self.recent)):
            for lane in range(LANES):
                arm = self.recent[row, lane]
                cell = arm * LANES + lane
                self.scores[cell] = policy.scores[arm, self.waits.wait(cell, t) - 1]

    def take(self, arm: int, lane: int) -> float:
        return self.scores[arm * LANES + lane]


class ContextLanes(WaitingLanes):
    """For blocking's policies with a table of scores."""

    most_arms = 30

    def prepare(self, policy: Any, simulation: Any) -> None:
        super().prepare(policy, simulation)
        self.contexts = np.zeros(LANES, np.int64)

    def draw_contexts(self) -> None:
        for lane in range(LANES):
            own = on_column(self.words, lane, LANES)
            self.contexts[lane] = draw(self.world.cumulative_frequencies, own)
        for lane in range(LANES):
            self.luck[lane] = on_column(self.words, lane, LANES).random()

    def offer(self, policy: Any, t: int, rng: Generator) -> None:
        self.draw_contexts()
        log_t = math.log(t)
        for arm in range(self.arms):
            for lane in range(LANES):
                cell = arm * LANES + lane
                self.scores[cell] = self.worth(policy, arm, lane, log_t) * self.waits.free(cell, t)

    def worth(self, policy: Any, arm: int, lane: int, log_t: float) -> float:
        return policy.by_context[self.contexts[lane], arm]

    def take(self, arm: int, lane: int) -> float:
        return self.world.means[arm, self.contexts[lane]]


class ThinnedLanes(ContextLanes):
    """For FI-CBB."""

    most_arms = Lanes.most_arms

    def select(self, policy: Any, t: int, rng: Generator) -> None:
        self.draw_contexts()
        for lane in range(LANES):
            own = on_column(self.policy_words, lane, LANES)
            drawn = draw(policy.cumulative_chances[self.contexts[lane]], own)
            arm = self.leaders[lane] = min(drawn, self.arms - 1)
            self.plays[lane] = (drawn == arm) & self.waits.free(arm * LANES + lane, t)
            self.luck[lane] = policy.chance_kept(arm, t)
        for lane in range(LANES):
            if self.plays[lane]:
                own = on_column(self.policy_words, lane, LANES)
                self.plays[lane] = own.random() < self.luck[lane]


class PairLanes(ContextLanes):
    """For `blocking.UCBGreedy`. A copy of it takes each pair's cell for a context of arm 0."""

    def prepare(self, policy: Any, simulation: Any) -> None:
        super().prepare(policy, simulation)
        #: The counts of all pairs, and those of each lane's context, side by side.
        self.wide, self.now = (widened(policy, policy.pulls.size) for _ in range(2))

    def pair(self, arm: int, lane: int) -> int:
        return (self.contexts[lane] * self.arms + arm) * LANES + lane

    def draw_contexts(self) -> None:
        ContextLanes.draw_contexts(self)
        for arm in range(self.arms):
            for lane in range(LANES):
                cell, pair = arm * LANES + lane, self.pair(arm, lane)
                self.now.pulls[cell] = self.wide.pulls[pair]
                self.now.averages[cell] = self.wide.averages[pair]

    def worth(self, policy: Any, arm: int, lane: int, log_t: float) -> float:
        return self.now.index(0, arm * LANES + lane, log_t)

    def take(self, arm: int, lane: int) -> float:
        reward = self.world.payment(arm, self.contexts[lane], self.luck[lane])
        self.wide.update(0, self.pair(arm, lane), reward)
        return ContextLanes.take(self, arm, lane)


class LeftToTheLanes(State):
    """In place of a family."""

    def heaviest(self, weights: Floats, chosen: Bools, rng: Generator) -> None:
        """The lanes rank the weights."""


class OneArmLanes(WaitingLanes):
    """For the combinatorial policies. A copy of the policy weighs all the cells as its arms."""

    def prepare(self, policy: Any, simulation: Any) -> None:
        super().prepare(policy, simulation)
        self.wide = widened(policy, self.arms)
        self.wide.family, self.scores = LeftToTheLanes(), self.wide.weights
        self.free, self.learns = np.ones(self.scores.size, bool), hasattr(policy, "pulls")

    def breaks_ties(self, lane: int) -> bool:
        return True  # A family breaks a tie even among weights of 0.

    def offer(self, policy: Any, t: int, rng: Generator) -> None:
        for cell in range(self.free.size):
            self.free[cell] = self.waits.free(cell, t)
        self.wide.select(t, self.free, self.free, rng)

    def draw_luck(self) -> None:
        for arm in range(self.arms * self.learns):
            for lane in range(LANES):
                luck = on_column(self.words, lane, LANES).random()
                self.luck[lane] = luck if arm == self.leaders[lane] else self.luck[lane]

    def take(self, arm: int, lane: int) -> float:
        mean = self.world.means[arm]
        self.wide.update(arm * LANES + lane, 1.0 if self.luck[lane] < mean else 0.0)
        return mean


class InterleavingLanes(OneArmLanes):
    def offer(self, policy: Any, t: int, rng: Generator) -> None:
        for cell in range(self.free.size if t == 1 else 0):
            own = on_column(self.policy_words, cell % LANES, LANES)
            self.wide.interleaving.assign(cell, self.wide.delays[cell], 1, own)
        self.wide.select(t, self.free, self.free, rng)  # A candidate is always free.
