"""How a `Player` has the stochastic policies choose among some arms, or ahead of the rewards."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_engine import Bools, Floats, Ints, argmax, draw, is_library
from bandit_engine.running.choosers import BY_SELECT, Choose, Chooser
from bandit_lib.stochastic.exp3 import Exp3
from bandit_lib.stochastic.imed import IMED
from bandit_lib.stochastic.likelihoods import GaussianLikelihood
from bandit_lib.stochastic.thompson import Thompson
from bandit_lib.stochastic.ucb import Greedy, IndexPolicy


class BuiltIn(Chooser):
    def has(self, ability: str) -> bool:
        return True


class ByIndex(BuiltIn):
    """A copy of the policy chooses, as if each awaited reward had come and been typical.

    So an arm's bonus shrinks as it is handed out, and the next arm has its turn.
    """

    def scores(self, policy: Any, t: int, rng: Generator) -> Floats:
        return policy.indices(t)

    def needs_guess(self) -> Bools:
        """The arms whose awaited rewards are guessed."""
        return np.ones(self.policy.pulls.size, dtype=bool)

    def batch(self, pending: Ints) -> Choose:
        policy, needed, guesses = self.policy, self.needs_guess(), _typical(self.policy)
        counted = np.zeros_like(pending)

        def choose(t: int, available: Bools, rng: Generator) -> int:
            nonlocal policy
            for arm in np.flatnonzero(needed & (pending > counted)).tolist():
                policy = copy.deepcopy(policy) if policy is self.policy else policy
                _feed(policy, arm, guesses[arm], int(pending[arm] - counted[arm]))
                counted[arm] = pending[arm]
            if policy.declares("select_among"):
                return policy.select_among(t, available, rng)
            if available.all():
                return policy.select(t, rng)
            arms = np.flatnonzero(available)
            return arms[argmax(np.asarray(self.scores(policy, t, rng))[arms], rng)]

        return choose


class ByAverage(ByIndex):
    """Only an untried arm needs a guess, without which its infinite score would win every time."""

    def scores(self, policy: Any, t: int, rng: Generator) -> Floats:
        return policy.averages

    def needs_guess(self) -> Bools:
        return self.policy.pulls == 0


class ByDraw(ByIndex):
    """Fresh draws spread the choices, so only an arm with no posterior yet needs a guess."""

    def scores(self, policy: Any, t: int, rng: Generator) -> Floats:
        policy.select(t, rng)
        return policy.draws

    def needs_guess(self) -> Bools:
        return (self.policy.pulls == 0) & isinstance(self.policy.likelihood, GaussianLikelihood)


class ByChance(BuiltIn):
    """Exp3 draws by the available arms' weights, and divides a loss by the chance of its draw.

    An absent arm is charged the round's loss. Charged nothing, it would return as the favourite.
    """

    def batch(self, pending: Ints) -> Choose:
        weights = self.policy.weights

        def choose(t: int, available: Bools, rng: Generator) -> int:
            if self.policy.declares("select_among"):
                return self.policy.select_among(t, available, rng)
            arms = np.flatnonzero(available)
            shares = np.exp(-weights.rate * (weights.losses[arms] - weights.losses[arms].min()))
            weights.chances[:] = 0
            weights.chances[arms] = shares / shares.sum()
            return arms[draw(weights.chances[arms[:-1]].cumsum(), rng)]

        return choose

    def note(self, arm: int, t: int, available: Bools | None = None) -> tuple[float, Any]:
        return super().note(arm, t), [] if available is None else np.flatnonzero(~available)

    @contextmanager
    def recalling(self, arm: int, note: tuple[float, Any]) -> Iterator[None]:
        (chance, absent), losses = note, self.policy.weights.losses
        before = losses[arm]
        with super().recalling(arm, chance):
            yield
        # The arm played was charged the round's loss divided by its chance.
        losses[absent] += (losses[arm] - before) * chance


def _typical(policy: Any) -> Floats:
    """Each arm's average. An arm that is untried, or has never failed, first gets one reward of
    the average over all arms: no number of ones would lower a KL index of 1.
    """
    pooled = policy.totals.sum() / policy.pulls.sum() if policy.pulls.any() else 0.5
    extra = policy.totals == policy.pulls
    return (policy.totals + extra * pooled) / np.where(extra, policy.pulls + 1, policy.pulls)


def _feed(policy: Any, arm: int, reward: float, times: int) -> None:
    if is_library(type(policy).update) and is_library(type(policy).update_many):
        policy.update_many(arm, reward * times, times)
    else:  # A reader's update may keep more than the total.
        for _ in range(times):
            policy.update(arm, reward)


BY_SELECT |= {
    IndexPolicy.select: ByIndex,
    IMED.select: ByIndex,
    Greedy.select: ByAverage,
    Thompson.select: ByDraw,
    Exp3.select: ByChance,
}
