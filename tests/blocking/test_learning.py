import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib.blocking import FICBB, UCBCBB, Problem, UCBGreedy
from bandit_lib.blocking.ucb_cbb import lag
from tests.cases import DESK, diagonal
from tests.helpers import assert_near


def test_fi_cbb_earns_the_same_in_every_round():
    result = bl.simulate(DESK, FICBB(), 12, runs=40_000, times=range(1, 13))
    assert_near(np.diff(result.reward, prepend=0), FICBB().exact_rate(DESK))


def test_the_lag():
    # ln(e² / (e² − 1)) = 0.14541, and 2 ln 10⁴ over that is 126.7.
    assert [lag(1, 3), lag(10**4, 3)] == [14, 140]


def test_the_lag_outlasts_a_long_delay():
    # With nothing to learn, any shortfall comes from an arm that still remembers its old state.
    problem = Problem([[1]], [1], [100])
    result = bl.simulate(problem, UCBCBB(audit=True), 50_000, runs=1)
    assert result.diagnostics["0,0"][0, -1] == pytest.approx(50_000 / 199, abs=0.01)


@pytest.mark.parametrize(
    ("elsewhere", "learner", "greedy"), [(0.5, 164, -932), (0.3, 132, 401), (0.1, 126, 1732)]
)
def test_reference_shortfalls(elsewhere, learner, greedy):
    for policy, shortfall in [(UCBCBB(), learner), (UCBGreedy(), greedy)]:
        result = bl.simulate(diagonal(elsewhere), policy, 10**4, runs=60)
        assert_near(5400 - result.reward[:, -1], shortfall, 5)


def test_the_chances_of_being_free_follow_their_definition():
    policy, world = DESK.started(UCBCBB()), DESK.world()
    rng = np.random.default_rng(0)
    attempts, free_from = {}, {}
    for t in range(1, 250):
        free_from[t] = world.waits.last_played + DESK.delays
        world.play(policy, t, 1, rng, rng)
        attempts[t] = policy.recent.attempts_in(t).copy()
        oldest = max(1, t - lag(t, 4))
        for arm, d in enumerate(DESK.delays):
            q = {}
            for v in range(oldest, t + 1):
                blocked = sum(q[w] * attempts[w][arm] for w in range(max(oldest, v - d + 1), v))
                q[v] = (v >= free_from[oldest][arm]) - blocked
            assert policy.recent.chance_free[arm] == pytest.approx(q[t])
    assert oldest > 100


def test_the_plan_ignores_rewards_newer_than_the_lag():
    policy = Problem([[1]], [1], [1]).started(UCBCBB())
    rng = np.random.default_rng(0)
    for t in range(1, 201):
        assert policy.select(t, 0, np.array([True]), rng) == 0
        policy.update(0, 0, 1.0)
    assert policy.pulls[0] == 200 - lag(200, 1) - 1


def test_the_audit_predicts_the_plays():
    result = bl.simulate(DESK, UCBCBB(audit=True), 500, runs=2000, count_pulls=True)
    chances = np.array([total[:, -1] for total in result.diagnostics.values()])
    assert_near(result.pulls[:, -1] - chances.reshape(3, 3, -1).sum(axis=1).T, 0)


def test_the_warm_started_lp_agrees_with_highs():
    rng = np.random.default_rng(0)
    frequencies, delays = [0.1, 0, 0.4, 0.5], [1, 2, 7]
    program = Problem(np.ones((3, 4)), frequencies, delays).started(UCBCBB()).lp
    for means in rng.random((40, 3, 4)).round(1):
        program.maximise(means.ravel())
        value = Problem(means, frequencies, delays).plan.value
        assert program.vertex @ means.ravel() == pytest.approx(value)


@pytest.mark.parametrize("policy", [FICBB(), UCBCBB(), UCBGreedy()])
def test_one_arm_a_zero_frequency_and_no_blocking(policy):
    result = bl.simulate(Problem([[0.5, 1]], [1, 0], [1]), policy, 300, runs=3)
    assert (result.reward[:, -1] == 150).all()


def test_a_problem_past_the_limit_is_refused():
    with pytest.raises(ValueError, match=r"^problem is too large"):
        bl.simulate(Problem([[1]], [1], [10**9]), UCBCBB(), 10)


@pytest.mark.parametrize("delay", [2, 3, 10, 11, 40, 1000])
def test_the_lag_is_long_enough_for_the_regret_bound(delay):
    for t in 2, 100, 10**6, 10**15:
        assert (1 - 1 / delay) ** (lag(t, delay) - 2 * delay + 3) <= t ** (-4 / 3)
