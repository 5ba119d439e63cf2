"""Replays of UCB1 and MOSS, with each index worked out again from the rewards that were seen."""

import math

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib.stochastic import MOSS, UCB1, Bernoulli

RNG = np.random.default_rng(0)
AWKWARD = [[0.9, 0.6], [0.5, 0.49], [0.05, 0.02, 0.01], [1, 0], [0.7, 0.7, 0.2]]
INSTANCES = [*AWKWARD, *(RNG.random(arms).tolist() for arms in (3, 5, 12))]


def ucb1_bonus(pulls):
    return np.sqrt(2 * np.log(np.arange(len(pulls)).clip(1))[:, None] / pulls)


def moss_bonus(pulls):
    rounds, arms = pulls.shape
    return np.sqrt(np.log(rounds / arms / pulls).clip(0) / pulls)


def departures(means, policy, bonus, rounds):
    """The number of rounds in which the policy did not play a largest index."""
    run = bl.trace(Bernoulli(means), policy, rounds)
    played = np.eye(len(means))[run["played"]]
    paid = played * run["feedback"].to_numpy()[:, None]
    pulls, totals = (np.cumsum(x, axis=0) - x for x in (played, paid))
    index = totals / pulls.clip(1) + bonus(pulls.clip(1))
    index[pulls == 0] = np.inf
    return np.sum(index[played == 1] < index.max(axis=1) - 1e-12)


class Frozen(UCB1):
    def index(self, average, pulls, log_n):
        return super().index(average, pulls, min(log_n, math.log(2000)))


@pytest.mark.parametrize("means", INSTANCES)
def test_every_choice_has_a_largest_index(means):
    assert departures(means, UCB1(), ucb1_bonus, 300) == 0
    assert departures(means, MOSS(301), moss_bonus, 301) == 0


def test_so_does_every_late_choice():
    assert departures([0.5, 0.49], UCB1(), ucb1_bonus, 5000) == 0
    assert departures([0.5, 0.49], MOSS(5000), moss_bonus, 5000) == 0


@pytest.mark.parametrize(
    ("policy", "bonus", "rounds"),
    [
        pytest.param(UCB1(c=1), ucb1_bonus, 300, id="a bonus without its 2"),
        pytest.param(UCB1(c=50), ucb1_bonus, 300, id="a bonus five times too wide"),
        pytest.param(Frozen(), ucb1_bonus, 5000, id="ln n frozen after 2000 rounds"),
        pytest.param(MOSS(1100), moss_bonus, 1000, id="MOSS tuned for a tenth more rounds"),
    ],
)
def test_the_audit_rejects_a_mistake(policy, bonus, rounds):
    assert departures([0.5, 0.49, 0.45], policy, bonus, rounds) > 0
