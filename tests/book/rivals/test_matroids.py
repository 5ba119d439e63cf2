"""Wrong algorithms for the chapter on matroids."""

from bandit_lib import combinatorial as cb
from tests.book.rivals import rival
from tests.book.rivals.test_blocking_greedy import greedy_on


@rival("matroids", "interleaving that prefers the worst arms", "interleaving-tight", runs=500)
def test_interleaving_that_prefers_the_worst_arms(monkeypatch):
    class WorstFirst(cb.Interleave):
        def start(self, problem):
            super().start(problem)
            self.means = 2 - problem.means

    monkeypatch.setattr(cb, "Interleave", WorstFirst)


@rival("matroids", "greedy that prefers the quick edges", "greedy-half")
def test_greedy_that_prefers_the_quick_edges(monkeypatch):
    greedy_on(monkeypatch, lambda problem: 1 / problem.delays)
