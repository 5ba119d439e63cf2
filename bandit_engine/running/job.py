"""A job is some runs of one simulation. A worker plays it, compiled or as plain Python."""

import contextlib
import copy
import pickle
import time
import uuid
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import cloudpickle
import numpy as np

from bandit_engine.compiling import loop
from bandit_engine.compiling.advice import CompileError
from bandit_engine.compiling.compiler import compiled_loop
from bandit_engine.compiling.dependencies import GENERATORS
from bandit_engine.compiling.generators import addresses
from bandit_engine.compiling.program import Program
from bandit_engine.compiling.state import Block
from bandit_engine.parts.checks import Floats, Ints
from bandit_engine.running.progress import Progress
from bandit_engine.running.randomness import global_random_state, reseedable_generator, run_seeds
from bandit_engine.shortcuts.index_kernel import RUNS, PlayAlone
from bandit_engine.shortcuts.shortcut import Setup

#: The compiled loop returns to Python about this often.
SLICE_SECONDS = 0.05

_in_this_process: weakref.WeakValueDictionary[str, "Job"] = weakref.WeakValueDictionary()
#: How much of a reader's code is played both ways.
OPENING_ROUNDS, OPENING_RUNS = 300, 2

_agreed: set[tuple] = set()


@dataclass(frozen=True)
class Job:
    #: The world, and the policy or its shortcut.
    program: Program
    #: If there is one, `IndexKernel` and the policy. It is tried first.
    kernel: Program | None
    runs: range
    seed: int
    times: Ints
    #: How many numbers are recorded at each checkpoint.
    width: int
    leaps: bool
    compiled: bool
    progress: Progress = field(default_factory=Progress)
    #: If each run has an instance of its own: its means if nothing else differs, or else a block.
    means: Sequence[Floats] = ()
    blocks: Sequence[Block] = ()

    def play(self) -> Floats:
        """The records, as [run, checkpoint, width]."""
        seeds = run_seeds(self.seed, self.runs)
        if not self.compiled:
            return self._as_python(seeds)
        varying = {"means": np.array(self.means)} if self.means else {}
        if self.kernel:
            with contextlib.suppress(PlayAlone):
                return self._side_by_side(self.kernel, seeds, varying)
        try:
            if not self.blocks:
                return self._compiled(self.program, Block(self.program.layout), seeds, varying)
            each = zip(self.blocks, seeds[:, None], strict=True)
            return np.vstack([self._compiled(self.program, *run, {}) for run in each])
        except (ArithmeticError, IndexError) as error:
            error.add_note("It arose in compiled code. With compiled=False, Python shows where.")
            raise

    def split(self, parts: int) -> list["Job"]:
        size = -(-len(self.runs) // parts)
        if self.kernel:
            size += -size % RUNS
        cuts = (slice(first, first + size) for first in range(0, len(self.runs), size))
        return [
            replace(self, runs=self.runs[cut], means=self.means[cut], blocks=self.blocks[cut])
            for cut in cuts
        ]

    def _side_by_side(self, kernel: Program, seeds: np.ndarray, varying: dict) -> Floats:
        """To the loop, each group of `RUNS` runs is one run, which plays that many at once."""
        groups = np.resize(np.arange(len(seeds)), (-(-len(seeds) // RUNS), RUNS))
        varying = {name: x[groups] for name, x in (varying | {"streams": seeds}).items()}
        records = self._compiled(kernel, Block(kernel.layout), seeds[: len(groups)], varying, RUNS)
        return records.reshape(-1, len(self.times), self.width)[: len(seeds)]

    def _compiled(
        self, program: Program, block: Block, seeds: np.ndarray, varying: dict, at_once: int = 1
    ) -> Floats:
        """:param varying: by name, the world's arrays that differ from run to run: [run, ...]."""
        places, words = np.empty(0, np.int64), np.empty((len(seeds), 0), np.uint64)
        for name, values in varying.items():
            places = np.append(places, block.places(getattr(program.world, name)))
            words = np.hstack([words, values.reshape(len(seeds), -1).view(np.uint64)])
        states, memory, fresh_memory = block.placed()
        resets = memory, fresh_memory, places, words
        return self._advance(compiled_loop(program), states, seeds, resets, at_once)

    def _as_python(self, seeds: np.ndarray) -> Floats:
        """Plain Python can keep state outside the policy. If it may have, run 0 must repeat."""

        def play(run: int) -> Floats:
            states, no_resets = copy.deepcopy(program.layout.roots), (np.empty(0),) * 4
            return self._advance(loop.advance, states, seeds[run : run + 1], no_resets)

        program = self.program
        before = program.digest, global_random_state()
        records = np.vstack([play(run) for run in range(len(seeds))])
        after = Program(program.world, program.policy, program.name).digest, global_random_state()
        if before != after or _makes_generators(program):
            repeats = np.array_equal(play(0), records[:1], equal_nan=True)
            if not (repeats or self.progress.stopped):
                raise ValueError(
                    f"{program.blamed} plays differently with the same seed: it uses global "
                    "randomness, or keeps what it learns outside self. Draw from rng, and create "
                    "all state in start."
                )
        return records

    def _advance(
        self,
        advance: Callable,
        states: Sequence,
        seeds: np.ndarray,
        resets: tuple,
        at_once: int = 1,
    ) -> Floats:
        """Call the loop, a slice of time after another, until it has played a run for each seed."""
        (rng, state), (policy_rng, policy_state) = reseedable_generator(), reseedable_generator()
        rngs, rng_states = (rng, policy_rng), (state, policy_state)
        given = tuple(map(addresses, rngs)) if self.compiled else rngs
        records = np.empty((len(seeds), at_once * len(self.times), self.width))
        times = self.times.copy()  # Another process may receive it read-only.
        arguments = *states, given, rng_states, seeds, *resets, times, records, self.leaps
        cursor, steps, done = (0, 0, 1), 256, 0
        while cursor[0] < len(seeds) and not self.progress.stopped:
            began = time.perf_counter()
            run, _, t = cursor = advance(*arguments, cursor, steps)
            elapsed = time.perf_counter() - began
            steps = 1 + int(steps * SLICE_SECONDS / max(elapsed, SLICE_SECONDS / 8))
            before, done = done, run * int(times[-1]) + t - 1
            self.progress.add((done - before) * at_once)
        return records

    def __reduce__(self) -> tuple:
        # As bytes, which a scheduler in this process passes on unopened. Unpickling a notebook's
        # class here would cut its methods off from the notebook's globals.
        _in_this_process[token := uuid.uuid4().hex] = self
        return _PickledJob, (token, cloudpickle.dumps(vars(self)))


@dataclass(frozen=True)
class _PickledJob:
    """A job on its way to a worker."""

    token: str
    content: bytes

    def play(self) -> Floats:
        return (_in_this_process.get(self.token) or Job(**pickle.loads(self.content))).play()


def _makes_generators(program: Program) -> bool:
    for code in program.dependencies.values():
        called = {getattr(value, "__name__", "") for value, _ in code.found if callable(value)}
        if GENERATORS & (code.attributes() | called):
            return True
    return False


def require_same_both_ways(job: Job, setup: Setup) -> None:
    """See that a reader's code plays its first rounds the same, compiled and as Python.

    It is done once for each version of the code and its settings.
    """
    program, rounds = job.kernel or job.program, min(setup.horizon, OPENING_ROUNDS)
    fields = [x for key, x in program.layout.fields.items() if key in program.with_readers_code]
    settings = [x for values in fields for x in values.values() if np.isscalar(x)]
    key = program.digest, program.types, repr(settings), setup.problem.arms, rounds
    if key in _agreed:
        return
    times = np.append(job.times[job.times < rounds], rounds)
    width = 2 + setup.policy.diagnostics.size + setup.problem.arms
    # Python plays without any shortcut, so a shortcut must not leap here.
    leaps = job.leaps and job.program.policy is setup.policy
    opening = replace(job, runs=job.runs[:OPENING_RUNS], times=times, width=width, leaps=leaps)
    bare = Program(setup.world, setup.policy, program.name)
    # The compiler's advice comes first, and then Python's errors, which show the reader's line.
    compiled_loop(program)
    with np.errstate(all="ignore"):
        plain = replace(opening, program=bare, compiled=False).play()
    differs = ~np.isclose(opening.play(), plain, 1e-6, equal_nan=True).all(axis=(0, 2))
    if differs.any():
        raise CompileError(
            f"{program.blamed} plays differently compiled and as plain Python, by round "
            f"{times[differs][0]}. The usual causes: np.argsort orders ties differently unless "
            'kind="mergesort"; NumPy adds booleans and small integers in their own type; np.empty '
            "is read before it is written; a numba.njit helper has frozen an old global."
        )
    _agreed.add(key)
