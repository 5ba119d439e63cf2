"""`Player`: a policy stepped by hand, on rewards from outside."""

import math
import reprlib
import secrets
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from bandit_engine.model import Policy, Problem, checked_problem
from bandit_engine.parts import checks
from bandit_engine.parts.checks import Bools, Ints, is_pandas
from bandit_engine.parts.choice import NO_ARM
from bandit_engine.running.choosers import Chooser, chooser_for
from bandit_engine.running.randomness import run_generators

#: Each choice takes a round of plain Python.
MOST_CHOICES = 10**5
AMBIGUOUS = (
    "could be by number or by label, since the labels are numbers too. Make the Player with "
    "labels=True or labels=False."
)


class Player:
    """Call `select`, play what it says, and give `update` the reward.

    In the stochastic model, choices need not wait for rewards: `record` takes them in any order.

    The problem supplies the rules, such as the arms and their delays. A learner never sees its
    means, so any will do. A call that is refused changes nothing. A pickled player goes on as the
    original would, under the same version of the library.

    :param seed: makes the choices repeat. Without it, each new player has its own randomness.
    :param labels: True to name arms only by label, in choices too; False, only by number. By
        default choices are numbers, and you may give either.

    >>> from bandit_lib import stochastic
    >>> player = Player(stochastic.Bernoulli([0.5, 0.5]), stochastic.Greedy())
    >>> for _ in range(5):
    ...     arm = player.select()
    ...     player.update([0.2, 0.7][arm])
    >>> player.round, player.policy.pulls
    (6, array([1., 4.]))
    """

    def __init__(
        self,
        problem: Problem,
        policy: Policy,
        seed: int | None = None,
        *,
        labels: bool | None = None,
    ) -> None:
        self.problem = checked_problem(problem)
        if not problem.playable:
            raise TypeError("a Variant is only simulated: give Player the problem itself")
        if not (labels is None or isinstance(labels, bool)):
            raise ValueError(f"labels must be True, False or None, got {reprlib.repr(labels)}")
        if labels and problem.arm_labels is None:
            raise ValueError("labels needs a problem that was made from labelled input")
        #: The policy as it now stands. The one that you passed is left as it was.
        self.policy: Any = problem.started(policy)
        #: One more than the number of rounds that have ended.
        self.round = 1
        self._world: Any = problem.world()
        seed = secrets.randbits(128) if seed is None else checks.whole("seed", seed, 0, math.inf)
        self._rng = run_generators(seed, run=0)[1]
        #: By arm, the chooser's note of each choice that awaits its reward, oldest first.
        self._awaited: dict[int, deque] = {}
        self._untried = np.ones(problem.arms, dtype=bool)
        self._several = self._idle = False
        self._labels, self._numbers = labels, _numbers(problem, labels)
        self.policy.begin(self._rng)

    @property
    def pending(self) -> Ints:
        """For each arm, how many of its choices await their rewards."""
        counts = np.zeros(self.problem.arms, dtype=np.int64)
        counts[list(self._awaited)] = [len(notes) for notes in self._awaited.values()]
        return counts

    def select(self, context: int | None = None, *, available: Iterable | None = None) -> Any:
        """The arm to play, or a list of arms in a model that plays several.

        A blocking problem needs the round's `context`: its label, or else its number. After
        `NO_ARM` or an empty list there is no reward to report, and `update` may be left out.

        :param available: the arms to choose from. By default, all.
        """
        if self._awaited and (fault := self._chooser.fault("select_among", "any_order")):
            raise RuntimeError(f"round {self.round} awaits its reward: call update first. {fault}")
        allowed = None if available is None else self._allowed(available)
        self._world.set_context(context)
        if self._awaited or not (allowed is None or allowed.all()):
            return self._choose_many(1, allowed)[0]
        choice = self._world.choice(self._world.ask(self.policy, self.round, self._rng))
        self._several = isinstance(choice, list)
        arms = [arm for arm in (choice if self._several else [choice]) if arm != NO_ARM]
        self._awaited = {arm: deque([self._chooser.note(arm, self.round)]) for arm in arms}
        self._idle = not arms
        self.round += self._idle
        return list(map(self._name, choice)) if self._several else self._name(choice)

    def select_many(self, n: int, *, available: Iterable | None = None) -> list[Any]:
        """n choices, as from n calls of `select`. An arm can come up more than once."""
        n = checks.whole("n", n, 0, MOST_CHOICES)
        self._require("select_many", "select_among", "any_order")
        allowed = None if available is None else self._allowed(available)
        return self._choose_many(n, allowed)

    def update(self, reward: Any, delays: Any = None) -> None:
        """Report what the one choice that awaits a reward earned.

        :param reward: a number. Where several arms were played or seen, a dictionary or a Series
            by the arms' numbers or labels, or a list in the order of the arms played. With side
            observations, a list has an entry for every arm, and those unseen are ignored.
        :param delays: where delays are random, each played arm's, in the same form.
        """
        arms, world = list(self._awaited), self._world
        if delays is not None and not self.problem.takes_delays:
            raise ValueError("delays is for a combinatorial.Problem, whose delays can be random")
        if not arms:
            if self._idle and not np.any(reward):
                return  # Nothing was played, and nothing earned.
            raise RuntimeError("no arm awaits a reward: call select first")
        if not self._several and (count := sum(map(len, self._awaited.values()))) > 1:
            raise RuntimeError(f"{count} choices await their rewards: call record(arm, reward)")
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
        self._settle(arms, rewards, delays)

    def record(self, arm: Any, reward: Any) -> None:
        """Report an arm's reward, however late. Two lists, or two columns of a log, give many.

        It goes to the arm's oldest choice that awaits one. If there is none, it counts as a round
        that was played elsewhere.
        """
        arms, rewards = _log(arm, reward)
        arms = [self._number("arm", each) for each in arms]
        if arms == list(self._awaited) and not self._several and self.pending.sum() == 1:
            return self.update(rewards[0])
        self._require("record", "any_order")
        limits = self.problem.reward_range(self.policy)
        rewards = [_reward(each, *limits) for each in rewards]
        if self._chooser.needs_notes and any(
            count > len(self._awaited.get(number, ())) for number, count in Counter(arms).items()
        ):
            raise ValueError(
                f"arm must await its reward: {self.policy} needs its note of each choice, such as "
                "the chance of the draw, so it cannot learn from a log"
            )
        for number, value in zip(arms, rewards, strict=True):
            self._settle([number], {number: value}, None)

    def cancel(self, arm: Any) -> None:
        """Give up on the arm's oldest choice that awaits a reward, as if it had not been made."""
        self._require("cancel", "any_order")
        if (number := self._number("arm", arm)) not in self._awaited:
            raise ValueError(f"arm {arm!r} has no choice that awaits a reward")
        self._release(number)

    @property
    def _chooser(self) -> Chooser:
        return chooser_for(self.policy, self._world)

    def _require(self, what: str, *abilities: str) -> None:
        if fault := self._chooser.fault(*abilities):
            raise TypeError(f"{what} cannot be used here. {fault}")

    def _choose_many(self, n: int, available: Bools | None) -> list[Any]:
        available = np.ones(self.problem.arms, dtype=bool) if available is None else available
        untried, pending = available & self._untried, self.pending
        t, before, choices = self.round + int(pending.sum()), self._rng.bit_generator.state, []
        try:
            choose = self._chooser.batch(pending)
            for ahead in range(n):
                # The arms that have yet to pay take turns.
                waiting = untried & (pending > pending.min(where=untried, initial=t + ahead))
                allowed = available & ~waiting
                arm = int(self._world.checked(choose(t + ahead, allowed.copy(), self._rng)))
                if not allowed[arm]:
                    raise ValueError(f"policy selected arm {arm}, which is not available")
                choices.append((arm, self._chooser.note(arm, t + ahead, allowed)))
                pending[arm] += 1
        except BaseException:
            self._rng.bit_generator.state = before
            raise
        for arm, note in choices:
            self._awaited.setdefault(arm, deque()).append(note)
        return [self._name(arm) for arm, _ in choices]

    def _settle(self, arms: list[int], rewards: dict[int, float], delays: Any) -> None:
        awaited = [arm for arm in arms if arm in self._awaited]
        note = self._awaited[arms[0]][0] if awaited else None
        with self._chooser.recalling(arms[0], note):
            self._world.settle(self.policy, self.round, arms, rewards, delays)
        for arm in awaited:
            self._release(arm)
        for arm in arms:
            self._untried[arm] = False
        self.round += 1

    def _release(self, arm: int) -> None:
        self._awaited[arm].popleft()
        if not self._awaited[arm]:
            del self._awaited[arm]

    def _name(self, arm: int) -> Any:
        labels = self.problem.arm_labels
        return labels[arm] if labels and self._labels and arm != NO_ARM else arm

    def _number(self, name: str, arm: Any) -> int:
        if self._numbers is None:
            raise ValueError(f"{name} {AMBIGUOUS}")
        if not isinstance(arm, Hashable) or (key := _key(arm)) not in self._numbers:
            known = reprlib.repr([each for _, each in self._numbers])
            raise ValueError(f"{name} must be among the arms {known}, got {reprlib.repr(arm)}")
        return self._numbers[key]

    def _allowed(self, available: Any) -> Bools:
        if not np.iterable(available) or isinstance(available, str | bytes | Mapping):
            raise ValueError(f"available must be a list of arms, got {reprlib.repr(available)}")
        self._require("available", "select_among")
        allowed = np.zeros(self.problem.arms, dtype=bool)
        for arm in available:
            if allowed[number := self._number("available", arm)]:
                raise ValueError(f"available must list each arm once, but repeats {arm!r}")
            allowed[number] = True
        if not allowed.any():
            raise ValueError("available must not be empty")
        return allowed

    def _by_arm(self, name: str, values: Any, arms: list[int]) -> list[Any]:
        """The entries for `arms`, from a list in their order, or by their numbers or labels."""
        if _is_keyed(values):
            entries, labels = dict(values.items()), self.problem.arm_labels
            namings = [arms, [labels[arm] for arm in arms] if labels else arms]
            namings = namings if self._labels is None else [namings[self._labels]]
            fits = [keys for keys in namings if Counter(keys) == Counter(list(values.keys()))]
            if fits and fits[0] != fits[-1]:
                raise ValueError(f"{name} {AMBIGUOUS}")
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


def _key(arm: Any) -> tuple[bool, Any]:
    """True equals 1, but a mask must not pass for a list of arms."""
    return isinstance(arm, bool | np.bool_), arm


def _numbers(problem: Problem, labels: bool | None) -> dict[tuple, int] | None:
    """Each arm's number, by every name that it goes by. None if numbers could pass for labels."""
    by_number = {_key(arm): arm for arm in range(problem.arms)}
    by_label = {_key(label): arm for arm, label in enumerate(problem.arm_labels or ())}
    if labels is not None:
        return by_label if labels else by_number
    # Even with labels 10 and 20, a log's row for some item 1 would be credited to arm 1.
    clash = any(checks.is_real(x) and not flag and x != arm for (flag, x), arm in by_label.items())
    return None if clash else by_label | by_number


def _log(arm: Any, reward: Any) -> tuple[list, list]:
    """The arms and rewards that `record` was given, as lists of one length."""
    if any(not np.iterable(x) or isinstance(x, str | set | Mapping) for x in (arm, reward)):
        return [arm], [reward]
    if all(is_pandas(x, "Series") for x in (arm, reward)) and not arm.index.equals(reward.index):
        raise ValueError("reward must have the same index as arm")
    arms, rewards = list(arm), list(reward)
    if len(arms) != len(rewards):
        raise ValueError(f"reward must have {len(arms)} entries, as arm has, got {len(rewards)}")
    return arms, rewards
