"""A problem's data in a world of the reader's own."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bandit_lib as bl
from bandit_engine.running.job import Job
from bandit_lib import blocking as B
from bandit_lib import combinatorial as C
from bandit_lib import recharging as R
from bandit_lib import report
from bandit_lib import side_observations as side
from bandit_lib import stochastic as S
from tests.helpers import assert_near

BOAT = B.Problem([[0.4, 0.9]], [0.7, 0.3], [2])
MODELS = [
    (S.Bernoulli([0.9, 0.6]), S.World, S.UCB1()),
    (S.Gaussian([1, 0], 2), S.World, S.KLUCB()),
    (S.Empirical([[1, 5], [2, 3]], (1, 5)), S.World, S.UCB1()),
    (BOAT, B.World, B.Rounding()),
    (C.Problem([0.9, 0.5], [[0.5, 0.5], [1, 0]]), C.World, C.UCBGreedy()),
    (R.Problem([[0.1, 0.9], [0.3, 0.6]]), R.World, R.OptimisticInterleave()),
    (side.Problem([1, 0], [[1, np.inf], [0.5, 1]]), side.World, side.UCB()),
    (side.GraphProblem([0.5, 0.6, 0.9], nx.path_graph(3)), side.GraphWorld, side.UCBN()),
]


def plain(problem, policy, horizon=30, runs=3, **options):
    return bl.simulate(problem, policy, horizon, runs, compiled=False, **options)


def world(base, **members):
    return type("Mine", (base,), {"__module__": __name__} | members)


class Trips(B.World):
    def delay(self, arm, rng):
        return 2 + 3 * self.context


@pytest.mark.parametrize(("problem", "base", "policy"), MODELS)
def test_an_unchanged_world_plays_as_its_problem_does(problem, base, policy):
    result = plain(bl.Variant(problem, world(base), rate=7), policy)
    assert np.array_equal(result.reward, plain(problem, policy, leaps=False).reward)
    assert result.regret == pytest.approx(7 * result.times - result.reward)


@pytest.mark.parametrize(("problem", "base", "policy"), MODELS[:2] + MODELS[3:])
def test_every_world_scores_its_mean_and_keeps_its_state(problem, base, policy):
    class Fading(base):
        def begin(self, rng):
            self.level = 1.0

        def mean(self, arm):
            return self.level

        def end_round(self, rng):
            self.level /= 2

    result = plain(bl.Variant(problem, Fading), policy, 5, times=range(1, 6), count_pulls=True)
    plays = np.diff(result.pulls.sum(axis=2), prepend=0)
    assert np.array_equal(np.diff(result.reward, prepend=0), plays * 0.5 ** np.arange(5))


def test_a_draw_with_no_mean_is_scored_itself():
    halved = world(S.World, draw=lambda self, arm, rng: self.means[arm] / 2)
    assert plain(bl.Variant(S.Bernoulli([0.5]), halved), S.Greedy(), 8).reward[0, -1] == 2


def test_a_variant_gets_no_leap_or_exact_rate():
    class Leaper(S.Policy):
        def select(self, t, rng):
            return 0

        def leap(self, t, arm, means):
            return 100

        def update_many(self, arm, total, rounds):
            pass

    rotting = world(S.World, mean=lambda self, arm: 0.5 ** self.pulls[arm])
    variant = bl.Variant(S.Bernoulli([1]), rotting)
    assert plain(variant, Leaper(), 4, times=[4]).reward[0, -1] == 1.875
    for refused in (
        lambda: S.lai_robbins(variant),
        lambda: B.rate(bl.Variant(BOAT, Trips), B.Greedy()),
        lambda: bl.Player(variant, S.UCB1()),
    ):
        with pytest.raises(TypeError, match="Variant"):
            refused()


def test_with_no_rate_everything_goes_by_reward(tmp_path):
    variant, policies = bl.Variant(BOAT, Trips), {"all": B.Greedy(), "choosy": B.Priced([0.5])}
    contest = bl.compare(variant, policies, 2000, 50)
    earned = {name: result.reward[:, -1] for name, result in contest.results.items()}
    assert_near(bl.Estimate.of(earned["all"], bias=1) / 2000, 0.55 / 2.9)
    assert np.isnan(contest.results["all"].regret).all() and "reward" in str(contest.results["all"])
    assert contest.difference("choosy")[-1].mean == pytest.approx(
        np.mean(earned["all"] - earned["choosy"])
    )
    contest.save(tmp_path / "contest.npz")
    assert bl.load(tmp_path / "contest.npz").table().equals(contest.table())
    assert "Reward" in report.latex(contest) and "reward" in contest.plot().get_ylabel()

    table = bl.sweep([variant], policies, 2000, 50, folder=tmp_path / "kept", baseline="all")
    assert table.difference.tolist() == pytest.approx(contest.table().difference.tolist())
    pd.testing.assert_frame_equal(bl.load(tmp_path / "kept"), table)
    rows = bl.trace(variant, B.Greedy(), 2000)
    assert rows.reward.iloc[-1] == pytest.approx(earned["all"][0])
    bl.check_policy(variant, B.Greedy())


def test_an_edit_to_a_world_runs_its_cell_again(tmp_path):
    def reward(delay):
        slow = world(B.World, delay=lambda self, arm, rng: delay)
        variant = bl.Variant(B.Problem([[1]], [1], [1]), slow)
        return bl.sweep([variant], [B.Greedy()], 12, 2, folder=tmp_path, compiled=False).reward[0]

    assert [reward(2), reward(3)] == [6, 4]


def test_each_run_can_draw_a_variant():
    def draw(rng):
        mean = rng.random()
        return bl.Variant(B.Problem([[mean]], [1], [1]), Trips, rate=mean / 2)

    assert bl.simulate(draw, B.Greedy(), 100, 5).regret[:, -1] == pytest.approx(0, abs=1e-9)


def test_a_wholly_new_world_has_policies_of_its_own():
    class Pairs(bl.World):
        def play_round(self, policy, rng, policy_rng):
            return sum(policy.pair(self.t))

    class Counting(bl.Policy):
        def start(self, problem):
            self.arms = problem.arms

        def pair(self, t):
            return t, self.arms

    variant = bl.Variant(10, Pairs)
    assert plain(variant, Counting(), 3).reward[0].tolist() == [11, 23, 36]
    assert bl.trace(variant, Counting(), 3, watch="arms").arms.tolist() == [10] * 3


def keeping(**attributes):
    def init(self, problem):
        B.World.__init__(self, problem)
        vars(self).update(attributes)

    return init


@pytest.mark.parametrize(
    ("mine", "message"),
    [
        (world(B.World, next_contxt=lambda self, rng: 0), "nothing calls. Its steps are begin"),
        (world(B.World, update=lambda self, arm, reward: 0), "defines update, which nothing calls"),
        (world(B.World, delay=lambda self, arm: 2), r"must define delay\(self, arm, rng\)"),
        (world(B.World, __init__=keeping(delay=3)), "a method and an attribute named delay"),
        (world(B.World, __init__=lambda self, problem: None), "must call super"),
        (world(S.World), "another model"),
        (B.World(BOAT), "must be a class"),
        (world(B.World, delay=lambda self, arm, rng: 0), "delay must be a whole number"),
        (world(B.World, next_context=lambda self, rng: -1), "context that does not exist"),
        (world(B.World, mean=lambda self, arm: 1.2), "mean must be from 0 to 1"),
        (world(B.World, delay=lambda self, arm, rng: np.random.randint(1, 3)), "randomness"),  # noqa: NPY002
    ],
)
def test_a_slip_in_a_world_is_refused(mine, message):
    with pytest.raises((TypeError, ValueError), match=message):
        plain(bl.Variant(BOAT, mine), B.Greedy())


def test_a_mean_that_real_data_would_ignore_is_refused():
    with pytest.raises(TypeError, match="defines mean, which nothing calls"):
        bl.Variant(MODELS[2][0], world(S.World, mean=lambda self, arm: 0.5))


def test_only_what_does_not_compile_runs_as_python(monkeypatch):
    class Listing(S.Greedy):
        def start(self, problem):
            super().start(problem)
            self.history = []

        def update(self, arm, reward):
            self.history.append(reward)
            super().update(arm, reward)

    as_python, played = Job._as_python, set()
    monkeypatch.setattr(
        Job, "_as_python", lambda job, seeds: played.add(job.program.name) or as_python(job, seeds)
    )
    problems = {k: S.Bernoulli(np.linspace(0, 1, k)) for k in (2, 3)}
    with pytest.warns(UserWarning, match="policy Listing cannot be compiled") as caught:
        table = bl.sweep(problems, {"own": Listing(), "theirs": S.Greedy()}, 50, 4, baseline="own")
    assert len(caught) == 1 and played == {"Listing"} and not table.difference.any()


def test_a_sweep_pairs_its_runs_and_gives_the_share_of_the_lp():
    policies = {"greedy": B.Greedy(), "rounding": B.Rounding()}

    def draw(rng):
        return B.random_problem(rng, 2, 2, 3)

    table = bl.sweep([draw], policies, 200, 20, baseline="rounding", times=[100])
    contest, final = bl.compare(draw, policies, 200, 20, times=[100]), table[table["round"] == 200]
    paired = contest.difference("greedy", "rounding")[-1]
    assert final.difference.tolist() == pytest.approx([paired.mean, 0])
    assert final.difference_margin.iloc[0] == pytest.approx(paired.margin())
    seeds = (np.random.SeedSequence(0, spawn_key=(run,)) for run in range(20))
    bounds = 200 * np.array([draw(np.random.default_rng(seed)).plan.value for seed in seeds])
    shares = [np.mean(result.reward[:, -1] / bounds) for result in contest.results.values()]
    assert final.lp_share.tolist() == pytest.approx(shares) == contest.table().lp_share.tolist()
    with pytest.raises(ValueError, match="baseline must be one of"):
        bl.sweep([BOAT], policies, 10, baseline="UCB1")
