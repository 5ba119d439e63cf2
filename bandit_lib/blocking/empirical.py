"""Blocking bandits that pay rewards which were really observed, drawn again with replacement."""

import reprlib
from typing import Any

from numpy.random import Generator
from numpy.typing import ArrayLike

import bandit_engine as engine
from bandit_engine import Ints, checks
from bandit_lib._parts.labels import Axis, align, carried
from bandit_lib._parts.samples import (
    Resampler,
    average,
    checked_bounds,
    entries,
    observed,
    ungrouped,
)
from bandit_lib.blocking.problem import Policy, Problem, World

HINT = (
    'For a log, pass log.groupby(["arm", "context"])["reward"]. '
    "Where an arm earns nothing in a context, its rewards are [0]."
)


class Empirical(Problem):
    """In context j, arm i pays one of samples[i][j], drawn at random with replacement.

    The `means`, the LP, prices, rates, reward and regret are in the data's units. A policy is told
    reward / most. Nothing is subtracted, since an idle round must still be worth 0.

    :param samples: a sequence of rewards for each arm and context: nested lists or dictionaries, a
        pandas groupby by arm and context, or a DataFrame of lists with a row for each arm.
    :param bounds: the least and the most that a reward could be. Neither may be negative.

    >>> boat = Empirical([[[80, 120], [15, 20, 25]]], [0.25, 0.75], [3], bounds=(0, 200))
    >>> boat.means
    array([[100.,  20.]])
    """

    hidden_from_learners = (*Problem.hidden_from_learners, "samples", "_resampler")

    def __init__(
        self,
        samples: Any,
        frequencies: ArrayLike,
        delays: ArrayLike,
        bounds: tuple[float, float] = (0, 1),
    ) -> None:
        self.bounds = checked_bounds(bounds)
        if self.bounds[0] < 0:
            raise ValueError(
                f"bounds must not be negative, got {bounds!r}: the model's policies take it that "
                "a play earns no less than an idle round"
            )
        arms, contexts, samples = Axis("arms"), Axis("contexts"), ungrouped(samples)
        if checks.is_pandas(samples, "Series") and samples.index.nlevels == 2:
            samples = samples.unstack()
        if checks.is_pandas(samples, "DataFrame"):
            samples = dict(align("samples", samples, arms, contexts).iterrows())
        rows = [entries(name, row, contexts) for name, row in entries("samples", samples, arms)]
        self.samples = tuple(
            tuple(observed(name, rewards, self.bounds, HINT) for name, rewards in row)
            for row in rows
        )
        if len(counts := set(map(len, rows))) > 1:
            raise ValueError(f"samples must give each arm the same contexts, got {sorted(counts)}")
        means = [list(map(average, row)) for row in self.samples]
        self._define(means, frequencies, delays, arms, contexts)
        pairs = [rewards for row in self.samples for rewards in row]
        self._resampler = Resampler(pairs, zero=0, one=self.bounds[1])

    @property
    def in_money(self) -> bool:
        return False  # Whatever their units, rewards are drawn, and a learner can play.

    def reward_range(self, policy: engine.Policy) -> tuple[float, float]:
        return self.bounds

    def relabelled(self, order: Ints) -> "Empirical":
        samples = [self.samples[arm] for arm in order]
        problem = Empirical(samples, self.frequencies, self.delays[order], self.bounds)
        vars(problem)["context_labels"] = self.context_labels
        return carried(self.arm_labels, problem, order)

    def world(self) -> "EmpiricalWorld":
        return EmpiricalWorld(self)

    def __repr__(self) -> str:
        sizes = [len(rewards) for row in vars(self).get("samples", ()) for rewards in row]
        count = f", rewards: {sum(sizes):,}" if sizes else ""
        shape = f"arms: {self.arms:,}, contexts: {self.contexts:,}"
        frequencies, delays = (reprlib.repr(x.tolist()) for x in (self.frequencies, self.delays))
        settings = f"frequencies={frequencies}, delays={delays}, bounds={self.bounds}"
        return f"{type(self).__name__}(<{shape}{count}>, {settings})"


class EmpiricalWorld(World):
    steps = World.steps - {"mean", "draw"}

    def __init__(self, problem: Empirical) -> None:
        super().__init__(problem)
        self.resampler = problem._resampler

    def draw(self, arm: int, rng: Generator) -> float:
        return self.resampler.pick(arm * self.means.shape[1] + self.context, rng.random())

    def settle(
        self, policy: Policy, t: int, arms: list[int], rewards: dict, delays: list[int] | None
    ) -> None:
        rescaled = {arm: self.resampler.rescaled(reward) for arm, reward in rewards.items()}
        super().settle(policy, t, arms, rescaled, delays)
