"""The one round loop. Every policy on every model goes through it, compiled or not."""

from typing import Any

import numpy as np
from numpy.random import Generator


def advance(
    world: Any,
    policy: Any,
    rngs: tuple[Generator, Generator],
    rng_states: tuple[np.ndarray, np.ndarray],
    seeds: np.ndarray,
    memory: np.ndarray,
    fresh_memory: np.ndarray,
    places: np.ndarray,
    numbers: np.ndarray,
    times: np.ndarray,
    records: np.ndarray,
    leaps: bool,
    cursor: tuple[int, int, int],
    steps: int,
) -> tuple[int, int, int]:
    """Take up to `steps` steps from `cursor`, a (run, checkpoint, round); return the new one.

    Returning now and then lets Python draw a progress bar and notice Ctrl-C. Where the loop
    pauses has no effect on the result. Run r has `numbers[r]` at those `places` of the memory.
    """
    run, checkpoint, t = cursor
    rng, policy_rng = rngs
    while steps > 0 and run < len(records):
        if t == 1:
            copy_into(memory, fresh_memory)
            for i in range(places.size):
                memory[places[i]] = numbers[run, i]
            copy_into(rng_states[0], seeds[run, 0])
            copy_into(rng_states[1], seeds[run, 1])
            policy.begin(policy_rng)
        last = times[checkpoint]
        while steps > 0 and t <= last:
            t += world.play(policy, t, last - t + 1 if leaps else 1, rng, policy_rng)
            steps -= 1
        if t > last:
            world.record(policy, records[run], checkpoint)
            checkpoint += 1
            if checkpoint == len(times):
                run, checkpoint, t = run + 1, 0, 1
    return run, checkpoint, t


def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    # Slice assignment would add seconds of compilation, for its error message alone.
    for i in range(target.size):
        target[i] = source[i]
