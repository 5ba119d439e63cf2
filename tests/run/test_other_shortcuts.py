"""The shortcuts of Exp3, IMED and two blocking policies change no number."""

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import blocking
from bandit_lib._run.shortcuts import with_shortcut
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
