"""A learner for recharging payoffs. It knows the longest wait and the horizon, but no payoff.

It is after Papadigenopoulos, Caramanis and Shakkottai (2022). Its details were not compared.
"""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine import Floats, Ints, checks
from bandit_lib.recharging.interleave import Learner
from bandit_lib.recharging.problem import Problem, checked

HALVINGS = 40


class ExploreThenCommit(Learner):
    """Sample every arm at every wait, then randomize and interleave on the estimates.

    :param horizon: the number of rounds for which it sizes its exploration.
    :param factor: multiplies the number of samples.
    """

    def __init__(self, horizon: int, factor: float = 1.0) -> None:
        self.horizon = checks.whole("horizon", horizon, 1)
        self.factor = checks.number("factor", factor, 0, 1e6)

    def samples(self, problem: Problem) -> int:
        """m, of order T^(2/3). With `factor` 1 it makes `regret_bound` least, up to rounding."""
        best = (self.horizon * _error_of_one_sample(problem) / _one_lap_each(problem)) ** (2 / 3)
        return math.ceil(self.factor * best)

    def exploration(self, problem: Problem) -> int:
        """L: how many rounds it explores."""
        return (self.samples(problem) + 1) * _one_lap_each(problem)

    def regret_bound(self, problem: Problem) -> float:
        """The most by which its expected reward at the horizon can fall short of γ·T·LP."""
        error = _error_of_one_sample(problem) / math.sqrt(self.samples(problem))
        lost_rounds = self.exploration(problem) + problem.longest_wait
        return problem.plays * (lost_rounds + 2 * self.horizon * error)

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.order = np.arange(problem.arms)
        # A group's first lap only sets its waits.
        self.laps = self.samples(problem) + 1
        self.last_explored = min(self.exploration(problem), checks.LARGEST_COUNT)
        # The group under test: its wait, its first place in `order`, and its rounds so far.
        self.wait, self.first, self.step = 1, 0, 0

    def begin(self, rng: Generator) -> None:
        for place in range(1, self.order.size):
            other = int(rng.random() * (place + 1))
            self.order[place], self.order[other] = self.order[other], self.order[place]

    def select(self, t: int, waits: Ints, chosen: Ints, rng: Generator) -> int:
        if t <= self.last_explored:
            return self.explore(chosen)
        if t == self.last_explored + 1:
            self.commit(t, chosen.size, rng)
        return self.interleave(t, waits, chosen, rng)

    def explore(self, chosen: Ints) -> int:
        """A group of kτ arms takes turns, k at a time, so that each waits exactly τ."""
        k, arms = chosen.size, self.order.size
        first = self.first + self.step % self.wait * k
        count = max(0, min(k, arms - first))
        for place in range(count):
            chosen[place] = self.order[first + place]
        self.step += 1
        if self.step == self.laps * self.wait:
            self.first, self.step = self.first + k * self.wait, 0
            if self.first >= arms:
                self.wait, self.first = self.wait + 1, 0
        return count

    def commit(self, t: int, plays: int, rng: Generator) -> None:
        """Make the estimates non-decreasing, solve their LP, and draw the schedule."""
        for arm in range(len(self.payoffs)):
            highest = 0.0
            for column in range(self.payoffs.shape[1]):
                highest = max(highest, self.totals[arm, column] / self.counts[arm, column])
                self.payoffs[arm, column] = highest
        solve_by_price(self.payoffs, plays, self.shares)
        self.randomize(t, rng)


def _one_lap_each(problem: Problem) -> int:
    """S: the rounds in which every group, at every wait, makes one lap."""
    waits = range(1, problem.longest_wait + 1)
    return sum(wait * math.ceil(problem.arms / (problem.plays * wait)) for wait in waits)


def _error_of_one_sample(problem: Problem) -> float:
    """With m samples of each payoff, the largest error has a mean of at most this over √m."""
    return math.sqrt(math.log(2 * checked(problem).arms * problem.longest_wait) / 2)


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
