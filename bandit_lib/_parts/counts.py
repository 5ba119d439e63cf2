"""The optimistic index that the learners of the blocking models share."""

import math

import numpy as np

from bandit_lib._engine.state import State


class Optimism(State):
    """Indices min(cap, average + √(exploration · ln t / plays)), equal to the cap before a play.

    >>> optimism = Optimism(2, exploration=0.25, cap=1)
    >>> optimism.observe(0, reward=0.25)
    >>> optimism.refresh(t=math.e)
    >>> optimism.indices
    array([0.75, 1.  ])
    """

    def __init__(self, size: int, exploration: float, cap: float = math.inf) -> None:
        self.exploration, self.cap = float(exploration), float(cap)
        self.plays, self.widths = np.zeros(size), np.zeros(size)
        self.totals, self.averages = np.zeros(size), np.full(size, np.inf)
        self.indices = np.full(size, self.cap)

    def observe(self, item: int, reward: float) -> None:
        self.plays[item] += 1
        self.totals[item] += reward
        self.averages[item] = self.totals[item] / self.plays[item]
        self.widths[item] = 1 / math.sqrt(self.plays[item])

    def refresh(self, t: float) -> None:
        """Bring `indices` up to round t."""
        level = math.sqrt(self.exploration * math.log(t))
        for item in range(self.indices.size):
            self.indices[item] = min(self.cap, self.averages[item] + level * self.widths[item])
