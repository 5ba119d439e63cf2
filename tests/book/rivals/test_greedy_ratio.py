import numpy as np

from bandit_lib import blocking
from tests.book.rivals import rival


class TooChoosy(blocking.Greedy):
    def score_table(self, problem):
        return problem.means * (problem.means == problem.means.max())


class WorstFirst(blocking.Greedy):
    """With one arm it is greedy, so it takes a fleet to expose it."""

    def score_table(self, problem):
        return np.exp(-problem.means / problem.means.max()) * (problem.means > 0)


@rival(
    "greedy-ratio",
    "a greedy that waits for the best offer of all",
    "closed-forms slope limit rare-limit guarantee",
    delays=[16, 32],
    runs=20,
    offers=[3.0, 2.0, 1.0, 0.0],
)
def test_too_choosy(monkeypatch):
    monkeypatch.setattr(blocking, "Greedy", TooChoosy)
