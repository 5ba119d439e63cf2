"""The shortcuts of Exp3, IMED and three blocking policies change no number."""

import numpy as np
import pytest
from bandit_lib.blocking.accelerated import StartsAhead

import bandit_lib as bl
from bandit_engine.shortcuts.shortcut import with_shortcut
from bandit_lib import blocking
from bandit_lib.stochastic import IMED, Bernoulli, Exp3, Table
from tests.cases import bare
from tests.run.test_ceilings import MEANS, TABLES


def assert_same(problem, policy, horizon, **options):
    started = problem.started(policy)
    assert with_shortcut(started, problem, horizon, leaps=True) is not started
    fast, plain = (
        bl.simulate(problem, x, horizon, 10, count_pulls=True, **options)
        for x in (policy, bare(policy))
    )
    assert np.array_equal(fast.pulls, plain.pulls)
    assert np.array_equal(fast.regret, plain.regret)


@pytest.mark.parametrize("policy", [IMED(), Exp3(4000), Exp3(3)], ids=str)
def test_on_coins_and_tables(policy):
    for problem in *map(Bernoulli, MEANS.values()), *map(Table, TABLES.values()):
        assert_same(problem, policy, 4000)


@pytest.mark.parametrize("policy", [blocking.Rounding(), blocking.UCBGreedy()], ids=str)
def test_on_desks(policy):
    rng = np.random.default_rng(0)
    for sizes in (4, 1, 9), (5, 5, 3), (70, 3, 200), (6, 40, 1):
        for leaps in True, False:
            assert_same(blocking.random_problem(rng, *sizes), policy, 1000, leaps=leaps)


def test_ucb_cbb_finds_the_same_chances_from_every_start_at_once():
    rng, policy = np.random.default_rng(0), blocking.UCBCBB(audit=True)
    for delays in [1], [1, 2, 7], [30, 4], [3] * 5:
        problem = blocking.Problem(rng.random((len(delays), 2)), [0.3, 0.7], delays)
        assert type(with_shortcut(problem.started(policy), problem, 3000, True)) is StartsAhead
        fast, plain = (bl.simulate(problem, x, 3000, 2) for x in (policy, bare(policy)))
        assert np.array_equal(fast.reward, plain.reward)
        assert np.array_equal([*fast.diagnostics.values()], [*plain.diagnostics.values()])


def test_a_patch_to_ucb_cbbs_chances_is_not_bypassed(monkeypatch):
    def always_free(self, t):
        self.chance_free[0] = 1.0

    monkeypatch.setattr(blocking.ucb_cbb.RecentRounds, "find_chances_free", always_free)
    result = bl.simulate(blocking.Problem([[1]], [1], [2]), blocking.UCBCBB(audit=True), 300, 1)
    assert result.diagnostics["0,0"][0, -1] == pytest.approx(300 * (2 / 3) * (1 / 2))
