"""Plays a batch of runs on one worker: seeds them, and drives the loop in short slices."""

import copy
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandit_lib.checks import Floats, Ints
from bandit_lib.engine import loop
from bandit_lib.engine.compiler import compiled_loop
from bandit_lib.engine.program import Parcel, Program
from bandit_lib.engine.progress import Progress
from bandit_lib.engine.randomness import reseedable_generator, run_seeds
from bandit_lib.engine.state import Block

SLICE_SECONDS = 0.05


@dataclass(frozen=True)
class Job:
    program: Program | Parcel
    seed: int
    times: Ints
    width: int
    leaps: bool
    compiled: bool
    progress: Progress

    def play(self, runs: range) -> Floats:
        """Records [run, checkpoint, width], as `loop.record` writes them."""
        program = self.program.open()
        rngs, rng_states = zip(reseedable_generator(), reseedable_generator(), strict=True)
        seeds, progress = run_seeds(self.seed, runs), self.progress
        records = np.empty((len(runs), len(self.times), self.width))
        times = self.times.copy()  # Another process may receive it read-only.

        def play(advance: Callable[..., Any], states: Any, memory: np.ndarray, part: slice) -> None:
            arguments = (*states, rngs, rng_states, seeds[part], memory, memory.copy(), times)
            cursor, steps, done = (0, 0, 1), 256, 0
            while cursor[0] < len(records[part]) and not progress.stopped:
                began = time.perf_counter()
                cursor = advance(*arguments, records[part], self.leaps, cursor, steps)
                elapsed = time.perf_counter() - began
                steps = 1 + int(steps * SLICE_SECONDS / max(elapsed, SLICE_SECONDS / 8))
                before, done = done, cursor[0] * int(times[-1]) + cursor[2] - 1
                progress.add(done - before)

        if self.compiled:
            block = Block(program.layout)
            try:
                play(compiled_loop(program), block.addresses, block.memory, slice(None))
            except (ArithmeticError, IndexError) as error:
                error.add_note(
                    "It arose in compiled code. With compiled=False, Python shows where."
                )
                raise
        else:
            program.refresh_helpers()
            for run in range(len(runs)):
                if not progress.stopped:
                    states = copy.deepcopy(program.layout.roots)
                    play(loop.advance, states, np.empty(0), slice(run, run + 1))
        return records
