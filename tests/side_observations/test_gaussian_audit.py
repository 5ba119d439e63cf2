"""The Gaussian policies against their pseudocode, and their world against the model."""

import itertools
import math

import numpy as np
import pytest
from scipy.optimize import linprog

from bandit_lib import argmax
from bandit_lib.side_observations import UCB, LPExploration, Policy, Problem, Thompson, lower_bound
from tests.cases import SCOUT, own_noise_and
from tests.helpers import assert_near


def drawn(rng):
    """Two close arms and two distant ones, so that every branch fires."""
    noise = np.where(rng.random((4, 4)) < 0.2, rng.uniform(0.5, 1.5, (4, 4)), np.inf)
    noise[[0, 1, *rng.integers(2, 4, 2)], range(4)] = rng.uniform(0.7, 1.5, 4)
    return Problem(rng.uniform([1, 0.3, -3, -6], [1, 0.9, -1, -3]), noise).relabelled(
        rng.permutation(4)
    )


RNG = np.random.default_rng(0)
FAMILY = [drawn(RNG) for _ in range(8)]
SEEING = [Problem(p.means, np.where(np.eye(4), 1, p.noise)) for p in FAMILY[:4]]
ONLY_THE_WORST_SEES_THE_BEST = Problem([2, 1, 0], own_noise_and(3, {(0, 0): np.inf, (2, 0): 1.5}))
TIED = Problem([1, 1, -2], own_noise_and(3, {}) * 1.3)
#: The clock jumps, to show a mistake that only a late round would.
EARLY_AND_LATE = [*range(1, 151), *range(10**11, 10**11 + 150)]


def replay(problem, policy, rounds=EARLY_AND_LATE):
    """Each round and its arm, with the plays, information and estimates that preceded it."""
    policy, rng, W = problem.started(policy), np.random.default_rng(0), problem.noise**-2.0
    N, totals = np.zeros((2, problem.arms))
    for t in rounds:
        arm, known = policy.select(t, rng), N @ W
        yield t, arm, N, known, totals / np.maximum(known, 1e-9), policy
        shown = np.where(W[arm] > 0, rng.normal(problem.means, problem.noise[arm]), np.nan)
        policy.update(arm, shown)
        N[arm] += 1
        totals += W[arm] * np.nan_to_num(shown)


def lp_audit(problem, policy, F, gamma=0.9, rounds=EARLY_AND_LATE):
    """Each round's branch by the pseudocode, or "departs". The LP is solved at every vertex."""
    K, W, s = problem.arms, problem.noise**-2.0, problem.noise.min(axis=0).max()
    rows, n = np.vstack([W.T, np.eye(K)]), 0
    bases = np.array(list(itertools.combinations(range(2 * K), K)))
    bases = bases[np.linalg.cond(rows[bases]) < 1e9]
    inverses = np.linalg.inv(rows[bases])
    for t, played, N, known, mu, _ in replay(problem, policy, rounds):
        gaps, observer = mu.max() - mu, W[:, known.argmin()].argmax()
        g = np.maximum(gaps, np.sort(gaps)[1])
        power, cap = n**gamma / (2 * K), math.log(t) ** 2
        if t <= K:
            branch, right = "first look", played == W[:, t - 1].argmax()
        elif np.all(known >= 2 * F * math.log(t) / g**2):
            branch, right = "exploit", played == mu.argmax()
        # Rounding may settle a tie either way.
        elif known.min() < min(power, cap) / s**2 + (1e-9 if played == observer else -1e-9):
            observers = W[:, known <= known.min() + 1e-9].argmax(axis=0)
            branch, right, n = "forced" if power < cap else "capped", played in observers, n + 1
        else:
            limits = np.append(2 / g**2, np.zeros(K))
            plans = np.einsum("bij,bj->bi", inverses, limits[bases])
            plans = plans[np.all(plans @ rows.T >= limits - 1e-11 * limits.max(), axis=1)]
            plan = plans[np.argmin(plans @ (gaps + 1e-9))]  # The leader's plays break ties.
            behind = F * plan * math.log(t) - N
            branch, right, n = "planned", behind[played] >= behind.max() * (1 - 1e-9), n + 1
        yield branch if right else "departs"


def lp_audits(policy):
    """Of a policy that should have the default factor and floor."""
    for problem in [ONLY_THE_WORST_SEES_THE_BEST, *SEEING, *FAMILY]:
        yield from lp_audit(problem, policy, 1 if problem.weights.diagonal().all() else 2)
    yield from lp_audit(TIED, policy, 1, rounds=range(1, 1500))


def test_lp_exploration_follows_its_pseudocode_in_every_branch():
    assert set(lp_audits(LPExploration())) == {
        "first look",
        "exploit",
        "forced",
        "capped",
        "planned",
    }


@pytest.mark.parametrize(("factor", "gamma"), [(1, 0.5), (2.5, 0.7)])
def test_lp_exploration_follows_its_pseudocode_with_other_arguments(factor, gamma):
    for problem in FAMILY[:4]:
        assert "departs" not in lp_audit(problem, LPExploration(factor, gamma), factor, gamma)


def started_wrongly(name, change):
    class Wrong(LPExploration):
        def start(self, problem):
            super().start(problem)
            setattr(self, name, change(getattr(self, name)))

    return Wrong()


class FrozenClock(LPExploration):
    def select(self, t, rng):
        return super().select(min(t, 10**9), rng)


class NoConstraintForTheLeader(LPExploration):
    def most_behind_plan(self, t, best, rng):
        weights, self.weights = self.weights, self.weights.copy()
        self.weights[best, best] = 1e30
        arm = super().most_behind_plan(t, best, rng)
        self.weights = weights
        return arm


class Unplanned(LPExploration):
    def most_behind_plan(self, t, best, rng):
        gaps = self.estimates[best] - self.estimates
        return argmax(-self.information * np.maximum(gaps, np.sort(gaps)[1]) ** 2, rng)


WRONG = {
    "nine tenths of the factor": started_wrongly("factor", lambda factor: 0.9 * factor),
    "a factor of 1 on every problem": LPExploration(1),
    "no forced branch": started_wrongly("floor", lambda floor: 0.0),
    "a floor that is not divided by K": started_wrongly("floor", lambda floor: 4 * floor),
    "a floor with no cap": started_wrongly("s", lambda s: 1e-9),
    "weights of 1/σ": started_wrongly("weights", np.sqrt),
    "a clock that stops": FrozenClock(),
    "no constraint for the leader": NoConstraintForTheLeader(),
    "no LP": Unplanned(),
}


@pytest.mark.parametrize("name", WRONG)
def test_the_audit_catches_a_wrong_lp_exploration(name):
    assert "departs" in lp_audits(WRONG[name])


def ucb_departs(policy):
    for problem in SEEING:
        for t, arm, _, known, mu, _ in replay(problem, policy):
            with np.errstate(divide="ignore", invalid="ignore"):
                indices = np.where(known > 0, mu + np.sqrt(2 * math.log(t) / known), np.inf)
            if indices[arm] < indices.max() - 1e-9:
                return True
    return False


def test_ucb_follows_its_pseudocode():
    class Frozen(UCB):
        def select(self, t, rng):
            return super().select(min(t, 10**9), rng)

    assert not ucb_departs(UCB())
    assert ucb_departs(UCB(weighted=False))
    assert ucb_departs(Frozen())


def test_thompson_plays_the_largest_of_its_posterior_draws():
    scores = []
    for _, arm, _, known, mu, policy in replay(SCOUT, Thompson(), range(1, 2001)):
        assert policy.indices[arm] == policy.indices.max()
        if known.all():
            scores.append((policy.indices - mu) * np.sqrt(known))
    assert_near(scores, 0)
    assert_near(np.square(scores), 1)


@pytest.mark.parametrize("rounds", [1, 10**6])
def test_the_world_shows_independent_draws_with_the_noise_of_the_row_played(rounds):
    class Watcher(Policy):
        def select(self, t, rng):
            return 1

        def leap(self, t, arm, means):
            return rounds

        def update(self, arm, observations):
            shown.append(observations)

        def update_many(self, arm, averages, rounds):
            shown.append(averages)

    problem = Problem([1, 0.25, -2], own_noise_and(3, {(1, 0): 3, (1, 1): 0.5}))
    shown, rng = [], np.random.default_rng(0)
    world, policy = problem.world(), problem.started(Watcher())
    world.begin(rng)
    for t in range(1, 3001):
        world.play(policy, t * rounds, rounds, rng, rng)
    scores = (np.array(shown) - problem.means) / [3, 0.5, 1] * math.sqrt(rounds)
    assert np.isnan(scores[:, 2]).all()
    assert_near(scores[:, :2], 0)
    assert_near(scores[:, :2] ** 2, 1)
    assert_near(scores[:, 0] * scores[:, 1], 0)
    assert world._regret == pytest.approx(0.75 * 3000 * rounds)


def test_the_lower_bound_is_the_cost_of_ruling_out_every_move_of_one_mean():
    rng = np.random.default_rng(0)
    for _ in range(25):
        noise = np.where(rng.random((4, 4)) < 0.25, rng.uniform(0.5, 2, (4, 4)), np.inf)
        noise[rng.integers(4, size=4), np.arange(4)] = 1
        problem = Problem(rng.permutation(np.cumsum(rng.uniform(0.1, 1, 4))), noise)
        gaps, W = problem.gaps, noise**-2.0
        # Raise a worse arm to the best, or lower the best to it.
        rows = [
            W[:, k] * gaps[j] ** 2 / 2 for j in np.flatnonzero(gaps) for k in (j, gaps.argmin())
        ]
        least = linprog(gaps, -np.array(rows), -np.ones(len(rows))).fun
        assert lower_bound(problem).value == pytest.approx(least, rel=1e-6)
