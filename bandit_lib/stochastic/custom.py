"""A model of the reader's own: any law of rewards, means that move, and feedback that is late."""

import copy
import math
import warnings
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

import bandit_engine as engine
from bandit_engine import (
    CompileError,
    Ints,
    State,
    checks,
    digest_of,
    is_library,
    require_signature,
)
from bandit_lib._parts.labels import Axis, align, carried
from bandit_lib._parts.samples import checked_bounds
from bandit_lib.stochastic import problem as stationary
from bandit_lib.stochastic.declared_means import Probe, fault_in_draws
from bandit_lib.stochastic.problem import Policy
from bandit_lib.stochastic.ucb import Greedy

#: Each run starts from a fresh copy of the rewards' queue, which is this long.
LONGEST_DELAY = 10**6
#: They are proved for one law of rewards, so a subclass does not inherit them.
PROMISES = ("total", "divergence")
HOOKS = ("draw", "mean", "delay", *PROMISES)
EMPTY = -1
#: The fewest draws by which `simulate` checks a model: compiled, plain, and from each arm.
COMPILED_DRAWS, PLAIN_DRAWS, DRAWS_AN_ARM = 10**6, 10**4, 1000
#: Minutes of work for `check_problem`. More is surely a slip.
MOST_DRAWS = 10**10


class Problem(engine.Problem, State):
    """The base class for a model of your own. Define `draw`, and any stochastic policy can play.

    `draw`, `mean`, `delay` and `total` are compiled. They may read the numbers and arrays that
    `__init__` keeps on `self`, but not change them. A learner sees none of those.

    :param means: a mean for each arm. If you define `mean`, it may be a row for each arm.
    :param bounds: the least and the most that a reward can be. Policies see it scaled to [0, 1],
        and regret is in your units. With None, rewards are not scaled, and only `Greedy` or a
        policy of your own with `any_rewards = True` can play.
    :param longest_delay: the most rounds for which a reward can be late, up to 10⁶.

    >>> class BetaRewards(Problem):
    ...     def draw(self, arm, t, rng):
    ...         return rng.beta(4 * self.means[arm], 4 * (1 - self.means[arm]))
    >>> BetaRewards([0.75, 0.5], longest_delay=10).benchmark
    'the best arm'
    """

    policy_type, _hooks = Policy, HOOKS

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in PROMISES:
            if name not in vars(cls):
                setattr(cls, name, getattr(Problem, name))

    def __init__(
        self, means: ArrayLike, *, bounds: ArrayLike | None = (0, 1), longest_delay: int = 0
    ) -> None:
        self.bounds = None if bounds is None else checked_bounds(bounds)
        arms = Axis("arms")
        axes = (arms, Axis("columns")) if checks.is_pandas(means, "DataFrame") else (arms,)
        means = checks.reals("means", align("means", means, *axes))
        shape = ("arms", "columns") if means.ndim > 1 and self._defines("mean") else ("arms",)
        self.means = checks.array("means", means, shape, *self._limits)
        self.arms, self.arm_labels = len(self.means), arms.labels
        self.longest_delay = checks.whole("longest_delay", longest_delay, 0, LONGEST_DELAY)
        self._check()

    def draw(self, arm: int, t: int, rng: Generator) -> float:
        """One reward of `arm` in round t. Its expectation must be `mean(arm, t)`."""
        raise NotImplementedError

    def mean(self, arm: int, t: int) -> float:
        """The arm's mean in round t. Define it, and regret is against each round's best arm."""
        return self.means[arm]

    def delay(self, arm: int, t: int, reward: float, rng: Generator) -> int:
        """The policy gets this reward after round t + delay. By default it is `longest_delay`."""
        return self.longest_delay

    def total(self, arm: int, rounds: int, rng: Generator) -> float:
        """The sum of that many rewards, in one draw. Define it, and `simulate` can leap.

        It is for fixed means, bounds of (0, 1) and no delay. A subclass does not inherit it.
        """
        return math.nan

    def divergence(self, mean: float, other: float) -> float:
        """The Kullback–Leibler divergence of rewards with one mean from those with another.

        Define it, and `lai_robbins` applies to fixed means. A subclass does not inherit it.
        """
        raise TypeError(
            f"problem {type(self).__name__} must define divergence(self, mean, other) for this"
        )

    def arm_divergence(self, arm: int, other: float) -> float:
        """As `divergence`, from one arm's mean."""
        return self.divergence(self.means[arm], other)

    @property
    def benchmark(self) -> str:  # type: ignore[override]
        """What regret is measured against."""
        return "the best arm of each round" if self._defines("mean") else "the best arm"

    @property
    def _limits(self) -> tuple[float, float]:
        return self.bounds or (-checks.LARGEST_SCALE, checks.LARGEST_SCALE)

    def _defines(self, hook: str) -> bool:
        return getattr(type(self), hook) is not getattr(Problem, hook)

    def _check(self) -> None:
        fault = f"problem {type(self).__name__}"
        if "longest_delay" not in vars(self) or "bounds" not in vars(self):
            raise TypeError(f"{fault} must call super().__init__(means) in its own __init__")
        for hook in HOOKS:
            if hook in vars(self):
                raise TypeError(f"{fault} sets self.{hook}, which hides the method of that name")
            require_signature(fault, self, getattr(Problem, hook))
        if not self._defines("draw"):
            raise TypeError(f"{fault} must define draw(self, arm, t, rng)")
        if self._defines("total") and (
            self._defines("mean") or self.longest_delay or self.bounds != (0, 1)
        ):
            raise TypeError(
                f"{fault} defines total, but a leap needs fixed means, bounds of (0, 1) and no "
                "delay. Delete total, or use a subclass, which does not inherit it."
            )

    def _check_draws(self, horizon: int, runs: int, compiled: bool) -> None:
        draws = max(COMPILED_DRAWS if compiled else PLAIN_DRAWS, runs * horizon // 10) // self.arms
        draws = min(max(draws, DRAWS_AN_ARM), COMPILED_DRAWS)
        if fault := fault_in_draws(Law(self), horizon, draws, compiled):
            raise ValueError(
                f"problem {type(self).__name__} {fault}. Regret is computed from the declared "
                "means, so they must be those of what draw returns. Clipping moves a mean."
            )

    def _takes_shortcut(self, same_draws: bool) -> bool:
        # A shortcut with other draws could not be compared with plain Python's opening rounds.
        return same_draws and self._defines("total")

    def reward_range(self, policy: engine.Policy) -> tuple[float, float]:
        return self._limits

    def admit(self, policy: engine.Policy) -> None:
        self._check()
        super().admit(policy)
        # The library's other such policies take rewards without bounds to be Gaussian.
        owner: Any = next(cls for cls in type(policy).__mro__ if "any_rewards" in vars(cls))
        if not (self.bounds or (owner.any_rewards and (owner is Greedy or not is_library(owner)))):
            raise ValueError(
                f"policy {policy} needs bounds on the rewards, and {type(self).__name__} has "
                "none. Give it bounds, or declare any_rewards = True in a policy of your own."
            )
        if self.longest_delay and not _takes_late_rewards(policy):
            raise TypeError(
                f"policy {type(policy).__name__} would get rewards of earlier rounds. Declare "
                "any_order = True, if its update does not rely on the last select. If it does, "
                "keep what it needs by note_play and recall_play."
            )

    def relabelled(self, order: Ints) -> Self:
        # Only the reader knows which arrays go by arm, so the hooks keep their own numbering.
        clone, (source, before) = copy.copy(self), self._source()
        vars(clone).update(means=self.means[order], _renumbered=(source, before[order]))
        return carried(self.arm_labels, clone, order)

    def _source(self) -> tuple["Problem", Ints]:
        return vars(self).get("_renumbered", (self, np.arange(self.arms)))

    def world(self) -> engine.World:
        if self._defines("total"):
            return LeapingWorld(self)
        return LateWorld(self) if self.longest_delay or self._defines("delay") else World(self)

    def _as_a_learner_sees_it(self) -> Self:
        # Any attribute of the reader's might give the means away.
        public, known = copy.copy(self), {"arms", "arm_labels", "bounds", "longest_delay", "rounds"}
        vars(public)["hidden_from_learners"] = tuple(vars(self).keys() - known)
        return engine.Problem._as_a_learner_sees_it(public)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # If play could change the means, the best arm of each round would be no benchmark.
        clone = super().__deepcopy__(memo)
        for value in vars(clone).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        return clone


def check_problem(
    problem: engine.Problem, horizon: int = 10_000, runs: int = 200, *, compiled: bool | None = None
) -> None:
    """Raise an error that says how a `stochastic.Problem` of your own is wrong, if it is.

    Each arm's draws have the declared mean, in every stretch of rounds. Rewards, means and delays
    are in range. All randomness is from `rng`, and compiled and plain code agree. A `total` has the
    mean and variance of a sum of draws. The library's own problems pass at once.

    :param horizon: the rounds to check. If the means move, give that of your experiment.
    :param runs: draws of each arm in each round. The defaults find a bias of 0.003 of the range.
    :param compiled: as for `simulate`. Hooks that do not compile get a hundredth of the draws.
    """
    checks.instance("problem", problem, engine.Problem, "problem, such as a stochastic.Problem")  # type: ignore[type-abstract]
    horizon = min(checks.whole("horizon", horizon, 1), problem.rounds)
    draws = horizon * checks.whole("runs", runs, 1)
    if not isinstance(problem, Problem):
        return
    problem._check()
    if problem.arms * draws > MOST_DRAWS:
        raise ValueError(f"horizon × runs × arms must be at most {MOST_DRAWS:,}: ask for fewer")
    law, name = Law(problem), f"problem {type(problem).__name__}"
    brief = Probe(law, np.arange(problem.arms), horizon, 1 + PLAIN_DRAWS // problem.arms)
    try:
        if compiled is not False and not np.allclose(
            brief.tallies(False), brief.tallies(True), 1e-9
        ):
            raise AssertionError(f"{name} draws differently compiled and as plain Python")
    except CompileError as error:
        if compiled:
            raise
        warnings.warn(f"{error}\nIt is checked as plain Python.", stacklevel=2)
        compiled, draws = False, 1 + draws // 100
    if fault := fault_in_draws(law, horizon, draws, compiled is not False):
        raise AssertionError(f"{name} {fault}")


def _takes_late_rewards(policy: Any) -> bool:
    """A reader's `update` might use what their `select` last left, such as a draw's chances."""
    if is_library(type(policy).select) or is_library(type(policy).update):
        return True
    return policy.declares("any_order") or type(policy).note_play is not Policy.note_play


def _require_number(problem: Problem, hook: str, value: object) -> None:
    if not (checks.is_real(value) or isinstance(value, np.bool_)):
        name = type(problem).__name__
        raise TypeError(f"problem {name} must return one number from {hook}, got {value!r:.60}")


class Law(State):
    """A problem's hooks, with every answer checked."""

    def __init__(self, problem: Problem) -> None:
        source, self.order = problem._source()
        self.hooks = copy.deepcopy(source)
        self.low, self.high = problem._limits
        self.bounded, self.leaps = bool(problem.bounds), problem._defines("total")
        self.origin, self.unit = (self.low, self.high - self.low) if problem.bounds else (0.0, 1.0)
        # Numba would lay a forgotten `return` to the library's line, so try each hook once.
        hooks, rng = self.hooks, np.random.default_rng(0)
        held = list(vars(hooks).values())
        before, reward = digest_of(held), hooks.draw(0, 1, rng)
        _require_number(problem, "draw", reward)
        _require_number(problem, "mean", hooks.mean(0, 1))
        _require_number(problem, "delay", hooks.delay(0, 1, reward * 1.0, rng))
        _require_number(problem, "total", hooks.total(0, 2, rng))
        for turn in range(10):
            hooks.draw(-turn % problem.arms, 1, rng)
        if digest_of(held) != before:
            raise ValueError(
                f"problem {type(problem).__name__} changes what it keeps on self as it is played. "
                "Rewards may depend on the arm and the round, but not on past plays. For such a "
                "model, derive from stochastic.World, and give that to Variant."
            )

    def mean(self, arm: int, t: int) -> float:
        mean = self.hooks.mean(self.order[arm], t) * 1.0
        if not self.low <= mean <= self.high:
            raise ValueError("problem's mean gave NaN, or a mean outside its bounds")
        return mean

    def draw(self, arm: int, t: int, rng: Generator) -> float:
        reward = self.hooks.draw(self.order[arm], t, rng) * 1.0
        if not self.low <= reward <= self.high:
            raise ValueError(
                "problem's draw gave NaN, or a reward outside its bounds. They are (0, 1), unless "
                "you pass others to super().__init__."
            )
        return reward

    def delay(self, arm: int, t: int, reward: float, rng: Generator) -> int:
        delay = self.hooks.delay(self.order[arm], t, reward, rng)
        if not (0 <= delay <= self.hooks.longest_delay and delay == int(delay)):
            raise ValueError(
                "problem's delay must give a whole number from 0 to longest_delay, which is 0 "
                "unless you pass it to super().__init__."
            )
        return int(delay)

    def total(self, arm: int, rounds: int, rng: Generator) -> float:
        total = self.hooks.total(self.order[arm], rounds, rng) * 1.0
        if not 0 <= total <= rounds:
            raise ValueError("problem's total must give a number from 0 to rounds")
        return total


class World(stationary.World):
    """Its steps are the problem's hooks. Each round is scored against its own best mean."""

    steps = stationary.World.steps - {"mean", "draw"}
    play = engine.World.play

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.law, self.moving = Law(problem), problem._defines("mean")

    def mean(self, arm: int) -> float:
        return self.law.mean(arm, self.t)

    def draw(self, arm: int, rng: Generator) -> float:
        return self.law.draw(arm, self.t, rng)

    def benchmark(self) -> float:
        return self.best_mean() if self.moving else self._best

    def tell(self, policy: Policy, arm: int, reward: float) -> None:
        policy.update(arm, (reward - self.law.origin) / self.law.unit)


class LateWorld(World):
    """Rewards wait in a ring, with a slot for each round in which one was drawn.

    Those due in one round form a linked list, oldest first: `first`, then `after`, up to `last`.
    """

    late, steps = True, World.steps - {"feedback"}

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        slots = problem.longest_delay + 1
        self.rewards, self.notes = np.zeros((2, slots))
        self.played, self.first, self.last, self.after = np.full((4, slots), EMPTY, np.int32)

    def feedback(self, policy: Policy, arm: int, reward: float, rng: Generator) -> None:
        t, now = self.t, self.t % self.first.size
        due = (t + self.law.delay(arm, t, reward, rng)) % self.first.size
        self.played[now], self.rewards[now], self.after[now] = arm, reward, EMPTY
        self.notes[now] = policy.note_play(arm, t)
        if self.first[due] == EMPTY:
            self.first[due] = now
        else:
            self.after[self.last[due]] = now
        self.last[due] = now
        while self.first[now] != EMPTY:
            slot = self.first[now]
            self.first[now] = self.after[slot]
            policy.recall_play(int(self.played[slot]), self.notes[slot])
            self.tell(policy, int(self.played[slot]), self.rewards[slot])


class LeapingWorld(World):
    play = stationary.World.play

    def draw_many(self, arm: int, rounds: int, rng: Generator) -> float:
        return self.law.total(arm, rounds, rng)
