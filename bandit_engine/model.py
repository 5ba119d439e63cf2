"""A model's problem, which is its data, and the base of its policies."""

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
from bandit_engine.world import World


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


class Problem(ABC):
    """An instance of a model. It is checked when it is made, and cannot change afterwards."""

    #: The class from which this model's policies derive.
    policy_type: ClassVar[type[Policy]]
    #: What regret is measured against, or "" if there is only reward.
    benchmark: ClassVar[str]
    #: The attributes that a learner must not see.
    hidden_from_learners: ClassVar[tuple[str, ...]] = ("means",)
    #: The longest horizon that the problem defines.
    rounds: int = LARGEST_COUNT
    #: Whether `Player` can keep to its rules.
    playable: ClassVar[bool] = True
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
        if self.policy_type is not Policy:
            check_hooks(policy, self.policy_type)

    def started(self, policy: Policy) -> Policy:
        """A copy of `policy`, ready for round 1."""
        self.admit(policy)

        def start() -> Policy:
            clone = copy.deepcopy(policy)
            clone.keep_totals(policy.diagnostic_names)
            clone.start(self if policy.knows_means else self._as_a_learner_sees_it())
            return clone

        return start() if is_library(type(policy)) else start_with_care("policy", policy, start)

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
