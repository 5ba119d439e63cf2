"""`Player`: a policy stepped by hand, on rewards from outside."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from bandit_lib._engine.randomness import run_generators
from bandit_lib._parts import checks
from bandit_lib._parts.argmax import NO_ARM
from bandit_lib._parts.labels import is_pandas
from bandit_lib._run.model import Policy, Problem, checked_problem


class Player:
    """Call `select`, play what it says, and give `update` the reward.

    The problem supplies the rules, such as the arms and their delays. A learner never sees its
    means, so any will do. A call that is refused changes nothing. A pickled player goes on as the
    original would, under the same version of the library.

    >>> from bandit_lib import stochastic
    >>> player = Player(stochastic.Bernoulli([0.5, 0.5]), stochastic.Greedy())
    >>> for _ in range(5):
    ...     arm = player.select()
    ...     player.update([0.2, 0.7][arm])
    >>> player.round, player.policy.pulls
    (6, array([1., 4.]))
    """

    def __init__(self, problem: Problem, policy: Policy, seed: int = 0) -> None:
        self.problem = checked_problem(problem)
        #: The policy as it now stands. The one that you passed is left as it was.
        self.policy: Any = problem.started(policy)
        #: The round that is being played.
        self.round = 1
        self._world: Any = problem.world()
        self._rng = run_generators(checks.whole("seed", seed, 0, math.inf), run=0)[1]
        self._arms: list[int] = []
        self._several = self._idle = False
        self.policy.begin(self._rng)

    def select(self, context: int | None = None) -> Any:
        """The arm to play, or a list of arms in a model that plays several.

        A blocking problem needs the round's `context`: its label, or else its number. After
        `NO_ARM` or an empty list there is no reward to report, and `update` may be left out.
        """
        if self._arms:
            raise RuntimeError(f"round {self.round} awaits its reward: call update first")
        self._world.set_context(context)
        choice = self._world.choice(self._world.ask(self.policy, self.round, self._rng))
        self._several = isinstance(choice, list)
        self._arms = [arm for arm in np.atleast_1d(choice).tolist() if arm != NO_ARM]
        self._idle = not self._arms
        self.round += self._idle
        return choice

    def update(self, reward: Any, delays: Any = None) -> None:
        """Report what the last choice earned.

        :param reward: a number. Where several arms were played or seen, a dictionary or a Series
            by the arms' numbers or labels, or a list in the order of the arms played. With side
            observations, a list has an entry for every arm, and those unseen are ignored.
        :param delays: where delays are random, each played arm's, in the same form.
        """
        arms, world = self._arms, self._world
        if delays is not None and not self.problem.takes_delays:
            raise ValueError("delays is for a combinatorial.Problem, whose delays can be random")
        if not arms:
            if self._idle and not np.any(reward):
                return  # Nothing was played, and nothing earned.
            raise RuntimeError("no arm awaits a reward: call select first")
        seen = listed = [other for arm in arms for other in world.seen(arm)]
        if world.by_arm and not self._several:
            some = _is_keyed(reward) and len(reward) < self.problem.arms
            listed = seen if some else list(range(self.problem.arms))
        values = self._by_arm("reward", reward, listed) if world.by_arm else [reward]
        given, limits = (
            dict(zip(listed, values, strict=True)),
            self.problem.reward_range(self.policy),
        )
        rewards = {arm: _reward(given[arm], *limits) for arm in seen}
        if delays is not None:
            delays = [checks.whole("delays", d, 1) for d in self._by_arm("delays", delays, arms)]
        world.settle(self.policy, self.round, arms, rewards, delays)
        self._arms, self.round = [], self.round + 1

    def _by_arm(self, name: str, values: Any, arms: list[int]) -> list[Any]:
        """The entries for `arms`, from a list in their order, or by their numbers or labels."""
        if _is_keyed(values):
            entries, labels = dict(values.items()), self.problem.arm_labels
            readings = [arms, [labels[arm] for arm in arms] if labels else arms]
            fits = [keys for keys in readings if Counter(keys) == Counter(list(values.keys()))]
            if fits and fits[0] != fits[-1] and not isinstance(values, Mapping):
                raise ValueError(f"{name} could be by the arms' numbers or labels: pass a list")
            if fits:
                return [entries[key] for key in fits[0]]
        elif len(listed := list(values) if np.iterable(values) else [values]) == len(arms):
            return listed
        raise ValueError(f"{name} must have one entry for each of the arms {arms}, got {values!r}")


def _reward(value: Any, low: float, high: float) -> float:
    if not ((checks.is_real(value) or isinstance(value, np.bool_)) and low <= value <= high):
        raise ValueError(f"reward must be a number from {low:g} to {high:g}, got {value!r}")
    return float(value)


def _is_keyed(values: Any) -> bool:
    return isinstance(values, Mapping) or is_pandas(values, "Series")
