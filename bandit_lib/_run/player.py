"""`Player`: a policy stepped by hand, on rewards from outside."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from bandit_lib import blocking, combinatorial, recharging, side_observations, stochastic
from bandit_lib._engine.randomness import run_generators
from bandit_lib._parts import checks
from bandit_lib._parts.argmax import NO_ARM
from bandit_lib._parts.labels import is_pandas, numbered
from bandit_lib._run.model import Policy, Problem, checked_problem
from bandit_lib.stochastic.problem import LARGEST_SCALE


class Player:
    """Call `select`, play what it says, and give `update` the reward.

    The problem supplies the rules, such as the arms and their delays. A learner never sees its
    means, so any will do. A call that is refused changes nothing. A pickled player goes on as the
    original would, under the same version of the library.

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
        self._context, self._idle = 0, False
        self.policy.begin(self._rng)

    def select(self, context: int | None = None) -> Any:
        """The arm to play, or a list of arms in a model that plays several.

        A blocking problem needs the round's `context`: its label, or else its number. After
        `NO_ARM` or an empty list there is no reward to report, and `update` may be left out.
        """
        if self._arms:
            raise RuntimeError(f"round {self.round} awaits its reward: call update first")
        world, policy, t, rng = self._world, self.policy, self.round, self._rng
        choice: Any
        match self.problem:
            case blocking.Problem(contexts=contexts, context_labels=labels):
                (context,) = numbered("context", [context], labels)
                self._context = checks.whole("context", context, 0, contexts - 1)
                choice = int(world.choose(policy, t, self._context, rng))
            case _ if context is not None:
                raise ValueError("context is for a blocking.Problem, and this model has none")
            case combinatorial.Problem():
                world.choose(policy, t, rng)
                choice = np.flatnonzero(world.chosen).tolist()
            case recharging.Problem():
                choice = world.chosen[: world.choose(policy, t, rng)].tolist()
            case _:
                choice = int(world.checked(policy.select(t, rng)))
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
        problem, policy, world, arms = self.problem, self.policy, self._world, self._arms
        if delays is not None and not isinstance(problem, combinatorial.Problem):
            raise ValueError("delays is for a combinatorial.Problem, whose delays can be random")
        if not arms:
            if self._idle and not np.any(reward):
                return  # Nothing was played, and nothing earned.
            raise RuntimeError("no arm awaits a reward: call select first")
        match problem:
            case blocking.Problem():
                most = LARGEST_SCALE if policy.knows_means else 1
                policy.update(arms[0], self._context, _reward(reward, 0, most))
            case combinatorial.Problem():
                rewards = list(map(_reward, self._by_arm("reward", reward, arms)))
                for arm, value, delay in zip(arms, rewards, self._delays(delays), strict=True):
                    world.waits.block(arm, self.round, delay)
                    policy.update(arm, value)
            case recharging.Problem():
                rewards = list(map(_reward, self._by_arm("reward", reward, arms)))
                for arm, wait, value in zip(arms, world.chosen_waits, rewards, strict=False):
                    policy.update(arm, wait, value)
            case side_observations.GraphProblem():
                for arm, value in self._seen(reward, problem.reveals[arms[0]], 0, 1).items():
                    policy.observe(arm, value)
            case side_observations.Problem():
                seen = self._seen(
                    reward, problem.weights[arms[0]] > 0, -LARGEST_SCALE, LARGEST_SCALE
                )
                policy.update(arms[0], np.array([seen.get(j, np.nan) for j in range(problem.arms)]))
            case stochastic.Gaussian():
                policy.update(arms[0], _reward(reward, -LARGEST_SCALE, LARGEST_SCALE))
            case _:
                policy.update(arms[0], _reward(reward))
        self._arms, self.round = [], self.round + 1

    def _delays(self, delays: Any) -> list[int]:
        if delays is not None:
            return [
                checks.whole("delays", d, 1) for d in self._by_arm("delays", delays, self._arms)
            ]
        if self._world.cumulative_chances.shape[1] > 1:
            raise ValueError("delays are random in this problem, so update needs those that came")
        return self._world.shortest[self._arms].tolist()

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

    def _seen(self, rewards: Any, shown: checks.Bools, low: float, high: float) -> dict[int, float]:
        seen = np.flatnonzero(shown).tolist()
        arms = seen if _is_keyed(rewards) and len(rewards) < shown.size else list(range(shown.size))
        values = dict(zip(arms, self._by_arm("reward", rewards, arms), strict=True))
        return {arm: _reward(values[arm], low, high) for arm in seen}


def _reward(value: Any, low: float = 0, high: float = 1) -> float:
    if not ((checks.is_real(value) or isinstance(value, np.bool_)) and low <= value <= high):
        raise ValueError(f"reward must be a number from {low:g} to {high:g}, got {value!r}")
    return float(value)


def _is_keyed(values: Any) -> bool:
    return isinstance(values, Mapping) or is_pandas(values, "Series")
