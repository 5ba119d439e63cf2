import pytest

import bandit_lib as bl
from bandit_lib.stochastic import Greedy, Table

TABLE = Table([[1, 1, 0, 0, 0], [0, 0, 1, 1, 1]])


def test_regret_is_against_the_best_arm_in_hindsight():
    # Greedy sees a 1 from arm 0 and a 0 from arm 1, in either order, and stays with arm 0.
    result = bl.simulate(TABLE, Greedy(), 5, times=range(1, 6), count_pulls=True)
    assert (result.regret[:, 1:] == [1, 1, 1, 2]).all()
    assert result.schedule()[2:].tolist() == [[True, False]] * 3


def test_the_horizon_must_fit_the_table():
    with pytest.raises(ValueError, match=r"^horizon must be at most 5"):
        bl.simulate(TABLE, Greedy(), 6)


def test_a_schedule_needs_every_round():
    with pytest.raises(ValueError, match="count_pulls=True"):
        bl.simulate(TABLE, Greedy(), 5).schedule()
