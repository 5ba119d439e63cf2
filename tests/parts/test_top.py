import collections

import numpy as np
import pytest

from bandit_engine.parts.choice import top
from tests.helpers import assert_near


def chosen_by_top(scores, k, rng):
    chosen = np.zeros(min(k, len(scores)), dtype=np.int64)
    return chosen[: top(np.array(scores, dtype=float), k, chosen, rng)].tolist()


def test_top_agrees_with_sorting():
    rng = np.random.default_rng(0)
    for _ in range(1000):
        scores = rng.choice([-np.inf, np.inf, *rng.normal(size=6)], rng.integers(1, 20))
        k = int(rng.integers(1, 12))
        chosen = chosen_by_top(scores, k, rng)
        assert len(set(chosen)) == len(chosen)
        assert sorted(scores[chosen]) == sorted(scores[scores > -np.inf])[-k:]


def test_every_set_of_ties_is_equally_likely():
    rng = np.random.default_rng(0)
    draws = [frozenset(chosen_by_top([1, 1, 2, 0, 1, 1], 3, rng)) for _ in range(3000)]
    sets = collections.Counter(draws)
    assert len(sets) == 6
    assert_near([[draw == one for one in sets] for draw in draws], 1 / 6)


@pytest.mark.parametrize("k", [1, 2, 5])
def test_nan_is_refused(k):
    with pytest.raises(ValueError, match="NaN"):
        chosen_by_top([0.5, np.nan, 0.2], k, np.random.default_rng(0))
