"""Each headline claim must fail when its algorithm is broken on purpose."""

import math

import numpy as np
import pytest

from bandit_lib import NO_ARM, argmax, blocking, side_observations, stochastic
from bandit_lib._parts.argmax import draw
from tests.chapters import verdicts


def refuted(claims):
    return {id for id, claim in claims.items() if claim.verdict == "refuted"}


@pytest.mark.parametrize(
    ("constant", "horizon", "claim"), [(50, 10**5, "ucb1-bound"), (1, 10**12, "ucb1-limit")]
)
def test_ucb1_with_the_wrong_constant(monkeypatch, constant, horizon, claim):
    class Wrong(stochastic.UCB1):
        leap = stochastic.UCB1.leap

        def indices(self, t):
            level = math.sqrt(constant * math.log(max(t - 1, 1)))
            for arm in range(self.scores.size):
                self.scores[arm] = self.averages[arm] + level * self.widths[arm]
            return self.scores

    monkeypatch.setattr(stochastic, "UCB1", Wrong)
    assert claim in refuted(verdicts("ucb1", horizon=horizon, runs=50))


def test_greedy_that_refuses_poor_offers(monkeypatch):
    monkeypatch.setattr(blocking, "Greedy", lambda: blocking.one_arm.Accept([1, 0]))
    claims = verdicts("greedy-ratio", delays=[4, 8, 16, 32], runs=20)
    assert refuted(claims) == set(claims)


def test_rounding_that_drops_every_tenth_round(monkeypatch):
    class Forgetful(blocking.Rounding):
        def select(self, t, context, free, rng):
            arm = draw(self.cumulative_chances[context], rng)
            return arm if t % 10 and arm < free.size and free[arm] else NO_ARM

    monkeypatch.setattr(blocking, "Rounding", Forgetful)
    broken = {"rounding-simulation", "rounding-simulation-pooled", "rounding-tight-simulated"}
    assert broken <= refuted(verdicts("rounding", instances=40))


def test_rounding_of_an_lp_that_forgets_the_delays(monkeypatch):
    solve_lp = blocking.solve_lp

    def careless(problem):
        return solve_lp(blocking.Problem(problem.means, problem.frequencies, np.ones(problem.arms)))

    monkeypatch.setattr(blocking.bounds, "solve_lp", careless)
    assert "rounding-guarantee" in refuted(verdicts("rounding", instances=20, horizon=10))


def test_exploration_that_ignores_the_lp(monkeypatch):
    class Unplanned(side_observations.LPExploration):
        leap = side_observations.LPExploration.leap

        def most_behind_plan(self, t, best, rng):
            for j in range(self.scores.size):
                gap = self.estimates[best] - self.estimates[j]
                self.scores[j] = -self.information[j] * gap**2 if j != best else -np.inf
            # The least settled rival, or the best arm itself if it is known less well.
            rival = argmax(self.scores, rng)
            return best if self.information[best] < self.information[rival] else rival

    monkeypatch.setattr(side_observations, "LPExploration", Unplanned)
    broken = {"side-observations-slope-path", "side-observations-slope-scout"}
    assert broken <= refuted(verdicts("side-observations", runs=400))
