"""MOSS: its index by hand, and its runs against a second implementation."""

import math

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib.stochastic import MOSS, Bernoulli, Table
from tests.cases import NORMAL, THREE_ARMS, bare, same_law


def plays_by_the_formula(rewards, horizon):
    """The arms played from round K + 1 on, if each arm's first reward is in column 0."""
    arms, rounds = rewards.shape
    seen, plays = [[row[0]] for row in rewards], []
    for t in range(arms, rounds):
        indices = [
            sum(x) / len(x) + math.sqrt(max(math.log(horizon / (arms * len(x))), 0) / len(x))
            for x in seen
        ]
        plays.append(indices.index(max(indices)))
        seen[plays[-1]].append(rewards[plays[-1], t])
    return plays


@pytest.mark.parametrize(("pulls", "bonus"), [(1, 1.517427), (4, 0.478615), (10, 0), (25, 0)])
def test_the_index_by_hand(pulls, bonus):
    policy = bl.Player(THREE_ARMS, MOSS(30)).policy
    for log_n in 0.0, 9.0:
        assert policy.index(0.25, pulls, log_n) == pytest.approx(0.25 + bonus, abs=1e-6)


@pytest.mark.parametrize("arms", [1, 2, 7])
@pytest.mark.parametrize("horizon", [1, 50, 400, 10**15])
def test_simulate_trace_and_player_follow_the_formula(arms, horizon):
    # Rewards that never tie, and on which the order of the first plays has no effect.
    rewards = np.random.default_rng(arms).random((arms, 400))
    rewards[:, :arms] = rewards[:, :1]
    table, policy = Table(rewards), MOSS(horizon)
    result = bl.simulate(table, policy, 400, 1, times=range(1, 401), count_pulls=True)
    player, by_hand = bl.Player(Bernoulli([0.5] * arms), policy, 0), []
    for column in rewards.T:
        by_hand.append(player.select())
        player.update(column[by_hand[-1]])
    traced = bl.trace(table, policy, 400)["played"]
    for plays in map(list, (result.schedule().argmax(axis=1), traced, by_hand)):
        assert sorted(plays[:arms]) == list(range(arms))
        assert plays[arms:] == plays_by_the_formula(rewards, horizon)


@pytest.mark.parametrize("means", [[0.5, 0.5, 0.45], [1, 1, 0], [0, 0, 0]])
def test_the_shortcut_changes_no_choice_even_where_indices_tie(means):
    fast, plain = (
        bl.simulate(Bernoulli(means), policy, 600, 4, count_pulls=True, compiled=False).pulls
        for policy in (MOSS(200), bare(MOSS(200)))
    )
    assert np.array_equal(fast, plain)


def test_leaps_keep_the_law():
    assert same_law(Bernoulli([0.51, 0.5]), MOSS(40_000), runs=300) > 1e-4


@pytest.mark.parametrize(
    "horizon", [0, -5, 2.5, math.inf, math.nan, None, "100", True, [9], 10**30]
)
def test_a_bad_horizon_is_refused(horizon):
    with pytest.raises(ValueError, match=r"^horizon must be"):
        MOSS(horizon)


def test_gaussian_rewards_are_refused():
    with pytest.raises(ValueError, match=r"needs rewards in \[0, 1\]"):
        bl.simulate(NORMAL, MOSS(100), 100)


def test_the_contract():
    bl.check_policy(THREE_ARMS, MOSS(200))
