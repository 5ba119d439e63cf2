"""Exp3 against its pseudocode, its world against the table, and the places where Exp3 loses."""

import numpy as np
import pytest
from scipy.special import softmax

import bandit_lib as bl
from bandit_lib import Estimate
from bandit_lib.stochastic import UCB1, Bernoulli, Exp3, Policy, Table
from tests.helpers import DEVIATIONS

RNG = np.random.default_rng(0)
TABLES = [Table(RNG.random((arms, 100 * arms))) for arms in (2, 4, 8)]


class Undivided(Exp3):
    def update(self, arm, reward):
        self.weights.charge(arm, reward, 1.0)


class Clipped(Exp3):
    def update(self, arm, reward):
        self.weights.charge(arm, reward, max(self.weights.chances[arm], 1e-3))


class TooSlow(Exp3):
    def start(self, problem):
        super().start(problem)
        self.weights.rate *= 0.99


class Likeliest(Exp3):
    def select(self, t, rng):
        super().select(t, rng)
        return self.weights.chances.argmax()


class InTurn(Exp3):
    def select(self, t, rng):
        super().select(t, rng)
        self.weights.chances[:] = np.maximum(self.weights.chances, 1e-12)
        return t % self.weights.chances.size


def replay(policy, table):
    """The arms played, and the policy's probabilities[round, arm]."""
    run = bl.trace(table, policy(table.rounds), table.rounds, watch="weights.chances")
    return run["played"].to_numpy(), np.stack(run["weights.chances"])


def has_the_pseudocodes_probabilities(policy, table):
    played, p = replay(policy, table)
    # Dividing by the policy's own probabilities keeps rounding errors from compounding.
    estimates = np.eye(table.arms)[played] * (1 - table.rewards.T) / np.maximum(p, 1e-300)
    before = np.vstack([np.zeros(table.arms), estimates.cumsum(axis=0)[:-1]])
    eta = np.sqrt(2 * np.log(table.arms) / (table.arms * table.rounds))
    return np.abs(p - softmax(-eta * before, axis=1)).max() < 1e-9


def plays_by_its_probabilities(policy, table):
    """Given the history, the probability of the arm played has mean Σ p²."""
    played, p = replay(policy, table)
    excess = p - np.sum(p**2, axis=1, keepdims=True)
    drift = excess[range(table.rounds), played].sum()
    return abs(drift) <= DEVIATIONS * np.sqrt(np.sum(p * excess**2))


@pytest.mark.parametrize(("policy", "right"), [(Exp3, True), (Undivided, False), (TooSlow, False)])
def test_every_round_has_the_pseudocodes_probabilities(policy, right):
    assert all(has_the_pseudocodes_probabilities(policy, table) for table in TABLES) == right


@pytest.mark.parametrize(("policy", "right"), [(Exp3, True), (Likeliest, False), (InTurn, False)])
def test_the_plays_follow_the_probabilities(policy, right):
    assert all(plays_by_its_probabilities(policy, table) for table in TABLES) == right


@pytest.mark.parametrize(("policy", "right"), [(Exp3, True), (Clipped, False)])
def test_late_in_a_long_run_a_rare_arm_is_charged_in_full(policy, right):
    horizon = 10**12
    started = Bernoulli([0.5, 0]).started(policy(horizon))
    eta = np.sqrt(np.log(2) / horizon)
    before = np.array([horizon / 4, horizon / 4 + 30 / eta])
    started.weights.losses[:] = before
    started.select(horizon // 2, np.random.default_rng(0))
    started.update(1, 0.0)
    charges = started.weights.losses - before
    assert (charges == pytest.approx([0, 1 + np.exp(30)])) == right


@pytest.mark.parametrize("t", [1, 2, 1001, 10**6])
def test_a_table_pays_and_scores_the_rounds_own_reward(t):
    class Second(Policy):
        def select(self, t, rng):
            return 1

        def update(self, arm, reward):
            self.told = arm, reward

    rng, policy = np.random.default_rng(0), Second()
    rewards = rng.random((2, t + 1))
    world = Table(rewards).world()
    world.play(policy, t, 1, rng, rng)
    assert policy.told == (1, rewards[1, t - 1])
    assert world._regret == pytest.approx(rewards[:, :t].sum(axis=1).max() - rewards[1, t - 1])


def test_on_ucb1s_trap_the_regret_grows_like_the_root_of_the_horizon():
    def regret(rounds):
        arm, t = np.ogrid[:3, :rounds]
        trap = Table(np.array([1, 0.7, 0.4])[arm] * (t % 3 != arm))
        return Estimate.of(bl.simulate(trap, Exp3(rounds), rounds, runs=20).regret[:, -1])

    horizons = np.array([3000, 10_000, 30_000, 100_000])
    power = Estimate.stack(map(regret, horizons)).exponent(horizons)
    # The band is that of the chapter's claim on Bernoulli arms.
    assert abs(power.mean - 0.5) <= 0.075 + DEVIATIONS * power.error < 0.2


@pytest.mark.parametrize("rounds", [300, 3000])
def test_single_runs_can_end_far_above_the_bound_on_the_mean(rounds):
    arm, t = np.ogrid[:3, :rounds]
    switch = Table(arm == (t >= rounds / 3))
    regret = bl.simulate(switch, Exp3(rounds), rounds, runs=400).regret[:, -1]
    bound = np.sqrt(2 * 3 * rounds * np.log(3))
    assert regret.mean() < bound < regret.max() / 2


def test_exp3_loses_to_ucb1_on_independent_rewards():
    arms, horizon = Bernoulli([0.9, 0.6, 0.3]), 10**5
    exp3, ucb1 = (
        Estimate.of(bl.simulate(arms, policy, horizon, runs=20).regret[:, -1])
        for policy in (Exp3(horizon), UCB1())
    )
    assert exp3.mean - ucb1.mean > DEVIATIONS * np.hypot(exp3.error, ucb1.error)
