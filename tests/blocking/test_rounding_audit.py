"""Rounding and FI-CBB where no chapter looks: round by round at a quiet desk, and very late."""

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib.blocking import FICBB, Problem, Rounding
from tests.helpers import assert_near

# Each expert takes all of her own kind: s = (1/4, 1/10), w = (0.225, 0.08), a = (2/3, 5/9).
QUIET = Problem([[0.9, 0.2, 0], [0.3, 0.8, 0]], [0.25, 0.1, 0.65], [2, 5])
LEVEL, RATE = 0.225 * 2 / 3 + 0.08 * 5 / 9, 0.225 / 1.25 + 0.08 / 1.4


def test_fi_cbb_is_level_at_a_quiet_desk():
    result = bl.simulate(QUIET, FICBB(), 8, runs=40_000, times=range(1, 9))
    assert_near(np.diff(result.reward, prepend=0), LEVEL)


def late_rates(policy):
    """The reward per round in 30 stretches after round 10⁹."""
    policy, world, rng = QUIET.started(policy), QUIET.world(), np.random.default_rng(0)
    totals = []
    for stretch in np.arange(10**9, 10**9 + 15_000).reshape(30, -1).tolist():
        for t in stretch:
            world.play(policy, t, 1, rng, rng)
        totals.append(world._reward)
    return np.diff(totals, prepend=0) / 500


@pytest.mark.parametrize(("policy", "rate"), [(Rounding(), RATE), (FICBB(), LEVEL)])
def test_the_rate_is_the_same_very_late(policy, rate):
    assert_near(late_rates(policy), rate)


def test_thinning_that_stops_late_is_caught():
    class StopsThinning(FICBB):
        def select(self, t, context, free, rng):
            return (FICBB if t < 10**6 else Rounding).select(self, t, context, free, rng)

    with pytest.raises(AssertionError):
        assert_near(late_rates(StopsThinning()), LEVEL)
