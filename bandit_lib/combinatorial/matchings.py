"""Matchings in a bipartite graph, such as workers to jobs."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bandit_engine import NO_ARM, Bools, Floats, Ints
from bandit_lib._solve.lp import maximise, sums
from bandit_lib.combinatorial.family import Family, checked_edges, renumbered

# Far above rounding error, and far below any difference that matters.
TIE_NOISE = 1e-11
NOBODY = -1


class Matchings(Family):
    """Arm i is the pair edges[i] = (worker, job). A set may use each worker and each job once.

    Workers and jobs are numbered separately. With r on the smaller side and c on the larger, a
    round costs up to r²c.
    """

    def __init__(self, edges: ArrayLike) -> None:
        self.edges, self.arm_labels = checked_edges(edges)
        super().__init__(len(self.edges))
        self.rows, self.columns = sorted(map(renumbered, self.edges.T), key=np.max)
        height, width = self.rows.max() + 1, self.columns.max() + 1
        self.gains, self.arm_at = np.zeros((height, width)), np.full((height, width), NO_ARM)
        # The last column is a stand-in, which holds a row until it has a real one.
        self.owners, self.previous = np.full(width + 1, NOBODY), np.full(width + 1, NOBODY)
        self.wages, self.prices = np.zeros(height), np.zeros(width + 1)
        self.slack, self.reached = np.zeros(width + 1), np.zeros(width + 1, dtype=bool)
        self.busy = np.zeros(height + width, dtype=bool)

    def allows(self, chosen: Bools) -> bool:
        for node in range(self.busy.size):
            self.busy[node] = False
        for arm in range(self.arms):
            if chosen[arm]:
                row, column = self.rows[arm], self.wages.size + self.columns[arm]
                if self.busy[row] or self.busy[column]:
                    return False
                self.busy[row] = self.busy[column] = True
        return True

    def heaviest(self, weights: Floats, chosen: Bools, rng: Generator) -> None:
        """The Hungarian method. A pair that is not on offer gains 0, and is left out at the end."""
        for arm in range(self.arms):
            row, column = self.rows[arm], self.columns[arm]
            self.gains[row, column], self.arm_at[row, column] = 0.0, NO_ARM
        for arm in range(self.arms):
            row, column = self.rows[arm], self.columns[arm]
            gain = weights[arm] * (1 + TIE_NOISE * rng.random())
            if gain > self.gains[row, column]:
                self.gains[row, column], self.arm_at[row, column] = gain, arm
        for column in range(self.owners.size):
            self.owners[column], self.prices[column] = NOBODY, 0.0
        for row in range(self.wages.size):
            self.assign(row)
        for column in range(self.owners.size - 1):
            row = self.owners[column]
            if row != NOBODY and self.arm_at[row, column] != NO_ARM:
                chosen[self.arm_at[row, column]] = True

    def assign(self, row: int) -> None:
        """Give `row` a column, moving the earlier rows along the path that loses least."""
        stand_in = self.owners.size - 1
        for column in range(self.owners.size):
            self.slack[column], self.reached[column] = np.inf, False
        column, self.owners[stand_in], self.wages[row] = stand_in, row, 0.0
        while self.owners[column] != NOBODY:
            column = self.reach_from(column)
        while column != stand_in:
            self.owners[column] = self.owners[self.previous[column]]
            column = self.previous[column]

    def reach_from(self, last: int) -> int:
        """One step of Dijkstra's search, on the slacks wage + price − gain. Returns a column."""
        self.reached[last] = True
        row, nearest, step = self.owners[last], 0, np.inf
        for column in range(self.owners.size - 1):
            if not self.reached[column]:
                slack = self.wages[row] + self.prices[column] - self.gains[row, column]
                if slack < self.slack[column]:
                    self.slack[column], self.previous[column] = slack, last
                # Of tied columns, an empty one ends the search at once.
                tied = self.slack[column] == step and self.owners[column] == NOBODY
                if self.slack[column] < step or tied:
                    nearest, step = column, self.slack[column]
        for column in range(self.owners.size):
            if self.reached[column]:
                self.wages[self.owners[column]] -= step
                self.prices[column] += step
            else:
                self.slack[column] -= step
        return nearest

    def best_shares(self, means: Floats, caps: Floats) -> Floats:
        """In a bipartite graph, the convex hull needs only one constraint for each node."""
        limits = [
            sums(by=ends, at_most=np.ones(ends.max() + 1)) for ends in (self.rows, self.columns)
        ]
        return maximise(means / (means.max() or 1), limits, upper=caps)[0].clip(0, caps)

    def relabelled(self, order: Ints) -> "Matchings":
        return Matchings(self.edges[order])
