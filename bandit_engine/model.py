"""What a model is made of: a problem, the world that plays it out, and its policies."""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from bandit_engine.compiling.origins import is_library
from bandit_engine.compiling.state import State
from bandit_engine.hooks import check_hooks, refuse_changed_model, start_with_care
from bandit_engine.parts.checks import LARGEST_COUNT, Floats, Ints


class Policy(State):
    """A way to play. Each model's subclass fixes the arguments of `select` and `update`.

    `start` is ordinary Python: it plans, and creates the policy's state as attributes. The
    other methods are compiled. Every run begins from a copy of what `start` left.
    """

    #: A planner sets this. Without it, `start` gets the problem with its means removed.
    knows_means: ClassVar[bool] = False
    #: Names of the running totals in `diagnostics`, which a result records at each checkpoint.
    diagnostic_names: tuple[str, ...] = ()
    diagnostics: Floats
    select: Callable[..., Any]

    def __init_subclass__(cls) -> None:
        # A leap is proved for one rule of play, so a subclass must not inherit it.
        if "leap" not in vars(cls):
            cls.leap = Policy.leap  # type: ignore[method-assign]

    def start(self, problem: Any) -> None:
        """Prepare to play `problem`."""

    def keep_totals(self, names: Iterable[str]) -> None:
        """Create `diagnostics`. For `start` to call, if the names depend on the problem."""
        self.diagnostic_names = tuple(names)
        self.diagnostics = np.zeros(len(self.diagnostic_names))

    def begin(self, rng: Generator) -> None:
        """Make the random choices that last for a whole run."""

    def leap(self, t: int, arm: int, means: Floats) -> int:
        """For how many rounds, from t on, the policy is sure to keep playing `arm`.

        The simulator then draws those rounds at once. The true `means` serve only to bound
        where the estimates can go: a leap changes the running time, not the law of a run.
        """
        return 1

    def declares(self, name: str) -> bool:
        """Whether that attribute is true. A parent's does not count if `select` was replaced."""
        for owner in type(self).__mro__:
            if name in vars(owner) or "select" in vars(owner):
                return name in vars(owner) and bool(getattr(self, name))
        return False

    def __repr__(self) -> str:
        init = type(self).__init__
        # The signature of a class with no __init__ is slow to find, and empty.
        names = inspect.signature(init).parameters if inspect.isfunction(init) else ()
        settings = [f"{name}={vars(self)[name]!r}" for name in names if name in vars(self)]
        return f"{type(self).__name__}({', '.join(settings)})"


class World(State):
    """One run of a problem: it draws the rewards, enforces the rules and keeps the score.

    A round is `ask`, and then `tell` for each reward that is seen. `play` does both, on rewards
    that it draws. Each model's subclass takes that model's policies, so here they are `Any`.
    """

    #: Whether a round can show the rewards of several arms.
    by_arm: ClassVar[bool] = False
    #: Whether a round calls `tell` at most once, with all that it shows.
    tells_once: ClassVar[bool] = True
    #: Whether `tell` may bring the rewards of earlier rounds.
    late: ClassVar[bool] = False

    def __init__(self, arms: int) -> None:
        self.reward = 0.0
        # Kept apart from the reward, whose rounding error at 10**12 rounds would swamp it.
        self.regret = 0.0
        self.pulls = np.zeros(arms, dtype=np.int64)

    def play(
        self, policy: Any, t: int, max_rounds: int, rng: Generator, policy_rng: Generator
    ) -> int:
        """Play round t, or leap over at most `max_rounds` rounds. Return how many were played."""
        raise NotImplementedError

    def ask(self, policy: Any, t: int, rng: Generator) -> Any:
        """Have the policy choose, and hold it to the rules."""
        return self.checked(policy.select(t, rng))

    def tell(self, policy: Any, arm: int, reward: Any) -> None:
        policy.update(arm, reward)

    def checked(self, arm: int) -> int:
        if not 0 <= arm < self.pulls.size:
            raise ValueError("policy selected an arm that does not exist")
        return arm + 0  # To numba, a choice that began as None is not yet a number.

    def record(self, policy: Any, rows: Floats, checkpoint: int) -> None:
        """Reward, regret, the policy's diagnostics and, if the row is long enough, the pulls."""
        row, totals = rows[checkpoint], policy.diagnostics.size
        row[0], row[1] = self.reward, self.regret
        for i in range(row.size - 2):
            row[2 + i] = policy.diagnostics[i] if i < totals else self.pulls[i - totals]

    # The methods below are for `Player` and `trace`, and are never compiled.

    def set_context(self, context: Any) -> None:
        """Take the context that the user gives for the next round."""
        if context is not None:
            raise ValueError("context is for a blocking.Problem, and this model has none")

    def shown(self) -> dict[str, Any]:
        """What `ask` has just shown the policy."""
        return {}

    def choice(self, answer: Any) -> int | list[int]:
        """The arm or arms, from what `ask` returned."""
        return int(answer)

    def seen(self, arm: int) -> list[int]:
        """The arms whose rewards a play of `arm` shows."""
        return [arm]

    def settle(
        self, policy: Any, t: int, arms: list[int], rewards: dict, delays: list[int] | None
    ) -> None:
        """End the round in which `arms` were played."""
        for arm, reward in rewards.items():
            self.tell(policy, arm, reward)


class BestArmWorld(World):
    """A world in which regret is measured against always playing the best arm."""

    def __init__(self, means: Floats) -> None:
        super().__init__(len(means))
        #: The score is kept in `earnings`, which a subclass may have in other units than `means`.
        self.means, self.earnings, self.gaps = self.arrays_for(means).values()

    @staticmethod
    def arrays_for(means: Floats) -> dict[str, Floats]:
        """All that depends on the means. They may be [run, arm]."""
        gaps = means.max(axis=-1, keepdims=True) - means
        return {"means": means, "earnings": means, "gaps": gaps}

    def leap(self, policy: Any, t: int, arm: int, max_rounds: int) -> int:
        """How many rounds to play at once: at least one, and at most `max_rounds`."""
        if max_rounds == 1:
            return 1
        return max(1, min(int(policy.leap(t, arm, self.means)), max_rounds))

    def score(self, arm: int, rounds: int) -> None:
        self.pulls[arm] += rounds
        self.reward += rounds * self.earnings[arm]
        self.regret += rounds * self.gaps[arm]


class Problem(ABC):
    """An instance of a model. It is checked when it is made, and cannot change afterwards."""

    #: The class from which this model's policies derive.
    policy_type: ClassVar[type[Policy]]
    #: What regret is measured against.
    benchmark: ClassVar[str]
    #: The attributes that a learner must not see.
    hidden_from_learners: ClassVar[tuple[str, ...]] = ("means",)
    #: The longest horizon that the problem defines.
    rounds: int = LARGEST_COUNT
    #: Whether `Player` may be told how long each arm stayed blocked.
    takes_delays: ClassVar[bool] = False
    arms: int
    #: Each arm's label, if the problem was made from labelled input.
    arm_labels: tuple[Any, ...] | None = None
    #: The hooks by which a reader's subclass may change the model.
    _hooks: ClassVar[tuple[str, ...]] = ()
    #: Whether its means reach a run only through `BestArmWorld`, so that runs can share a start.
    _differs_by_means: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        refuse_changed_model(cls, cls._hooks)

    def _takes_shortcut(self, same_draws: bool) -> bool:
        """Whether the shortcuts' proofs cover this problem."""
        return True

    def _check_draws(self, horizon: int, runs: int, compiled: bool) -> None:  # noqa: B027
        """Before a simulation: refuse a reader's model whose draws lack its declared means."""

    @abstractmethod
    def world(self) -> World:
        """A fresh run."""

    @abstractmethod
    def relabelled(self, order: Ints) -> "Problem":
        """The same problem, with arm order[i] renamed i."""

    def reward_range(self, policy: Policy) -> tuple[float, float]:
        """The least and the most that a reward can be."""
        return 0, 1

    def admit(self, policy: Policy) -> None:
        """Refuse a policy that does not fit this problem."""
        if isinstance(policy, type):
            raise TypeError(f"policy must be an instance: write {policy.__name__}()")
        if not isinstance(policy, self.policy_type):
            raise TypeError(
                f"policy {_public_name(type(policy))} does not fit {_public_name(type(self))}, "
                f"which takes a {_public_name(self.policy_type)}"
            )
        check_hooks(policy, self.policy_type)

    def started(self, policy: Policy) -> Policy:
        """A copy of `policy`, ready for round 1."""
        self.admit(policy)

        def start() -> Policy:
            clone = copy.deepcopy(policy)
            clone.keep_totals(policy.diagnostic_names)
            clone.start(self if policy.knows_means else self._as_a_learner_sees_it())
            return clone

        return start() if is_library(type(policy)) else start_with_care(policy, start)

    def _as_a_learner_sees_it(self) -> Self:
        public = copy.copy(self)
        for name in self.hidden_from_learners:
            vars(public).pop(name, None)
        return public

    def __getattr__(self, name: str) -> Any:
        if name in self.hidden_from_learners:
            raise AttributeError(
                f"a learner cannot see problem.{name}; a planner declares knows_means = True"
            )
        return super().__getattribute__(name)

    def __setattr__(self, name: str, value: object) -> None:
        if name in self.__dict__:
            raise AttributeError(f"{name} cannot change: make a new problem instead")
        object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        # A reader's class need not keep its arguments as given.
        inits = [cls.__init__ for cls in type(self).__mro__[::-1]]  # type: ignore[misc]
        names = [name for init in inits for name in inspect.signature(init).parameters]
        if is_library(type(self)):
            names = list(inspect.signature(type(self)).parameters)
        values = {name: vars(self)[name] for name in names if name in vars(self)}
        settings = [
            f"{name}={value.tolist() if isinstance(value, np.ndarray) else value!r}"
            for name, value in values.items()
        ]
        return f"{type(self).__name__}({', '.join(settings)})"


def checked_problem(problem: object) -> Problem:
    if not isinstance(problem, Problem):
        raise TypeError(f"problem must be one such as stochastic.Bernoulli(means), got {problem!r}")
    return problem


def _public_name(cls: type) -> str:
    package, *path = cls.__module__.split(".")
    return f"{path[0]}.{cls.__name__}" if package == "bandit_lib" else cls.__name__
