"""The loops to beat: plain NumPy, vectorised over runs. Each returns every run's regret.

They send ties to the first arm, check no rules and record no checkpoints, all of which is cheaper
than what the library does.
"""

import numpy as np
from scipy.special import xlogy

from bandit_lib import blocking


def ucb1(problem, horizon, runs):
    rng, means, arms = np.random.default_rng(0), problem.means, problem.arms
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
    return pulls.reshape(runs, arms) @ problem.gaps


def thompson(problem, horizon, runs):
    rng, rows = np.random.default_rng(0), np.arange(runs)
    successes, failures = np.ones((2, runs, problem.arms))
    for _ in range(horizon):
        arm = rng.beta(successes, failures).argmax(axis=1)
        reward = rng.random(runs) < problem.means[arm]
        successes[rows, arm] += reward
        failures[rows, arm] += ~reward
    return (successes + failures - 2) @ problem.gaps


def klucb(problem, horizon, runs):
    rng, rows = np.random.default_rng(0), np.arange(runs)
    pulls = np.ones((runs, problem.arms))
    totals = (rng.random(pulls.shape) < problem.means).astype(float)
    for n in range(problem.arms, horizon):
        p, budget = totals / pulls, np.log(n) / pulls
        offset = xlogy(p, p) + xlogy(1 - p, 1 - p) - budget
        p = np.minimum(p, 1 - 1e-9)
        # Both starts are above the root, from which Newton's steps descend.
        q = np.minimum(p + np.sqrt(budget / 2), 1 - np.exp(np.maximum(offset / (1 - p), -30)))
        for _ in range(4):
            q -= (offset - p * np.log(q) - (1 - p) * np.log(1 - q)) * q * (1 - q) / (q - p)
            np.minimum(q, 1 - 1e-14, out=q)
        arm = q.argmax(axis=1)
        pulls[rows, arm] += 1
        totals[rows, arm] += rng.random(runs) < problem.means[arm]
    return pulls @ problem.gaps


def rounding(problem, horizon, runs):
    """One draw picks the context and the arm together. A last arm stands for playing none."""
    rng, rows = np.random.default_rng(0), np.arange(runs) * (problem.arms + 1)
    arms, contexts = np.nonzero(problem.plan.shares)
    cumulative = problem.plan.shares[arms, contexts].cumsum()
    means, arms = np.append(problem.means[arms, contexts], 0), np.append(arms, problem.arms)
    delays = np.append(problem.delays, 1)[arms]
    free_from, earned = np.zeros(runs * (problem.arms + 1), dtype=int), np.zeros(runs)
    for t in range(horizon):
        pair = cumulative.searchsorted(rng.random(runs))
        cell = rows + arms[pair]
        back = free_from[cell]
        free = back <= t
        free_from[cell] = np.where(free, t + delays[pair], back)
        earned += means[pair] * free
    return horizon * problem.plan.value - earned


def priced(problem, horizon, runs, prices):
    rng, rows = np.random.default_rng(0), np.arange(runs) * (problem.arms + 1)
    # A first arm, always free and worth nothing, stands for refusal.
    scores = np.pad(blocking.Priced(prices).score_table(problem).T, ((0, 0), (1, 0)))
    means, delays = np.pad(problem.means, ((1, 0), (0, 0))), np.append(1, problem.delays)
    cumulative = problem.frequencies.cumsum()[:-1]
    free_from, earned = np.zeros((runs, problem.arms + 1), dtype=int), np.zeros(runs)
    for t in range(horizon):
        context = cumulative.searchsorted(rng.random(runs))
        arm = (scores.take(context, axis=0) * (free_from <= t)).argmax(axis=1)
        free_from.put(rows + arm, t + delays[arm])
        earned += means[arm, context]
    return horizon * problem.plan.value - earned


def interleaving(problem, horizon, runs):
    rng, (arms, longest), k = np.random.default_rng(0), problem.payoffs.shape, problem.plays
    periods = (rng.random((runs, arms, 1)) >= problem.plan.chances.cumsum(axis=1)).sum(axis=2) + 1
    due = np.where(periods <= longest, rng.integers(periods), -1)
    payoffs, first = problem.payoffs.ravel(), np.arange(arms) * longest
    last = np.tile(first + longest - 1, (runs, 1))
    cells, rows, total = last.copy(), np.arange(runs)[:, None] * arms, np.zeros(runs)
    for t in range(horizon):
        candidates = due == t
        offers = payoffs.take(cells) * candidates
        due += periods * candidates
        best = offers.argmax(1)[:, None] if k == 1 else offers.argpartition(-k, 1)[:, -k:]
        earned = offers.take(rows + best)
        total += earned.sum(axis=1)
        cells += 1
        np.minimum(cells, last, out=cells)
        cells.put((rows + best)[earned > 0], first[best[earned > 0]])
    return horizon * problem.plan.value - total


def side_ucb(problem, horizon, runs):
    rng, weights = np.random.default_rng(0), problem.weights
    drifts, spreads = weights * problem.means, np.sqrt(weights)
    information, sums = np.full((runs, problem.arms), 1e-30), np.zeros((runs, problem.arms))
    regret = np.zeros(runs)
    for t in range(1, horizon + 1):
        indices = sums / information + np.sqrt(2 * np.log(max(t, 1.1)) / information)
        arm = indices.argmax(axis=1) if t > 1 else rng.integers(problem.arms, size=runs)
        information += weights.take(arm, axis=0)
        sums += drifts.take(arm, axis=0) + spreads.take(arm, axis=0) * rng.normal(size=sums.shape)
        regret += problem.gaps[arm]
    return regret
