"""`sweep`: every policy on every problem, kept in a folder. `load` reads what is kept."""

import contextlib
import functools
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_engine.compiling.bytecode import digest
from bandit_engine.compiling.dependencies import digest_of, stored_attributes
from bandit_engine.compiling.origins import installation
from bandit_engine.compiling.state import members
from bandit_engine.model import Policy, Problem
from bandit_engine.results import archive
from bandit_engine.results.estimate import Estimate
from bandit_engine.results.result import FROM_CONTENT, Result, median_and_worst, share_of_lp
from bandit_engine.running.instances import Draw, is_draw, name_of
from bandit_engine.running.simulate import Simulation, compiled_for, named

if TYPE_CHECKING:
    import pandas as pd

#: Lists the cells of a folder's latest sweep.
INDEX = "sweep.npz"
#: Before a cell with a reader's code is reused, so many runs are played again. Plain Python can
#: read a file in mid-play, so it gets more: at least one in ten.
REPLAYED_COMPILED, REPLAYED_PLAIN = 2, 10
#: `bandit-book verify` sets this environment variable, and no cell is then reused.
AFRESH = "BANDIT_BOOK_AFRESH"


def sweep(
    problems: Iterable[Problem | Draw] | Mapping[Any, Problem | Draw],
    policies: Iterable[Policy] | Mapping[Any, Policy],
    horizon: int,
    runs: int = 100,
    seed: int = 0,
    folder: archive.PathLike | None = None,
    *,
    baseline: Any = None,
    n_jobs: int | None = None,
    times: ArrayLike | None = None,
    leaps: bool = True,
    compiled: bool | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Simulate each policy on each problem, as `compare` would, once all have been checked.

    The table has a row for each pair, with the columns problem, policy, regret, regret_margin,
    regret_low, regret_high, reward, benchmark, runs, horizon, regret_median, regret_worst and
    reward_margin. Models with an LP add lp_share and lp_share_margin. The intervals are 95%.

    :param problems: a list, or a dictionary that names them. Each may be a function of `rng`.
    :param policies: a list, or a dictionary that names them.
    :param folder: keeps each finished cell, and supplies any that would come out as it
        did. `load(folder)` gives the table again.
    :param baseline: a policy's name. It adds the columns difference and difference_margin: a
        policy's regret less that one's, paired run by run.
    :param times: gives a row for each of these rounds and the horizon, and a column `round`.

    >>> from bandit_lib.stochastic import UCB1, Bernoulli
    >>> problems = {k: lambda rng, k=k: Bernoulli(rng.random(k)) for k in (2, 10)}
    >>> sweep(problems, [UCB1()], horizon=100, runs=10)["problem"].tolist()
    [2, 10]
    """
    rows = named("problems", problems, lambda x: name_of(x) if is_draw(x) else repr(x))
    columns = named("policies", policies)
    if baseline is not None and baseline not in columns:
        raise ValueError(f"baseline must be one of the policies {list(columns)}, got {baseline!r}")
    place = None if folder is None else archive.checked_path("folder", folder)
    if place:
        archive.check_names("problems", rows)
        archive.check_names("policies", columns)
        if place.exists() and not place.is_dir():
            raise ValueError(f"folder {str(folder)!r} is a file")

    simulations, warned = {}, set[str]()
    for cell in itertools.product(rows, columns):
        problem, policy = rows[cell[0]], columns[cell[1]]
        with _naming(cell):
            simulations[cell] = each = Simulation(
                problem, policy, horizon, runs, seed, n_jobs, times, False, leaps, None, progress
            )
            each.compiled, each.warned = compiled_for(each.first, policy, compiled), warned
    if place:  # Before any code is run that could leave a trace in a class or a global.
        inputs = {cell: _inputs(each) for cell, each in simulations.items()}
        drawn = {row: _instances(simulations[row, next(iter(columns))]) for row in rows}
    by_round, files, results, stale = times is not None, {}, {}, []
    for cell, each in simulations.items():
        with _naming(cell):
            each.rehearse()
            if place:
                files[cell] = digest(inputs[cell], drawn[cell[0]], _started(each)) + ".npz"
                stored = None if os.environ.get(AFRESH) else _cell(place / files[cell])
                if stored and _repeats(each, stored):
                    results[cell] = _trimmed(stored, by_round)
                elif stored:
                    stale.append(place / files[cell])

    @functools.cache  # So only the first call does anything.
    def list_cells(place: Path) -> None:
        """Called as late as can be: until then, `load` gives the folder's earlier sweep."""
        for path in stale:
            path.unlink(missing_ok=True)
        index = {"files": files, "by_round": by_round, "baseline": baseline}
        archive.write(place / INDEX, "sweep", index)

    cells = list(simulations)
    for count, cell in enumerate([x for x in cells if x not in results], len(results) + 1):
        with _naming(cell):
            result = simulations.pop(cell).run(f"{count}/{len(cells)} {cell[1]!s:.30}")
        if place:
            list_cells(place)
            result.save(place / files[cell])
        results[cell] = _trimmed(result, by_round)
    if place:
        list_cells(place)
    return _table({cell: results[cell] for cell in cells}, by_round, baseline)


def _inputs(cell: Simulation) -> str:
    """A digest of a cell's arguments, and of as much of its code as can be read."""
    # A built-in class is known by its name, so a patch to it shows only in the policy's members.
    code = digest_of(cell.first, cell.policy, members(cell.policy))
    options = cell.runs, cell.seed, cell.times.tolist(), cell.leaps, cell.is_compiled
    return digest(installation(), code, options)


def _instances(cell: Simulation) -> str:
    """A digest of every run's instance, so it does not matter what the function reads."""
    drawn = cell.instances.each(cell.runs) if cell.instances else ()
    return digest([digest_of(stored_attributes(problem)) for problem in drawn])


def _started(cell: Simulation) -> str:
    """A digest of what a reader's `start` leaves. It shows what that has read, from anywhere."""
    if not cell.job.program.with_readers_code:
        return ""
    from unittest import mock

    # What np.empty leaves in an array would differ every time.
    with mock.patch.multiple(np, empty=np.zeros, empty_like=np.zeros_like):
        return digest_of(vars(cell.first.started(cell.policy)))


def _repeats(cell: Simulation, stored: Result) -> bool:
    """Whether its first runs come out as stored."""
    if not cell.job.program.with_readers_code:
        return True
    runs = REPLAYED_COMPILED if cell.is_compiled else max(REPLAYED_PLAIN, cell.runs // 10)
    runs = min(runs, cell.runs)
    again = replace(cell, runs=runs).run(f"checking {cell.policy!s:.30}")
    return np.allclose(again.loss, stored.loss[:runs], rtol=1e-9, atol=0)


def load(path: archive.PathLike) -> Any:
    """A saved `Result` or `Comparison`, or the table of the latest sweep in a folder.

    Nothing is simulated, and nothing in the file is run.
    """
    file = archive.checked_path("path", path)
    if file.is_dir():
        file /= INDEX
    if not file.exists():
        raise FileNotFoundError(f"path {str(path)!r} holds no saved result or sweep")
    found = archive.read(file, FROM_CONTENT | {"sweep": dict})
    if not isinstance(found, dict):
        return found
    files, by_round = found["files"], found["by_round"]
    stored = ((cell, _cell(file.with_name(name))) for cell, name in files.items())
    results = {cell: _trimmed(result, by_round) for cell, result in stored if result}
    if len(results) < len(files):
        unfinished = f"path {str(path)!r} has {len(results)} of its sweep's {len(files)} cells"
        if not results:
            raise ValueError(f"{unfinished}. Run the sweep again.")
        warnings.warn(f"{unfinished}. Run the sweep again to finish it.", stacklevel=2)
    return _table(results, by_round, found.get("baseline"))


def _cell(path: Path) -> Result | None:
    """None if it is missing or damaged."""
    with contextlib.suppress(FileNotFoundError, ValueError):
        return archive.read(path, {"result": FROM_CONTENT["result"]})
    return None


@contextlib.contextmanager
def _naming(cell: tuple) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"It arose with the policy {cell[1]!r} on the problem {cell[0]!r:.200}.")
        raise


def _trimmed(result: Result, by_round: bool) -> Result:
    """Only what the table needs, since all the cells are kept until the last has run."""
    kept = slice(None if by_round else -1, None)
    reward, regret = result.reward[:, kept].copy(), result.regret[:, kept].copy()
    return Result(result.policy, result.benchmark, result.times[kept], reward, regret, {}, None)


def _table(results: dict[tuple, Result], by_round: bool, baseline: Any) -> "pd.DataFrame":
    import pandas as pd

    rows = []
    for (problem, policy), result in results.items():
        for k, t in enumerate(result.times):
            regret, reward = Estimate.of(result.regret[:, k]), Estimate.of(result.reward[:, k])
            row = {"problem": problem, "policy": policy} | ({"round": t} if by_round else {})
            row |= {"regret": regret.mean, "regret_margin": regret.margin()}
            row |= regret.columns("regret") | {"reward": reward.mean, "benchmark": result.benchmark}
            row |= {"runs": regret.runs, "horizon": result.times[-1]}
            row |= median_and_worst(result.regret[:, k]) | {"reward_margin": reward.margin()}
            if baseline is not None and (other := results.get((problem, baseline))):
                difference = Estimate.of(result.loss[:, k] - other.loss[:, k])
                row |= {"difference": difference.mean, "difference_margin": difference.margin()}
            rows.append(row | share_of_lp(result, k))
    return pd.DataFrame(rows)
