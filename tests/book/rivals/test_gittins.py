"""Wrong indices, beyond those that the chapter runs itself."""

from bandit_lib import stochastic
from bandit_lib.stochastic import gittins_index
from tests.book.rivals import rival

SMALL = {"discount": 0.8, "horizon": 60, "instances": 3}


@rival("gittins", "the wrong discount", "optimal", **SMALL)
def test_an_impatient_index(monkeypatch):
    monkeypatch.setattr(stochastic, "gittins_index", lambda a, b, _: gittins_index(a, b, 0.3))


@rival("gittins", "a lump sum for a wage", "breaks-even", **SMALL)
def test_an_index_that_ranks_rightly_in_the_wrong_units(monkeypatch):
    def lump_sum(a, b, discount):
        return gittins_index(a, b, discount) / (1 - discount)

    monkeypatch.setattr(stochastic, "gittins_index", lump_sum)
