"""Runs of the recharging policies, replayed against their pseudocode. Wrong ones must fail."""

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import Estimate, recharging
from bandit_lib.recharging import (
    ExploreThenCommit,
    Greedy,
    OptimisticInterleave,
    Problem,
    RandomizeThenInterleave,
)
from bandit_lib.recharging.explore_then_commit import solve_by_price
from tests.helpers import assert_near

THREE = Problem([[0.1, 0.9, 0.9], [0, 0.1, 1], [0.3, 0.3, 0.3]])
RANDOM = [
    recharging.random_problem(np.random.default_rng(i), 3 + i, 2 + i % 3, 1 + i % 2)
    for i in range(4)
]
PROBLEMS = [THREE, recharging.from_delays([1, 0.5], [3, 4]), *RANDOM]
TIMETABLE = ["interleaving.periods", "interleaving.offsets"]
#: The first round of the last epoch before round 10⁶.
LATE = 999**2


def replay(problem, policy, rounds, watch=()):
    """(t, the trace's row, each arm's wait less 1), with the waits worked out afresh."""
    last = np.full(problem.arms, -problem.longest_wait)
    for t, row in bl.trace(problem, policy, rounds, watch=list(watch)).to_dict("index").items():
        waits = np.minimum(t - last, problem.longest_wait)
        assert np.array_equal(row["waits"], waits)
        assert set(row["feedback"].values()) <= {0, 1}
        yield t, row, waits - 1
        last[row["played"]] = t


def plays_the_best(problem, row, columns, payoffs, allowed):
    pay, played = payoffs[range(problem.arms), columns], row["played"]
    best = np.sort(pay[allowed])[-problem.plays :]
    return (
        allowed[played].all()
        and len(played) == len(best)
        and np.allclose(sorted(pay[played]), best)
    )


def candidates(row, t):
    periods, offsets = (row[name] for name in TIMETABLE)
    return (periods > 0) & (t % np.maximum(periods, 1) == offsets)


def plans_for(problem, row, payoffs):
    """Whether it holds these payoffs, an optimum of their LP, and periods from that optimum."""
    x, periods = row["shares"], row["interleaving.periods"]
    return (
        np.allclose(row["payoffs"], payoffs)
        and x.sum() < problem.plays + 1e-9
        and np.max(x @ np.arange(1, problem.longest_wait + 1)) < 1 + 1e-9
        and np.isclose(np.sum(x * payoffs), Problem(payoffs, problem.plays).plan.value)
        and all(x[arm, period - 1] > 0 for arm, period in enumerate(periods) if period)
    )


def record(row, columns, totals, counts):
    for arm, reward in row["feedback"].items():
        totals[arm, columns[arm]] += reward
        counts[arm, columns[arm]] += 1


def is_greedy(problem, policy):
    p = problem.payoffs
    return all(
        plays_the_best(problem, row, columns, p, p[range(problem.arms), columns] > 0)
        for _, row, columns in replay(problem, policy, 60)
    )


def is_interleaving(problem, policy):
    steps = list(replay(problem, policy, 60, TIMETABLE))
    return all(
        plays_the_best(problem, row, columns, problem.payoffs, candidates(steps[0][1], t))
        for t, row, columns in steps
    )


def explores_then_commits(problem, policy):
    arms, k, longest = problem.arms, problem.plays, problem.longest_wait
    lap = sum(wait * -(-arms // (k * wait)) for wait in range(1, longest + 1))
    m = int(np.ceil((np.log(2 * arms * longest) / 2 * (policy.horizon / lap) ** 2) ** (1 / 3)))
    end, checks = (m + 1) * lap, []
    totals, counts = np.zeros((2, arms, longest))
    for t, row, columns in replay(problem, policy, end + 40, ["payoffs", "shares", *TIMETABLE]):
        if t <= end:
            record(row, columns, totals, counts)
            continue
        if t == end + 1:
            first, estimates = row, np.maximum.accumulate(totals / counts.clip(1), axis=1)
            checks += [counts.min() >= m, plans_for(problem, row, estimates)]
        checks += [plays_the_best(problem, row, columns, estimates, candidates(first, t))]
    return all(checks)


def is_optimistic(problem, policy, rounds=400, skipped=0):
    """With `skipped` rounds, the run is taken up after them, with a past that is made up."""
    counts = np.floor(skipped * np.random.default_rng(0).random(problem.payoffs.shape) / 3)
    totals = np.floor(counts * problem.payoffs)

    class TakenUp(type(policy)):
        def start(self, problem):
            super().start(problem)
            self.totals[:], self.counts[:], self.epoch = totals, counts, int(skipped**0.5)

        def select(self, t, waits, chosen, rng):
            return super().select(t + skipped, waits, chosen, rng)

    checks, surplus, watch = [], [], ["payoffs", "shares", *TIMETABLE]
    for step, row, columns in replay(problem, TakenUp(policy.exploration), rounds, watch):
        t = step + skipped
        if np.sqrt(t) % 1 == 0:
            n = counts.clip(1)
            upper = np.where(counts > 0, np.minimum(totals / n + np.sqrt(np.log(t) / n), 1), 1)
            first, indices = row, np.minimum.accumulate(upper[:, ::-1], axis=1)[:, ::-1]
            checks += [plans_for(problem, row, indices)]
            chances = row["shares"] @ np.arange(1, problem.longest_wait + 1)
            kept = row["interleaving.periods"] > 0
            surplus += list((kept - chances)[(chances > 0) & (chances < 1 - 1e-9)])
        checks += [plays_the_best(problem, row, columns, indices, candidates(first, t))]
        record(row, columns, totals, counts)
    # Arms are kept as often as the shares ask, to within six standard deviations or more.
    return all(checks) and abs(sum(surplus)) <= 3 * np.sqrt(len(surplus))


def is_optimistic_late(problem, policy):
    return is_optimistic(problem, policy, 2010, skipped=LATE - 1)


class PlaysForNothing(Greedy):
    def start(self, problem):
        self.scores, self.offers = problem.payoffs, np.zeros(problem.arms)


class Afresh(RandomizeThenInterleave):
    def select(self, t, waits, chosen, rng):
        self.randomize(t, rng)
        return self.interleave(t, waits, chosen, rng)


class Unrepaired(ExploreThenCommit):
    def commit(self, t, plays, rng):
        self.payoffs[:] = self.totals / self.counts
        solve_by_price(self.payoffs, plays, self.shares)
        self.randomize(t, rng)


class ByPeriod(OptimisticInterleave):
    def update(self, arm, wait, reward):
        super().update(arm, self.interleaving.periods[arm], reward)


class FrozenLogarithm(OptimisticInterleave):
    def set_indices(self, t):
        super().set_indices(min(t, 1000))


@pytest.mark.parametrize(
    ("audit", "policy", "problems"),
    [
        (is_greedy, Greedy(), PROBLEMS),
        (is_interleaving, RandomizeThenInterleave(), PROBLEMS),
        (explores_then_commits, ExploreThenCommit(300), PROBLEMS),
        (is_optimistic, OptimisticInterleave(), [THREE, *RANDOM[:2]]),
        (is_optimistic_late, OptimisticInterleave(), [THREE]),
    ],
)
def test_a_policy_follows_its_pseudocode(audit, policy, problems):
    assert all(audit(problem, policy) for problem in problems)


@pytest.mark.parametrize(
    ("audit", "policy"),
    [
        (is_greedy, PlaysForNothing()),
        (is_interleaving, Afresh()),
        (explores_then_commits, Unrepaired(300)),
        (explores_then_commits, ExploreThenCommit(300, factor=0.5)),
        (is_optimistic, ByPeriod()),
        (is_optimistic, OptimisticInterleave(1 / 4)),
        (is_optimistic, OptimisticInterleave(4)),
        (is_optimistic_late, FrozenLogarithm()),
    ],
)
def test_a_wrong_policy_does_not(audit, policy):
    assert not all(audit(problem, policy) for problem in PROBLEMS)


@pytest.mark.parametrize("policy", [Greedy(), RandomizeThenInterleave(), ExploreThenCommit(5000)])
def test_a_schedule_is_the_same_a_million_rounds_later(policy):
    # 120 is a multiple of every period. The payoffs, and estimates this close, leave no ties.
    times = [1200, 1320, 1_200_000]
    earned = np.diff(bl.simulate(THREE, policy, 1_200_120, 4, times=times).reward)
    assert earned[:, 2] == pytest.approx(earned[:, 0])


@pytest.mark.slow("many instances")
def test_on_random_instances_optimism_gains_on_committing_and_only_with_its_bonus():
    rng, rounds, gains = np.random.default_rng(0), 100_000, []
    for i in range(100):
        problem = recharging.random_problem(rng, rng.integers(3, 7), rng.integers(2, 5), 1 + i % 2)
        # Once it has committed, the learner repeats itself every 12 rounds.
        learner = ExploreThenCommit(rounds)
        start = learner.exploration(problem) + 12
        early, late = bl.simulate(problem, learner, start + 12, 50, i, times=[start]).reward.T
        committed = np.mean(early + (rounds - start) * (late - early) / 12)
        runs = (bl.simulate(problem, OptimisticInterleave(c), rounds, 1, i) for c in (1, 0))
        gains.append([run.reward[0, -1] - committed for run in runs])
    low, high = Estimate.of(gains).interval(0.99)
    assert low[0] > 0 > high[1]


def assert_drawn_as_the_shares_ask(problem, policy, runs, **options):
    draws = bl.simulate(problem, policy, 1, runs, **options).diagnostics
    for (arm, column), share in np.ndenumerate(problem.plan.shares):
        periods, offsets = draws[f"period {arm}"], draws[f"offset {arm}"]
        assert_near((periods == column + 1) & (offsets == np.arange(column + 1)), share)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_each_period_and_offset_has_the_chance_of_its_share(problem):
    assert_drawn_as_the_shares_ask(problem, RandomizeThenInterleave(audit=True), 10_000)


def test_shares_taken_for_chances_are_noticed():
    class Thinned(RandomizeThenInterleave):
        def start(self, problem):
            super().start(problem)
            self.shares = self.shares / np.arange(1, problem.longest_wait + 1)

    with pytest.raises(AssertionError):
        assert_drawn_as_the_shares_ask(THREE, Thinned(audit=True), 300, compiled=False)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_lp_has_the_value_of_its_dual(problem):
    # The dual is convex and piecewise linear, with corners where an arm leaves or changes period.
    p, tau = problem.payoffs, np.arange(1, problem.longest_wait + 1)
    short, long = np.triu_indices(tau.size, 1)
    changes = (p[:, short] * tau[long] - p[:, long] * tau[short]) / (long - short)
    values = [
        problem.plays * price + (np.maximum(p - price, 0) / tau).max(axis=1).sum()
        for price in [0, *p[:, -1], *changes[changes > 0]]
    ]
    assert problem.plan.value == pytest.approx(min(values))


@pytest.mark.parametrize("wait", [2, 3, 4])
def test_the_solver_finds_a_vertex_among_tied_optima(wait):
    problem = recharging.from_delays([1] * (wait + 1), [wait] * (wait + 1))
    assert len(problem.plan.irregular) <= 1
    assert len(recharging.Plan(1, problem.payoffs / problem.arms).irregular) == wait + 1
