"""UCB1's constant, Thompson's prior, UCB-V, IMED and a sigma for each arm."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import bandit_lib as bl
from bandit_engine.shortcuts.beta_tails import BetaTails
from bandit_lib.stochastic import (
    IMED,
    KLUCB,
    UCB1,
    UCBV,
    Bernoulli,
    Gaussian,
    Table,
    Thompson,
    lai_robbins,
)
from tests.cases import THREE_ARMS, bare, same_law, with_shortcut
from tests.helpers import assert_near

SIGMAS = [0.3, 4, 1]
UNEVEN = Gaussian([1, 0.5, 0], SIGMAS)


def ucb1(seen, i, n, c):
    return np.mean(seen[i]) + math.sqrt(c * math.log(n) / len(seen[i]))


def ucbv(seen, i, n, zeta):
    x, e = seen[i], zeta * math.log(n)
    return np.mean(x) + math.sqrt(2 * np.var(x) * e / len(x)) + 3 * e / len(x)


def imed(seen, i, n, sigmas):
    p, q = np.mean(seen[i]), max(map(np.mean, seen))
    if sigmas:
        divergence = (p - q) ** 2 / (2 * sigmas[i] ** 2)
    else:
        divergence = special.rel_entr([p, 1 - p], [q, 1 - q]).sum()
    return -len(seen[i]) * divergence - math.log(len(seen[i]))


def gaussian_klucb(seen, i, n, sigmas):
    return np.mean(seen[i]) + math.sqrt(2 * sigmas[i] ** 2 * math.log(n) / len(seen[i]))


FRACTIONS = Table(np.random.default_rng(0).random((3, 300)) ** [[1], [1.3], [4]])


@pytest.mark.parametrize(
    ("problem", "policy", "index", "setting"),
    [
        (FRACTIONS, UCB1(0.1), ucb1, 0.1),
        (THREE_ARMS, UCB1(c=30), ucb1, 30),
        (FRACTIONS, UCBV(), ucbv, 1.2),
        (THREE_ARMS, UCBV(zeta=0.5), ucbv, 0.5),
        (FRACTIONS, IMED(), imed, None),
        (Bernoulli([0.6, 0.5, 0]), IMED(), imed, None),
        (Bernoulli([1, 1, 0.9]), IMED(), imed, None),
        (UNEVEN, IMED(), imed, SIGMAS),
        (UNEVEN, KLUCB(), gaussian_klucb, SIGMAS),
    ],
)
def test_every_play_follows_the_papers_formula(problem, policy, index, setting):
    rounds, seen = bl.trace(problem, policy, 300), [[], [], []]
    for n, (arm, reward) in enumerate(zip(rounds["played"], rounds["feedback"], strict=True)):
        if n < 3:
            assert not seen[arm]
        else:
            indices = [index(seen, i, n, setting) for i in range(3)]
            assert indices[arm] >= max(indices) - 1e-9
        seen[arm].append(reward)
    options = {"times": rounds.index, "count_pulls": True, "compiled": problem is UNEVEN}
    result = bl.simulate(problem, policy, 300, 1, **options)
    assert result.schedule().argmax(axis=1).tolist() == rounds["played"].tolist()


@pytest.mark.parametrize("c", [1e-9, 0.5, 50, 1e6])
def test_ucb1s_shortcut_changes_no_choice(c):
    for means in [0.5, 0.5, 0.4], [1, 0], [0.3]:
        fast, plain = (
            bl.simulate(Bernoulli(means), policy, 400, 3, count_pulls=True, compiled=False).pulls
            for policy in (UCB1(c), bare(UCB1(c)))
        )
        assert np.array_equal(fast, plain)


@pytest.mark.parametrize("c", [0.1, 2, 200, 1e5])
def test_ucb1_would_have_played_a_whole_leap_of_zeros(c):
    # The rival's one pull makes its index rise fastest. Its total is set to leave a small lead.
    pulls, t, problem = 10**9, 10**9 + 2, Bernoulli([0.5, 0.5])
    fast = with_shortcut(problem, UCB1(c))
    policy = fast.policy
    fast.update_many(0, 0.1 * pulls, pulls)
    fast.update_many(1, 0.099 - math.sqrt(c * math.log(t)) * (1 - pulls**-0.5), 1)
    rounds = fast.leap(t, 0, problem.means)
    policy.update_many(0, 0.0, rounds - 1)
    leader, rival = policy.indices(t + rounds - 1)
    assert rounds > 1000
    assert leader > rival


@pytest.mark.parametrize("prior", [(0.5, 0.5), (1, 30), (40, 0.7), (1e-3, 1e-3)])
def test_thompsons_shortcut_keeps_the_law(prior):
    assert same_law(Bernoulli([0.6, 0.5, 0.02]), Thompson(prior), horizon=60, runs=2000) > 1e-4


@pytest.mark.parametrize(("a", "b"), [(0.5, 30), (0.9, 3), (30, 0.5)])
def test_no_tangent_bounds_a_density_that_is_not_log_concave(a, b):
    tails = BetaTails(1, (1.0, 1.0))
    tails.fit(0, a, b)
    assert tails.cutoffs[0] == np.inf


@pytest.mark.parametrize(
    ("problem", "policy", "laws"),
    [
        (Bernoulli([0, 0]), Thompson((2, 7)), [stats.beta(4, 7), stats.beta(2, 8)]),
        (Gaussian([0, 0], [3, 0.2]), Thompson(), [stats.norm(1, 3 / 2**0.5), stats.norm(0, 0.2)]),
    ],
)
def test_thompson_plays_an_arm_with_its_chance_of_being_best(problem, policy, laws):
    player, rng = bl.Player(problem, policy, 0), np.random.default_rng(0)
    player.record([0, 0, 1], [1, 1, 0])
    x = np.linspace(-12, 12, 24_001)
    chance = integrate.simpson(laws[1].pdf(x) * laws[0].cdf(x), x=x)
    assert_near(np.array([player.policy.select(4, rng) for _ in range(10_000)]), chance)


def test_each_arm_pays_with_its_own_sigma():
    world, rng = UNEVEN.world(), np.random.default_rng(0)
    for arm, sigma in enumerate(SIGMAS):
        rewards = [world.draw(arm, rng) for _ in range(2000)]
        assert stats.kstest(rewards, stats.norm(UNEVEN.means[arm], sigma).cdf).pvalue > 1e-4


def test_sigmas_follow_their_labels():
    problem = Gaussian({"a": 1, "b": 0.5, "c": 0}, pd.Series({"c": 3, "a": 100, "b": 2}))
    assert problem.sigma.tolist() == [100, 2, 3]
    for each in problem, problem.relabelled(np.array([2, 0, 1])):
        assert lai_robbins(each) == pytest.approx(2 * 4 / 0.5 + 2 * 9 / 1)


@pytest.mark.parametrize("policy", [KLUCB(), Thompson(), IMED()], ids=str)
def test_equal_sigmas_are_one_sigma(policy):
    one, each = (bl.simulate(Gaussian([1, 0], s), policy, 500, 20).regret for s in (3, [3, 3]))
    assert np.array_equal(one, each)


def test_default_policies_keep_their_names_and_a_subclass_its_own_settings():
    class Timid(UCB1):
        c = 0.5

    names = UCB1(), UCB1(1), Thompson(), Thompson([2, 3])
    assert list(map(repr, names)) == [
        "UCB1()",
        "UCB1(c=1.0)",
        "Thompson()",
        "Thompson(prior=(2.0, 3.0))",
    ]
    assert Timid().index(0, 1, 2) == 1


@pytest.mark.parametrize("bad", [0, -1, math.nan, math.inf, "x", [], 1j])
def test_a_bad_setting_is_refused(bad):
    for name, make in [
        ("c", UCB1),
        ("zeta", UCBV),
        ("prior", Thompson),
        ("prior", lambda x: Thompson((1, x))),
        ("sigma", lambda x: Gaussian([0, 1], x)),
        ("sigma", lambda x: Gaussian([0, 1], [1, x])),
    ]:
        with pytest.raises(ValueError, match=f"^{name} must"):
            make(bad)


def test_what_does_not_fit_a_gaussian_problem_is_refused():
    for message, call in [
        ("^sigma must have shape", lambda: Gaussian([0, 1], [1])),
        ("^sigma must label", lambda: Gaussian({"a": 0, "b": 1}, {"a": 1, "z": 1})),
        ("^prior is a Beta", lambda: bl.simulate(UNEVEN, Thompson((2, 2)), 10)),
        ("needs rewards in", lambda: bl.simulate(UNEVEN, UCBV(), 10)),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_ucbv_refuses_an_index_that_it_would_ignore():
    class Tuned(UCBV):
        def index(self, average, pulls, log_n):
            return average

    with pytest.raises(TypeError, match="Define index_of"):
        bl.Player(Bernoulli([0.5, 0.5]), Tuned())
