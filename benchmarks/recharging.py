"""Times recharging: the LP, the cost of a round as the arms grow, and a NumPy loop beside it."""

import time

import numpy as np

import bandit_lib as bl
from bandit_lib import recharging


def numpy_rewards(problem, horizon, runs, interleave):
    """Greedy or interleaving, vectorised over runs. Ties go to the first arm, which is cheaper."""
    rng, (arms, longest), k = np.random.default_rng(0), problem.payoffs.shape, problem.plays
    cumulative = problem.plan.chances.cumsum(axis=1)
    periods = (rng.random((runs, arms, 1)) >= cumulative).sum(axis=2) + 1
    due = np.where(periods <= longest, rng.integers(periods), -1)
    payoffs, first = problem.payoffs.ravel(), np.arange(arms) * longest
    last = np.tile(first + longest - 1, (runs, 1))
    cells, rows, rewards = last.copy(), np.arange(runs)[:, None] * arms, np.zeros(runs)
    for t in range(horizon):
        offers = payoffs.take(cells)
        if interleave:
            candidates = due == t
            offers *= candidates
            due += periods * candidates
        best = offers.argmax(1)[:, None] if k == 1 else offers.argpartition(-k, 1)[:, -k:]
        earned = offers.take(rows + best)
        rewards += earned.sum(axis=1)
        np.less(rng.random((runs, k)), earned)  # The feedback, which the library draws too.
        cells += 1
        np.minimum(cells, last, out=cells)
        cells.put((rows + best)[earned > 0], first[best[earned > 0]])
    return rewards


def timed(work, *arguments):
    """The least CPU time of three tries, and the answer."""
    seconds = []
    for _ in range(3):
        began = time.process_time()
        answer = work(*arguments)
        seconds.append(time.process_time() - began)
    return min(seconds), answer


def rewards(problem, policy, horizon, runs):
    return bl.simulate(problem, policy, horizon, runs, progress=False).reward[:, -1]


def main():
    rng = np.random.default_rng(0)
    policies = [recharging.Greedy(), recharging.RandomizeThenInterleave()]
    for arms, plays in [(5, 1), (10, 1), (10, 3)]:
        problem = recharging.random_problem(rng, arms, 5, plays)
        for interleave, policy in enumerate(policies):
            ours, reward = timed(rewards, problem, policy, 1000, 1000)
            theirs, check = timed(numpy_rewards, problem, 1000, 1000, interleave)
            print(
                f"{policy}, {arms} arms, {plays} plays: {ours * 1000:.0f} ns a round against "
                f"NumPy's {theirs * 1000:.0f}; rewards {reward.mean():.0f} and {check.mean():.0f}"
            )
    for arms in (100, 1000, 10_000):
        problem = recharging.random_problem(rng, arms, 50 if arms <= 1000 else 5, arms // 10)
        planning, _ = timed(recharging.solve_lp, problem)
        costs = [timed(rewards, problem, policy, 10**7 // arms, 1)[0] for policy in policies]
        print(
            f"{arms:,} arms, waits to {problem.longest_wait}: LP {planning:.2f} s; ns an arm and "
            f"round: greedy {costs[0] * 100:.1f}, interleaving {costs[1] * 100:.1f}"
        )


if __name__ == "__main__":
    main()
