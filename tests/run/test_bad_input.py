"""Every error opens with the name of the argument at fault."""

import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import blocking, stochastic
from bandit_lib import side_observations as side

NAN, INF = np.nan, np.inf
VALID = {
    stochastic.Bernoulli: {"means": [0.5]},
    blocking.Problem: {"means": [[1, 2]], "frequencies": [0.5, 0.5], "delays": [2]},
    side.Problem: {"means": [1, 0], "noise": [[1, INF], [INF, 1]]},
    side.LPExploration: {},
    bl.simulate: {
        "problem": stochastic.Bernoulli([0.5]),
        "policy": stochastic.UCB1(),
        "horizon": 10,
    },
}
BAD = [
    (stochastic.Bernoulli, "means", [[NAN], [1.1], [-0.1], [], 0.5, [[0.5]], ["a"], None]),
    (blocking.Problem, "means", [[[1, NAN]], [[1, INF]], [[1, -1]], [1, 2], [[1, 2], [3]]]),
    (blocking.Problem, "frequencies", [[0.5, 0.4], [1], [1.5, -0.5], [NAN, 1]]),
    (blocking.Problem, "delays", [[0], [1.5], [NAN], [INF], [2, 2], 2]),
    (side.Problem, "means", [[1, NAN], [1, INF], []]),
    (side.Problem, "noise", [[[1, INF], [1, INF]], [[0, 1], [1, 1]], [[NAN, 1], [1, 1]], [1, 1]]),
    (side.LPExploration, "factor", [0, -1, NAN, INF, "1"]),
    (side.LPExploration, "gamma", [0, 1]),
    (bl.simulate, "problem", [[0.9, 0.6]]),
    (bl.simulate, "policy", [blocking.Greedy(), stochastic.UCB1, "UCB1", side.UCB()]),
    (bl.simulate, "horizon", [0, -1, 2.5, NAN, INF, "10", 10**16, True]),
    (bl.simulate, "runs", [0, 1.5, 10**14]),
    (bl.simulate, "seed", [-1, 0.5, None]),
    (bl.simulate, "n_jobs", [0, -2, 1.5]),
    (bl.simulate, "times", [[0], [11], [1.5], []]),
]


@pytest.mark.parametrize(
    ("function", "name", "value"),
    [(function, name, value) for function, name, values in BAD for value in values],
)
def test_the_error_names_the_argument(function, name, value):
    with pytest.raises((ValueError, TypeError, MemoryError), match=f"^{name}"):
        function(**VALID[function] | {name: value})


def test_the_error_points_at_the_entry():
    with pytest.raises(ValueError, match=r"means\[1, 0\] is nan"):
        blocking.Problem([[1], [NAN]], [1], [1, 1])


def test_a_problem_cannot_change_after_its_checks():
    means = np.array([0.5, 0.25])
    problem = stochastic.Bernoulli(means)
    means[0] = 7
    assert problem.means[0] == 0.5
    with pytest.raises(ValueError, match="read-only"):
        problem.means[0] = 7
    with pytest.raises(AttributeError, match="means cannot change"):
        problem.means = means
