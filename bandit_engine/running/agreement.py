"""Sees that a reader's code plays the same compiled as it does in Python."""

from dataclasses import replace

import numpy as np

from bandit_engine.compiling.compiler import compiled_loop
from bandit_engine.compiling.program import Program
from bandit_engine.running.job import Job
from bandit_engine.shortcuts.shortcut import Setup

#: How much is played both ways.
OPENING_ROUNDS, OPENING_RUNS = 300, 2

_agreed: set[tuple] = set()


def require_same_both_ways(job: Job, setup: Setup) -> None:
    """Play the first rounds both ways, once for each version of the code and its settings."""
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
        raise ValueError(
            f"{program.blamed} plays differently compiled and as plain Python, by round "
            f"{times[differs][0]}. The usual causes: np.argsort orders ties differently unless "
            'kind="mergesort"; NumPy adds booleans and small integers in their own type; np.empty '
            "is read before it is written; a numba.njit helper has frozen an old global. "
            "Or pass compiled=False."
        )
    _agreed.add(key)
