"""Problems that are drawn afresh for each run."""

import functools
import inspect
from collections.abc import Callable, Iterator

from numpy.random import Generator, SeedSequence, default_rng

from bandit_engine.compiling.dependencies import Dependencies, variables
from bandit_engine.model import Problem, checked_problem
from bandit_engine.running.randomness import global_random_state

#: A function that draws a problem.
Draw = Callable[[Generator], Problem]
#: So many runs' instances are drawn twice, to see that they repeat.
REPEATED = 3


def name_of(draw: Draw) -> str:
    if isinstance(draw, functools.partial):
        given = [*map(repr, draw.args), *(f"{k}={x!r}" for k, x in draw.keywords.items())]
        return f"{name_of(draw.func)}({', '.join(given)})"
    return getattr(draw, "__name__", type(draw).__name__)


def settings_of(draw: Draw) -> dict[str, object]:
    """Its arguments' defaults, and the data that it reads from around it."""
    arguments = inspect.signature(draw).parameters.values()
    read = variables(draw) if inspect.isfunction(draw) else {}
    data = {name: x for name, x in read.items() if not (callable(x) or inspect.ismodule(x))}
    return data | {x.name: x.default for x in arguments if x.default is not x.empty}


def is_draw(problem: object) -> bool:
    return callable(problem) and not isinstance(problem, Problem | type)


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
        if Dependencies(draw, into_library=False).use_other_randomness():
            raise self._refusal()
        self._require_repeats(REPEATED)

    def __getitem__(self, run: int) -> Problem:
        try:
            problem = self.draw(default_rng(SeedSequence(self.seed, spawn_key=(run,))))
        except Exception as error:
            error.add_note(f"It arose in drawing the instance of run {run}.")
            raise
        if not isinstance(problem, Problem):
            raise TypeError(
                f"problem must return one such as stochastic.Bernoulli(means), got {problem!r:.200}"
            )
        return checked_problem(problem)

    def each(self, runs: int) -> Iterator[Problem]:
        before = global_random_state()
        yield from map(self.__getitem__, range(runs))
        # Another thread may have moved the global state, so that alone is no fault.
        if global_random_state() != before:
            self._require_repeats(runs)

    def _require_repeats(self, runs: int) -> None:
        once, again = (
            [Dependencies(self[run], into_library=False).digest for run in range(runs)]
            for _ in range(2)
        )
        if once != again:
            raise self._refusal()

    def _refusal(self) -> ValueError:
        return ValueError(
            f"problem {name_of(self.draw)} uses global randomness, a generator of its own or what "
            "it kept from an earlier call, so policies would meet different instances. Draw from "
            "the rng that it is given, as in rng.random(10) or rvs(random_state=rng)."
        )
