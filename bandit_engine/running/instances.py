"""Problems that are drawn afresh for each run."""

import functools
import inspect
from collections.abc import Callable, Iterator

from numpy.random import Generator, SeedSequence, default_rng

from bandit_engine.compiling.dependencies import (
    Dependencies,
    data_read_by,
    digest_of,
    stored_attributes,
)
from bandit_engine.model import Problem
from bandit_engine.running.randomness import global_random_state

#: A function that draws a problem.
Draw = Callable[[Generator], Problem]
#: So many runs' instances are drawn again, before and after the rest, to see that they repeat.
REPEATED = 3


def name_of(draw: Draw) -> str:
    if isinstance(draw, functools.partial):
        given = [*map(repr, draw.args), *(f"{k}={x!r}" for k, x in draw.keywords.items())]
        return f"{name_of(draw.func)}({', '.join(given)})"
    return getattr(draw, "__name__", type(draw).__name__)


def settings_of(draw: Draw) -> dict[str, object]:
    """Its arguments' defaults, and the data that it reads from around it."""
    arguments = inspect.signature(draw).parameters.values()
    data = data_read_by(draw) if inspect.isfunction(draw) else {}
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
        self._first = self._digests(REPEATED)
        self._require_repeats(self._first)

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
        return problem

    def each(self, runs: int) -> Iterator[Problem]:
        before = global_random_state()
        yield from map(self.__getitem__, range(runs))
        # Another thread may have moved the global state, so that alone is no fault.
        if global_random_state() != before:
            self._require_repeats(self._digests(runs))
        self._require_repeats(self._first)

    def _digests(self, runs: int) -> list[str]:
        return [digest_of(stored_attributes(self[run])) for run in range(runs)]

    def _require_repeats(self, digests: list[str]) -> None:
        if self._digests(len(digests)) != digests:
            raise self._refusal()

    def _refusal(self) -> ValueError:
        return ValueError(
            f"problem {name_of(self.draw)} uses global randomness, a generator of its own or what "
            "it kept from an earlier call, so policies would meet different instances. Draw from "
            "the rng that it is given, as in rng.random(10) or rvs(random_state=rng), and copy "
            "an array before you change it. If one has been changed already, make it afresh."
        )
