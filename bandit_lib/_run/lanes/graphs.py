"""Lanes for feedback on a graph. On a graph without edges, Exp3-SET is Exp3."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_lib._engine.generators import on_column
from bandit_lib._parts.argmax import marked
from bandit_lib._run.lanes.ranking import BITS, LANES, Lanes, widened


class GraphLanes(Lanes):
    """For UCB-N. A copy of the policy takes all the cells as its arms."""

    most_arms = BITS

    def prepare(self, policy: Any, simulation: Any) -> None:
        super().prepare(policy, simulation)
        self.wide, self.means = widened(policy, self.arms), np.zeros(self.scores.size)
        self.reveals = getattr(self.world, "reveals", np.eye(self.arms, dtype=bool))
        #: For each arm, and for each lane's leader: a bit for every arm that it reveals.
        self.masks = self.reveals @ 2 ** np.arange(self.arms, dtype=np.uint64)
        self.shown = np.zeros(LANES, np.uint64)

    def play(self, policy: Any, t: int, room: int, rng: Generator, policy_rng: Generator) -> int:
        for cell in range(self.means.size if t == 1 else 0):
            self.means[cell] = self.world.means[cell % LANES * self.stride + cell // LANES]
        self.select(policy, t)
        for lane in range(LANES):
            arm = self.leaders[lane]
            self.pulls[arm * LANES + lane] += 1
            self.rewards[lane] += self.world.earnings[lane * self.stride + arm]
            self.regrets[lane] += self.world.gaps[lane * self.stride + arm]
            self.shown[lane] = self.masks[arm]
        for arm in range(self.arms):
            self.before_showing(arm)
            for lane in range(LANES):
                if self.shows(arm, lane):
                    cell, luck = arm * LANES + lane, on_column(self.words, lane, LANES).random()
                    self.observe(cell, lane, 1.0 if luck < self.means[cell] else 0.0)
        return 1

    def shows(self, arm: int, lane: int) -> bool:
        return self.shown[lane] >> np.uint64(arm) & np.uint64(1) != 0

    def select(self, policy: Any, t: int) -> None:
        indices = self.wide.ucb1.indices(t)
        for cell in range(indices.size):
            self.scores[cell] = indices[cell]
        self.rank(policy, 0.0)
        self.choose()

    def before_showing(self, arm: int) -> None:
        """Work out what `observe` needs."""

    def observe(self, cell: int, lane: int, reward: float) -> None:
        self.wide.observe(cell, reward)


class RevealerLanes(GraphLanes):
    """For UCB-MaxN."""

    def select(self, policy: Any, t: int) -> None:
        GraphLanes.select(self, policy, t)
        for lane in range(LANES):
            self.shown[lane] = self.masks[self.leaders[lane]]
        for arm in range(self.arms):
            for lane in range(LANES):
                average = self.wide.ucb1.averages[arm * LANES + lane]
                self.scores[arm * LANES + lane] = average if self.shows(arm, lane) else -np.inf
        self.rank(policy, 0.0)
        self.choose()


class WeightLanes(GraphLanes):
    """For Exp3-SET and Exp3. The scores are the weights, and only a stale one is worked out."""

    def prepare(self, policy: Any, simulation: Any) -> None:
        super().prepare(policy, simulation)
        self.least, self.sums, self.so_far, self.luck = np.zeros((4, LANES))
        #: How far each cell's loss was behind the least, when its weight was worked out.
        self.behind = np.full(self.scores.size, np.nan)
        self.stale = np.zeros(self.scores.size, bool)
        self.listed = np.zeros(self.scores.size, np.int64)

    def select(self, policy: Any, t: int) -> None:
        self.weigh()
        for lane in range(LANES):
            self.sums[lane], self.so_far[lane], self.leaders[lane] = 0, 0, 0
        for arm in range(self.arms):
            for lane in range(LANES):
                self.sums[lane] += self.scores[arm * LANES + lane]
        for lane in range(LANES):
            self.luck[lane] = on_column(self.policy_words, lane, LANES).random()
        for arm in range(self.arms):
            for lane in range(LANES):
                chance = self.scores[arm * LANES + lane] / self.sums[lane]
                self.wide.weights.chances[arm * LANES + lane] = chance
                self.so_far[lane] += chance
                self.leaders[lane] += (self.so_far[lane] <= self.luck[lane]) & (arm < self.arms - 1)

    def weigh(self) -> None:
        table = self.wide.weights
        for lane in range(LANES):
            self.least[lane] = np.inf
        for arm in range(self.arms):
            for lane in range(LANES):
                self.least[lane] = min(self.least[lane], table.losses[arm * LANES + lane])
        for arm in range(self.arms):
            for lane in range(LANES):
                cell = arm * LANES + lane
                behind = table.losses[cell] - self.least[lane]
                self.stale[cell], self.behind[cell] = behind != self.behind[cell], behind
        for place in range(marked(self.stale, self.listed)):
            cell = self.listed[place]
            self.scores[cell] = table.weight(cell, self.least[cell % LANES])

    def before_showing(self, arm: int) -> None:
        """Its chance of being seen."""
        for lane in range(LANES):
            self.sums[lane] = 0.0
        for neighbour in range(self.arms):
            for lane in range(LANES if self.reveals[arm, neighbour] else 0):
                self.sums[lane] += self.wide.weights.chances[neighbour * LANES + lane]

    def observe(self, cell: int, lane: int, reward: float) -> None:
        self.wide.weights.charge(cell, reward, self.sums[lane])
