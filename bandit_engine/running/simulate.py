"""`simulate` and `compare`: many independent runs of one policy, or of several."""

import functools
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import joblib
import numba
import numpy as np
from numpy.typing import ArrayLike

from bandit_engine.compiling.dependencies import is_library
from bandit_engine.compiling.fingerprint import held
from bandit_engine.model import Policy, Problem, checked_problem
from bandit_engine.parts import checks
from bandit_engine.parts.checks import Ints
from bandit_engine.results.archive import plain
from bandit_engine.results.result import Comparison, Result
from bandit_engine.running.batches import Batch, Drawing, Setup
from bandit_engine.running.instances import Draw, Instances, data_of, is_draw, name_of, settings_of
from bandit_engine.running.job import OPENING_ROUNDS
from bandit_engine.running.progress import Progress

CHECKPOINTS_PER_DECADE = 10
# More batches than workers, so that one slow batch does not leave the others idle.
BATCHES_PER_WORKER = 4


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
    compiled: bool = True,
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
        all, the rounds in which the policy is sure to repeat itself are drawn at once.
    :param compiled: False runs the same code as plain Python, far more slowly.
    :param progress: show a bar once the work has lasted two seconds.
    """
    return Simulation(
        problem, policy, horizon, runs, seed, n_jobs, times, count_pulls, leaps, compiled, progress
    ).run()


class Simulation:
    """The steps of `simulate`. They are apart so that a sweep can check all before it runs any."""

    def __init__(
        self,
        problem: Any,
        policy: Policy,
        horizon: int,
        runs: int,
        seed: int,
        n_jobs: int | None,
        times: ArrayLike | None,
        count_pulls: bool,
        leaps: bool,
        compiled: bool,
        progress: bool,
    ) -> None:
        self.seed = checks.whole("seed", seed, 0, math.inf)
        self.instances = Instances(problem, self.seed) if is_draw(problem) else None
        self.first = self.instances.first() if self.instances else checked_problem(problem)
        self.horizon = checks.whole("horizon", horizon, 1, self.first.rounds)
        self.runs = checks.whole("runs", runs, 1)
        if n_jobs is not None and (n_jobs := checks.whole("n_jobs", n_jobs, -1)) == 0:
            raise ValueError("n_jobs must be positive, or -1 for every core, got 0")
        self.times = _checkpoints(times, self.horizon)
        self.policy, self.n_jobs, self.progress = policy, n_jobs, progress
        self.count_pulls, self.leaps = count_pulls, bool(leaps)
        self.compiled = bool(compiled and not numba.config.DISABLE_JIT)

    @functools.cached_property
    def player(self) -> Policy:
        return self.first.started(self.policy)

    @functools.cached_property
    def width(self) -> int:
        width = 2 + len(self.player.diagnostic_names) + (self.first.arms if self.count_pulls else 0)
        _refuse_if_too_large(self.runs, len(self.times), width)
        return width

    @functools.cached_property
    def workers(self) -> int:
        """More workers than cores would only cost memory."""
        workers = min(joblib.effective_n_jobs(self.n_jobs), self.runs)
        return min(workers, joblib.effective_n_jobs(-1)) if workers > 1 else 1

    @functools.cached_property
    def setup(self) -> Setup:
        return Setup(self, self.first, self.player)

    def rehearse(self) -> None:
        """Meet now whatever would stop the first run in its first rounds, compilation included."""
        opening = Batch(self.setup, range(1))
        next(self._records([opening], 1, times=np.array([min(self.horizon, OPENING_ROUNDS)])))

    def _records(self, wave: list[Batch], workers: int, **changes: Any) -> Iterator[tuple]:
        """Each batch's runs, and their records."""
        while wave:
            parts: Iterable = (batch.task(**changes)() for batch in wave)
            if workers > 1:
                pool = joblib.Parallel(
                    workers, prefer="threads", return_as="generator", batch_size=1
                )
                parts = pool([joblib.delayed(batch.task(**changes))() for batch in wave])
            left = []
            for part, batch in zip(parts, wave, strict=True):
                if part is None:
                    batch.setup.together = None
                    left.append(batch)
                else:
                    yield batch.runs, part
            wave = left

    def run(self, label: str = "") -> Result:
        names, shape = self.player.diagnostic_names, (self.runs, len(self.times), self.width)
        parts = 1 if self.workers == 1 else self.workers * BATCHES_PER_WORKER
        waves: Iterable = (
            Drawing(self, self.instances).waves(parts)
            if self.instances
            else [[Batch(self.setup, range(self.runs))]]
        )
        records, done, name = np.empty(shape), 0, repr(self.policy)
        with Progress(label or name, self.runs * self.horizon, self.progress) as bar:
            for wave in waves:
                batches = [part for batch in wave for part in batch.split(parts)]
                for runs, part in self._records(batches, self.workers, progress=bar):
                    if len(runs) == self.runs:
                        records = part
                    else:
                        records[runs] = part
                    bar.reach((done := done + len(runs)) * self.horizon)
        draw = self.instances and self.instances.draw
        return Result(
            policy=name,
            benchmark=self.first.benchmark,
            times=self.times,
            reward=records[:, :, 0],
            regret=records[:, :, 1],
            diagnostics={key: records[:, :, 2 + column] for column, key in enumerate(names)},
            pulls=records[:, :, 2 + len(names) :] if self.count_pulls else None,
            seed=self.seed,
            leaps=self.leaps,
            parameters=plain(held(self.policy)),
            problem=name_of(draw) if draw else type(self.first).__name__,
            problem_parameters=plain(settings_of(draw) if draw else data_of(self.first)),
            version=sys.modules["bandit_engine"].__version__,
        )


def _checkpoints(times: ArrayLike | None, horizon: int) -> Ints:
    if times is None:
        decades = np.arange(CHECKPOINTS_PER_DECADE * math.log10(horizon)) / CHECKPOINTS_PER_DECADE
        times = np.minimum(np.round(10**decades), horizon) if horizon > 1 else [1]
    return np.union1d(checks.whole_array("times", times, ("checkpoints",), 1, horizon), [horizon])


def _refuse_if_too_large(runs: int, checkpoints: int, width: int) -> None:
    import psutil

    # The records exist twice while the batches are joined, and each run has its seeds.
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
    compiled: bool = True,
    **options: Any,
) -> Comparison:
    """Simulate each policy with one seed, so that run r of each meets the same contexts.

    :param policies: a list, or a dictionary that names them. The first is the baseline.
    :param compiled: False runs your own policies and problems as plain Python. Pairs that are
        wholly the library's stay compiled.
    :param options: as for `simulate`.

    >>> from bandit_lib.stochastic import UCB1, Bernoulli, Thompson
    >>> contest = compare(Bernoulli([0.9, 0.6]), {"ucb": UCB1(), "ts": Thompson()}, horizon=1000)
    >>> bool(contest.difference("ts")[-1].interval()[1] < 0)
    True
    """
    contestants = named("policies", policies)
    first = problem
    if is_draw(problem):
        first = Instances(problem, checks.whole("seed", seed, 0, math.inf)).first()  # type: ignore[arg-type]
    for policy in contestants.values():  # Before any of them takes time.
        checked_problem(first).admit(policy)
    results = {}
    for name, policy in contestants.items():
        fast = is_compiled(first, policy, compiled)
        results[name] = simulate(
            problem, policy, horizon, runs, seed, n_jobs, compiled=fast, **options
        )
    return Comparison(results)


def is_compiled(problem: Any, policy: Policy, compiled: bool) -> bool:
    return compiled or (is_library(type(problem)) and is_library(type(policy)))


def named(argument: str, items: Any, name: Callable[[Any], str] = repr) -> dict[Any, Any]:
    """A list or a dictionary, as a dictionary."""
    if not isinstance(items, Iterable) or isinstance(items, str):
        raise TypeError(f"{argument} must be a list or a dictionary of {argument}, got {items!r}")
    pairs = list(items.items() if isinstance(items, Mapping) else ((name(x), x) for x in items))
    if not pairs:
        raise ValueError(f"{argument} must not be empty")
    if len(dict(pairs)) < len(pairs):
        raise ValueError(f"{argument} has two that print alike. Name them in a dictionary.")
    return dict(pairs)
