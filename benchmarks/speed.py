"""Times `simulate` on one core, beside a NumPy loop that is vectorised over runs."""

import time

import numpy as np

import bandit_lib as bl
from bandit_lib import blocking, side_observations, stochastic


def numpy_ucb1(means, horizon, runs):
    """Each run's regret. Ties go to the first arm, which is cheaper than drawing one."""
    rng = np.random.default_rng(0)
    arms = len(means)
    pulls, widths = np.ones(runs * arms), np.ones(runs * arms)
    totals = (rng.random((runs, arms)) < means).ravel().astype(float)
    averages, indices, rows = totals.copy(), np.empty(runs * arms), np.arange(runs) * arms
    for n in range(arms, horizon):
        np.multiply(widths, np.sqrt(2 * np.log(n)), out=indices)
        indices += averages
        arm = indices.reshape(runs, arms).argmax(axis=1)
        cell = rows + arm
        pulls[cell] = count = pulls[cell] + 1
        totals[cell] = total = totals[cell] + (rng.random(runs) < means[arm])
        averages[cell], widths[cell] = total / count, 1 / np.sqrt(count)
    return pulls.reshape(runs, arms) @ (means.max() - means)


def best_of_three(name, play, horizon, runs):
    play(10, 1)  # Compiles.
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        regret = play(horizon, runs)
        seconds.append(time.perf_counter() - began)
    speed = horizon * runs / min(seconds)
    print(f"| {name} | {horizon:.0e} | {runs:,} | {speed:.2g} | {bl.Estimate.of(regret):,.1f} |")


def library(problem, policy, n_jobs=1):
    def play(horizon, runs):
        return bl.simulate(problem, policy, horizon, runs, n_jobs=n_jobs).regret[:, -1]

    return play


def main():
    ten, thousand = (stochastic.Bernoulli(np.linspace(0.1, 0.9, arms)) for arms in (10, 1000))
    desk = blocking.random_problem(np.random.default_rng(0), 5, 5, 6)
    neighbours = abs(np.arange(5)[:, None] - np.arange(5)) <= 1
    path = side_observations.Problem([1, 0.8, 0.7, 0.5, 0.2], np.where(neighbours, 1, np.inf))
    ucb1 = stochastic.UCB1()
    print("| Work | Horizon | Runs | Rounds a second | Regret |\n|---|---|---|---|---|")
    for case in [
        ("NumPy loop, UCB1, 10 arms", lambda *size: numpy_ucb1(ten.means, *size), 10**4, 1000),
        ("UCB1, 10 arms", library(ten, ucb1), 10**4, 1000),
        ("UCB1, 10 arms, two cores", library(ten, ucb1, 2), 10**4, 4000),
        ("UCB1, 10 arms", library(ten, ucb1), 100, 100_000),
        ("UCB1, 10 arms", library(ten, ucb1), 10**12, 4),
        ("UCB1, 1,000 arms", library(thousand, ucb1), 10**5, 10),
        ("Blocking greedy, 5 × 5", library(desk, blocking.Greedy()), 10**4, 1000),
        ("Rounding, 5 × 5", library(desk, blocking.Rounding()), 10**4, 1000),
        ("LP exploration, 5 arms", library(path, side_observations.LPExploration()), 10**12, 200),
    ]:
        best_of_three(*case)


if __name__ == "__main__":
    main()
