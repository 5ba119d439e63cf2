"""Problems that are drawn afresh for each run."""

import functools
import inspect
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator, SeedSequence, default_rng

from bandit_lib._engine.fingerprint import Fingerprint, held
from bandit_lib._engine.program import is_other_randomness
from bandit_lib._engine.randomness import global_random_state, spawned_generators
from bandit_lib._engine.reading import Reading, home, is_library, is_outside, names, variables
from bandit_lib._engine.state import members
from bandit_lib._parts.bulk import DRAWS, BulkGenerator
from bandit_lib._parts.samples import Resampler
from bandit_lib._run.model import Policy, Problem, checked_problem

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
    return {name: x for name, x in held(problem).items() if not isinstance(x, Resampler)}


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
        if name in problem.secrets:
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


def _is_formula(draw: Draw) -> bool:
    """Whether it only works out a problem, so that nobody can tell how often it is called."""
    code = Reading(draw)
    named = [x for x, _ in code.found if callable(x) or inspect.ismodule(x)]
    harmless = {getattr(x, "__name__", "").rpartition(".")[2] for x in named} | DRAWS | {"size"}
    for function in code.functions:
        built_in = {name for name, *_ in names(function.__code__).paths} - {*variables(function)}
        if built_in - BUILT_INTO_FORMULAS or names(function.__code__).has_step(*EFFECTS, HANDLER):
            return False
    if not all(is_outside(type(x)) or is_library(type(x)) for x, _ in code.found):
        return False  # The operators of a reader's class could do anything.
    return code.attributes <= harmless and all(
        inspect.ismodule(x)
        or type(x) in (np.ufunc, functools.partial)
        or home(x) == "math"
        or any(x is y for y in (*code.functions, *map(vars(np).get, NUMPY_IN_FORMULAS)))
        or (inspect.isclass(x) and issubclass(x, Problem) and is_library(x))
        for x in named
    )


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

    def in_bulk(self, runs: range) -> np.ndarray | None:
        """The means of these runs as [run, arm], from one call. None unless the function is a
        formula for the means, and all else is the same in every run.
        """
        if not self._is_formula:
            return None
        try:
            with np.errstate(all="raise"):
                together: Any = self.draw(BulkGenerator(self.seed, runs))  # type: ignore[arg-type]
            means = np.ascontiguousarray(together.means.table.T)
        except Exception:  # If it is a real fault, a single draw will meet it and name its run.
            return None
        for place in (0, -1):
            alone: Any = self[runs[place]]
            if not (shown(together) == shown(alone) and np.array_equal(means[place], alone.means)):
                return None
        return means

    @functools.cached_property
    def _is_formula(self) -> bool:
        return _is_formula(self.draw)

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
