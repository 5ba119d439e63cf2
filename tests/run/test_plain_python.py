"""Plain Python may keep what it is given, so it is given arrays of its own."""

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import combinatorial, side_observations, stochastic
from tests.cases import CONTRACT, THREE_ARMS


class Leader(side_observations.Policy):
    def start(self, problem):
        self.seen = []

    def select(self, t, rng):
        return int(np.argmax(np.mean(self.seen, axis=0))) if self.seen else 0

    def update(self, arm, observations):
        self.seen.append(observations)


def test_a_policy_can_keep_its_observations_in_a_list():
    problem = side_observations.Problem([0, 0.5, 1], np.ones((3, 3)))
    result = bl.simulate(problem, Leader(), 200, runs=20, compiled=False)
    assert result.regret[:, -1].mean() == pytest.approx(2.45)
    assert bl.trace(problem, Leader(), 200)["regret"][200] == result.regret[0, -1]


def hoarding(policy, hoard):
    """The same policy, which also keeps every array that it is given, beside a copy."""

    def keeping(name):
        def method(self, *arguments):
            answer = getattr(type(policy), name)(self, *arguments)
            hoard.extend((x, x.copy()) for x in arguments if isinstance(x, np.ndarray))
            return answer

        return method

    hooks = {name: keeping(name) for name in ("select", "update") if hasattr(policy, name)}
    clone = object.__new__(type("Hoarding", (type(policy),), hooks))
    vars(clone).update(vars(policy))
    return clone


ONE_FOR_EACH_MODEL = {type(problem): (problem, policy) for problem, policy in CONTRACT[::-1]}


@pytest.mark.parametrize(
    "play",
    [bl.trace, lambda *given: bl.simulate(*given, runs=2, compiled=False)],
    ids=["trace", "simulate"],
)
def test_no_array_changes_after_a_policy_is_given_it(play):
    class Hoard:  # A list in a closure would count as state that the policy keeps outside itself.
        extend = staticmethod((pairs := []).extend)

    for problem, policy in ONE_FOR_EACH_MODEL.values():
        play(problem, hoarding(policy, Hoard), 20)
    assert (
        len(Hoard.pairs) >= 6 * 20
    )  # Blocking and side observations give one, and the others two.
    assert all(np.array_equal(kept, copy, equal_nan=True) for kept, copy in Hoard.pairs)


def test_nor_after_a_player_gives_it():
    pairs, policy = [], combinatorial.Greedy()
    player = bl.Player(combinatorial.Problem([1, 0.5], [2, 2]), hoarding(policy, pairs), 0)
    for _ in range(3):
        player.update([1 for _ in player.select()])
    assert [kept.tolist() for kept, _ in pairs[1::2]] == [[1, 0], [0, 1], [1, 0]]


def test_the_indices_of_one_round_outlast_the_next():
    player = bl.Player(THREE_ARMS, stochastic.UCB1(), 0)
    untried = player.policy.indices(1)
    player.record([0, 1, 2], [1, 1, 1])
    assert np.isfinite(player.policy.indices(4)).all() and np.isinf(untried).all()


def test_check_policy_takes_a_policy_that_does_not_compile():
    class Listing(stochastic.Greedy):
        def start(self, problem):
            super().start(problem)
            self.history = []

        def update(self, arm, reward):
            self.history.append(reward)
            super().update(arm, reward)

    class First(Listing):
        def select(self, t, rng):
            return 0

    with pytest.warns(UserWarning, match="runs as plain Python") as caught:
        bl.check_policy(THREE_ARMS, Listing(), 20, 100)
    assert len(caught) == 1
    with pytest.raises(AssertionError, match="how the arms are numbered"):
        bl.check_policy(THREE_ARMS, First(), 20, 100, compiled=False)
