"""Other parameters leave a true claim reproduced or undecided, or are refused by name."""

import pytest

from tests.helpers import BOOK, verdicts

pytestmark = pytest.mark.slow("whole chapters")

TEN = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9]
ONE_RUN = {"horizon": 3000, "runs": 1, "instances": 1}
SMALL_BOAT = {"runs": 20, "horizon": 100, "instances": 1}


@pytest.mark.parametrize(
    ("chapter", "parameters", "undecided"),
    [
        ("why-explore", {"means": [0.999, 0.5], "runs": 500, "seed": 1}, "linear ucb1"),
        ("why-explore", {"means": [0.9, 0.8]}, "ucb1"),
        ("why-explore", {"means": [0.7, 0.7, 0.2], "runs": 500}, "linear ucb1"),
        ("why-explore", {"means": [1, 0.5], "runs": 100}, "linear ucb1"),
        ("why-explore", {"means": [0.5, 0], "runs": 100}, "linear ucb1"),
        ("why-explore", {"means": TEN, "runs": 100}, "ucb1"),
        ("ucb1", {"means": [0.7, 0.7, 0.2], "runs": 20}, "limit"),
        ("lai-robbins", {"means": [0.6, 0.6, 0.1], "runs": 20}, "needed"),
        ("kl-ucb", {"means": [1, 0.5], "runs": 20}, "limit"),
        ("kl-ucb", {"means": [0.965, 0], "runs": 20}, "limit"),
        ("thompson", {"means": [1, 0.5], "runs": 20}, "forecast"),
        ("gittins", {"discount": 0.1, "horizon": 3, "instances": 1}, "greedy"),
        ("boat", {"frequencies": [0, 0, 0.5, 0.5]} | SMALL_BOAT, "threshold"),
        ("greedy-ratio", {"delays": [32, 16], "horizon": 100, "runs": 2}, "limit"),
        ("blocking-learners", {"means": [0.5, 0.501, 0.2], "delays": [2, 1, 3]} | ONE_RUN, "loss"),
        ("free-exploration", {"means": [1, 0], "runs": 20, "horizon": 10_000, "c": 5}, "spread"),
        ("hotel", {"rooms": 200}, "hindsight both gain"),
    ],
    ids=str,
)
def test_a_claim_out_of_reach_is_undecided(chapter, parameters, undecided):
    claims = verdicts(chapter, solutions=True, drawn=False, **parameters)
    assert {claims[f"{chapter}-{id}"].verdict for id in undecided.split()} == {"undecided"}
    for claim in claims.values():
        assert claim.verdict in (claim.expected, "undecided"), claim


@pytest.mark.parametrize(
    ("chapter", "parameters", "decided"),
    [
        ("why-explore", {"means": [0.3, 0.6], "runs": 1000}, "linear ucb1"),
        ("ucb1", {"means": [0.4, 0.8], "horizon": 10**10}, "limit"),
        ("lai-robbins", {"means": [0.2, 0.8]}, "ucb1 needed"),
        ("gittins", {"discount": 0.8, "horizon": 60, "instances": 2}, "optimal greedy"),
        ("greedy-ratio", {"delays": [32, 16]}, "limit"),
    ],
    ids=str,
)
def test_a_moderate_change_is_still_decided(chapter, parameters, decided):
    ids = [f"{chapter}-{id}" for id in decided.split()]
    claims = verdicts(chapter, drawn=False, only=ids, **parameters)
    for id in ids:
        assert claims[id].verdict == claims[id].expected, claims[id]


@pytest.mark.parametrize(
    ("chapter", "name", "value"),
    [
        ("why-explore", "means", [0.5]),
        ("three-regrets", "means", [0.5]),
        ("ucb1", "means", [0.5]),
        ("lai-robbins", "means", [0.5]),
        ("lai-robbins", "means", [1, 0.5]),
        ("kl-ucb", "means", [0.5]),
        ("thompson", "means", [0.5]),
        ("hoeffding", "samples", 0),
        ("hoeffding", "mean", 0),
        ("minimax", "arms", 1),
        ("exp3", "amounts", [0.5, 2]),
        ("exp3", "phases", [1, 0]),
        ("gittins", "priors", [1, 1]),
        ("gittins", "horizon", 400),
        ("gittins", "discount", 0.999),
        ("boat", "frequencies", [0.5, 0.5]),
        ("boat", "frequencies", [0, 0, 0, 1]),
        ("greedy-ratio", "delays", [0, 2]),
        ("greedy-ratio", "delays", [4, 4]),
        ("rounding", "delays", [2]),
        ("fi-cbb", "delays", [2]),
        ("ucb-cbb", "delays", [2]),
        ("free-exploration", "means", [0.5, 0.5, 0.1]),
        ("free-exploration", "c", 1),
        ("recharging", "payoffs", [[0.5, 0.2]]),
        ("recharging-learning", "payoffs", [[0, 0], [0, 0]]),
        ("recharging-optimism", "plays", 9),
        ("graph-feedback", "edges", [[0, 8]]),
        ("graph-adversarial", "edges", [0, 1]),
        ("lower-bound", "means", [1, 1, 0]),
        ("side-observations", "means", [1, 1, 0]),
        ("safety-factor", "means", [1, 1, 0]),
        *((each.name, "instances", 0) for each in BOOK.chapters if "instances" in each.defaults),
    ],
    ids=str,
)
def test_a_parameter_that_a_chapter_cannot_take_is_refused_by_name(chapter, name, value):
    with pytest.raises(ValueError, match=f"^{name} must "):
        verdicts(chapter, **{name: value})
