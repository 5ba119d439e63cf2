"""The recharging model, and the linear program that no schedule can beat.

After Papadigenopoulos, Caramanis and Shakkottai (2022).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

import bandit_engine as engine
from bandit_engine import NO_ARM, Floats, Ints, checks, plain_copy
from bandit_lib._parts.labels import Axis, align, by_rounds, carried
from bandit_lib._parts.waits import LPProblem, Waits
from bandit_lib._solve import lp

#: A share or a chance under this is the solver's rounding error.
ROUNDING_ERROR = 1e-10


class Policy(engine.Policy):
    """A policy for recharging bandits."""

    def select(self, t: int, waits: Ints, chosen: Ints, rng: Generator) -> int:
        """Write the arms to play in round t at the start of `chosen`, and return how many.

        `chosen` has a place for each play allowed. `waits` are counted up to the longest wait.
        """
        raise NotImplementedError

    def update(self, arm: int, wait: int, reward: float) -> None:
        """Learn from one of the arms just played."""


class Problem(LPProblem):
    """Up to `plays` arms are played in a round. Each pays 1 with chance payoffs[arm, wait − 1].

    The wait is the number of rounds since the arm's last play. Payoffs must not fall as it
    grows, and stay level beyond the last column. At the start every arm is fully rested.

    >>> playlist = Problem([[0.1, 0.9, 0.9], [0, 0.1, 1]])
    >>> playlist.arms, playlist.longest_wait
    (2, 3)
    """

    policy_type = Policy
    hidden_from_learners = ("payoffs", "plan")

    def __init__(self, payoffs: ArrayLike, plays: int = 1) -> None:
        arms, waits = Axis("arms"), Axis("waits")
        payoffs = align("payoffs", payoffs, arms, waits)
        table = checks.array("payoffs", payoffs, ("arms", "waits"), 0, 1)
        self.payoffs, self.arm_labels = by_rounds("payoffs", table, waits), arms.labels
        rising = np.diff(self.payoffs, prepend=0) >= 0
        checks.require("payoffs", self.payoffs, rising, "must not decrease as the wait grows")
        self.arms, self.longest_wait = self.payoffs.shape
        self.plays = checks.whole("plays", plays, 1, self.arms)

    @cached_property
    def plan(self) -> "Plan":
        """`solve_lp` of this problem, solved once."""
        return solve_lp(self)

    def relabelled(self, order: Ints) -> "Problem":
        return carried(self.arm_labels, Problem(self.payoffs[order], self.plays), order)

    def world(self) -> "World":
        return World(self)


class World(engine.World):
    """One run. Its steps may read the `payoffs`, and how long each arm had `rested` this round."""

    by_arm, tells_once = True, False

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, problem.plan.value)
        self.payoffs = np.array(problem.payoffs)
        self.waits = Waits(np.full(problem.arms, problem.longest_wait))
        # The policy is shown a copy, to which it could write.
        self.rested, self.shown_waits = (np.zeros(problem.arms, np.int64) for _ in range(2))
        self.chosen = np.zeros(problem.plays, dtype=np.int64)

    def play_round(self, policy: Policy, rng: Generator, policy_rng: Generator) -> float:
        earned = 0.0
        for place in range(self.ask(policy, self.t, policy_rng)):
            earned += self.pay(policy, self.chosen[place], rng)
        return earned

    def mean(self, arm: int) -> float:
        return self.payoffs[arm, self.rested[arm] - 1]

    def ask(self, policy: Policy, t: int, rng: Generator) -> int:
        for arm in range(self.rested.size):
            self.rested[arm] = self.shown_waits[arm] = self.waits.wait(arm, t)
        for place in range(self.chosen.size):
            self.chosen[place] = NO_ARM
        chosen = plain_copy(self.chosen)
        count = policy.select(t, plain_copy(self.shown_waits), chosen, rng)
        if count is None or not 0 <= count <= self.chosen.size:
            raise ValueError("policy must select between 0 and plays arms, and return how many")
        for place in range(count):
            if chosen[place] == NO_ARM:
                raise ValueError("policy must write its arms in chosen, and return how many")
            arm = self.chosen[place] = self.checked(chosen[place])
            if self.waits.wait(arm, t) == 0:
                raise ValueError("policy selected an arm twice in one round")
            self.waits.play(arm, t)
        return count

    def tell(self, policy: Policy, arm: int, reward: float) -> None:
        policy.update(arm, self.rested[arm], reward)

    def shown(self) -> dict[str, Any]:
        return {"waits": self.shown_waits}

    def choice(self, answer: int) -> list[int]:
        return self.chosen[:answer].tolist()


@dataclass(frozen=True, eq=False)
class Plan(lp.Plan):
    """A vertex at which the LP is largest."""

    @property
    def chances(self) -> Floats:
        """[arm, period − 1]: the chance that interleaving gives that arm that period."""
        return self.shares * np.arange(1, self.shares.shape[1] + 1)

    @property
    def irregular(self) -> list[int]:
        """The arms that are used, but have no one certain period."""
        likeliest = self.chances.max(axis=1)
        return np.flatnonzero((likeliest > 0) & (likeliest < 1 - ROUNDING_ERROR)).tolist()


def solve_lp(problem: Problem) -> Plan:
    """The best long-run shares x, if the limit on plays had to hold only on average."""
    # Arms go in a standard order, so that their numbering cannot choose among tied solutions.
    order = np.lexsort(checked(problem).payoffs.T)
    p, (arm, column) = problem.payoffs[order], np.indices(problem.payoffs.shape)
    plays = lp.sums(by=0 * arm, at_most=[problem.plays])
    time = lp.sums(by=arm, weights=column + 1, at_most=np.ones(problem.arms))
    # Waiting longer for the same payoff never helps, so those shares are held at 0.
    x, _ = lp.maximise(p / (p.max() or 1), [plays, time], upper=np.diff(p, prepend=0) > 0)
    shares = np.where(x > ROUNDING_ERROR, x, 0)[np.argsort(order)]
    return Plan(float(np.sum(problem.payoffs * shares)), shares)


def checked(problem: Problem) -> Problem:
    return checks.instance("problem", problem, Problem, "recharging.Problem")


def from_delays(means: ArrayLike, delays: ArrayLike, plays: int = 1) -> Problem:
    """Blocking as recharging: an arm pays nothing until it has waited for its delay.

    >>> from_delays([0.9, 0.5], [3, 1])
    Problem(payoffs=[[0.0, 0.0, 0.9], [0.5, 0.5, 0.5]], plays=1)
    """
    arms = Axis("arms")
    means, delays = align("means", means, arms), align("delays", delays, arms)
    mu = checks.array("means", means, ("arms",), 0, 1)
    d = checks.whole_array("delays", delays, mu.shape, 1)
    payoffs = mu[:, None] * (np.arange(1, d.max() + 1) >= d[:, None])
    return carried(arms.labels, Problem(payoffs, plays))


def tight_problem(wait: int, plays: int = 1) -> Problem:
    """wait × plays arms that pay 1 only after that wait. Taking turns earns `plays` a round."""
    plays, wait = checks.whole("plays", plays, 1), checks.whole("wait", wait, 1)
    return from_delays(np.ones(wait * plays), np.full(wait * plays, wait), plays)


def random_problem(rng: Generator, arms: int, longest_wait: int, plays: int = 1) -> Problem:
    """Each arm climbs to a uniform height, in steps whose shares of it are Dirichlet(1/2)."""
    arms = checks.whole("arms", arms, 1)
    longest_wait = checks.whole("longest_wait", longest_wait, 1)
    steps = checks.generator(rng).dirichlet(np.full(longest_wait, 0.5), arms)
    return Problem(rng.random((arms, 1)) * np.minimum(steps.cumsum(axis=1), 1), plays)
