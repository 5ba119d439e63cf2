"""The prices against other solvers, and the priced policies against their pseudocode."""

import numpy as np
import pytest
from scipy.optimize import brentq, linprog

import bandit_lib as bl
from bandit_lib import blocking

RNG = np.random.default_rng(0)
BOAT = blocking.Problem([[100, 50, 20, 0]], [0.1, 0.2, 0.4, 0.3], [3])
DESKS = [BOAT, *(blocking.random_problem(RNG, 3, 4, 6, i % 2 == 1) for i in range(12))]
LEARNT = blocking.Problem(RNG.random((3, 3)) ** 2, RNG.dirichlet([5] * 3), [1, 2, 4])


def worth(desk):
    """Each g of the break-even equation, by a search for its root."""

    def excess(g, z, mu, d):
        return g - z @ np.maximum(mu - (d - 1) * g, 0)

    arms = zip(desk.plan.shares, desk.means, desk.delays, strict=True)
    return np.array([brentq(excess, 0, desk.means.max() + 1, arm) for arm in arms])


def certificate(desk, prices):
    """The least bound that the dual can give with these prices in place of (d − 1) v."""
    (K, m), f = desk.means.shape, desk.frequencies
    # The variables are λ, y and v. The rows say that λ + y ≥ μ − p, and that v ≥ Σ f y.
    cover = np.hstack([np.tile(np.eye(m), (K, 1)), np.eye(K * m), np.zeros((K * m, K))])
    total = np.hstack([np.zeros((K, m)), np.kron(np.eye(K), f), -np.eye(K)])
    limits = np.append(prices[:, None] - desk.means, np.zeros(K))
    least = np.append(np.zeros(m + K * m), np.abs(prices) / np.maximum(desk.delays - 1, 1e-9))
    cost = np.concatenate([f, np.zeros(K * m), np.ones(K)])
    return linprog(cost, np.vstack([-cover, total]), limits, bounds=[(x, None) for x in least]).fun


def wrong_choice(run, scores):
    """The most by which a round's score is under that of the best free arm, or of refusing."""
    t, played = np.arange(len(run)), run.played.to_numpy()
    scores = scores[t, :, run.context]
    best = np.maximum(scores * np.stack(run.free), 0).max(axis=1)
    return np.max(best - np.where(played == bl.NO_ARM, 0, scores[t, played]))


def replay_priced(desk, policy, prices):
    """The largest departure of a run from the priced rule."""
    scores = np.tile(desk.means - prices[:, None], (500, 1, 1))
    return wrong_choice(bl.trace(desk, policy, 500, 0), scores)


def replay_learner(desk, policy, length=1500):
    """The largest departure of a run from UCB-priced's pseudocode."""
    run = bl.trace(desk, policy, length, 0, watch="prices")
    N, total = np.zeros((2, length + 1, *desk.means.shape))
    for row in run[run.played != bl.NO_ARM].itertuples():
        N[row.Index :, row.played, row.context] += 1
        total[row.Index :, row.played, row.context] += row.feedback
    n, log_t = np.maximum(N[:-1], 1), np.log(run.index.to_numpy())[:, None, None]
    U = np.where(N[:-1] > 0, np.minimum(1, total[:-1] / n + np.sqrt(1.5 * log_t / n)), 1)
    prices, priced_at = np.stack(run.prices), [1]
    for t in run.index[1:]:
        priced_at.append(t if t >= 1.02 * priced_at[-1] else priced_at[-1])
    errors = [
        wrong_choice(run, U - prices[:, :, None]),
        np.abs(prices - prices[np.array(priced_at) - 1]).max(),
    ]
    for t in priced_at[149::150]:
        hoped = blocking.Problem(U[t - 1], desk.frequencies, desk.delays)
        errors.append(abs(certificate(hoped, prices[t - 1]) - blocking.online_bound(hoped).value))
    return max(errors)


@pytest.mark.parametrize("desk", DESKS)
def test_the_prices_solve_the_break_even_equation(desk):
    assert blocking.rounding_prices(desk) == pytest.approx((desk.delays - 1) * worth(desk))


@pytest.mark.parametrize("desk", DESKS)
def test_the_online_bounds_prices_certify_it(desk):
    bound = blocking.online_bound(desk)
    assert certificate(desk, bound.prices) == pytest.approx(bound.value, rel=1e-6)


@pytest.mark.parametrize("desk", [BOAT, LEARNT])
def test_a_priced_policy_follows_its_rule_and_greedy_does_not(desk):
    prices = blocking.online_bound(desk).prices
    assert replay_priced(desk, blocking.Priced(prices), prices) < 1e-6
    assert replay_priced(desk, blocking.Greedy(), prices) > 1e-3


@pytest.mark.slow("long traces")
def test_the_learner_follows_its_pseudocode_and_one_that_stops_pricing_does_not():
    class StopsPricing(blocking.UCBPriced):
        def reprice(self, t, rng):
            if t < 1000:
                super().reprice(t, rng)

    # Noise of 10⁻⁷ breaks its ties, and a price multiplies that by up to a delay.
    assert replay_learner(LEARNT, blocking.UCBPriced(), 3000) < 1e-5
    assert replay_learner(LEARNT, StopsPricing(), 3000) > 1e-4
