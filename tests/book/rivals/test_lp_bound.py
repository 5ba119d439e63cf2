import numpy as np

from bandit_lib import blocking
from bandit_lib.blocking import clairvoyant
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


@rival("lp-bound", "no limit on arms", "feasible certificate", **SMALL)
def test_without_the_first_constraint(monkeypatch):
    solve_with_delays(monkeypatch, np.ones_like)


@rival("lp-bound", "no limit on contexts", "feasible certificate", **SMALL)
def test_without_the_second_constraint(monkeypatch):
    def solve_lp(problem):
        z = np.eye(problem.contexts)[problem.means.argmax(axis=1)] / problem.delays[:, None]
        return blocking.Plan(np.sum(problem.means * z), z)

    monkeypatch.setattr(blocking.problem, "solve_lp", solve_lp)


@rival(
    "lp-bound",
    "a clairvoyant player who returns a round early",
    "several schedules dynamic-program",
    **SMALL,
)
def test_back_too_soon(monkeypatch):
    dynamic, integer = clairvoyant.dynamic_program, clairvoyant.integer_program
    monkeypatch.setattr(clairvoyant, "dynamic_program", lambda offers, d: dynamic(offers, d - 1))
    monkeypatch.setattr(clairvoyant, "integer_program", lambda offers, d: integer(offers, d - 1))
