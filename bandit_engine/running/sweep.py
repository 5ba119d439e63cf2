"""`sweep`: every policy on every problem, kept in a folder. `load` reads what is kept."""

import contextlib
import inspect
import itertools
import uuid
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from bandit_engine.compiling.bytecode import digest
from bandit_engine.compiling.dependencies import Dependencies
from bandit_engine.compiling.origins import installation
from bandit_engine.compiling.state import members
from bandit_engine.model import Policy, Problem
from bandit_engine.results import archive
from bandit_engine.results.estimate import Estimate
from bandit_engine.results.result import FROM_CONTENT, Result
from bandit_engine.running.instances import Draw, is_draw, name_of
from bandit_engine.running.simulate import Simulation, is_compiled, named

if TYPE_CHECKING:
    import pandas as pd

#: Lists the cells of a folder's latest sweep.
INDEX = "sweep.npz"


def sweep(
    problems: Iterable[Problem | Draw] | Mapping[Any, Problem | Draw],
    policies: Iterable[Policy] | Mapping[Any, Policy],
    horizon: int,
    runs: int = 100,
    seed: int = 0,
    folder: archive.PathLike | None = None,
    *,
    n_jobs: int | None = None,
    times: ArrayLike | None = None,
    leaps: bool = True,
    compiled: bool = True,
    progress: bool = True,
) -> "pd.DataFrame":
    """Simulate each policy on each problem, as `compare` would, once all have been checked.

    The table has a row for each pair, with the columns problem, policy, regret, regret_margin,
    regret_low, regret_high, reward, benchmark, runs and horizon. The intervals are 95%.

    :param problems: a list, or a dictionary that names them. Each may be a function of `rng`.
    :param policies: a list, or a dictionary that names them.
    :param folder: keeps each finished cell, and supplies any whose code and parameters are as
        they were. `load(folder)` gives the table again.
    :param times: gives a row for each of these rounds and the horizon, and a column `round`.

    >>> from bandit_lib.stochastic import UCB1, Bernoulli
    >>> problems = {k: lambda rng, k=k: Bernoulli(rng.random(k)) for k in (2, 10)}
    >>> sweep(problems, [UCB1()], horizon=100, runs=10)["problem"].tolist()
    [2, 10]
    """
    rows = named("problems", problems, lambda x: name_of(x) if is_draw(x) else repr(x))
    columns = named("policies", policies)
    _refuse_late_binding(rows)
    place = None if folder is None else archive.checked_path("folder", folder)
    if place:
        archive.check_names("problems", rows)
        archive.check_names("policies", columns)
        if place.exists() and not place.is_dir():
            raise ValueError(f"folder {str(folder)!r} is a file")

    simulations = {}
    for cell in itertools.product(rows, columns):
        problem, policy = rows[cell[0]], columns[cell[1]]
        with _naming(cell):
            simulations[cell] = each = Simulation(
                problem, policy, horizon, runs, seed, n_jobs, times, False, leaps, True, progress
            )
            each.compiled &= is_compiled(each.first, policy, compiled)
    cells, by_round, files, tables = list(simulations), times is not None, {}, {}
    if place:
        # Before any code is run that could leave a trace in a class or a global.
        files = {cell: _file_name(rows[cell[0]], each) for cell, each in simulations.items()}
        for cell in cells:
            with contextlib.suppress(FileNotFoundError, ValueError):  # Missing, or damaged.
                tables[cell] = _rows(_cell(place / files[cell]), by_round)
                del simulations[cell]
    for cell, each in simulations.items():
        with _naming(cell):
            each.rehearse()
    if place:
        archive.write(place / INDEX, "sweep", {"files": files, "by_round": by_round})
    for count, cell in enumerate(list(simulations), len(tables) + 1):
        with _naming(cell):
            result = simulations.pop(cell).run(f"{count}/{len(cells)} {cell[1]!s:.30}")
        if place:
            result.save(place / files[cell])
        tables[cell] = _rows(result, by_round)
    return _table({cell: tables[cell] for cell in cells})


def _file_name(problem: Problem | Draw, cell: Simulation) -> str:
    """A digest of all that decides the cell. If some cannot be seen, the name is never reused."""
    # A built-in class is known by its name, so a patch to it shows only in the policy's members.
    found = Dependencies(problem, cell.first, cell.policy, members(cell.policy), into_library=False)
    options = cell.runs, cell.seed, cell.times.tolist(), cell.leaps, cell.compiled
    return f"{digest(installation(), found.digest, options, found.complete or uuid.uuid4())}.npz"


def load(path: archive.PathLike) -> Any:
    """A saved `Result` or `Comparison`, or the table of the latest sweep in a folder.

    Nothing is simulated, and nothing in the file is run.
    """
    file = archive.checked_path("path", path)
    if file.is_dir():
        file /= INDEX
    if not file.exists():
        raise FileNotFoundError(f"path {str(path)!r} holds no saved result or sweep")
    found = archive.read(
        file, FROM_CONTENT | {"sweep": lambda x: (dict(x["files"]), x["by_round"])}
    )
    if not isinstance(found, tuple):
        return found
    files, by_round = found
    paths = {cell: file.with_name(name) for cell, name in files.items()}
    tables = {cell: _rows(_cell(x), by_round) for cell, x in paths.items() if x.exists()}
    if len(tables) < len(files):
        unfinished = f"path {str(path)!r} has {len(tables)} of its sweep's {len(files)} cells"
        if not tables:
            raise ValueError(f"{unfinished}. Run the sweep again.")
        warnings.warn(f"{unfinished}. Run the sweep again to finish it.", stacklevel=2)
    return _table(tables)


def _refuse_late_binding(problems: dict[Any, Any]) -> None:
    """Functions made in a loop, which all read its last value, would fill the table with one."""
    seen: dict[tuple, tuple] = {}
    for name, draw in problems.items():
        if inspect.isfunction(draw):
            key = draw.__code__, Dependencies(draw, into_library=False).digest
            other, earlier = seen.setdefault(key, (name, draw))
            if earlier is not draw:
                raise ValueError(
                    f"problems {other!r} and {name!r} are the same function. If they were made in "
                    "a loop over k, bind its value: lambda rng, k=k: ..."
                )


def _cell(path: Path) -> Result:
    return archive.read(path, {"result": FROM_CONTENT["result"]})


@contextlib.contextmanager
def _naming(cell: tuple) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"It arose with the policy {cell[1]!r} on the problem {cell[0]!r:.200}.")
        raise


def _rows(result: Result, by_round: bool) -> list[dict[str, Any]]:
    rows = []
    for checkpoint in range(len(result.times)) if by_round else [-1]:
        regret = Estimate.of(result.regret[:, checkpoint])
        rows.append(
            ({"round": result.times[checkpoint]} if by_round else {})
            | {"regret": regret.mean, "regret_margin": regret.margin()}
            | regret.columns("regret")
            | {"reward": result.reward[:, checkpoint].mean(), "benchmark": result.benchmark}
            | {"runs": regret.runs, "horizon": result.times[-1]}
        )
    return rows


def _table(tables: dict[tuple, list[dict[str, Any]]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(
        {"problem": problem, "policy": policy} | row
        for (problem, policy), rows in tables.items()
        for row in rows
    )
