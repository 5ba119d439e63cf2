"""Lanes for index policies, which work out every index in every round.

A last row of each table, the hand, holds the lanes' leaders, so that these lie side by side.
"""

import copy
import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_lib._engine.generators import on_column
from bandit_lib._engine.instructions import lowest_one
from bandit_lib._parts.checks import Floats
from bandit_lib._parts.counts import Counts
from bandit_lib._run.lanes.ranking import LANES, Lanes, LanesLeft
from bandit_lib._run.leaps import PULLS_BEFORE_LEAPING

#: With more, ceilings beat lanes on a long run even if they may not leap.
FEW_ARMS = 30


def _most_pulls(policy: Any, arms: int, leaps: bool) -> float:
    """Once a leader is clear, ceilings let it leap, or at least spare its rivals' indices."""
    gives_way = getattr(policy, "monotone", False) and (leaps or arms > FEW_ARMS)
    return PULLS_BEFORE_LEAPING if gives_way else math.inf


class IndexLanes(Lanes):
    @classmethod
    def suits(cls, policy: Any, arms: int, simulation: Any) -> bool:
        may_stay = simulation.horizon < arms * _most_pulls(policy, arms, simulation.leaps)
        return may_stay and super().suits(policy, arms, simulation)

    def prepare(self, policy: Any, simulation: Any) -> None:
        self.most_pulls = _most_pulls(policy, self.arms, simulation.leaps)
        self.tosses_coins = vars(type(self.world)).get("tosses_coins", False)
        self.counts: Any = Counts()
        self.widen(policy, "pulls", "totals", "averages")
        #: A number that a subclass keeps for each cell.
        self.kept = np.zeros(self.counts.pulls.size)
        self.means, self.gaps, self.paid = np.zeros((3, LANES))
        self.held = np.zeros(LANES, np.int64)

    def widen(self, policy: Any, *tables: str) -> None:
        for name in tables:
            setattr(self.counts, name, _widened(getattr(policy, name)))

    def level_at(self, policy: Any, log_n: float) -> float:
        return log_n

    def score(self, policy: Any, cell: int, level: float) -> float:
        average, pulls = self.counts.averages[cell], self.counts.pulls[cell]
        try:  # An error would leave the loop, and so keep it from being vectorised.
            return policy.index(average, pulls, level) if pulls > 0 else np.inf
        except Exception:
            return np.nan

    def learn(self, cell: int, reward: float) -> None:
        self.counts.count(cell, reward, 1)

    def keep(self, policy: Any, cell: int) -> None:
        """Work out `kept`."""

    def move(self, source: int, target: int) -> None:
        """Copy what `learn` reads."""
        counts = self.counts
        counts.pulls[target], counts.totals[target] = counts.pulls[source], counts.totals[source]

    def show(self, hand: int, cell: int) -> None:
        """Copy what `score` reads."""
        counts = self.counts
        counts.pulls[cell], counts.averages[cell] = counts.pulls[hand], counts.averages[hand]

    def select(self, policy: Any, t: int) -> None:
        self.rank(policy, self.level_at(policy, math.log(max(t - 1, 1))))
        self.choose()

    def play(self, policy: Any, t: int, room: int, rng: Generator, policy_rng: Generator) -> int:
        self.select(policy, t)
        self.take_up(t)
        self.pay()
        hand, leaps = self.arms * LANES, False
        for lane in range(LANES):
            self.rewards[lane] += self.means[lane]
            self.regrets[lane] += self.gaps[lane]
        for lane in range(LANES):
            leaps |= self.counts.pulls[hand + lane] >= self.most_pulls
            self.learn(hand + lane, self.paid[lane])
        for lane in range(LANES):
            self.keep(policy, hand + lane)
        for lane in range(LANES):
            self.show(hand + lane, self.held[lane] * LANES + lane)
        if leaps:
            raise LanesLeft
        return 1

    def take_up(self, t: int) -> None:
        """Bring each new leader into the hand."""
        changed = np.uint64(0)
        for lane in range(LANES):
            is_new = (self.leaders[lane] != self.held[lane]) | (t == 1)
            changed |= np.uint64(is_new) << np.uint64(lane)
        while changed:
            lane, changed = lowest_one(changed), changed & (changed - np.uint64(1))
            arm, hand = self.leaders[lane], self.arms * LANES + lane
            self.move(hand, self.held[lane] * LANES + lane)
            self.move(arm * LANES + lane, hand)
            self.held[lane], place = arm, lane * self.stride + arm
            self.means[lane], self.gaps[lane] = self.world.earnings[place], self.world.gaps[place]

    def pay(self) -> None:
        if self.tosses_coins:
            for lane in range(LANES):
                self.paid[lane] = on_column(self.words, lane, LANES).random() < self.means[lane]
        else:
            for lane in range(LANES):
                place = lane * self.stride + self.leaders[lane]
                self.paid[lane] = self.world.total(place, 1, on_column(self.words, lane, LANES))

    def pulls_of(self, arm: int, lane: int) -> float:
        return self.counts.pulls[(self.arms if arm == self.held[lane] else arm) * LANES + lane]


def _widened(table: Floats) -> Floats:
    """The hand starts with arm 0."""
    return np.append(table, table[0]).repeat(LANES)


class AverageLanes(IndexLanes):
    """For greedy, whose score is the average."""

    def score(self, policy: Any, cell: int, level: float) -> float:
        return self.counts.averages[cell]


class RestingLanes(IndexLanes):
    """For an index that makes no use of n, and so changes only when its arm is played."""

    def prepare(self, policy: Any, simulation: Any) -> None:
        super().prepare(policy, simulation)
        self.kept = _widened(policy.indices(1))

    def score(self, policy: Any, cell: int, level: float) -> float:
        return self.kept[cell]

    def keep(self, policy: Any, cell: int) -> None:
        self.kept[cell] = IndexLanes.score(self, policy, cell, 0.0)

    def show(self, hand: int, cell: int) -> None:
        self.kept[cell] = self.kept[hand]


class WidthLanes(IndexLanes):
    """For UCB1, whose bonus is a level times 1 / √pulls."""

    def level_at(self, policy: Any, log_n: float) -> float:
        return policy.index(0.0, 1.0, log_n)

    def score(self, policy: Any, cell: int, level: float) -> float:
        return self.counts.averages[cell] + level * self.kept[cell]

    def keep(self, policy: Any, cell: int) -> None:
        self.kept[cell] = 1 / math.sqrt(self.counts.pulls[cell])

    def show(self, hand: int, cell: int) -> None:
        self.counts.averages[cell], self.kept[cell] = self.counts.averages[hand], self.kept[hand]


class VarianceLanes(IndexLanes):
    """For UCB-V. A copy of the policy keeps the counts, and takes a cell for an arm."""

    def prepare(self, policy: Any, simulation: Any) -> None:
        super().prepare(policy, simulation)
        self.counts = copy.copy(policy)
        self.widen(policy, "pulls", "totals", "averages", "squares")

    def score(self, policy: Any, cell: int, level: float) -> float:
        return self.counts.index_of(cell, level)

    def learn(self, cell: int, reward: float) -> None:
        self.counts.update(cell, reward)

    def move(self, source: int, target: int) -> None:
        IndexLanes.move(self, source, target)
        self.counts.squares[target] = self.counts.squares[source]

    def show(self, hand: int, cell: int) -> None:
        IndexLanes.show(self, hand, cell)
        self.counts.squares[cell] = self.counts.squares[hand]
