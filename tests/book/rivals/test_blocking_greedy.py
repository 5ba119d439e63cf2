"""Wrong planners and learners for blocking without contexts."""

from bandit_lib import combinatorial as cb
from tests.book.rivals import rival


def greedy_on(monkeypatch, weights):
    """Have greedy rank the arms by `weights(problem)`, in place of their means."""

    class Misguided(cb.Greedy):
        def start(self, problem):
            super().start(problem)
            self.means = weights(problem)

    monkeypatch.setattr(cb, "Greedy", Misguided)


def explore_by(monkeypatch, name, constant):
    """Give the learner of this name another constant in its bonus, whatever the chapter asks."""
    learner = getattr(cb, name)
    monkeypatch.setattr(cb, name, lambda exploration=None, **others: learner(constant, **others))


@rival(
    "blocking-greedy",
    "greedy that prefers the worst arms",
    "rule optimum lp tight",
    horizon=300,
    runs=2,
    instances=50,
)
def test_worst_first(monkeypatch):
    greedy_on(monkeypatch, lambda problem: 1.01 - problem.means)


@rival(
    "blocking-greedy",
    "greedy on the mean times the delay",
    "rule",
    horizon=300,
    runs=2,
    instances=10,
)
def test_slow_arms_favoured(monkeypatch):
    greedy_on(monkeypatch, lambda problem: problem.means * problem.delays)


@rival(
    "blocking-greedy",
    "a learner that plays the arms in turn",
    "loss round-loss audit logarithmic",
    horizon=200_000,
    runs=20,
    instances=10,
)
def test_round_robin(monkeypatch):
    # So wide a bonus always chooses the free arm with the fewest plays.
    explore_by(monkeypatch, "UCBGreedy", 1e10)
