"""The graphic matroid: arms are the edges of a graph, and a feasible set has no cycle."""

from collections import defaultdict

import numpy as np
from numpy.typing import ArrayLike

from bandit_engine import Bools, Floats, Ints
from bandit_lib.combinatorial.family import checked_edges, renumbered
from bandit_lib.combinatorial.matroids import Incremental

ROUNDING = 1e-13


class Graphic(Incremental):
    """Arm i joins the two nodes edges[i]. The feasible sets are the forests.

    The LP takes under a second on 1,000 edges, but its cost grows with their square.
    """

    def __init__(self, edges: ArrayLike) -> None:
        ends, self.arm_labels = checked_edges(edges)
        self.edges = renumbered(ends)
        super().__init__(len(self.edges))
        # Union–find: nodes that the edges taken so far connect have the same root.
        self.parents = np.arange(self.edges.max() + 1)

    def clear(self) -> None:
        for node in range(self.parents.size):
            self.parents[node] = node

    def take(self, arm: int, chosen: Bools) -> bool:
        one, other = self.root(self.edges[arm, 0]), self.root(self.edges[arm, 1])
        self.parents[one] = other
        return one != other

    def root(self, node: int) -> int:
        while self.parents[node] != node:
            self.parents[node] = self.parents[self.parents[node]]
            node = self.parents[node]
        return node

    def best_shares(self, means: Floats, caps: Floats) -> Floats:
        """Give each edge, best first, the largest share that stays in the forest polytope."""
        shares, budgets = np.zeros(self.arms), _Budgets(self.parents.size)
        for arm in np.argsort(-means):
            u, v = self.edges[arm].tolist()
            shares[arm] = budgets.add_edge(u, v, wanted=float(caps[arm]))
        return shares

    def relabelled(self, order: Ints) -> "Graphic":
        return Graphic(self.edges[order])


class _Budgets:
    """The forest polytope as a flow, in place of its constraint for every set of nodes.

    Each node has a budget of 1, and an edge's share is paid by its ends. The edges inside any s
    nodes may total s − 1. So a new edge may take whatever its ends can free, less 1.
    """

    def __init__(self, nodes: int) -> None:
        self.spare = [1.0] * nodes
        #: paid[u][v] is what u pays for its edges to v.
        self.paid: list[dict[int, float]] = [defaultdict(float) for _ in range(nodes)]

    def add_edge(self, u: int, v: int, wanted: float) -> float:
        """Pay for as much of `wanted` as fits, and return that share."""
        if u == v:
            return 0.0
        while self.spare[u] + self.spare[v] < 1 + wanted - ROUNDING and self.relieve(u, v):
            pass
        share = min(wanted, max(self.spare[u] + self.spare[v] - 1, 0))
        self.spare[u] -= share
        self.paid[u][v] += share
        return share

    def relieve(self, u: int, v: int) -> bool:
        """Pass costs from u or v along a shortest path to a node with budget to spare."""
        paths: dict[int, list[tuple[int, int]]] = {u: [], v: []}
        queue = [u, v]
        for node in queue:
            if (path := paths[node]) and self.spare[node] > ROUNDING:
                amount = min(self.spare[node], *(self.paid[a][b] for a, b in path))
                for a, b in path:
                    self.paid[a][b] -= amount
                    self.paid[b][a] += amount
                self.spare[path[0][0]] += amount
                self.spare[node] -= amount
                return True
            for neighbour, amount in self.paid[node].items():
                if amount > ROUNDING and neighbour not in paths:
                    paths[neighbour] = [*path, (node, neighbour)]
                    queue.append(neighbour)
        return False
