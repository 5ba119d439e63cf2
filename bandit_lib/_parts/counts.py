"""The table of plays and average rewards that learners keep."""

import math

import numpy as np

from bandit_engine import State


class Counts(State):
    """`pulls`, `totals` and `averages`, for each arm or pair. An average is infinite at first.

    >>> counts = Counts()
    >>> counts.count_from_zero(2)
    >>> counts.count(0, total=1.0, plays=4)
    >>> counts.averages, [float(counts.ucb_index(item, 1.0)) for item in range(2)]
    (array([0.25,  inf]), [0.75, inf])
    """

    def count_from_zero(self, size: int) -> None:
        self.pulls, self.totals = np.zeros(size), np.zeros(size)
        #: A width is 1 / √pulls. Kept, it spares each index a division and a root.
        self.averages, self.widths = np.full(size, np.inf), np.ones(size)

    def count(self, item: int, total: float, plays: int) -> None:
        self.pulls[item] += plays
        self.totals[item] += total
        self.averages[item] = self.totals[item] / self.pulls[item]
        self.widths[item] = 1 / math.sqrt(self.pulls[item])

    def ucb_index(self, item: int, level: float) -> float:
        """average + √(level / pulls)."""
        return self.averages[item] + math.sqrt(level) * self.widths[item]
