"""Problems that are drawn afresh for each run."""

import functools
import inspect
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator, SeedSequence, default_rng

from bandit_engine.compiling.dependencies import (
    home,
    is_library,
    is_outside,
    variables,
)
from bandit_engine.compiling.fingerprint import Fingerprint, held
from bandit_engine.compiling.program import is_other_randomness
from bandit_engine.compiling.state import members
from bandit_engine.model import Policy, Problem, checked_problem
from bandit_engine.running.randomness import global_random_state, spawned_generators

Draw = Callable[[Generator], Problem]
#: So many runs' instances are drawn twice, to see that they repeat.
REPEATED = 3
#: A look at the global generators costs as much as twenty draws.
SECONDS_BETWEEN_LOOKS = 0.01
PLAIN = int, float, str, type(None), np.number
#: What a formula may call, besides a problem's class, `math`, NumPy's ufuncs and other formulas.
NUMPY_IN_FORMULAS = "sort", "clip", "array", "linspace", "arange", "full", "ones", "zeros"
BUILT_INTO_FORMULAS = {"abs", "len", "range", "min", "max", "int", "float"}
#: Steps that can leave a trace outside a function.
EFFECTS = "STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR", "STORE_S", "IN_PLACE", "DELETE", "IMPORT"
#: The step that catches an error, and so could hide a refusal.
HANDLER = "PUSH_EXC"


def is_draw(problem: Any) -> bool:
    return callable(problem) and not isinstance(problem, Problem | type)


def name_of(draw: Any) -> str:
    if isinstance(draw, functools.partial):
        given = [*map(repr, draw.args), *(f"{k}={x!r}" for k, x in draw.keywords.items())]
        return f"{name_of(draw.func)}({', '.join(given)})"
    return getattr(draw, "__name__", type(draw).__name__)


def settings_of(draw: Any) -> dict[str, Any]:
    """Its arguments' defaults, and the data that it reads from around it."""
    arguments = inspect.signature(draw).parameters.values()
    read = variables(draw) if inspect.isfunction(draw) else {}
    data = {name: x for name, x in read.items() if not (callable(x) or inspect.ismodule(x))}
    return data | {x.name: x.default for x in arguments if x.default is not x.empty}


def data_of(problem: Problem) -> dict[str, Any]:
    """Less the library's own machinery, whose description would be only an address."""
    return {
        name: x for name, x in held(problem).items() if not (name[0] == "_" and is_library(type(x)))
    }


def watched_settings(policy: Policy) -> list[str] | None:
    """The names of a reader's settings, which a draw might change. None if `start` can see more
    than those and what `shown` has of the problem.
    """
    if policy.knows_means or is_library(type(policy)):
        return None if policy.knows_means else []
    found = members(policy)
    code = {name: x for name, x in found.items() if callable(x) or hasattr(x, "__get__")}
    reads_no_global = all(map(_reads_only_its_arguments, code.values()))
    is_plain = is_library(found["start"]) and not code.keys() & vars(policy).keys()
    return sorted(found.keys() - code.keys()) if reads_no_global or is_plain else None


def _reads_only_its_arguments(method: Any) -> bool:
    if not inspect.isfunction(method) or is_library(method):
        return inspect.isfunction(method)
    # Newer Pythons read `__class__` for `super()`.
    return all(_is_fixed(x) for name, x in variables(method).items() if name != "__class__")


def _is_fixed(value: Any) -> bool:
    is_code = inspect.ismodule(value) or inspect.isroutine(value) or inspect.isclass(value)
    return is_code and (is_outside(value) or f"{home(value)}.".startswith("bandit_lib."))


def shown(
    problem: Problem, policy: Policy | None = None, settings: Sequence[str] = ()
) -> tuple | None:
    """What a learner's `start` would see, if that is plain enough to compare at a glance."""
    seen: list[Any] = [type(problem)]
    known = vars(problem) if problem._is_library else held(problem)
    if settings:
        known = known | {f"policy.{name}": getattr(policy, name, None) for name in settings}
    for name, x in known.items():
        if name in problem.hidden_from_learners:
            continue
        if isinstance(x, PLAIN) or (type(x) is tuple and all(isinstance(y, PLAIN) for y in x)):
            seen.append((name, type(x), x))
        elif isinstance(x, np.ndarray) and x.dtype != object:
            seen.append((name, x.dtype, x.shape, x.tobytes()))
        elif name == "graph" and problem._is_library:
            seen.append(tuple(x.edges))
        else:
            return None
    return tuple(seen)


class _Contents(Fingerprint):
    """It leaves the library's classes unread, which would take longer than a short simulation."""

    def parts(self, value: Any, attributes: tuple[str, ...]) -> tuple[Any, list[Any]]:
        is_known = isinstance(value, type) and is_library(value)
        return (repr(value), []) if is_known else super().parts(value, attributes)


class Instances:
    """Run r's instance depends on the seed and r alone, and shares no draws with any play."""

    def __init__(self, draw: Draw, seed: int) -> None:
        self.draw, self.seed = draw, seed
        try:
            inspect.signature(draw).bind("rng")
        except TypeError:
            raise TypeError(
                "problem must take one argument, rng, as in lambda rng: Bernoulli(rng.random(10))"
            ) from None
        if any(is_other_randomness(*found) for found in _Contents(draw).found if found[1]):
            raise self._refusal()

    def __getitem__(self, run: int) -> Problem:
        return self._drawn(run, default_rng(SeedSequence(self.seed, spawn_key=(run,))))

    def first(self) -> Problem:
        return next(self.one_by_one(range(1)))

    def one_by_one(self, runs: range) -> Iterator[Problem]:
        """The instances of these runs. Each is the last to have been drawn when it is given."""
        dice, unchecked, due = global_random_state(), list[tuple[int, Problem]](), 0.0
        for run, rng in zip(runs, spawned_generators(self.seed, runs), strict=True):
            unchecked.append((run, problem := self._drawn(run, rng)))
            if run < REPEATED or run == runs[-1] or time.perf_counter() > due:
                # Another thread may have moved the global state, so that alone is no fault.
                before, dice = dice, global_random_state()
                for earlier, drawn in unchecked if run < REPEATED or before != dice else ():
                    if _Contents(drawn).digest != _Contents(self[earlier]).digest:
                        raise self._refusal()
                unchecked, due = [], time.perf_counter() + SECONDS_BETWEEN_LOOKS
            yield problem

    def _drawn(self, run: int, rng: Generator) -> Problem:
        try:
            problem = self.draw(rng)
        except Exception as error:
            error.add_note(f"It arose in drawing the instance of run {run}.")
            raise
        if Problem not in type(problem).__mro__:  # Quicker than isinstance, for an ABC.
            raise TypeError(
                f"problem must return one such as stochastic.Bernoulli(means), got {problem!r:.200}"
            )
        return problem if problem._is_library else checked_problem(problem)

    def _refusal(self) -> ValueError:
        return ValueError(
            f"problem {name_of(self.draw)} uses global randomness, a generator of its own or what "
            "it kept from an earlier call, so policies would meet different instances. Draw from "
            "the rng that it is given, as in rng.random(10) or rvs(random_state=rng)."
        )
