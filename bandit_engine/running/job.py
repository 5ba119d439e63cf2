"""Plays a batch of runs on one worker, and sees that how they are run makes no difference."""

import copy
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

import numpy as np

from bandit_engine.compiling import loop
from bandit_engine.compiling.compiler import compiled_loop
from bandit_engine.compiling.dependencies import Reading, is_library
from bandit_engine.compiling.functions import refresh
from bandit_engine.compiling.generators import addresses
from bandit_engine.compiling.program import GENERATORS, Parcel, Program
from bandit_engine.compiling.state import Block, Layout
from bandit_engine.running.progress import Progress
from bandit_engine.running.randomness import global_random_state, reseedable_generator, run_seeds

SLICE_SECONDS = 0.05

#: How much is played both ways.
OPENING_ROUNDS, OPENING_RUNS = 300, 2

#: The numbers of some runs, in order.
Runs = range | np.ndarray

_agreed: set[tuple] = set()


def constants_read(program: Program) -> set[str]:
    """The members that its code uses, other than fields. The library's own uses only methods."""
    return {name for used in getattr(program, "used", {}).values() for name in used}


def code_key(layout: Layout, constants: set[str]) -> tuple:
    """Equal for layouts that one compiled loop can play. It is far quicker than reading the code.

    :param constants: as `constants_read` gives. Their values are compiled in.
    """
    kinds = [
        (type(state), name, type(x), getattr(x, "dtype", type(x)), getattr(x, "ndim", 0))
        for state in layout.states
        for name, x in layout.fields[id(state)].items()
    ]
    kept = [
        (place, name, x)
        for place, state in enumerate(layout.states)
        for name, x in layout.members[id(state)].items()
        if name in constants and name not in layout.fields[id(state)]
        if name in vars(state) or name in getattr(state, "__slots__", ())
    ]
    return *kinds, Reading(kept).digest if kept else ""


@dataclass(frozen=True)
class Job:
    program: Program | Parcel
    seed: int
    times: np.ndarray
    width: int
    leaps: bool
    compiled: bool
    progress: Progress
    #: For compiled runs that differ: each one's block, or else a few of the world's arrays by
    #: name, each as [run, item].
    starts: tuple[Block, ...] = ()
    varying: dict[str, np.ndarray] = field(default_factory=dict)
    #: How many runs the world plays as one, and how many of those count on average.
    lanes: int = 1
    in_use: float = 1

    def play(self, runs: Runs) -> np.ndarray:
        """Records [run, checkpoint, width], as `World.record` writes them."""
        program = self.program.open()
        rngs, rng_states = zip(reseedable_generator(), reseedable_generator(), strict=True)
        given = tuple(map(addresses, rngs)) if self.compiled else rngs
        seeds, progress = run_seeds(self.seed, runs), self.progress
        records = np.empty((len(runs), self.lanes * len(self.times), self.width))
        times = self.times.copy()  # Another process may receive it read-only.
        places, numbers = np.empty(0, np.int64), np.empty((len(runs), 0), np.uint64)

        def play(advance: Callable[..., Any], block: Any, part: slice) -> None:
            states, memory, fresh = block
            resets = memory, fresh, places, numbers[part]
            arguments = (*states, given, rng_states, seeds[part], *resets, times)
            cursor, steps, done = (0, 0, 1), 256, 0
            while cursor[0] < len(records[part]) and not progress.stopped:
                began = time.perf_counter()
                cursor = advance(*arguments, records[part], self.leaps, cursor, steps)
                elapsed = time.perf_counter() - began
                steps = 1 + int(steps * SLICE_SECONDS / max(elapsed, SLICE_SECONDS / 8))
                before, done = done, cursor[0] * int(times[-1]) + cursor[2] - 1
                progress.add(round((done - before) * self.in_use))

        if self.compiled:
            advance = compiled_loop(program)
            try:
                for run, start in enumerate(self.starts):
                    play(advance, start.placed(), slice(run, run + 1))
                if not self.starts:
                    block = Block(program.layout)
                    arrays = [attrgetter(name)(program.world) for name in self.varying]
                    places = np.concatenate([places, *map(block.places, arrays)])
                    numbers = np.hstack([numbers, *(x.view("u8") for x in self.varying.values())])
                    play(advance, block.placed(), slice(None))
            except (ArithmeticError, IndexError) as error:
                error.add_note(
                    "It arose in compiled code. With compiled=False, Python shows where."
                )
                raise
        else:
            for reading in program.readings.values():
                refresh(reading)
            for run in range(len(runs)):
                if not progress.stopped:
                    states = copy.deepcopy(program.layout.roots)
                    play(loop.advance, (states, np.empty(0), np.empty(0)), slice(run, run + 1))
        return records.reshape(-1, len(self.times), self.width)


def require_same_both_ways(
    job: Job,
    bare: tuple[Any, Any],
    runs: int,
    arms: int,
    play: Callable[[Job, range], Any] = Job.play,
) -> None:
    """Play the opening compiled and plain, once for each version of the code and its settings.

    :param bare: the world and the policy, without any shortcut. These play as plain Python.
    """
    program, rounds = job.program.open(), min(int(job.times[-1]), OPENING_ROUNDS)
    states = [*program.layout.within(program.policy)]
    states += [s for s in program.layout.within(program.world) if id(s) in program.own]
    fields = [program.layout.fields[id(s)] for s in states]
    settings = [x for values in fields for x in values.values() if np.isscalar(x)]
    if (key := (program.digest, program.types, repr(settings), arms, rounds)) in _agreed:
        return
    times = np.append(job.times[job.times < rounds], rounds)
    width = 2 + vars(program.policy)["diagnostics"].size + arms
    leaps = job.leaps and bare[1] is program.policy
    opening = replace(job, times=times, width=width, leaps=leaps, progress=Progress())
    as_python = replace(opening, program=Program(*bare, program.name), compiled=False, lanes=1)
    compiled_loop(program)
    # Python goes first, since its errors show the reader's line.
    with np.errstate(all="ignore"):
        plain = as_python.play(range(min(runs, OPENING_RUNS)))
    if (compiled := play(opening, range(len(plain)))) is None:
        return
    differs = ~np.isclose(compiled, plain, 1e-6, equal_nan=True).all(axis=(0, 2))
    if differs.any():
        raise ValueError(
            f"{program.suspect} plays differently compiled and as plain "
            f"Python, by round {times[differs][0]}. The usual causes: np.argsort orders ties "
            'differently unless kind="mergesort"; NumPy adds booleans and small integers in their '
            "own type; np.empty is read before it is written; a monotone index keeps state. "
            "Or pass compiled=False."
        )
    _agreed.add(key)


def watch_globals(program: Program) -> Callable[[], None]:
    """A check that a reader's code still finds the values that it has been compiled with."""
    own = [f for r in program.readings.values() for f in r.functions if not is_library(f)]
    before = Reading(*own).digest

    def check() -> None:
        if Reading(*own).digest != before:
            raise ValueError(
                f"policy {program.name} reads a global that changes from one instance to the next. "
                "In start, keep what you need of the problem on self."
            )

    return check


def play_plain(job: Job, runs: Runs) -> np.ndarray:
    """Plain Python can keep state outside the policy. If any has changed, run 0 must repeat."""
    program = job.program.open()
    job, before = replace(job, program=program), (program.digest, global_random_state())
    records = job.play(runs)
    makes_generators = any(
        GENERATORS
        & {*r.attributes, *(getattr(x, "__name__", "") for x, _ in r.found if callable(x))}
        for r in program.readings.values()
    )
    if makes_generators or before != (
        Program(program.world, program.policy, program.name).digest,
        global_random_state(),
    ):
        again = job.play(runs[:1])
        if not job.progress.stopped and not np.array_equal(again, records[:1], equal_nan=True):
            raise ValueError(
                f"{program.suspect} plays differently with the same seed: it "
                "uses global randomness, or keeps what it learns outside self. Draw from rng, and "
                "create all state in start."
            )
    return records
