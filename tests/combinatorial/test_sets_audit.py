"""The planners and learners against their pseudocode, and against what theory predicts of them."""

import itertools
import math

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import combinatorial as cb
from tests.helpers import assert_near

SLOW = pytest.mark.slow("whole chapters")
FACTOR = 1 - 1 / np.e
MATROIDS = ["uniform", "partition", "graphic"]


def drawn(kinds, longest_delay=3, random_delays=False):
    rng = np.random.default_rng(0)
    return [cb.random_problem(rng, kind, 7, longest_delay, random_delays) for kind in kinds]


def true_means(problem, t, plays, totals):
    return problem.means


def indices(c, cap):
    def weigh(problem, t, plays, totals):
        counts = np.maximum(plays, 1)
        index = totals / counts + np.sqrt(c * np.log(t) / counts)
        return np.minimum(np.where(plays == 0, 1000, index), cap)

    return weigh


def free_arms(problem, record):
    return np.stack(record.free)


def candidates(problem, record):
    """The offsets are read from interleaving with the same seed and no constraint."""
    arms, delays = problem.arms, problem.delays
    loose = cb.Problem(problem.means, delays, cb.Uniform(arms, arms))
    first_turns = 1 + cb.watch(loose, cb.Interleave(), delays.max())[0].argmax(axis=0)
    return record.index.to_numpy()[:, None] % delays == first_turns % delays


def faults(problem, policy, weigh, on_offer, rounds=300):
    """The rounds that play an arm which is not on offer, or miss a heavier feasible set."""
    record = bl.trace(problem, policy, rounds)
    seen = np.array([[row.get(i, np.nan) for i in range(problem.arms)] for row in record.feedback])
    played, paid = ~np.isnan(seen), np.nan_to_num(seen)
    offered, t = on_offer(problem, record), record.index.to_numpy()[:, None]
    weights = weigh(problem, t, played.cumsum(0) - played, paid.cumsum(0) - paid) * offered
    subsets = np.array(list(itertools.product([False, True], repeat=problem.arms)))
    feasible = subsets[[problem.family.allows(subset) for subset in subsets]]
    missed = (weights @ feasible.T).max(axis=1) > (weights * played).sum(axis=1) + 1e-9
    return np.sum(missed | (played & ~offered).any(axis=1))


def ranking(planner, weights):
    """That planner, on `weights(problem)` in place of the means."""

    class Misguided(planner):
        def start(self, problem):
            super().start(problem)
            self.means = weights(problem)

    return Misguided()


def worst_first(planner):
    return ranking(planner, lambda problem: 2 - problem.means)


ONE_ARM = [
    cb.Problem([0.95, 0.8, 0.65, 0.1, 0.05], [2, 3, 2, 3, 1]),
    cb.Problem([0.9, 0.7, 0.5, 0.3], [6, 3, 5, 2]),
]
RANDOM_DELAYS = drawn(["top-k", "matchings", "listed"], random_delays=True)
#: For each algorithm: its instances, its weights, its arms on offer, the policy, and wrong ones.
AUDITS = {
    "greedy": (
        ONE_ARM + RANDOM_DELAYS,
        true_means,
        free_arms,
        cb.Greedy(),
        [worst_first(cb.Greedy), ranking(cb.Greedy, lambda one: one.means * one.mean_delays)],
    ),
    "interleaving": (
        drawn(MATROIDS),
        true_means,
        candidates,
        cb.Interleave(),
        [worst_first(cb.Interleave), cb.Greedy()],
    ),
    "UCB-greedy": (
        ONE_ARM,
        indices(8, np.inf),
        free_arms,
        cb.UCBGreedy(8, cap=np.inf),
        [cb.UCBGreedy(8, cap=1), cb.UCBGreedy(6, cap=np.inf), cb.UCBGreedy(1e10, cap=np.inf)],
    ),
    "UCB-greedy on sets": (
        RANDOM_DELAYS,
        indices(1.5, 1),
        free_arms,
        cb.UCBGreedy(),
        [cb.UCBGreedy(1.5 / 4), cb.UCBGreedy(2), cb.UCBGreedy(1e9), cb.Greedy()],
    ),
    "UCB-interleave": (
        drawn(MATROIDS),
        indices(2, np.inf),
        candidates,
        cb.UCBInterleave(),
        [cb.UCBInterleave(1e-12), cb.UCBInterleave(1.5), cb.UCBInterleave(1e6), cb.Interleave()],
    ),
}


@pytest.mark.parametrize("name", AUDITS)
def test_only_the_right_policy_follows_the_pseudocode(name):
    problems, weigh, on_offer, right, wrong = AUDITS[name]
    assert not any(faults(problem, right, weigh, on_offer) for problem in problems)
    for policy in wrong:
        assert any(faults(problem, policy, weigh, on_offer) for problem in problems), policy


@SLOW
@pytest.mark.parametrize(
    ("learner", "c", "options", "poor_delays"),
    [
        (cb.UCBGreedy, 8, {"exploration": 8, "cap": np.inf}, [1, 2, 3]),
        (cb.UCBGreedy, 1.5, {}, [[0.5, 0.5, 0], [0.2, 0.3, 0.5], [0, 0.5, 0.5]]),
        (cb.UCBInterleave, 2, {}, [1, 2, 3]),
    ],
)
def test_a_learners_loss_is_as_predicted_from_both_sides(learner, c, options, poor_delays):
    # Two good arms are always free, so the loss is the regret against the LP. A poor arm is played
    # until its index falls to theirs. A bonus that stops growing with t would lose too little.
    horizon, gap = 200_000, 0.45
    good_delays = [1, 1] if np.ndim(poor_delays) == 1 else [[1, 0, 0]] * 2
    fleet = cb.Problem([0.7] * 2 + [0.7 - gap] * 3, good_delays + poor_delays, cb.TopK(5, 2))
    level = c * math.log(horizon)
    predicted = 3 * gap * level / (gap + math.sqrt(level / horizon)) ** 2

    def loss(policy, runs):
        return bl.simulate(fleet, policy, horizon, runs).regret[:, -1].mean()

    assert loss(learner(**options), 8) == pytest.approx(predicted, rel=0.2)
    assert loss(learner(**options | {"exploration": c / 4}), 2) < 0.8 * predicted


@SLOW
def test_regret_against_the_planner_grows_as_a_logarithm_where_there_is_no_trap():
    def growth(problem, planner, learner, horizon, runs):
        planned = bl.simulate(problem, planner, horizon, runs)
        regret = planned.reward - bl.simulate(problem, learner, horizon, runs).reward
        return cb.regret_growth(planned.times, regret).mean

    ucb_greedy = cb.UCBGreedy(8, cap=np.inf)
    assert growth(ONE_ARM[0], cb.Greedy(), ucb_greedy, 300_000, 20) == pytest.approx(1, rel=0.3)
    links = cb.Graphic([(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3)])
    network = cb.Problem([0.9, 0.7, 0.1, 0.5, 0.9, 0.3], [1, 2, 1, 2, 2, 1], links)
    assert growth(network, cb.Interleave(), cb.UCBInterleave(), 100_000, 20) <= 2


@SLOW
def test_ucb_interleave_obeys_its_bound_on_random_graphs():
    rng, horizon, means = np.random.default_rng(0), 20_000, np.repeat([0.1, 0.5, 0.9], 3)
    for _ in range(5):
        graph = cb.random_problem(rng, "graphic", 9, 1).family
        network = cb.Problem(means, rng.integers(1, 3, 9), graph)
        planned, learnt = (
            bl.simulate(network, policy, horizon, 8).reward[:, -1]
            for policy in (cb.Interleave(), cb.UCBInterleave())
        )
        assert np.mean(planned - learnt) <= 6 * 16 * math.log(horizon) / 0.4 + 2 * 9


@SLOW
@pytest.mark.parametrize("r", [1, 2])
def test_ucb_greedy_on_sets_obeys_its_bound(r):
    # The best r arms are always free, so the loss is the regret against the LP.
    horizon, gap, arms = 20_000, 0.45, r + 3
    delays = [[1, 0, 0]] * r + [[0.5, 0.5, 0], [0.2, 0.3, 0.5], [0, 0.5, 0.5]]
    fleet = cb.Problem([0.7] * r + [0.7 - gap] * 3, delays, cb.TopK(arms, r))
    size = r * arms * math.log(horizon)
    bound = min(2 * math.sqrt(6 * size * horizon), 24 * size / gap) + 5 * arms
    assert bl.simulate(fleet, cb.UCBGreedy(), horizon, 8).regret[:, -1].mean() <= bound


def test_rewards_are_bernoulli_draws():
    record = bl.trace(cb.Problem([0.7, 0.2], [1, 1], cb.TopK(2, 2)), cb.Greedy(), 1000)
    rewards = np.array([[row[0], row[1]] for row in record.feedback])
    assert set(rewards.flat) == {0, 1}
    assert_near(np.column_stack([rewards, rewards.prod(axis=1)]), [0.7, 0.2, 0.14])


@SLOW
def test_delays_keep_their_law_late_in_a_long_run():
    laws = [[0.5, 0, 0, 0.5], [0.8, 0.2, 0, 0], [0, 0.5, 0.5, 0]]
    vans = cb.Problem([0.9, 0.55, 0.1], laws, cb.TopK(3, 3))
    assert cb.optimal_rate(vans) == pytest.approx(vans.plan.value)
    times = np.arange(1_000_000, 2_000_001, 25_000)
    run = bl.simulate(vans, cb.Greedy(), times[-1], 1, times=times, count_pulls=True)
    assert_near(np.diff(run.pulls[0], axis=0) / 25_000, [1 / 2.5, 1 / 1.2, 1 / 2.5])


@SLOW
def test_interleaving_earns_the_sum_over_candidate_sets_and_keeps_its_timetable():
    for problem in drawn(MATROIDS * 2, longest_delay=5):
        exact = cb.interleaving_rate(problem)
        assert exact >= FACTOR * problem.plan.value
        assert_near(bl.simulate(problem, cb.Interleave(), 23, 1000).reward[:, -1] / 23, exact)
        # The timetable repeats after 60 rounds.
        run = bl.simulate(problem, cb.Interleave(), 1_200_000, 1, times=[60])
        assert run.reward[0, 1] == pytest.approx(20_000 * run.reward[0, 0])


@SLOW
def test_greedy_usually_beats_interleaving_on_random_graphs():
    leads = [
        cb.share_of_lp(one, cb.Greedy(), 3000, 1).mean - cb.interleaving_rate(one) / one.plan.value
        for one in drawn(["graphic"] * 30, longest_delay=5)
    ]
    assert np.median(leads) > 0


@pytest.mark.parametrize("d", [4, 8])
def test_decoys_fool_the_wrong_rankings_but_not_greedy(d):
    def share(problem, policy):
        run = bl.simulate(problem, policy, 4 * d, 1, compiled=False)
        return run.reward[0, -1] / (4 * d * problem.plan.value)

    graph = cb.complete_graph(d, 1e-9)
    edges = cb.Graphic([*graph.family.edges, *itertools.pairwise(range(d + 1))])
    graph = cb.Problem([*graph.means, *[1e-9] * d], [*graph.delays, *[1] * d], edges)
    fleet = cb.Problem([1] * d + [1.5 / d], [d] * d + [1])
    assert share(graph, cb.Greedy()) == pytest.approx((d + 1) / (2 * d))
    assert share(fleet, cb.Greedy()) == pytest.approx(1)
    assert share(graph, worst_first(cb.Greedy)) == pytest.approx(0, abs=1e-6)
    per_round_away = ranking(cb.Greedy, lambda one: one.means / one.delays)
    assert share(fleet, per_round_away) == pytest.approx(1.5 / d)
    assert cb.greedy_guarantee(fleet) == pytest.approx(d / (2 * d - 1))


def late_rates(problem, runs):
    """UCB-greedy's reward per round, in rounds 15,001 to 30,000 of each run."""
    run = bl.simulate(problem, cb.UCBGreedy(8, cap=np.inf), 30_000, runs, times=[15_000])
    return np.diff(run.reward)[:, 0] / 15_000


@SLOW
def test_ucb_greedy_falls_into_the_worse_cycle():
    worse = (0.9 + 2 * 0.7 + 0.5 + 0.3) / 6
    assert np.isclose(late_rates(ONE_ARM[1], 20), worse, rtol=0.01).mean() > 1 / 2


@SLOW
@pytest.mark.parametrize("d", [8, 16, 32])
def test_ucb_greedy_earns_no_more_than_greedy_on_a_staircase(d):
    stairs = cb.staircase(d)
    filled = cb.Problem([*stairs.means, 0], [*stairs.delays, 1])
    assert late_rates(filled, 5) == pytest.approx(stairs.arms / d, rel=0.02)
