import numba
import numpy as np
import pytest

from bandit_engine.parts.choice import argmax, best_free, largest, runner_up


@numba.njit
def compiled(scores, rng):
    return argmax(scores, rng), largest(scores), runner_up(scores, 0)


@pytest.mark.parametrize("size", [1, 2, 31, 32, 56, 57, 112, 300])
def test_the_highest_score_at_any_length(size):
    rng = np.random.default_rng(size)
    pool = np.array([-np.inf, -2, -1e-300, -0.0, 0.0, 1e-300, 0.5, 3, np.inf])
    for seed in range(200):
        scores = rng.choice(pool[: rng.integers(1, 10)], size)
        if seed % 2:
            scores[rng.integers(size)] = rng.normal()
        tied = np.flatnonzero(scores == scores.max())
        chosen = tied[int(np.random.default_rng(seed).random() * tied.size)]
        expected = chosen, scores.max(), scores[1:].max(initial=-np.inf)
        assert compiled(scores, np.random.default_rng(seed)) == expected
        assert argmax(scores, np.random.default_rng(seed)) == chosen


@pytest.mark.parametrize("size", [3, 100])
@pytest.mark.parametrize("flaw", [np.nan, -np.nan])
@pytest.mark.parametrize("place", [0, 1, -1])
def test_nan_is_refused_wherever_it_stands(size, flaw, place):
    scores = np.arange(float(size))
    scores[place] = flaw
    with pytest.raises(ValueError, match="NaN"):
        compiled(scores, np.random.default_rng(0))


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("size", [3, 100])
def test_a_blocked_arm_is_passed_over_whatever_its_score(size):
    scores, free = np.full(size, np.inf), np.arange(size) > size - 3
    chosen = {best_free(scores, free, np.random.default_rng(seed)) for seed in range(20)}
    assert chosen == {size - 2, size - 1}
    assert best_free(-scores, free, np.random.default_rng(0)) == -1
