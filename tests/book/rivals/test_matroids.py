"""Wrong algorithms for the chapter on matroids."""

from bandit_lib import combinatorial as cb
from tests.book.rivals import rival
from tests.book.rivals.test_blocking_greedy import explore_by


@rival(
    "matroids",
    "interleaving that prefers the worst arms",
    "interleaving-tight interleaving-random interleaving-exact interleaving-audit",
    horizon=50,
    runs=500,
    instances=3,
)
def test_interleaving_that_prefers_the_worst_arms(monkeypatch):
    class WorstFirst(cb.Interleave):
        def start(self, problem):
            super().start(problem)
            self.means = 2 - problem.means

    monkeypatch.setattr(cb, "Interleave", WorstFirst)


@rival("matroids", "no bonus", "learner-audit learner", runs=80, instances=3)
def test_a_learner_with_no_bonus(monkeypatch):
    explore_by(monkeypatch, "UCBInterleave", 1e-12)
