"""`simulate` and `compare`: many independent runs of one policy, or of several."""

import functools
import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import joblib
import numba
import numpy as np
from numpy.typing import ArrayLike

from bandit_lib._engine.batch import Job, play_plain, require_same_both_ways
from bandit_lib._engine.program import Program
from bandit_lib._engine.progress import Progress
from bandit_lib._engine.reading import is_library
from bandit_lib._parts import checks
from bandit_lib._parts.checks import Ints
from bandit_lib._run.model import Policy, Problem, checked_problem
from bandit_lib._run.results import Comparison, Result
from bandit_lib._run.shortcuts import with_shortcut

CHECKPOINTS_PER_DECADE = 10
# More batches than workers, so that one slow batch does not leave the others idle.
BATCHES_PER_WORKER = 4


def simulate(
    problem: Problem,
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
    horizon = checks.whole("horizon", horizon, 1, checked_problem(problem).rounds)
    runs = checks.whole("runs", runs, 1)
    seed = checks.whole("seed", seed, 0, math.inf)
    if n_jobs is not None and (n_jobs := checks.whole("n_jobs", n_jobs, -1)) == 0:
        raise ValueError("n_jobs must be positive, or -1 for every core, got 0")
    checkpoints = _checkpoints(times, horizon)
    player = problem.started(policy)
    names = player.diagnostic_names
    width = 2 + len(names) + (problem.arms if count_pulls else 0)
    _refuse_if_too_large(runs, len(checkpoints), width)

    world, leaps = problem.world(), bool(leaps)
    program = Program(world, with_shortcut(player, problem, horizon, leaps), type(policy).__name__)
    if id(player) in program.own and is_library(type(player)):
        # The shortcuts are proved for the library's own code, and not for a method patched in.
        program = Program(world, player, program.name)
    compiled = compiled and not numba.config.DISABLE_JIT
    # More workers than cores would only cost memory.
    workers = min(joblib.effective_n_jobs(n_jobs), runs)
    workers = min(workers, joblib.effective_n_jobs(-1)) if workers > 1 else 1
    batches = _split(runs, 1 if workers == 1 else workers * BATCHES_PER_WORKER)
    with Progress(repr(policy), runs * horizon, progress) as bar:
        job = Job(program, seed, checkpoints, width, leaps, compiled, bar)
        if compiled and program.own:
            require_same_both_ways(program, player, job, runs, problem.arms)
        # Bound to the function, the job travels with each task. Passed to it, Dask would keep a
        # large one on a single worker, and lose it with that worker.
        play = functools.partial(Job.play if compiled else play_plain, job)
        if len(batches) == 1:
            records = play(batches[0])
        else:
            pool = joblib.Parallel(workers, prefer="threads", return_as="generator", batch_size=1)
            records = np.empty((runs, len(checkpoints), width))
            for part, batch in zip(pool(map(joblib.delayed(play), batches)), batches, strict=True):
                records[batch.start : batch.stop] = part
                bar.reach(batch.stop * horizon)
    return Result(
        policy=repr(policy),
        benchmark=problem.benchmark,
        times=checkpoints,
        reward=records[:, :, 0],
        regret=records[:, :, 1],
        diagnostics={name: records[:, :, 2 + column] for column, name in enumerate(names)},
        pulls=records[:, :, 2 + len(names) :] if count_pulls else None,
    )


def _checkpoints(times: ArrayLike | None, horizon: int) -> Ints:
    if times is None:
        decades = np.arange(CHECKPOINTS_PER_DECADE * math.log10(horizon)) / CHECKPOINTS_PER_DECADE
        times = np.minimum(np.round(10**decades), horizon) if horizon > 1 else [1]
    return np.union1d(checks.whole_array("times", times, ("checkpoints",), 1, horizon), [horizon])


def _split(runs: int, batches: int) -> list[range]:
    edges = [runs * i // batches for i in range(batches + 1)]
    return [range(first, last) for first, last in itertools.pairwise(edges) if last > first]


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
    problem: Problem,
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
    :param compiled: False runs your own policies as plain Python. The library's stay compiled.
    :param options: as for `simulate`.

    >>> from bandit_lib.stochastic import UCB1, Bernoulli, Thompson
    >>> contest = compare(Bernoulli([0.9, 0.6]), {"ucb": UCB1(), "ts": Thompson()}, horizon=1000)
    >>> bool(contest.difference("ts")[-1].interval()[1] < 0)
    True
    """
    if not isinstance(policies, Iterable):
        raise TypeError(f"policies must be a list or a dictionary of policies, got {policies!r}")
    named = list(
        policies.items() if isinstance(policies, Mapping) else ((repr(p), p) for p in policies)
    )
    if not named:
        raise ValueError("policies must not be empty")
    for _, policy in named:  # Before any of them takes time.
        checked_problem(problem).admit(policy)
    if len(dict(named)) < len(named):
        raise ValueError("policies has two that print alike. Name them in a dictionary.")
    results = {}
    for name, policy in named:
        fast = compiled or type(policy).__module__.startswith("bandit_lib.")
        results[name] = simulate(
            problem, policy, horizon, runs, seed, n_jobs, compiled=fast, **options
        )
    return Comparison(results)
