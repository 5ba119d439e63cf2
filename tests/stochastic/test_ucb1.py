import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib.stochastic import UCB1, Bernoulli, Greedy
from tests.cases import TEN_ARMS
from tests.helpers import assert_near


@pytest.mark.parametrize(
    ("problem", "horizon", "runs", "regret", "error"),
    [
        (TEN_ARMS, 10**4, 1000, 375.3, 0.2),
        (TEN_ARMS, 10**5, 200, 618.1, 0.8),
        (TEN_ARMS, 10**9, 20, 1327, 11),
        (Bernoulli([0.9, 0.6]), 10**4, 1000, 46.9, 0.3),
        (Bernoulli([0.9, 0.6]), 10**6, 500, 88.3, 0.4),
    ],
)
def test_ucb1_matches_the_reference_regret(problem, horizon, runs, regret, error):
    assert_near(bl.simulate(problem, UCB1(), horizon, runs).regret[:, -1], regret, error)


def test_ucb1_by_hand_on_arms_without_noise():
    # After 5 rounds the indices are 1 + √(2 ln 5 / 4) = 1.897 and √(2 ln 5) = 1.794.
    # After 6 they are 1 + √(2 ln 6 / 5) = 1.847 and √(2 ln 6) = 1.893.
    result = bl.simulate(Bernoulli([1, 0]), UCB1(), 8, runs=5, times=range(2, 9))
    assert (result.regret == [1, 1, 1, 1, 1, 2, 2]).all()


def test_each_arm_is_played_once_first_in_random_order():
    result = bl.simulate(TEN_ARMS, UCB1(), 10, runs=2000, times=[1], count_pulls=True)
    assert (result.pulls[:, -1] == 1).all()
    assert_near(result.pulls[:, 0], 0.1)


def test_greedy_locks_on_to_a_worse_arm():
    # With probability 1/2 × 1/4 only the worse arm pays at first, and it keeps the lead for ever.
    result = bl.simulate(Bernoulli([0.5, 0.25]), Greedy(), 1000, runs=2000, count_pulls=True)
    assert (result.pulls[:, -1, 0] == 1).mean() > 1 / 8


@pytest.mark.parametrize(("means", "horizon"), [([0.4], 10**12), ([0.5, 0.5], 10**4), ([0, 0], 50)])
def test_no_regret_with_one_arm_or_only_best_arms(means, horizon):
    result = bl.simulate(Bernoulli(means), UCB1(), horizon, runs=3)
    assert (result.regret == 0).all()
    assert result.reward[:, -1] == pytest.approx(means[0] * horizon)


def test_bounds_ignore_tied_best_arms():
    problem = Bernoulli([1, 1, 0.5])
    assert bl.stochastic.ucb1_limit(problem) == 4
    assert bl.stochastic.ucb1_bound(problem, [1, np.e]) == pytest.approx([1, 17])


def test_a_subclass_with_other_indices_is_obeyed():
    class TakesTurns(UCB1):
        def indices(self, t):
            self.scores[t % 2], self.scores[1 - t % 2] = -1.0, -2.0
            return self.scores

    assert bl.simulate(Bernoulli([1, 0]), TakesTurns(), 100, 1).regret[0, -1] == 50


def test_a_subclass_that_changes_a_resting_arm_is_obeyed():
    class Forgets(UCB1):
        def update(self, arm, reward):
            self.update_many(arm, reward, 1)
            if self.pulls.sum() == 200:
                self.averages[1] = np.inf

    rounds = bl.trace(Bernoulli([1, 0]), Forgets(), 202)
    assert rounds.loc[200:, "played"].tolist() == [0, 1, 0]


@pytest.mark.parametrize("base", [bl.stochastic.KLUCB, bl.stochastic.Thompson])
def test_a_subclass_may_change_what_it_knows_of_a_resting_arm(base):
    class Tipped(base):
        def update(self, arm, reward):
            self.update_many(arm, reward, 1)
            if self.pulls.sum() == 500:
                self.update_many(1, 10.0**4, 10**4)

    rounds = bl.trace(Bernoulli([0.7, 0]), Tipped(), 510)
    assert rounds.loc[501:, "played"].tolist() == [1] * 10
