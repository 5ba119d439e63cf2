"""`sweep`, and the key under which it keeps a cell."""

import json
import math
import os
import runpy
import subprocess
import sys
import time
import types
from pathlib import Path
from unittest import mock

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bandit_lib as bl
from bandit_engine.compiling.dependencies import digest_of
from bandit_engine.compiling.origins import installation
from bandit_engine.running import sweep as sweep_module
from bandit_engine.running.simulate import Simulation
from bandit_engine.running.sweep import _trimmed
from bandit_lib.stochastic import MOSS, UCB1, Bernoulli, Gaussian, IndexPolicy, Policy, Thompson
from tests.cases import CONTRACT, THREE_ARMS, OwnUCB
from tests.helpers import ROOT

PROBLEMS = {k: lambda rng, k=k: Bernoulli(rng.random(k)) for k in (2, 10)}
POLICIES = {"ucb": UCB1(), "ts": Thompson()}


@pytest.fixture
def played(monkeypatch):
    """The policy of each cell that is run. A check of a stored cell, or of a model, is no run."""
    policies, run = [], Simulation.run

    def noted(simulation, label=""):
        policies.extend([simulation.policy] * label[:1].isdigit())
        return run(simulation, label)

    monkeypatch.setattr(Simulation, "run", noted)
    return policies


def test_the_table_agrees_with_simulate():
    table = bl.sweep(PROBLEMS, POLICIES, 50, 8, seed=4)
    assert table["problem"].tolist() == [2, 2, 10, 10] and table["problem"].dtype == np.int64
    assert table["policy"].tolist() == ["ucb", "ts"] * 2
    last, alone = table.iloc[-1], bl.simulate(PROBLEMS[10], Thompson(), 50, 8, 4).table().iloc[-1]
    for column in ("regret", "regret_low", "regret_high", "reward"):
        assert last[column] == pytest.approx(alone[column])
    assert last.regret_margin == pytest.approx(alone.regret_high - alone.regret)
    assert (last.regret_median, last.regret_worst) == (alone.regret_median, alone.regret_worst)
    assert (last.runs, last.horizon) == (8, 50)


def test_times_give_a_row_each(tmp_path):
    table = bl.sweep([Bernoulli([0.75, 0.25])], [UCB1()], 9, 3, folder=tmp_path, times=[2])
    assert table["round"].tolist() == [2, 9] and table["regret"][0] == 0.5
    assert table["problem"][0] == "Bernoulli(means=[0.75, 0.25])"
    assert bl.load(tmp_path).equals(table)


def test_functions_that_share_a_loop_variable_are_refused():
    late = {k: lambda rng: Bernoulli(rng.random(k)) for k in (2, 10)}  # noqa: B023
    with pytest.raises(ValueError, match=r"^problems 2 and 10 are the same"):
        bl.sweep(late, POLICIES, 10)


@pytest.mark.parametrize("play", [bl.compare, lambda x, *more: bl.sweep([x], *more)])
def test_so_are_classes_and_a_policys_functions(play):
    classes, holders, bound = {}, {}, {}
    for c in 0.1, 2:

        class Mine(IndexPolicy):
            def index(self, average, pulls, log_n):
                return average + c / pulls  # noqa: B023

        class Bound(IndexPolicy):
            level = c

            def index(self, average, pulls, log_n):
                return average + self.level / pulls

        classes[c], holders[c], bound[c] = Mine(), Reading(lambda: c), Bound()  # noqa: B023
        Mine.label = holders[c].label = f"c = {c}"
    for policies in classes, holders:
        with pytest.raises(ValueError, match=r"^policies 0.1 and 2 are the same"):
            play(THREE_ARMS, policies, 10)
    twins = {"one": Mine(), "other": Mine()}
    assert len(bl.sweep([THREE_ARMS], bound | twins, 10, 2, compiled=False)) == 4


class Uncompilable(Policy):
    def select(self, t, rng):
        return len(object())


@pytest.mark.parametrize(
    ("problem", "policy"), [(Gaussian([0, 1]), UCB1()), (THREE_ARMS, Uncompilable()), (3, UCB1())]
)
def test_nothing_runs_until_all_is_checked(problem, policy, played, tmp_path):
    with pytest.raises((TypeError, ValueError)) as caught:
        bl.sweep({0: THREE_ARMS, 1: problem}, [Thompson(), policy], 10, folder=tmp_path)
    assert "It arose with the policy" in caught.value.__notes__[-1]
    assert not played and not list(tmp_path.iterdir())


def test_it_resumes_and_mends(tmp_path, played, monkeypatch):
    whole, save = bl.sweep(PROBLEMS, POLICIES, 20, 4), bl.Result.save

    def interrupted(result, path):
        save(result, path)
        if len(played) == 4 + 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(bl.Result, "save", interrupted)
    with pytest.raises(KeyboardInterrupt):
        bl.sweep(PROBLEMS, POLICIES, 20, 4, folder=tmp_path)
    with pytest.warns(UserWarning, match="3 of its sweep's 4 cells"):
        assert bl.load(tmp_path).equals(whole[:3])
    min(tmp_path.iterdir()).write_bytes(b"PK")
    with pytest.warns(UserWarning, match="2 of its sweep's 4 cells"):
        assert len(bl.load(tmp_path)) == 2
    for _ in range(2):
        assert bl.sweep(PROBLEMS, POLICIES, 20, 4, folder=tmp_path).equals(whole)
        assert len(played) == 4 + 3 + 2


def test_a_sweep_that_is_stopped_in_its_first_cell_leaves_the_last_one(tmp_path, monkeypatch):
    finished = bl.sweep(PROBLEMS, POLICIES, 20, 4, folder=tmp_path)
    monkeypatch.setattr(Simulation, "run", mock.Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        bl.sweep(PROBLEMS, POLICIES, 30, 4, folder=tmp_path)
    assert bl.load(tmp_path).equals(finished)


def test_any_changed_argument_makes_a_new_cell(tmp_path, played, monkeypatch):
    base = {"problems": [THREE_ARMS], "policies": [MOSS(9)], "horizon": 9, "runs": 2}
    changes = [{}, {"horizon": 8}, {"runs": 3}, {"seed": 1}, {"times": [4]}, {"leaps": False}]
    changes += [{"policies": [MOSS(8)]}, {"problems": [Bernoulli([0.9, 0.6, 0.5 + 1e-15])]}]
    for change in [*changes, {"n_jobs": 2}, {"policies": {"renamed": MOSS(9)}}]:
        bl.sweep(**base | change, folder=tmp_path)
    assert len(played) == len(changes)
    monkeypatch.setattr("bandit_engine.running.sweep.installation", lambda: "another")
    bl.sweep(**base, folder=tmp_path)
    assert len(played) == len(changes) + 1


@pytest.mark.parametrize(
    "patch", [("c", 0.1), ("index", lambda self, average, pulls, log_n: average)]
)
def test_a_patch_to_a_built_in_policy_makes_a_new_cell(patch, tmp_path, played, monkeypatch):
    bl.sweep([THREE_ARMS], [UCB1()], 9, 2, folder=tmp_path)
    monkeypatch.setattr(UCB1, *patch)
    bl.sweep([THREE_ARMS], [UCB1()], 9, 2, folder=tmp_path)
    assert len(played) == 2


SOURCE = """
import collections, dataclasses, functools, types
import numpy as np
from scipy import interpolate, stats
import bandit_lib as bl
from bandit_lib.stochastic import Bernoulli as Kind

LEVEL, NAMES, PRIOR = 101, {"a", "b", "c"}, stats.beta(102, 1)
CURVE = interpolate.interp1d([0, 1], [0, 103])
settings = types.ModuleType("settings")
settings.rate = 104

@functools.cache
def helper():
    return LEVEL + len(NAMES) + 105

@dataclasses.dataclass
class Schedule:
    decay: float = 106
    def __post_init__(self):
        self.scale = 107

class Base(bl.stochastic.Policy):
    __slots__ = ("slot",)
    width = 108
    def start(self, problem):
        self.x = helper() + Schedule().decay + settings.rate + CURVE(0.5) + 109

class Mine(Base):
    def __init__(self, c):
        self.c, self.slot = c, c
        unused = 110
    @property
    def level(self):
        return 111
    @classmethod
    def make(cls):
        return 112

def family(k):
    return lambda rng, shift=113: Kind(PRIOR.rvs(k, random_state=rng) / 114 + stats.norm.cdf(0))

@functools.singledispatch
def by_type(x):
    return 0
by_type.register(int, lambda x: 118)

values = Mine(115), family(116), by_type, np.vectorize(lambda x: 119), stats.dirichlet([1, 120])
values += np.polynomial.Polynomial([121]), collections.defaultdict(lambda: 122)
values[0].slot = 117
"""


def key(source):
    exec(source, namespace := {"__name__": "__main__"})
    return digest_of(*namespace["values"])


def test_the_key_sees_every_edit():
    edits = [(str(n), "99") for n in range(101, 123)] + [("Bernoulli as", "Gaussian as")]
    original = key(SOURCE)
    assert original == key("# A comment\n" + SOURCE)
    assert [edit for edit in edits if key(SOURCE.replace(*edit)) == original] == []


class Reading(IndexPolicy):
    """UCB1, with a constant that it fetches from round `since` on."""

    def __init__(self, constant, since=1):
        self.constant, self.since = constant, since

    def index(self, average, pulls, log_n):
        c = self.constant() if log_n >= math.log(self.since) else 2
        return average + math.sqrt(c * log_n / pulls)


class ReadingAtStart(IndexPolicy):
    def __init__(self, constant):
        self.constant = constant

    def start(self, problem):
        super().start(problem)
        self.c, self.scores = float(self.constant()), np.empty(problem.arms)

    def index(self, average, pulls, log_n):
        return average + math.sqrt(self.c * log_n / pulls)


def from_the_environment():
    return float(os.environ["LEVEL"])


def from_a_file():
    return json.loads(Path("level.json").read_text())


def from_a_module():
    import sched  # A reader's own, with the name of one of Python's.

    return sched.LEVEL


SOURCES = [from_the_environment, from_a_file, from_a_module, lambda: globals()["LEVEL"]]
SOURCES += [np.frompyfunc(lambda: from_a_file(), 0, 1)]


@pytest.fixture
def set_level(tmp_path, monkeypatch):
    def set_everywhere(level):
        monkeypatch.setenv("LEVEL", str(level))
        Path("level.json").write_text(str(level))
        monkeypatch.setitem(sys.modules, "sched", types.SimpleNamespace(LEVEL=level))
        monkeypatch.setitem(globals(), "LEVEL", level)

    monkeypatch.chdir(tmp_path)
    return set_everywhere


def assert_never_stale(problem, policy, levels, set_level, played, runs=6, compiled=False):
    """Each level is swept twice. Both tables are true, and only the first sweep plays."""
    truths = set()
    for level in levels:
        set_level(level)
        truth = bl.simulate(problem, policy, 500, runs, compiled=compiled).regret[:, -1].mean()
        for cells_run in 1, 0:
            played.clear()
            table = bl.sweep([problem], [policy], 500, runs, folder="kept", compiled=compiled)
            assert (table["regret"][0], len(played)) == (truth, cells_run)
            assert bl.load("kept").equals(table)
        truths.add(truth)
    return truths


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("since", [1, 350])
def test_a_constant_that_is_read_in_play_is_never_stale(source, since, set_level, played):
    policy = Reading(source, since)
    assert len(assert_never_stale(THREE_ARMS, policy, [2, 0.1], set_level, played)) == 2


@pytest.mark.parametrize("source", SOURCES)
def test_nor_one_that_start_reads_however_little_it_changes(source, set_level, played):
    assert_never_stale(THREE_ARMS, ReadingAtStart(source), [2, 2 + 1e-9], set_level, played)


def test_nor_when_the_policy_is_compiled(set_level, played):
    policy, options = ReadingAtStart(from_a_file), {"runs": 64, "compiled": True}
    assert len(assert_never_stale(THREE_ARMS, policy, [2, 0.1], set_level, played, **options)) == 2


def test_nor_data_that_reach_one_instance_in_many(set_level, played):
    def draw(rng):
        return Bernoulli([0.9, from_a_file() if rng.random() < 0.02 else 0.5])

    assert len(assert_never_stale(draw, UCB1(), [0.5, 0.1], set_level, played, 200, True)) == 2


def test_nor_the_data_in_a_histogram(set_level, played):
    def set_counts(count):
        priors[:] = [stats.rv_histogram(([1, count], [0, 0.5, 1]))()]

    priors = []
    draw = lambda rng: Bernoulli(priors[0].rvs(3, random_state=rng))  # noqa: E731
    assert len(assert_never_stale(draw, UCB1(), [1, 9], set_counts, played, compiled=True)) == 2


def test_nor_what_a_model_reads_as_it_draws(set_level, played):
    class Noisy(bl.stochastic.Problem):
        def draw(self, arm, t, rng):
            return self.means[arm] + from_the_environment() * rng.uniform(-1, 1)

    assert len(assert_never_stale(Noisy([0.6, 0.4]), UCB1(), [0.1, 0.4], set_level, played)) == 2


def test_scratch_arrays_timers_and_distributions_do_not_stop_a_resume(set_level, played):
    class Busy(ReadingAtStart):
        def start(self, problem):
            super().start(problem)
            np.full(600, time.perf_counter())  # It is freed, for the next array to find.
            self.history, self.spent, self.prior = np.empty(600), 0.0, stats.beta(1, 1)

        def update(self, arm, reward):
            self.spent += time.perf_counter()
            super().update(arm, reward)

    assert_never_stale(THREE_ARMS, Busy(from_a_file), [2], set_level, played)


def test_a_stale_cell_is_not_loaded_after_ctrl_c(set_level, monkeypatch):
    policies = {since: Reading(from_a_file, since) for since in (350, 400)}
    set_level(2)
    bl.sweep([THREE_ARMS], policies, 500, 2, folder="kept", compiled=False)
    set_level(0.1)
    monkeypatch.setattr(sweep_module, "_trimmed", mock.Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        bl.sweep([THREE_ARMS], policies, 500, 2, folder="kept", compiled=False)
    monkeypatch.setattr(sweep_module, "_trimmed", _trimmed)
    with pytest.warns(UserWarning, match="1 of its sweep's 2 cells"):
        assert bl.load("kept")["policy"].tolist() == [350]


def test_nothing_is_reused_under_verify(tmp_path, played, monkeypatch):
    monkeypatch.setenv("BANDIT_BOOK_AFRESH", "1")
    for _ in range(2):
        bl.sweep([THREE_ARMS], [UCB1()], 9, 2, folder=tmp_path)
    assert len(played) == 2


def test_a_new_python_makes_new_cells(monkeypatch):
    before = installation()
    monkeypatch.setattr(sys, "version_info", (3, 99, 0))
    assert installation.__wrapped__() != before


def test_the_key_sees_labels_edges_and_the_middle_of_an_array():
    values = [pd.Series([1, 2], list(index)) for index in ("ab", "ba")]
    values += [pd.DataFrame({c: [1], "z": [x]}) for c, x in ("ax", "ay", "bx")]
    values += [nx.path_graph(4), nx.cycle_graph(4), np.zeros(9999), np.eye(1, 9999, 5000)[0]]
    assert len({digest_of(value) for value in values}) == len(values)


def test_playing_leaves_the_key_as_it_was():
    for problem, policy in [*CONTRACT, (THREE_ARMS, OwnUCB(1))]:
        before = digest_of(problem, policy)
        bl.simulate(problem, policy, 3, 1, compiled=False)
        bl.trace(problem, policy, 5, seed=1)
        assert digest_of(problem, policy) == before


@pytest.mark.slow("other processes")
def test_a_new_process_has_the_same_keys_and_resumes_after_a_kill(tmp_path, played):
    script = f"""
import os, signal
from tests.run.test_sweep import *
print(key(SOURCE), digest_of(CONTRACT), flush=True)
replace = os.replace
def dying(*paths):
    if len(os.listdir({str(tmp_path)!r})) == 4:  # The index, two cells and a draft.
        os.kill(os.getpid(), getattr(signal, "SIGKILL", 9))
    replace(*paths)
os.replace = dying
bl.sweep(PROBLEMS, POLICIES, 20, 4, folder={str(tmp_path)!r})
"""
    env = os.environ | {"PYTHONHASHSEED": "1"}
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=env, capture_output=True)
    # Other tests call the shared families, which leaves a trace in their scratch arrays.
    fresh = runpy.run_path(ROOT / "tests/cases.py")["CONTRACT"]
    assert done.stdout.decode().split() == [key(SOURCE), digest_of(fresh)]
    table = bl.sweep(PROBLEMS, POLICIES, 20, 4, folder=tmp_path)
    assert len(played) == 2
    assert table.equals(bl.sweep(PROBLEMS, POLICIES, 20, 4))


@pytest.mark.slow("a Dask cluster")
def test_a_cluster_gives_the_same_table():
    from distributed import Client, LocalCluster

    alone = bl.sweep(PROBLEMS, [UCB1()], 50, 12)
    options = {"threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=1, **options) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        assert bl.sweep(PROBLEMS, [UCB1()], 50, 12, n_jobs=2).equals(alone)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
