"""The loops to beat: plain NumPy, vectorised over runs. Each returns every run's regret.

They send ties to the first arm, check no rules and record no checkpoints, all of which is cheaper
than what the library does.
"""

import numpy as np
from scipy.special import rel_entr, xlogy

from bandit_lib import blocking

RNG = np.random.default_rng(0)


def _cells(runs, width):
    """Where each run's row starts in a flat table."""
    return np.arange(runs) * width


def _first_pulls(problem, runs):
    """Flat tables of pulls and totals, once each arm has been played."""
    totals = (RNG.random((runs, problem.arms)) < problem.means).ravel().astype(float)
    return np.ones(totals.size), totals


def ucb1(problem, horizon, runs):
    """It keeps each arm's 1 / √pulls, so a round has no division or root for a resting arm."""
    (pulls, totals), arms = _first_pulls(problem, runs), problem.arms
    averages, widths, indices = totals.copy(), pulls.copy(), np.empty(pulls.size)
    rows = _cells(runs, arms)
    for n in range(arms, horizon):
        np.multiply(widths, np.sqrt(2 * np.log(n)), out=indices)
        indices += averages
        arm = indices.reshape(runs, arms).argmax(axis=1)
        cell = rows + arm
        pulls[cell] = count = pulls[cell] + 1
        totals[cell] = total = totals[cell] + (RNG.random(runs) < problem.means[arm])
        averages[cell], widths[cell] = total / count, 1 / np.sqrt(count)
    return pulls.reshape(runs, arms) @ problem.gaps


def by_index(problem, horizon, runs, index, rests=False):
    """:param rests: whether an index changes only when its arm is played, so can be kept."""
    (pulls, totals), arms = _first_pulls(problem, runs), problem.arms
    averages, rows = totals.copy(), _cells(runs, arms)
    indices = index(averages.reshape(runs, arms), pulls.reshape(runs, arms), 0.0).flatten()
    for n in range(arms, horizon):
        if not rests:
            indices = index(averages.reshape(runs, arms), pulls.reshape(runs, arms), np.log(n))
        arm = indices.reshape(runs, arms).argmax(axis=1)
        cell = rows + arm
        pulls[cell] = count = pulls[cell] + 1
        totals[cell] = total = totals[cell] + (RNG.random(runs) < problem.means[arm])
        averages[cell] = average = total / count
        if rests:
            indices[cell] = index(average, count, None)
    return pulls.reshape(runs, arms) @ problem.gaps


def ucb1_as_written(problem, horizon, runs):
    return by_index(problem, horizon, runs, lambda p, n, log_n: p + np.sqrt(2 * log_n / n))


def greedy(problem, horizon, runs):
    return by_index(problem, horizon, runs, lambda p, *_: p, rests=True)


def moss(problem, horizon, runs):
    def index(p, n, _):
        return p + np.sqrt(np.maximum(np.log(horizon / problem.arms / n), 0) / n)

    return by_index(problem, horizon, runs, index, rests=True)


def ucbv(problem, horizon, runs):
    """Rewards are 0 or 1, so the average gives the variance."""

    def index(p, n, log_n):
        level = 1.2 * log_n / n
        return p + np.sqrt(2 * p * (1 - p) * level) + 3 * level

    return by_index(problem, horizon, runs, index)


def imed(problem, horizon, runs):
    def index(p, n, _):
        best = p.max(axis=1, keepdims=True)
        return -n * (rel_entr(p, best) + rel_entr(1 - p, 1 - best)) - np.log(n)

    return by_index(problem, horizon, runs, index)


def klucb(problem, horizon, runs):
    def index(p, n, log_n):
        budget = max(log_n, 0.1) / n
        offset = xlogy(p, p) + xlogy(1 - p, 1 - p) - budget
        p = np.minimum(p, 1 - 1e-9)
        # Both starts are above the root, from which Newton's steps descend.
        q = np.minimum(p + np.sqrt(budget / 2), 1 - np.exp(np.maximum(offset / (1 - p), -30)))
        for _ in range(4):
            q -= (offset - p * np.log(q) - (1 - p) * np.log(1 - q)) * q * (1 - q) / (q - p)
            np.minimum(q, 1 - 1e-14, out=q)
        return q

    return by_index(problem, horizon, runs, index)


def exp3(problem, horizon, runs, reveals=None):
    """With `reveals`, Exp3-SET, tuned as if no arm revealed another."""
    arms = problem.arms
    rate, rows = np.sqrt(2 * np.log(arms) / (arms * horizon)), _cells(runs, arms)
    weights, regret = np.ones((runs, arms)), np.zeros(runs)
    gaps = problem.means.max() - problem.means
    for _ in range(horizon):
        cumulative = weights.cumsum(axis=1)
        total = cumulative[:, -1:]
        arm = (cumulative > RNG.random((runs, 1)) * total).argmax(axis=1)
        if reveals is None:
            weight, lost = weights.take(rows + arm), RNG.random(runs) >= problem.means[arm]
            weights.put(rows + arm, weight * np.exp(-rate * lost * total[:, 0] / weight))
        else:
            lost = reveals[arm] * (RNG.random(weights.shape) >= problem.means)
            weights *= np.exp(-rate * lost * total / (weights @ reveals))
        regret += gaps[arm]
    return regret


def exp3_set(problem, horizon, runs):
    return exp3(problem, horizon, runs, problem.reveals.astype(float))


def thompson(problem, horizon, runs):
    rows = np.arange(runs)
    successes, failures = np.ones((2, runs, problem.arms))
    for _ in range(horizon):
        arm = RNG.beta(successes, failures).argmax(axis=1)
        reward = RNG.random(runs) < problem.means[arm]
        successes[rows, arm] += reward
        failures[rows, arm] += ~reward
    return (successes + failures - 2) @ problem.gaps


def rounding(problem, horizon, runs, thinned=False):
    """One draw picks the context and the arm together. A last arm stands for playing none."""
    rows = np.arange(runs) * (problem.arms + 1)
    arms, contexts = np.nonzero(problem.plan.shares)
    cumulative = problem.plan.shares[arms, contexts].cumsum()
    means, arms = np.append(problem.means[arms, contexts], 0), np.append(arms, problem.arms)
    delays = np.append(problem.delays, 1)[arms]
    free_from, earned = np.zeros(runs * (problem.arms + 1), dtype=int), np.zeros(runs)
    kept = delays / (2 * delays - 1)
    blocking_rate = kept * np.append(problem.plan.shares.sum(axis=1), 0)[arms]
    for t in range(horizon):
        pair = cumulative.searchsorted(RNG.random(runs))
        cell = rows + arms[pair]
        back = free_from[cell]
        free = back <= t
        if thinned:
            free &= (
                RNG.random(runs) < (kept / (1 - blocking_rate * np.minimum(t, delays - 1)))[pair]
            )
        free_from[cell] = np.where(free, t + delays[pair], back)
        earned += means[pair] * free
    return horizon * problem.plan.value - earned


def ficbb(problem, horizon, runs):
    return rounding(problem, horizon, runs, thinned=True)


def priced(problem, horizon, runs, prices):
    rows = np.arange(runs) * (problem.arms + 1)
    # A first arm, always free and worth nothing, stands for refusal.
    scores = np.pad(blocking.Priced(prices).score_table(problem).T, ((0, 0), (1, 0)))
    means, delays = np.pad(problem.means, ((1, 0), (0, 0))), np.append(1, problem.delays)
    cumulative = problem.frequencies.cumsum()[:-1]
    free_from, earned = np.zeros((runs, problem.arms + 1), dtype=int), np.zeros(runs)
    for t in range(horizon):
        context = cumulative.searchsorted(RNG.random(runs))
        arm = (scores.take(context, axis=0) * (free_from <= t)).argmax(axis=1)
        free_from.put(rows + arm, t + delays[arm])
        earned += means[arm, context]
    return horizon * problem.plan.value - earned


def ucb_greedy(problem, horizon, runs):
    arms, contexts = problem.means.shape
    cumulative, rows = problem.frequencies.cumsum()[:-1], _cells(runs, arms)
    pulls, totals, widths = np.zeros((3, runs * contexts, arms))
    averages, free_from, earned = pulls + 1, np.zeros((runs, arms), dtype=int), np.zeros(runs)
    for t in range(horizon):
        context = cumulative.searchsorted(RNG.random(runs))
        row, level = _cells(runs, contexts) + context, np.sqrt(1.5 * np.log(t + 1))
        indices = np.minimum(averages.take(row, 0) + level * widths.take(row, 0), 1)
        arm = (indices * (free_from <= t)).argmax(axis=1)
        (played,) = np.nonzero(free_from.take(rows + arm) <= t)
        arm, mean = arm[played], problem.means[arm, context][played]
        cell = row[played] * arms + arm
        count, total = pulls.take(cell) + 1, totals.take(cell) + (RNG.random(mean.size) < mean)
        for table, values in (pulls, count), (totals, total), (averages, total / count):
            table.put(cell, values)
        widths.put(cell, 1 / np.sqrt(count))
        free_from.put(rows[played] + arm, t + problem.delays[arm])
        earned[played] += mean
    return horizon * problem.plan.value - earned


def one_of_many(problem, horizon, runs, learns, interleaves):
    """The four combinatorial policies, on the family of single arms."""
    arms, delays = problem.arms, problem.fixed_delays
    pulls, totals, widths = np.zeros((3, runs, arms))
    averages, rows, earned = pulls + (1e6 if interleaves else 1), _cells(runs, arms), np.zeros(runs)
    due = RNG.integers(delays, size=pulls.shape) * interleaves
    for t in range(horizon):
        weights, free = problem.means, due <= t
        if learns:
            weights = averages + np.sqrt((2 if interleaves else 1.5) * np.log(t + 1)) * widths
            weights = weights if interleaves else np.minimum(weights, 1)
        arm = (weights * free).argmax(axis=1)
        cell = rows + arm
        played = free.take(cell)
        mean = problem.means[arm] * played
        earned += mean
        if interleaves:
            due += delays * free
        else:
            due.put(cell, np.where(played, t + delays[arm], due.take(cell)))
        if learns:
            cell, won = cell[played], (RNG.random(runs) < mean)[played]
            count, total = pulls.take(cell) + 1, totals.take(cell) + won
            for table, values in (pulls, count), (totals, total), (averages, total / count):
                table.put(cell, values)
            widths.put(cell, 1 / np.sqrt(count))
    return horizon * problem.plan.value - earned


def recharging_greedy(problem, horizon, runs):
    """For one play a round."""
    (arms, longest), payoffs = problem.payoffs.shape, problem.payoffs.ravel()
    first, rows, total = np.arange(arms) * longest, _cells(runs, arms), np.zeros(runs)
    last = np.tile(first + longest - 1, (runs, 1))
    cells = last.copy()
    for _ in range(horizon):
        offers = payoffs.take(cells)
        best = offers.argmax(axis=1)
        total += offers.take(rows + best)
        cells += 1
        np.minimum(cells, last, out=cells)
        cells.put(rows + best, first[best])
    return horizon * problem.plan.value - total


def interleaving(problem, horizon, runs):
    (arms, longest), k = problem.payoffs.shape, problem.plays
    periods = (RNG.random((runs, arms, 1)) >= problem.plan.chances.cumsum(axis=1)).sum(axis=2) + 1
    due = np.where(periods <= longest, RNG.integers(periods), -1)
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


def side_ucb(problem, horizon, runs, samples=False):
    weights = problem.weights
    drifts, spreads = weights * problem.means, np.sqrt(weights)
    information, sums = np.full((runs, problem.arms), 1e-30), np.zeros((runs, problem.arms))
    regret = np.zeros(runs)
    for t in range(1, horizon + 1):
        if samples:
            bonuses = RNG.standard_normal(sums.shape) / np.sqrt(information)
            bonuses = (
                np.where(information < 1e-20, np.inf, bonuses) if t <= len(weights) else bonuses
            )
        else:
            bonuses = np.sqrt(2 * np.log(max(t, 1.1)) / information)
        indices = sums / information + bonuses
        arm = indices.argmax(axis=1) if t > 1 else RNG.integers(problem.arms, size=runs)
        information += weights.take(arm, axis=0)
        sums += drifts.take(arm, axis=0) + spreads.take(arm, axis=0) * RNG.normal(size=sums.shape)
        regret += problem.gaps[arm]
    return regret


def ucb_n(problem, horizon, runs, best_revealer=False):
    """With `best_revealer`, UCB-MaxN."""
    gaps = problem.means.max() - problem.means
    pulls, totals = np.full((2, runs, problem.arms), 1e-30)
    regret = np.zeros(runs)
    for t in range(horizon):
        averages = totals / pulls
        arm = (averages + np.sqrt(2 * np.log(max(t, 1.1)) / pulls)).argmax(axis=1)
        if best_revealer:
            arm = ((averages + 1) * problem.reveals[arm]).argmax(axis=1)
        seen = problem.reveals[arm]
        pulls += seen
        totals += seen & (RNG.random(seen.shape) < problem.means)
        regret += gaps[arm]
    return regret
