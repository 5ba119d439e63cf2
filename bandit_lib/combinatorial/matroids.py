"""Matroids: the families in which taking the heaviest arm that fits gives a heaviest set."""

from collections import defaultdict

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bandit_engine import Bools, Floats, Ints, checks, sort_positive, top
from bandit_lib._parts.labels import Axis, align, numbered
from bandit_lib._solve.lp import ACCURACY
from bandit_lib.combinatorial.family import (
    Family,
    best_mixture,
    check_axioms,
    checked_edges,
    renumbered,
)

#: The LP of a matroid known only by its test grows a set at a time, which limits its size.
MOST_TESTED_ARMS = 200
ROUNDING = 1e-13


class Matroid(Family):
    """To bring your own matroid, of up to 200 arms, subclass this and define `allows`.

    A round calls the test once for each arm on offer. It is compiled with the policy. The LP
    takes a second on 100 arms, and can take half a minute on 200.

    >>> class NotBoth(Matroid):
    ...     def allows(self, chosen):
    ...         return not (chosen[0] and chosen[1])
    >>> NotBoth(arms=3).heaviest_set(np.array([0.2, 0.9, 0.1]), np.random.default_rng(0))
    array([False,  True,  True])
    """

    def __init__(self, arms: int) -> None:
        super().__init__(arms)
        self.order = np.zeros(self.arms, dtype=np.int64)

    def heaviest(self, weights: Floats, chosen: Bools, rng: Generator) -> None:
        self.clear()
        for place in range(sort_positive(weights, self.order, rng)):
            arm = self.order[place]
            chosen[arm] = self.take(arm, chosen)

    def clear(self) -> None:
        """Forget the arms taken so far."""

    def take(self, arm: int, chosen: Bools) -> bool:
        """Add `arm` to the arms taken since `clear` if it fits, and say whether it did."""
        chosen[arm] = True
        return self.allows(chosen)

    def best_shares(self, means: Floats, caps: Floats) -> Floats:
        """Column generation: add the set that the LP's prices favour, until none improves it."""
        rng = np.random.default_rng(0)  # It only chooses among tied sets.
        sets, left = [], np.array(caps)
        # A greedy schedule supplies most of the sets, and saves as many solves.
        for _ in range(self.arms):
            sets.append(self.heaviest_set(means * (left > 0), rng))
            left -= sets[-1] / self.arms
        while True:
            shares, prices = best_mixture(np.array(sets), means, caps)
            sets.append(self.heaviest_set(prices, rng))
            *known, new = np.sum(sets * prices, axis=1)
            if new <= max(known) + min(1e-10, ACCURACY * (means @ shares) / (means.max() or 1)):
                return shares

    def check(self) -> None:
        if self.arms > MOST_TESTED_ARMS:
            raise ValueError(
                f"family has {self.arms:,} arms, but a matroid known only by its test may have "
                f"{MOST_TESTED_ARMS}. Use Uniform, Partition or Graphic if one of them fits."
            )
        check_axioms(self, matroid=True)

    def relabelled(self, order: Ints) -> "Matroid":
        return _Renamed(self, order)


class _Renamed(Matroid):
    """A user's matroid, with its arm names[i] as arm i."""

    def __init__(self, original: Matroid, names: Ints) -> None:
        super().__init__(original.arms)
        self.original, self.names = original, np.array(names)
        self.renamed = np.zeros(self.arms, dtype=bool)

    def allows(self, chosen: Bools) -> bool:
        for arm in range(self.arms):
            self.renamed[self.names[arm]] = chosen[arm]
        return self.original.allows(self.renamed)


class Incremental(Matroid):
    """A matroid whose `take` tests only the new arm, so a round costs O(n log n) on n arms."""

    def allows(self, chosen: Bools) -> bool:
        self.clear()
        misfits = 0
        for arm in range(self.arms):
            if chosen[arm]:
                misfits += not self.take(arm, chosen)
        return misfits == 0


class Partition(Incremental):
    """Arm i is in group groups[i]. A set may hold capacities[g] arms of group g."""

    def __init__(self, groups: ArrayLike, capacities: ArrayLike) -> None:
        arms, names = Axis("arms"), Axis("groups")
        capacities = align("capacities", capacities, names)
        self.capacities = checks.whole_array("capacities", capacities, ("groups",), low=0)
        groups = numbered("groups", align("groups", groups, arms), names.labels)
        self.groups = checks.whole_array("groups", groups, ("arms",), 0, len(self.capacities) - 1)
        super().__init__(len(self.groups))
        self.spare, self.arm_labels = np.array(self.capacities), arms.labels

    def clear(self) -> None:
        for group in range(self.spare.size):
            self.spare[group] = self.capacities[group]

    def take(self, arm: int, chosen: Bools) -> bool:
        self.spare[self.groups[arm]] -= 1
        return self.spare[self.groups[arm]] >= 0

    def best_shares(self, means: Floats, caps: Floats) -> Floats:
        shares, spare = np.zeros(self.arms), self.capacities.astype(float)
        for arm in np.argsort(-means):
            shares[arm] = min(caps[arm], spare[self.groups[arm]])
            spare[self.groups[arm]] -= shares[arm]
        return shares

    def relabelled(self, order: Ints) -> "Partition":
        return Partition(self.groups[order], self.capacities)


class Uniform(Partition):
    """Any set of at most k arms. `TopK` is another name for it."""

    def __init__(self, arms: int, k: int) -> None:
        Family.__init__(self, arms)
        super().__init__(np.zeros(self.arms), [checks.whole("k", k, 1)])

    def heaviest(self, weights: Floats, chosen: Bools, rng: Generator) -> None:
        for place in range(top(weights, self.capacities[0], self.order, rng)):
            chosen[self.order[place]] = weights[self.order[place]] > 0

    def relabelled(self, order: Ints) -> "Uniform":
        return Uniform(self.arms, self.capacities[0])


TopK = Uniform


class Graphic(Incremental):
    """Arm i joins the two nodes edges[i]. The feasible sets, with no cycle, are forests.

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
