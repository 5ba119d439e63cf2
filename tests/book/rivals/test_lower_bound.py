import numpy as np

from bandit_lib import side_observations as side
from bandit_lib.side_observations import bounds
from tests.book.rivals import rival


@rival(
    "lower-bound", "weights of 1/σ in place of 1/σ²", "by-hand one-mean exact", horizon=10, runs=20
)
def test_weights_by_noise_in_place_of_variance(monkeypatch):
    def by_noise(bound):
        return lambda problem: bound(side.Problem(problem.means, np.sqrt(problem.noise)))

    monkeypatch.setattr(side, "lower_bound", by_noise(side.lower_bound))
    monkeypatch.setattr(side, "exact_lower_bound", by_noise(side.exact_lower_bound))


@rival("lower-bound", "no constraint for the best arm", "one-mean", horizon=10, runs=40)
def test_a_program_that_forgets_the_best_arm(monkeypatch):
    solve = bounds._lower_bound

    def forgetful(gaps, weights):
        # An arm that the best arm sees costs nothing to learn.
        return solve(gaps, weights + np.diag(gaps == 0))

    monkeypatch.setattr(bounds, "_lower_bound", forgetful)


@rival("lower-bound", "UCB without the 2 in its bonus", "ucb-audit ucb-above attained", runs=100)
def test_ucb_with_too_small_a_bonus(monkeypatch):
    # A subclass of UCB would not leap, which puts the horizon out of reach. So UCB itself starts on
    # half the variance, which comes to the same.
    started = side.Problem.started

    def overconfident(problem, policy):
        return started(side.Problem(problem.means, problem.noise / np.sqrt(2)), policy)

    monkeypatch.setattr(side.Problem, "started", overconfident)
