"""Runs on a real Dask cluster, on loopback."""

import importlib
import os
import threading
import time
from types import SimpleNamespace

import joblib
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import bandit_lib as bl
from bandit_lib.stochastic import UCB1, Bernoulli

pytestmark = pytest.mark.slow("a Dask cluster")

PROBLEM = Bernoulli([0.9, 0.6, 0.5])
CELL = """
import numpy as np
import bandit_lib as bl

EPSILON = 0.1

class EpsilonGreedy(bl.stochastic.Greedy):
    def select(self, t, rng):
        if rng.random() < EPSILON:
            return rng.integers(0, self.pulls.size)
        return bl.argmax(self.averages, rng)
"""


@pytest.fixture
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def notebook_policy():
    notebook = {"__name__": "__main__"}
    exec(CELL, notebook)
    return notebook["EpsilonGreedy"]()


def worker_state(dask_worker):
    from bandit_engine.compiling import compiler

    state = dask_worker.state
    return SimpleNamespace(
        process=os.getpid(),
        done=state.executed_count,
        busy=state.executing_count,
        compiled=len(compiler._loops),
    )


def test_a_cluster_gives_the_same_bits_and_compiles_once(client):
    for policy in (UCB1(), notebook_policy()):
        expected = bl.simulate(PROBLEM, policy, 20_000, 40, count_pulls=True)
        with joblib.parallel_config(backend="dask"):
            spread = bl.simulate(PROBLEM, policy, 20_000, 50, count_pulls=True)
        assert np.array_equal(spread.regret[:40], expected.regret)
        assert np.array_equal(spread.pulls[:40], expected.pulls)
    workers = client.run(worker_state).values()
    assert all(worker.done > 1 and worker.compiled <= 2 for worker in workers)


def test_a_changed_global_reaches_the_workers_or_is_refused(client, tmp_path, monkeypatch):
    (tmp_path / "mypol.py").write_text(CELL)
    monkeypatch.syspath_prepend(tmp_path)
    client.run(lambda: __import__("sys").path.append(str(tmp_path)))
    module, notebook = importlib.import_module("mypol"), {"__name__": "__main__"}
    exec(CELL, notebook)

    def regret(namespace, backend="dask"):
        with joblib.parallel_config(backend=backend):
            policy = namespace["EpsilonGreedy"]()
            return bl.simulate(PROBLEM, policy, 100, 8, compiled=False).regret.tolist()

    before = regret(vars(module), "threading")
    assert regret(vars(module)) == regret(notebook) == before
    module.EPSILON = notebook["EPSILON"] = 1
    assert regret(notebook) == regret(vars(module), "threading") != before
    with pytest.raises(RuntimeError, match="differently on the workers"):
        regret(vars(module))


def test_a_worker_lost_in_mid_run_changes_nothing(client):
    # Many checkpoints: joblib would send so large an array to one worker, and lose it with it.
    job = {"horizon": 10**6, "runs": 512, "leaps": False, "times": range(1, 10**6, 500)}
    lost = []

    def lose_a_worker():
        while not lost and client.status == "running":
            time.sleep(0.02)
            for worker in client.run(worker_state).values():
                if worker.done and worker.busy and not lost:
                    lost.append(worker.process)
                    psutil.Process(worker.process).kill()

    expected = bl.simulate(PROBLEM, UCB1(), **job)
    threading.Thread(target=lose_a_worker, daemon=True).start()
    with joblib.parallel_config(backend="dask"):
        spread = bl.simulate(PROBLEM, UCB1(), n_jobs=-1, **job)
    assert lost
    assert np.array_equal(spread.regret, expected.regret)
