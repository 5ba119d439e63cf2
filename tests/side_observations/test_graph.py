"""The policies for feedback on a graph."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest

import bandit_lib as bl
from bandit_lib import side_observations as side
from bandit_lib.side_observations import UCBN, Exp3SET, GraphProblem, UCBMaxN, independence_number
from bandit_lib.stochastic import UCB1, Bernoulli, Exp3
from tests.cases import GRAPH


def fair(graph):
    return GraphProblem([0.5] * len(graph), graph)


def test_exp3_set_divides_by_the_chance_of_being_seen():
    policy = GRAPH.started(Exp3SET(50))
    assert policy.weights.rate == pytest.approx(math.sqrt(2 * math.log(4) / (2 * 50)))
    policy.weights.chances[:] = [0.1, 0.2, 0.3, 0.4]
    policy.observe(0, 0.0)
    policy.observe(2, 0.1)
    assert policy.weights.losses == pytest.approx([1 / 0.3, 0, 1, 0])


def test_maxn_plays_the_best_neighbour_of_the_top_index():
    rng = np.random.default_rng(0)
    for policy, choice in [(UCBN(), 1), (UCBMaxN(), 2)]:
        player = GRAPH.started(policy)
        for arm, reward, count in [(0, 0.4, 50), (1, 0.3, 1), (2, 0.5, 50), (3, 0.9, 50)]:
            for _ in range(count):
                player.observe(arm, reward)
        assert player.select(100, rng) == choice


@pytest.mark.parametrize(
    ("on_graph", "plain"), [(UCBN(), UCB1()), (UCBMaxN(), UCB1()), (Exp3SET(500), Exp3(500))]
)
def test_without_edges_each_policy_is_its_bandit_form(on_graph, plain):
    edgeless, coins = GraphProblem(GRAPH.means, nx.empty_graph(4)), Bernoulli(GRAPH.means)
    for run in range(3):
        one, other = (
            bl.trace(edgeless, on_graph, 500, run=run),
            bl.trace(coins, plain, 500, run=run),
        )
        assert one["regret"].equals(other["regret"])


def test_a_play_reveals_the_arm_and_its_neighbours_alone():
    seen = []

    class Listener(side.GraphPolicy):
        def select(self, t, rng):
            return 1

        def observe(self, arm, reward):
            seen.append((arm, reward))

    problem = GraphProblem([1, 0, 1, 1], nx.path_graph(4))
    assert bl.simulate(problem, Listener(), 1, runs=1, compiled=False).regret.item() == 1
    assert seen == [(0, 1), (1, 0), (2, 1)]


def test_labels_weights_loops_and_repeated_edges():
    graph = nx.MultiGraph([("x", (1, 2), {"weight": 0}), ("x", (1, 2)), (7, 7)])
    problem = GraphProblem({7: 0.3, "x": 0.1, (1, 2): 0.2}, graph)
    graph.add_edge(7, "x")
    assert problem.means.tolist() == [0.1, 0.2, 0.3]
    assert problem.reveals.tolist() == [[1, 1, 0], [1, 1, 0], [0, 0, 1]]
    assert independence_number(problem) == 2
    order = np.array([2, 0, 1])
    assert np.array_equal(problem.relabelled(order).reveals, problem.reveals[np.ix_(order, order)])


@pytest.mark.parametrize("policy", [UCBN(), UCBMaxN(), Exp3SET(10)])
def test_one_arm(policy):
    assert bl.trace(fair(nx.empty_graph(1)), policy, 10).loc[10, "reward"] == 5


@pytest.mark.parametrize(
    ("graph", "alpha"),
    [
        (nx.empty_graph(200), 200),
        (nx.complete_graph(9), 1),
        (nx.star_graph(9), 9),
        (nx.petersen_graph(), 4),
        (nx.karate_club_graph(), 20),
    ],
)
def test_independence_number(graph, alpha):
    assert independence_number(fair(graph)) == alpha


def test_independence_number_by_brute_force_and_as_a_bound():
    rng = np.random.default_rng(0)
    subsets = np.array(list(itertools.product([0, 1], repeat=8)))
    for seed in range(30):
        problem = fair(nx.gnp_random_graph(8, rng.random(), seed))
        sizes = subsets.sum(axis=1)
        independent = (subsets @ problem.reveals * subsets).sum(axis=1) == sizes
        alpha = independence_number(problem)
        assert alpha == sizes[independent].max()
        p = rng.dirichlet(np.full(8, 0.3), 50)
        assert (p / (p @ problem.reveals)).sum(axis=1).max() <= alpha + 1e-9


def test_a_large_graph_needs_a_bound_on_its_independence_number():
    problem = fair(nx.cycle_graph(81))
    with pytest.raises(ValueError, match=r"^problem has 81 .* `independence`"):
        problem.started(Exp3SET(10))
    rate = problem.started(Exp3SET(10, independence=40)).weights.rate
    assert rate == pytest.approx(math.sqrt(2 * math.log(81) / 400))


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("graph", lambda: fair(nx.DiGraph([(0, 1)]))),
        ("graph", lambda: fair(nx.Graph())),
        ("graph", lambda: fair(nx.empty_graph(5001))),
        ("graph", lambda: fair(np.eye(2))),
        ("means", lambda: GraphProblem([0.5], nx.path_graph(2))),
        ("means", lambda: GraphProblem([0.5, 2], nx.path_graph(2))),
        ("means", lambda: GraphProblem({0: 0.5, "1": 0.5}, nx.path_graph(2))),
        ("horizon", lambda: Exp3(0)),
        ("horizon", lambda: Exp3SET(1.5)),
        ("independence", lambda: Exp3SET(10, 0)),
        ("problem", lambda: independence_number(nx.path_graph(2))),
        ("policy", lambda: bl.simulate(GRAPH, side.UCB(), 10)),
    ],
)
def test_bad_input(name, make):
    with pytest.raises((TypeError, ValueError), match=f"^{name} "):
        make()
