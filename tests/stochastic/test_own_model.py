"""A model of the reader's own, and subclasses of the library's. Most runs are plain, for speed."""

import math

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bandit_lib as bl
from bandit_lib import stochastic as st

POLICIES = [st.Greedy(), st.UCB1(), st.KLUCB(), st.MOSS(60), st.Thompson(), st.Exp3(60)]


class Coins(st.Problem):
    def draw(self, arm, t, rng):
        return rng.random() < self.mean(arm, t)


class Leaping(Coins):
    def total(self, arm, rounds, rng):
        return rng.binomial(rounds, self.means[arm])

    def divergence(self, mean, other):
        return st.kl(mean, other)


class Everything(st.Problem):
    """Beta rewards from 0 to 5, means that switch every ten rounds, and random delays."""

    def __init__(self, bias=0.0, lead=0):
        super().__init__([[4, 1], [2, 3]], bounds=(0, 5), longest_delay=6)
        self.faults = np.array([bias, lead])

    def mean(self, arm, t):
        return self.means[arm, (t - 1) // 10 % 2]

    def draw(self, arm, t, rng):
        mean = self.mean(arm, t + int(self.faults[1])) + self.faults[0]
        return 5 * rng.beta(mean, 5 - mean)

    def delay(self, arm, t, reward, rng):
        return rng.integers(7)


def plain(problem, policy, horizon=60, runs=2, **options):
    return bl.simulate(problem, policy, horizon, runs, compiled=False, **options)


def variant(base=Coins, **hooks):
    return type("Variant", (base,), hooks)


@pytest.mark.parametrize("policy", POLICIES, ids=repr)
def test_coins_are_the_bernoulli_problem_to_the_last_bit(policy):
    theirs = plain(st.Bernoulli([0.7, 0.5, 0.4]), policy, leaps=False).regret
    for kind in (Coins, Leaping, variant(delay=lambda self, arm, t, reward, rng: 0)):
        assert np.array_equal(plain(kind([0.7, 0.5, 0.4]), policy).regret, theirs)


@pytest.mark.parametrize("policy", POLICIES, ids=repr)
def test_regret_is_dynamic_and_in_the_problems_units(policy):
    rows = bl.trace(Everything(), policy, 60)
    means = np.array([[4, 1], [2, 3]])[:, np.arange(60) // 10 % 2]
    lost = means.max(axis=0) - means[rows["played"], np.arange(60)]
    assert rows["regret"].tolist() == lost.cumsum().tolist()
    result = plain(Everything(), policy)
    assert (result.regret[0, -1], result.benchmark) == (lost.sum(), "the best arm of each round")


def test_each_reward_arrives_once_when_due_and_oldest_first():
    kind = variant(
        draw=lambda self, arm, t, rng: t / 100, delay=lambda self, arm, t, reward, rng: t * t % 7
    )
    rows = bl.trace(kind([0.5, 0.5], longest_delay=4), st.UCB1(), 100)
    for now, arrived in rows["feedback"].items():
        due = [t for t in range(1, 101) if t + t * t % 7 == now]
        assert arrived == [(rows["played"][t], t / 100) for t in due]


def test_an_index_policy_spreads_its_plays_until_rewards_return():
    rows = bl.trace(Coins([1, 0, 0], longest_delay=300), st.UCB1(), 302, watch="pulls")
    assert [rows["pulls"][t].sum() for t in (301, 302)] == [0, 1]
    assert rows["played"].value_counts().between(70, 130).all()


def test_exp3_divides_a_late_loss_by_the_chance_that_it_was_played_with():
    watch = ["weights.chances", "weights.losses"]
    rows = bl.trace(Coins([1, 0], longest_delay=5), st.Exp3(50), 50, watch=watch)
    loss = sum(1 / rows[watch[0]][t][1] for t in range(1, 45) if rows["played"][t] == 1)
    assert rows[watch[1]][50].tolist() == pytest.approx([0, loss])


def test_compiled_runs_are_the_plain_ones_on_any_number_of_threads():
    fast = bl.compare(Everything(), [st.UCB1()], 400, 4, n_jobs=2).results["UCB1()"]
    assert np.array_equal(fast.regret, plain(Everything(), st.UCB1(), 400, 4).regret)
    bl.check_policy(Everything(), st.UCB1())


@pytest.mark.slow("processes")
def test_other_processes_give_the_same_numbers():
    problem = variant(Everything)()
    with joblib.parallel_config(backend="loky"):
        far = bl.simulate(problem, st.UCB1(), 100, 4, n_jobs=2)
    assert np.array_equal(far.regret, plain(problem, st.UCB1(), 100, 4).regret)


def test_leaps_and_bounds_are_off_unless_provided_and_are_not_inherited():
    means, heir = [0.9, 0.6], variant(Leaping, draw=lambda self, arm, t, rng: self.means[arm])
    ours, theirs = (bl.simulate(k(means), st.UCB1(), 10**9, 3) for k in (Leaping, st.Bernoulli))
    assert np.array_equal(ours.regret, theirs.regret)
    assert st.lai_robbins(Leaping(means)) == st.lai_robbins(st.Bernoulli(means))
    assert heir.total is st.Problem.total
    for problem in (Coins(means), heir(means), Everything()):
        for bound in (st.lai_robbins, st.ucb1_limit, lambda p: st.ucb1_bound(p, 10)):
            with pytest.raises(TypeError, match=r"^problem"):
                bound(problem)


def test_check_problem_passes_a_sound_model_and_finds_a_wrong_mean():
    bl.check_problem(Everything(), 1000)
    bl.check_problem(st.Bernoulli([0.5]))
    bl.check_problem(Leaping([1e-4, 0.5]), 200, 10, compiled=False)
    with pytest.raises(AssertionError, match=r"declared mean: on arm 0.*off by \+0\.[01]"):
        bl.check_problem(Everything(bias=0.1), 1000)
    with pytest.raises(AssertionError, match="declared mean"):
        bl.check_problem(Everything(lead=1), 1000)


class Clipped(st.Problem):
    def __init__(self, means, sd):
        super().__init__(means)
        self.sd = np.array(sd)

    def draw(self, arm, t, rng):
        return min(max(rng.normal(self.means[arm], self.sd[arm]), 0.0), 1.0)


def test_simulate_itself_refuses_draws_that_lack_their_mean():
    """Clipped, N(0.8, 0.5²) has the mean 0.696, and N(0.9, 0.1²) has 0.8917."""
    with pytest.raises(ValueError, match=r"^problem Clipped draws .* arm 0.* off by -0\.1\b"):
        bl.simulate(Clipped([0.8, 0.75], [0.5, 0.05]), st.UCB1(), 10**4)
    with pytest.raises(ValueError, match=r"arm 9.* off by -0\.008"):
        bl.simulate(Clipped([0.5] * 9 + [0.9], [0.1] * 10), st.UCB1(), 10, 1)
    with pytest.raises(ValueError, match="declared mean"):
        bl.sweep([lambda rng: Clipped(rng.random(5), [0.3] * 5)], [st.UCB1()], 10)
    assert bl.simulate(Clipped([0.6, 0.5], [0.05, 0.05]), st.UCB1(), 2).regret[0, -1] > 0


@pytest.mark.parametrize(
    ("hooks", "bounds", "fault"),
    [
        ({"draw": lambda self, arm, t, rng: Clipped.draw(self, arm, t, rng)}, (0, 1), "1 to 1,000"),
        ({"draw": lambda self, arm, t, rng: rng.random() < 0.8 * (t <= 950)}, (0, 1), "1,000, "),
        ({"draw": lambda self, arm, t, rng: rng.exponential(1 / 0.8)}, None, r"\+0\.4"),
        ({"draw": lambda self, *_: 0.8, "mean": lambda self, arm, t: 0.8 / t}, (0, 1), r"\+0\.7"),
    ],
)
def test_so_it_does_as_plain_python(hooks, bounds, fault):
    with pytest.raises(ValueError, match=f"declared mean.*{fault}"):
        plain(variant(sd=[0.5], **hooks)([0.8], bounds=bounds), st.Greedy(), 1000)


@pytest.mark.parametrize(
    ("draw", "bounds"),
    [
        (lambda self, arm, t, rng: 1e6 * (rng.random() < 1e-6), (0, 1e6)),
        (lambda self, arm, t, rng: 1e4 * (rng.random() < 1e-4), None),
        (lambda self, arm, t, rng: 0.05 * rng.pareto(1.05), None),
        (lambda self, arm, t, rng: rng.lognormal(-4.5, 3), None),
    ],
    ids=["a lottery", "a lottery without bounds", "Pareto", "log-normal"],
)
def test_rare_and_huge_rewards_raise_no_false_alarm(draw, bounds):
    assert not plain(variant(draw=draw)([1] * 3, bounds=bounds), st.Greedy()).regret.any()


def test_a_mean_that_depends_on_past_plays_is_refused():
    class Rotting(st.Problem):
        def __init__(self):
            super().__init__([0.8])
            self.plays = [0]

        def mean(self, arm, t):
            return 0.8 / 2 ** min(self.plays[arm], 50)

        def draw(self, arm, t, rng):
            reward = self.mean(arm, t)
            self.plays[arm] += 1
            return reward

    def tiring(self, arm, t, rng):
        tired, self.last[0] = self.last[0] == arm, arm
        return rng.random() < self.means[arm] / (1 + tired)

    for problem in Rotting(), variant(draw=tiring, last=[0])([0.8, 0.6]):
        with pytest.raises(ValueError, match=r"changes what it keeps.*give that to Variant"):
            plain(problem, st.Greedy(), 3)


def test_a_model_may_hold_scipys_distributions():
    laws = [stats.bernoulli(0.7), stats.bernoulli(0.4)]
    sound = variant(laws=laws, draw=lambda self, arm, t, rng: self.laws[arm].rvs(random_state=rng))
    assert plain(sound([0.7, 0.4]), st.UCB1(), 2).regret[0, -1] == pytest.approx(0.3)
    careless = variant(sound, draw=lambda self, arm, *_: self.laws[arm].rvs())
    with pytest.raises(ValueError, match="global randomness"):
        plain(careless([0.7, 0.4]), st.UCB1())


@pytest.mark.parametrize(
    "problem",
    [
        Clipped([0.8, 0.75] + [0.5] * 8, [0.5, 0.05] + [0.1] * 8),
        variant(draw=lambda self, arm, t, rng: rng.random() < self.means[arm - 1])([0.01, 0.03]),
        variant(draw=lambda self, arm, t, rng: rng.lognormal(0, 1))([1] * 5, bounds=None),
    ],
    ids=["ten arms", "the wrong arm's click rate", "a log-normal's median"],
)
def test_a_doubt_from_few_draws_is_settled_by_more(problem):
    with pytest.raises(ValueError, match="declared mean: on arm 0"):
        plain(problem, st.Greedy())


def test_check_problem_finds_code_that_compiles_to_something_else():
    def draw(self, arm, t, rng):  # NumPy adds booleans as "or".
        return 0.25 * (self.flags[0] + self.flags[1]) if t > 500 else 0.25

    with pytest.raises(AssertionError, match="compiled and as plain"):
        bl.check_problem(variant(draw=draw, flags=np.ones(2, bool))([0.25]), 1000)


def writes(self, arm, t, rng):
    self.means[arm] *= 0.5
    return 0.0


@pytest.mark.parametrize(
    ("hooks", "message"),
    [
        ({"draw": lambda self, arm, t, rng: 2.0 * (t == 150)}, "outside its bounds"),
        ({"draw": lambda self, arm, t, rng: math.nan}, "NaN"),
        ({"draw": lambda self, arm, t, rng: np.random.rand()}, "^problem Variant uses global"),  # noqa: NPY002
        ({"draw": lambda self, arm, rng: 0}, r"define draw\(self, arm, t, rng\)"),
        ({"draw": lambda self, arm, t, rng: None}, "one number from draw"),
        ({"draw": writes}, "read-only"),
        ({"mean": lambda self, arm, t: t / 100}, "mean outside"),
        ({"delay": lambda self, arm, t, reward, rng: 1}, "longest_delay"),
        ({"delay": 3}, r"define delay\("),
        ({"total": lambda self, arm, rounds, rng: rng.random()}, "total whose mean"),
        ({"total": lambda self, arm, n, rng: n * (rng.random() < 0.5)}, "total whose variance"),
        ({"__init__": lambda self, means: None}, r"super\(\).__init__"),
        (
            {"__init__": lambda self, x: st.Problem.__init__(self, x) or setattr(self, "delay", 3)},
            "hides the method",
        ),
    ],
)
def test_a_faulty_model_is_refused(hooks, message):
    with pytest.raises((TypeError, ValueError, AssertionError), match=message):
        bl.check_problem(variant(**hooks)([0.5]), 200, 20, compiled=False)


@pytest.mark.parametrize(
    "bad", [{"means": [2]}, {"means": [[0.5]]}, {"bounds": (1, 1)}, {"longest_delay": 10**9}]
)
def test_bad_input_is_refused_by_name(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))}"):
        Coins(**{"means": [0.5]} | bad)


def test_rows_of_means_keep_their_labels():
    kind, rows = variant(mean=Everything.mean), {"b": [0.1, 0.2], "a": [0.3, 0.4]}
    for problem in (kind(rows), kind(pd.DataFrame(rows).T)):
        assert (problem.arm_labels, problem.means.tolist()) == (("b", "a"), [*rows.values()])


def test_rewards_without_bounds_are_for_policies_that_take_them():
    problem = variant(draw=lambda self, arm, t, rng: self.means[arm])([7, -3], bounds=None)
    assert plain(problem, st.Greedy()).regret[:, -1].tolist() == [10, 10]
    for policy in POLICIES[1:]:
        with pytest.raises(ValueError, match="needs bounds"):
            plain(problem, policy)


def test_a_learner_sees_nothing_that_the_model_keeps():
    class Peeks(st.Greedy):
        def start(self, problem):
            self.faults = problem.faults

    with pytest.raises(AttributeError, match="a learner cannot see"):
        plain(Everything(), Peeks())


MODELS = [
    (st.Bernoulli, ([0.9, 0.6],), st.Thompson()),
    (st.Gaussian, ([0.9, 0.6],), st.KLUCB()),
    (st.Table, (np.eye(2, 60),), st.UCB1()),
    (bl.blocking.Problem, ([[1]], [1], [2]), bl.blocking.Greedy()),
    (bl.combinatorial.Problem, ([1, 0.5], [2, 2]), bl.combinatorial.Greedy()),
    (bl.recharging.Problem, ([[0.1, 1]],), bl.recharging.Greedy()),
    (bl.side_observations.Problem, ([1, 0], np.ones((2, 2))), bl.side_observations.UCB()),
    (bl.side_observations.GraphProblem, ([1, 0], nx.path_graph(2)), bl.side_observations.UCBN()),
]


@pytest.mark.parametrize(("base", "arguments", "policy"), MODELS)
def test_a_subclass_may_add_to_a_model_but_not_change_it(base, arguments, policy):
    class Handy(base):
        def __init__(self, title):
            super().__init__(*arguments)
            self.title = title

    theirs = plain(base(*arguments), policy).regret
    assert np.array_equal(plain(Handy("a"), policy).regret, theirs)
    mixin, way = type("Mixin", (), {"world": print}), "give that to Variant"
    for change in (
        lambda: variant(base, world=print),
        lambda: variant(base, draw=Coins.draw),
        lambda: variant(base, next_context=lambda self, rng: 0),
        lambda: type("Mixed", (mixin, base), {}),
    ):
        with pytest.raises(TypeError, match=way):
            change()


def test_late_rewards_need_a_policy_that_expects_them():
    class Second(st.Policy):
        def select(self, t, rng):
            return 1

        def update(self, arm, reward):
            pass

    late = Coins([1, 0], longest_delay=2)
    with pytest.raises(TypeError, match="any_order = True"):
        plain(late, Second())
    for promise in {"any_order": True}, {"note_play": lambda self, arm, t: 0.0}:
        policy = variant(Second, select=Second.select, **promise)()
        assert plain(late, policy).regret[0, -1] == 60


def test_advice_on_compiling_a_problem_names_its_constructor():
    class Listed(st.Problem):
        def __init__(self):
            super().__init__([0.5])
            self.paid = {0: 0.5}

        def draw(self, arm, t, rng):
            return self.paid[arm]

    with pytest.warns(UserWarning, match="or else in __init__"):
        assert bl.simulate(Listed(), st.Greedy(), 5).reward[0, -1] == 2.5
    with pytest.warns(UserWarning, match="checked as plain Python"):
        bl.check_problem(Listed(), horizon=1000)
