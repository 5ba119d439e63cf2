from bandit_lib import blocking
from tests.book.rivals import rival


@rival(
    "fi-cbb",
    "FI-CBB that takes every arm to be fully booked",
    "level-rounds rate",
    runs=20,
    means=[[1.0, 0.0]],
    frequencies=[0.1, 0.9],
    delays=[3],
)
def test_fully_booked(monkeypatch):
    class FullyBooked(blocking.FICBB):
        def start(self, problem):
            super().start(problem)
            self.drawn = 1 / problem.delays

    monkeypatch.setattr(blocking, "FICBB", FullyBooked)


@rival("fi-cbb", "no lag", "lag")
def test_no_lag(monkeypatch):
    # The lag of the last possible round sizes the buffers.
    monkeypatch.setattr(blocking.ucb_cbb, "lag", lambda t, longest_delay: 64 if t > 10**9 else 0)
