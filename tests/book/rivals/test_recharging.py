"""Wrong planners for recharging payoffs."""

import numpy as np

from bandit_lib import recharging
from tests.book.rivals import rival


@rival(
    "recharging",
    "drawing the period τ with chance x in place of τx",
    "guarantee tight-simulated",
    runs=400,
    horizon=4,
    instances=1,
)
def test_shares_taken_for_chances(monkeypatch):
    class Thinned(recharging.RandomizeThenInterleave):
        def start(self, problem):
            super().start(problem)
            self.shares = self.shares / np.arange(1, problem.longest_wait + 1)

    monkeypatch.setattr(recharging, "RandomizeThenInterleave", Thinned)


@rival(
    "recharging",
    "interleaving without offsets",
    "guarantee tight-simulated",
    runs=400,
    horizon=4,
    instances=1,
)
def test_arms_in_step(monkeypatch):
    class InStep(recharging.RandomizeThenInterleave):
        def begin(self, rng):
            self.randomize(1, rng)
            for arm in range(self.interleaving.periods.size):
                self.interleaving.next_turns[arm] = self.interleaving.periods[arm]

    monkeypatch.setattr(recharging, "RandomizeThenInterleave", InStep)
