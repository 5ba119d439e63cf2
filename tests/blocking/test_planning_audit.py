"""What the chapters on the boat, greedy's ratio, the LP bound and hardness rest on."""

import itertools
import sys

import numpy as np
import pytest
from scipy.optimize import linprog

import bandit_lib as bl
from bandit_lib import blocking
from bandit_lib.blocking import Greedy, Problem, hardness, one_arm
from tests.book.rivals.test_greedy_ratio import TooChoosy, WorstFirst
from tests.cases import BOAT
from tests.helpers import assert_near, verdicts

MILLION = 10**6
PAIR = Problem([[0.9, 0.5], [0.6, 0.2]], [0.25, 0.75], [2, 3])


def random_docks(rng, count):
    return [blocking.random_problem(rng, 1, 5, 12, heavy_tailed=True) for _ in range(count)]


def test_the_best_threshold_has_the_rate_of_policy_iteration():
    for dock in random_docks(np.random.default_rng(0), 100):
        best = one_arm.accept_rate(dock, one_arm.best_chances(dock))
        assert best == pytest.approx(blocking.optimal_rate(dock))


def test_owners_who_toss_coins_earn_the_rate_of_the_chain():
    rng = np.random.default_rng(0)
    for seed, dock in enumerate(random_docks(rng, 10)):
        chances = rng.uniform(0.2, 1, dock.contexts)
        simulated = blocking.measured_rate(dock, one_arm.Accept(chances), 40_000, 20, seed)
        assert_near(simulated, one_arm.accept_rate(dock, chances))


@pytest.mark.parametrize("name", ["Accept", "Greedy"])
def test_the_rate_holds_in_the_second_million_rounds(name):
    problem, policy, rate = {
        "Accept": (BOAT, one_arm.Accept([1, 1, 0.5, 0]), 12),
        "Greedy": (PAIR, blocking.Greedy(), 3 / 8),
    }[name]
    reward = bl.simulate(problem, policy, 2 * MILLION, runs=20, times=[MILLION]).reward
    assert_near(np.diff(reward) / MILLION, rate)


def rounds_that_break_greedys_rule(policy):
    """On random fleets, with ties and zeros among the means."""
    rng, broken = np.random.default_rng(0), 0
    for seed, arms in enumerate(rng.integers(1, 7, 30)):
        means = rng.choice([0, 0, 0.5, *rng.random(6) ** 3], (arms, 4))
        fleet = Problem(means, rng.dirichlet([2] * 4), rng.integers(1, 9, arms))
        run, free_from = bl.trace(fleet, policy, 100, seed), np.ones(arms)
        for t, context, arm in zip(run.index, run.context, run.played, strict=True):
            offers = means[:, context] * (free_from <= t)
            if arm == bl.NO_ARM:
                broken += offers.max() > 0
            else:
                broken += not 0 < offers[arm] == offers.max()
                free_from[arm] = t + fleet.delays[arm]
    return broken


@pytest.mark.parametrize("policy", [Greedy, WorstFirst, TooChoosy])
def test_only_greedy_follows_its_pseudocode(policy):
    assert (rounds_that_break_greedys_rule(policy()) == 0) == (policy is Greedy)


def is_certified(problem, z):
    """Whether z is feasible, and meets the bound of some dual prices."""
    sums = [np.r_[u, v] for u in np.eye(problem.arms) for v in np.eye(problem.contexts)]
    limits = np.r_[1 / problem.delays, problem.frequencies]
    u = linprog(limits, -np.array(sums), -problem.means.ravel()).x[: problem.arms].clip(0)
    v = np.max(problem.means - u[:, None], axis=0).clip(0)
    used = np.r_[z.sum(axis=1), z.sum(axis=0)]
    feasible = z.min() >= 0 and np.all(used <= limits * (1 + 1e-8))
    return feasible and np.sum(problem.means * z) == pytest.approx(np.r_[u, v] @ limits, rel=1e-8)


def test_the_lps_solution_has_a_certificate():
    rng = np.random.default_rng(0)
    for case in range(60):
        fleet = blocking.random_problem(rng, *rng.integers(1, 7, 2), 12, heavy_tailed=case % 2)
        assert is_certified(fleet, fleet.plan.shares), fleet
        assert fleet.plan.value == pytest.approx(np.sum(fleet.means * fleet.plan.shares))


@pytest.mark.parametrize(
    "shares",
    [[1 / 3, 0, 0, 0], [0.1, 0.2, 0.4, 0], [0.1, 0.15, 0, 0]],
    ids=["no limit on contexts", "no limit on arms", "a round too long"],
)
def test_a_wrong_programs_solution_has_none(shares):
    assert not is_certified(BOAT, np.array([shares]))


def test_the_chapters_recursion_solves_the_integer_program():
    verdicts("lp-bound", drawn=False, only=["lp-bound-several"], runs=2, horizon=2)
    best_totals, rng = sys.modules["chapter"].best_totals, np.random.default_rng(0)
    for fleet in [PAIR, *(blocking.random_problem(rng, 3, 3, 5) for _ in range(10))]:
        sequences = rng.integers(fleet.contexts, size=(2, 12))
        solved = [blocking.clairvoyant_reward(fleet, contexts) for contexts in sequences]
        assert best_totals(fleet, sequences) == pytest.approx(solved)


def test_the_clairvoyant_programs_hold_over_a_long_season():
    steps = np.diff(blocking.clairvoyant_curve(BOAT, 50_000))
    assert steps[1000:] == pytest.approx(blocking.clairvoyant_rate(BOAT))
    # In every six rounds the best plays are the couple and the second group, three rounds apart.
    contexts = np.tile([1, 0, 3, 0, 3, 3], 200_000)
    assert blocking.clairvoyant_reward(BOAT, contexts) == 150 * 200_000


def rate_over_all_blocks(schedule, problem, B):
    """The schedule is paid only when the arm is free."""
    blocks = np.array(list(itertools.product([0, 1], repeat=B)))
    contexts, free_from = blocks.ravel(), 0
    paid = np.zeros(contexts.size)
    for t in np.flatnonzero(schedule(problem, contexts)):
        if t >= free_from:
            paid[t], free_from = problem.means[0, contexts[t]], t + problem.delays[0]
    return problem.frequencies[blocks].prod(axis=1) @ paid.reshape(-1, B).mean(axis=1)


def timid(problem, contexts):
    return hardness.block_schedule(problem, contexts) & (contexts != hardness.GOOD)


@pytest.mark.parametrize(
    ("eps", "d"), [(0.3, 2), (0.1, 2), (0.03, 2), (0.2, 3), (0.07, 3), (0.15, 4), (0.4, 5)]
)
def test_over_all_blocks_the_block_policy_has_the_rate_of_its_lemma(eps, d):
    problem = hardness.instance(eps, d)
    B, mu = int(np.ceil(eps**-0.5)) * d, 1 + 1 / (eps * (d - 1))
    lemma = pytest.approx((1 - d / B) * ((1 - eps) ** B / d + (1 - eps) ** (B - 1) * eps * mu))
    assert hardness.block_rate(problem) == lemma
    assert rate_over_all_blocks(hardness.block_schedule, problem, B) == lemma
    assert rate_over_all_blocks(timid, problem, B) != lemma


def test_the_block_policy_plays_a_late_block_as_it_would_an_early_one():
    problem = hardness.instance(0.001, 3)
    rounds = 100 * hardness.block_length(problem)
    contexts = np.random.default_rng(0).choice(2, rounds, p=problem.frequencies)
    early = hardness.block_schedule(problem, contexts)
    assert early.any()
    repeats = 2 * MILLION // rounds
    plays = hardness.block_schedule(problem, np.tile(contexts, repeats))
    assert np.array_equal(plays, np.tile(early, repeats))
