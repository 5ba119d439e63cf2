"""Leaping and stepping must agree in distribution."""

import numpy as np
import pytest
from scipy import stats

import bandit_lib as bl
from bandit_lib import side_observations as side
from bandit_lib.stochastic import UCB1, Bernoulli
from tests.helpers import assert_near
from tests.test_side_observations import PATH, SCOUT


def same_law(problem, policy, horizon=40_000, runs=600):
    """The least p-value of Kolmogorov–Smirnov tests on each arm's plays, and on the late regret."""
    samples = []
    for seed, leaps in enumerate((True, False)):
        options = {"times": [horizon // 4], "count_pulls": True, "leaps": leaps}
        result = bl.simulate(problem, policy, horizon, runs, seed, **options)
        late = np.diff(result.regret).round(6)
        samples.append(np.hstack([result.pulls[:, -1], late]))
    return stats.ks_2samp(*samples, method="asymp").pvalue.min()


@pytest.mark.parametrize(
    ("problem", "policy"),
    [
        (Bernoulli([0.9, 0.6, 0.1]), UCB1()),
        (Bernoulli([0.5, 0.4]), UCB1()),
        (PATH, side.LPExploration()),
        (SCOUT, side.LPExploration()),
        (SCOUT, side.UCB()),
    ],
)
def test_leaping_and_stepping_agree(problem, policy):
    assert same_law(problem, policy) > 1e-4


def test_that_comparison_catches_a_reckless_leap():
    class Reckless(UCB1):
        def leap(self, t, arm, means):
            return t // 4 if self.pulls[arm] > 2000 else 1

    assert same_law(Bernoulli([0.9, 0.6, 0.1]), Reckless()) < 1e-4


@pytest.mark.parametrize("means", [[1, 0], [1, 0, 0]])
def test_without_noise_they_agree_exactly(means):
    leaping, stepping = (
        bl.simulate(Bernoulli(means), UCB1(), 10**7, runs=1, leaps=leaps) for leaps in (True, False)
    )
    assert np.array_equal(leaping.regret, stepping.regret)


def test_ucb1_keeps_its_leader_through_a_leap_of_zeros():
    rng = np.random.default_rng(0)
    lengths = []
    for _ in range(100):
        policy = Bernoulli([0.5] * 3).started(UCB1())
        for arm, pulls in enumerate([rng.integers(10_000, 40_000), *rng.integers(1, 3000, 2)]):
            policy.update_many(arm, float(rng.binomial(pulls, 0.9 if arm == 0 else 0.2)), pulls)
        t = int(policy.pulls.sum()) + 1
        leader = policy.select(t, rng)
        lengths.append(policy.leap(t, leader, None))
        for step in range(1, lengths[-1]):
            policy.update(leader, 0.0)
            assert policy.select(t + step, rng) == leader
    assert np.median(lengths) > 100


def test_a_subclass_does_not_inherit_a_leap():
    class Fickle(UCB1):
        def select(self, t, rng):
            return t % 2

    result = bl.simulate(Bernoulli([1, 0]), Fickle(), 100_000, runs=1)
    assert result.regret[0, -1] == 50_000


def test_the_total_of_a_huge_leap_has_the_binomial_spread():
    class OneLeap(bl.stochastic.Policy):
        diagnostic_names = ("total",)

        def select(self, t, rng):
            return 0

        def leap(self, t, arm, means):
            return 10**12

        def update_many(self, arm, total, rounds):
            self.diagnostics[0] = total

    result = bl.simulate(Bernoulli([0.9]), OneLeap(), 10**12, runs=20_000, times=[10**12])
    scores = (result.diagnostics["total"][:, 0] - 0.9e12) / np.sqrt(0.09e12)
    assert_near(scores, 0)
    assert_near(scores**2, 1)
