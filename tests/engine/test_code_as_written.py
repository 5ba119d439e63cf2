"""The code that runs is the code that was written: helpers, patches, globals and the disk cache."""

import math
import random
import types

import numba
import numpy as np
import pytest
from numba.extending import register_jitable

import bandit_lib as bl
from bandit_lib.stochastic import UCB1, Bernoulli, Greedy, Policy
from tests.helpers import copy_library, python

PROBLEM = Bernoulli([1, 0])
both_ways = pytest.mark.parametrize("compiled", [True, False])

ARM = 0
TABLE = np.zeros(2, dtype=int)
pkg = types.ModuleType("pkg")
pkg.cfg = types.ModuleType("pkg.cfg")
pkg.cfg.X = 0


def regret(policy, horizon=10, compiled=True, **options):
    options |= {"compiled": compiled}
    return bl.simulate(PROBLEM, policy, horizon, runs=3, **options).regret[:, -1].tolist()


class Settings:
    arm = 0


def innermost(depth=2):
    return innermost(depth - 1) if depth else ARM


@register_jitable
def registered():
    return innermost() + pkg.cfg.X


pkg.helper = lambda: registered() + TABLE[1] + Settings.arm


class Helped(Policy):
    def select(self, t, rng):
        return pkg.helper()


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.setitem(globals(), "ARM", 1),
        lambda patch: patch.setitem(globals(), "innermost", lambda: 1),
        lambda patch: patch.setattr(pkg.cfg, "X", 1),
        lambda patch: patch.setattr(Settings, "arm", 1),
        lambda patch: TABLE.fill(1),
    ],
)
def test_a_change_to_anything_that_a_helper_reads_takes_effect(change, monkeypatch):
    TABLE.fill(0)
    assert regret(Helped()) == [0, 0, 0]
    change(monkeypatch)
    assert regret(Helped()) == [10, 10, 10]


def overrun(counts, t):
    counts[t // 1000] = 1


def test_a_helper_that_numba_has_frozen_is_noticed(monkeypatch):
    frozen = numba.njit(lambda: ARM)

    class Frozen(Policy):
        def select(self, t, rng):
            return frozen()

    assert frozen() == 0
    monkeypatch.setitem(globals(), "ARM", 1)
    with pytest.raises(ValueError, match="has frozen an old global"):
        regret(Frozen())


@pytest.mark.parametrize("helper", [overrun, numba.njit(overrun)])
def test_a_helper_cannot_write_past_an_array(helper):
    class Late(Greedy):
        def select(self, t, rng):
            helper(self.totals, t)
            return 0

    with pytest.raises(IndexError):
        regret(Late(), horizon=2000)


def test_a_patched_library_method_is_obeyed_and_loses_its_leaps(monkeypatch):
    assert regret(UCB1()) == [2, 2, 2]
    with monkeypatch.context() as patch:
        patch.setattr(UCB1, "select", lambda self, t, rng: int(t % 10 == 0))
        assert regret(UCB1(), horizon=10**5) == [10**4] * 3
    assert regret(UCB1()) == [2, 2, 2]


@pytest.mark.slow("many subprocesses")
def test_the_disk_cache_follows_patches_edits_and_upgrades(tmp_path, monkeypatch):
    package, cache = tmp_path / "bandit_lib", tmp_path / "cache"
    copy_library(tmp_path)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(cache))

    def run(patch=""):
        play = "print(simulate(s.Bernoulli([1, 0]), s.Greedy(), 100, 1).regret[0, -1])"
        printed = python(
            f"from bandit_lib import simulate, stochastic as s\n{patch}\n{play}", tmp_path
        )
        return float(printed), len(list(cache.rglob("*.nbc")))

    patch = "s.Greedy.select = lambda self, t, rng: 1"
    assert run(patch) == (100, 0)
    assert run() == run() == (1, 1)
    assert run(patch) == (100, 1)
    assert run("import numpy; numpy.__version__ += '.post1'") == (1, 2)
    for source in (package / "stochastic").glob("*.py"):
        source.write_text(
            source.read_text("utf-8").replace("argmax(self.averages, rng)", "1"), "utf-8"
        )
    assert run() == (100, 3)


def late(choice):
    """A policy that makes this choice long after the rounds that are played both ways."""

    class Late(Policy):
        def select(self, t, rng):
            return int(choice(t) > 0) if t == 100_000 else 0

    return Late()


@pytest.mark.parametrize(
    ("choice", "error", "message"),
    [
        (lambda t: t**-1, ValueError, r"t \*\* -1.0"),
        (lambda t: 1 / t**4, ValueError, r"float\(t\)"),
        (lambda t: t * t * t * t, ValueError, r"float\(t\)"),
        (lambda t: t % (t - t), ZeroDivisionError, "by zero"),
        (lambda t: math.sqrt(1 - t), ValueError, "domain"),
        (lambda t: math.exp(t), OverflowError, "range"),
    ],
)
def test_arithmetic_that_numba_would_get_wrong_is_an_error(choice, error, message):
    with pytest.raises(error, match=message):
        regret(late(choice), horizon=100_000)


def test_other_differences_are_found_in_the_opening():
    class AddsBooleans(Greedy):
        def select(self, t, rng):
            return int((self.pulls[0] > 3) + (self.pulls[0] > 4) == 2)

    with pytest.raises(ValueError, match="differently compiled and as plain Python, by round 6"):
        regret(AddsBooleans())


class Rated(Policy):
    def start(self, problem):
        self.x = np.zeros(3)

    def rate(self, t):
        return 0.0

    @staticmethod
    def half(x):
        return x / 2

    @property
    def size(self):
        return self.x.size

    def select(self, t, rng):
        return int(self.half(self.rate(t)) * self.size > 1)


@both_ways
def test_a_function_on_the_object_hides_the_method(compiled):
    policy = Rated()
    assert regret(policy, compiled=compiled) == [0, 0, 0]
    policy.rate = lambda t: 1.0
    assert regret(policy, compiled=compiled) == [10, 10, 10]


def test_a_lambda_that_mentions_self_sees_its_own_run():
    class Closed(Greedy):
        def start(self, problem):
            super().start(problem)
            self.tired = lambda: self.pulls[0] >= 4

        def select(self, t, rng):
            return int(self.tired())

    assert regret(Closed(), compiled=False) == [6, 6, 6]


@both_ways
def test_an_array_on_the_class_is_fresh_in_each_run(compiled):
    class Shared(Policy):
        seen = np.zeros(1)

        def select(self, t, rng):
            self.seen[0] += 1
            return int(self.seen[0] > 4)

    assert regret(Shared(), compiled=compiled) == [6, 6, 6]
    assert bl.trace(PROBLEM, Shared(), 10)["regret"].iloc[-1] == 6
    assert Shared.seen[0] == 0


def test_plain_python_may_log_and_count_but_not_learn_outside_the_policy():
    log, rounds = [], [0]

    class Counts(Policy):
        patience = math.inf

        def select(self, t, rng):
            rounds[0] += 1
            return int(rounds[0] > self.patience)

    class Logs(Policy):
        def select(self, t, rng):
            log.append(t)
            return 0

    assert regret(Counts(), compiled=False) == regret(Logs(), compiled=False) == [0, 0, 0]
    assert len(log) == 30
    rounds[0], Counts.patience = 0, 4
    with pytest.raises(ValueError, match="outside self"):
        regret(Counts(), compiled=False)


GENERATOR = np.random.default_rng(0)


class OwnGenerator(Policy):
    def start(self, problem):
        self.generator = np.random.default_rng(0)

    def select(self, t, rng):
        return self.generator.integers(0, 2)


class GeneratorInStart(Policy):
    def start(self, problem):
        self.order = np.random.random(2)  # noqa: NPY002

    def select(self, t, rng):
        return bl.argmax(self.order, rng)


@both_ways
@pytest.mark.parametrize(
    "policy",
    [
        OwnGenerator(),
        GeneratorInStart(),
        late(lambda t: np.random.randint(2)),  # noqa: NPY002
        late(lambda t: random.random()),
        late(lambda t: GENERATOR.random()),
        late(lambda t: np.random.default_rng(0).random()),
    ],
)
def test_randomness_from_anywhere_but_rng_is_refused(policy, compiled):
    with pytest.raises(ValueError, match=r"global randomness.*rng"):
        regret(policy, compiled=compiled)


@both_ways
@pytest.mark.parametrize("length", [0, -3])
def test_a_leap_of_no_rounds_is_one_round(length, compiled):
    class Still(Greedy):
        def leap(self, t, arm, means):
            return length

    assert regret(Still(), horizon=100, compiled=compiled) == [1, 1, 1]


def policy_with(base, **methods):
    return type("Mine", (base,), {"select": lambda self, *arguments: 0} | methods)()


def learn(self, arm, reward):
    pass


@pytest.mark.parametrize(
    ("model", "methods", "message"),
    [
        ("graph", {"update": learn}, r"update, which .* define observe\(self, arm, reward\)"),
        ("graph", {"update": lambda self, arm, reward: {}.update()}, "define observe"),
        ("coins", {"observe": learn}, r"observe, which .* define update\(self, arm, reward\)"),
        ("coins", {"learn": learn}, "learn, which this model never calls"),
        ("coins", {"update_many": lambda self, arm, total, rounds: 0}, "define update"),
        ("coins", {"select": lambda self, t: 0}, r"must define select\(self, t, rng\)"),
        ("desk", {"update": learn}, r"must define update\(self, arm, context, reward\)"),
        ("desk", {"leap": lambda self, t, arm, means: 5}, "leap, which this model never calls"),
    ],
)
def test_a_hook_that_the_model_would_not_call_is_refused(model, methods, message):
    import networkx as nx

    problem = {
        "coins": PROBLEM,
        "desk": bl.blocking.Problem([[1]], [1], [1]),
        "graph": bl.side_observations.GraphProblem([1, 0], nx.path_graph(2)),
    }[model]
    policy = policy_with(problem.policy_type, **methods)
    for use in (bl.check_policy, bl.Player):
        with pytest.raises(TypeError, match=message):
            use(problem, policy)


def test_a_step_that_an_inherited_method_calls_may_be_replaced():
    class Never(bl.blocking.FICBB):
        def thinning(self, arm, t):
            return 0.0

    desk = bl.blocking.Problem([[1]], [1], [2])
    assert not bl.simulate(desk, Never(), 10, compiled=False).reward.any()


@both_ways
@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (bl.combinatorial.Problem([1, 0], [1, 1]), r"chosen\[arm\] = True"),
        (bl.recharging.Problem([[1], [0]]), "in chosen"),
    ],
)
def test_an_arm_that_is_returned_instead_of_marked_is_refused(problem, message, compiled):
    policy = policy_with(problem.policy_type, select=lambda self, t, state, chosen, rng: 1)
    with pytest.raises(ValueError, match=message):
        bl.simulate(problem, policy, 5, compiled=compiled)


@both_ways
def test_state_in_slots_is_fresh_in_each_run(compiled):
    class Slotted(Policy):
        __slots__ = ("seen",)

        def start(self, problem):
            self.seen = np.zeros(1)

        def select(self, t, rng):
            self.seen[0] += 1
            return int(self.seen[0] > 4)

    assert regret(Slotted(), compiled=compiled) == [6, 6, 6]


def test_views_that_a_copy_would_cut_off_are_refused():
    def start(self, problem):
        self.table = np.zeros((2, 2))
        self.rows = list(self.table)

    with pytest.raises(ValueError, match="views of one array"):
        regret(policy_with(Policy, start=start), compiled=False)


def test_sound_policies_are_not_refused():
    class Sound(Policy):
        arm = 0

        def start(self, problem):
            type(self).arm = 1
            self.random = np.random.default_rng(0)

        def begin(self, rng):
            self.generator = np.random.default_rng(rng.integers(2**32))

        def select(self, t, rng):
            return self.arm if rng.random() + self.generator.uniform() < 3 else unset

        def stats(self):
            return {}

    assert regret(Sound(), compiled=False) == [10, 10, 10]
    unset = 0


def test_chosen_may_be_changed_in_place_but_not_replaced():
    def marks(self, t, free, chosen, rng):
        chosen |= free

    def replaces(self, t, free, chosen, rng):
        chosen = free.copy()  # noqa: F841

    problem = bl.combinatorial.Problem([1], [1])
    assert bl.Player(problem, policy_with(problem.policy_type, select=marks)).select() == [0]
    with pytest.raises(TypeError, match="assigns to chosen"):
        bl.Player(problem, policy_with(problem.policy_type, select=replaces))


ONE_PAYS = {
    "recharging": bl.recharging.Problem([[1], [0]]),
    "combinatorial": bl.combinatorial.Problem([1, 0], [1, 1]),
}


@pytest.mark.parametrize(
    ("model", "select"),
    [
        ("recharging", lambda self, t, waits, chosen, rng: np.argmax(waits)),
        ("recharging", lambda self, t, waits, chosen, rng: chosen.fill(0) or np.argmax(waits)),
        ("combinatorial", lambda self, t, free, chosen, rng: None),
        ("combinatorial", lambda self, t, free, chosen, rng: chosen[free].fill(True)),
    ],
)
def test_a_select_that_never_gets_an_arm_played_is_refused(model, select):
    problem = ONE_PAYS[model]
    with pytest.raises(ValueError, match=r"never plays an arm.*chosen"):
        bl.simulate(problem, policy_with(problem.policy_type, select=select), 5, compiled=False)


def test_one_that_plays_and_earns_nothing_is_not():
    problem = ONE_PAYS["recharging"]
    policy = policy_with(problem.policy_type, select=lambda self, t, _, out, rng: out.fill(1) or 1)
    assert bl.simulate(problem, policy, 5, 1, compiled=False).regret[0, -1] == 5
