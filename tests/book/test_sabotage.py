"""Each headline claim must fail when its algorithm is broken on purpose."""

import math

import numpy as np
import pytest

from bandit_lib import (
    NO_ARM,
    argmax,
    blocking,
    combinatorial,
    recharging,
    side_observations,
    stochastic,
)
from bandit_lib._parts.argmax import draw
from bandit_lib.blocking import clairvoyant, one_arm
from bandit_lib.stochastic import gittins_index, hindsight_premium, hoeffding_bound
from tests.helpers import verdicts

slow = pytest.mark.slow("whole chapters")


def refuted(claims):
    return {id for id, claim in claims.items() if claim.verdict == "refuted"}


@slow
@pytest.mark.parametrize(
    ("constant", "horizon", "claim"), [(50, 10**5, "ucb1-bound"), (1, 10**12, "ucb1-limit")]
)
def test_ucb1_with_the_wrong_constant(monkeypatch, constant, horizon, claim):
    class Wrong(stochastic.IndexPolicy):
        monotone = True

        def index(self, average, pulls, log_n):
            return average + math.sqrt(constant * log_n / pulls)

    monkeypatch.setattr(stochastic, "UCB1", Wrong)
    assert claim in refuted(verdicts("ucb1", horizon=horizon, runs=50))


@slow
def test_greedy_that_refuses_poor_offers(monkeypatch):
    monkeypatch.setattr(blocking, "Greedy", lambda: blocking.one_arm.Accept([1, 0]))
    claims = verdicts("greedy-ratio", delays=[4, 8, 16, 32], runs=20)
    assert refuted(claims) == set(claims)


@slow
def test_rounding_that_drops_every_tenth_round(monkeypatch):
    class Forgetful(blocking.Rounding):
        def select(self, t, context, free, rng):
            arm = draw(self.cumulative_chances[context], rng)
            return arm if t % 10 and arm < free.size and free[arm] else NO_ARM

    monkeypatch.setattr(blocking, "Rounding", Forgetful)
    broken = {"rounding-simulation", "rounding-simulation-pooled", "rounding-tight-simulated"}
    assert broken <= refuted(verdicts("rounding", instances=40))


@slow
def test_rounding_of_an_lp_that_forgets_the_delays(monkeypatch):
    solve_lp = blocking.solve_lp

    def careless(problem):
        return solve_lp(blocking.Problem(problem.means, problem.frequencies, np.ones(problem.arms)))

    monkeypatch.setattr(blocking.problem, "solve_lp", careless)
    assert "rounding-guarantee" in refuted(verdicts("rounding", instances=20, horizon=10))


@slow
def test_exploration_that_ignores_the_lp(monkeypatch):
    class Unplanned(side_observations.LPExploration):
        def most_behind_plan(self, t, best, rng):
            for j in range(self.scores.size):
                gap = self.estimates[best] - self.estimates[j]
                self.scores[j] = -self.information[j] * gap**2 if j != best else -np.inf
            # The least settled rival, or the best arm itself if it is known less well.
            rival = argmax(self.scores, rng)
            return best if self.information[best] < self.information[rival] else rival

    # A subclass has no leaps, and without them the chapter's horizon is out of reach.
    leaps = side_observations._LEAPS
    monkeypatch.setitem(leaps, Unplanned, leaps[side_observations.LPExploration])
    monkeypatch.setattr(side_observations, "LPExploration", Unplanned)
    broken = {"side-observations-slope-path", "side-observations-slope-scout"}
    assert broken <= refuted(verdicts("side-observations", runs=400))


@slow
@pytest.mark.parametrize(
    ("chapter", "name", "broken", "parameters", "claim"),
    [
        ("why-explore", "Greedy", stochastic.UCB1, {"runs": 500}, "why-explore-linear"),
        (
            "three-regrets",
            "hindsight_premium",
            lambda problem, horizon: hindsight_premium(problem, 16 * horizon),
            {"runs": 100, "horizon": 1000},
            "three-regrets-premium",
        ),
        (
            "hoeffding",
            "hoeffding_bound",
            lambda samples, distance: hoeffding_bound(samples, distance) ** 1.1,
            {"runs": 20},
            "hoeffding-inequality",
        ),
    ],
)
def test_the_first_chapters(monkeypatch, chapter, name, broken, parameters, claim):
    monkeypatch.setattr(stochastic, name, broken)
    assert verdicts(chapter, **parameters)[claim].verdict == "refuted"


@slow
def test_the_chapter_refutes_an_index_with_the_wrong_discount(monkeypatch):
    monkeypatch.setattr(stochastic, "gittins_index", lambda a, b, _: gittins_index(a, b, 0.5))
    assert verdicts("gittins", instances=2, horizon=90)["gittins-optimal"].verdict == "refuted"


@slow
def test_the_chapter_refutes_a_policy_that_explores_too_much(monkeypatch):
    class TooWide(stochastic.UCB1):
        monotone, any_rewards = True, True

    monkeypatch.setattr(stochastic, "KLUCB", TooWide)
    assert verdicts("lai-robbins", runs=20)["lai-robbins-klucb"].verdict == "refuted"


@slow
def test_exp3_that_does_not_divide_by_the_chance(monkeypatch):
    class Biased(stochastic.Exp3):
        def update(self, arm, reward):
            self.weights.charge(arm, reward, 1.0)

    monkeypatch.setattr(stochastic, "Exp3", Biased)
    assert verdicts("exp3", horizon=10**4, runs=20)["exp3-bound"].verdict == "refuted"


@slow
def test_exp3_set_that_does_not_divide_by_the_chance(monkeypatch):
    class Biased(side_observations.Exp3SET):
        def observe(self, arm, reward):
            self.weights.charge(arm, reward, 1.0)

    monkeypatch.setattr(side_observations, "Exp3SET", Biased)
    claims = verdicts("graph-feedback", horizon=10**4, runs=20)
    assert claims["graph-feedback-bound"].verdict == "refuted"


@slow
def test_a_lower_bound_that_weighs_by_noise_in_place_of_variance(monkeypatch):
    monkeypatch.setattr(
        side_observations.Problem, "weights", property(lambda problem: 1 / problem.noise)
    )
    assert verdicts("lower-bound", horizon=10, runs=1)["lower-bound-by-hand"].verdict == "refuted"


@slow
def test_boat_with_a_rule_that_takes_every_offer(monkeypatch):
    monkeypatch.setattr(one_arm, "best_chances", lambda problem: 1.0 * (problem.means[0] > 0))
    assert verdicts("boat", horizon=10, instances=20)["boat-threshold"].verdict == "refuted"


@slow
def test_lp_bound_with_a_player_who_returns_a_round_early(monkeypatch):
    program = clairvoyant.integer_program
    monkeypatch.setattr(clairvoyant, "integer_program", lambda offers, d: program(offers, d - 1))
    assert verdicts("lp-bound", runs=20, instances=3)["lp-bound-several"].verdict == "refuted"


def test_hardness_away_from_the_switch(monkeypatch):
    monkeypatch.setattr(one_arm, "switch", lambda frequency, delay: 1 + 3 / frequency)
    assert verdicts("hardness", horizon=10)["hardness-limit"].verdict == "refuted"


@slow
def test_ties_broken_by_position_refute_the_chapter(monkeypatch):
    class Positional(blocking.UCBCBB):
        def plan(self, rng):
            log_t = math.log(self.recent.oldest)
            for pair in range(self.gains.size):
                self.gains[pair] = self.index(pair // self.contexts, pair % self.contexts, log_t)
            self.program.maximise(self.gains)
            return self.program.vertex

    monkeypatch.setattr(blocking, "UCBCBB", Positional)
    assert verdicts("ucb-cbb", horizon=10**4, runs=20)["ucb-cbb-numbering"].verdict == "refuted"


@slow
def test_the_chapter_refutes_prices_of_zero(monkeypatch):
    for name in "best_prices", "rounding_prices":
        monkeypatch.setattr(blocking, name, lambda problem: np.zeros(problem.arms))
    claims = verdicts("prices", runs=25, horizon=100)
    for id in "prices-improve-rounding", "prices-worst", "prices-never-under":
        assert claims[id].verdict == "refuted"


@slow
@pytest.mark.parametrize(
    ("chapter", "part", "field", "damage", "claim"),
    [
        ("blocking-greedy", combinatorial.Greedy, "means", lambda means: 1 - means, "optimum"),
        ("stochastic-delays", combinatorial.Greedy, "means", lambda means: 1 - means, "guarantee"),
        (
            "matroids",
            combinatorial.Interleave,
            "delays",
            lambda delays: 2 * delays,
            "interleaving-tight",
        ),
    ],
)
def test_a_sabotaged_policy_refutes_its_chapter(monkeypatch, chapter, part, field, damage, claim):
    """Greedy prefers the worst arms; interleaving rests its arms twice as long as it need."""
    start = part.start

    def broken_start(self, problem):
        start(self, problem)
        setattr(self, field, damage(getattr(self, field)))

    monkeypatch.setattr(part, "start", broken_start)
    claims = verdicts(chapter, horizon=300, runs=25, instances=30)
    assert claims[f"{chapter}-{claim}"].verdict == "refuted"


@slow
def test_interleaving_without_offsets_is_refuted(monkeypatch):
    class InStep(recharging.RandomizeThenInterleave):
        def begin(self, rng):
            self.randomize(1, rng)
            for arm in range(self.interleaving.periods.size):
                self.interleaving.next_turns[arm] = self.interleaving.periods[arm]

    monkeypatch.setattr(recharging, "RandomizeThenInterleave", InStep)
    claims = verdicts("recharging", runs=400, instances=12)
    assert claims["recharging-guarantee"].verdict == "refuted"


@slow
def test_a_learner_that_explores_for_a_fixed_share_of_the_time_is_refuted(monkeypatch):
    # Only its Python side changes, so nothing is compiled again.
    monkeypatch.setattr(
        recharging.ExploreThenCommit, "samples", lambda self, problem: 2 + self.horizon // 100
    )
    claims = verdicts("recharging-learning", runs=20, instances=2)
    assert claims["recharging-learning-exponent"].verdict == "refuted"
