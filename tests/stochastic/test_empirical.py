"""Observed rewards: their law, their units, and the forms in which they come."""

import io
import itertools
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bandit_lib as bl
from bandit_lib._parts.samples import Resampler
from bandit_lib.stochastic import (
    KLUCB,
    MOSS,
    UCB1,
    Bernoulli,
    Empirical,
    Exp3,
    Greedy,
    Thompson,
    lai_robbins,
    ucb1_bound,
)
from tests.cases import OwnKL, with_shortcut

FILMS = Empirical({"a": [5, 4, 2, 5], "b": [3, 4]}, bounds=(1, 5))
LOG = pd.DataFrame({"film": list("abaaba"), "stars": [5, 3, 4, 2, 4, 5]})
CSV = "a,b\n5,3\n4,4\n2,\n5,\n,\n"


def read(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def assert_plays_as_coins(wins, policy, horizon, **options):
    """Rewards of −2 or 6 are a coin's, in other units."""
    coins = Bernoulli(np.array(wins) / 8)
    data = Empirical([[-2] * (8 - k) + [6] * k for k in wins], bounds=(-2, 6))
    expected, got = (
        bl.simulate(problem, policy, horizon, 3, count_pulls=True, **options)
        for problem in (coins, data)
    )
    assert np.array_equal(got.pulls, expected.pulls)
    assert np.array_equal(got.regret, 8 * expected.regret)
    assert np.array_equal(got.reward, 8 * expected.reward - 2 * got.times)


@pytest.mark.parametrize(
    "policy", [Greedy(), UCB1(), KLUCB(), MOSS(150), Thompson(), Exp3(150), OwnKL()], ids=str
)
def test_two_values_play_as_a_coin_does(policy):
    assert_plays_as_coins([3, 6, 5], policy, 150, compiled=False)


@pytest.mark.parametrize("policy", [UCB1(), MOSS(10**9)], ids=str)
def test_two_values_leap_as_a_coin_does(policy):
    assert_plays_as_coins([3, 1, 2], policy, 10**9)


@pytest.mark.parametrize("policy", [UCB1(), MOSS(10**6)], ids=str)
@pytest.mark.parametrize("best", [1, 2])
def test_leaps_change_nothing_where_nothing_is_random(policy, best):
    problem = Empirical([[0.75], [best], [-1]], bounds=(-2, 2))
    leaping, stepping = (
        bl.simulate(problem, policy, 10**6, 1, count_pulls=True, leaps=leaps).pulls
        for leaps in (True, False)
    )
    assert np.array_equal(leaping, stepping)


def test_a_mean_of_one_is_not_taken_for_an_arm_that_never_fails():
    problem = Empirical([[0, 2], [2, 2]], bounds=(0, 2))
    assert with_shortcut(problem, MOSS(100)).means.tolist() == [0.5, 1]


@pytest.mark.parametrize("draws", [1, 3, 5])
def test_a_total_has_the_exact_law(draws):
    sample, rng = [0.0, 1, 1, 1, 7], np.random.default_rng(0)
    resampler = Resampler([np.array([9.0, 8]), np.array(sample)], 0, 1)
    exact = Counter(map(sum, itertools.product(sample, repeat=draws)))
    got = Counter(resampler.total(1, draws, rng) for _ in range(10_000))
    assert got.keys() <= exact.keys()
    expected = np.array(list(exact.values())) * 10_000 / len(sample) ** draws
    assert stats.chisquare([got[total] for total in exact], expected).pvalue > 1e-3


def test_a_draw_is_a_quantile_of_the_sample():
    rng = np.random.default_rng(0)
    samples = [rng.geometric(0.05, size).astype(float) for size in (1, 7, 1000)]
    resampler = Resampler(samples, 0, 1)
    for index, sample in enumerate(samples):
        lucks = [0, *(np.arange(sample.size) + 0.5) / sample.size, 1 - 2**-53]
        ordered = sorted(sample, reverse=True)
        got = [resampler.pick(index, luck) for luck in lucks]
        assert got == [ordered[0], *ordered, ordered[-1]]


def test_a_trace_is_a_run_and_runs_differ():
    result = bl.simulate(FILMS, UCB1(), 200, 5, leaps=False)
    run = bl.trace(FILMS, UCB1(), 200, run=2)
    assert run["regret"].iloc[-1] == result.regret[2, -1] == 0.5 * run["played"].sum()
    assert run.groupby("played")["feedback"].agg(set).tolist() == [{0.25, 0.75, 1}, {0.5, 0.75}]
    assert len(set(result.regret[:, -1])) > 1
    bl.check_policy(FILMS, UCB1())


def test_a_player_takes_the_datas_units():
    player = bl.Player(FILMS, UCB1())
    arm = player.select()
    with pytest.raises(ValueError, match=r"^reward must be a number from 1 to 5"):
        player.update(0.5)
    player.update(2)
    assert player.policy.totals[arm] == 0.25


@pytest.mark.parametrize(
    "samples",
    [
        LOG.groupby("film")["stars"],
        LOG.groupby("film")["stars"].agg(list),
        read(CSV),
        read(CSV, dtype=str),
        read(CSV, dtype="category"),
        read(CSV, dtype_backend="numpy_nullable"),
    ],
)
def test_every_form_gives_the_same_problem(samples):
    problem = Empirical(samples, (1, 5))
    assert problem.arm_labels == ("a", "b")
    assert [rewards.tolist() for rewards in problem.samples] == [[5, 4, 2, 5], [3, 4]]
    assert problem.means.tolist() == [4, 3.5]


@pytest.mark.parametrize(
    ("samples", "fault"),
    [
        ([], "must not be empty"),
        ({"a": [1], "b": []}, r"\['b'\] must not be empty"),
        ([[1, np.nan]], r"NaN, but samples\[0\]\[1\]"),
        (read("a,b\n5,\n4,4\n"), r"NaN, but samples\['b'\]\[0\]"),
        ([[1, pd.NA]], "dropna"),
        ([[1], [2, 6]], r"bounds=\(1, 5\), but samples\[1\]\[1\] is 6"),
        ([1, 2], "must be a sequence"),
        (["12"], "must be a sequence"),
        (LOG, r"could be a log's.*groupby"),
        ([(1, 5), (2, 4)] * 10, "list of pairs.*groupby"),
        (LOG[:2], r"is 'a'.*groupby"),
        (LOG.groupby("film"), "one column"),
        (read(",a\n1,4\n2,5\n"), "no heading"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "repeats"),
        (np.ones((9, 2)), "more rows than columns"),
    ],
)
def test_bad_samples_are_refused(samples, fault):
    with pytest.raises(ValueError, match=f"^samples.*{fault}"):
        Empirical(samples, (1, 5))


@pytest.mark.parametrize("bounds", [(1, 1), (5, 1), (0, np.inf), 5, None])
def test_bad_bounds_are_refused(bounds):
    with pytest.raises(ValueError, match=r"^bounds"):
        Empirical([[1]], bounds)


@pytest.mark.parametrize("bound", [lai_robbins, lambda problem: ucb1_bound(problem, 10)])
def test_bounds_for_coins_refuse_it(bound):
    with pytest.raises(TypeError, match=r"^problem must be"):
        bound(FILMS)


def test_a_learner_sees_no_data():
    public = FILMS._as_a_learner_sees_it()
    assert vars(public) == {"arms": 2, "arm_labels": ("a", "b"), "bounds": (1, 5)}
    assert repr(public) == "Empirical(<arms: 2>, bounds=(1.0, 5.0))"
    assert repr(FILMS) == "Empirical(<arms: 2, rewards: 6>, bounds=(1.0, 5.0))"


def test_relabelling_carries_the_labels_and_bounds():
    swapped = FILMS.relabelled(np.array([1, 0]))
    assert (swapped.arm_labels, swapped.bounds) == (("b", "a"), (1, 5))
    assert swapped.means.tolist() == [3.5, 4]


def test_the_guide_runs():
    page = (Path(__file__).parents[2] / "book/guide/data.md").read_text("utf-8")
    names = {"__name__": "reader"}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert {"films", "hire"} <= names.keys()


@pytest.mark.parametrize(
    "log",
    [
        {"shown": [0, 1, 1], "clicked": [1, 0, 1]},
        {"shown": [False, True, True], "mobile": [0, 0, 1], "clicked": [1, 0, 1]},
        {"banner": [0.0, 1, 1, None], "share watched": [0.25, 0.5, 0.7, None]},
        {"discount": [0.1, 0.2, 0.3] * 3, "margin": np.linspace(0, 1, 9)},
        {"shown": [0, 1] * 10, "clicked": [1, 0, 0] * 6 + [None] * 2},
        {"Arm": [0, 1, 1], "clicked": [1, 0, None]},
    ],
    ids=lambda log: ", ".join(log),
)
def test_a_log_is_not_taken_for_a_column_for_each_arm(log):
    with pytest.raises(
        ValueError, match=r"^samples has the columns.*groupby.*each column is an arm"
    ):
        Empirical(pd.DataFrame(log))


def test_columns_that_are_no_log_are_arms():
    clicks, rng = pd.DataFrame({"a": [0, 1, 1, 1], "b": [1, 0, 0, 0]}), np.random.default_rng(0)
    assert Empirical(dict(clicks)).means.tolist() == [0.75, 0.25]
    for table in rng.random((999, 2)).round(2), rng.integers(2, size=(99, 7)), [[0], [1], [1]]:
        assert Empirical(pd.DataFrame(table)).means == pytest.approx(np.mean(table, axis=0))
