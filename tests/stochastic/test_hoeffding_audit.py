"""Hoeffding's bound against its proof, and simulated false alarms against their exact chance."""

import numpy as np

from bandit_lib.stochastic import hoeffding_bound
from tests.helpers import verdicts


def is_the_proofs_best(bound):
    """Whether it is the least of exp(−λnx + nλ²/8) over a grid that holds each best λ."""
    x, grid = np.array([0.05, 0.1, 0.25]), np.linspace(0, 4, 401)[:, None]
    return all(
        np.allclose(np.log(bound(n, x)), n * (grid**2 / 8 - grid * x).min(axis=0))
        for n in (1, 10, 100, 5000)
    )


def test_the_bound_is_the_least_that_the_proof_gives():
    assert is_the_proofs_best(hoeffding_bound)


def test_the_audit_rejects_a_mistake():
    assert not is_the_proofs_best(lambda n, x: 2 * hoeffding_bound(n, x))
    assert not is_the_proofs_best(lambda n, x: hoeffding_bound(n, x) / hoeffding_bound(1, x))
    assert not is_the_proofs_best(lambda n, x: hoeffding_bound(min(n, 1000), x))


def test_the_simulated_chance_of_a_false_alarm_is_the_exact_one():
    horizon, delta = 1000, 0.1
    quiet = np.ones(1)  # By the number of heads, the chance of it with no alarm so far.
    for n in range(1, horizon + 1):
        quiet = np.convolve(quiet, [0.5, 0.5])
        quiet[np.arange(n + 1) / n - 0.5 >= np.sqrt(np.log(1 / delta) / (2 * n))] = 0
    id = "hoeffding-peeking"
    low, high = verdicts("hoeffding", only=[id], horizon=horizon, runs=4000)[id].interval
    assert low < 1 - quiet.sum() < high
