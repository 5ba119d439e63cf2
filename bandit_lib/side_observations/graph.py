"""Feedback on a graph (Mannor and Shamir, 2011), with Bernoulli rewards."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

import bandit_engine as engine
from bandit_engine import Ints, checks
from bandit_lib._parts.labels import Axis, align

if TYPE_CHECKING:
    import networkx as nx

# The graph is kept as a matrix, and every round reads a row of it.
MOST_NODES = 5000
# The search for an independent set takes exponential time: up to seconds at this size.
LARGEST_COMPONENT = 80


class GraphPolicy(engine.Policy):
    """A policy for feedback on a graph."""

    def select(self, t: int, rng: Generator) -> int:
        """The arm to play in round t."""
        raise NotImplementedError

    def observe(self, arm: int, reward: float) -> None:
        """Learn one reward. A round calls this for the arm played and for each neighbour."""


class GraphProblem(engine.Problem):
    """Each node is a Bernoulli arm. Playing it shows its own reward and its neighbours'.

    :param means: a mean for each node, as a dictionary, a Series or in the order of `graph.nodes`.
    :param graph: an undirected networkx graph of at most 5,000 nodes, with any labels. Arm i is
        the node `nodes[i]`. Edge weights, loops and repeated edges make no difference.

    >>> import networkx as nx
    >>> problem = GraphProblem({"a": 0.5, "b": 0.25, "c": 0.75}, nx.path_graph("abc"))
    >>> problem.reveals[problem.nodes.index("a")]
    array([ True,  True, False])
    """

    policy_type = GraphPolicy
    benchmark = "the best arm"
    _differs_by_means = True

    def __init__(self, means: ArrayLike | Mapping[Hashable, float], graph: "nx.Graph") -> None:
        import networkx as nx

        if not isinstance(graph, nx.Graph):
            raise TypeError(f"graph must be a networkx graph, got a {type(graph).__name__}")
        if graph.is_directed():
            raise ValueError("graph must be undirected: an edge shows each of its ends the other")
        if not 1 <= len(graph) <= MOST_NODES:
            raise ValueError(f"graph must have 1 to {MOST_NODES:,} nodes, got {len(graph):,}")
        self.nodes = self.arm_labels = tuple(graph)
        self.arms = len(self.nodes)
        ordered = align("means", means, Axis.of("nodes", self.nodes, self.arms, "graph"))
        self.means = checks.array("means", ordered, (self.arms,), 0, 1)
        # A copy of the edges alone, since a graph's attributes might give the means away.
        bare = nx.empty_graph(self.nodes)
        bare.add_edges_from((u, v) for u, v in graph.edges() if u != v)
        self.graph = nx.freeze(bare)
        #: reveals[i, j]: whether a play of arm i shows the reward of arm j.
        self.reveals = nx.to_numpy_array(bare, dtype=bool) | np.eye(self.arms, dtype=bool)
        self.reveals.flags.writeable = False

    def relabelled(self, order: Ints) -> "GraphProblem":
        import networkx as nx

        graph = nx.empty_graph([self.nodes[arm] for arm in order])
        graph.add_edges_from(self.graph.edges)
        return GraphProblem(self.means[order], graph)

    def world(self) -> "GraphWorld":
        return GraphWorld(self)


class GraphWorld(engine.BestArmWorld):
    """One run on a graph. Its steps may read the `means`, and what each arm `reveals`."""

    steps = engine.World.steps | {"shows"}
    by_arm, tells_once = True, False

    def __init__(self, problem: GraphProblem) -> None:
        super().__init__(problem)
        self.reveals = np.array(problem.reveals)

    def shows(self, played: int, seen: int, rng: Generator) -> bool:
        """Whether a play of one arm shows the reward of another. It always shows its own."""
        return self.reveals[played, seen]

    def pay(self, policy: GraphPolicy, arm: int, rng: Generator) -> float:
        earned = self.mean(arm)
        for seen in range(self.pulls.size):
            if seen == arm or self.shows(arm, seen, rng):
                reward = self.draw(seen, rng) * 1.0
                earned = reward if seen == arm and self.scores_draws else earned
                self.feedback(policy, seen, reward, rng)
        self.pulls[arm] += 1
        return earned

    def tell(self, policy: GraphPolicy, arm: int, reward: float) -> None:
        policy.observe(arm, reward)

    def seen(self, arm: int) -> list[int]:
        return np.flatnonzero(self.reveals[arm]).tolist()


def independence_number(problem: GraphProblem) -> int:
    """α: the most arms of which none reveals another.

    It is exact, so no connected part of the graph may have more than 80 nodes.

    >>> import networkx as nx
    >>> independence_number(GraphProblem([0.5] * 5, nx.cycle_graph(5)))
    2
    """
    import networkx as nx

    checks.instance("problem", problem, GraphProblem, "GraphProblem")
    parts = [problem.graph.subgraph(nodes) for nodes in nx.connected_components(problem.graph)]
    if (size := max(map(len, parts))) > LARGEST_COMPONENT:
        raise ValueError(
            f"problem has {size:,} connected nodes, and the independence number is found for at "
            f"most {LARGEST_COMPONENT}. Exp3SET takes an upper bound on it as `independence`."
        )
    return sum(nx.max_weight_clique(nx.complement(part), weight=None)[1] for part in parts)
