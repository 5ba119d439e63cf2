"""`sweep`, and the key under which it keeps a cell."""

import os
import runpy
import subprocess
import sys
import types

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bandit_lib as bl
from bandit_engine.compiling.dependencies import Dependencies
from bandit_engine.running.simulate import Simulation
from bandit_lib.stochastic import MOSS, UCB1, Bernoulli, Gaussian, Policy, Thompson
from tests.cases import CONTRACT, THREE_ARMS, OwnUCB
from tests.helpers import ROOT

PROBLEMS = {k: lambda rng, k=k: Bernoulli(rng.random(k)) for k in (2, 10)}
POLICIES = {"ucb": UCB1(), "ts": Thompson()}


@pytest.fixture
def played(monkeypatch):
    """The policy of each cell that is run."""
    policies, run = [], Simulation.run
    monkeypatch.setattr(Simulation, "run", lambda s, *x: policies.append(s.policy) or run(s, *x))
    return policies


def test_the_table_agrees_with_simulate():
    table = bl.sweep(PROBLEMS, POLICIES, 50, 8, seed=4)
    assert table["problem"].tolist() == [2, 2, 10, 10] and table["problem"].dtype == np.int64
    assert table["policy"].tolist() == ["ucb", "ts"] * 2
    last, alone = table.iloc[-1], bl.simulate(PROBLEMS[10], Thompson(), 50, 8, 4).table().iloc[-1]
    for column in ("regret", "regret_low", "regret_high", "reward"):
        assert last[column] == pytest.approx(alone[column])
    assert last.regret_margin == pytest.approx(alone.regret_high - alone.regret)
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
    with pytest.raises(ValueError, match="is damaged"):
        bl.load(tmp_path)
    for _ in range(2):
        assert bl.sweep(PROBLEMS, POLICIES, 20, 4, folder=tmp_path).equals(whole)
        assert len(played) == 4 + 3 + 2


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


def digest(*values):
    found = Dependencies(*values, into_library=False)
    assert found.complete
    return found.digest


def key(source):
    exec(source, namespace := {"__name__": "__main__"})
    return digest(*namespace["values"])


def test_the_key_sees_every_edit():
    edits = [(str(n), "99") for n in range(101, 123)] + [("Bernoulli as", "Gaussian as")]
    original = key(SOURCE)
    assert original == key("# A comment\n" + SOURCE)
    assert [edit for edit in edits if key(SOURCE.replace(*edit)) == original] == []


def imports(self, problem):
    from tests import cases  # noqa: F401


@pytest.mark.parametrize(
    "members",
    [
        {"start": imports},
        {"settings": types.ModuleType("settings")},
        {"bonus": np.frompyfunc(lambda x: x, 1, 1)},
        {"stream": (x for x in "ab")},
    ],
    ids=lambda members: next(iter(members)),
)
def test_what_cannot_be_seen_is_never_reused(members, tmp_path, played):
    policy = type("Mine", (Policy,), {"select": lambda self, t, rng: 0} | members)()
    for _ in range(2):
        table = bl.sweep([THREE_ARMS], [policy], 3, 1, folder=tmp_path, compiled=False)
    assert len(played) == 2
    assert bl.load(tmp_path).equals(table)


def test_the_key_sees_labels_edges_and_the_middle_of_an_array():
    values = [pd.Series([1, 2], list(index)) for index in ("ab", "ba")]
    values += [pd.DataFrame({c: [1], "z": [x]}) for c, x in ("ax", "ay", "bx")]
    values += [nx.path_graph(4), nx.cycle_graph(4), np.zeros(9999), np.eye(1, 9999, 5000)[0]]
    assert len({digest(value) for value in values}) == len(values)


def test_playing_leaves_the_key_as_it_was():
    for problem, policy in [*CONTRACT, (THREE_ARMS, OwnUCB(1))]:
        before = digest(problem, policy)
        bl.simulate(problem, policy, 3, 1, compiled=False)
        bl.trace(problem, policy, 5, seed=1)
        assert digest(problem, policy) == before


@pytest.mark.slow("other processes")
def test_a_new_process_has_the_same_keys_and_resumes_after_a_kill(tmp_path, played):
    script = f"""
import os, signal
from tests.run.test_sweep import *
print(key(SOURCE), digest(CONTRACT), flush=True)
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
    assert done.stdout.decode().split() == [key(SOURCE), digest(fresh)]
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
