"""Thompson sampling's shortcut changes the draws, and not their law."""

import numpy as np
import pytest
from scipy import integrate, stats

import bandit_lib as bl
from bandit_engine.shortcuts.beta_tails import BetaTails
from bandit_lib import stochastic
from bandit_lib.stochastic import Bernoulli, Table, Thompson
from tests.cases import THREE_ARMS, bare, same_law, with_shortcut
from tests.helpers import assert_near


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 2), (1, 30), (4, 9), (120, 30), (2.5, 7.5)])
def test_a_tail_draw_has_the_beta_law(a, b):
    tails, rng, law = BetaTails(1, (1.0, 1.0)), np.random.default_rng(0), stats.beta(a, b)
    tails.fit(0, a, b)
    to_beat = law.isf(0.015)
    draws = np.array([tails.draw(0, to_beat, rng) for _ in range(60_000)])
    assert (draws == 0).any() == ((a, b) != (1, 1))  # The short cut was taken.
    assert_near(draws > to_beat, 0.015)
    assert stats.kstest(law.sf(draws[draws > to_beat]) / 0.015, "uniform").pvalue > 1e-4


@pytest.mark.parametrize("shortcut", [True, False])
def test_thompson_plays_each_arm_with_its_chance_of_being_best(shortcut):
    counts = [(60, 40), (4, 9), (20, 25), (0, 3)]
    problem, rng = Bernoulli([0.5] * 4), np.random.default_rng(0)
    fast = with_shortcut(problem, Thompson())
    policy = fast.policy
    for arm, (successes, failures) in enumerate(counts):
        policy.update_many(arm, successes, successes + failures)
        fast.rivals.fit(arm, 1 + successes, 1 + failures)
    choices = np.array([(fast if shortcut else policy).select(200, rng) for _ in range(50_000)])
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


@pytest.mark.parametrize(
    "problem",
    [
        Bernoulli([0.5, 0.5, 0.49]),
        Bernoulli([1, 1, 0.9]),
        Bernoulli([0, 0, 0]),
        Bernoulli(np.linspace(0.1, 0.9, 70)),
        Table(np.random.default_rng(0).random((3, 400)) * [[1], [0.8], [0.3]]),
    ],
    ids=["close", "never failing", "all zero", "70 arms", "table"],
)
def test_the_shortcut_leaves_the_law_unchanged(problem):
    assert same_law(problem, Thompson(), horizon=400, runs=1000) > 1e-4


def test_without_leaps_thompson_is_the_bare_policy():
    def pulls(policy, leaps):
        options = {"leaps": leaps, "count_pulls": True, "compiled": False}
        return bl.simulate(Bernoulli([0.6, 0.5, 0.3]), policy, 200, 3, **options).pulls

    expected = pulls(bare(Thompson()), leaps=True)
    assert np.array_equal(pulls(Thompson(), leaps=False), expected)
    assert not np.array_equal(pulls(Thompson(), leaps=True), expected)


@pytest.mark.parametrize("prior", [1e-12, 1e-3, 0.3])
def test_a_tiny_prior_draws_what_numpy_draws(prior):
    """Numba's own draw tries again when it underflows."""

    class Own(Thompson):
        def select(self, t, rng):
            return bl.argmax(rng.beta(self.prior_a + self.totals, self.prior_b), rng)

    for policy in Thompson((prior, prior)), Own((prior, prior)):
        fast, plain = (bl.simulate(THREE_ARMS, policy, 50, 20, compiled=x) for x in (True, False))
        assert np.array_equal(fast.regret, plain.regret)
