"""`simulate` and `compare`: many independent runs of one policy, or of several."""

import functools
import inspect
import math
import operator
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import joblib
import numba
import numpy as np
from numpy.typing import ArrayLike

from bandit_engine.compiling.advice import CompileError
from bandit_engine.compiling.dependencies import Dependencies, data_read_by, stored_attributes
from bandit_engine.compiling.origins import is_library
from bandit_engine.compiling.program import Program
from bandit_engine.compiling.state import State, members
from bandit_engine.model import Policy, Problem, checked_problem
from bandit_engine.parts import checks
from bandit_engine.parts.checks import Floats, Ints
from bandit_engine.results.archive import plain
from bandit_engine.results.result import Comparison, Result
from bandit_engine.running.instances import Draw, Instances, is_draw, name_of, settings_of
from bandit_engine.running.job import OPENING_ROUNDS, Job, require_same_both_ways
from bandit_engine.running.progress import Progress
from bandit_engine.running.waves import prepared_runs, waves
from bandit_engine.shortcuts.index_kernel import IndexKernel
from bandit_engine.shortcuts.rules import kernel_applies, shortcut_for
from bandit_engine.shortcuts.shortcut import Setup
from bandit_engine.version import __version__

CHECKPOINTS_PER_DECADE = 10
# More jobs than workers, so that one slow job does not leave the others idle.
JOBS_PER_WORKER = 4
# With fewer runs for each worker, the kernel would be mostly idle.
FEWEST_RUNS_IN_THE_KERNEL = 32
# With more numbers recorded in a run, the records of its idle runs would crowd the memory.
MOST_RECORDED_IN_THE_KERNEL = 10**5
# Of drawn instances, so many have their draws held to their declared means.
CHECKED_INSTANCES = 3
# A compiled round takes about this long for each arm, and ten times as long besides.
COMPILED_SECONDS = 3e-9

Value = TypeVar("Value")


def simulate(
    problem: Problem | Draw,
    policy: Policy,
    horizon: int,
    runs: int = 100,
    seed: int = 0,
    n_jobs: int | None = None,
    *,
    times: ArrayLike | None = None,
    count_pulls: bool = False,
    leaps: bool = True,
    compiled: bool | None = None,
    progress: bool = True,
) -> Result:
    """Play `policy` on `problem` for `horizon` rounds, `runs` times over.

    Run r depends on `seed` and r alone, so `n_jobs` and further runs leave it unchanged. The
    problem and the policy draw from separate streams, so all policies meet the same contexts.

    :param problem: a problem, or a function of `rng` that draws one for each run. That `rng` is
        a third stream, so all policies meet the same instances.
    :param horizon: rounds in a run, at most 10¹⁵.
    :param n_jobs: threads to use, at most one for each core, which is -1. The default is one, or
        what `joblib.parallel_config` says, which is how to use a Dask cluster.
    :param times: rounds after which to record; ten a decade by default. The horizon is added.
    :param count_pulls: also record each arm's plays, in `Result.pulls`.
    :param leaps: allow the shortcuts that change the draws, though not the law of a run. Above
        all, the rounds in which the policy is all but sure to repeat itself are drawn at once.
    :param compiled: by default, code that numba cannot compile runs as plain Python, with a
        warning. True makes that an error. False runs everything as plain Python, far more slowly.
    :param progress: show a bar once the work has lasted two seconds.
    """
    return Simulation(
        problem, policy, horizon, runs, seed, n_jobs, times, count_pulls, leaps, compiled, progress
    ).run()


@dataclass
class Simulation:
    """The steps of `simulate`: check the arguments, make a job, split it, play it and gather.

    They are apart so that a sweep can check every cell before it runs any.
    """

    problem: Any
    policy: Policy
    horizon: int
    runs: int
    seed: int = 0
    n_jobs: int | None = None
    times: Any = None
    count_pulls: bool = False
    leaps: bool = True
    compiled: bool | None = None
    progress: bool = True
    #: The warnings that have been given. A sweep's cells share them.
    warned: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.seed = checks.whole("seed", self.seed, 0, math.inf)
        self.instances = Instances(self.problem, self.seed) if is_draw(self.problem) else None
        #: The problem of run 0.
        self.first = self.instances[0] if self.instances else checked_problem(self.problem)
        self.horizon = checks.whole("horizon", self.horizon, 1, self.first.rounds)
        self.runs = checks.whole("runs", self.runs, 1)
        n_jobs = None if self.n_jobs is None else checks.whole("n_jobs", self.n_jobs, -1)
        if n_jobs == 0:
            raise ValueError("n_jobs must be positive, or -1 for every core, got 0")
        self.times, self.leaps = _checkpoints(self.times, self.horizon), bool(self.leaps)
        self.compiled = False if numba.config.DISABLE_JIT else self.compiled
        # More workers than cores would only cost memory.
        workers = min(joblib.effective_n_jobs(n_jobs), self.runs)
        self.workers = min(workers, joblib.effective_n_jobs(-1)) if workers > 1 else 1

    @functools.cached_property
    def setup(self) -> Setup:
        """The policy's `start` is called here, once for all the runs on this problem."""
        policy = self.first.started(self.policy)
        return Setup(self.first, self.first.world(), policy, self.horizon)

    @functools.cached_property
    def width(self) -> int:
        """A checkpoint records the reward, the regret, the diagnostics and perhaps the pulls."""
        width = (
            2 + self.setup.policy.diagnostics.size + (self.first.arms if self.count_pulls else 0)
        )
        _refuse_if_too_large(self.runs, len(self.times), width)
        return width

    @functools.cached_property
    def job(self) -> Job:
        """All the runs, on the problem of run 0."""
        pays = self.is_compiled and self.runs >= FEWEST_RUNS_IN_THE_KERNEL * self.workers
        pays &= len(self.times) * self.width <= MOST_RECORDED_IN_THE_KERNEL
        job = self._job_for(self.setup, with_kernel=pays and kernel_applies(self.setup))
        later = range(1, min(self.runs, CHECKED_INSTANCES))
        for problem in self.first, *(self.instances[run] for run in later if self.instances):
            problem._check_draws(self.horizon, self.runs, self.is_compiled)
        return job

    @property
    def is_compiled(self) -> bool:
        return self.compiled is None or bool(self.compiled)

    def run(self, label: str = "") -> Result:
        return self._falling_back(lambda: self._run(label))

    def rehearse(self) -> None:
        """Meet now whatever would stop the first run in its first rounds, compilation included."""
        self._falling_back(lambda: self._opening().play())

    def _opening(self) -> Job:
        return replace(self.job, runs=range(1), times=np.array([min(self.horizon, OPENING_ROUNDS)]))

    def _falling_back(self, work: Callable[[], Value]) -> Value:
        """Do it again as plain Python if it does not compile, unless the caller insists."""
        try:
            return work()
        except CompileError as error:
            if self.compiled is not None:
                raise
            reason = str(error)
        self.compiled = False
        vars(self).pop("job", None)
        # A mere bug fails here too, with Python's own message, and then needs no warning.
        opening, began = self._opening(), time.perf_counter()
        opening.play()
        gain = (time.perf_counter() - began) / opening.times[0] / COMPILED_SECONDS
        gain = 10 ** round(math.log10(np.clip(gain / (10 + self.first.arms), 10, 1000)))
        if reason not in self.warned:
            self.warned.add(reason)
            ending = f"It runs as plain Python. Compiled, it would be about {gain:,} times as fast."
            warnings.warn(f"{reason}\n{ending}", stacklevel=5)
        return work()

    def _run(self, label: str) -> Result:
        parts = 1 if self.workers == 1 else self.workers * JOBS_PER_WORKER
        all_waves: Iterable[list[Job]] = [[self.job]]
        if self.instances:
            problems = self.instances.each(self.runs)
            each_run = prepared_runs(problems, self.setup, self.job, self._set_up, self._job_for)
            all_waves = waves(each_run, fewest=parts)
        records = np.empty((self.runs, len(self.times), self.width))
        with Progress(label or repr(self.policy), self.runs * self.horizon, self.progress) as bar:
            for wave in all_waves:
                jobs = [replace(part, progress=bar) for job in wave for part in job.split(parts)]
                for played, job in zip(self._play(jobs), jobs, strict=True):
                    records[job.runs.start : job.runs.stop] = played
                    bar.reach(job.runs.stop * self.horizon)
        if not records[:, -1, 0].any():
            self._refuse_if_idle()
        return self._result(records)

    def _refuse_if_idle(self) -> None:
        """A slip in writing to `chosen` plays nothing, which breaks no rule of a round."""
        select, arms = vars(self.first.policy_type).get("select"), self.first.arms
        is_own = not is_library(type(self.policy))
        if is_own and select and "chosen" in inspect.signature(select).parameters:
            before_pulls = 2 + self.setup.policy.diagnostics.size
            records = replace(self.job, runs=range(1), width=before_pulls + arms).play()
            if not records[0, -1, before_pulls:].any():
                rule = inspect.getdoc(select)
                raise ValueError(f"policy {self.policy} never plays an arm. {rule}")

    def _job_for(self, setup: Setup, with_kernel: bool = False) -> Job:
        name = type(self.policy).__name__
        program = Program(setup.world, shortcut_for(setup, self.leaps) or setup.policy, name)
        kernel = Program(IndexKernel(setup), setup.policy, name) if with_kernel else None
        options = self.seed, self.times, self.width, self.leaps, self.is_compiled
        job = Job(program, kernel, range(self.runs), *options)
        if self.is_compiled and program.with_readers_code:
            require_same_both_ways(job, setup)
        return job

    def _set_up(self, problem: Problem) -> Setup:
        """For a later run's instance. Runs are averaged, so they must record the same things."""
        checks.whole("horizon", self.horizon, 1, problem.rounds)
        policy = problem.started(self.policy)
        for what, first, this in [
            ("benchmark", self.first.benchmark, problem.benchmark),
            ("diagnostics", self.setup.policy.diagnostic_names, policy.diagnostic_names),
            ("number of arms", self.first.arms, problem.arms if self.count_pulls else None),
        ]:
            if this is not None and this != first:
                raise ValueError(
                    f"problem must keep the {what} the same in every run, but run 0 has "
                    f"{first!r} and a later one has {this!r}"
                )
        return Setup(problem, problem.world(), policy, self.horizon)

    def _play(self, jobs: list[Job]) -> Iterable[Floats]:
        if self.workers == 1:
            return (job.play() for job in jobs)
        pool = joblib.Parallel(self.workers, prefer="threads", return_as="generator", batch_size=1)
        # Bound to the function, a job travels with its task. As an argument, Dask would keep a
        # large one on a single worker, and lose it with that worker.
        tasks = [functools.partial(operator.methodcaller("play"), job) for job in jobs]
        return pool([joblib.delayed(task)() for task in tasks])

    def _result(self, records: Floats) -> Result:
        names = self.setup.policy.diagnostic_names
        if self.instances:
            problem, data = name_of(self.instances.draw), settings_of(self.instances.draw)
        else:
            problem, data = type(self.first).__name__, stored_attributes(self.first)
            data = {name: x for name, x in data.items() if name[0] != "_" or not is_library(x)}
        return Result(
            policy=repr(self.policy),
            benchmark=self.first.benchmark,
            times=self.times,
            reward=records[:, :, 0],
            regret=records[:, :, 1],
            diagnostics={key: records[:, :, 2 + column] for column, key in enumerate(names)},
            pulls=records[:, :, 2 + len(names) :] if self.count_pulls else None,
            seed=self.seed,
            leaps=self.leaps,
            parameters=plain(stored_attributes(self.policy)),
            problem=problem,
            problem_parameters=plain(data),
            version=__version__,
        )


def _checkpoints(times: ArrayLike | None, horizon: int) -> Ints:
    if times is None:
        decades = np.arange(CHECKPOINTS_PER_DECADE * math.log10(horizon)) / CHECKPOINTS_PER_DECADE
        times = np.minimum(np.round(10**decades), horizon) if horizon > 1 else [1]
    return np.union1d(checks.whole_array("times", times, ("checkpoints",), 1, horizon), [horizon])


def _refuse_if_too_large(runs: int, checkpoints: int, width: int) -> None:
    import psutil

    # The records exist twice while the jobs' are gathered, and each run has its seeds.
    needed = runs * (2 * 8 * checkpoints * width + 80)
    available = psutil.virtual_memory().available
    if needed > available:
        raise MemoryError(
            f"runs: {runs:,} runs of {checkpoints:,} checkpoints need {needed / 1e9:,.1f} GB, and "
            f"{available / 1e9:,.1f} GB is free. Ask for fewer runs or fewer times."
        )


def compare(
    problem: Problem | Draw,
    policies: Iterable[Policy] | Mapping[str, Policy],
    horizon: int,
    runs: int = 100,
    seed: int = 0,
    n_jobs: int | None = None,
    *,
    compiled: bool | None = None,
    **options: Any,
) -> Comparison:
    """Simulate each policy with one seed, so that run r of each meets the same contexts.

    :param policies: a list, or a dictionary that names them. The first is the baseline.
    :param compiled: as for `simulate`, and for each policy apart. With False, pairs of a problem
        and a policy that are wholly the library's stay compiled.
    :param options: as for `simulate`.

    >>> from bandit_lib.stochastic import UCB1, Bernoulli, Thompson
    >>> contest = compare(Bernoulli([0.9, 0.6]), {"ucb": UCB1(), "ts": Thompson()}, horizon=1000)
    >>> bool(contest.difference("ts")[-1].interval()[1] < 0)
    True
    """
    contestants = named("policies", policies)
    first = problem
    if is_draw(problem):
        first = Instances(problem, checks.whole("seed", seed, 0, math.inf))[0]  # type: ignore[arg-type]
    for policy in contestants.values():  # Before any of them takes time.
        checked_problem(first).admit(policy)
    results = {}
    for name, policy in contestants.items():
        fast = compiled_for(first, policy, compiled)
        results[name] = simulate(
            problem, policy, horizon, runs, seed, n_jobs, compiled=fast, **options
        )
    return Comparison(results)


def compiled_for(problem: object, policy: Policy, compiled: bool | None) -> bool | None:
    classes = getattr(problem, "world_type", type(problem)), type(policy)
    return all(map(is_library, classes)) or compiled


def named(argument: str, items: Any, name: Callable[[Any], str] = repr) -> dict[Any, Any]:
    """A list or a dictionary, as a dictionary."""
    if not isinstance(items, Iterable) or isinstance(items, str):
        raise TypeError(f"{argument} must be a list or a dictionary of {argument}, got {items!r}")
    pairs = list(items.items() if isinstance(items, Mapping) else ((name(x), x) for x in items))
    if not pairs:
        raise ValueError(f"{argument} must not be empty")
    if len(dict(pairs)) < len(pairs):
        raise ValueError(f"{argument} has two that print alike. Name them in a dictionary.")
    _refuse_late_binding(argument, dict(pairs))
    return dict(pairs)


def _refuse_late_binding(argument: str, items: dict[Any, Any]) -> None:
    """Functions or classes that are made in a loop all read its last value, and so are one."""
    seen: dict[tuple, tuple] = {}
    for name, item in items.items():
        settings = members(item).values() if isinstance(item, State) else [item]
        # Text is left out, since a label may differ where nothing else does.
        found = Dependencies([x for x in settings if not isinstance(x, str)], into_library=False)
        readers = [function for function in found.functions if data_read_by(function)]
        key = found.digest, *(function.__code__ for function in readers)
        other, earlier = seen.setdefault(key, (name, readers))
        if earlier != readers:  # Equal code and values, but in functions that were made apart.
            raise ValueError(
                f"{argument} {other!r} and {name!r} are the same code, reading the same values. If "
                "they were made in a loop over k, each sees only its last value. Bind it, as in "
                "lambda rng, k=k: ..., or give it to a class's __init__. Otherwise, drop one."
            )
