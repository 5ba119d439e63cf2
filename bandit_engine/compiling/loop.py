"""The one round loop. Every policy on every model goes through it, compiled or not."""

from typing import Any

import numpy as np
from numpy.random import Generator

#: Where the loop has got to: (run, checkpoint, round).
Cursor = tuple[int, int, int]


def advance(
    world: Any,
    policy: Any,
    rngs: tuple[Generator, Generator],
    rng_states: tuple[np.ndarray, np.ndarray],
    seeds: np.ndarray,
    memory: np.ndarray,
    fresh_memory: np.ndarray,
    varying_places: np.ndarray,
    varying_words: np.ndarray,
    times: np.ndarray,
    records: np.ndarray,
    leaps: bool,
    cursor: Cursor,
    steps: int,
) -> Cursor:
    """Call `world.play` up to `steps` times from `cursor`, and return the new cursor.

    Returning now and then lets Python draw a progress bar and notice Ctrl-C. Where the loop
    pauses has no effect on the result.

    :param rngs: the world's generator and the policy's. Writing to `rng_states` reseeds them.
    :param memory: holds every field of the world and the policy, so one copy resets a run.
    :param varying_words: [run, word]: what each run has of its own, such as its means. It goes
        to those `varying_places` of the memory.
    """
    run, checkpoint, t = cursor
    rng, policy_rng = rngs
    while steps > 0 and run < len(records):
        if t == 1:
            copy_into(memory, fresh_memory)
            for i in range(varying_places.size):
                memory[varying_places[i]] = varying_words[run, i]
            copy_into(rng_states[0], seeds[run, 0])
            copy_into(rng_states[1], seeds[run, 1])
            world.begin(rng)
            policy.begin(policy_rng)
        last = times[checkpoint]
        while steps > 0 and t <= last:
            max_rounds = last - t + 1 if leaps else 1
            t += world.play(policy, t, max_rounds, rng, policy_rng)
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
