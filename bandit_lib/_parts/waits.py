"""What the models with waits share: the waits, interleaving, and regret against an LP."""

from typing import ClassVar

import numpy as np
from numpy.random import Generator

from bandit_engine import LP_BOUND, Ints, Problem, State, checks


class Waits(State):
    """How long each arm has rested. It is free once it has rested for its delay.

    At the start every arm has rested for ever.

    >>> waits = Waits(np.array([3]))
    >>> waits.play(0, t=1)
    >>> int(waits.wait(0, t=3)), bool(waits.free(0, t=3)), bool(waits.free(0, t=4))
    (2, False, True)
    """

    def __init__(self, delays: Ints) -> None:
        self.delays = np.array(delays, dtype=np.int64)
        self.last_played = np.full(len(delays), -checks.LARGEST_COUNT)

    def play(self, arm: int, t: int) -> None:
        self.last_played[arm] = t

    def block(self, arm: int, t: int, delay: int) -> None:
        """As `play`, with a delay that was drawn for this play."""
        if delay < 1 or delay != int(delay):
            raise ValueError("world's delay must be a whole number, and 1 frees the arm at once")
        self.last_played[arm], self.delays[arm] = t, delay

    def wait(self, arm: int, t: int) -> int:
        """Rounds since the arm's last play, counted up to its delay."""
        return min(t - self.last_played[arm], self.delays[arm])

    def free(self, arm: int, t: int) -> bool:
        return t - self.last_played[arm] >= self.delays[arm]


class Interleaving(State):
    """Each arm is a candidate once in its period, at an offset drawn at random."""

    def __init__(self, arms: int) -> None:
        self.periods = np.zeros(arms, dtype=np.int64)
        self.offsets = np.zeros(arms, dtype=np.int64)
        self.next_turns = np.zeros(arms, dtype=np.int64)

    def assign(self, arm: int, period: int, t: int, rng: Generator) -> None:
        """From round t, give `arm` a period and a uniform offset. Period 0 drops it."""
        offset = int(rng.random() * period)
        self.periods[arm], self.offsets[arm] = period, offset
        self.next_turns[arm] = t + (offset - t) % period if period else 0

    def takes_turn(self, arm: int, t: int) -> bool:
        """Whether t mod period = offset. Ask once for each arm in every round."""
        if self.next_turns[arm] != t:
            return False
        self.next_turns[arm] += self.periods[arm]
        return True


class LPProblem(Problem):
    """A problem that is scored against a linear program, which no player can beat."""

    benchmark = LP_BOUND
    hidden_from_learners: ClassVar[tuple[str, ...]] = ("means", "plan")
