"""Policies in ordinary NumPy compile, and those that cannot are told what to write."""

import math

import numpy as np
import pytest
from scipy import special
from scipy.optimize import linprog

import bandit_lib as bl
from bandit_lib.stochastic import Bernoulli, Policy, kl

PROBLEM = Bernoulli([0.9, 0.6, 0.5])


class Counting(Policy):
    def start(self, problem):
        self.k, self.last, self.names = problem.arms, None, ["a"]
        self.wins, self.pulls = np.zeros(problem.arms), np.ones(problem.arms)

    def update(self, arm, reward):
        self.wins[arm] += reward
        self.pulls[arm] += 1


def choices(self, rng):
    p = self.pulls / self.pulls.sum()
    tied = np.flatnonzero(self.wins == self.wins.max())
    alone = rng.choice(self.k) + rng.choice(self.k, p=p) + rng.choice(tied) + rng.choice([3, 5])
    alone += rng.choice(range(1, 9, 2)) + rng.integers(2, 9) + rng.integers(4, size=2)[1]
    alone += rng.integers(1, 5, dtype=np.int32, endpoint=True)
    several = rng.choice(9, 4, replace=False) + rng.choice(9, size=4) + rng.choice(tied, 4)
    return alone + rng.integers(7) + (several * np.arange(4)).sum() + rng.choice(3, 2, p=p)[1]


def draws(self, rng):
    betas = rng.beta(1 + self.wins, self.pulls - self.wins) + rng.beta(2, self.pulls)
    normals = rng.normal(self.wins, scale=1 / np.sqrt(self.pulls)) + rng.normal(size=3)
    return (betas * normals + rng.gamma(self.pulls) + rng.uniform(0, self.pulls))[1] + rng.normal()


def divergences(self, rng):
    first = np.argmax([np.clip(wins, 0, 5) for wins in self.wins])
    averages = self.wins / self.pulls
    return (
        kl(averages, 0.95)
        + kl(0.5, averages / 2 + 0.1)
        + bl.stochastic.kl_index(averages, 1 / self.pulls)
    )[first]


@pytest.mark.parametrize("number", [choices, draws, divergences])
def test_numpys_draws_and_array_forms_give_the_same_numbers_compiled(number):
    class Natural(Counting):
        diagnostic_names = ("sum",)

        def select(self, t, rng):
            self.diagnostics[0] += number(self, rng)
            return t % 3

    compiled, plain = (
        bl.simulate(PROBLEM, Natural(), 500, 4, compiled=way).diagnostics["sum"]
        for way in (True, False)
    )
    assert compiled == pytest.approx(plain, rel=1e-12)


def test_a_choice_may_begin_as_none():
    class Searches(Counting):
        def select(self, t, rng):
            best = None
            for arm in range(self.k):
                best = arm
            return best

    assert bl.simulate(PROBLEM, Searches(), 10, 1).regret[0, -1] == pytest.approx(4)


def test_kl_of_arrays():
    assert kl([0.5, 1], np.array([[0.5], [1]])).tolist() == [[0, math.log(2)], [math.inf, 0]]
    assert kl(p=0.5, q=0.5) == 0


def test_a_draw_with_impossible_parameters_is_an_error():
    class NoPrior(Counting):
        def select(self, t, rng):
            return np.argmax(rng.beta(self.pulls * (t < 1000), 1))

    with pytest.raises(ValueError, match="a > 0 and b > 0"):
        bl.simulate(PROBLEM, NoPrior(), 1000)


class Super(Counting):
    def select(self, t, rng):
        super().update(0, 1.0)
        return 0


class Unborn(Counting):
    def select(self, t, rng):
        self.last = 0
        return 0


class Keyed(Counting):
    def select(self, t, rng):
        return max(range(self.k), key=lambda arm: self.wins[arm])


class Dirichlet(Counting):
    def select(self, t, rng):
        return np.argmax(rng.dirichlet(self.pulls))


class Scalar(Counting):
    def select(self, t, rng):
        return np.argmax(math.sqrt(self.pulls))


def bonus(pulls):
    return special.ndtri(1 / pulls)


class Nested(Counting):
    def select(self, t, rng):
        return np.argmax(self.wins + bonus(self.pulls))


class Flat(Counting):
    def select(self, t, rng):
        return int(self.wins.flat[t])


class Fractional(Counting):
    def select(self, t, rng):
        return self.wins.max()


class Shrinks(Counting):
    def select(self, t, rng):
        self.wins = self.wins[:2]
        return 0


class Solves(Counting):
    def select(self, t, rng):
        return int(linprog([1.0]).x[0])


class Enumerates(Counting):
    def select(self, t, rng):
        scores = [won + arm for arm, won in enumerate(self.wins)]
        return np.array(scores).argmax()


@pytest.mark.parametrize(
    ("policy", "line", "rewrite"),
    [
        (Super(), "super().update(0, 1.0)", "Name the parent"),
        (Unborn(), "self.last = 0", "np.nan for None"),
        (Keyed(), "return max(range", "bl.argmax(scores, rng)"),
        (Dirichlet(), "rng.dirichlet(self.pulls)", "rng.gamma(alpha)"),
        (Scalar(), "math.sqrt(self.pulls)", "NumPy's function"),
        (Nested(), "return special.ndtri(1 / pulls)", "tabulate it in start"),
        (Solves(), "linprog([1.0])", "compiled=False"),
        (Enumerates(), "def select", "go over a range"),
        (Flat(), "self.wins.flat[t]", ".ravel()"),
        (Fractional(), "def select", "one whole number"),
        (Shrinks(), "self.wins = self.wins[:2]", "self.wins[:] = "),
    ],
)
def test_a_compile_error_shows_the_line_and_the_rewrite(policy, line, rewrite):
    with pytest.raises((TypeError, ValueError), match="cannot be compiled") as caught:
        bl.simulate(PROBLEM, policy, 10, compiled=True)
    message = str(caught.value)
    assert line in message
    assert rewrite in message
    assert message.count("\n") < 9


@pytest.mark.slow("much compilation")
def test_a_choice_among_nothing_is_an_error():
    class Eliminates(Counting):
        def select(self, t, rng):
            return rng.choice(np.flatnonzero(self.pulls < 200))

    with pytest.raises(ValueError, match="something to choose from"):
        bl.simulate(PROBLEM, Eliminates(), 1000)


class Drawing(bl.stochastic.Policy):
    """Every kind of word that a generator gives: halves, wholes, floats, and NumPy's binomial."""

    diagnostic_names = ("half", "whole", "single", "few", "many")

    def select(self, t, rng):
        self.diagnostics[0] += rng.integers(0, 1000)
        self.diagnostics[1] += rng.integers(0, 2**40)
        self.diagnostics[2] += rng.random(dtype=np.float32) if t % 3 else rng.standard_normal()
        self.diagnostics[3] += rng.binomial(20, 0.7)
        self.diagnostics[4] += rng.binomial(10**10, 0.3)
        return 0


def test_compiled_draws_are_numpys():
    problem = bl.stochastic.Bernoulli([0.5])
    fast, plain = (bl.simulate(problem, Drawing(), 500, 2, compiled=x) for x in (True, False))
    for name, totals in plain.diagnostics.items():
        assert np.allclose(fast.diagnostics[name], totals, rtol=1e-13, atol=0), name


def fallback(arm=None):
    if arm is None:
        return fallback(1)
    return arm


def test_a_helper_may_call_another_version_of_itself_or_print(capfd):
    class Chatty(bl.stochastic.Policy):
        def select(self, t, rng):
            print("round", t)
            return fallback() * np.argsort(np.arange(99.0)[::2], kind="mergesort")[1]

    assert bl.simulate(bl.stochastic.Bernoulli([1, 0]), Chatty(), 2, 1).regret[0, -1] == 2
    assert capfd.readouterr().out.count("round 2") == 3  # Two of them in the check of its opening.
