"""Makes the jobs of a simulation in which each run has an instance of its own.

Instances are drawn in the calling process, and workers get their numbers. So the function that
draws them never travels.
"""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from bandit_engine.compiling.dependencies import Dependencies
from bandit_engine.compiling.origins import is_library
from bandit_engine.compiling.program import Program
from bandit_engine.compiling.state import Block, Layout
from bandit_engine.model import Policy, Problem
from bandit_engine.parts.checks import Floats
from bandit_engine.running.job import Job
from bandit_engine.shortcuts.rules import shortcut_for
from bandit_engine.shortcuts.shortcut import Setup

# Instances are drawn until either is reached, and then played. All might not fit in memory.
WAVE_BYTES, WAVE_SECONDS = 10**8, 1.0
# The instances of one simulation may need so many compilations.
MOST_PROGRAMS = 8

#: One run: its number, the job whose code can play it, and what is the run's own.
Run = tuple[int, Job, Floats | Block | None]


def waves(runs: Iterator[Run], fewest: int) -> Iterator[list[Job]]:
    """Lists of jobs, each to be played before the next is drawn. One has at least `fewest` runs."""
    while True:
        wave, size, deadline = [], 0, time.perf_counter() + WAVE_SECONDS
        for run in runs:
            wave.append(run)
            own = run[2].memory if isinstance(run[2], Block) else run[2]
            # Plain Python reads the globals as they are, so it plays before the next draw.
            size += WAVE_BYTES if own is None else 200 + 4 * own.nbytes
            if len(wave) >= fewest and (size >= WAVE_BYTES or time.perf_counter() > deadline):
                break
        if not wave:
            return
        yield [_joined(list(same)) for _, same in itertools.groupby(wave, lambda run: id(run[1]))]


def _joined(runs: list[Run]) -> Job:
    numbers, jobs, own = zip(*runs, strict=True)
    means = [x for x in own if isinstance(x, np.ndarray)]
    blocks = [x for x in own if isinstance(x, Block)]
    return replace(jobs[0], runs=range(numbers[0], numbers[-1] + 1), means=means, blocks=blocks)


def prepared_runs(
    problems: Iterator[Problem],
    first: Setup,
    first_job: Job,
    set_up: Callable[[Problem], Setup],
    job_for: Callable[[Setup], Job],
) -> Iterator[Run]:
    """Instances that differ from the first only in their means share its start. Any other gets a
    start of its own, and shares the compiled loop.
    """
    program, jobs, digests = first_job.program, dict[tuple, Job](), set[str]()
    before = Program(program.world, program.policy, program.name).digest
    shares = first_job.compiled and _start_ignores_means(first.problem, first.policy)
    shared = _all_but_means(first.problem) if shares else None
    for run, problem in enumerate(problems):
        if shared and _all_but_means(problem) == shared:
            yield run, first_job, problem.means
            continue
        # Going back and forth would make many tiny jobs.
        shared, setup = None, set_up(problem)
        if not first_job.compiled:
            yield run, job_for(setup), None
            continue
        layout = Layout(setup.world, shortcut_for(setup, first_job.leaps) or setup.policy)
        if (key := _code_key(layout)) not in jobs:
            jobs[key] = job_for(setup)
            digests.add(jobs[key].program.digest)
            if len(digests) >= MOST_PROGRAMS:
                raise ValueError(
                    f"policy {program.name} or its problem keeps a function that varies with the "
                    "instance, so each run would be compiled afresh. Keep numbers and arrays, or "
                    "pass compiled=False."
                )
        yield run, jobs[key], Block(layout)
    if first_job.compiled and Program(program.world, program.policy, program.name).digest != before:
        raise ValueError(
            f"policy {program.name} reads a global that changes from one instance to the next, "
            "which compiled code cannot see. In start, keep what you need of the problem on self."
        )


def _start_ignores_means(problem: Problem, policy: Policy) -> bool:
    """A reader's `start` might learn of the instance by other ways, such as a global."""
    only_means = problem._differs_by_means and problem.hidden_from_learners == ("means",)
    return only_means and not policy.knows_means and is_library(type(policy).start)


def _all_but_means(problem: Problem) -> list:
    """Its class and its data, in a form that is quick to compare."""
    data: list = [type(problem)]
    for name, value in vars(problem).items():
        if isinstance(value, np.ndarray):
            data.append((value.shape, name != "means" and value.tobytes()))
        elif name != "graph":  # Its edges are in an array too.
            data.append(value if np.isscalar(value) or isinstance(value, tuple) else id(value))
    return data


def _code_key(layout: Layout) -> tuple:
    """Equal for layouts that one compiled loop can play. It is far quicker than a `Program`."""
    functions = [x for state in layout.states for x in vars(state).values() if callable(x)]
    return layout.kinds(), Dependencies(*functions).digest
