import numpy as np

from bandit_lib import NO_ARM, blocking
from tests.book.rivals import rival


@rival(
    "rounding",
    "rounding that lets every tenth round go",
    "desk tight-simulated simulation",
    runs=20,
    instances=20,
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
    def solve_lp(problem):
        delays = np.ones_like(problem.delays)
        return blocking.solve_lp(blocking.Problem(problem.means, problem.frequencies, delays))

    monkeypatch.setattr(blocking.problem, "solve_lp", solve_lp)


@rival(
    "rounding", "a greedy that prefers the worst free arm", "greedy-wins", runs=20, instances=150
)
def test_worst_first(monkeypatch):
    class WorstFirst(blocking.Greedy):
        def score_table(self, problem):
            return np.exp(-problem.means / problem.means.max()) * (problem.means > 0)

    monkeypatch.setattr(blocking, "Greedy", WorstFirst)
