"""Wrong algorithms and formulas, a file for each chapter. Each must overturn its claims."""

from collections import defaultdict

import pytest

from bandit_lib.report.claims import Claims, opposite
from tests.helpers import verdicts

#: By chapter and by a rival's name, the ids of the claims that a test has it overturn.
OVERTURNED = defaultdict(dict)


def rival(chapter, name, overturns, **parameters):
    """Make a test of `sabotage(monkeypatch)`, which puts a mistake in the library's place.

    Run with `parameters`, the chapter must then give the opposite verdict to each claim in
    `overturns`, which has their ids less the chapter's name, as in "bound audit".
    """
    ids = OVERTURNED[chapter][name] = [f"{chapter}-{id}" for id in overturns.split()]
    assert ids

    def as_a_test(sabotage):
        @pytest.mark.slow("whole chapters")
        def test(monkeypatch):
            sabotage(monkeypatch)
            _expect_the_opposite(monkeypatch)
            claims = verdicts(chapter, drawn=False, only=ids, **parameters)
            for id in ids:
                assert claims[id].verdict == claims[id].expected, claims[id]

        return test

    return as_a_test


def _expect_the_opposite(monkeypatch):
    # Runs that all agree never overturn an expectation, and a wrong policy may be deterministic.
    add = Claims._add

    def flipped(*arguments, expect="reproduced", **options):
        return add(*arguments, expect=opposite(expect), **options)

    monkeypatch.setattr(Claims, "_add", flipped)
