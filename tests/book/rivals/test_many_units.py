"""A wrong world for a fleet, and the chapter's formula against its Markov chain."""

import itertools
import sys

import numpy as np
import pytest

from bandit_lib import blocking
from bandit_lib.blocking.problem import World
from tests.book.rivals import rival
from tests.helpers import verdicts


@rival("many-units", "a world whose units come back a round early", "small", horizon=10_000)
def test_an_early_return(monkeypatch):
    def early(problem):
        return World(blocking.Problem(problem.means, problem.frequencies, problem.delays - 1))

    monkeypatch.setattr(blocking.Problem, "world", early)


def share_of_full_windows(n, d, s):
    windows = [w for w in itertools.product([0, 1], repeat=d - 1) if sum(w) <= n]
    step = np.zeros((len(windows), len(windows)))
    for i, window in enumerate(windows):
        step[i, windows.index((*window[1:], 0))] = 1 if sum(window) == n else 1 - s
        if sum(window) < n:
            step[i, windows.index((*window[1:], 1))] = s
    return np.linalg.matrix_power(step, 4096)[0] @ [sum(window) == n for window in windows]


def test_the_formulas_have_their_exact_values():
    verdicts("many-units", drawn=False, only=["many-units-erlang"])
    chapter = sys.modules["chapter"]
    for n, d, s in [(1, 2, 0.5), (1, 6, 0.1), (2, 5, 0.4), (3, 8, 0.2), (6, 7, 0.8), (4, 4, 0.9)]:
        expected = share_of_full_windows(n, d, s)
        assert chapter.blocking_probability(n, d, s) == pytest.approx(expected)
    assert 1 - chapter.blocking_probability(2, 5, 2 / 5) == pytest.approx(55 / 79)
    assert 1 - chapter.blocking_probability(3, 8, 3 / 8) == pytest.approx(2552 / 3497)
    guarantees = 1 - chapter.erlang(np.array([1, 2, 5, 10, 100]))
    assert guarantees == pytest.approx([0.5, 0.6, 0.7151, 0.7854, 0.9243], abs=5e-5)
