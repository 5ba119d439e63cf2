"""Times `simulate` beside its rivals, and checks that all reach the same regret.

Usage: python benchmarks/speed.py PEERS_PYTHON
"""

import functools
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy_loops
from scipy.optimize import linprog

import bandit_lib as bl
from bandit_lib import blocking, recharging, side_observations, stochastic

HORIZON, RUNS = 10**4, 1000
TEN = stochastic.Bernoulli(np.linspace(0.1, 0.9, 10))
DESK = blocking.random_problem(np.random.default_rng(0), 5, 5, 6)
#: The constraints of a 5 × 5 desk's LP: one for each arm, then one for each context.
DESK_ROWS = np.vstack([np.repeat(np.eye(5), 5, axis=1), np.tile(np.eye(5), 5)])
PLAYLIST = recharging.random_problem(np.random.default_rng(0), 10, 5, 1)
NEIGHBOURS = abs(np.arange(5)[:, None] - np.arange(5)) <= 1
PATH = side_observations.Problem([1, 0.8, 0.7, 0.5, 0.2], np.where(NEIGHBOURS, 1, np.inf))

BARE_SCRIPT = """
import numba
@numba.njit(cache=True)
def double(x):
    return 2 * x
double(1)
"""
SMALL_SCRIPT = """
import bandit_lib as bl
bl.simulate(bl.stochastic.Bernoulli([0.9, 0.6]), bl.stochastic.UCB1(), horizon=1000, runs=10)
"""
OWN_SCRIPT = """
import math
import bandit_lib as bl
class Mine(bl.stochastic.IndexPolicy):
    monotone = True
    def index(self, average, pulls, log_n):
        return average + math.sqrt(2 * log_n / pulls)
bl.simulate(bl.stochastic.Bernoulli([0.9, 0.6]), Mine(), horizon=1000)
"""


class ReadersUCB(stochastic.IndexPolicy):
    """UCB1 as a reader would write it."""

    monotone = True

    def index(self, average, pulls, log_n):
        return average + math.sqrt(2 * log_n / pulls)


@dataclass
class Timing:
    seconds: float
    regrets: np.ndarray
    horizon: int = HORIZON

    @property
    def speed(self):
        return self.horizon * len(self.regrets) / self.seconds


def line(*cells):
    print("", *cells, "", sep=" | ", flush=True)


def heading(*cells):
    print()
    line(*cells)
    line(*["---"] * len(cells))


def timed(work, tries=3):
    """The least wall time, and the answer."""
    seconds = []
    for _ in range(tries):
        began = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - began)
    return min(seconds), answer


def ours(problem, policy, horizon=HORIZON, runs=RUNS, tries=3, **options):
    def play(horizon=horizon, runs=runs):
        return bl.simulate(problem, policy, horizon, runs, progress=False, **options).regret[:, -1]

    for few in 1, runs:  # Compiles, for runs alone and side by side.
        play(10, few)
    return Timing(*timed(play, tries), horizon)


def numpy_loop(loop, problem, tries=3):
    return Timing(*timed(lambda: loop(problem, HORIZON, RUNS), tries))


def peer(python, name, policy, runs):
    command = [python, Path(__file__).with_name("peers.py"), name, policy, str(HORIZON), str(runs)]
    one_core = os.environ | {"RAYON_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    seconds, regrets = json.loads(subprocess.check_output(command, env=one_core))
    return Timing(seconds, np.array(regrets))


def linprog_each_round(horizon=600, runs=10):
    """UCB-CBB with a call to `linprog` in each round. Only those calls are timed."""
    limits, seconds = np.concatenate([1 / DESK.delays, DESK.frequencies]), []

    class WithLinprog(blocking.UCBCBB):
        def noisy_indices(self, t, indices, rng):
            # The noise that breaks ties must be above this solver's tolerance.
            return super().noisy_indices(t, indices, rng) + 1e-5 * rng.random(25)

        def plan(self, indices):
            took, solution = timed(lambda: linprog(-indices, DESK_ROWS, limits), tries=1)
            seconds.append(took)
            return solution.x.reshape(5, 5)

    result = bl.simulate(DESK, WithLinprog(), horizon, runs, compiled=False, progress=False)
    return Timing(sum(seconds), result.regret[:, -1], horizon)


def row(work, mine, rival_name, rival, target=None):
    """Print a line of the table. Return whether the two regrets agree."""
    agree, regrets = True, ""
    if mine.horizon == rival.horizon:
        a, b = bl.Estimate.of(mine.regrets), bl.Estimate.of(rival.regrets)
        agree = abs(a.mean - b.mean) <= np.hypot(a.margin(0.9999), b.margin(0.9999))
        regrets = f"{a:,.1f}, {b:,.1f}" + ("" if agree else " DIFFERENT")
    ratio = mine.speed / rival.speed
    goal = "" if target is None else f"{target:,}×: {'met' if ratio >= target else 'missed'}"
    cells = work, f"{mine.speed / 1e6:,.1f}", rival_name, f"{rival.speed / 1e6:.3g}"
    print("", *cells, f"{ratio:,.1f}×", goal, regrets, "", sep=" | ", flush=True)
    return agree


def contests(python):
    for name, policy, loop, target, peers in [
        ("UCB1", stochastic.UCB1(), numpy_loops.ucb1, 5, ["pymab", "xbandits", "river"]),
        ("Thompson", stochastic.Thompson(), numpy_loops.thompson, 2, ["pymab", "river"]),
        ("KL-UCB", stochastic.KLUCB(), numpy_loops.klucb, 2, ["pymab"]),
    ]:
        mine, bar = ours(TEN, policy), numpy_loop(loop, TEN, tries=3 if name == "UCB1" else 1)
        yield row(name, mine, "NumPy", bar, target)
        for rival in peers:
            runs = {"pymab": 50, "xbandits": RUNS, "river": 20}[rival]
            yield row(name, mine, rival, peer(python, rival, name, runs), 2)
        if name != "Thompson":
            yield row(f"{name}, T = 10¹²", ours(TEN, policy, 10**12, 4, 1), "NumPy", bar, 100_000)
        if name == "UCB1":
            yield row("A reader's UCB1", ours(TEN, ReadersUCB()), "NumPy", bar, 2)

    prices = blocking.best_prices(DESK)
    priced = functools.partial(numpy_loops.priced, prices=prices)
    for name, problem, policy, loop in [
        ("Rounding", DESK, blocking.Rounding(), numpy_loops.rounding),
        ("Priced", DESK, blocking.Priced(prices), priced),
        ("Recharging", PLAYLIST, recharging.RandomizeThenInterleave(), numpy_loops.interleaving),
        ("Side observations, UCB", PATH, side_observations.UCB(), numpy_loops.side_ucb),
    ]:
        yield row(name, ours(problem, policy), "NumPy", numpy_loop(loop, problem), 2)

    slow = linprog_each_round()
    yield row("UCB-CBB", ours(DESK, blocking.UCBCBB(), slow.horizon), "`linprog`", slow, 200)
    two, one = (ours(TEN, stochastic.UCB1(), runs=10 * RUNS, n_jobs=jobs) for jobs in (2, 1))
    yield row("UCB1, `n_jobs=2`", two, "one core", one, 1.7)
    desks = functools.partial(blocking.random_problem, arms=5, contexts=5, longest_delay=6)
    two, one = (ours(desks, blocking.Rounding(), 1000, n_jobs=jobs) for jobs in (2, 1))
    yield row("Rounding on random desks, `n_jobs=2`", two, "one core", one, 1.7)


def small_lps(count=300):
    """Each of ours is built, solved and checked. `linprog` gets its matrices for nothing."""
    rng = np.random.default_rng(1)
    desks = [blocking.random_problem(rng, 5, 5, 6) for _ in range(count)]
    lists = [recharging.random_problem(rng, 10, 5, 1) for _ in range(count)]
    turns = np.vstack([np.ones(50), np.kron(np.eye(10), np.arange(1, 6))])
    given = [
        [(-p.means.ravel(), DESK_ROWS, np.append(1 / p.delays, p.frequencies)) for p in desks],
        [(-p.payoffs.ravel(), turns, np.ones(11)) for p in lists],
    ]
    for model, problems, programs in zip(
        (blocking, recharging), (desks, lists), given, strict=True
    ):
        mine, values = timed(lambda m=model, each=problems: [m.solve_lp(p).value for p in each])
        theirs, optima = timed(lambda each=programs: [-linprog(*lp).fun for lp in each])
        each, ratio = 1000 * mine / count, theirs / mine
        print(
            f"\nA small LP of {model.__name__}: {each:.2f} ms, {ratio:.1f}× `linprog` (target: 2×)."
        )
        yield np.allclose(values, optima)


def starting_up():
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | {"NUMBA_CACHE_DIR": folder}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        scripts = []
        for name, text in {
            "bare.py": BARE_SCRIPT,
            "small.py": SMALL_SCRIPT,
            "own.py": OWN_SCRIPT,
        }.items():
            Path(folder, name).write_text(text)
            command = [sys.executable, Path(folder, name)]
            scripts.append(functools.partial(subprocess.check_call, command, env=variables))
        cold = [timed(script, tries=1)[0] for script in scripts][1]
        bare, small, own = (timed(script, tries=5)[0] for script in scripts)
    print(
        f"\nA small simulate in a new process: {small:.3f} s, {small / bare:.2f}× the bare "
        f"script's {bare:.3f} s (target: at most 1.3×). With compilation: {cold:.1f} s. "
        f"A reader's first index policy: {own:.1f} s."
    )


if __name__ == "__main__":
    print(" | Work | Million rounds/s | Rival | Its million rounds/s | Ratio | Target | Regrets |")
    print(" |---|---|---|---|---|---|---|")
    agreements = [*contests(sys.argv[1]), *small_lps()]
    starting_up()
    sys.exit(0 if all(agreements) else "The contenders do not all reach the same regret.")
