"""Sorts the runs of a simulation into batches, each of which one compiled loop can play."""

import functools
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bandit_lib._engine.batch import (
    Job,
    Runs,
    code_key,
    constants_read,
    play_plain,
    require_same_both_ways,
    watch_globals,
)
from bandit_lib._engine.program import Program
from bandit_lib._engine.progress import Progress
from bandit_lib._engine.reading import is_library
from bandit_lib._engine.state import Block, Layout
from bandit_lib._parts import checks
from bandit_lib._run.instances import Instances, shown, starts_by_problem
from bandit_lib._run.lanes import LANES, lanes_for, play_in_lanes
from bandit_lib._run.model import BestArmWorld, Policy, Problem
from bandit_lib._run.shortcuts import with_shortcut

# Instances are drawn until either is reached, and then played.
WAVE_BYTES, WAVE_SECONDS = 10**8, 1.0
# The instances of one simulation may need so many compilations.
MOST_PROGRAMS = 8
# Instances that differ only in their means share a start, if there are this many.
FEWEST_ALIKE = 8


class Setup:
    """A problem, a policy that has started on it, and the jobs that can play them."""

    def __init__(self, simulation: Any, problem: Problem, player: Policy) -> None:
        self.simulation, self.problem, self.player = simulation, problem, player
        self.name, self.world = type(player).__name__, problem.world()
        self.fast = with_shortcut(player, problem, simulation.horizon, simulation.leaps)
        self.host = self.world if self.fast is player else self.fast.hosted(self.world)

    @functools.cached_property
    def alone(self) -> Job:
        program = Program(self.host, self.fast, self.name)
        if self._is_patched(program, self.player):
            program = Program(self.world, self.player, self.name)
        return self._checked(self._job(program), Job.play)

    @functools.cached_property
    def together(self) -> Job | None:
        """A job that plays in lanes, if the policy can."""
        if not (lanes := lanes_for(self.simulation, self.problem, self.world, self.player)):
            return None
        program = Program(lanes, self.player, self.name)
        if self._is_patched(program, self.player) or id(lanes) in program.own:
            return None
        return self._checked(replace(self._job(program), lanes=LANES), play_in_lanes)

    @staticmethod
    def _is_patched(program: Program, player: Any) -> bool:
        """The shortcuts are proved for the library's own code, and not for a method patched in."""
        return id(player) in program.own and is_library(type(player))

    def _job(self, program: Program) -> Job:
        s = self.simulation
        return Job(program, s.seed, s.times, s.width, s.leaps, s.compiled, Progress())

    def _checked(self, job: Job, play: Callable[..., Any]) -> Job:
        if job.compiled and job.program.open().own:
            bare = self.world, self.player
            require_same_both_ways(job, bare, self.simulation.runs, self.problem.arms, play)
        return job


class Batch(NamedTuple):
    setup: Setup
    runs: Runs
    #: What sets its runs apart, if they have instances of their own: a row or a block for each.
    means: Any = ()
    starts: tuple[Block, ...] = ()

    def task(self, **changes: Any) -> Callable[[], np.ndarray | None]:
        """It gives the records, or None if it has tried lanes and a run had to leave them."""
        varying = {}
        if len(self.means):
            varying = {"means": self.means, "gaps": BestArmWorld.gaps_of(self.means)}
        job = None if self.starts else self.setup.together
        play: Any = play_in_lanes if job else Job.play if self.setup.alone.compiled else play_plain
        job = replace(job or self.setup.alone, starts=self.starts, varying=varying, **changes)
        # Bound to the function, the job travels with each task. Passed to it, Dask would keep a
        # large one on a single worker, and lose it with that worker.
        return functools.partial(play, job, self.runs)

    def split(self, parts: int) -> list["Batch"]:
        count = len(self.runs)
        size = -(-count // parts)
        size += -size % LANES if not self.starts and self.setup.together else 0
        cuts = (slice(first, first + size) for first in range(0, count, size))
        return [Batch(self.setup, self.runs[c], self.means[c], self.starts[c]) for c in cuts]


class Drawing:
    """Batches of runs on drawn instances, a wave at a time, since all might not fit in memory.

    Instances are drawn here, and workers get their numbers. So the function never travels.
    """

    def __init__(self, simulation: Any, instances: Instances) -> None:
        self.simulation, self.instances = simulation, instances
        self.can_share = starts_by_problem(simulation.policy)
        self.last: tuple[Any, Any] = None, None
        self.by_code: dict[tuple, Setup] = {}
        self.by_sight: dict[tuple, Setup] = {}
        self.mentioned: set[str] = set()

    def waves(self, fewest: int) -> Iterator[list[Batch]]:
        drawn, last = self._watched(), -1
        while last < self.simulation.runs - 1:
            singles: list[tuple[Setup, int, Any]] = []
            alike: dict[tuple, tuple[list, list, list]] = defaultdict(lambda: ([], [], []))
            size, end, enough = 0, time.perf_counter() + WAVE_SECONDS, last + fewest
            for last, problem in drawn:
                sight = shown(problem) if self.can_share else None
                if sight and problem._differs_by_means and self.simulation.compiled:
                    runs, means, problems = alike[sight]
                    runs.append(last)
                    means.append(problem.means)
                    size += 200 + 32 * problem.arms
                    if len(problems) < FEWEST_ALIKE:  # To keep more would only busy the collector.
                        problems.append(problem)
                        size += 2 * sum(np.size(x) * 8 for x in vars(problem).values())
                else:
                    singles.append(self._single(last, problem, sight))
                    size += singles[-1][2].memory.nbytes if singles[-1][2] else WAVE_BYTES
                if (size >= WAVE_BYTES or time.perf_counter() > end) and last >= enough:
                    break
            wave = []
            for sight, (runs, means, problems) in alike.items():
                if len(runs) >= FEWEST_ALIKE and sight not in self.by_sight:
                    self.by_sight[sight] = self._setup(runs[0], problems[0], sight)
                if sight in self.by_sight:
                    wave.append(Batch(self.by_sight[sight], np.array(runs), np.array(means)))
                else:
                    singles += map(self._single, runs, problems, itertools.repeat(sight))
            singles.sort(key=lambda single: single[1])
            for setup, same in itertools.groupby(singles, lambda single: single[0]):
                _, numbers, starts = zip(*same, strict=True)
                wave.append(Batch(setup, np.array(numbers), (), tuple(filter(None, starts))))
            yield wave

    def _watched(self) -> Iterator[tuple[int, Problem]]:
        """Compiled code has the values that globals had when it was read."""
        s, check = self.simulation, None
        for run, problem in enumerate(self.instances.first(s.runs)):
            if run == 0 and s.compiled:
                check = watch_globals(Program(s.first.world(), s.player, type(s.policy).__name__))
            yield run, problem
            if check and (run.bit_count() == 1 or run == s.runs - 1):
                check()

    def _single(self, run: int, problem: Problem, sight: Any) -> tuple[Setup, int, Block | None]:
        """Runs that differ only in their numbers share a job."""
        setup = self._setup(run, problem, sight)
        if not self.simulation.compiled:
            setup.alone  # noqa: B018  # Its code is read before the next draw.
            return setup, run, None
        layout = Layout(setup.host, setup.fast)
        if (key := code_key(layout, self.mentioned)) not in self.by_code:
            if len(self.by_code) == MOST_PROGRAMS:
                raise ValueError(
                    f"policy {setup.name} or its problem keeps a function that varies with the "
                    "instance, so each run would be compiled afresh. Keep numbers and arrays, or "
                    "pass compiled=False."
                )
            self.mentioned |= constants_read(setup.alone.program.open())
            self.by_code[key := code_key(layout, self.mentioned)] = setup
        if type(self.by_code[key].alone.program.open().policy) is not type(setup.fast):
            layout = Layout(setup.world, setup.player)  # The job has declined the shortcut.
        return self.by_code[key], run, Block(layout)

    def _setup(self, run: int, problem: Problem, sight: Any) -> Setup:
        s = self.simulation
        checks.whole("horizon", s.horizon, 1, problem.rounds)
        # A learner that is shown what it was shown before would start as it did before.
        if sight is None or sight != self.last[0]:
            self.last = sight, problem.started(s.policy)
        elif not problem._differs_by_means:
            problem.admit(s.policy)
        # Runs are averaged, so they must record the same things.
        for what, first, this in [
            ("benchmark", s.first.benchmark, problem.benchmark),
            ("diagnostics", s.player.diagnostic_names, self.last[1].diagnostic_names),
            ("number of arms", s.first.arms, problem.arms if s.count_pulls else None),
        ]:
            if this is not None and this != first:
                raise ValueError(
                    f"problem must keep the {what} the same in every run, but run 0 has "
                    f"{first!r} and run {run} has {this!r}"
                )
        return Setup(s, problem, self.last[1])
