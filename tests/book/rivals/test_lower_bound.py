import numpy as np

from bandit_lib import side_observations as side
from tests.book.rivals import rival


@rival("lower-bound", "weights of 1/σ in place of 1/σ²", "by-hand", horizon=10, runs=20)
def test_weights_by_noise_in_place_of_variance(monkeypatch):
    bound = side.lower_bound
    monkeypatch.setattr(
        side, "lower_bound", lambda problem: bound(side.Problem(problem.means, problem.noise**0.5))
    )


@rival("lower-bound", "UCB without the 2 in its bonus", "ucb-above attained", runs=100)
def test_ucb_with_too_small_a_bonus(monkeypatch):
    # A subclass of UCB would not leap, which puts the horizon out of reach. So UCB itself starts on
    # half the variance, which comes to the same.
    started = side.Problem.started

    def overconfident(problem, policy):
        return started(side.Problem(problem.means, problem.noise / np.sqrt(2)), policy)

    monkeypatch.setattr(side.Problem, "started", overconfident)
