"""Leaps under Gaussian side observations, where no estimate has a worst case."""

import math

import numpy as np

from bandit_engine.parts.checks import Floats
from bandit_engine.shortcuts import protocols
from bandit_engine.shortcuts.shortcut import Shortcut

#: A Gaussian walk strays this many final standard deviations with probability under 3e-15.
DEVIATIONS = 8.0
#: A leap that fails costs more than a round, so after one the policy steps for a while.
ROUNDS_BETWEEN_TRIES = 32


class GaussianLeaps(Shortcut):
    """Leaps for as long as the choice survives each estimate's drift and its widest wandering."""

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
