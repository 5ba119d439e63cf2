"""The LP, solved inside the loop by putting a price on a play.

At a given price the arms do not interact: each takes the period that earns most after paying.
The higher the price, the fewer plays they ask for, so bisection finds where they ask for k.
"""

from bandit_lib.checks import Floats

HALVINGS = 40


def best_period(payoffs: Floats, price: float) -> int:
    """The period τ with the largest (p(τ) − price) / τ for one arm, or 0 if none is positive."""
    best, profit = 0, 0.0
    for period in range(1, payoffs.size + 1):
        offer = (payoffs[period - 1] - price) / period
        if offer > profit:
            best, profit = period, offer
    return best


def demand(payoffs: Floats, price: float) -> float:
    """The plays per round that all the arms ask for."""
    total = 0.0
    for arm in range(len(payoffs)):
        period = best_period(payoffs[arm], price)
        total += 1 / period if period else 0.0
    return total


def solve_by_price(payoffs: Floats, plays: int, shares: Floats) -> None:
    """Write an optimum of the LP into `shares`. Tied arms are treated alike."""
    low, high = 0.0, 1.0
    for _ in range(HALVINGS):
        price = (low + high) / 2
        low, high = (price, high) if demand(payoffs, price) > plays else (low, price)
    # Demand jumps across the limit between the two prices. A mixture meets it exactly.
    more, fewer = demand(payoffs, low), demand(payoffs, high)
    weight = (plays - fewer) / (more - fewer) if more > plays else 1.0
    for arm in range(len(payoffs)):
        short, long = best_period(payoffs[arm], low), best_period(payoffs[arm], high)
        for period in range(1, shares.shape[1] + 1):
            chance = weight * (period == short) + (1 - weight) * (period == long)
            shares[arm, period - 1] = chance / period
