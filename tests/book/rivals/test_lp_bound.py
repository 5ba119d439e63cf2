import numpy as np

from bandit_lib import blocking
from tests.book.rivals import rival

SMALL = {"runs": 20, "horizon": 40, "instances": 3}


def solve_with_delays(monkeypatch, change):
    def solve_lp(problem):
        delays = change(problem.delays)
        return blocking.solve_lp(blocking.Problem(problem.means, problem.frequencies, delays))

    monkeypatch.setattr(blocking.problem, "solve_lp", solve_lp)


@rival(
    "lp-bound",
    "an LP that rests each arm a round too long",
    "certificate one-arm tight several",
    **SMALL,
)
def test_too_strict(monkeypatch):
    solve_with_delays(monkeypatch, lambda delays: delays + 1)


@rival("lp-bound", "no limit on arms", "certificate", **SMALL)
def test_without_the_first_constraint(monkeypatch):
    solve_with_delays(monkeypatch, np.ones_like)


@rival("lp-bound", "no limit on contexts", "certificate", **SMALL)
def test_without_the_second_constraint(monkeypatch):
    def solve_lp(problem):
        z = np.eye(problem.contexts)[problem.means.argmax(axis=1)] / problem.delays[:, None]
        return blocking.Plan(np.sum(problem.means * z), z)

    monkeypatch.setattr(blocking.problem, "solve_lp", solve_lp)
