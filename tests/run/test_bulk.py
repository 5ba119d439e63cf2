"""One call that draws many runs' instances gives each the numbers that it would have had."""

import functools
import math

import networkx as nx
import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import side_observations as side
from bandit_lib import stochastic as S
from bandit_lib._run import batches
from bandit_lib._run.instances import Instances

BASE, PATH, NOISE = np.array([0.2, 0.4, 0.6]), nx.path_graph(3), np.ones((3, 3))


def close(rng, arms=4, gap=0.1):
    return S.Bernoulli(0.5 + gap * (rng.random(arms) - 0.5) if gap else np.zeros(arms))


FORMULAS = {
    "uniform": lambda rng: bl.stochastic.Bernoulli(rng.random(10)),
    "limits": lambda rng: S.Bernoulli(means=rng.uniform(low=0.1, high=0.7, size=(3,))),
    "limits by arm": lambda rng: S.Bernoulli(rng.uniform(BASE, 0.9)),
    "a helper": lambda rng: close(rng, gap=math.sqrt(0.02)),
    "a partial": functools.partial(close, arms=2),
    "one number": lambda rng: S.Bernoulli(BASE + rng.uniform(-0.1, 0.1)),
    "two draws": lambda rng: S.Bernoulli(rng.random(3) * rng.random() * rng.beta(2, 3, 3)),
    "sorted": lambda rng: S.Bernoulli(np.sort(rng.beta(1, 9, size=5))[::-1]),
    "clipped": lambda rng: S.Bernoulli(np.clip(rng.normal(0.5, 1, 4) + rng.random(4), 0, 1)),
    "shuffled": lambda rng: S.Bernoulli(rng.permutation(BASE)),
    "Gaussian": lambda rng: S.Gaussian(rng.standard_normal(3), sigma=[1, 2, 3]),
    "side": lambda rng: side.Problem(rng.random(3), NOISE),
    "graph": lambda rng: side.GraphProblem(rng.random(3), PATH),
}


def rarely_capped(rng):
    problem = S.Bernoulli(rng.random(2))
    return S.Bernoulli([0.5, 0.5]) if problem.means[0] > 0.99 else problem


def rarely_caught(rng):
    means = rng.random(2)
    try:
        return S.Bernoulli(means / 2 if max(means) > 0.99 else means)
    except TypeError:
        return S.Bernoulli(means)


def logged_in_place(rng, log=[]):  # noqa: B006
    log += [means := rng.random(2)]
    return S.Bernoulli(means)


class Counting:
    looks = 0

    def __getitem__(self, _):
        Counting.looks += 1
        return 1.0


NARROW, COUNTING = BASE.astype(np.float32), Counting()
OTHERS = {
    "a branch": lambda rng: S.Bernoulli(rng.random(2) * (0.5 if rng.random() > 0.99 else 1)),
    "a branch on the problem": rarely_capped,
    "an error that is caught": rarely_caught,
    "a test of the type": lambda rng: S.Bernoulli(
        rng.random(2) * (type(rng) is not np.random.Generator or rng.random() < 0.99)
    ),
    "a drawn sigma": lambda rng: S.Gaussian(rng.random(2), 1 + rng.random(2)),
    "drawn noise": lambda rng: side.Problem(rng.random(2), 1 + rng.random((2, 2))),
    "a list": lambda rng: S.Bernoulli([0.5, rng.random()]),
    "a power": lambda rng: S.Bernoulli(rng.random(2) ** 1.5),
    "single precision": lambda rng: S.Bernoulli(np.minimum(NARROW, rng.uniform(0.59, 1))),
    "a narrow draw": lambda rng: S.Bernoulli(np.clip(rng.choice(NARROW, 2), 0.01, 0.99)),
    "a list repeated": lambda rng: S.Bernoulli([0.5] * rng.choice([1, 2], p=[0.99, 0.01])),
    "a log, by +=": logged_in_place,
    "a log in an object": lambda rng: S.Bernoulli(rng.random(2) * COUNTING[0]),
    "no draw": lambda rng: S.Bernoulli(BASE),
}


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("seed", [0, 3**100], ids=int.bit_length)
def test_a_formula_gives_numpys_own_numbers(name, seed):
    children = np.random.default_rng(seed).spawn(150)[20:]
    expected = [FORMULAS[name](rng).means for rng in children]
    assert np.array_equal(Instances(FORMULAS[name], seed).in_bulk(range(20, 150)), expected)


@pytest.mark.parametrize("name", OTHERS)
def test_anything_else_is_drawn_run_by_run(name):
    assert Instances(OTHERS[name], 0).in_bulk(range(300)) is None


def test_a_function_that_keeps_a_log_is_called_for_every_run_with_real_numbers():
    seen = []

    def logged(rng):
        seen.append(means := rng.random(2))
        return S.Bernoulli(means)

    bl.simulate(logged, S.UCB1(), 5, 100)
    assert len({tuple(means) for means in seen}) == 100


@pytest.mark.parametrize("policy", [S.UCB1(), S.Thompson((0.1, 0.1))], ids=str)
def test_the_size_of_the_bulk_changes_no_result(policy, monkeypatch):
    def play(**options):
        return bl.simulate(close, policy, 30, 300, 1, count_pulls=True, **options)

    found = [play(), play(n_jobs=2)]
    for name, value in ("MEANS_IN_BULK", 1), ("FEWEST_IN_BULK", math.inf):
        monkeypatch.setattr(batches, name, value)
        found.append(play())
    for result in found[:-1]:
        assert np.array_equal(result.regret, found[-1].regret)
        assert np.array_equal(result.pulls, found[-1].pulls)


def test_a_bad_mean_in_a_late_bulk_is_reported_with_its_run(monkeypatch):
    monkeypatch.setattr(batches, "MEANS_IN_BULK", 1)
    firsts = [rng.random() for rng in np.random.default_rng(0).spawn(1000)]
    top = np.argmax(firsts)
    shift = 1 - np.sort(firsts)[-2:].mean()
    with pytest.raises(ValueError, match="means must be at most 1") as caught:
        bl.simulate(lambda rng: S.Bernoulli(rng.random(1) + shift), S.UCB1(), 5, 1000)
    assert top > 64 and caught.value.__notes__ == [
        f"It arose in drawing the instance of run {top}."
    ]
