"""A reader's index, the promise `monotone = True`, and policies that cache nothing."""

import math

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib.stochastic import KLUCB, UCB1, Bernoulli, IndexPolicy, Thompson, kl_index
from tests.cases import NORMAL, THREE_ARMS, OwnUCB


def with_index(formula, **members):
    members["index"] = lambda self, average, pulls, log_n: formula(average, pulls, log_n)
    return type("Mine", (IndexPolicy,), members)()


def play(policy, problem=THREE_ARMS):
    return bl.simulate(problem, policy, 50, 2, count_pulls=True, compiled=False).pulls[:, -1]


def test_each_arm_is_played_once_and_then_the_largest_index():
    policy = with_index(lambda average, pulls, log_n: -average)
    assert play(policy, Bernoulli([1, 0, 1])).tolist() == [[1, 48, 1]] * 2


def test_an_index_must_be_defined():
    with pytest.raises(NotImplementedError, match=r"must define index\(self, average, pulls"):
        play(type("Mine", (IndexPolicy,), {})())


@pytest.mark.parametrize(
    ("formula", "fault"),
    [
        (lambda average, pulls, log_n: log_n / pulls - average, "falls as the average rises"),
        (lambda average, pulls, log_n: average + log_n - 1 / pulls, "rises with the pulls"),
        (lambda average, pulls, log_n: average + 1 / (pulls + log_n), "falls as n rises"),
        # As in UCB-V: the variance, and so the bonus, falls as the average nears 1.
        (
            lambda average, pulls, log_n: (
                average + math.sqrt(2 * average * (1 - average) * log_n / pulls)
            ),
            "falls as the average rises",
        ),
    ],
)
def test_a_false_promise_is_refused(formula, fault):
    with pytest.raises(ValueError, match=f"^policy Mine cannot be monotone = True: .*{fault}"):
        play(with_index(formula, monotone=True))
    assert play(with_index(formula)).sum() == 100


def test_on_gaussian_rewards_the_promise_covers_negative_averages():
    policy = with_index(lambda average, pulls, log_n: average**2, monotone=True, any_rewards=True)
    assert play(policy).sum() == 100
    with pytest.raises(ValueError, match="falls as the average rises"):
        play(policy, NORMAL)


OVERRIDES = {
    "begin": lambda self, rng: None,
    "select": lambda self, t, rng: 0,
    "indices": lambda self, t: self.scores,
    "index_of": lambda self, arm, log_n: 0.0,
    "update": lambda self, arm, reward: None,
    "update_many": lambda self, arm, total, rounds: None,
    "count": lambda self, item, total, plays: None,
    "leap": lambda self, t, arm, means: 1,
}


@pytest.mark.parametrize("name", OVERRIDES)
def test_the_promise_is_refused_for_a_policy_that_is_more_than_its_index(name):
    policy = type("Mine", (UCB1,), {"monotone": True, name: OVERRIDES[name]})()
    with pytest.raises(ValueError, match=f"monotone = True: it defines {name} as well as index"):
        play(policy)


@pytest.mark.parametrize("base", [UCB1, KLUCB, OwnUCB])
def test_the_promise_is_not_inherited(base):
    class Contrary(base):
        def index(self, average, pulls, log_n):
            return -average

    assert base.monotone and not Contrary.monotone
    policy = Contrary(2) if base is OwnUCB else Contrary()
    assert play(policy, Bernoulli([1, 0])).tolist() == [[1, 49]] * 2


@pytest.mark.parametrize("policy", [UCB1(), KLUCB(), Thompson(), OwnUCB(2)], ids=str)
def test_a_player_heeds_news_of_a_resting_arm(policy):
    player, rng = bl.Player(Bernoulli([0.5] * 3), policy, 0), np.random.default_rng(0)

    def step():
        arm = player.select()
        player.update(rng.random() < [0.7, 0.3, 0.1][arm])
        return arm

    assert [step() for _ in range(2000)][-100:].count(2) < 5
    for _ in range(1000):
        player.policy.update(2, 1.0)
    assert [step() for _ in range(100)].count(2) > 95


@pytest.mark.parametrize(
    ("policy", "index"),
    [
        (UCB1(), lambda averages, budgets: averages + np.sqrt(2 * budgets)),
        (KLUCB(), kl_index),
    ],
    ids=["UCB1", "KLUCB"],
)
def test_a_trace_shows_every_arms_current_index(policy, index):
    rounds = bl.trace(THREE_ARMS, policy, 2000, watch=["scores", "averages", "pulls"]).loc[4:]
    scores, averages, pulls = (np.stack(rounds[name]) for name in ("scores", "averages", "pulls"))
    budgets = np.log(rounds.index.to_numpy() - 1)[:, None] / pulls
    assert scores == pytest.approx(index(averages, budgets), rel=1e-12)
    assert np.array_equal(scores[range(len(rounds)), rounds["played"]], scores.max(axis=1))


def test_an_index_may_read_the_number_of_arms_but_not_their_counts():
    class Sized(IndexPolicy):
        monotone = True

        def index(self, average, pulls, log_n):
            return average + self.pulls.size / pulls

    class Peeks(IndexPolicy):
        monotone = True

        def index(self, average, pulls, log_n):
            return average + self.pulls.sum() / pulls

    assert play(Sized()).sum() == 100
    with pytest.raises(ValueError, match="depends on the counts"):
        play(Peeks())


def test_an_index_must_be_defined_up_to_the_horizon_and_no_further():
    assert play(with_index(lambda a, n, _: a + math.log(50 / n) ** 0.5, monotone=True)).sum() == 100
    with pytest.raises(ValueError, match=r"more pulls than rounds. Use max"):
        play(with_index(lambda a, n, log_n: a + math.sqrt(log_n - math.log(n)), monotone=True))


def test_counts_from_a_prior_do_not_pass_for_an_arm_that_never_fails():
    class Doubtful(UCB1):
        monotone = True

        def start(self, problem):
            super().start(problem)
            for arm in range(problem.arms):
                self.update_many(arm, 2.0, 20)

    bare = type("Bare", (Doubtful,), {})
    fast, plain = (
        bl.simulate(Bernoulli([1, 0.9]), policy(), 300, 10, compiled=False).regret
        for policy in (Doubtful, bare)
    )
    assert np.array_equal(fast, plain)
