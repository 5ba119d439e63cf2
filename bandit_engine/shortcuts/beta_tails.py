"""The shortcut for Thompson sampling: a Beta draw costs less when only a high one would matter."""

import math

import numpy as np
from numpy.random import Generator

from bandit_engine.compiling.state import State
from bandit_engine.shortcuts import protocols
from bandit_engine.shortcuts.shortcut import Shortcut

#: Where a tail starts, in standard deviations above the mean. It affects the speed alone.
TAIL_START = 2
#: Under a weaker prior, draws round to 0 or 1 and tie. The shortcut would not break ties at random.
WEAKEST_PRIOR = 0.5
#: With larger counts the density, a difference of huge logarithms, is too coarse to use.
LARGEST_COUNT = 10**5


def beta(a: float, b: float, rng: Generator) -> float:
    """The very number that `rng.beta(a, b)` gives, with fewer powers and logarithms."""
    if a >= 1 and b >= 1 and a + b > 2:
        x = gamma(a, rng)
        return x / (x + gamma(b, rng))
    while a == b == 1:
        x, y = rng.random(), rng.random()
        if 0 < x + y <= 1:
            return x / (x + y)
    return rng.beta(a, b)


def gamma(shape: float, rng: Generator) -> float:
    """By Marsaglia and Tsang's method. The first test accepts only what the others would."""
    if shape == 1:
        return rng.standard_exponential()
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x = rng.standard_normal()
        root, square = 1 + c * x, x * x
        if root > 0:
            v, u = root * root * root, rng.random()
            # The second test's right side is at least −x⁴ / (108 d min(root, 1)).
            is_sure = (1 - u - 1e-14 * d) * (108 * d) * min(root, 1.0) > square * square
            if is_sure or u < 1 - 0.0331 * square * square:
                return d * v
            if u == 0 or math.log(u) < 0.5 * x * x + d * (1 - v + math.log(v)):
                return d * v


class LeaderDrawsFirst(Shortcut):
    """The arm played last draws first. Most rivals then need one coin to learn that they lose."""

    policy: protocols.Thompson
    same_draws = False

    def start(self, arms: int) -> None:
        self.leader, self.rivals = 0, BetaTails(arms, self.policy.prior)

    def select(self, t: int, rng: Generator) -> int:
        last = self.leader
        a, b = self.policy.posterior(last)
        top = beta(a, b, rng)
        for arm in range(self.policy.pulls.size):
            if arm != last:
                draw = self.rivals.draw(arm, top, rng)
                if draw > top:
                    self.leader, top = arm, draw
        if self.leader != last:
            self.rivals.fit(last, a, b)
        return self.leader


class BetaTails(State):
    """For each arm, an exponential curve that lies over the upper tail of its Beta density.

    The density is log-concave, so the tangent to its logarithm at the cutoff is such a curve.
    """

    def __init__(self, arms: int, prior: tuple[float, float]) -> None:
        self.a, self.b = np.full(arms, prior[0], float), np.full(arms, prior[1], float)
        self.cutoffs = np.full(arms, np.inf)
        self.rates, self.areas = np.zeros(arms), np.zeros(arms)

    def fit(self, arm: int, a: float, b: float) -> None:
        """Give the arm the law Beta(a, b). It is log-concave only if a and b are at least 1."""
        cutoff = (a + TAIL_START * math.sqrt(a * b / (a + b + 1))) / (a + b)
        has_tail = min(a, b) >= 1 and cutoff < 1 and a + b < LARGEST_COUNT
        self.a[arm], self.b[arm], self.areas[arm] = a, b, np.nan
        self.cutoffs[arm] = cutoff if has_tail else np.inf

    def measure(self, arm: int) -> None:
        """Find the curve. Among close arms, most are played again before it is needed."""
        a, b, cutoff = self.a[arm], self.b[arm], self.cutoffs[arm]
        rate = (b - 1) / (1 - cutoff) - (a - 1) / cutoff
        scale = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
        density = math.exp(scale + (a - 1) * math.log(cutoff) + (b - 1) * math.log1p(-cutoff))
        if density < rate:
            self.rates[arm], self.areas[arm] = rate, density / rate
        else:
            self.cutoffs[arm] = np.inf

    def draw(self, arm: int, to_beat: float, rng: Generator) -> float:
        """A draw from the arm's law, except that one under `to_beat` may come back as 0."""
        if to_beat > self.cutoffs[arm] and math.isnan(self.areas[arm]):
            self.measure(arm)
        if to_beat <= self.cutoffs[arm]:
            return beta(self.a[arm], self.b[arm], rng)
        return self.in_tail(arm, rng) if rng.random() < self.areas[arm] else 0.0

    def in_tail(self, arm: int, rng: Generator) -> float:
        """Pick a point under the curve, and keep it if it is under the density too. Called with a
        chance equal to the curve's area, it gives each x past the cutoff as often as it should.
        """
        a, b, cutoff = self.a[arm], self.b[arm], self.cutoffs[arm]
        fall = rng.standard_exponential()
        x = cutoff + fall / self.rates[arm]
        if x < 1:
            ratio = (a - 1) * math.log(x / cutoff) + (b - 1) * math.log((1 - x) / (1 - cutoff))
            if rng.random() < math.exp(ratio + fall):
                return x
        return 0.0
