"""How far a policy can leap: by a monotone index, or under Gaussian side observations."""

import math

import numpy as np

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
#: A Gaussian walk strays this many final standard deviations with probability under 3e-15.
DEVIATIONS = 8.0
#: A leap that fails costs more than a round, so after one the policy steps for a while.
ROUNDS_BETWEEN_TRIES = 32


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


class GaussianLeaps(Shortcut):
    """Leaps for as long as the choice survives each estimate's drift and its widest wandering.

    A Gaussian estimate has no worst case.
    """

    policy: protocols.Estimating

    def start(self, arms: int) -> None:
        #: How far each estimate can move during the leap that is being tried.
        self.slack, self.stride = np.zeros(arms), 1

    def leap(self, t: int, arm: int, means: Floats) -> int:
        if not self.may_leap(t) or (self.stride == 1 and t % ROUNDS_BETWEEN_TRIES):
            return 1
        policy, rounds = self.policy, min(2 * self.stride, t)
        while rounds > 1:
            for j in range(means.size):
                gained = rounds * policy.weights[arm, j]
                drift = gained * abs(means[j] - policy.estimates[j])
                self.slack[j] = (drift + DEVIATIONS * math.sqrt(gained)) / policy.information[j]
            if self.keeps_playing(arm, t, rounds):
                break
            rounds //= 2
        self.stride = rounds
        return rounds

    def may_leap(self, t: int) -> bool:
        return t > self.slack.size

    def keeps_playing(self, arm: int, t: int, rounds: int) -> bool:
        raise NotImplementedError


class IndexLeaps(GaussianLeaps):
    """For UCB: the arm's lowest index must stay above the others' highest."""

    policy: protocols.GaussianUCB

    def keeps_playing(self, arm: int, t: int, rounds: int) -> bool:
        policy, log_end = self.policy, math.log(t + rounds)
        information = policy.information[arm] + rounds * policy.weights[arm, arm]
        lowest = policy.index(policy.estimates[arm] - self.slack[arm], information, math.log(t))
        for j in range(self.slack.size):
            high = policy.estimates[j] + self.slack[j]
            if j != arm and policy.index(high, policy.information[j], log_end) >= lowest:
                return False
        return True


class EvidenceLeaps(GaussianLeaps):
    """For LP exploration: the evidence must go on sufficing for it to exploit."""

    policy: protocols.LPExploration

    def start(self, arms: int) -> None:
        super().start(arms)
        self.exploit = self.policy.diagnostic_names.index("exploit")
        #: The estimates at their worst for the arm being played, measured from its own.
        self.worst = np.zeros(arms)

    def may_leap(self, t: int) -> bool:
        return self.policy.branch == self.exploit

    def keeps_playing(self, arm: int, t: int, rounds: int) -> bool:
        estimates, slack = self.policy.estimates, self.slack
        for j in range(slack.size):
            self.worst[j] = -(estimates[arm] - estimates[j] - slack[arm] - slack[j])
        self.worst[arm] = 0.0
        return self.policy.evidence(arm, self.worst) >= self.policy.factor * math.log(t + rounds)
