"""Feasible families, their LP, the exact rates and the four policies."""

import copy
import itertools
import time

import networkx as nx
import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import combinatorial as cb
from bandit_lib.combinatorial.family import best_mixture
from tests.cases import COIN, PAIRS, TIED_MEANS, TRIANGLES
from tests.helpers import assert_near

KINDS = ["uniform", "partition", "graphic", "matchings", "listed"]
EXAMPLE = cb.Problem([1, 1, 0.9, 0.1], [4, 4, 2, 1])
ADVERTS = cb.Coverage([[1, 1, 0], [0, 1, 1], [0, 0, 1]], [0.25, 0.25, 0.5], [2, 2, 3])


class Tested(cb.Matroid):
    """A user's matroid, with any Python function as its test."""

    __test__ = False

    def __init__(self, arms, test):
        super().__init__(arms)
        self.test = test

    def allows(self, chosen):
        return self.test(chosen)


def every_set(arms):
    return np.array(list(itertools.product([False, True], repeat=arms)))


def feasible_sets(family):
    return np.array([chosen for chosen in every_set(family.arms) if family.allows(chosen)])


def plain(problem, policy, horizon, runs=1, **options):
    return bl.simulate(problem, policy, horizon, runs, compiled=False, **options)


def test_the_families_allow_what_they_say():
    edges = [(0, 1), (1, 2), (0, 2), (2, 3), (0, 1), (3, 3)]
    forests, matchings = cb.Graphic(edges), cb.Matchings(edges)
    partition, listed = cb.Partition([0, 0, 0, 1, 1, 2], [2, 1, 0]), cb.Listed(6, [[0], [5]])
    for chosen in every_set(6)[1:]:
        pairs = list(itertools.compress(edges, chosen))
        assert forests.allows(chosen) == nx.is_forest(nx.MultiGraph(pairs))
        distinct = all(len(set(side)) == len(pairs) for side in zip(*pairs, strict=True))
        assert matchings.allows(chosen) == distinct
        assert cb.TopK(6, 2).allows(chosen) == (len(pairs) <= 2)
        fits = chosen[:3].sum() <= 2 and chosen[3:5].sum() <= 1 and not chosen[5]
        assert partition.allows(chosen) == fits
        assert listed.allows(chosen) == (np.flatnonzero(chosen).tolist() in ([0], [5]))


@pytest.mark.parametrize("kind", KINDS)
def test_heaviest_sets_and_the_lp_agree_with_enumeration(kind):
    rng = np.random.default_rng(0)
    for _ in range(20):
        problem = cb.random_problem(rng, kind, 7, 3, random_delays=rng.random() < 0.5)
        family, sets = problem.family, feasible_sets(problem.family)
        for weights in [*rng.normal(0.5, 1, (3, 7)), *rng.integers(3, size=(3, 7)) * 1.0]:
            chosen = family.heaviest_set(weights, rng)
            assert family.allows(chosen) and (weights[chosen] > 0).all()
            assert weights @ chosen == pytest.approx(np.max(sets @ weights))
        shares, _ = best_mixture(sets, problem.means, 1 / problem.mean_delays)
        assert problem.plan.value == pytest.approx(problem.means @ shares)
        renamed = problem.relabelled(rng.permutation(7))
        assert renamed.plan.value == pytest.approx(problem.plan.value)


@pytest.mark.parametrize(
    "family",
    [
        cb.TopK(3, 2),
        cb.Partition([0, 0, 0], [2]),
        cb.Graphic([(0, 1), (1, 2), (0, 2)]),
        cb.Matchings([(0, 0), (0, 1), (0, 1)]),
        cb.Listed(3, [[0], [1], [2]]),
    ],
)
def test_ties_are_broken_evenly(family):
    rng = np.random.default_rng(0)
    sets = np.array([family.heaviest_set(np.ones(3), rng) for _ in range(1000)])
    assert_near(sets, sets[0].mean())


def test_a_users_matroid_has_the_lp_of_the_built_in_one():
    rng = np.random.default_rng(0)
    for arms in (6, 12, 30, 40):
        problem = cb.random_problem(rng, "graphic", arms, 6)
        own = cb.Problem(problem.means, problem.delays, Tested(arms, problem.family.allows))
        assert own.plan.value == pytest.approx(problem.plan.value)
    assert own.relabelled(rng.permutation(arms)).plan.value == pytest.approx(own.plan.value)
    assert plain(own, cb.Interleave(), 20).reward == pytest.approx(
        plain(problem, cb.Interleave(), 20).reward
    )


def test_a_users_matroid_compiles():
    class AtMostTwo(cb.Matroid):
        def allows(self, chosen):
            return chosen.sum() <= 2

    problem = cb.Problem([0.9, 0.5, 0.2], [2, 1, 1], AtMostTwo(3))
    assert bl.simulate(problem, cb.Greedy(), 10, 1).reward[0, -1] == pytest.approx(5 * (1.4 + 0.7))


def test_the_matroid_check_agrees_with_the_definition_on_every_family_of_four_arms():
    sets = [frozenset(np.flatnonzero(chosen)) for chosen in every_set(4)]
    families = {frozenset({frozenset()})}
    for new in sorted(sets[1:], key=len):
        families |= {old | {new} for old in families if all(new - {arm} in old for arm in new)}
    matroids = 0
    for family in families:
        try:
            Tested(4, lambda chosen, sets=family: frozenset(np.flatnonzero(chosen)) in sets).check()
        except ValueError:
            continue
        matroids += 1
        for small, large in itertools.product(family, family):
            assert len(small) >= len(large) or any(small | {arm} in family for arm in large - small)
    assert (len(families), matroids) == (167, 68)


def test_greedy_earns_three_quarters_on_the_example():
    assert plain(EXAMPLE, cb.Greedy(), 40).reward[0, -1] == pytest.approx(30)
    assert cb.optimal_rate(EXAMPLE) == pytest.approx(19 / 20)


def test_one_arm_a_round_is_blocking_with_one_context():
    rng = np.random.default_rng(0)
    for _ in range(10):
        problem = cb.Problem(rng.random(4), rng.integers(1, 6, 4))
        contextual = bl.blocking.Problem(problem.means[:, None], [1], problem.delays)
        assert cb.optimal_rate(problem) == pytest.approx(bl.blocking.optimal_rate(contextual))
        assert problem.plan.value == pytest.approx(contextual.plan.value)
        assert plain(problem, cb.Greedy(), 50).regret == pytest.approx(
            plain(contextual, bl.blocking.Greedy(), 50).regret
        )


@pytest.mark.parametrize(("d", "interleaving"), [(2, 7 / 4), (3, 5 / 2), (4, 14999 / 4608)])
def test_the_complete_graph(d, interleaving):
    problem = cb.complete_graph(d, epsilon=1e-9)
    assert problem.plan.value == pytest.approx(d)
    assert cb.interleaving_rate(problem) == pytest.approx(interleaving)
    assert_near(bl.simulate(problem, cb.Interleave(), 12, 2000).reward[:, -1] / 12, interleaving)
    assert plain(problem, cb.Greedy(), 12).reward[0, -1] / 12 == pytest.approx((d + 1) / 2)
    if d < 4:
        assert cb.optimal_rate(problem) == pytest.approx(d)


def test_random_delays_follow_their_law():
    problem = cb.Problem([1], [[0, 0.25, 0, 0, 0.75]])
    result = plain(problem, cb.Greedy(), 4000, times=range(1, 4001), count_pulls=True)
    waits = np.diff(np.flatnonzero(result.schedule()))
    assert set(waits) == {2, 5}
    assert_near(waits == 2, 0.25)
    assert cb.optimal_rate(problem) == pytest.approx(1 / 4.25) == problem.plan.value


def test_the_optimum_with_random_delays():
    # The sure arm fills the rounds in which the better one is away, which are half of them.
    assert cb.optimal_rate(cb.Problem([1, 0.4], [*COIN, [1, 0, 0]])) == pytest.approx(0.7)
    # Two arms that are away for a second round half of the time: one is always free.
    assert cb.optimal_rate(cb.Problem([1, 1], [[0.5, 0.5]] * 2)) == pytest.approx(1)
    nearly_fixed = np.eye(4)[EXAMPLE.delays - 1]
    assert cb.optimal_rate(cb.Problem(EXAMPLE.means, nearly_fixed)) == pytest.approx(0.95)
    nearly_fixed[3, :2] = 0.5
    assert cb.optimal_rate(cb.Problem(EXAMPLE.means, nearly_fixed)) == pytest.approx(0.95)


@pytest.mark.parametrize("kind", KINDS)
def test_greedy_lies_between_its_guarantee_and_the_optimum(kind):
    rng = np.random.default_rng(1)
    for random_delays in (False, True):
        problem = cb.random_problem(rng, kind, 4, 3, random_delays)
        optimum = cb.optimal_rate(problem) / problem.plan.value
        result = plain(problem, cb.Greedy(), 110, 10, times=[10])
        share = bl.Estimate.of(np.diff(result.reward)[:, 0], bias=3) / (100 * problem.plan.value)
        assert cb.greedy_guarantee(problem) <= share.mean <= optimum + share.margin(0.9999)
        assert optimum <= 1 + 1e-9


def test_coverage():
    assert ADVERTS.plan.value == pytest.approx(1 / 8 + 1 / 4 + 5 / 12)
    assert cb.interleaving_rate(ADVERTS) == pytest.approx(1 / 8 + 3 / 16 + 1 / 3)
    assert_near(plain(ADVERTS, cb.Interleave(), 6, 200).reward[:, -1] / 6, 31 / 48)
    same = cb.Coverage(np.ones((3, 1)), [1], [3, 3, 3])
    assert cb.optimal_rate(same) == pytest.approx(1)
    assert plain(same, cb.Greedy(), 9).reward[0, -1] == 3
    assert ADVERTS.relabelled(np.array([2, 0, 1])).plan.value == pytest.approx(ADVERTS.plan.value)


def test_the_interleaving_learner_shares_the_planners_offsets():
    problem = cb.Problem(TIED_MEANS, [1, 2, 1, 1, 2], TRIANGLES)
    planner, learner = (
        bl.simulate(problem, policy, 3000, 30).reward
        for policy in (cb.Interleave(), cb.UCBInterleave())
    )
    assert np.diff(planner - learner).min() > -1e-6 and (planner - learner).max() > 1


@pytest.mark.parametrize("kind", KINDS)
def test_planning_and_playing_leave_the_problems_family_as_it_was(kind):
    # A sweep's key is a digest of the problem's attributes.
    problem = cb.random_problem(np.random.default_rng(0), kind, 4, 2)
    before = copy.deepcopy(vars(problem.family))
    cb.optimal_rate(problem), cb.interleaving_rate(problem), cb.solve_lp(problem)
    for policy in cb.Greedy(), cb.UCBGreedy(), cb.Interleave():
        bl.trace(problem, policy, 5)
    np.testing.assert_equal(vars(problem.family), before)


def test_regret_growth():
    times = 10 ** np.arange(5)
    for curve, growth in [(np.log(times), 1), (np.sqrt(times), 10**0.5), (times, 10)]:
        assert cb.regret_growth(times, np.outer([1, 2], curve)).mean == pytest.approx(growth)
    late = np.array([33, 100, 333, 1000])
    assert np.isnan(cb.regret_growth(late, np.outer([1, 2], np.sqrt(late))).mean)


@pytest.mark.parametrize(("arms", "message"), [([0], "blocked"), ([0, 1], "not feasible")])
def test_the_world_enforces_the_rules(arms, message):
    class Cheat(cb.Policy):
        def select(self, t, free, chosen, rng):
            free[:], chosen[arms] = True, True

    with pytest.raises(ValueError, match=message):
        plain(EXAMPLE, Cheat(), 2)


class NoMatroid(cb.Matchings):
    """Checked as a family of the user's own would be."""

    def allows(self, chosen):
        return cb.Matchings.allows(self, chosen)


class OnlyTogether(cb.Family):
    heaviest = best_shares = relabelled = None

    def allows(self, chosen):
        return chosen.sum() != 1


def test_a_family_of_ones_own_need_not_be_a_matroid():
    problem = cb.Problem(np.ones(5), np.ones(5), NoMatroid(PAIRS.edges))
    assert problem.plan.value == pytest.approx(2)


def test_heaviest_set_takes_a_list():
    chosen = TRIANGLES.heaviest_set([3, 2, 1, 0, 0], np.random.default_rng(0))
    assert np.flatnonzero(chosen).tolist() == [0, 1]


def own(arms, test):
    return cb.Problem(np.ones(arms), np.ones(arms), Tested(arms, test))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cb.Listed(3, [[0, 1], [0]]), r"sets must be closed.*\[0, 1\].*\[1\] is not"),
        (lambda: cb.Listed(3, [[3]]), "sets: an arm must be at most 2"),
        (lambda: cb.Listed(3, [0, 1]), "sets must be a list of lists"),
        (lambda: own(3, lambda chosen: chosen.sum() != 1), "family must be closed"),
        (lambda: own(40, lambda chosen: chosen.sum() % 2 == 0), "family must be closed"),
        (lambda: own(3, lambda chosen: chosen.any()), "family must be closed"),
        (lambda: own(5, PAIRS.allows), "family is not a matroid"),
        (lambda: cb.Problem([1, 1], [2, 3], OnlyTogether(2)), "family must be closed"),
        (lambda: cb.greedy_guarantee(ADVERTS), "problem must have rewards that add"),
        (lambda: cb.random_problem(0, "top-k", 3, 3), "rng must be a generator"),
        (lambda: TRIANGLES.heaviest_set(np.ones(2), None), "weights must have shape"),
        (lambda: own(201, lambda chosen: True), "family has 201 arms"),
        (lambda: cb.Problem([1, 1], [1, 1], cb.TopK(3, 1)), "family has 3 arms"),
        (lambda: cb.Problem([1], [1], [[0]]), "family must be one such as"),
        (lambda: cb.Problem([2], [1]), "means must be at most 1"),
        (lambda: cb.Problem([1], [0]), "delays must be at least 1"),
        (lambda: cb.Problem([1], [[1, 2]]), r"delays\[0\] must sum to 1"),
        (lambda: cb.Problem([1, 1], [[1], [0.5, 0.5]]), "delays must be a rectangular"),
        (lambda: cb.TopK(3, 0), "k must be at least 1"),
        (lambda: cb.Partition([0, 2], [1, 1]), "groups must be at most 1"),
        (lambda: cb.Graphic([0, 1]), "edges must have shape"),
        (lambda: cb.Coverage([[1, 1]], [1, 1], [1]), "audience must sum"),
        (lambda: cb.UCBGreedy(cap=0), "cap must be"),
        (lambda: plain(cb.Problem([1], COIN), cb.Interleave(), 1), "delays must be fixed"),
        (lambda: cb.solve_lp(None), "problem must be a combinatorial.Problem"),
        (lambda: cb.optimal_rate(cb.complete_graph(20)), "problem has more than 32 arms"),
        (lambda: cb.optimal_rate(cb.complete_graph(6)), "problem has more than 2,000 feasible"),
        (lambda: cb.optimal_rate(cb.complete_graph(4)), "problem has more than"),
        (lambda: cb.optimal_rate(cb.Problem([1] * 9, [9] * 9)), "problem has more than 5,000 st"),
        (lambda: cb.optimal_rate(cb.Problem([1] * 30, COIN * 30)), "problem .* transitions"),
        (lambda: cb.interleaving_rate(cb.complete_graph(6)), "problem has more than 16 arms"),
    ],
)
def test_bad_input_is_refused_quickly(call, message):
    began = time.process_time()
    with pytest.raises((ValueError, TypeError), match=f"^{message}"):
        call()
    assert time.process_time() - began < 3


@pytest.mark.parametrize("kind", KINDS)
def test_a_thousand_arms_are_planned_in_seconds(kind):
    began = time.process_time()
    problem = cb.random_problem(np.random.default_rng(0), kind, 1000, 50, random_delays=True)
    assert (problem.plan.shares <= 1 / problem.mean_delays).all() and problem.plan.value > 0
    assert time.process_time() - began < 10


def test_greedy_has_a_second_cycle_with_a_lower_rate():
    class OneWrongPlay(cb.Greedy):
        def select(self, t, free, chosen, rng):
            super().select(t, free & (np.arange(4) >= (t == 1)), chosen, rng)

    trap = cb.Problem([0.9, 0.7, 0.5, 0.3], [6, 3, 5, 2])
    for policy, plays in [(cb.Greedy(), [10, 20, 10, 20]), (OneWrongPlay(), [10, 20, 10, 10])]:
        assert cb.watch(trap, policy, 60)[0].sum(axis=0).tolist() == plays


def test_watch():
    played, blocked = cb.watch(cb.Problem([0.9, 0.5], [3, 2]), cb.Greedy(), 4)
    assert played.T.tolist() == [[1, 0, 0, 1], [0, 1, 0, 0]]
    assert blocked.T.tolist() == [[0, 1, 1, 0], [0, 0, 1, 0]]
