import numpy as np

from bandit_lib.blocking import hardness, one_arm
from tests.book.rivals import rival


@rival("hardness", "a block policy that passes over the good offers", "simulation", runs=20)
def test_no_second_step(monkeypatch):
    schedule = hardness.block_schedule

    def timid(problem, contexts):
        return schedule(problem, contexts) & (np.asarray(contexts) != hardness.GOOD)

    monkeypatch.setattr(hardness, "block_schedule", timid)


@rival("hardness", "an instance away from the switch", "limit online", horizon=10)
def test_away_from_the_switch(monkeypatch):
    monkeypatch.setattr(one_arm, "switch", lambda frequency, delay: 1 + 3 / frequency)
