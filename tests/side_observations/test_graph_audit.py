"""The policies for graphs against their pseudocode, and their world against the model."""

import itertools

import networkx as nx
import numpy as np
import pytest
from scipy.special import softmax

import bandit_lib as bl
from bandit_lib import Estimate
from bandit_lib.side_observations import UCBN, Exp3SET, GraphPolicy, GraphProblem, UCBMaxN
from tests.helpers import DEVIATIONS, assert_near

ROUNDS = 500
RNG = np.random.default_rng(0)
PROBLEMS = [
    GraphProblem(
        RNG.permutation([0.8, *RNG.uniform(0.2, 0.65, 11)]), nx.gnp_random_graph(12, density, seed)
    )
    for seed, density in enumerate([0.15, 0.4, 0.65, 0.9])
]
PATH = GraphProblem([0.2, 0.5, 0.7, 0.9], nx.path_graph(4))


class CountsObservations(UCBN):
    """Takes n to be the number of observations, which equals the rounds only without edges."""

    def select(self, t, rng):
        return super().select(int(self.ucb1.pulls.sum()) + 1, rng)


class FrozenClock(UCBN):
    def select(self, t, rng):
        return super().select(min(t, 10**6), rng)


class Undivided(Exp3SET):
    def observe(self, arm, reward):
        self.weights.charge(arm, reward, 1.0)


class Clipped(Exp3SET):
    def observe(self, arm, reward):
        self.weights.charge(arm, reward, max(self.weights.chances @ self.reveals[arm], 1e-3))


class TooSlow(Exp3SET):
    def start(self, problem):
        super().start(problem)
        self.weights.rate *= 0.99


class Likeliest(Exp3SET):
    def select(self, t, rng):
        super().select(t, rng)
        return self.weights.chances.argmax()


def revealing(problem):
    return nx.to_numpy_array(problem.graph, weight=None) + np.eye(problem.arms) > 0


def replay(problem, policy, **options):
    """The run, and the rewards[round, arm] that it saw, which must be those that the graph says."""
    run = bl.trace(problem, policy, ROUNDS, **options)
    rewards = np.array([[row.get(i, np.nan) for i in range(problem.arms)] for row in run.feedback])
    assert np.array_equal(np.isfinite(rewards), revealing(problem)[run.played])
    return run, rewards


def plays_wanted(arm, wanted, near, averages):
    return arm == wanted


def plays_best_near(arm, wanted, near, averages):
    return near[arm] and averages[arm] == averages[near].max()


def follows_ucb(problem, policy, step_two):
    run, rewards = replay(problem, policy)
    reveals, seen, totals = revealing(problem), *np.zeros((2, problem.arms))
    for n, arm in enumerate(run.played):
        averages = np.where(seen > 0, totals / np.maximum(seen, 1), np.inf)
        index = averages + np.sqrt(2 * np.log(max(n, 1)) / np.maximum(seen, 1))
        wanted = np.flatnonzero(index >= index.max() - 1e-12)
        if not any(step_two(arm, w, reveals[w], averages) for w in wanted):
            return False
        seen, totals = seen + np.isfinite(rewards[n]), totals + np.nan_to_num(rewards[n])
    return True


def has_exp3_sets_probabilities(problem, policy):
    run, rewards = replay(problem, policy(ROUNDS), watch="weights.chances")
    p = np.stack(run["weights.chances"])
    estimates = np.nan_to_num(1 - rewards) / np.maximum(p @ revealing(problem), 1e-300)
    before = np.vstack([np.zeros(problem.arms), estimates.cumsum(axis=0)[:-1]])
    alpha = max(map(len, nx.find_cliques(nx.complement(problem.graph))))
    eta = np.sqrt(2 * np.log(problem.arms) / (alpha * ROUNDS))
    return np.abs(p - softmax(-eta * before, axis=1)).max() < 1e-9


def plays_by_its_probabilities(problem, policy):
    """Given the history, the probability of the arm played has mean Σ p²."""
    run, _ = replay(problem, policy(ROUNDS), watch="weights.chances")
    p = np.stack(run["weights.chances"])
    excess = p - np.sum(p**2, axis=1, keepdims=True)
    drift = excess[range(ROUNDS), run.played].sum()
    return abs(drift) <= DEVIATIONS * np.sqrt(np.sum(p * excess**2))


@pytest.mark.parametrize(
    ("policy", "step_two", "right"),
    [
        (UCBN, plays_wanted, True),
        (UCBMaxN, plays_best_near, True),
        (CountsObservations, plays_wanted, False),
        (UCBN, plays_best_near, False),
    ],
)
def test_the_optimists_follow_their_pseudocode(policy, step_two, right):
    assert all(follows_ucb(problem, policy(), step_two) for problem in PROBLEMS) == right


@pytest.mark.parametrize(("policy", "right"), [(UCBN, True), (UCBMaxN, True), (FrozenClock, False)])
def test_late_in_a_long_run_the_bonus_is_still_the_pseudocodes(policy, right):
    n, choices = 10**12, []
    for share in (0.999, 1.001):
        started = GraphProblem([0.5, 0.5], nx.empty_graph(2)).started(policy())
        # The indices tie when arm 0's average is the difference of the two bonuses.
        tie = np.sqrt(2 * np.log(n) / 1000) - np.sqrt(2 * np.log(n) / (n - 1000))
        started.ucb1.update_many(0, share * tie * (n - 1000), n - 1000)
        started.ucb1.update_many(1, 0.0, 1000)
        choices.append(started.select(n + 1, np.random.default_rng(0)))
    assert (choices == [1, 0]) == right


@pytest.mark.parametrize(
    ("policy", "right"), [(Exp3SET, True), (Undivided, False), (TooSlow, False)]
)
def test_exp3_set_has_the_pseudocodes_probabilities(policy, right):
    assert all(has_exp3_sets_probabilities(problem, policy) for problem in PROBLEMS) == right


@pytest.mark.parametrize(("policy", "right"), [(Exp3SET, True), (Likeliest, False)])
def test_exp3_sets_plays_follow_its_probabilities(policy, right):
    assert all(plays_by_its_probabilities(problem, policy) for problem in PROBLEMS) == right


@pytest.mark.parametrize(("policy", "right"), [(Exp3SET, True), (Clipped, False)])
def test_late_in_a_long_run_even_a_rare_arms_estimate_is_right_on_average(policy, right):
    horizon, rewards, mean = 10**12, np.array([0.1, 0.4, 0.0, 0.7]), np.zeros(4)
    eta = np.sqrt(np.log(4) / horizon)
    before = horizon / 4 + np.array([30, 25, 1, 0]) / eta
    for played, chance in enumerate(softmax(-eta * before)):
        started = PATH.started(policy(horizon))
        started.weights.losses[:] = before
        started.select(horizon // 2, np.random.default_rng(0))
        for arm in np.flatnonzero(revealing(PATH)[played]):
            started.observe(arm, rewards[arm])
        mean += chance * (started.weights.losses - before)
    assert (mean == pytest.approx(1 - rewards, abs=1e-3)) == right


@pytest.mark.parametrize("first", [1, 10**12])
def test_the_rewards_revealed_are_independent_coins_and_only_one_is_earned(first):
    class Listener(GraphPolicy):
        def select(self, t, rng):
            return 1

        def observe(self, arm, reward):
            heard[arm].append(reward)

    heard, rounds = [[], [], []], 4000
    world, policy, rng = PATH.world(), Listener(), np.random.default_rng(0)
    world.begin(rng)
    for t in range(first, first + rounds):
        world.play(policy, t, 1, rng, rng)
    rewards, means = np.array(heard), PATH.means
    assert set(rewards.flat) == {0, 1}
    assert_near(rewards.T, means[:3])
    assert_near((rewards[:, 1:] * rewards[:, :-1]).T, means[:3] ** 2)
    for i, j in itertools.combinations(range(3), 2):
        assert_near(rewards[i] * rewards[j], means[i] * means[j])
    assert world._regret == pytest.approx(rounds * (0.9 - 0.5))


@pytest.mark.parametrize(
    "problem",
    [
        *PROBLEMS,
        GraphProblem([0.5, 0.7] + [0.5] * 14, nx.star_graph(15)),
        GraphProblem([0.7] + [0.5] * 33, nx.karate_club_graph()),
    ],
)
def test_both_bounds_hold_on_irregular_graphs(problem):
    horizon, gaps = 10_000, problem.means.max() - problem.means
    missing = nx.complement(problem.graph)
    alpha, colours = max(map(len, nx.find_cliques(missing))), nx.greedy_color(missing)
    cliques = nx.utils.groups({arm: colour for arm, colour in colours.items() if gaps[arm] > 0})
    cost = sum(2 / min(gaps[[*arms]]) - 1 / max(gaps[[*arms]]) for arms in cliques.values())
    for policy, bound in [
        (UCBN(), 8 * np.log(horizon) * cost + 4 * problem.arms),
        (Exp3SET(horizon), np.sqrt(2 * alpha * horizon * np.log(problem.arms))),
    ]:
        regret = Estimate.of(bl.simulate(problem, policy, horizon, runs=10).regret[:, -1])
        assert regret.mean + DEVIATIONS * regret.error < bound


def test_exp3_set_loses_to_ucb_n_on_independent_rewards_under_full_information():
    problem, horizon = GraphProblem([0.7] + [0.5] * 15, nx.complete_graph(16)), 3000
    exp3_set, ucb_n = (
        Estimate.of(bl.simulate(problem, policy, horizon, runs=20).regret[:, -1])
        for policy in (Exp3SET(horizon), UCBN())
    )
    assert exp3_set.mean - ucb_n.mean > DEVIATIONS * np.hypot(exp3_set.error, ucb_n.error)
