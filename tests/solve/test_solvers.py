"""A program's value is right at any scale, or refused."""

import inspect
import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import bandit_lib as bl
from bandit_lib import blocking as B
from bandit_lib import combinatorial as C
from bandit_lib import recharging as R
from bandit_lib import side_observations as side
from bandit_lib import stochastic as S
from bandit_lib._solve import lp, mdp

ALONE = np.where(np.eye(3), 1, np.inf)


def near(value):
    return pytest.approx(float(value), rel=1e-8, abs=0)


def exact_lp(gains, rows, limits):
    """max gains · x with rows @ x ≤ limits and x ≥ 0, by Bland's rule in rational numbers."""
    table = np.block([[np.array(rows, object), np.eye(len(rows)), np.c_[limits]]])
    table = np.vectorize(Fraction)(np.vstack([table, np.pad(-gains, (0, len(rows) + 1))]))
    basis = list(range(len(gains), table.shape[1] - 1))
    while (table[-1, :-1] < 0).any():
        j = np.argmax(table[-1] < 0)
        rising = np.flatnonzero(table[:-1, j] > 0)
        i = min(rising, key=lambda i: (table[i, -1] / table[i, j], basis[i]))
        pivot, basis[i] = table[i] / table[i, j], j
        table -= np.outer(table[:, j], pivot)
        table[i] = pivot
    return table[-1, -1]


def wild(rng, low, high, shape):
    return 10 ** (rng.uniform(low, high, shape) * rng.integers(2, size=shape))


@pytest.mark.parametrize("seed", range(40))
def test_extreme_scales_against_rational_arithmetic(seed):
    rng = np.random.default_rng(seed)
    f = wild(rng, -14, 0, 3) * [1, 1, seed % 3 > 0]
    mu = wild(rng, -12, 15, (2, 3)) if seed % 2 else rng.random((2, 3)) / np.maximum(f, 1e-15)
    f, d = f / f.sum(), np.ceil(2 * wild(rng, 0, 9, 2))
    problem, served = B.Problem(mu, f, d), np.tile(np.eye(3), 2)
    rows = np.vstack([np.repeat(np.eye(2), 3, axis=1), served])
    assert problem.plan.value == near(exact_lp(mu.ravel(), rows, [*1 / d, *f]))
    rows = np.vstack([np.eye(6) + np.kron(np.diag(d - 1), np.outer(f, np.ones(3))), served])
    assert B.online_bound(problem).value == near(exact_lp(mu.ravel(), rows, np.tile(f, 3)))

    edges = list(itertools.product(range(2), repeat=2))
    problem = C.Problem(wild(rng, -14, 0, 4), np.ceil(wild(rng, 0, 12, 4)), C.Matchings(edges))
    rows = [[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1], *np.eye(4)]
    assert problem.plan.value == near(
        exact_lp(problem.means, rows, [1] * 4 + [*1 / problem.delays])
    )

    law = wild(rng, -14, 0, (2, 4))
    problem = C.Problem(wild(rng, -14, 0, 2), law / law.sum(axis=1)[:, None], C.TopK(2, 2))
    assert C.optimal_rate(problem) == near(np.sum(problem.means / problem.mean_delays))

    noise = np.where(rng.random((3, 3)) < 0.6, ALONE, 1) * wild(rng, -9, 9, (3, 3))
    problem = side.Problem([0, *-wild(rng, -12, 9, 2)], noise)
    bound, needed = side.lower_bound(problem), side.bounds.information_needed(problem.gaps)
    assert bound.value == near(exact_lp(needed, problem.weights, problem.gaps))
    assert (bound.plays @ problem.weights >= needed * (1 - 1e-8)).all()


def test_a_rare_fortune():
    assert B.online_bound(B.Problem([[1e9, 1]], [1e-9, 1 - 1e-9], [2])).value == near(1)
    never = B.Problem([[1e13, 1]], [0, 1], [2])
    assert B.solve_lp(never).value == B.rate(never, B.Priced()) == 0.5
    assert B.best_prices(B.Problem([[5e13, 1]], [2e-14, 1 - 2e-14], [3]))[0] == near(2)


def test_a_request_that_never_comes_leaves_the_advice_alone():
    offers = {
        "request": list("abcd"),
        "frequency": [0.1, 0.2, 0.4, 0],
        "reward": [100, 50, 20, 1e15],
    }
    advice = bl.plan(pd.DataFrame({"resource": "Boat", "delay": 3, **offers}))
    assert advice.rule == {"a": ["Boat"], "b": ["Boat"], "c": [], "d": ["Boat"]}
    assert (advice.prices["Boat"], advice.rate["recommended"].mean) == (near(25), near(12.5))
    assert advice.one_more["Boat"].mean == pytest.approx(9.24, abs=0.005)


def test_policy_iteration_that_circles_on_rounding_error():
    means = [[0.6345317570914428, 13129012.52590333], [0.7410377943365587, 0]]
    problem = B.Problem(means, [0.9999999999454707, 5.452926488607731e-11], [4, 4])
    assert B.optimal_rate(problem) == near(B.rate(problem, B.Greedy()))


def test_a_wrong_solution_is_refused(monkeypatch):
    solver = lp._highs
    for scale in 0.999, 1.001:  # Short of the dual, and infeasible.
        monkeypatch.setattr(
            lp, "_highs", lambda *a, k=scale, **_: (solver(*a)[0] * k, solver(*a)[1])
        )
        with pytest.raises(ArithmeticError, match=r"^problem .* check against the dual"):
            B.solve_lp(B.Problem([[2, 1]], [0.25, 0.75], [2]))


def test_rounding_error_is_no_gap():
    close, tied = [0.3, 0.1 + 0.2, 0], [0.3, 0.3, 0]
    assert side.lower_bound(side.Problem(close, ALONE)).value == near(2 / 0.3)
    assert S.lai_robbins(S.Gaussian(close)) == near(2 / 0.3)
    for bound in S.lai_robbins, S.ucb1_limit, lambda problem: S.ucb1_bound(problem, 100):
        assert bound(S.Bernoulli(close)) == near(bound(S.Bernoulli(tied)))


def test_a_tiny_gap_is_a_gap():
    assert S.lai_robbins(S.Bernoulli([0.25, 0.25 - 2**-45])) == near(2 * 0.25 * 0.75 * 2**45)
    with pytest.raises(ArithmeticError, match="divide by zero"):
        side.lower_bound(side.Problem([1e-200, 0, -1], ALONE))


FUNCTIONS = [
    (model, function)
    for model in (S, B, B.one_arm, B.hardness, C, R, side)
    for name in getattr(model, "__all__", dir(model))
    if inspect.isfunction(function := getattr(model, name)) and not name.startswith("_")
    if "problem" in inspect.signature(function).parameters
]


@pytest.mark.parametrize(("model", "function"), FUNCTIONS)
def test_a_function_refuses_another_models_problem(model, function):
    parameters = inspect.signature(function).parameters.values()
    others = [1 for parameter in parameters if parameter.default is parameter.empty][1:]
    for problem in [[0.5]], B.Problem([[1]], [1], [2]) if model is C else C.Problem([1], [2]):
        with pytest.raises(TypeError, match=r"^problem must be"):
            function(problem, *others)


@pytest.mark.parametrize("link", [1e-9, 1e-13, 1e-30])
def test_a_chain_whose_parts_barely_meet(link):
    # Two pairs of states. The pair that earns is left three times as readily as the other.
    successors = np.array([[1, 2], [0, 0], [3, 0], [2, 2]])
    chances = np.array([[1 - 3 * link, 3 * link], [1, 0], [1 - link, link], [1, 0]])
    rates, _ = mdp.long_run(successors, chances, np.array([1.0, 1, 0, 0]))
    assert rates.tolist() == [near(0.25)] * 4


def test_elimination_agrees_with_the_direct_solution():
    rng = np.random.default_rng(0)
    for _ in range(20):
        moves, rewards = np.eye(8)[rng.integers(8, size=(2, 8))].mean(axis=0), rng.random(8)
        moves[:2] = np.eye(8)[:2]
        chain = np.indices((8, 8))[1], moves, rewards
        rates, values = mdp._by_elimination(*chain)
        assert rates == pytest.approx(mdp.long_run(*chain)[0])
        assert rates + values == pytest.approx(rewards + moves @ values)
