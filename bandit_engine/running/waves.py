"""Makes the jobs of a simulation in which each run has an instance of its own.

Instances are drawn in the calling process, a *wave* of them at a time, and workers get their
numbers. So the function that draws them never travels.
"""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bandit_engine.compiling.advice import CompileError
from bandit_engine.compiling.dependencies import Dependencies, digest_of
from bandit_engine.compiling.origins import is_library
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


class PreparedRun(NamedTuple):
    number: int
    #: A job whose code can play it.
    job: Job
    #: What the run has of its own: its means, or a whole block. Plain Python needs neither.
    data: Floats | Block | None


def waves(runs: Iterator[PreparedRun], fewest: int) -> Iterator[list[Job]]:
    """Lists of jobs, each to be played before the next is drawn. One has at least `fewest` runs."""
    while True:
        wave, size, deadline = [], 0, time.perf_counter() + WAVE_SECONDS
        for run in runs:
            wave.append(run)
            data = run.data.memory if isinstance(run.data, Block) else run.data
            # Data is copied a few times on its way. Plain Python gains nothing from a long wave.
            size += WAVE_BYTES if data is None else 4 * data.nbytes
            if len(wave) >= fewest and (size >= WAVE_BYTES or time.perf_counter() > deadline):
                break
        if not wave:
            return
        yield [_joined(list(same)) for _, same in itertools.groupby(wave, lambda run: id(run.job))]


def _joined(runs: list[PreparedRun]) -> Job:
    means = [run.data for run in runs if isinstance(run.data, np.ndarray)]
    blocks = [run.data for run in runs if isinstance(run.data, Block)]
    numbers = range(runs[0].number, runs[-1].number + 1)
    return replace(runs[0].job, runs=numbers, means=means, blocks=blocks)


def prepared_runs(
    problems: Iterator[Problem],
    first: Setup,
    first_job: Job,
    set_up: Callable[[Problem], Setup],
    job_for: Callable[[Setup], Job],
) -> Iterator[PreparedRun]:
    """Instances that differ from the first only in their means share its start. Any other gets a
    start of its own, and shares the compiled loop.
    """
    program, jobs, digests = first_job.program, dict[tuple, Job](), set[str]()
    found = [f for code in program.dependencies.values() for f in code.functions]
    watched = [f for f in found if first_job.compiled and not is_library(f)]
    before = digest_of(*watched)
    shares = first_job.compiled and _start_ignores_means(first.problem, first.policy)
    shared = _all_but_means(first.problem) if shares else None
    for run, problem in enumerate(problems):
        # Looking at every run would cost more than a short run does.
        is_due = watched and (run < 32 or run % 32 == 0)
        if is_due and digest_of(*watched) != before:
            raise ValueError(
                f"policy {program.name} reads a global that changes from one instance to the next, "
                "which compiled code cannot see. In start, keep what you need of it on self."
            )
        if shared and _all_but_means(problem) == shared:
            yield PreparedRun(run, first_job, problem.means)
            continue
        # Going back and forth would make many tiny jobs.
        shared, setup = None, set_up(problem)
        if not first_job.compiled:
            yield PreparedRun(run, job_for(setup), None)
            continue
        layout = Layout(setup.world, shortcut_for(setup, first_job.leaps) or setup.policy)
        if (key := _code_key(layout)) not in jobs:
            jobs[key] = job_for(setup)
            digests.add(jobs[key].program.digest)
            if len(digests) > MOST_PROGRAMS:
                raise CompileError(
                    f"policy {program.name} or its problem keeps a function that varies with the "
                    "instance, so each run would be compiled afresh. Keep numbers and arrays."
                )
        yield PreparedRun(run, jobs[key], Block(layout))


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
