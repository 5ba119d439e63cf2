"""Recharging: the model, its LP, the exact rates, the planners and the learners."""

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import Estimate, blocking, recharging
from bandit_lib.recharging import (
    ExploreThenCommit,
    Greedy,
    OptimisticInterleave,
    Problem,
    RandomizeThenInterleave,
)
from bandit_lib.recharging.explore_then_commit import solve_by_price
from tests.cases import PLAYLIST
from tests.helpers import assert_near

THREE = Problem([[0.1, 0.9, 0.9], [0, 0.1, 1], [0.3, 0.3, 0.3]])


def random_problems(count, most_arms, longest_wait):
    """Every other one has its payoffs rounded, which makes ties and zeros."""
    rng = np.random.default_rng(0)
    for i in range(count):
        arms, longest = rng.integers(1, [most_arms, longest_wait], endpoint=True)
        payoffs = recharging.random_problem(rng, arms, longest).payoffs
        yield Problem(payoffs.round(1) if i % 2 else payoffs, rng.integers(1, min(arms, 3) + 1))


def schedule(problem, policy, rounds):
    every_round = {"times": range(1, rounds + 1), "count_pulls": True}
    return bl.simulate(problem, policy, rounds, 1, compiled=False, **every_round).schedule()


@pytest.mark.parametrize(
    ("payoffs", "lp", "interleaving", "optimum", "greedy"),
    [
        (THREE.payoffs, 5 / 6, 13 / 20, 31 / 40, 11 / 15),
        ([[0.6, 0.8, 0.8], [0, 0.1, 1]], 4 / 5, 2 / 3, 4 / 5, 4 / 5),
        ([[0, 0, 1]] * 3, 1, 19 / 27, 1, 1),
        # The filler is kept with chance 2/3, and then has two rounds in three.
        ([[0.09] * 3, [0.1, 0.1, 1]], 59 / 150, 1 / 3 + 0.09 * 4 / 9, 59 / 150, 1 / 10),
        ([[0, 0]], 0, 0, 0, 0),
    ],
)
def test_reference_rates(payoffs, lp, interleaving, optimum, greedy):
    problem = Problem(payoffs)
    assert recharging.solve_lp(problem).value == pytest.approx(lp)
    assert recharging.interleaving_rate(problem) == pytest.approx(interleaving)
    assert recharging.optimal_rate(problem) == pytest.approx(optimum)
    assert recharging.greedy_rate(problem) == pytest.approx(greedy)


@pytest.mark.parametrize(("plays", "gamma"), [(1, 0.6321), (2, 0.7293), (3, 0.7760)])
def test_the_tight_family_meets_the_guarantee(plays, gamma):
    from scipy.stats import binom

    problem = recharging.tight_problem(50, plays)
    exact = binom(50 * plays, 1 / 50).expect(lambda count: np.minimum(count, plays))
    assert recharging.guarantee(problem) == pytest.approx(gamma, abs=5e-5)
    assert recharging.interleaving_floor(problem) == pytest.approx(exact)
    assert gamma < exact / plays < 1.01 * gamma


def test_the_rates_are_in_order():
    for problem in random_problems(60, 4, 3):
        lp, optimum = problem.plan.value, recharging.optimal_rate(problem)
        floor, rate = recharging.interleaving_floor(problem), recharging.interleaving_rate(problem)
        chain = [recharging.guarantee(problem) * lp, floor, rate, optimum, lp]
        assert np.diff(chain).min() > -1e-9, problem
        assert recharging.greedy_rate(problem) < optimum + 1e-9


@pytest.mark.parametrize("problem", [THREE, PLAYLIST, *random_problems(6, 4, 3)])
def test_simulation_agrees_with_the_exact_rates(problem):
    for policy, rate in [
        (Greedy(), recharging.greedy_rate),
        (RandomizeThenInterleave(), recharging.interleaving_rate),
    ]:
        reward = bl.simulate(problem, policy, 960, 1000, times=[120]).reward
        assert_near((reward[:, 1] - reward[:, 0]) / 840, rate(problem))


def test_the_price_solves_the_lp_and_the_vertex_has_its_shape():
    for problem in [*random_problems(100, 8, 6), recharging.tight_problem(7), Problem([[1], [1]])]:
        shares = np.full(problem.payoffs.shape, np.nan)
        solve_by_price(problem.payoffs, problem.plays, shares)
        assert np.sum(shares * problem.payoffs) == pytest.approx(problem.plan.value, abs=1e-9)
        assert shares.min() >= 0
        assert shares.sum() <= problem.plays + 1e-9
        assert np.all(shares @ np.arange(1, problem.longest_wait + 1) <= 1 + 1e-9)
        assert len(problem.plan.irregular) <= 1
    assert THREE.plan.irregular == [2]


def test_blocking_is_the_special_case():
    rng = np.random.default_rng(0)
    drawn = [(rng.random(3), rng.integers(1, 5, 3)) for _ in range(10)]
    for means, delays in [([1, 1, 0.9, 0.1], [4, 4, 2, 1]), *drawn]:
        ours = recharging.from_delays(means, delays)
        theirs = blocking.Problem(np.transpose([means]), [1], delays)
        assert ours.plan.value == pytest.approx(theirs.plan.value)
        assert recharging.optimal_rate(ours) == pytest.approx(blocking.optimal_rate(theirs))
        greedy = blocking.rate(theirs, blocking.Greedy())
        assert recharging.greedy_rate(ours) == pytest.approx(greedy)
        played = bl.simulate(theirs, blocking.Greedy(), 50, 1, compiled=False).reward
        assert bl.simulate(ours, Greedy(), 50, 1).reward == pytest.approx(played)


def test_a_run_by_hand():
    # Arm 1 pays 1, and then 0.2 for ever, which stays above arm 2.
    result = bl.simulate(Problem([[0.2, 1], [0.1, 0.1]]), Greedy(), 3, 1, times=[1, 2])
    assert result.reward[0] == pytest.approx([1, 1.2, 1.4])
    assert result.regret[0] == pytest.approx(0.55 * result.times - result.reward[0])


def test_the_audit_names_the_candidates():
    policy = RandomizeThenInterleave(audit=True)
    problem = Problem([[0, 0, 1], [0, 1, 1]], plays=2)
    drawn = bl.simulate(problem, policy, 1, 1).diagnostics
    periods, offsets = ([drawn[f"{name} {i}"][0, 0] for i in "01"] for name in ("period", "offset"))
    assert periods == [3, 2]
    candidates = np.arange(1, 13)[:, None] % periods == offsets
    assert np.array_equal(schedule(problem, policy, 12), candidates)


def test_a_thousand_arms_plan_and_play():
    problem = recharging.random_problem(np.random.default_rng(0), 1000, 50, plays=10)
    reward = bl.simulate(problem, RandomizeThenInterleave(), 100, 20).reward[:, -1] / 100
    low, high = Estimate.of(reward).interval(1 - 1e-5)
    assert recharging.guarantee(problem) * problem.plan.value < high
    assert low < problem.plan.value


@pytest.mark.parametrize("problem", list(random_problems(12, 7, 5)))
def test_exploration_samples_every_arm_at_every_wait(problem):
    learner = ExploreThenCommit(300)
    for plays in schedule(problem, learner, learner.exploration(problem)).T:
        waits = np.bincount(np.diff(np.flatnonzero(plays)), minlength=problem.longest_wait + 1)
        assert waits[1 : problem.longest_wait + 1].min() >= learner.samples(problem)


def test_the_learner_repairs_its_estimates():
    learner = Problem([[0, 0, 0]]).started(ExploreThenCommit(10))
    learner.totals[:], learner.counts[:] = [1, 3, 2], 4
    learner.commit(1, 1, np.random.default_rng(0))
    assert learner.payoffs.tolist() == [[0.25, 0.75, 0.75]]
    assert learner.interleaving.periods.tolist() == [2]


def test_the_learner_ends_at_the_planners_rate():
    learner = ExploreThenCommit(10**4)
    start = learner.exploration(THREE) + 6
    reward = bl.simulate(THREE, learner, start + 60, 1000, times=[start]).reward
    assert_near((reward[:, 1] - reward[:, 0]) / 60, 13 / 20)


def test_the_indices_by_hand():
    learner = Problem(np.zeros((2, 4))).started(OptimisticInterleave(1 / np.log(9)))
    # The bonus is 1 / √count. A pair with no plays takes its bound from a longer wait, or is 1.
    learner.totals[:] = [[0, 50, 0, 1], [0, 0, 1, 0]]
    learner.counts[:] = [[25, 100, 0, 4], [0, 16, 1, 0]]
    learner.set_indices(9)
    assert learner.payoffs == pytest.approx(np.array([[0.2, 0.6, 0.75, 0.75], [0.25, 0.25, 1, 1]]))


def test_the_optimist_plans_at_the_squares_and_counts_real_waits():
    watch = ["epoch", "counts", "payoffs", "interleaving.offsets"]
    run = bl.trace(PLAYLIST, OptimisticInterleave(), 400, watch=watch)
    assert run["epoch"].tolist() == np.sqrt(run.index).astype(int).tolist()
    for name in watch[2:]:
        changes = np.flatnonzero([np.any(step) for step in np.diff(run[name].tolist(), axis=0)]) + 2
        assert changes.size > 5
        assert set(changes) <= {epoch**2 for epoch in range(21)}
    counts = np.zeros(PLAYLIST.payoffs.shape)
    for waits, played in zip(run["waits"][:-1], run["played"][:-1], strict=True):
        counts[played, waits[played] - 1] += 1
    assert np.array_equal(run.loc[400, "counts"], counts)


def test_the_optimist_stepped_by_hand_rests_a_tired_arm():
    player, last, waits = bl.Player(Problem([[0, 0, 0]]), OptimisticInterleave(), 0), -3, []
    for t in range(1, 1001):
        if player.select():
            waits.append(t - last)
            player.update([float(t - last >= 2)])
            last = t
    assert player.policy.interleaving.periods.tolist() == [2]
    assert waits[-100:].count(2) > 90


def test_without_a_bonus_a_bad_start_drops_an_arm():
    # If the three plays of the first epoch all pay 0, there are no more.
    pulls = bl.simulate(Problem([[0.3]]), OptimisticInterleave(0), 99, 1000, count_pulls=True).pulls
    assert_near(pulls[:, -1, 0] == 3, 0.7**3)


class Scripted(recharging.Policy):
    def __init__(self, arms, count):
        self.arms, self.count = arms, count

    def select(self, t, waits, chosen, rng):
        chosen[:] = self.arms
        return self.count


class Peeking(Greedy):
    knows_means = False


def play(policy):
    return bl.simulate(PLAYLIST, policy, 1, 1, compiled=False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Problem([[0.1, 0.5, 0.4]]), r"^payoffs must not decrease.*\[0, 2\] is 0.4"),
        (lambda: Problem([0.1, 0.5]), "^payoffs must have shape"),
        (lambda: Problem([[0, 2]]), "^payoffs must be at most 1"),
        (lambda: Problem([[1]], plays=0), "^plays must be at least 1"),
        (lambda: Problem([[1]], plays=2), "^plays must be at most 1"),
        (lambda: recharging.from_delays([1], [0]), "^delays"),
        (lambda: recharging.tight_problem(0), "^wait"),
        (lambda: ExploreThenCommit(0), "^horizon"),
        (lambda: ExploreThenCommit(10, factor=0), "^factor"),
        (lambda: OptimisticInterleave(-1), "^exploration must be a number from 0 to 1e6, got -1$"),
        (lambda: OptimisticInterleave("1"), "^exploration must be a number"),
        (lambda: OptimisticInterleave(np.nan), "^exploration"),
        (lambda: recharging.optimal_rate(recharging.tight_problem(8)), "^problem.*5,000 states"),
        (lambda: recharging.interleaving_rate(recharging.tight_problem(8)), "^problem.*states"),
        (lambda: recharging.greedy_rate(recharging.tight_problem(20, 20)), "^problem.*sets"),
        (lambda: recharging.optimal_rate([[1]]), "^problem must be"),
        (lambda: recharging.solve_lp([[1]]), "^problem must be"),
        (lambda: recharging.guarantee(2), "^problem must be"),
        (lambda: recharging.interleaving_floor([[1]]), "^problem must be"),
        (lambda: ExploreThenCommit(10).regret_bound([[1]]), "^problem must be"),
        (lambda: recharging.random_problem(0, 3, 3), "^rng must be a generator"),
        (lambda: play(Scripted([0, 1], 3)), "^policy must select between"),
        (lambda: play(Scripted([1, 1], 2)), "^policy selected an arm twice"),
        (lambda: play(Scripted([0, 5], 2)), "^policy selected an arm that does not exist"),
        (lambda: play(Peeking()), "learner cannot see problem.payoffs"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError, AttributeError), match=message):
        call()
