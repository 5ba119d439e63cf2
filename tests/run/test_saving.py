"""`save` and `load`."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib.stochastic import MOSS, UCB1, Bernoulli
from tests.cases import CONTRACT, THREE_ARMS

FORMAT_1 = Path(__file__).parent / "saved"


def small():
    return bl.simulate(THREE_ARMS, MOSS(50), 20, 3, seed=2**70, count_pulls=True)


def test_a_result_comes_back_with_how_it_was_made(tmp_path):
    result = small()
    result.save(tmp_path / "new" / "r")
    loaded = bl.load(tmp_path / "new" / "r")
    np.testing.assert_equal(vars(loaded), vars(result))
    assert (loaded.seed, loaded.version, loaded.problem) == (2**70, bl.__version__, "Bernoulli")
    assert (loaded.policy, loaded.parameters) == ("MOSS(horizon=50)", {"horizon": 50})
    assert loaded.problem_parameters["means"].tolist() == [0.9, 0.6, 0.5]


def test_the_header_is_json_even_with_an_infinite_parameter(tmp_path):
    problem, policy = bl.combinatorial.Problem([1], [1]), bl.combinatorial.UCBInterleave()
    bl.compare(problem, {np.inf: policy}, 2, 1).save(tmp_path / "c.npz")
    json.loads(np.load(tmp_path / "c.npz")["header"].tobytes(), parse_constant=pytest.fail)
    cap = bl.load(tmp_path / "c.npz").results[np.inf].parameters["cap"]
    assert (cap, type(cap)) == (np.inf, float)


def test_every_model_saves(tmp_path):
    for problem, policy in CONTRACT:
        result = bl.simulate(problem, policy, 2, 1, compiled=False)
        result.save(tmp_path / "r.npz")
        np.testing.assert_equal(vars(bl.load(tmp_path / "r.npz")), vars(result))


def test_observed_rewards_are_kept_and_their_machinery_is_not():
    problem = bl.stochastic.Empirical([[1, 0], [1]])
    kept = bl.simulate(problem, UCB1(), 2, 1, compiled=False).problem_parameters
    assert kept["samples"][0].tolist() == [1, 0] and " at 0x" not in repr(kept)


def test_a_comparison_keeps_its_names_and_their_order(tmp_path):
    names = ["é/$", 2, 0.5, ("c", 1)]
    contest = bl.compare(lambda rng, k=2: Bernoulli(rng.random(k)), dict.fromkeys(names, UCB1()), 9)
    contest.save(tmp_path / "c.npz")
    loaded = bl.load(tmp_path / "c.npz")
    assert list(loaded.results) == names and loaded.table().equals(contest.table())
    assert bl.Comparison({("c", 1): small()}).table().index.tolist() == [("c", 1)]
    assert loaded.results[2].problem_parameters == {"k": 2}
    with pytest.raises(ValueError, match=r"^policies has the name"):
        bl.Comparison({UCB1: small()}).save(tmp_path / "c.npz")


def test_files_of_format_1_load():
    """UCB1 plays each arm once, so by round 2 it has lost the gap."""
    result = bl.load(FORMAT_1 / "comparison.npz").results["ucb"]
    assert result.regret[:, -1].tolist() == [0.5, 0.5]
    assert (result.seed, result.version, result.problem) == (7, "0.3.0", "Bernoulli")
    assert result.problem_parameters["means"].tolist() == [0.75, 0.25]
    table = bl.load(FORMAT_1 / "sweep")
    assert table[["problem", "policy", "regret"]].values.tolist() == [[2, "ucb", 0.5]]


def test_damage_is_refused_or_harmless(tmp_path):
    path, result = tmp_path / "r.npz", small()
    result.save(path)
    data = path.read_bytes()
    for place in range(0, len(data), 23):
        for damaged in (data[:place], data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :]):
            path.write_bytes(damaged)
            try:
                np.testing.assert_equal(vars(bl.load(path)), vars(result))
            except ValueError as error:
                assert "is damaged" in str(error)


def test_newer_foreign_and_missing_files_are_refused(tmp_path):
    path = tmp_path / "r.npz"
    with pytest.raises(FileNotFoundError, match=r"^path"):
        bl.load(path)
    np.savez(path, header=np.frombuffer(json.dumps({"format": 2}).encode(), np.uint8))
    with pytest.raises(ValueError, match=r"has format 2.*Upgrade"):
        bl.load(path)
    np.savez(path, header=np.array([{}], dtype=object))
    with pytest.raises(ValueError, match="not a result"):
        bl.load(path)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    (path := tmp_path / "r.npz").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        small().save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
