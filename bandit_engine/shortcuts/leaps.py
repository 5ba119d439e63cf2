"""How far the leader of a monotone index can leap, for rewards in [0, 1]."""

import math

from bandit_engine.parts.checks import Floats
from bandit_engine.parts.choice import runner_up
from bandit_engine.shortcuts import protocols
from bandit_engine.shortcuts.shortcut import Shortcut

#: With fewer pulls, leaps are too short to repay the work of measuring them.
PULLS_BEFORE_LEAPING = 10_000
#: A leader with so many, whose rival has needed the number above, has too small a lead for zeros.
PULLS_BEFORE_LIKELY_LEAPS = 2_000_000
#: By Hoeffding's maximal inequality, the chance that a sum of up to h rewards ever lags its mean
#: by this many √h is under e⁻⁵⁰.
LAG = 5.0
SHORTEST_LIKELY_LEAP = 256


class Leaping(Shortcut):
    """Draws a stretch of the leader's rounds at once. The leader is the arm just chosen.

    A *sure* leap lasts as long as a string of zeros could not unseat the leader. Against a close
    rival that is not long, and a *likely* leap lasts as long as Hoeffding's inequality allows.
    """

    policy: protocols.IndexPolicy

    def start(self, arms: int) -> None:
        self.likely_rounds = SHORTEST_LIKELY_LEAP

    def leap(self, t: int, arm: int, means: Floats) -> int:
        pulls = self.policy.pulls
        if pulls[arm] < PULLS_BEFORE_LEAPING:
            return 1
        rounds = self.sure_rounds(t, arm, means)
        if not self.bounded or pulls[arm] < PULLS_BEFORE_LIKELY_LEAPS:
            return rounds
        if runner_up(pulls, arm) < PULLS_BEFORE_LEAPING:
            return rounds
        # Try twice the last likely leap, and shorten it until it holds.
        likely = min(2 * self.likely_rounds, t, self.horizon - t + 1)
        while likely > max(rounds, SHORTEST_LIKELY_LEAP) and not self.holds(t, arm, means, likely):
            likely //= 4
        self.likely_rounds = max(likely, SHORTEST_LIKELY_LEAP)
        return max(rounds, likely if likely > SHORTEST_LIKELY_LEAP else 1)

    def sure_rounds(self, t: int, arm: int, means: Floats) -> int:
        raise NotImplementedError

    def holds(self, t: int, arm: int, means: Floats, rounds: int) -> bool:
        """Whether the leader's lowest index in so many rounds is above every rival's highest."""
        policy = self.policy
        average, pulls = policy.averages[arm], policy.pulls[arm]
        fall = (rounds * max(average - means[arm], 0.0) + LAG * math.sqrt(rounds)) / pulls
        lowest = policy.index(max(average - fall, 0.0), pulls + (rounds - 1), math.log(t - 1))
        log_end = math.log(t + rounds)
        for rival in range(means.size):
            if rival != arm and not policy.index_of(rival, log_end) < lowest:
                return False
        return True
