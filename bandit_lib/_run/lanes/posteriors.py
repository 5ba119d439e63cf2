"""Lanes for Thompson sampling: `LeaderDrawsFirst`, with each step taken in all lanes at once."""

import copy
from typing import Any

import numpy as np

from bandit_lib._engine.generators import on_column
from bandit_lib._parts.argmax import marked
from bandit_lib._parts.checks import Floats
from bandit_lib._run.beta_tails import BetaTails, beta, gamma, is_by_gammas, spread
from bandit_lib._run.lanes.indices import IndexLanes
from bandit_lib._run.lanes.ranking import LANES


class BetaLanes(IndexLanes):
    """The lanes that need a step are listed first, so that its branches are easy to predict."""

    most_arms = 200

    @classmethod
    def suits(cls, policy: Any, arms: int, simulation: Any) -> bool:
        return simulation.leaps and super().suits(policy, arms, simulation)

    def prepare(self, policy: Any, simulation: Any) -> None:
        super().prepare(policy, simulation)
        self.counts, self.rivals = copy.copy(policy), BetaTails(self.arms * LANES, policy.prior)
        self.widen(policy, "pulls", "totals", "averages")
        self.highest, self.draws, self.a, self.b, self.spreads, self.others = np.zeros((6, LANES))
        self.flags, self.coins, self.odd = np.zeros((3, LANES), bool)
        self.listed = np.zeros(LANES, np.int64)

    def select(self, policy: Any, t: int) -> None:
        hand = self.arms * LANES
        for lane in range(LANES):
            self.a[lane], self.b[lane] = self.counts.posterior(hand + lane)
            self.flags[lane] = True
        self.draw_betas(self.a, self.b)
        for lane in range(LANES):
            self.highest[lane] = self.draws[lane]
        for arm in range(self.arms):
            self.challenge(arm)
            for lane in range(LANES):
                wins = self.draws[lane] > self.highest[lane]
                self.leaders[lane] = arm if wins else self.leaders[lane]
                self.highest[lane] = self.draws[lane] if wins else self.highest[lane]
        for lane in range(LANES):
            self.flags[lane] = self.leaders[lane] != self.held[lane]
        for place in range(marked(self.flags, self.listed)):
            lane = self.listed[place]
            self.rivals.fit(self.held[lane] * LANES + lane, self.a[lane], self.b[lane])

    def challenge(self, arm: int) -> None:
        """`BetaTails.draw`, in the lanes that the arm does not lead."""
        rivals, row = self.rivals, arm * LANES
        for lane in range(LANES):
            self.flags[lane] = rivals.is_unmeasured(row + lane, self.highest[lane])
            self.flags[lane] &= arm != self.held[lane]
        for place in range(marked(self.flags, self.listed)):
            rivals.measure(row + self.listed[place])
        for lane in range(LANES):
            is_rival = arm != self.held[lane]
            is_far = self.highest[lane] > rivals.cutoffs[row + lane]
            self.flags[lane], self.coins[lane] = is_rival & (not is_far), is_rival & is_far
        self.draw_betas(rivals.a[row:], rivals.b[row:])
        for lane in range(LANES):
            if self.coins[lane]:
                own = on_column(self.policy_words, lane, LANES)
                self.coins[lane] = own.random() < rivals.areas[row + lane]
        for place in range(marked(self.coins, self.listed)):
            lane = self.listed[place]
            self.draws[lane] = rivals.in_tail(row + lane, on_column(self.policy_words, lane, LANES))

    def draw_betas(self, a: Floats, b: Floats) -> None:
        """`beta` in the flagged lanes, and 0 in the others."""
        for lane in range(LANES):
            self.odd[lane] = self.flags[lane] & (not is_by_gammas(a[lane], b[lane]))
            self.flags[lane] &= not self.odd[lane]
            self.draws[lane], self.others[lane] = 0.0, 1.0
        count = marked(self.flags, self.listed)
        if count:
            self.draw_gammas(a, self.draws, count)
            self.draw_gammas(b, self.others, count)
            for lane in range(LANES):
                self.draws[lane] /= self.draws[lane] + self.others[lane]
        for place in range(marked(self.odd, self.listed)):
            lane = self.listed[place]
            self.draws[lane] = beta(a[lane], b[lane], on_column(self.policy_words, lane, LANES))

    def draw_gammas(self, shapes: Floats, draws: Floats, count: int) -> None:
        for lane in range(LANES):
            self.spreads[lane] = spread(shapes[lane])
        for place in range(count):
            lane = self.listed[place]
            own = on_column(self.policy_words, lane, LANES)
            draws[lane] = gamma(shapes[lane], self.spreads[lane], own)

    def show(self, hand: int, cell: int) -> None:
        """The rivals' laws are kept apart."""
