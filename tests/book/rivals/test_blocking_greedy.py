"""Wrong planners for blocking without contexts."""

from bandit_lib import combinatorial as cb
from bandit_lib.combinatorial.problem import World
from tests.book.rivals import rival


def greedy_on(monkeypatch, weights):
    """Have greedy rank the arms by `weights(problem)`, in place of their means."""

    class Misguided(cb.Greedy):
        def start(self, problem):
            super().start(problem)
            self.means = weights(problem)

    monkeypatch.setattr(cb, "Greedy", Misguided)


@rival("blocking-greedy", "greedy that prefers the worst arms", "lp tight-optimum", instances=50)
def test_worst_first(monkeypatch):
    greedy_on(monkeypatch, lambda problem: 1.01 - problem.means)


@rival("blocking-greedy", "a world that blocks for one round too many", "example", horizon=100)
def test_a_world_with_longer_delays(monkeypatch):
    def world(problem):
        return World(cb.Problem(problem.means, problem.delays + 1))

    monkeypatch.setattr(cb.Problem, "world", world)
