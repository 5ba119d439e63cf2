"""Leaping and stepping must agree in distribution."""

import copy
import math

import numpy as np
import pytest

import bandit_lib as bl
from bandit_engine.shortcuts import leaps
from bandit_lib import side_observations as side
from bandit_lib.stochastic import KLUCB, UCB1, Bernoulli
from tests.cases import PATH, SCOUT, OwnKL, OwnMOSS, OwnUCB, bare, same_law, with_shortcut
from tests.helpers import assert_near


@pytest.mark.parametrize(
    ("problem", "policy", "horizon", "runs"),
    [
        (Bernoulli([0.9, 0.6, 0.1]), UCB1(), 40_000, 600),
        (Bernoulli([0.5, 0.4]), UCB1(), 40_000, 600),
        (Bernoulli([0.6, 0.5, 0.1]), KLUCB(), 60_000, 300),
        (Bernoulli([0.9, 0.6, 0.1]), OwnUCB(0.5), 40_000, 600),
        (Bernoulli([0.5, 0.4]), OwnUCB(4), 40_000, 600),
        (Bernoulli([1, 0.9, 0.5]), OwnUCB(4), 40_000, 600),
        (Bernoulli([0.6, 0.5, 0.1]), OwnMOSS(), 40_000, 600),
        (Bernoulli([0.6, 0.5, 0.1]), OwnKL(), 60_000, 300),
        (PATH, side.LPExploration(), 40_000, 600),
        (SCOUT, side.LPExploration(), 40_000, 600),
        (SCOUT, side.UCB(), 40_000, 600),
    ],
)
def test_leaping_and_stepping_agree(problem, policy, horizon, runs):
    assert same_law(problem, policy, horizon, runs) > 1e-4


def test_that_comparison_catches_a_reckless_leap():
    class Reckless(UCB1):
        def leap(self, t, arm, means):
            return t // 4 if self.pulls[arm] > 2000 else 1

    assert same_law(Bernoulli([0.9, 0.6, 0.1]), Reckless()) < 1e-4


@pytest.mark.parametrize("policy", [UCB1(), KLUCB(), OwnUCB(0.5), OwnMOSS(), OwnKL()], ids=str)
@pytest.mark.parametrize("means", [[1, 0], [1, 0, 0]])
def test_without_noise_they_agree_exactly(policy, means):
    leaping, stepping = (
        bl.simulate(Bernoulli(means), policy, 10**7, runs=1, leaps=on) for on in (True, False)
    )
    assert np.array_equal(leaping.regret, stepping.regret)


@pytest.mark.parametrize("policy", [side.UCB(), side.LPExploration()], ids=str)
def test_without_leaps_a_gaussian_shortcut_changes_no_play(policy):
    options = {"leaps": False, "count_pulls": True, "compiled": False}
    fast, plain = (bl.simulate(SCOUT, p, 500, 2, **options).pulls for p in (policy, bare(policy)))
    assert np.array_equal(fast, plain)


def check_a_leap_of_zeros(problem, policy, history, rng):
    """After this (total, pulls) for each arm, no round of the leap has another leader.

    Returns the leap's length.
    """
    fast = with_shortcut(problem, policy)
    plain = fast.policy
    for arm, (total, pulls) in enumerate(history):
        fast.update_many(arm, float(total), pulls)
    t = int(plain.pulls.sum()) + 1
    leader = fast.select(t, rng)
    length = fast.leap(t, leader, problem.means)
    if length > 1:
        # The last round is the worst: the leader only falls, and its rivals only rise.
        plain.update_many(leader, 0.0, length - 1)
        assert plain.select(t + length - 1, rng) == leader
    return length


def test_ucb1_keeps_its_leader_through_a_leap_of_zeros():
    rng, lengths = np.random.default_rng(0), []
    for _ in range(100):
        pulls = [rng.integers(10_000, 40_000), *rng.integers(1, 3000, 2)]
        history = zip(rng.binomial(pulls, [0.9, 0.2, 0.2]), pulls, strict=True)
        lengths.append(check_a_leap_of_zeros(Bernoulli([0.5] * 3), UCB1(), history, rng))
    assert np.median(lengths) > 100


def test_klucb_keeps_its_leader_through_a_leap_of_zeros():
    rng, lengths = np.random.default_rng(0), []
    for _ in range(40):
        problem = Bernoulli(rng.random() * np.array([1, 0.6, 0.3]))
        pulls = [rng.integers(10_000, 20_000), *rng.integers(50, 3000, 2)]
        history = zip(rng.binomial(pulls, problem.means), pulls, strict=True)
        lengths.append(check_a_leap_of_zeros(problem, KLUCB(), history, rng))
    assert np.median(lengths) > 100


@pytest.mark.parametrize("policy", [OwnUCB(4), OwnMOSS(), OwnKL()], ids=str)
def test_a_readers_index_keeps_its_leader_through_every_leap_of_zeros(policy):
    # Its leaps lengthen as a run goes on, so they are taken from a run.
    problem, rng = Bernoulli([0.9, 0.6, 0.1]), np.random.default_rng(0)
    fast = with_shortcut(problem, policy)
    plain, t, longest = fast.policy, 1, 1
    while t < 10**6:
        leader = fast.select(t, rng)
        rounds = max(1, min(int(fast.leap(t, leader, problem.means)), 10**6))
        if rounds > 1:
            unlucky = copy.copy(plain)
            vars(unlucky).update({k: copy.copy(x) for k, x in vars(plain).items()})
            unlucky.update_many(leader, 0.0, rounds - 1)
            assert unlucky.select(t + rounds - 1, rng) == leader
        fast.update_many(leader, float(rng.binomial(rounds, problem.means[leader])), rounds)
        t, longest = t + rounds, max(longest, rounds)
    assert longest > 100


def test_a_readers_ucb1_has_ucb1s_regret_after_a_trillion_rounds():
    own, built_in = (
        bl.Estimate.of(bl.simulate(Bernoulli([0.9, 0.3]), policy, 10**12, 20, seed).regret[:, -1])
        for seed, policy in enumerate([OwnUCB(2), UCB1()])
    )
    assert_near(own, built_in.mean, built_in.error)


@pytest.mark.parametrize("policy", [OwnUCB(4), OwnMOSS()], ids=str)
def test_a_readers_index_reaches_a_trillion_rounds(policy):
    # The arm that never pays is played until its bonus falls to the gap, which is 0.5.
    result = bl.simulate(Bernoulli([0.5, 0]), policy, 10**12, runs=1, count_pulls=True)
    pulls = result.pulls[0, -1, 1]
    assert policy.index(0, pulls, math.log(10**12)) == pytest.approx(0.5, abs=0.01)
    assert result.pulls[0, -1].sum() == 10**12


def test_a_readers_kl_index_never_leaves_an_arm_that_never_fails():
    result = bl.simulate(Bernoulli([1, 0.5, 0]), OwnKL(), 10**12, runs=500, count_pulls=True)
    assert (result.pulls[:, -1, 2] == 1).all()
    assert_near(result.pulls[:, -1, 1], 2)  # It is played until it first fails.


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


def likely_leap(policy, means, history):
    problem = Bernoulli(means)
    fast = with_shortcut(problem, policy)
    for arm, (average, pulls) in enumerate(history):
        fast.update_many(arm, average * pulls, pulls)
    t = int(fast.policy.pulls.sum()) + 1
    assert fast.select(t, np.random.default_rng(0)) == 0
    sure = fast.sure_rounds(t, 0, problem.means)
    return fast.policy, t, sure, max(fast.leap(t, 0, problem.means) for _ in range(30))


@pytest.mark.parametrize(
    ("policy", "rival_pulls"), [(UCB1(), 390_000), (KLUCB(), 98_000), (OwnUCB(2), 390_000)], ids=str
)
@pytest.mark.parametrize("mean", [0.5, 0.491])
def test_a_likely_leap_survives_the_lag_that_hoeffding_allows(policy, rival_pulls, mean):
    plain, t, sure, rounds = likely_leap(policy, [mean, 0.49], [(0.5, 10**8), (0.49, rival_pulls)])
    assert rounds > 10 * sure
    for done in np.linspace(1, rounds - 1, 200):
        total = plain.totals[0] + max(done * mean - 5 * math.sqrt(rounds), 0)
        pulls, log_n = plain.pulls[0] + done, math.log(t + done - 1)
        assert plain.index(total / pulls, pulls, log_n) > plain.index_of(1, log_n)


def test_against_a_distant_rival_every_leap_is_sure():
    _, _, sure, rounds = likely_leap(UCB1(), [0.9, 0.5], [(0.9, 10**8), (0.5, 300)])
    assert rounds == sure


def test_likely_leaps_keep_the_law(monkeypatch):
    monkeypatch.setattr(leaps, "PULLS_BEFORE_LEAPING", 100)
    monkeypatch.setattr(leaps, "PULLS_BEFORE_LIKELY_LEAPS", 5000)
    monkeypatch.setattr(leaps, "SHORTEST_LIKELY_LEAP", 30)
    assert same_law(Bernoulli([0.8, 0.65]), UCB1(), 300_000, 400) > 1e-4
