"""The divergence, KL-UCB, Thompson sampling and the bound that they attain."""

import math
from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy import integrate, stats

import bandit_lib as bl
from bandit_lib import stochastic
from bandit_lib._run.beta_tails import BetaTails
from bandit_lib.stochastic import (
    KLUCB,
    UCB1,
    Bernoulli,
    Gaussian,
    Table,
    Thompson,
    kl,
    kl_index,
    lai_robbins,
)
from tests.chapters import verdicts
from tests.helpers import assert_near
from tests.test_leaps import same_law
from tests.test_stochastic import TEN_ARMS

CONTRACT = [
    (problem, policy)
    for problem in (Bernoulli([0.9, 0.6, 0.5]), Gaussian([1, -0.5, 0], sigma=2))
    for policy in (KLUCB(), Thompson())
]


def bisected_index(mean, budget):
    """By bisection in 50 digits, straight from the definition."""
    with localcontext(prec=50):
        p = low = Decimal(mean)
        high = Decimal(1)
        for _ in range(110):
            q = (low + high) / 2
            divergence = sum(x * (x / y).ln() for x, y in [(p, q), (1 - p, 1 - q)] if x)
            low, high = (q, high) if divergence <= budget else (low, q)
        return float(low)


@pytest.mark.parametrize("mean", [0, 1e-15, 1e-6, 0.1, 0.5, 0.9, 1 - 1e-6, 1 - 1e-15, 1])
def test_the_index_matches_an_independent_solver(mean):
    for pulls in (1, 7, 1000, 10**9, 10**15):
        for rounds in (2, 10**15):
            budget = math.log(rounds) / pulls
            index = kl_index(mean, budget)
            assert index == pytest.approx(bisected_index(mean, budget), rel=1e-14, abs=0)
            assert (index == 1) == (mean == 1)


@pytest.mark.parametrize("mean", [0, 0.3, 1])
def test_the_index_with_no_budget_and_with_no_limit(mean):
    assert kl_index(mean, 0) == mean
    assert kl_index(mean, math.inf) == pytest.approx(1)


class PlainKLUCB(stochastic.problem.Averaging):
    def select(self, t, rng):
        indices = self.averages.copy()
        for arm in range(indices.size):
            if self.pulls[arm] > 0:
                indices[arm] = kl_index(self.averages[arm], math.log(t - 1) / self.pulls[arm])
        return bl.argmax(indices, rng)


@pytest.mark.parametrize(
    "means", [TEN_ARMS.means, [0.5, 0.5, 0.49], [1, 1, 0.99], [0, 0, 0], [0.01, 0.002], [0.3]]
)
def test_klucb_plays_exactly_as_if_it_solved_for_every_index(means):
    fast, plain = (
        bl.simulate(Bernoulli(means), policy, 4000, 20, count_pulls=True, leaps=False).pulls
        for policy in (KLUCB(), PlainKLUCB())
    )
    assert np.array_equal(fast, plain)


def test_klucb_leaps_leave_the_law_unchanged():
    assert same_law(Bernoulli([0.6, 0.5, 0.1]), KLUCB(), horizon=60_000, runs=300) > 1e-4


def test_klucb_keeps_its_leader_through_a_leap_of_zeros():
    rng = np.random.default_rng(0)
    lengths = []
    for _ in range(40):
        problem = Bernoulli(rng.random() * np.array([1, 0.6, 0.3]))
        policy = problem.started(KLUCB())
        for arm, pulls in enumerate([rng.integers(10_000, 20_000), *rng.integers(50, 3000, 2)]):
            policy.update_many(arm, float(rng.binomial(pulls, problem.means[arm])), pulls)
        t = int(policy.pulls.sum()) + 1
        leader = policy.select(t, rng)
        lengths.append(policy.leap(t, leader, problem.means))
        # The last round of a leap is the worst: the leader only falls, and its rivals only rise.
        policy.update_many(leader, 0.0, lengths[-1] - 1)
        assert PlainKLUCB.select(policy, t + lengths[-1] - 1, rng) == leader
    assert np.median(lengths) > 100


def test_klucb_never_leaves_an_arm_that_never_fails():
    result = bl.simulate(Bernoulli([1, 0.5, 0]), KLUCB(), 10**15, runs=500, count_pulls=True)
    assert (result.pulls[:, -1, 2] == 1).all()
    assert_near(result.pulls[:, -1, 1], 2)  # It is played until it first fails.


@pytest.mark.parametrize(
    ("policy", "horizon", "runs", "regret", "error"),
    [
        (KLUCB(), 10**4, 1000, 67.2, 0.2),
        (KLUCB(), 10**5, 150, 93.5, 0.3),
        (Thompson(), 10**4, 1000, 47.5, 0.2),
        (Thompson(), 10**5, 100, 65.1, 0.3),
    ],
)
def test_the_reference_regrets(policy, horizon, runs, regret, error):
    assert_near(bl.simulate(TEN_ARMS, policy, horizon, runs).regret[:, -1], regret, error)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 2), (1, 30), (4, 9), (120, 30), (2.5, 7.5)])
def test_a_tail_draw_has_the_beta_law(a, b):
    tails, rng, law = BetaTails(1), np.random.default_rng(0), stats.beta(a, b)
    tails.fit(0, a, b)
    to_beat = law.isf(0.015)
    draws = np.array([tails.draw(0, to_beat, rng) for _ in range(60_000)])
    assert (draws == 0).any() == ((a, b) != (1, 1))  # The short cut was taken.
    assert_near(draws > to_beat, 0.015)
    assert stats.kstest(law.sf(draws[draws > to_beat]) / 0.015, "uniform").pvalue > 1e-4


def test_thompson_plays_each_arm_with_its_chance_of_being_best():
    counts = [(60, 40), (4, 9), (20, 25), (0, 3)]
    policy, rng = Bernoulli([0.5] * 4).started(Thompson()), np.random.default_rng(0)
    for arm, (successes, failures) in enumerate(counts):
        policy.update_many(arm, successes, successes + failures)
        policy.rivals.fit(arm, 1 + successes, 1 + failures)
    choices = np.array([policy.select(200, rng) for _ in range(50_000)])
    x = np.linspace(0, 1, 2001)
    laws = [stats.beta(1 + successes, 1 + failures) for successes, failures in counts]
    for arm, law in enumerate(laws):
        others_under = np.prod([other.cdf(x) for other in laws if other is not law], axis=0)
        assert_near(choices == arm, integrate.simpson(law.pdf(x) * others_under, x=x))


class PlainThompson(stochastic.problem.Averaging):
    def select(self, t, rng):
        draws = self.totals.copy()
        for arm in range(draws.size):
            draws[arm] = rng.beta(1 + self.totals[arm], 1 + self.pulls[arm] - self.totals[arm])
        return bl.argmax(draws, rng)


def test_thompson_has_the_law_of_drawing_every_arm():
    fast, plain = (
        bl.simulate(Bernoulli([0.6, 0.5, 0.3, 0]), policy, 500, 6000, seed, count_pulls=True).pulls
        for seed, policy in enumerate((Thompson(), PlainThompson()))
    )
    assert stats.ks_2samp(fast[:, -1], plain[:, -1], method="asymp").pvalue.min() > 1e-4


def test_gaussian_thompson_by_hand():
    # In round 3 each draw has variance σ² about a reward with variance σ².
    result = bl.simulate(Gaussian([3, 0], sigma=2), Thompson(), 3, runs=20_000)
    assert_near(result.regret[:, -1], 3 + 3 * stats.norm.cdf(-3 / 4))


def test_gaussian_klucb_is_ucb1_scaled_by_sigma():
    fast, rng = Gaussian([0, 0], sigma=3).started(KLUCB()), np.random.default_rng(0)
    fast.update_many(0, -8.0, 4)
    fast.update_many(1, 9.0, 9)
    assert fast.select(14, rng) == 1
    assert fast.indices == pytest.approx([-2, 1] + 3 * np.sqrt(2 * np.log(13) / np.array([4, 9])))


def test_the_constant_by_hand():
    assert lai_robbins(TEN_ARMS) == pytest.approx(8.69846, abs=5e-6)
    assert lai_robbins(Bernoulli([0.5, 0.5, 0])) == pytest.approx(0.5 / math.log(2))
    assert lai_robbins(Bernoulli([1, 0.5])) == lai_robbins(Bernoulli([0.3])) == 0
    assert lai_robbins(Gaussian([1, 0, -1], sigma=2)) == pytest.approx(8 + 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bl.simulate(Gaussian([1, 0]), UCB1(), 10), r"policy UCB1\(\) needs rewards in"),
        (lambda: Gaussian([1, 0], sigma=0), "sigma "),
        (lambda: Gaussian([np.nan]), "means "),
        (lambda: lai_robbins(Table([[1]])), "problem "),
        (lambda: stochastic.ucb1_limit(Gaussian([1, 0])), "problem "),
        (lambda: kl(0.5, 1.5), "p and q "),
        (lambda: kl_index(2, 1), "mean "),
        (lambda: kl_index(0.5, np.nan), "budget "),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=f"^{message}"):
        call()


def test_the_chapter_refutes_a_policy_that_explores_too_much(monkeypatch):
    def too_wide():
        policy = UCB1()
        policy.any_rewards = True
        return policy

    monkeypatch.setattr(stochastic, "KLUCB", too_wide)
    assert verdicts("lai-robbins", runs=20)["lai-robbins-klucb"].verdict == "refuted"
