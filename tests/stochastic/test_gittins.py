import functools

import numpy as np
import pytest

from bandit_lib.stochastic import gittins_index, two_arm_value


@pytest.mark.parametrize(
    ("a", "b", "discount", "index"),
    [(1, 1, 0.9, 0.7029), (2, 1, 0.9, 0.8001), (1, 2, 0.9, 0.5001), (1, 1, 0.99, 0.8699)],
)
def test_the_reference_indices(a, b, discount, index):
    assert gittins_index(a, b, discount) == pytest.approx(index, abs=5e-5)


@pytest.mark.parametrize(("a", "b", "discount"), [(1, 1, 0.5), (0.5, 3.5, 0.8), (9, 2, 0.7)])
def test_retiring_and_playing_on_tie_at_the_index(a, b, discount):
    wage = gittins_index(a, b, discount)
    retire = wage / (1 - discount)

    @functools.cache
    def play_on(s, f):
        if s + f == 90:
            return retire
        p = (a + s) / (a + b + s + f)
        up, down = max(retire, play_on(s + 1, f)), max(retire, play_on(s, f + 1))
        return p + discount * (p * up + (1 - p) * down)

    assert play_on(0, 0) == pytest.approx(retire, abs=1e-6)


def test_the_index_is_the_mean_with_no_future_or_nothing_to_learn():
    assert gittins_index(1, 3, 1e-9) == pytest.approx(0.25)
    assert gittins_index(1e9, 3e9, 0.9) == pytest.approx(0.25)


def test_two_rounds_by_hand():
    # The second arm has mean 0.55 and nothing to learn. Trying the first earns 1/2, and then
    # 2/3 after a success or 0.55 after a failure.
    priors = [[1, 1], [55e9, 45e9]]
    assert two_arm_value(priors, 0.9, 2) == pytest.approx(0.5 + 0.9 * (2 / 3 + 0.55) / 2)
    assert two_arm_value(priors, 0.9, 2, lambda a, b: a / (a + b)) == pytest.approx(0.55 * 1.9)
    assert two_arm_value(priors, 0.9, 2, lambda a, b: 0) == pytest.approx(0.525 * 1.9)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: gittins_index(0, 1, 0.9), "a"),
        (lambda: gittins_index(1, np.inf, 0.9), "b"),
        (lambda: gittins_index(1, 1, 1), "discount"),
        (lambda: gittins_index(1, 1, 0.9999), "discount"),
        (lambda: two_arm_value([[1, 1], [1, 0]], 0.9, 5), "priors"),
        (lambda: two_arm_value([[1, 1], [1, 1]], 0.9, 301), "rounds"),
    ],
)
def test_bad_input_is_refused(call, name):
    with pytest.raises(ValueError, match=f"^{name} "):
        call()
