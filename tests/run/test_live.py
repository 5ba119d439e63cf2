"""`Player` among some of the arms, ahead of its rewards, and from a log."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest

import bandit_lib as bl
from bandit_lib import blocking, side_observations
from bandit_lib import stochastic as S
from tests.cases import DESK, GRAPH, OwnMOSS
from tests.helpers import assert_near

COINS, NORMAL = S.Bernoulli([0.5] * 4), S.Gaussian([0] * 4, [1, 2, 1, 3])
LEARNERS = [
    *((COINS, p) for p in (S.UCB1(), S.KLUCB(), S.MOSS(999), S.UCBV(), S.IMED(), OwnMOSS())),
    *((COINS, p) for p in (S.Thompson(), S.Exp3(999))),
    *((NORMAL, p) for p in (S.KLUCB(), S.Thompson(), S.IMED())),
]
learners = pytest.mark.parametrize(("problem", "policy"), LEARNERS, ids=str)
everyone = pytest.mark.parametrize(("problem", "policy"), [*LEARNERS, (COINS, S.Greedy())], ids=str)


class Turns(S.Policy):
    def start(self, problem):
        self.last = 0

    def select(self, t, rng):
        return t % 4

    def update(self, arm, reward):
        self.last = arm


class LiveTurns(Turns):
    any_order = True

    def select_among(self, t, available, rng):
        return np.flatnonzero(available)[t % available.sum()]


class Replaced(LiveTurns):
    def select(self, t, rng):
        return 0


class Careless(LiveTurns):
    def select_among(self, t, available, rng):
        return rng.integers(1, 3)


@everyone
def test_untried_arms_take_turns(problem, policy):
    for seed in range(5):
        arms = bl.Player(problem, policy, seed).select_many(12)
        assert np.sort(np.reshape(arms, (3, 4))).tolist() == [[0, 1, 2, 3]] * 3


@everyone
def test_any_mix_of_calls_keeps_the_books(problem, policy):
    player, twin = bl.Player(problem, policy, 0), bl.Player(problem, policy, 0)
    rng, out, paid = np.random.default_rng(0), [], []
    for _ in range(30):
        available, n = rng.permutation(4)[: rng.integers(1, 5)], rng.integers(4)
        arms = player.select_many(n, available=available)
        assert arms == [twin.select(available=available) for _ in range(n)]
        assert set(arms) <= set(available)
        out = rng.permutation(out + arms).astype(int).tolist()
        for _ in range(min(len(out), rng.integers(4))):
            paid.append(out.pop())
            for each in player, twin:
                each.record(paid[-1], len(paid) % 3 / 2)
        twin = pickle.loads(pickle.dumps(twin))
    assert player.pending.tolist() == np.bincount(out, minlength=4).tolist()
    assert player.round == len(paid) + 1
    if not isinstance(policy, S.Exp3):
        assert player.policy.pulls.tolist() == np.bincount(paid).tolist()


@learners
@pytest.mark.parametrize("rewards", [[1, 0, 0, 0], [0.6, 0.5, 0.5, 0.4], [0.6, 0.5, 0.5]])
def test_thin_evidence_does_not_give_one_arm_a_whole_batch(problem, policy, rewards):
    player = bl.Player(problem, policy, 0)
    for arm, reward in enumerate(rewards):
        player.select(available=[arm])
        player.update(reward)
    assert np.bincount(player.select_many(100)).max() < 95


@learners
def test_the_best_available_arm_is_learnt(problem, policy):
    player, plays = bl.Player(problem, policy, 0), []
    for t in range(400):
        plays.append(player.select(available=[0] if t < 50 else [1, 2]))
        player.update([1, 0.8, 0.1][plays[-1]])
    assert plays[200:].count(1) > 170


def test_a_batch_by_hand():
    player = bl.Player(S.Bernoulli([0, 0]), S.UCB1())
    player.record([0, 1], [0.9, 0.5])
    # 0.9 + √(2 ln 3 / 2) = 1.95 is under 0.5 + √(2 ln 3) = 1.98, and so on.
    assert player.select_many(6) == [0, 1, 0, 0, 0, 1]


def test_after_a_log_ln_n_counts_its_rows():
    log = pd.DataFrame({"arm": list("abb" * 10), "paid": [True, False, True] * 10})
    player = bl.Player(S.Bernoulli({"b": 0, "a": 0}), S.UCB1())
    player.record(log["arm"], log["paid"])
    expected = [0.5 + math.sqrt(2 * math.log(30) / 20), 1 + math.sqrt(2 * math.log(30) / 10)]
    assert player.policy.indices(player.round) == pytest.approx(expected)
    assert (player.select(), player.select(available={"b"})) == (1, 0)


def test_exp3_divides_by_the_chance_of_the_draw():
    """Untried arms take turns, so `first` is absent from the second draw, and bears its loss."""
    player = bl.Player(COINS, S.Exp3(100), 0)
    first, second = player.select(), player.select(available=[0, 1, 2, 3])
    alone = player.select(available=[first])
    player.record([second, first, alone], [0.5, 0, 0.75])
    losses = player.policy.weights.losses.copy()
    assert (losses[first], losses[second]) == pytest.approx((4 + 0.5 + 0.25, 0.5 * 3 + 0.25))
    shares = np.exp(-player.policy.weights.rate * losses[[first, second]])
    arms = np.array(player.select_many(4000, available=[first, second]))
    assert_near(arms == first, shares[0] / shares.sum())


def test_exp3_does_not_favour_an_arm_for_having_been_absent():
    means, rng = [0.7, 0.5, 0.3], np.random.default_rng(0)
    player, plays = bl.Player(S.Bernoulli(means), S.Exp3(4000), 0), []
    for t in range(4000):
        plays.append(player.select(available=[0, 1] if t < 3000 else None))
        player.update(rng.random() < means[plays[-1]])
    assert plays[3000:].count(2) < 150  # Over seeds it is 77 ± 11. Uncharged, it is 970.


def test_players_are_random_unless_they_are_given_a_seed():
    def first_choices(*seed):
        return {bl.Player(COINS, S.Thompson(), *seed).select() for _ in range(100)}

    assert first_choices() == {0, 1, 2, 3}  # It fails once in 10¹².
    assert len(first_choices(7)) == 1


def test_a_cancelled_choice_no_longer_counts():
    player = bl.Player(S.Bernoulli([0, 0]), S.UCB1())
    first, second = player.select_many(2)
    player.cancel(first)
    player.update(1)
    assert (player.policy.totals[second], player.round, player.select()) == (1, 2, first)


def test_labels_that_are_other_arms_numbers():
    problem = S.Bernoulli({1: 0, 2: 0})
    with pytest.raises(ValueError, match="labels=True or labels=False"):
        bl.Player(problem, S.Greedy()).record(1, 1)
    for labels, totals in (True, [1, 0]), (False, [0, 1]):
        player = bl.Player(problem, S.Greedy(), labels=labels)
        player.record(player.select(available=[1]), 1)
        assert player.policy.totals.tolist() == totals


def test_a_readers_policy_can_opt_in():
    player = bl.Player(COINS, LiveTurns())
    player.record([3, 1], [0, 1])
    assert (player.policy.last, player.select_many(3, available=[1, 3])) == (1, [3, 1, 3])


def test_another_model_can_record_its_one_choice():
    player = bl.Player(DESK, blocking.UCBGreedy())
    player.record(player.select(0), 1)
    assert (player.round, player.pending.sum()) == (2, 0)


def two_out(player):
    player.select_many(2, available=[0, 1])


@pytest.mark.parametrize(
    ("policy", "call", "message"),
    [
        *(
            (S.UCB1(), lambda p, bad=bad: p.select(available=bad), "^available")
            for bad in ([], [4], [-1], [0.5], ["a"], "a", 1, [[0]], [True, False], [0, 1, 1, 0])
        ),
        (S.UCB1(), lambda p: p.select(available=range(10**15)), "^available"),
        (S.UCB1(), lambda p: p.select([0, 1]), "^context"),
        (S.UCB1(), lambda p: p.select_many(10**9), "^n must"),
        (S.UCB1(), lambda p: p.update(1), "^2 choices await"),
        (S.UCB1(), lambda p: p.record([0, 1], [1, math.nan]), "^reward"),
        (S.UCB1(), lambda p: p.record([0, 1], [1]), "^reward"),
        (S.UCB1(), lambda p: p.record(pd.Series([0, 1]), pd.Series([0, 1])[::-1]), "^reward"),
        (S.UCB1(), lambda p: p.record(0, 2), "^reward"),
        (S.UCB1(), lambda p: p.record([0, None], [1, 1]), "^arm"),
        (S.UCB1(), lambda p: p.cancel(3), "^arm"),
        (S.Exp3(9), lambda p: p.record([0, 0], [0, 0]), "cannot learn from a log"),
    ],
)
def test_a_refused_call_changes_nothing(policy, call, message):
    two_out(player := bl.Player(COINS, policy, 0))
    before = pickle.dumps(player)
    with pytest.raises((ValueError, RuntimeError), match=message):
        call(player)
    assert pickle.dumps(player) == before


def test_a_forbidden_choice_is_refused_and_undone():
    before = pickle.dumps(player := bl.Player(COINS, Careless(), 0))
    with pytest.raises(ValueError, match="not available"):
        player.select_many(50, available=[1])
    assert pickle.dumps(player) == before


@pytest.mark.parametrize(
    ("problem", "policy", "message"),
    [
        (COINS, Turns(), "would have to"),
        (COINS, Replaced(), "would have to"),
        (DESK, blocking.Greedy(), "round by round"),
        (GRAPH, side_observations.UCBN(), "round by round"),
    ],
)
def test_what_might_be_unsound_is_refused(problem, policy, message):
    player = bl.Player(problem, policy, 0)
    for call in two_out, lambda p: p.select(available=[0]), lambda p: p.record(0, 1):
        with pytest.raises(TypeError, match=message):
            call(player)


def test_an_unknown_id_is_not_taken_for_an_arms_number():
    problem = S.Bernoulli({10: 0, 20: 0})
    for labels, message in (None, "labels=True or labels=False"), (True, "among the arms"):
        with pytest.raises(ValueError, match=message):
            bl.Player(problem, S.Greedy(), labels=labels).record([10, 1], [1, 1])
