"""Wrong algorithms for the chapter on random delays."""

from tests.book.rivals import rival
from tests.book.rivals.test_blocking_greedy import explore_by, greedy_on


@rival(
    "stochastic-delays",
    "greedy that prefers the worst arms",
    "half tight guarantee greedy-audit",
    horizon=300,
    runs=25,
    instances=30,
)
def test_greedy_that_prefers_the_worst_arms(monkeypatch):
    greedy_on(monkeypatch, lambda problem: 1 - problem.means)


@rival(
    "stochastic-delays",
    "indices stuck at 1",
    "learner-bound learner-loss learner-audit learner",
    runs=20,
    instances=3,
)
def test_a_learner_whose_indices_never_come_down(monkeypatch):
    explore_by(monkeypatch, "UCBGreedy", 1e9)
