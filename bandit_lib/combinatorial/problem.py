"""The combinatorial blocking model, with fixed or random delays, and its linear program."""

import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

import bandit_engine as engine
from bandit_engine import Bools, Floats, Ints, checks, draw, is_library, plain_copy
from bandit_lib._parts.labels import Axis, align, by_rounds, carried
from bandit_lib._parts.waits import LPProblem, Waits
from bandit_lib._solve.lp import Plan
from bandit_lib.combinatorial.family import Family
from bandit_lib.combinatorial.matroids import TopK, Uniform


class Policy(engine.Policy):
    """A policy that plays a set of arms in each round."""

    def select(self, t: int, free: Bools, chosen: Bools, rng: Generator) -> None:
        """Mark a feasible set of free arms with `chosen[arm] = True`. It starts empty."""
        raise NotImplementedError

    def update(self, arm: int, reward: float) -> None:
        """Learn from a reward. It is called once for each arm just played."""


class Problem(LPProblem):
    """Each round, play a set of free arms from `family`. Arm i pays 1 with probability means[i].

    :param delays: a whole number for each arm, or a table in which delays[arm, d − 1] is the
        probability of delay d. Played in round t, an arm is free in round t + d. A random delay
        is drawn afresh at each play, and the player learns it only when the arm returns.
    :param family: the feasible sets. By default, one arm a round.

    >>> Problem([0.9, 0.5], delays=[[0.5, 0, 0.5], [1, 0, 0]]).mean_delays
    array([2., 1.])
    """

    policy_type, takes_delays = Policy, True

    def __init__(self, means: ArrayLike, delays: ArrayLike, family: Family | None = None) -> None:
        arms = Axis("arms")
        self.means = checks.array("means", align("means", means, arms), ("arms",), 0, 1)
        self.arms = len(self.means)
        self.delays = checked_delays(delays, arms, self.arms)
        self.family = _aligned_family(_checked_family(family, self.arms), arms)
        self.arm_labels = arms.labels

    @property
    def delay_law(self) -> tuple[Ints, Floats]:
        """Each arm's shortest delay, and chances[arm, extra] of that many rounds more."""
        if self.delays.ndim == 1:
            return self.delays, np.ones((self.arms, 1))
        extras = [np.trim_zeros(row / row.sum()) for row in self.delays]
        width = max(map(len, extras))
        chances = np.array([np.pad(row, (0, width - len(row))) for row in extras])
        return 1 + np.argmax(self.delays > 0, axis=1), chances

    @property
    def mean_delays(self) -> Floats:
        shortest, chances = self.delay_law
        return shortest + chances @ np.arange(chances.shape[1])

    @property
    def fixed_delays(self) -> Ints:
        """The delays as whole numbers. It is an error if any is random."""
        shortest, chances = self.delay_law
        if chances.shape[1] > 1:
            raise ValueError("delays must be fixed for interleaving. Greedy takes random ones.")
        return shortest

    @cached_property
    def plan(self) -> Plan:
        """`solve_lp` of this problem, solved once."""
        return solve_lp(self)

    def worth(self, shares: Floats | Bools) -> float:
        """The mean reward of a set; for shares of the rounds, the most that they can earn."""
        return float(self.means @ self.family.by_arm("shares", shares))

    def relabelled(self, order: Ints) -> "Problem":
        problem = Problem(self.means[order], self.delays[order], self.family.relabelled(order))
        return self._labelled(problem, order)

    def _labelled(self, problem: "Problem", order: Ints) -> "Problem":
        carried(self.arm_labels, problem.family, order)
        return carried(self.arm_labels, problem, order)

    def world(self) -> "World":
        return World(self)

    def started(self, policy: engine.Policy) -> engine.Policy:
        # Whatever computes in the family gets a copy: its scratch arrays are in a sweep's key.
        problem = copy.copy(self)
        vars(problem)["family"] = copy.deepcopy(self.family)
        return LPProblem.started(problem, policy)


def checked_delays(delays: ArrayLike, arms: Axis, count: int) -> np.ndarray:
    entries = np.asarray(delays, dtype=object)
    if entries.ndim == 0 or (entries.ndim == 1 and not any(map(np.iterable, entries))):
        return checks.whole_array("delays", align("delays", delays, arms), (count,), low=1)
    lengths, hint = Axis("delays"), "In a table of delays, each row holds probabilities."
    delays = align("delays", delays, arms, lengths)
    table = checks.chances("delays", delays, (count, "longest delay"), hint)
    return by_rounds("delays", table, lengths, gaps=True)


def _aligned_family(family: Family, arms: Axis) -> Family:
    """The family with its arms in the problem's order, and under the problem's labels."""
    if type(family) is not TopK:  # It treats all arms alike, so any order will do.
        order = arms.order("family", family.arm_labels)
        if family.arm_labels not in (None, arms.labels):
            family = family.relabelled(np.array(order))
    return carried(arms.labels, copy.copy(family)) if arms.labels else family


def _checked_family(family: Family | None, arms: int) -> Family:
    if family is None:
        return TopK(arms, 1)
    if not isinstance(family, Family):
        raise TypeError(f"family must be one such as TopK(arms, k), got {family!r}")
    if not hasattr(family, "arms"):
        raise TypeError("family must call super().__init__(arms) in its own __init__")
    if family.arms != arms:
        raise ValueError(f"family has {family.arms:,} arms, but means has {arms:,}")
    if not is_library(type(family).allows):
        family.check()
    return family


class World(engine.World):
    """One run. Its steps may read the `means`, and which arms were `free` this round."""

    steps = engine.World.steps | {"delay"}
    by_arm, tells_once = True, False

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, problem.plan.value)
        self.means, self.family = np.array(problem.means), copy.deepcopy(problem.family)
        self.shortest, chances = problem.delay_law
        cumulative = np.cumsum(chances, axis=1)
        self.cumulative_chances = cumulative / cumulative[:, -1:]
        self.waits = Waits(self.shortest)
        self.free, self.chosen = np.ones(problem.arms, bool), np.zeros(problem.arms, bool)
        #: The chosen arms, as a list.
        self.played, self.plays = np.zeros(problem.arms, np.int64), 0
        self.uniforms, self.extra_delays = np.zeros(problem.arms), np.zeros(problem.arms, np.int64)

    def play_round(self, policy: Policy, rng: Generator, policy_rng: Generator) -> float:
        self.ask(policy, self.t, policy_rng)
        self.draw_outcomes(rng)
        earned = 0.0
        for arm in self.played[: self.plays]:
            earned += self.pay(policy, arm, rng)
            self.waits.block(arm, self.t, self.delay(arm, rng))
        return self.worth(earned)

    def mean(self, arm: int) -> float:
        return self.means[arm]

    def draw(self, arm: int, rng: Generator) -> float:
        return self.coin(arm, self.uniforms[arm])

    def delay(self, arm: int, rng: Generator) -> int:
        """After how many rounds the arm just played is free. With 1, it is in the next."""
        return self.shortest[arm] + self.extra_delays[arm]

    def draw_outcomes(self, rng: Generator) -> None:
        """Every arm draws, played or not, so that all policies meet the same rewards and delays."""
        for arm in range(self.uniforms.size):
            self.uniforms[arm] = rng.random()
            if self.cumulative_chances.shape[1] > 1:
                self.extra_delays[arm] = draw(self.cumulative_chances[arm], rng)

    def ask(self, policy: Policy, t: int, rng: Generator) -> None:
        for arm in range(self.free.size):
            self.free[arm], self.chosen[arm] = self.waits.free(arm, t), False
        chosen = plain_copy(self.chosen)
        if policy.select(t, plain_copy(self.free), chosen, rng) is not None:  # type: ignore[func-returns-value]
            raise ValueError("policy's select must return nothing: write chosen[arm] = True")
        if not self.family.allows(chosen):
            raise ValueError("policy selected a set that is not feasible")
        self.plays = 0
        for arm in range(chosen.size):
            if chosen[arm]:
                if not self.waits.free(arm, t):
                    raise ValueError("policy selected an arm that is blocked")
                self.played[self.plays] = arm
                self.plays += 1

    def worth(self, added: float) -> float:
        """What the chosen set earns, if its arms' rewards add up to that."""
        return added

    def shown(self) -> dict[str, Any]:
        return {"free": self.free}

    def choice(self, answer: None) -> list[int]:
        return self.played[: self.plays].tolist()

    def settle(
        self, policy: Policy, t: int, arms: list[int], rewards: dict, delays: list[int] | None
    ) -> None:
        if delays is None and self.cumulative_chances.shape[1] > 1:
            raise ValueError("delays are random in this problem, so update needs those that came")
        for arm, delay in zip(arms, delays or self.shortest[arms], strict=True):
            self.waits.block(arm, t, delay)
        super().settle(policy, t, arms, rewards, delays)


class Coverage(Problem):
    """Arm i reaches group j if covers[i, j] is 1. Group j is a share audience[j] of everybody.

    Any set may be played. `means` holds what each arm earns alone, so `Greedy` plays every
    free arm that reaches anybody, and `Interleave` every such candidate.

    >>> Coverage([[1, 1, 0], [0, 1, 1]], [0.25, 0.25, 0.5], delays=[2, 2]).plan.value
    0.625
    """

    hidden_from_learners = (*Problem.hidden_from_learners, "audience")

    def __init__(self, covers: ArrayLike, audience: ArrayLike, delays: ArrayLike) -> None:
        arms, groups = Axis("arms"), Axis("groups")
        covers = align("covers", covers, arms, groups)
        self.covers = checks.whole_array("covers", covers, ("arms", "groups"), 0, 1)
        audience = align("audience", audience, groups)
        self.audience = checks.chances("audience", audience, self.covers.shape[1:], whole=False)
        means, count = np.minimum(self.covers @ self.audience, 1), len(self.covers)
        super().__init__(means, checked_delays(delays, arms, count), Uniform(count, count))
        carried(arms.labels, self.family)
        carried(arms.labels, self)

    def worth(self, shares: Floats | Bools) -> float:
        reached = self.family.by_arm("shares", shares) @ self.covers
        return float(self.audience @ np.minimum(reached, 1))

    def relabelled(self, order: Ints) -> Problem:
        problem = Coverage(self.covers[order], self.audience, self.delays[order])
        return self._labelled(problem, order)

    def world(self) -> "CoverageWorld":
        return CoverageWorld(self)


class CoverageWorld(World):
    steps = World.steps - {"mean", "draw"}

    def __init__(self, problem: Coverage) -> None:
        super().__init__(problem)
        self.covers, self.audience = problem.covers, problem.audience

    def worth(self, added: float) -> float:
        total = 0.0
        for group in range(self.audience.size):
            for place in range(self.plays):
                if self.covers[self.played[place], group]:
                    total += self.audience[group]
                    break
        return total


def solve_lp(problem: Problem) -> Plan:
    """The best z in the family's convex hull, with each z_i at most 1 / (arm i's mean delay)."""
    # An arm that earns nothing is held at 0.
    caps = (checked(problem).means > 0) / problem.mean_delays
    shares = copy.deepcopy(problem.family).best_shares(problem.means, caps)
    return Plan(problem.worth(shares), shares)


def greedy_guarantee(problem: Problem) -> float:
    """d / (2d − 1) for the largest mean delay d. It holds when rewards add, in any family."""
    if isinstance(checked(problem), Coverage):
        raise ValueError("problem must have rewards that add: on Coverage, greedy can earn 1/d")
    d = float(problem.mean_delays.max())
    return d / (2 * d - 1)


def checked(problem: Problem) -> Problem:
    return checks.instance("problem", problem, Problem, "combinatorial.Problem")
