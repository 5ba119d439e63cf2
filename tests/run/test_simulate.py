import _thread
import signal
import sys
import threading
import time
import tracemalloc

import joblib
import numpy as np
import pytest

import bandit_lib as bl
from bandit_engine.running import job, progress, randomness
from bandit_lib.stochastic import UCB1, Bernoulli, Greedy

PROBLEM = Bernoulli([0.9, 0.6, 0.5])


def regret(policy=None, horizon=5000, runs=12, **options):
    return bl.simulate(PROBLEM, policy or UCB1(), horizon, runs, **options).regret


def test_a_run_depends_on_the_seed_and_its_number_alone(monkeypatch):
    expected = regret()
    assert len(np.unique(expected, axis=0)) == 12
    assert not np.array_equal(regret(seed=1), expected)
    assert np.array_equal(regret(runs=30)[:12], expected)
    assert np.array_equal(regret(n_jobs=2), expected)
    assert np.array_equal(regret(compiled=False), expected)
    monkeypatch.setattr(job, "SLICE_SECONDS", 1e-9)  # The loop pauses after every step.
    assert np.array_equal(regret(), expected)


@pytest.mark.slow("other processes")
def test_worker_processes_give_the_same_numbers():
    for runs in 12, 70:  # Alone, and in the kernel.
        expected = regret(runs=runs)
        with joblib.parallel_config(backend="loky"):
            assert np.array_equal(regret(runs=runs, n_jobs=2), expected)


def test_reseeding_in_place_sets_the_whole_generator():
    rng, state = randomness.reseedable_generator()
    rng.integers(10, dtype=np.uint32)  # Leaves half a draw in the buffer.
    state[:] = words = randomness.run_seeds(3, range(1))[0, 0]
    assert rng.bit_generator.state["state"]["state"].tolist() == words[:4].tolist()
    assert rng.bit_generator.state["has_uint32"] == 0


@pytest.mark.parametrize("horizon", [1, 2, 10, 999, 1e6])
def test_checkpoints_rise_to_the_horizon(horizon):
    result = bl.simulate(PROBLEM, UCB1(), horizon, runs=2)
    assert (result.times[0], result.times[-1]) == (1, horizon)
    assert (np.diff(result.times) > 0).all()
    assert result.reward + result.regret == pytest.approx(np.tile(0.9 * result.times, (2, 1)))


def test_memory_does_not_grow_with_the_horizon():
    regret()
    tracemalloc.start()
    regret(horizon=10**7, runs=1, leaps=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


@pytest.fixture
def ctrl_c():
    # A process that a shell starts in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_the_work(n_jobs, ctrl_c):
    regret(Greedy())
    before = set(threading.enumerate())
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        regret(Greedy(), horizon=10**12, runs=4, n_jobs=n_jobs)  # Hours of work.
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def test_joblibs_setting_is_obeyed_and_workers_stop_at_the_cores(monkeypatch):
    pools, parallel = [], joblib.Parallel
    monkeypatch.setattr(joblib, "Parallel", lambda n, **k: pools.append(n) or parallel(n, **k))
    monkeypatch.setattr(joblib._parallel_backends, "cpu_count", lambda: 3)
    with joblib.parallel_config(n_jobs=2):
        regret()
    regret(n_jobs=10**9)
    assert pools == [2, 3]


def test_long_work_shows_a_bar_on_a_terminal_alone(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    regret()
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    regret(progress=False)
    assert capsys.readouterr().err == ""
    regret()
    assert "UCB1():" in capsys.readouterr().err


def test_the_time_before_the_first_round_brings_no_bar(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.3)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress.Progress("work", 10, show=True) as bar:
        for is_shown in (False, True):
            time.sleep(0.4)
            bar.add(1)
            assert ("work" in capsys.readouterr().err) == is_shown


def test_in_a_notebook_the_bar_keeps_off_stderr_which_is_shown_in_red(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "_in_a_kernel", lambda: True)
    regret()
    shown = capsys.readouterr()
    assert "UCB1():" in shown.out
    assert shown.err == ""


def test_table_and_plot():
    result = bl.simulate(PROBLEM, UCB1(), 1000, runs=30)
    last, finals = result.table().loc[1000], result.regret[:, -1]
    assert last.regret == pytest.approx(finals.mean())
    margin = 2.04523 * finals.std(ddof=1) / np.sqrt(30)
    assert [last.regret_low, last.regret_high] == pytest.approx(
        last.regret + np.r_[-margin, margin]
    )
    ax = result.plot()
    assert ax.lines[0].get_ydata()[-1] == last.regret
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == last.regret_high
    assert not bl.simulate(PROBLEM, UCB1(), 10, runs=1).plot().collections
