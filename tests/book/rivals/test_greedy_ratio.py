import numpy as np

from bandit_lib import blocking
from tests.book.rivals import rival


@rival(
    "greedy-ratio",
    "a greedy that waits for the best offer of all",
    "closed-forms slope limit rare-limit audit",
    delays=[16, 32],
    runs=20,
)
def test_too_choosy(monkeypatch):
    class TooChoosy(blocking.Greedy):
        def score_table(self, problem):
            return problem.means * (problem.means == problem.means.max())

    monkeypatch.setattr(blocking, "Greedy", TooChoosy)


class WorstFirst(blocking.Greedy):
    def score_table(self, problem):
        return np.exp(-problem.means / problem.means.max()) * (problem.means > 0)


@rival("greedy-ratio", "a greedy that prefers the worst free arm", "audit", horizon=100, runs=2)
def test_worst_first(monkeypatch):
    monkeypatch.setattr(blocking, "Greedy", WorstFirst)
