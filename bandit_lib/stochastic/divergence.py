"""The Kullback–Leibler divergence between two coins, and its inverse."""

import math

from bandit_engine import elementwise, jitable

BELOW_ONE = math.nextafter(1, 0)


@elementwise
@jitable
def kl(p: float, q: float) -> float:
    """p ln(p / q) + (1 − p) ln((1 − p) / (1 − q)), for p and q in [0, 1]. They may be arrays.

    >>> print(f"{kl(0.5, 0.75):.4f}", kl(1, 1), kl(0.5, 1))
    0.1438 0.0 inf
    """
    if not (0 <= p <= 1 and 0 <= q <= 1):
        raise ValueError("p and q must lie between 0 and 1")
    return _term(p, q, p - q) + _term(1 - p, 1 - q, q - p)


@jitable
def _term(p: float, q: float, difference: float) -> float:
    """p ln(p / q). For close p and q the two terms of kl nearly cancel, so each must be sharp."""
    if p == 0 or q == 0:
        return 0.0 if p == 0 else math.inf
    return p * (math.log1p(difference / q) if 2 * p > q else math.log(p / q))


@elementwise
@jitable
def kl_index(mean: float, budget: float) -> float:
    """The largest q with kl(mean, q) ≤ budget. It is 1 only if the mean is. Arrays will do.

    >>> print(f"{kl_index(0.5, kl(0.5, 0.75)):.6f} {kl_index(0, math.log(4)):.6f}", kl_index(1, 2))
    0.750000 0.750000 1.0
    """
    if not 0 <= mean <= 1:
        raise ValueError("mean must lie between 0 and 1")
    if not budget >= 0:
        raise ValueError("budget must be at least 0")
    if mean == 1:
        return 1.0
    # Start above the root. The three bounds are sharp for q near 1/2, near 0 and near 1.
    exponent = (_term(mean, 1.0, mean - 1) - budget) / (1 - mean)
    q = mean + min(
        math.sqrt(budget / 2),
        budget + math.sqrt(budget * (budget + 2 * mean)),
        -(1 - mean) * math.expm1(exponent),
    )
    q = min(q, BELOW_ONE)
    # kl is convex in q, so Newton's steps descend to the root, doubling the correct digits.
    while q > mean:
        step = (kl(mean, q) - budget) * (q / (q - mean)) * (1 - q)
        if step <= 0 or q - step == q:
            break
        q -= step
        if step < 1e-8 * min(q - mean, 1 - q):
            break
    return max(q, mean)
