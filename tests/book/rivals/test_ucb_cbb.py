"""Wrong forms of UCB-CBB."""

import numpy as np

from bandit_lib import blocking
from bandit_lib.blocking import UCBCBB, UCBGreedy, greedy, ucb_cbb
from tests.book.rivals import rival


@rival("ucb-cbb", "no lag", "replay", horizon=1, runs=1)
def test_no_lag(monkeypatch):
    # The lag of the last possible round sizes the buffers.
    monkeypatch.setattr(ucb_cbb, "lag", lambda t, longest_delay: 64 if t > 10**9 else 0)


@rival("ucb-cbb", "no bonus", "replay greedy-replay", horizon=1, runs=1)
def test_no_bonus(monkeypatch):
    def average(self, arm, context, log_t):
        return min(1.0, self.averages[arm * self.contexts + context])

    class TrustingCBB(UCBCBB):
        index = average

    class TrustingGreedy(UCBGreedy):
        index = average

    monkeypatch.setattr(blocking, "UCBCBB", TrustingCBB)
    monkeypatch.setattr(blocking, "UCBGreedy", TrustingGreedy)


@rival("ucb-cbb", "thinning that returns 1", "replay", horizon=1, runs=1)
def test_no_thinning(monkeypatch):
    class Unthinned(UCBCBB):
        def thinning(self, arm):
            return 1.0

    monkeypatch.setattr(blocking, "UCBCBB", Unthinned)


@rival("ucb-cbb", "one a for all", "chances replay", horizon=3000, runs=1)
def test_the_longest_delays_share_for_every_arm(monkeypatch):
    shares = ucb_cbb.guaranteed_shares
    monkeypatch.setattr(ucb_cbb, "guaranteed_shares", lambda p: np.full(p.arms, shares(p).min()))


@rival("ucb-cbb", "ties broken by position", "numbering", horizon=1000, runs=30)
def test_ties_broken_by_position(monkeypatch):
    monkeypatch.setattr(greedy, "TIE_NOISE", 0.0)


@rival("ucb-cbb", "a draw that always names an arm", "audit", horizon=3000, runs=1)
def test_a_draw_that_always_names_an_arm(monkeypatch):
    class AlwaysDraws(UCBCBB):
        def start(self, problem):
            super().start(problem)
            self.frequencies = np.array(problem.frequencies)

        def plan(self, U):
            Z = UCBCBB.plan(self, U)
            for j in range(self.contexts):
                self.frequencies[j] = max(Z[:, j].sum(), 1e-12)
            return Z

    monkeypatch.setattr(blocking, "UCBCBB", AlwaysDraws)
