import numpy as np

from bandit_lib import NO_ARM, blocking
from tests.book.rivals import rival
from tests.book.rivals.test_greedy_ratio import WorstFirst
from tests.book.rivals.test_lp_bound import solve_with_delays


@rival(
    "rounding",
    "rounding that lets every tenth round go",
    "tight-simulated simulation",
    runs=20,
    instances=40,
)
def test_forgetful(monkeypatch):
    class Forgetful(blocking.Rounding):
        def select(self, t, context, free, rng):
            return self.free_draw(context, free, rng) if t % 10 else NO_ARM

    monkeypatch.setattr(blocking, "Rounding", Forgetful)


@rival(
    "rounding",
    "rounding an LP that forgets the delays",
    "guarantee",
    runs=2,
    instances=20,
    horizon=10,
)
def test_careless(monkeypatch):
    solve_with_delays(monkeypatch, np.ones_like)


@rival(
    "rounding", "a greedy that prefers the worst free arm", "greedy-wins", runs=20, instances=150
)
def test_worst_first(monkeypatch):
    monkeypatch.setattr(blocking, "Greedy", WorstFirst)


@rival(
    "rounding",
    "FI-CBB that takes every arm to be fully booked",
    "fi-cbb-rounds fi-cbb-rate",
    runs=20,
    instances=1,
)
def test_fully_booked(monkeypatch):
    class FullyBooked(blocking.FICBB):
        def start(self, problem):
            super().start(problem)
            self.drawn = 1 / problem.delays

    monkeypatch.setattr(blocking, "FICBB", FullyBooked)
