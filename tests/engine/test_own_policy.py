"""A user's policy either behaves compiled as it does in Python, or is refused."""

import types

import numpy as np
import pytest

import bandit_lib as bl
from bandit_engine import State
from bandit_lib.stochastic import Bernoulli, Policy

PROBLEM = Bernoulli([1, 0])
FAVOURITE = 0


def regret(policy, **options):
    return bl.simulate(PROBLEM, policy, 10, runs=3, **options).regret[:, -1].tolist()


def test_state_of_every_kind_is_kept_within_a_run_and_reset_between_runs():
    class Clock(State):
        def __init__(self):
            self.ticks = 0

        def tick(self):
            self.ticks += 1

    class Busy(Policy):
        patience = 4

        def start(self, problem):
            self.clock, self.switched, self.name = Clock(), False, "not a number"
            self.grid = self.alias = np.zeros((3, 2), dtype=np.int32).T

        def select(self, t, rng):
            self.clock.tick()
            self.grid += 1
            self.alias[1, 2] += 1
            self.switched = self.clock.ticks + self.grid[1, 2] > 3 * self.patience
            return int(self.switched)

    assert regret(Busy()) == regret(Busy(), compiled=False) == [6, 6, 6]


def test_a_changed_global_or_a_redefined_class_takes_effect(monkeypatch):
    class Loyal(Policy):
        def select(self, t, rng):
            return FAVOURITE

    assert regret(Loyal()) == [0, 0, 0]
    monkeypatch.setitem(globals(), "FAVOURITE", 1)
    assert regret(Loyal()) == [10, 10, 10]

    class Loyal(Policy):
        def select(self, t, rng):
            return t % 2

    assert regret(Loyal()) == [5, 5, 5]


def test_a_changed_setting_in_a_module_takes_effect():
    settings = types.ModuleType("settings")

    class Obedient(Policy):
        def select(self, t, rng):
            return settings.arm

    for settings.arm in (0, 1):
        assert regret(Obedient()) == [10 * settings.arm] * 3


def test_a_learner_cannot_see_the_means():
    class Cheat(bl.stochastic.Greedy):
        def start(self, problem):
            self.gaps = problem.gaps

    with pytest.raises(AttributeError, match=r"learner cannot see problem\.means"):
        regret(Cheat())


def test_code_that_numba_cannot_compile_points_to_the_way_out():
    class Bookish(Policy):
        def start(self, problem):
            self.notes = {}

        def select(self, t, rng):
            return self.notes.setdefault("arm", 1)

    start = r"^policy Bookish cannot be compiled:\n\nUnknown attribute 'notes'"
    advice = rf"(?s){start}.*: return self.notes.*NumPy"
    with pytest.raises(TypeError, match=advice):
        regret(Bookish(), compiled=True)
    with pytest.warns(UserWarning, match=rf"{advice}.*about [\d,]+ times as fast") as caught:
        assert regret(Bookish()) == [10, 10, 10]
    assert [warning.filename for warning in caught] == [__file__]
    assert regret(Bookish(), compiled=False) == [10, 10, 10]


class Careless(Policy):
    def start(self, problem):
        self.total, self.counts = 0, np.zeros(2)

    def select(self, t, rng):
        return 0


class Truncates(Careless):
    def update(self, arm, reward):
        self.total += reward / 2


class Overruns(Careless):
    def update(self, arm, reward):
        self.counts[arm + 2] += 1


class Replaces(Careless):
    def update(self, arm, reward):
        self.counts = self.counts + 1


class Divides(Careless):
    def select(self, t, rng):
        return bl.argmax(self.counts / self.counts, rng)


class Views(Careless):
    def start(self, problem):
        self.table = np.zeros((2, 2))
        self.row = self.table[0]


class Invents(Policy):
    def select(self, t, rng):
        return 2


@pytest.mark.parametrize(
    ("policy", "error", "message"),
    [
        (Truncates(), TypeError, "self.total starts as int64"),
        (Overruns(), IndexError, "out of bounds"),
        (Replaces(), ValueError, r"write self.counts\[:\]"),
        (Divides(), ValueError, "must not be NaN"),
        (Views(), ValueError, "views of one array"),
        (Invents(), ValueError, "arm that does not exist"),
        (Policy(), TypeError, "must define select"),
    ],
)
def test_mistakes_are_refused(policy, error, message):
    with pytest.raises(error, match=message):
        regret(policy, compiled=True)
