"""UCB-CBB and UCB-greedy against their pseudocode, and the wrong learners that this rejects."""

import functools
import itertools
import math

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import Estimate
from bandit_lib.blocking import UCBCBB, Greedy, Problem, UCBGreedy, greedy, ucb_cbb
from tests.cases import diagonal
from tests.helpers import assert_near

# Low means leave the cap of 1 soon. A delay above 10 brings in the factor of the lag.
SHORT, LONG = (Problem([[0.4, 0.1], [0.2, 0.3]], [0.45, 0.55], d) for d in ([1, 4], [2, 12]))
# With short delays, UCB-greedy has a choice in every round.
ROOMY = Problem([[0.4, 0.1], [0.2, 0.3], [0.3, 0.4], [0.1, 0.2]], [0.5, 0.5], [1, 1, 2, 3])
# The best plan gives each kind of question to its specialist, and two of them have time to spare.
UNDERBOOKED = Problem(0.1 + 0.8 * np.eye(3), [0.77, 0.15, 0.08], [1, 3, 6])
# Here the draw matters too: arms share a context, and it often names no arm.
OVERBOOKED = Problem(UNDERBOOKED.means, [0.8, 0.1, 0.1], [3, 5, 8])
LATE = 10**9


def with_index(cls, level):
    """`cls`, with the bonus √(level(ln t) / n)."""

    class Wrong(cls):
        def index(self, arm, context, log_t):
            return min(1.0, self.ucb_index(arm * self.contexts + context, level(log_t)))

    return Wrong


class FrozenCBB(UCBCBB):
    def index(self, arm, context, log_t):
        return UCBCBB.index(self, arm, context, min(log_t, math.log(1000)))


class Unthinned(UCBCBB):
    def thinning(self, arm):
        return 1.0


class IgnoresThinning(UCBCBB):
    def remember(self, t, Z, beta):
        super().remember(t, Z, beta)
        beta[:] = 1


class AlwaysDraws(UCBCBB):
    def plan(self, U):
        Z = super().plan(U)
        self.frequencies = np.maximum(Z.sum(axis=0), 1e-12)
        return Z


def vertices(problem):
    K, m = problem.means.shape
    rows = np.vstack([np.repeat(np.eye(K), m, axis=1), np.tile(np.eye(m), K), -np.eye(K * m)])
    limits = np.concatenate([1 / problem.delays, problem.frequencies, np.zeros(K * m)])
    tight = np.array(list(itertools.combinations(range(len(rows)), K * m)))
    tight = tight[abs(np.linalg.det(rows[tight])) > 0.5]
    points = np.linalg.solve(rows[tight], limits[tight][..., None])[..., 0]
    return points[(points @ rows.T <= limits + 1e-12).all(axis=1)]


class Run:
    """Plays from round `first` on, and keeps its own log. A late run starts with old plays."""

    def __init__(self, problem, policy, first):
        self.policy, self.world = problem.started(policy), problem.world()
        self.rng, self.plays = np.random.default_rng(0), []
        self.old_plays = np.full(problem.means.shape, 0 if first == 1 else 200)
        self.old_totals = np.round(self.old_plays * problem.means)
        for pair in np.flatnonzero(self.old_plays):
            self.policy.count(pair, self.old_totals.flat[pair], self.old_plays.flat[pair])

    def play(self, t):
        """The arm played, or None."""
        told, tell = [], type(self.world).tell

        def note(policy, arm, reward):
            assert reward in (0, 1)
            told.append(arm)
            self.plays.append((t, arm, self.world.context, reward))
            tell(self.world, policy, arm, reward)

        vars(self.world)["tell"] = note
        self.world.play(self.policy, t, 1, self.rng, self.rng)
        return told[0] if told else None

    def indices(self, t):
        N, totals = self.old_plays.copy(), self.old_totals.copy()
        for u, arm, context, reward in self.plays:
            if u < t:
                N[arm, context] += 1
                totals[arm, context] += reward
        n = np.maximum(N, 1)
        return np.where(N > 0, np.minimum(1, totals / n + np.sqrt(1.5 * math.log(t) / n)), 1)


def replay_cbb(policy, first=1):
    for problem in SHORT, LONG:
        run, corners, longest = Run(problem, policy, first), vertices(problem), problem.delays.max()
        c = 2 * max(1, longest / 10) / math.log(math.e**2 / (math.e**2 - 1))
        tried = [{} for _ in problem.delays]
        for t in range(first, first + (350 if first == 1 else 450)):
            t0 = max(1, t - int(c * math.log(t)) - 2 * longest - 8)
            if t == first:
                run.policy.recent.t0 = t0
            before = run.policy.diagnostics.copy()
            played, U, Z = run.play(t), run.indices(t0).ravel(), run.policy.lp.vertex
            assert abs(run.policy.indices - U).max() <= 2e-7  # Noise of up to 10⁻⁷ breaks the ties.
            assert abs(corners - Z).max(axis=1).min() < 1e-10
            assert max(corners @ U) - 2e-7 <= U @ Z
            Z, served = (x.reshape(problem.arms, -1) for x in (Z, run.policy.diagnostics - before))
            assert played is None or Z[played, run.world.context] > 0
            for i, d in enumerate(problem.delays.tolist()):
                phi = max((u + d for u, arm, *_ in run.plays if arm == i and u < t0), default=1)
                terms = [0.0] * d
                for v in range(max(t0, first), t + 1):
                    q = (v >= phi) - sum(terms[len(terms) - d + 1 :])
                    terms.append(q * tried[i].get(v, 0))
                a = d / (2 * d - 1)
                tried[i][t] = a / max(q, a) * float(Z[i].sum())
                assert abs(run.policy.recent.chance_free[i] - q) < 1e-10
                assert abs(served[i] - Z[i] * min(q, a)).max() < 1e-10
        assert run.plays[0][0] < t0


def replay_greedy(policy, first=1):
    for problem in ROOMY, LONG:
        run = Run(problem, policy, first)
        for t in range(first, first + 400):
            played = run.play(t)
            offers = run.indices(t)[:, run.world.context] * run.world.free
            assert (0 if played is None else offers[played]) >= offers.max() - 1e-10


@pytest.mark.parametrize("first", [1, LATE])
def test_both_learners_follow_their_pseudocode(first):
    replay_cbb(UCBCBB(audit=True), first)
    replay_greedy(UCBGreedy(), first)


@pytest.mark.parametrize(
    ("replay", "policy", "first"),
    [
        (replay_cbb, with_index(UCBCBB, lambda log_t: 0)(True), 1),
        (replay_cbb, with_index(UCBCBB, lambda log_t: 2 * log_t)(True), 1),
        (replay_cbb, Unthinned(True), 1),
        (replay_cbb, FrozenCBB(True), LATE),
        (replay_greedy, with_index(UCBGreedy, lambda log_t: 0)(), 1),
        (replay_greedy, with_index(UCBGreedy, lambda log_t: 1.5 * min(log_t, 7))(), LATE),
        (replay_greedy, Greedy(), 1),
    ],
    ids=["no bonus", "wide bonus", "no thinning", "frozen", "trusting", "frozen greedy", "peeking"],
)
def test_the_replay_rejects_a_wrong_learner(replay, policy, first):
    with pytest.raises(AssertionError):
        replay(policy, first)


def one_share_for_all(problem):
    return np.full(problem.arms, bl.blocking.guarantee(problem))


@pytest.mark.parametrize(
    ("name", "wrong", "first"),
    [
        # The lag of the last possible round sizes the buffers.
        ("lag", lambda t, longest_delay: 64 if t > LATE else 0, 1),
        ("lag", lambda t, longest_delay, lag=ucb_cbb.lag: lag(min(t, 10**6), longest_delay), LATE),
        ("guaranteed_shares", one_share_for_all, 1),
    ],
    ids=["no lag", "a lag that stops growing", "one a for all"],
)
def test_the_replay_rejects_a_wrong_formula(monkeypatch, name, wrong, first):
    monkeypatch.setattr(ucb_cbb, name, wrong)
    with pytest.raises(AssertionError):
        replay_cbb(UCBCBB(audit=True), first)


def chances_of(result):
    """The total chance of each play, as [run, checkpoint, arm, context]."""
    totals = np.stack(list(result.diagnostics.values()), axis=2)
    return totals.reshape(*totals.shape[:2], 3, 3)


def assert_true_chances(problem, policy, horizon, runs, **options):
    result = bl.simulate(problem, policy, horizon, runs, count_pulls=True, **options)
    assert_near(result.pulls[:, -1] - chances_of(result)[:, -1].sum(axis=2), 0)


@pytest.mark.parametrize("problem", [UNDERBOOKED, OVERBOOKED])
def test_the_computed_chances_are_those_of_the_plays(problem):
    assert_true_chances(problem, UCBCBB(audit=True), 6000, 20)


@pytest.mark.parametrize(
    ("problem", "cls"), [(UNDERBOOKED, IgnoresThinning), (OVERBOOKED, AlwaysDraws)]
)
def test_chances_that_are_not_played_are_caught(problem, cls):
    with pytest.raises(AssertionError):
        assert_true_chances(problem, cls(audit=True), 1, 500, compiled=False)


@pytest.mark.parametrize("shares", [None, one_share_for_all, lambda problem: np.ones(3)])
def test_only_the_right_thinning_comes_to_play_the_best_plan_with_chance_a_z(monkeypatch, shares):
    if shares:
        monkeypatch.setattr(ucb_cbb, "guaranteed_shares", shares)
    result = bl.simulate(UNDERBOOKED, UCBCBB(audit=True), 6000, 20, times=[3000])
    chances = np.diff(chances_of(result), axis=1)[:, 0] / 3000
    planned = np.array([1, 3 / 5, 6 / 11]) * UNDERBOOKED.frequencies
    # It still explores now and then, for a whole lag at a time.
    near = chances.mean(axis=0).diagonal() == pytest.approx(planned, rel=0.1)
    assert near == (shares is None)


def lost_to_memory(d):
    """Σ (a − q)⁺ over 10,000 rounds, for a lone expert who is always wanted."""
    result = bl.simulate(Problem([[1]], [1], [d]), UCBCBB(audit=True), 10**4, 1)
    return 10**4 * d / (2 * d - 1) - d * result.diagnostics["0,0"][0, -1]


@pytest.mark.parametrize("d", [3, 10, 30, 100])
def test_the_errors_of_the_lag_sum_to_at_most_3(d):
    assert -1e-6 <= lost_to_memory(d) <= 3


def test_a_lag_that_ignores_the_delays_is_caught(monkeypatch):
    def short_memory(delays, make=ucb_cbb.RecentRounds):
        recent = make(delays)
        recent.longest_delay = 1
        return recent

    monkeypatch.setattr(ucb_cbb, "RecentRounds", short_memory)
    assert lost_to_memory(100) > 3


def assert_no_favoured_numbering(**options):
    simulate = functools.partial(bl.simulate, policy=UCBCBB(), **options)
    first, *others = (
        Estimate.of(simulate(diagonal(0.1).relabelled(order), seed=seed).reward[:, -1])
        for seed, order in enumerate([[0, 1, 2], [1, 2, 0], [2, 1, 0]])
    )
    for other in others:
        assert_near(other, first.mean, first.error)


def test_the_numbering_of_the_arms_does_not_matter():
    assert_no_favoured_numbering(horizon=1000, runs=100)


def test_ties_broken_by_position_are_caught(monkeypatch):
    monkeypatch.setattr(greedy, "TIE_NOISE", 0.0)
    with pytest.raises(AssertionError):
        assert_no_favoured_numbering(horizon=40, runs=20, compiled=False)
