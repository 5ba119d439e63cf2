"""The examples that book/appendix/primers.md works by hand."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from bandit_lib import blocking
from tests.cases import BOAT
from tests.helpers import ROOT

PAGE = (ROOT / "book/appendix/primers.md").read_text("utf-8")
A, B, C = np.array([[1, 1], [1, 0], [0, 1]]), np.array([4, 2, 3]), np.array([3, 2])


def test_each_pass_of_policy_iteration_has_its_row():
    offers, chances = BOAT.means[0], BOAT.frequencies
    accepts = offers > 0
    for number, changes in [(1, True), (2, False)]:
        earns, leaves = chances @ (accepts * offers), chances @ accepts
        g, _, h2 = np.linalg.solve([[1, 0, -leaves], [1, 1, 0], [1, -1, 1]], [earns, 0, 0])
        taken = ", ".join(f"{offer:g}" for offer in offers[accepts])
        equation = rf"$g = {earns:g} + {leaves:g}\, h(2)$"
        rate, price = (Fraction(x).limit_denominator(100) for x in (g, -h2))
        assert f"| {number} | {taken} | {equation} | ${rate}$ | ${price}$ |" in PAGE
        before, accepts = accepts, offers + h2 > 0
        assert np.any(accepts != before) == changes
    assert g == pytest.approx(blocking.optimal_rate(BOAT))


def test_the_table_has_every_vertex_and_the_certificate_meets_the_best():
    rows, limits = np.vstack([A, -np.eye(2)]), np.r_[B, 0, 0]
    values = []
    for two in map(list, itertools.combinations(range(len(rows)), 2)):
        if np.linalg.det(rows[two]):
            z = np.linalg.solve(rows[two], limits[two]) + 0.0
            if np.all(rows @ z <= limits):
                names = np.array(["first", "second", "third"])[A @ z == B]
                tight = "The " + " and ".join(names) if names.size else "None"
                assert f"| $({z[0]:g}, {z[1]:g})$ | {tight} | {C @ z:g} |" in PAGE
                values.append(C @ z)
    assert len(values) == PAGE.count("\n| $(")
    y = np.array([2, 1, 0])
    assert np.all(A.T @ y >= C)
    assert B @ y == max(values)
