"""The blocking model on observed rewards."""

import numpy as np
import pandas as pd
import pytest

import bandit_lib as bl
from bandit_lib import blocking
from bandit_lib.blocking import Empirical

LOG = pd.DataFrame(
    {"boat": list("AAABBB"), "guest": list("xxyxyy"), "paid": [80, 120, 20, 60, 30, 40]}
)
PAID = LOG.groupby(["boat", "guest"])["paid"]
RULES = {"frequencies": {"y": 0.75, "x": 0.25}, "delays": {"B": 2, "A": 3}, "bounds": (10, 160)}
HIRE = Empirical(PAID, **RULES)
LEARNERS = [blocking.UCBGreedy(), blocking.UCBPriced(), blocking.UCBCBB()]


@pytest.mark.parametrize("policy", [*LEARNERS, blocking.Greedy(), blocking.FICBB()], ids=str)
def test_all_or_nothing_plays_as_coins_do(policy):
    wins, rules = np.array([[7, 2, 0], [4, 3, 8]]), ([0.2, 0.5, 0.3], [3, 2])
    samples = [[[0] * (8 - k) + [64] * k for k in row] for row in wins]
    expected = bl.trace(blocking.Problem(wins / 8, *rules), policy, 200)
    got = bl.trace(Empirical(samples, *rules, bounds=(0, 64)), policy, 200)
    columns = ["context", "played", "feedback"]
    assert got[columns].equals(expected[columns])
    assert got["regret"].tolist() == pytest.approx(64 * expected["regret"])


def test_the_boat_is_planned_in_its_own_units():
    samples = [[[50, 150], [50], [0, 10, 50], [0]]]
    boat = Empirical(samples, [0.1, 0.2, 0.4, 0.3], [3], bounds=(0, 500))
    assert boat.plan.value == pytest.approx(62 / 3)
    assert blocking.rate(boat, blocking.Priced()) == pytest.approx(12.5)
    assert blocking.best_prices(boat) == pytest.approx([25])


def test_feedback_is_scaled_and_never_shifted():
    run = bl.trace(HIRE, blocking.UCBGreedy(), 300).query("played >= 0")
    seen = (160 * run["feedback"]).groupby([run["played"], run["context"]]).agg(set)
    assert seen.tolist() == [{80, 120}, {20}, {60}, {30, 40}]
    player = bl.Player(HIRE, blocking.UCBGreedy())
    player.select("x")
    with pytest.raises(ValueError, match=r"^reward must be a number from 10 to 160"):
        player.update(161)
    player.update(40)
    assert player.policy.totals.sum() == 0.25


def test_a_learner_keeps_the_contract_and_sees_no_data():
    bl.check_policy(HIRE, blocking.UCBGreedy(), horizon=100, runs=100)
    public = HIRE._as_a_learner_sees_it()
    assert not {"means", "plan", "samples", "_resampler"} & vars(public).keys()
    assert repr(public).startswith("Empirical(<arms: 2, contexts: 2>, frequencies=[0.25, 0.75]")


@pytest.mark.parametrize(
    "samples",
    [
        PAID,
        PAID.agg(list),
        LOG.pivot_table("paid", "boat", "guest", aggfunc=list),
        {"A": {"x": [80, 120], "y": [20]}, "B": {"y": [30, 40], "x": [60]}},
        {boat: rows.groupby("guest")["paid"] for boat, rows in LOG.groupby("boat")},
    ],
)
def test_every_form_gives_the_same_problem(samples):
    problem = Empirical(samples, **RULES).relabelled(np.array([1, 0]))
    assert (problem.arm_labels, problem.context_labels) == (("B", "A"), ("x", "y"))
    assert problem.means.tolist() == [[60, 35], [100, 20]]
    assert (problem.frequencies.tolist(), problem.delays.tolist()) == ([0.25, 0.75], [2, 3])


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"samples": PAID.agg(list).iloc[:3]}, r"samples\['B'\]\['y'\] must be a sequence.*\[0\]"),
        ({"samples": PAID.mean()}, r"samples\['A'\]\['x'\] must be a sequence"),
        ({"samples": [[[20], [20]], [[20]]]}, "samples must give each arm the same contexts"),
        ({"bounds": (0, 100)}, r"samples\['A'\]\['x'\] must lie within"),
        ({"bounds": (-1, 200)}, "bounds must not be negative"),
        ({"delays": {"A": 3}}, "delays must label the arms"),
    ],
)
def test_bad_input_is_refused(change, fault):
    with pytest.raises(ValueError, match=f"^{fault}"):
        Empirical(**{"samples": PAID} | RULES | change)
