"""Times long runs, the planners and the commands, and how time and memory grow with the job."""

import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from speed import ReadersUCB, heading, line, ours, timed

import bandit_lib as bl
from bandit_lib import blocking, combinatorial, recharging, side_observations, stochastic


def spread(arms):
    return stochastic.Bernoulli(np.linspace(0.1, 0.9, arms))


def long_runs():
    heading("Seconds for one run to 10¹²", "UCB1", "KL-UCB", "A reader's UCB1")
    for means in [0.5, 0.4], [0.5, 0.49], [0.9, 0.89], [0.1, 0.09], [0.5] + [0.49] * 9:
        policies = stochastic.UCB1(), stochastic.KLUCB(), ReadersUCB()
        timings = (ours(stochastic.Bernoulli(means), p, 10**12, 3, 1) for p in policies)
        name = f"{means[0]} and {means[1]}" + " × 9" * (len(means) > 2)
        line(name, *(f"{timing.seconds / 3:.2g}" for timing in timings))


def growth():
    def job(arms=10, horizon=10**4, runs=100):
        def work():
            bl.simulate(spread(arms), stochastic.UCB1(), horizon, runs, leaps=False, progress=False)

        seconds = timed(work)[0]
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([seconds, peak])

    heading("Ten times the", "Time", "Peak memory")
    for name, size in [("runs", 10**4), ("horizon", 10**5), ("arms", 1000)]:
        line(
            name, *(f"{factor:.1f}×" for factor in job(**{name: size}) / job(**{name: size // 10}))
        )


def planners():
    rng = np.random.default_rng(1)

    def desk(arms, contexts, delay):
        return lambda: blocking.random_problem(rng, arms, contexts, delay)

    def playlist(arms, wait):
        return lambda: recharging.random_problem(rng, arms, wait, max(arms // 10, 1))

    def team(arms, delay):
        family = combinatorial.TopK(arms, max(arms // 10, 1))
        return lambda: combinatorial.Problem(rng.random(arms), [delay] * arms, family)

    def network(arms):
        seen = (rng.random((arms, arms)) < 0.1) | np.eye(arms, dtype=bool)
        return lambda: side_observations.Problem(rng.random(arms), np.where(seen, 1, np.inf))

    heading("Planner", "Small", "ms", "Large", "ms")
    desks = ("4 × 4", desk(4, 4, 6), "1,000 × 200", desk(1000, 200, 500))
    for planner, small_name, small, large_name, large in [
        (blocking.solve_lp, *desks),
        (blocking.online_bound, *desks),
        *(
            (
                planner,
                f"{arms} × 2,000",
                desk(arms, 2000, 6),
                f"{arms} × 20,000",
                desk(arms, 20_000, 6),
            )
            for arms in (2, 5)
            for planner in (blocking.solve_lp, blocking.online_bound)
        ),
        (blocking.best_prices, *desks),
        (blocking.optimal_rate, *desks[:2], "5 × 50", desk(5, 50, 7)),
        (combinatorial.solve_lp, "10 arms", team(10, 5), "1,000 arms", team(1000, 50)),
        (recharging.solve_lp, "10 × 5", playlist(10, 5), "1,000 × 50", playlist(1000, 50)),
        (side_observations.lower_bound, "5 arms", network(5), "300 arms", network(300)),
    ]:
        costs = [timed(lambda f=planner, p=make: f(p()), 2)[0] * 1000 for make in (small, large)]
        name = f"`{planner.__module__.split('.')[1]}.{planner.__name__}`"
        line(name, small_name, f"{costs[0]:,.1f}", large_name, f"{costs[1]:,.1f}")


def commands():
    rng, program = np.random.default_rng(2), Path(sys.executable).with_name("bandit-book")
    delays = rng.integers(2, 200, 100)
    rows = [f"R{i},{delays[i]},Q{j},0.019,{rng.lognormal(3):.2f}" for i, j in np.ndindex(100, 50)]
    heading("`bandit-book`", "Seconds")
    with tempfile.TemporaryDirectory() as folder:

        def run(arguments):
            subprocess.run(
                [program, *arguments.split()], cwd=folder, check=True, capture_output=True
            )

        header = "resource,delay,request,frequency,reward"
        Path(folder, "100x50.csv").write_text("\n".join([header, *rows]))
        pools = [
            f"R{i},{5000 - i},Q{j},0.049,{rng.lognormal(3):.2f},250" for i, j in np.ndindex(8, 20)
        ]
        Path(folder, "8x20x250.csv").write_text("\n".join([f"{header},units", *pools]))
        starts = np.datetime64("2020-01-01") + rng.integers(3 * 365, size=10**6)
        nights, leads = rng.geometric(1 / 3, starts.size), rng.geometric(1 / 30, starts.size)
        log = {"booked": starts - leads, "start": starts, "end": starts + nights}
        log["reward"] = np.round(nights * rng.lognormal(4, 0.4, starts.size), 2)
        pd.DataFrame(log).to_csv(Path(folder, "million.csv"), index=False)
        run("plan --example boat")
        run("plan --example hotel")
        run("plan --example city-hotel")
        for arguments in [
            "--help",
            "plan boat.csv",
            "plan 100x50.csv --report plan.html",
            "plan 8x20x250.csv",
            "plan hotel.csv --units 100",
            "plan city-hotel.csv --units 150",
            "plan million.csv --units 2000",
            "copy notebooks",
            "run boat",
            "run rounding",
            "figure hoeffding-tails",
            "verify _build/figures/hoeffding-tails.svg",
        ]:
            line(f"`{arguments}`", f"{timed(lambda words=arguments: run(words), 2)[0]:.1f}")


if __name__ == "__main__":
    for table in (long_runs, growth, planners, commands):
        table()
