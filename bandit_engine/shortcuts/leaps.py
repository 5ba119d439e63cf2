"""How far the leader of a monotone index can leap, for rewards in [0, 1]."""

import math
from typing import Any

from bandit_engine.parts.checks import LARGEST_SCALE, Floats
from bandit_engine.parts.choice import runner_up
from bandit_engine.shortcuts.shortcut import Shortcut

#: With fewer pulls, leaps are too short to repay the work of measuring them.
PULLS_BEFORE_LEAPING = 10_000
#: With so many, and a rival that has needed the number above, a lead is tiny beside the pulls.
PULLS_BEFORE_BOLDNESS = 2_000_000
#: By Hoeffding's maximal inequality, the chance that a sum of up to h rewards ever lags its mean
#: by this many √h is under e⁻⁵⁰.
LAG = 5.0
SHORTEST_BOLD_LEAP = 256


class Leaping(Shortcut):
    """Leaps as far as zeros could not unseat the leader. Against a close rival that is not far,
    and it leaps as far as all but unheard-of bad luck could not.
    """

    def __init__(self, policy: Any, problem: Any, horizon: int) -> None:
        super().__init__(policy, problem, horizon)
        self.horizon, self.bold_stride = horizon, SHORTEST_BOLD_LEAP
        #: If so, the policy sees its rewards scaled to [0, 1].
        self.bounded = problem.reward_range(policy) != (-LARGEST_SCALE, LARGEST_SCALE)

    def leap(self, t: int, arm: int, means: Floats) -> int:
        pulls = self.policy.pulls
        if pulls[arm] < PULLS_BEFORE_LEAPING:
            return 1
        rounds = self.sure_rounds(t, arm, means)
        is_bold = self.bounded and pulls[arm] >= PULLS_BEFORE_BOLDNESS
        if is_bold and runner_up(pulls, arm) >= PULLS_BEFORE_LEAPING:
            stride = min(2 * self.bold_stride, t, self.horizon - t + 1)
            while stride > max(rounds, SHORTEST_BOLD_LEAP) and not self.holds(
                t, arm, means, stride
            ):
                stride //= 4
            self.bold_stride = max(stride, SHORTEST_BOLD_LEAP)
            rounds = max(rounds, stride if stride > SHORTEST_BOLD_LEAP else 1)
        return rounds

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
