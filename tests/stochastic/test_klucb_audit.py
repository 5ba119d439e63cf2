"""KL-UCB against its pseudocode, round by round, and against its exact plays, late in a run."""

import numpy as np
import pytest
from scipy.special import rel_entr

import bandit_lib as bl
from bandit_lib import Estimate
from bandit_lib.stochastic import KLUCB, Bernoulli, Gaussian, IndexPolicy, kl_index, lai_robbins
from tests.helpers import assert_near

#: Close arms often change places, which tests the index finely.
CLOSE = np.array([0.03, 0.18, 0.11, 0.07, 0.15])
SIX = [
    [0.07, 0.79, 0.17],
    [0.84, 0.35, 0.5],
    [0.05, 0.39, 0.44, 0.76],
    [0.21, 0.14, 0.65, 0.31],
    [0.64, 0.23, 0.16, 0.24, 0.24],
    [0.22, 0.8, 0.36, 0.37, 0.11],
]


def divergence(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


def replay(policy, problem, rounds):
    """[round, arm]: whether the arm was played, and its pulls and total before that."""
    run = bl.trace(problem, policy, rounds)
    played = np.eye(problem.arms)[run["played"]]
    paid = played * run["feedback"].to_numpy()[:, None]
    return played, *(np.cumsum(x, axis=0) - x for x in (played, paid))


def largest_mean(averages, budgets, sigma):
    """The largest mean within the budget of divergence. For Bernoulli arms, by bisection."""
    if sigma:
        return averages + sigma * np.sqrt(2 * budgets)
    low, high = averages, np.ones_like(averages)
    for _ in range(45):
        q = (low + high) / 2
        inside = divergence(averages, q) <= budgets
        low, high = np.where(inside, q, low), np.where(inside, high, q)
    return low


def departures(policy, problem, rounds=600):
    """The rounds of one run in which the arm played does not have a largest index."""
    played, pulls, totals = replay(policy, problem, rounds)
    log_n, counted = np.log(np.maximum(np.arange(rounds), 1))[:, None], np.maximum(pulls, 1)
    index = largest_mean(totals / counted, log_n / counted, getattr(problem, "sigma", 0))
    index[pulls == 0] = np.inf
    return np.sum(index[played == 1] < index.max(axis=1) - 1e-9)


@pytest.mark.parametrize(
    "problem",
    [
        *(Bernoulli(low + CLOSE) for low in (0, 0.3, 0.5, 0.8)),
        Bernoulli([0.07, 0.79, 0.17]),
        *(Gaussian(5 * sigma * CLOSE, sigma) for sigma in (0.2, 2, 10)),
    ],
)
def test_no_round_departs_from_the_pseudocode(problem):
    assert departures(KLUCB(), problem) == 0


class HigherLevel(IndexPolicy):
    def index(self, average, pulls, log_n):
        return kl_index(average, (log_n + 3 * np.log(max(log_n, 1))) / pulls)


class VarianceForDeviation(KLUCB):
    def start(self, problem):
        super().start(Gaussian(np.zeros(problem.arms), problem.sigma**2))


@pytest.mark.parametrize(
    ("policy", "problem"),
    [(HigherLevel(), Bernoulli(0.3 + CLOSE)), (VarianceForDeviation(), Gaussian(10 * CLOSE, 2))],
)
def test_the_replay_rejects_a_wrong_index(policy, problem):
    assert departures(policy, problem) > 0


def exact_plays(mean, best, level):
    """The expected plays until the arm's index is under `best`, which is where it is dropped.

    This ignores the best arm's own bonus. After 10⁸ rounds that is under 0.0003.
    """
    alive, plays = np.ones(1), 0.0  # By the number of successes, the chance of playing on.
    while alive.sum() > 1e-9:
        plays += alive.sum()
        alive = np.convolve(alive, [1 - mean, mean])
        s = len(alive) - 1
        averages = np.arange(s + 1) / s
        alive[(averages < best) & (s * divergence(averages, best) > level)] = 0
    return plays


def late_plays(means, horizon=10**8):
    """Of the second arm."""
    result = bl.simulate(Bernoulli(means), KLUCB(), horizon, 250, times=[1], count_pulls=True)
    return Estimate.of(result.pulls[:, -1, 1])


@pytest.mark.slow("whole chapters")
@pytest.mark.parametrize("means", [(0.9, 0.3), (0.6, 0.1), (0.35, 0.02)])
def test_the_late_plays_are_those_of_the_level_ln_t(means):
    plays, (best, mean), level = late_plays(means), means, np.log(10**8)
    assert_near(plays, exact_plays(mean, best, level))
    # A constant that is off by a seventh, and a level that stops growing after a million rounds.
    for wrong in (level * 6 / 7, level * 8 / 7, np.log(10**6)):
        with pytest.raises(AssertionError):
            assert_near(plays, exact_plays(mean, best, wrong))


@pytest.mark.slow("whole chapters")
@pytest.mark.parametrize("means", SIX, ids=str)
def test_after_a_million_rounds_regret_is_near_the_line(means):
    """The band is empirical: it leaves room for the terms that the limit ignores."""
    problem = Bernoulli(means)
    regret = bl.simulate(problem, KLUCB(), 10**6, 100, times=[1]).regret[:, -1]
    share = Estimate.of(regret) / (lai_robbins(problem) * np.log(10**6))
    assert abs(share.mean - 1) + share.margin() < 0.25
