"""Sorts the runs of a simulation into batches, each of which one compiled loop can play."""

import functools
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bandit_engine.compiling.dependencies import is_library
from bandit_engine.compiling.program import Program
from bandit_engine.compiling.state import Block, Layout
from bandit_engine.model import BestArmWorld, Policy, Problem, is_redefined
from bandit_engine.parts import checks
from bandit_engine.running.instances import Instances, shown, watched_settings
from bandit_engine.running.job import (
    Job,
    Runs,
    code_key,
    constants_read,
    play_plain,
    require_same_both_ways,
    watch_globals,
)
from bandit_engine.running.progress import Progress
from bandit_engine.shortcuts.shortcut import with_shortcut

# Instances are drawn until either is reached, and then played.
WAVE_BYTES, WAVE_SECONDS = 10**8, 1.0
# The instances of one simulation may need so many compilations.
MOST_PROGRAMS = 8
# Instances that differ only in their means share a start, if there are this many.
FEWEST_ALIKE = 8
# Instances are drawn in bulk from so many runs up, and about so many means at a time.
FEWEST_IN_BULK, MEANS_IN_BULK = 32, 10**6
MEANS = ("means",)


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
        return None

    @staticmethod
    def _is_patched(program: Program, player: Any) -> bool:
        """The shortcuts are proved for the library's own code, and not for a method patched in."""
        return is_library(type(player)) and (
            id(player) in program.own or is_redefined(type(player))
        )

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
        play: Any = Job.play if self.setup.alone.compiled else play_plain
        job = replace(job or self.setup.alone, starts=self.starts, varying=varying, **changes)
        # Bound to the function, the job travels with each task. Passed to it, Dask would keep a
        # large one on a single worker, and lose it with that worker.
        return functools.partial(play, job, self.runs)

    def split(self, parts: int) -> list["Batch"]:
        count = len(self.runs)
        size = -(-count // parts)
        cuts = (slice(first, first + size) for first in range(0, count, size))
        return [Batch(self.setup, self.runs[c], self.means[c], self.starts[c]) for c in cuts]


class Drawing:
    """Batches of runs on drawn instances, a wave at a time, since all might not fit in memory.

    Instances are drawn here, and workers get their numbers. So the function never travels.
    """

    def __init__(self, simulation: Any, instances: Instances) -> None:
        self.simulation, self.instances = simulation, instances
        self.settings = watched_settings(simulation.policy)
        self.last: tuple[Any, Any] = None, None
        self.by_code: dict[tuple, Setup] = {}
        self.by_sight: dict[tuple, Setup] = {}
        self.mentioned: set[str] = set()

    def waves(self, fewest: int) -> Iterator[list[Batch]]:
        last = -1
        yield from self._one_by_one(last, fewest)

    def _sight(self, problem: Problem) -> tuple | None:
        if self.settings is None:
            return None
        return shown(problem, self.simulation.policy, self.settings)

    def _shares_a_start(self, problem: Problem, sight: tuple | None) -> bool:
        only_means = problem._differs_by_means and problem.hidden_from_learners == MEANS
        return bool(sight and only_means and self.simulation.compiled)

    def _one_by_one(self, last: int, fewest: int) -> Iterator[list[Batch]]:
        s = self.simulation
        drawn = self._watched(range(last + 1, s.runs))
        while last < s.runs - 1:
            singles: list[tuple[Setup, int, Any]] = []
            alike: dict[Any, tuple[list, list, list]] = defaultdict(lambda: ([], [], []))
            size, end, enough = 0, time.perf_counter() + WAVE_SECONDS, last + fewest
            for last, problem in drawn:
                if self._shares_a_start(problem, sight := self._sight(problem)):
                    runs, means, setups = alike[sight]
                    runs.append(last)
                    means.append(problem.means)
                    size += 200 + 32 * problem.arms
                    if len(setups) < FEWEST_ALIKE and sight not in self.by_sight:
                        setups.append(self._setup(last, problem, sight))
                        size += 4 * sum(getattr(x, "nbytes", 0) for x in vars(problem).values())
                else:
                    singles.append(self._single(self._setup(last, problem, sight), last))
                    size += singles[-1][2].memory.nbytes if singles[-1][2] else WAVE_BYTES
                if (size >= WAVE_BYTES or time.perf_counter() > end) and last >= enough:
                    break
            yield list(self._batches(alike, singles))

    def _batches(self, alike: dict, singles: list[tuple[Setup, int, Any]]) -> Iterator[Batch]:
        for sight, (runs, means, setups) in alike.items():
            if len(setups) == FEWEST_ALIKE:
                self.by_sight[sight] = setups[0]
            if sight in self.by_sight:
                yield Batch(self.by_sight[sight], np.array(runs), np.array(means))
            else:
                singles += map(self._single, setups, runs)
        singles.sort(key=lambda single: single[1])
        for setup, same in itertools.groupby(singles, lambda single: single[0]):
            _, runs, starts = zip(*same, strict=True)
            yield Batch(setup, np.array(runs), (), tuple(filter(None, starts)))

    def _watched(self, runs: range) -> Iterator[tuple[int, Problem]]:
        """Compiled code has the values that globals had when it was read."""
        s, check = self.simulation, None
        for run, problem in enumerate(self.instances.one_by_one(runs), runs.start):
            if run == runs.start and s.compiled:
                check = watch_globals(Program(s.first.world(), s.player, type(s.policy).__name__))
            if check and (run.bit_count() == 1 or run == s.runs - 1):
                check()
            yield run, problem

    def _single(self, setup: Setup, run: int) -> tuple[Setup, int, Block | None]:
        """Runs that differ only in their numbers share a job."""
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
