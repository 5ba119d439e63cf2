"""Thompson sampling against its pseudocode, written again here, in short runs and in long ones."""

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import Estimate
from bandit_lib.stochastic import KLUCB, Bernoulli, Gaussian, Thompson, lai_robbins
from tests.helpers import assert_near
from tests.stochastic.test_klucb_audit import SIX, replay

THREE, FOUR = np.array([0.07, 0.79, 0.17]), np.array([0.05, 0.39, 0.44, 0.76])
NEAR_TIES = [0.504, 0.527, 0.516, 0.51, 0.522]


def sampled_arms(pulls, totals, sigma, rng):
    """For each row of counts, the pseudocode's choice."""
    if sigma:
        counted = np.maximum(pulls, 1)
        draws = rng.normal(np.where(pulls, totals / counted, 1e9), sigma / np.sqrt(counted))
    else:
        draws = rng.beta(1 + totals, 1 + pulls - totals)
    return draws.argmax(axis=1)


def regret_over_the_pseudocodes(policy, problem, runs=15_000, rounds=30, **options):
    """The pseudocode has its own arms too, so this also checks the library's rewards."""
    rng, sigma, every = np.random.default_rng(1), getattr(problem, "sigma", 0), np.arange(runs)
    pulls, totals = np.zeros((2, runs, problem.arms))
    for _ in range(rounds):
        arms = sampled_arms(pulls, totals, sigma, rng)
        mean = problem.means[arms]
        totals[every, arms] += rng.normal(mean, sigma) if sigma else rng.random(runs) < mean
        pulls[every, arms] += 1
    result = bl.simulate(problem, policy, rounds, runs, times=[1], **options)
    return Estimate.of(result.regret[:, -1]) / Estimate.of(pulls @ problem.gaps)


def higher_average(policy, problem, rounds=15_000):
    """How often the arm played has a higher average than a second choice from the same history.

    A tie counts half. If both choices have one law, each round has mean 1/2 given the history, so
    the rounds are uncorrelated.
    """
    played, pulls, totals = replay(policy, problem, rounds)
    averages = totals / np.maximum(pulls, 1)
    again = sampled_arms(pulls, totals, getattr(problem, "sigma", 0), np.random.default_rng(1))
    ahead = np.sign(averages[played == 1] - averages[np.arange(rounds), again])
    return Estimate.of((1 + ahead) / 2)


class VarianceForDeviation(Thompson):
    def start(self, problem):
        super().start(Gaussian(np.zeros(problem.arms), problem.sigma**2))


class Capped(Thompson):
    """It counts no arm's evidence as more than 100 plays, which short runs cannot see."""

    def posterior(self, arm):
        counted = min(self.pulls[arm], 100)
        successes = counted * self.totals[arm] / max(self.pulls[arm], 1)
        return 1 + successes, 1 + counted - successes


@pytest.mark.slow("whole chapters")
@pytest.mark.parametrize(
    "problem", [Bernoulli(THREE), Bernoulli(FOUR), Gaussian(THREE / 2, 0.2), Gaussian(5 * FOUR, 2)]
)
def test_short_runs_have_the_pseudocodes_regret(problem):
    assert_near(regret_over_the_pseudocodes(Thompson(), problem), 1)


@pytest.mark.slow("whole chapters")
@pytest.mark.parametrize(
    ("policy", "problem", "options"),
    [
        (Thompson(prior=(2, 2)), Bernoulli(THREE), {}),
        (VarianceForDeviation(), Gaussian(5 * FOUR, 2), {"runs": 200, "compiled": False}),
    ],
)
def test_short_runs_reject_a_wrong_posterior(policy, problem, options):
    ratio = regret_over_the_pseudocodes(policy, problem, **options)
    with pytest.raises(AssertionError):
        assert_near(ratio, 1)


@pytest.mark.slow("whole chapters")
@pytest.mark.parametrize("problem", [Bernoulli(NEAR_TIES), Gaussian(NEAR_TIES, 0.5)])
def test_long_runs_choose_as_the_pseudocode_does(problem):
    assert_near(higher_average(Thompson(), problem), 0.5)


@pytest.mark.slow("whole chapters")
def test_long_runs_reject_capped_evidence():
    share = higher_average(Capped(), Bernoulli(NEAR_TIES))
    with pytest.raises(AssertionError):
        assert_near(share, 0.5)


@pytest.mark.slow("whole chapters")
def test_on_gaussian_arms_one_run_can_outweigh_many():
    regret = bl.simulate(Gaussian([0.9, 0.5], 0.5), Thompson(), 5000, 4000, times=[1]).regret[:, -1]
    assert regret.max() > 10 * np.median(regret)


@pytest.mark.slow("whole chapters")
@pytest.mark.parametrize("policy", [KLUCB(), Thompson()], ids=str)
def test_on_gaussian_arms_typical_regret_has_the_order_of_the_bound(policy):
    """At every scale. The cap and the band are empirical, and too wide to test the constant."""
    for means, sigma in zip(SIX, [0.1, 0.2, 0.5, 2, 5, 10], strict=True):
        problem = Gaussian(np.array(means) * sigma / 0.4, sigma)
        regret = bl.simulate(problem, policy, 10**4, 150, times=[100]).regret
        slopes = (regret[:, -1] - regret[:, 0]) / np.log(100) / lai_robbins(problem)
        share = Estimate.of(np.minimum(slopes, 4))
        assert abs(share.mean - 1) + share.margin() < 0.5
