"""Without leaps, an index policy's shortcut makes the very plays of the bare policy."""

import math

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import side_observations as side
from bandit_lib import stochastic
from bandit_lib.stochastic import KLUCB, UCB1, Bernoulli, Gaussian, Table, Thompson, kl_index
from tests.cases import (
    NORMAL,
    PATH,
    TEN_ARMS,
    THREE_ARMS,
    OwnKL,
    OwnMOSS,
    OwnUCB,
    bare,
    with_shortcut,
)

MEANS = {
    "spread": TEN_ARMS.means,
    "down to zero": [0.9, 0.8, 0.1, 0],
    "close": [0.5, 0.5, 0.49],
    "tied": [0.5, 0.5],
    "never failing": [1, 1, 0],
    "hardly failing": [1, 1, 0.99],
    "hardly paying": [0.01, 0.002],
    "all zero": [0, 0, 0],
    "one arm": [0.5],
    "one poor arm": [0.3],
    "70 arms": np.linspace(0.1, 0.9, 70),
}
NOISE = np.random.default_rng(0).random((3, 4000))
TABLES = {
    "fractions": NOISE * [[1], [0.9], [0.3]],
    "the best arm changes": np.where(np.arange(4000) < 1500, [[1], [0], [0.5]], [[0], [1], [0.5]]),
    "tied": np.tile(NOISE[0].round(), (3, 1)),
}


def assert_same_plays(problem, policy, plain, horizon, runs=20, **options):
    options |= {"times": range(1, horizon, 7), "count_pulls": True}
    fast = bl.simulate(problem, policy, horizon, runs, **{"leaps": False} | options)
    assert np.array_equal(fast.pulls, bl.simulate(problem, plain, horizon, runs, **options).pulls)


@pytest.mark.parametrize(
    ("problem", "policy", "shortcut"),
    [
        (THREE_ARMS, UCB1(), "LineCeiling"),
        (THREE_ARMS, KLUCB(), "TangentCeilings"),
        (THREE_ARMS, Thompson(), "LeaderDrawsFirst"),
        (THREE_ARMS, OwnMOSS(), "Ceilings"),
        (Table(NOISE), UCB1(), "LineCeiling"),
        (Table(NOISE), KLUCB(), "TangentCeilings"),
        (NORMAL, KLUCB(), "Ceilings"),
        (NORMAL, OwnUCB(8), "Ceilings"),
        (PATH, side.UCB(), "IndexLeaps"),
        (PATH, side.LPExploration(), "EvidenceLeaps"),
    ],
)
def test_a_policy_has_its_shortcut_and_a_subclass_none(problem, policy, shortcut):
    """Otherwise the comparisons with a bare policy would compare like with like."""
    assert type(with_shortcut(problem, policy)).__name__ == shortcut
    assert type(with_shortcut(problem, bare(policy))).__name__ == "Bare"


@pytest.mark.parametrize("name", MEANS)
@pytest.mark.parametrize(
    ("policy", "horizon"),
    [
        (UCB1(), 20_000),
        (KLUCB(), 4000),
        (OwnUCB(0.5), 20_000),
        (OwnMOSS(), 20_000),
        (OwnKL(), 4000),
    ],
    ids=str,
)
def test_on_coins(policy, horizon, name):
    assert_same_plays(Bernoulli(MEANS[name]), policy, bare(policy), horizon)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("policy", [UCB1(), KLUCB(), OwnUCB(0.5)], ids=str)
def test_on_a_table(policy, name):
    assert_same_plays(Table(TABLES[name]), policy, bare(policy), 4000)


@pytest.mark.parametrize(
    "means", [[1, -0.5, 0], [-5, -5.01, -5], [1, 1], [3], np.linspace(-9, 9, 70)], ids=len
)
@pytest.mark.parametrize("policy", [KLUCB(), OwnUCB(8)], ids=str)
def test_on_gaussian_rewards_which_have_no_worst_case_and_so_no_leaps(policy, means):
    for leaps in False, True:
        assert_same_plays(Gaussian(means, sigma=2), policy, bare(policy), 20_000, 10, leaps=leaps)


class PlainKLUCB(stochastic.problem.Averaging):
    """It shares no code with `IndexPolicy`."""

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
    assert_same_plays(Bernoulli(means), KLUCB(), PlainKLUCB(), 4000)


@pytest.mark.parametrize("name", ["UCB1", "KLUCB", "Thompson"])
def test_a_class_put_in_anothers_place_does_not_get_its_shortcut(name, monkeypatch):
    monkeypatch.setattr(stochastic, name, OwnMOSS)
    fast = with_shortcut(THREE_ARMS, OwnMOSS())
    assert type(fast).__name__ == "Ceilings"
