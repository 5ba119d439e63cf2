"""Labelled input is matched by label, or refused with the mismatch named."""

import datetime

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pandas import DataFrame, Series

import bandit_lib as bl
from bandit_lib import blocking as B
from bandit_lib import combinatorial as C
from bandit_lib import recharging as R
from bandit_lib import side_observations as side
from bandit_lib import stochastic as S

MEANS, DELAYS, TABLE = [0.9, 0.5, 0.2], [4, 1, 2], [[0.1, 0.2, 0.7], [0, 0.5, 0.5], [0, 0, 1]]
EDGES, NOISE = [[0, 1], [0, 1], [1, 2]], [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
#: Each makes a problem, and passes every argument through `v`, `t` or `rows` for its labels.
MAKERS = [
    lambda v, t, rows: B.Problem(t(TABLE), v([0.1, 0.3, 0.6]), v(DELAYS)),
    lambda v, t, rows: C.Problem(v(MEANS), v(DELAYS), C.TopK(3, 2)),
    lambda v, t, rows: C.Problem(v(MEANS), rows(TABLE)),
    lambda v, t, rows: C.Problem(v(MEANS), v(DELAYS), C.Partition(v([0, 0, 1]), [1, 0])),
    lambda v, t, rows: C.Problem(v(MEANS), v(DELAYS), C.Graphic(rows(EDGES))),
    lambda v, t, rows: C.Problem(v(MEANS), v(DELAYS), C.Matchings(rows(EDGES))),
    lambda v, t, rows: C.Coverage(t(np.tri(3)), v([0.1, 0.3, 0.5]), v(DELAYS)),
    lambda v, t, rows: R.from_delays(v(MEANS), v(DELAYS)),
    lambda v, t, rows: side.Problem(v(MEANS), t(NOISE)),
]
INDEXES = [
    pd.Index(["x", "y", "z"]),
    pd.RangeIndex(3),
    pd.Index([30, 10, 20]),
    pd.CategoricalIndex(["y", "x", "z"]),
    pd.MultiIndex.from_tuples([(0, 1), (1, 0), (1, 1)], names=["worker", "job"]),
]
NAMED = DataFrame([[1, 0], [0.5, 0.25]], ["u", "v"], ["a", "b"])
FLEET = B.Problem(NAMED, {"a": 0.1, "b": 0.9}, [3, 2])
BOAT = B.Problem(NAMED[:1], {"a": 0.5, "b": 0.5}, [2])


def value(problem):
    exact = side.lower_bound(problem) if isinstance(problem, side.Problem) else problem.plan
    return exact.value


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("index", INDEXES)
def test_the_order_of_labelled_arguments_makes_no_difference(make, index):
    rng, plain = np.random.default_rng(0), make(list, list, list)

    def vector(values):
        series = Series(values, index).iloc[rng.permutation(3)]
        return series.to_dict() if rng.random() < 0.3 else series

    def rows(values):
        return DataFrame(values, index).iloc[rng.permutation(3)]

    def table(values):
        frame = DataFrame(values, index, index).iloc[rng.permutation(3), rng.permutation(3)]
        return [row for _, row in frame.iterrows()] if rng.random() < 0.3 else frame

    for _ in range(4):
        problem = make(vector, table, rows)
        restored = problem.relabelled(np.array([problem.arm_labels.index(i) for i in index]))
        assert restored.arm_labels == tuple(index)
        assert value(problem) == pytest.approx(value(plain)) == value(restored)


def test_hand_worked_problems():
    frame = DataFrame([[1.0, 0.0]], columns=["a", "b"])
    assert B.Problem(frame, Series({"b": 0.9, "a": 0.1}), [1]).plan.value == 0.1
    counted = Series([1, 1, 1, 0]).value_counts(normalize=True)
    assert B.Problem(DataFrame([[1, 0]]), counted, [1]).frequencies.tolist() == [0.25, 0.75]
    for nodes in "abc", range(3):
        means = Series([0.9, 0.1, 0.5], [nodes[2], nodes[0], nodes[1]])
        assert side.GraphProblem(means, nx.path_graph(nodes)).means.tolist() == [0.1, 0.5, 0.9]
    family = C.Partition(Series(["big", "small", "big"]), {"small": 0, "big": 2})
    assert family.capacities[family.groups].tolist() == [2, 0, 2]
    for kind in S.Bernoulli, S.Gaussian:
        problem = kind({"b": 0.9, "a": 0.1})
        assert (problem.arm_labels, problem.means.tolist()) == (("b", "a"), [0.9, 0.1])
    table = S.Table(dict(DataFrame({"a": [0, 1, 1], "b": [1, 0, 0]})))
    assert (table.arm_labels, table.rewards.tolist()) == (("a", "b"), [[0, 1, 1], [1, 0, 0]])


@pytest.mark.parametrize("label", [int, str, float])
def test_columns_that_count_rounds(label):
    delays = DataFrame([[0.25, 0.75]], columns=[label(10), label(2)])
    assert C.Problem([1], delays).mean_delays.tolist() == [4]
    assert C.Problem([1], [delays.iloc[0].to_dict()]).mean_delays.tolist() == [4]
    payoffs = DataFrame([[1, 0.5]], columns=[label(2), label(1)])
    assert R.Problem(payoffs).payoffs.tolist() == [[0.5, 1]]


def test_values_for_a_labelled_problem():
    scores = B.Priced(Series({"v": 0.25, "u": 0.5})).score_table(FLEET)
    assert scores.tolist() == [[0.5, -0.5], [0.25, 0]]
    chances = Series({"b": 0, "a": 1})
    assert B.one_arm.accept_rate(BOAT, chances) == pytest.approx(1 / 3)
    assert BOAT.started(B.one_arm.Accept(chances)).chances.tolist() == [1, 0]
    assert B.clairvoyant_reward(BOAT, Series(list("abab"))) == 2
    assert B.clairvoyant_reward(BOAT, [0, 1, 0, 1]) == 2
    assert B.clairvoyant_reward(B.Problem(DataFrame({1: [5], 0: [7]}), {0: 1, 1: 0}, [1]), [0]) == 7
    problem, weights = C.Problem({"a": 1, "b": 0.5}, [1, 1]), Series({"b": 1, "a": 0})
    assert problem.family.heaviest_set(weights, np.random.default_rng(0)).tolist() == [False, True]
    assert problem.worth(weights) == 0.5
    assert S.two_arm_value(DataFrame({"b": [1, 1], "a": [3, 1]}), 0.5, 1) == 0.75


class Recorder(C.Policy):
    def start(self, problem):
        self.last = np.zeros(problem.arms)

    def select(self, t, free, chosen, rng):
        chosen[:] = free

    def update(self, arm, reward):
        self.last[arm] = reward


def test_a_player_takes_rewards_by_number_or_label():
    player = bl.Player(C.Problem({"a": 1, "b": 1}, [1, 1], C.TopK(2, 2)), Recorder())
    for reward in Series({1: 0.25, 0: 1}), Series({"b": 0.25, "a": 1}), {"b": 0.25, "a": 1}:
        player.select()
        player.update(reward)
        assert player.policy.last.tolist() == [1, 0.25]
    player = bl.Player(C.Problem({1: 1, 0: 1}, {0: 1, 1: 1}, C.TopK(2, 2)), Recorder())
    player.select()
    for reward in Series([0, 1]), {0: 0, 1: 1}:
        with pytest.raises(ValueError, match="by number or by label"):
            player.update(reward)
    with pytest.raises(ValueError, match="got masked"):
        player.update(np.ma.array([0, 1], mask=[0, 1]))
    assert [bl.Player(BOAT, B.Greedy()).select(context) for context in "ab"] == [0, bl.NO_ARM]


SQUARE = DataFrame(np.eye(2)).rename_axis(index="context", columns="arm")
PAIRS = Series([1, 1], pd.MultiIndex.from_tuples([(0, 1), (1, 0)], names=["worker", "job"]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: B.Problem(NAMED, {"a": 1}, [1, 1]), r"frequencies .* lacks \['b'\]"),
        (lambda: B.Problem(NAMED, {"a": 1, "b": 0, "c": 0}, [1, 1]), r"freq.* extra \['c'\]"),
        (lambda: B.Problem(NAMED, [1, 0], Series([1, 1])), r"delays .* lacks \['u', 'v'\]"),
        (lambda: B.Problem(NAMED.T, {"a": 1, "b": 0}, [1, 1]), "frequencies must label"),
        (lambda: B.Problem(SQUARE, SQUARE[0], [1, 1]), "frequencies .* Transpose"),
        (lambda: C.Problem(PAIRS, PAIRS.swaplevel()), "delays .* reorder the levels"),
        (lambda: S.Bernoulli(Series([1, 0], ["a", "a"])), r"means repeats .* \['a'\]"),
        (lambda: B.Problem([[1, 0]], Series({1: 0.9, 0: 0.1}), [1]), "frequencies .* out of order"),
        (lambda: C.Problem(Series(MEANS).sort_values(), DELAYS), "means .* delays has no labels"),
        (lambda: C.Problem({1: 1, 0: 1}, {0: 1, 1: 1}, C.Listed(2, [[0]])), "means .* family has"),
        (lambda: side.Problem([1, 0], NAMED + 1), "noise must label the arms"),
        (lambda: side.GraphProblem(Series(MEANS), nx.path_graph("abc")), "means must label"),
        (lambda: R.Problem(DataFrame({1: [0], 3: [1]})), r"payoffs .* 1 to 2, but has \[1, 3\]"),
        (lambda: R.Problem(NAMED), "payoffs must have its waits as columns"),
        (lambda: C.Problem([1], [{0: 0.5, 1: 0.5}]), r"delays .* has \[0, 1\]"),
        (lambda: C.Problem([1], [{10**12: 1}]), "delays .* among 1 to 10,000,000"),
        (lambda: C.Partition(["a", "c"], {"a": 1, "b": 1}), "groups .* got 'c'"),
        (lambda: S.Table(NAMED), "rewards .* the columns are the arms"),
        (lambda: S.Table(NAMED.to_dict("records")), "rewards .* the columns are the arms"),
        (lambda: B.rate(FLEET, B.Priced({"u": 1, "w": 1})), r"prices .* lacks \['v'\]"),
        (lambda: B.clairvoyant_reward(BOAT, ["c"]), "contexts .* got 'c'"),
        (lambda: S.Bernoulli(Series([1, pd.NA], dtype="Float64")), "means"),
        (lambda: R.Problem(DataFrame([[0, pd.NA]], dtype="Int64")), "payoffs"),
        (lambda: C.TopK(2, np.timedelta64(1)), "k must be a whole number"),
        (lambda: side.Problem([1], [np.ma.array([1], mask=True)]), "noise .* masked"),
    ],
)
def test_a_mismatch_is_named(call, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        call()


@pytest.mark.parametrize(
    ("delays", "called"),
    [
        (np.array([3], "m8[ns]"), "durations"),
        (Series(pd.to_timedelta(["3D"])), "durations"),
        (np.array([np.timedelta64(3)], object), "durations"),
        ([datetime.timedelta(3)], "durations"),
        (np.array(["2020"], "M8[Y]"), "dates"),
        (Series(pd.to_datetime(["2020"], utc=True)), "dates"),
        (np.ma.array([3], mask=True), "masked"),
        (np.array([3 + 0j]), "complex"),
    ],
)
def test_what_is_not_plain_numbers(delays, called):
    for make in lambda: B.Problem([[1]], [1], delays), lambda: C.Problem([1], delays):
        with pytest.raises(ValueError, match=f"^delays must be plain numbers, not {called}"):
            make()


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_sum_may_be_off_by_its_own_precision(dtype):
    chances = np.array([0.1, 0.2, 0.4, 0.3], dtype)
    for sums_to_one in (
        B.Problem([[1] * 4], chances, [1]).frequencies,
        C.Problem([1], chances[None]).delays,
        C.Coverage([[1] * 3], np.array([0.3, 0.3, 0.4], dtype), [1]).audience,
    ):
        assert sums_to_one.sum() == pytest.approx(1, abs=1e-15)
    with pytest.raises(ValueError, match=r"^frequencies must sum to 1"):
        B.Problem([[1, 1]], [0.3, 0.7 + 1e-8], [1])
