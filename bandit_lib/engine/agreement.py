"""Refuses a reader's policy whose numbers would depend on how it is run."""

from dataclasses import replace

import numpy as np

from bandit_lib.checks import Floats
from bandit_lib.engine.batch import Job
from bandit_lib.engine.compiler import compiled_loop
from bandit_lib.engine.program import Program
from bandit_lib.engine.progress import Progress
from bandit_lib.engine.randomness import global_random_state

#: How much is played both ways.
OPENING_ROUNDS, OPENING_RUNS = 300, 2

_agreed: set[tuple] = set()


def require_same_both_ways(program: Program, job: Job, runs: int, arms: int) -> None:
    """Play the opening compiled and plain, once for each version of the code and its settings."""
    rounds = min(int(job.times[-1]), OPENING_ROUNDS)
    fields = [program.layout.fields[id(s)] for s in program.layout.within(program.policy)]
    settings = [x for values in fields for x in values.values() if np.isscalar(x)]
    if (key := (program.digest, program.types, repr(settings), arms, rounds)) in _agreed:
        return
    times = np.append(job.times[job.times < rounds], rounds)
    width = 2 + vars(program.policy)["diagnostics"].size + arms
    opening = replace(job, times=times, width=width, progress=Progress())
    compiled_loop(program)
    # Python goes first, since its errors show the reader's line.
    with np.errstate(all="ignore"):
        plain = replace(opening, compiled=False).play(range(min(runs, OPENING_RUNS)))
    compiled = opening.play(range(len(plain)))
    differs = ~np.isclose(compiled, plain, 1e-6, equal_nan=True).all(axis=(0, 2))
    if differs.any():
        raise ValueError(
            f"policy {type(program.policy).__name__} plays differently compiled and as plain "
            f"Python, by round {times[differs][0]}. The usual causes: np.argsort orders ties "
            'differently unless kind="mergesort"; NumPy adds booleans and small integers in their '
            "own type; np.empty is read before it is written. Or pass compiled=False."
        )
    _agreed.add(key)


def play_plain(job: Job, runs: range) -> Floats:
    """Plain Python can keep state outside the policy. If any has changed, run 0 must repeat."""
    program = job.program.open()
    job, before = replace(job, program=program), (program.digest, global_random_state())
    records = job.play(runs)
    if before != (Program(*program.layout.roots).digest, global_random_state()):
        again = job.play(runs[:1])
        if not job.progress.stopped and not np.array_equal(again, records[:1], equal_nan=True):
            raise ValueError(
                f"policy {type(program.policy).__name__} plays differently with the same seed: it "
                "uses global randomness, or keeps what it learns outside self. Draw from rng, and "
                "create all state in start."
            )
    return records
