"""A wrong algorithm and a wrong world for the chapter on random delays."""

from bandit_lib import combinatorial as cb
from bandit_lib.combinatorial.problem import World
from tests.book.rivals import rival
from tests.book.rivals.test_blocking_greedy import greedy_on


@rival(
    "stochastic-delays",
    "greedy that prefers the worst arms",
    "guarantee tight",
    horizon=300,
    runs=25,
    instances=30,
)
def test_greedy_that_prefers_the_worst_arms(monkeypatch):
    greedy_on(monkeypatch, lambda problem: 1 - problem.means)


@rival("stochastic-delays", "a world with the shortest delays", "lp-attained", horizon=2000)
def test_a_world_that_always_uses_the_shortest_delay(monkeypatch):
    def world(problem):
        hasty = World(problem)
        hasty.cumulative_chances[:] = 1
        return hasty

    monkeypatch.setattr(cb.Problem, "world", world)
