"""The contextual blocking model, and the linear program that no player can beat.

After Basu, Papadigenopoulos, Caramanis and Shakkottai (2021).
"""

import contextlib
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

import bandit_engine as engine
from bandit_engine import NO_ARM, Bools, Floats, Ints, checks, draw, plain_copy
from bandit_lib._parts.labels import Axis, align, carried, numbered
from bandit_lib._parts.waits import LPProblem, Waits
from bandit_lib._solve.fleet import Fleet
from bandit_lib._solve.lp import Plan, in_units_of, maximise, sums


class Policy(engine.Policy):
    """A policy for contextual blocking bandits."""

    def select(self, t: int, context: int, free: Bools, rng: Generator) -> int:
        """A free arm to play in round t, or `NO_ARM`."""
        raise NotImplementedError

    def update(self, arm: int, context: int, reward: float) -> None:
        """Learn from the reward of the arm just played."""


class Problem(LPProblem):
    """Context j comes with probability frequencies[j], and arm i then earns means[i, j].

    An arm played in round t is free again in round t + delays[i]. If no mean is above 1,
    rewards are Bernoulli. Otherwise they are money, paid exactly, and only planners can play.

    >>> boat = Problem([[100, 50, 20, 0]], frequencies=[0.1, 0.2, 0.4, 0.3], delays=[3])
    >>> boat.arms, boat.contexts
    (1, 4)
    """

    policy_type = Policy

    def __init__(self, means: ArrayLike, frequencies: ArrayLike, delays: ArrayLike) -> None:
        arms, contexts = Axis("arms"), Axis("contexts")
        self._define(align("means", means, arms, contexts), frequencies, delays, arms, contexts)

    def _define(
        self,
        means: ArrayLike,
        frequencies: ArrayLike,
        delays: ArrayLike,
        arms: Axis,
        contexts: Axis,
    ) -> None:
        self.means = checks.array("means", means, ("arms", "contexts"), low=0)
        self.arms, self.contexts = self.means.shape
        self.frequencies = checks.chances(
            "frequencies",
            align("frequencies", frequencies, contexts),
            (self.contexts,),
            "For rounds in which nobody comes, add a context whose means are 0.",
        )
        self.delays = checks.whole_array("delays", align("delays", delays, arms), (self.arms,), 1)
        self.arm_labels, self.context_labels = arms.labels, contexts.labels

    @cached_property
    def plan(self) -> Plan:
        """`solve_lp` of this problem, solved once."""
        return solve_lp(self)

    @property
    def in_money(self) -> bool:
        return bool(self.means.max() > 1)

    def reward_range(self, policy: engine.Policy) -> tuple[float, float]:
        return 0, checks.LARGEST_SCALE if policy.knows_means else 1

    def admit(self, policy: engine.Policy) -> None:
        super().admit(policy)
        if self.in_money and not policy.knows_means:
            raise ValueError(
                f"policy {policy} learns, so it needs means in [0, 1]. Divide them by the largest, "
                "or give the observed rewards to blocking.Empirical."
            )

    def relabelled(self, order: Ints) -> "Problem":
        problem = Problem(self.means[order], self.frequencies, self.delays[order])
        vars(problem)["context_labels"] = self.context_labels
        return carried(self.arm_labels, problem, order)

    def axes(self) -> tuple[Axis, Axis]:
        """The arms and the contexts, for labelled values to be put in their order."""
        return (
            Axis.of("arms", self.arm_labels, self.arms),
            Axis.of("contexts", self.context_labels, self.contexts),
        )

    def world(self) -> "World":
        return World(self)


class World(engine.World):
    """One run. Its steps may read the `context`, which arms are `free`, and the problem's `means`,
    `frequencies` and `delays`.
    """

    steps = engine.World.steps | {"next_context", "delay"}

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, problem.plan.value)
        self.means, self.frequencies = np.array(problem.means), problem.frequencies
        self.delays, self.waits = problem.delays, Waits(problem.delays)
        self.in_money, self.context_labels = problem.in_money, problem.context_labels
        cumulative = np.cumsum(problem.frequencies)
        self.cumulative_frequencies = cumulative / cumulative[-1]
        self.context, self.free = 0, np.ones(problem.arms, dtype=bool)

    def play_round(self, policy: Policy, rng: Generator, policy_rng: Generator) -> float:
        self.context = self.next_context(rng)
        if not 0 <= self.context < self.frequencies.size:
            raise ValueError("world's next_context gave a context that does not exist")
        arm = self.ask(policy, self.t, policy_rng)
        if arm == NO_ARM:
            rng.random()  # As a play would, so that all policies meet the same contexts.
            return 0.0
        earned = self.pay(policy, arm, rng)
        self.waits.block(arm, self.t, self.delay(arm, rng))
        return earned

    def next_context(self, rng: Generator) -> int:
        """This round's context. `context` is still the last round's, and at first 0."""
        return draw(self.cumulative_frequencies, rng)

    def mean(self, arm: int) -> float:
        return self.means[arm, self.context]

    def draw(self, arm: int, rng: Generator) -> float:
        uniform = rng.random()
        return self.mean(arm) if self.in_money else self.coin(arm, uniform)

    def delay(self, arm: int, rng: Generator) -> int:
        """After how many rounds the arm just played is free. With 1, it is in the next."""
        return self.delays[arm]

    def ask(self, policy: Policy, t: int, rng: Generator) -> int:
        for arm in range(self.free.size):
            self.free[arm] = self.waits.free(arm, t)
        # Without the 0, numba may hold the arm as optional.
        arm = policy.select(t, self.context, plain_copy(self.free), rng) + 0
        if arm != NO_ARM:
            if not self.waits.free(self.checked(arm), t):
                raise ValueError("policy selected an arm that is blocked")
            self.waits.play(arm, t)
        return arm

    def tell(self, policy: Policy, arm: int, reward: float) -> None:
        policy.update(arm, self.context, reward)

    def set_context(self, context: Hashable) -> None:
        (number,) = numbered("context", [context], self.context_labels)
        self.context = checks.whole("context", number, 0, self.means.shape[1] - 1)

    def shown(self) -> dict[str, Any]:
        return {"context": self.context, "free": self.free}


def solve_lp(problem: Problem) -> Plan:
    """The best long-run shares z, if blocking had to be respected only on average."""
    # Arms go in a standard order, so that their numbering cannot choose among tied solutions.
    order = np.lexsort([*checked(problem).means.T, problem.delays])
    mu, f, d = problem.means[order], problem.frequencies, problem.delays[order]
    # The solver's tolerances are absolute, so the unit of money must not reach it.
    pay, (arm, context) = in_units_of(mu, mu.max() or 1), np.indices(mu.shape)
    limits = [sums(by=arm, at_most=1 / d), sums(by=context, at_most=f)]
    # A pair that earns nothing is held at 0, or the solver might block an arm for it.
    z, duals = maximise(pay, limits, upper=mu > 0)
    if d.min() < d.max() and _may_tie(pay, *duals):
        # Of tied solutions, take the one for which rounding's guarantee is largest.
        as_good = sums(by=0 * arm, weights=-pay, at_most=[-np.sum(pay * z, axis=1).sum()])
        with contextlib.suppress(ArithmeticError):  # Rounding error can put that out of reach.
            z, _ = maximise(pay * (d / (2 * d - 1))[arm], [*limits, as_good], upper=mu > 0)
    shares = z.clip(0, f)[np.argsort(order)]
    return Plan(float(np.sum(problem.means * shares)), shares)


def _may_tie(pay: Floats, arm_values: Floats, context_values: Floats) -> bool:
    """Whether the optimum may not be unique: more reduced costs are 0 than a basis accounts for."""
    losses = [np.ravel(arm_values[:, None] + context_values - pay), arm_values, context_values]
    return bool(np.sum(abs(np.concatenate(losses)) < 1e-9) != sum(pay.shape))


def guarantee(problem: Problem) -> float:
    """d / (2d − 1) for the longest delay d: the share of the LP that rounding always earns."""
    d = int(checked(problem).delays.max())
    return d / (2 * d - 1)


def checked(problem: Problem) -> Problem:
    return checks.instance("problem", problem, Problem, "blocking.Problem")


def from_fleet(fleet: Fleet) -> Problem:
    """An arm for each unit, and a context for each request and, last, for "nobody came"."""
    if not fleet.has_problem:
        raise ValueError("a resource has jobs of different lengths, as no blocking.Problem can")
    means = np.pad(np.repeat(fleet.rewards, fleet.units, axis=0), [(0, 0), (0, 1)])
    frequencies = np.append(fleet.frequencies, max(0, 1 - fleet.frequencies.sum()))
    return Problem(means, frequencies, np.repeat(fleet.delays[:, 0], fleet.units))


def random_problem(
    rng: Generator, arms: int, contexts: int, longest_delay: int, heavy_tailed: bool = False
) -> Problem:
    """Means uniform on [0, 1] or log-normal, frequencies Dirichlet(2), delays uniform."""
    shape = (arms, contexts)
    return Problem(
        rng.lognormal(size=shape) if heavy_tailed else rng.random(shape),
        rng.dirichlet([2] * contexts),
        rng.integers(1, longest_delay, size=arms, endpoint=True),
    )
