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


class LeaderDrawsFirst(Shortcut):
    """The arm played last draws first. Most rivals then need one coin to learn that they lose."""

    policy: protocols.Thompson
    same_draws = False

    def start(self, arms: int) -> None:
        self.leader, self.rivals = 0, BetaTails(arms, self.policy.prior)

    def select(self, t: int, rng: Generator) -> int:
        last = self.leader
        a, b = self.policy.posterior(last)
        top = rng.beta(a, b)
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
            return rng.beta(self.a[arm], self.b[arm])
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
