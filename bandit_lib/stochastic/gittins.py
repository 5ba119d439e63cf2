"""Discounted bandits with Beta priors: the index of Gittins and Jones (1974), and the optimum."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bandit_engine import checks, compiled_function
from bandit_lib._parts.labels import Axis, align

#: The work grows like 1 / (1 − discount)².
LARGEST_DISCOUNT = 0.999
TOLERANCE = 1e-6
#: `two_arm_value` visits about rounds⁴ / 24 states.
MOST_ROUNDS = 300


def gittins_index(a: float, b: float, discount: float) -> float:
    """The sure payoff a round at which retiring from a Beta(a, b) arm and playing on are as good.

    It is right to within 10⁻⁶. The discount is at most 0.999.

    >>> print(f"{gittins_index(1, 1, 0.9):.4f}")
    0.7029
    """
    a, b = checks.number("a", a, 0), checks.number("b", b, 0)
    discount = checks.number("discount", discount, 0, 1)
    if discount > LARGEST_DISCOUNT:
        raise ValueError(f"discount must be at most {LARGEST_DISCOUNT}, got {discount}")
    # All the rounds past this depth are together worth less than the tolerance.
    depth = math.ceil(math.log(TOLERANCE * (1 - discount), discount))
    index, last = a / (a + b), -math.inf
    while index - last > TOLERANCE * (1 - discount):
        reward, time = _play_on(a, b, discount, index, depth)
        index, last = reward / time, index
    return index


@compiled_function
def _play_on(a: float, b: float, discount: float, wage: float, depth: int) -> tuple[float, float]:
    """Discounted reward and time on the arm, if we play once and then retire on `wage` at best."""
    # Entry s of each array is for s successes in n plays.
    reward, time = np.zeros(depth + 2), np.zeros(depth + 2)
    for n in range(depth, -1, -1):
        for s in range(n + 1):
            p = (a + s) / (a + b + n)
            reward[s] = p + discount * (p * reward[s + 1] + (1 - p) * reward[s])
            time[s] = 1 + discount * (p * time[s + 1] + (1 - p) * time[s])
            if n > 0 and reward[s] < wage * time[s]:
                reward[s] = time[s] = 0
    return reward[0], time[0]


def two_arm_value(
    priors: ArrayLike,
    discount: float,
    rounds: int,
    score: Callable[[float, float], float] | None = None,
) -> float:
    """The expected discounted reward of up to 300 rounds on two arms with priors [arm, (a, b)].

    Each round plays the arm with the higher `score(a, b)`. With no score, it plays whichever is
    best, found by dynamic programming over both arms' posteriors together.

    >>> print(f"{two_arm_value([[1, 1], [1, 1]], 0.5, rounds=2):.4f}")  # 1/2 + 0.5 × 7/12
    0.7917
    """
    counts = Axis.of("columns", ("a", "b"), 2, "Beta(a, b)")
    priors = align("priors", priors, Axis("arms"), counts)
    priors = checks.array("priors", priors, (2, 2))
    checks.require("priors", priors, priors > 0, "must be positive")
    discount = checks.number("discount", discount, 0, 1)
    rounds = checks.whole("rounds", rounds, 1, MOST_ROUNDS)

    def tabulate(function: Callable[[float, float], float]) -> list[list[np.ndarray]]:
        """[arm][plays][successes]"""
        return [
            [np.array([function(a + s, b + (n - s)) for s in range(n + 1)]) for n in range(rounds)]
            for a, b in priors.tolist()
        ]

    means, scores = tabulate(lambda a, b: a / (a + b)), tabulate(score) if score else []
    # values[n][s, z]: the first arm has s successes in n plays, and the second has z in the rest.
    values = [np.zeros((n + 1, rounds - n + 1)) for n in range(rounds + 1)]
    for played in reversed(range(rounds)):
        for n in range(played + 1):
            p, q = means[0][n][:, None], means[1][played - n]
            first = p + discount * (p * values[n + 1][1:] + (1 - p) * values[n + 1][:-1])
            second = q + discount * (q * values[n][:, 1:] + (1 - q) * values[n][:, :-1])
            lead = scores[0][n][:, None] - scores[1][played - n] if score else first - second
            values[n] = second + np.heaviside(lead, 0.5) * (first - second)
    return float(values[0][0, 0])
