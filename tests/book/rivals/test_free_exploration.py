"""A bonus that is a little off, either way, and a world without noise."""

from bandit_lib import combinatorial as cb
from tests.book.rivals import rival


@rival("free-exploration", "c = 1.4 in place of 2", "slope")
def test_a_narrower_bonus(monkeypatch):
    explore_by(monkeypatch, 1.4)


@rival("free-exploration", "c = 2.8 in place of 2", "slope")
def test_a_wider_bonus(monkeypatch):
    explore_by(monkeypatch, 2.8)


def explore_by(monkeypatch, constant):
    learner = cb.UCBGreedy
    monkeypatch.setattr(cb, "UCBGreedy", lambda exploration, cap: learner(constant, cap))


@rival("free-exploration", "rewards with no noise", "spread", runs=10)
def test_rewards_with_no_noise(monkeypatch):
    class Noiseless(cb.problem.World):
        def tell(self, policy, arm, reward):
            policy.update(arm, self.means[arm])

    monkeypatch.setattr(cb.problem, "World", Noiseless)
