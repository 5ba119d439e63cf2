"""Comparing, tracing and stepping by hand."""

import pickle

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import blocking, combinatorial, recharging, side_observations, stochastic
from tests.cases import CONTRACT

COINS = stochastic.Bernoulli([0.9, 0.6])
DESK = blocking.Problem([[0.9, 0.5], [0.6, 0.2]], [0.25, 0.75], [2, 3])
RANDOM_DELAYS = combinatorial.Problem([0.9], [[0.5, 0.5]])
every_policy = pytest.mark.parametrize("case", CONTRACT, ids=lambda case: str(case[1]))


@every_policy
def test_a_trace_is_that_run_of_the_simulation(case):
    problem, policy = case[:2]
    rounds = bl.trace(problem, policy, 40, seed=3, run=2)
    options = {"times": rounds.index, "leaps": False, "compiled": False, "count_pulls": True}
    result = bl.simulate(problem, policy, 40, 3, seed=3, **options)
    assert rounds["regret"].tolist() == result.regret[2].tolist()
    played = [np.isin(range(problem.arms), arms) for arms in rounds["played"]]
    assert np.array_equal(played, result.schedule(2))


@every_policy
def test_a_player_repeats_a_trace_through_bad_rewards_and_pickling(case):
    problem, policy = case[:2]
    rounds = bl.trace(problem, policy, 80, seed=3)
    player = bl.Player(problem, policy, seed=3)
    for t, row in rounds.head(40).iterrows():
        choice = player.select(row.get("context"))
        assert np.array_equal(choice, row["played"])
        player = pickle.loads(pickle.dumps(player))
        if choice in (bl.NO_ARM, []):
            continue
        before = pickle.dumps(player)
        for bad in (np.nan, np.inf, "1", None, [], {99: 1}, [np.nan] * problem.arms):
            with pytest.raises(ValueError, match=r"^reward"):
                player.update(bad)
        assert pickle.dumps(player) == before
        if isinstance(problem, combinatorial.Problem):
            free = np.stack(rounds.loc[t + 1 :, "free"])
            player.update(row["feedback"], delays=1 + free[:, choice].argmax(axis=0))
        else:
            player.update(row["feedback"])
    assert player.round == 41


def test_one_bad_reward_among_several_changes_nothing():
    problem = combinatorial.Problem([0.5, 0.5], [1, 1], combinatorial.TopK(2, 2))
    player = bl.Player(problem, combinatorial.UCBGreedy(), 0)
    assert player.select() == [0, 1]
    with pytest.raises(ValueError, match="from 0 to 1, got 2"):
        player.update([1, 2])
    player.update({1: 0.25, 0: True})
    assert player.policy.totals.tolist() == [1, 0.25]


def test_a_boat_by_hand():
    player = bl.Player(blocking.Problem([[100, 0]], [0.5, 0.5], [3]), blocking.Greedy())
    choices = []
    for context in [1, 0, 0, 0, 0]:
        choices.append(player.select(context))
        player.update(95 if choices[-1] == 0 else 0)
    assert choices == [bl.NO_ARM, 0, bl.NO_ARM, bl.NO_ARM, 0]


def chosen(problem, policy):
    player = bl.Player(problem, policy, 0)
    player.select()
    return player


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: chosen(RANDOM_DELAYS, combinatorial.Greedy()).select(), "awaits its reward"),
        (lambda: chosen(COINS, stochastic.UCB1()).update(-0.1), "^reward"),
        (lambda: chosen(COINS, stochastic.UCB1()).update(1, delays=2), "^delays"),
        (lambda: chosen(RANDOM_DELAYS, combinatorial.Greedy()).update(1), "^delays"),
        (lambda: chosen(RANDOM_DELAYS, combinatorial.Greedy()).update(1, delays=0), "^delays"),
        (lambda: chosen(recharging.Problem([[1]]), recharging.Greedy()).update([1, 1]), "^reward"),
        (lambda: chosen(DESK, blocking.Greedy()), "^context"),
        (lambda: bl.Player(COINS, stochastic.UCB1()).select(0), "^context"),
        (lambda: bl.Player(COINS, stochastic.UCB1()).update(0), "call select first"),
        (lambda: bl.Player(COINS, side_observations.UCB()), "^policy"),
        (lambda: bl.trace(COINS, stochastic.UCB1(), 10**9), "^horizon"),
        (lambda: bl.compare(COINS, [], 10), "^policies"),
        (lambda: bl.compare(COINS, stochastic.UCB1(), 10), "^policies"),
        (lambda: bl.compare(COINS, [stochastic.UCB1()] * 2, 10), "^policies"),
        (lambda: bl.compare(COINS, [stochastic.UCB1(), blocking.Greedy()], 10**15), "^policy"),
        (lambda: bl.compare(COINS, [stochastic.UCB1()], 10).table("best"), "The names are"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises((ValueError, TypeError, RuntimeError), match=message):
        call()


def test_a_comparison_pairs_the_runs():
    policies = {"$5 or $6": blocking.Greedy(), "_twin": blocking.Greedy(), "r": blocking.Rounding()}
    contest = bl.compare(DESK, policies, 1000, runs=30)
    table = contest.table()
    assert table.loc["_twin"].tolist()[3:6] == [0, 0, 0]
    assert table.loc["_twin", "regret_high"] > table.loc["_twin", "regret_low"]
    finals = [bl.simulate(DESK, policies[name], 1000, 30).regret[:, -1] for name in ("r", "_twin")]
    extra = finals[0] - finals[1]
    margin = 2.04523 * extra.std(ddof=1) / np.sqrt(30)
    assert table.loc["r", "difference_high"] == pytest.approx(extra.mean() + margin)
    assert contest.table("r").loc["_twin", "difference"] == pytest.approx(-extra.mean())
    labels = [text.get_text() for text in contest.plot().get_legend().get_texts()]
    assert labels == [r"\$5 or \$6", " _twin", "r"]


def test_the_median_and_the_worst_run_stand_beside_the_mean():
    regret = np.array([[0.0, 1], [0, 2], [1, 9]])
    result = bl.Result("mine", "the best arm", np.array([1, 2]), regret, regret, {}, None)
    assert repr(result).endswith("against the best arm; median run 2.00, worst 9.00>")
    columns = ["regret", "regret_median", "regret_worst"]
    assert result.table()[columns].values.tolist() == [[1 / 3, 0, 1], [4, 2, 9]]
    assert bl.Comparison({"mine": result}).table().loc["mine", columns].tolist() == [4, 2, 9]


def test_a_comparison_runs_a_policy_that_cannot_be_compiled():
    class Bookish(stochastic.Policy):
        def select(self, t, rng):
            return eval("1")

    contest = bl.compare(COINS, [stochastic.UCB1(), Bookish()], 10, compiled=False)
    assert contest.table().loc["Bookish()", "regret"] == pytest.approx(3)


def test_a_watched_attribute_does_not_collide_with_a_column():
    class Proud(stochastic.Greedy):
        reward = 7

    last = bl.trace(stochastic.Bernoulli([1]), Proud(), 3, watch="reward").loc[3]
    assert (last["policy.reward"], last["reward"]) == (7, 3)
