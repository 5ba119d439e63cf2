"""The Gittins index against its definition: the wage at which playing on gains nothing."""

import numpy as np
import pytest

from bandit_lib.stochastic import gittins, gittins_index

RANDOM = np.random.default_rng(0).uniform([0.5, 0.5, 0.3], [8, 8, 0.97], (16, 3)).tolist()
#: The ends of the chapter's most patient curve. Much evidence makes the deepest plays matter.
PATIENT = [[1, 1, 0.99], [128, 128, 0.99]]


def gain(wage, a, b, discount):
    depth = int(np.log(1e-11) / np.log(discount))
    V = np.zeros(depth + 2)
    for n in range(depth, -1, -1):
        m = (a + np.arange(n + 1)) / (a + b + n)
        Q = m - wage + discount * (m * V[1:] + (1 - m) * V[:-1])
        V = np.maximum(Q, 0)
    return Q[0]


def is_the_root(wage, case):
    return gain(wage - 1e-6, *case) > 0 > gain(wage + 1e-6, *case)


@pytest.mark.parametrize("case", RANDOM + PATIENT)
def test_the_index_is_within_a_millionth_of_the_root(case):
    assert is_the_root(gittins_index(*case), case)


def test_the_audit_rejects_a_recursion_capped_at_depth_300(monkeypatch):
    play_on = gittins._play_on
    monkeypatch.setattr(gittins, "_play_on", lambda *x: play_on(*x[:-1], min(x[-1], 300)))
    for case in PATIENT:
        assert not is_the_root(gittins_index(*case), case)


def test_the_audit_rejects_other_mistakes():
    case = a, b, discount = 1, 1, 0.9
    later = 0.5 * discount / (1 - discount)
    one_look = (0.5 + later * 2 / 3) / (1 + later)
    lump_sum = gittins_index(*case) / (1 - discount)
    for wrong in one_look, lump_sum, gittins_index(a, b, 0.3):
        assert not is_the_root(wrong, case)
