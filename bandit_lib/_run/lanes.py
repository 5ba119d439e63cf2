"""Plays many runs side by side, so that the processor's vector lanes compare their indices.

Each table has a cell for every arm and lane. The policy takes a cell for an arm, and so plays by
its own formula. A lane draws what its run would draw alone.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.random import Generator

from bandit_lib._engine.batch import Job, Runs
from bandit_lib._engine.generators import on_words
from bandit_lib._engine.randomness import STATE_WORDS, run_seeds
from bandit_lib._engine.state import State
from bandit_lib._parts.checks import LARGEST_SCALE, Floats
from bandit_lib._run.ceilings import PULLS_BEFORE_LEAPING

LANES = 64
#: Arms are ranked so many at a time, with a bit for each.
BITS = 64
#: With fewer runs, the idle lanes cost more than the others save.
FEWEST_RUNS = 20
#: Beyond these, the lanes' tables and records would crowd the memory.
MOST_ARMS, MOST_NUMBERS_RECORDED = 5000, 10**5
FEW_ARMS = 30

#: By a model's base class for policies: a function of a started policy and its problem, which
#: returns the class of its lanes, or None.
CHOOSERS: dict[type, Callable[[Any, Any], "type[Lanes] | None"]] = {}


class LanesLeft(Exception):  # noqa: N818
    """A run has come to a leap or an error, so must be played alone."""


class Lanes(State):
    """A world of `LANES` runs. It works out every index in every round."""

    tables: ClassVar[tuple[str, ...]] = ("pulls", "totals", "averages", "squares")

    def __init__(self, world: Any, policy: Any, most_pulls: float, drawn: bool) -> None:
        """:param drawn: whether each lane has means of its own."""
        self.arms, self.most_pulls = world.pulls.size, most_pulls
        self.world, self.stride = copy.copy(world), self.arms * drawn
        if drawn:
            tiled = {id(x): np.tile(x, LANES) for x in vars(world).values() if np.ndim(x)}
            vars(self.world).update({k: tiled.get(id(x), x) for k, x in vars(world).items()})
        self.words = np.zeros((LANES, 2, STATE_WORDS), np.uint64)
        self.rewards, self.regrets = np.zeros((2, LANES))
        #: For each block of arms: the highest score so far, and a bit for each arm that has it.
        self.tops = np.zeros((-(-self.arms // BITS), LANES))
        self.bits = np.zeros(self.tops.shape, np.uint64)
        self.level = 0.0

    def widened(self, policy: Any) -> Any:
        wide = copy.copy(policy)
        vars(wide).update({k: x.repeat(LANES) for k, x in vars(policy).items() if k in self.tables})
        return wide

    def level_at(self, policy: Any, log_n: float) -> float:
        return log_n

    def score(self, policy: Any, cell: int, level: float) -> float:
        try:  # An error would leave the loop, and so keep it from being vectorised.
            return policy.index_of(cell, level)
        except Exception:
            return np.nan

    def played(self, policy: Any, cell: int) -> None:
        """Bring what is kept of the cell up to date."""

    def play(self, policy: Any, t: int, room: int, rng: Generator, policy_rng: Generator) -> int:
        self.rank(policy, self.level_at(policy, math.log(max(t - 1, 1))))
        for lane in range(LANES):
            arm = self.leader(lane, on_words(policy_rng, self.words[lane, 1]))
            cell, place = np.uint64(arm * LANES + lane), np.uint64(lane * self.stride + arm)
            if policy.pulls[cell] >= self.most_pulls:
                raise LanesLeft
            policy.update(cell, self.world.total(place, 1, on_words(rng, self.words[lane, 0])))
            self.played(policy, cell)
            self.rewards[lane] += self.world.earnings[place]
            self.regrets[lane] += self.world.gaps[place]
        return 1

    def rank(self, policy: Any, level: float) -> None:
        for block in range(len(self.tops)):
            tops, bits = self.tops[block], self.bits[block]
            for lane in range(LANES):
                tops[lane], bits[lane] = self.tops[block - 1, lane] if block else -np.inf, 0
            for arm in range(block * BITS, min((block + 1) * BITS, self.arms)):
                bit = np.uint64(1) << np.uint64(arm % BITS)
                for lane in range(LANES):
                    score, top = self.score(policy, np.uint64(arm * LANES + lane), level), tops[lane]
                    tied = bits[lane] | bit if score == top else bits[lane]
                    bits[lane] = bit if score > top else tied
                    tops[lane] = score if (score > top) | (score != score) else top

    def leader(self, lane: int, rng: Generator) -> int:
        """What `argmax` would pick."""
        top, ties = self.tops[len(self.tops) - 1, lane], 0
        for block in range(len(self.tops)):
            ties += _ones(self.bits[block, lane]) * (self.tops[block, lane] == top)
        if ties == 0:
            raise LanesLeft
        block, skips = 0, int(rng.random() * ties) if ties > 1 else 0
        while block < len(self.tops) - 1:
            passed = _ones(self.bits[block, lane]) * (self.tops[block, lane] == top)
            if passed > skips:
                break
            block, skips = block + 1, skips - passed
        bits = self.bits[block, lane]
        for _ in range(skips):
            bits &= bits - np.uint64(1)
        return block * BITS + np.int64(trailing_zeros(bits))

    def record(self, policy: Any, row: Floats) -> None:
        width = row.size // LANES
        for lane in range(LANES):
            row[lane * width], row[lane * width + 1] = self.rewards[lane], self.regrets[lane]
            for arm in range(width - 2):
                row[lane * width + 2 + arm] = policy.pulls[arm * LANES + lane]


def _ones(bits: Any) -> int:
    count = 0
    while bits:  # The compiler knows this loop, and makes it one instruction.
        bits, count = bits & (bits - np.uint64(1)), count + 1
    return count


class AverageLanes(Lanes):
    """For greedy, whose score is the average."""

    def score(self, policy: Any, cell: int, level: float) -> float:
        return policy.averages[cell]


class RestingLanes(Lanes):
    """For an index that makes no use of n, and so changes only when its arm is played."""

    def __init__(self, world: Any, policy: Any, most_pulls: float, drawn: bool) -> None:
        super().__init__(world, policy, most_pulls, drawn)
        self.scores = policy.indices(1).repeat(LANES)

    def score(self, policy: Any, cell: int, level: float) -> float:
        return self.scores[cell]

    def played(self, policy: Any, cell: int) -> None:
        self.scores[cell] = Lanes.score(self, policy, cell, 0.0)


class WidthLanes(Lanes):
    """For UCB1, whose bonus is a level times 1 / √pulls."""

    def __init__(self, world: Any, policy: Any, most_pulls: float, drawn: bool) -> None:
        super().__init__(world, policy, most_pulls, drawn)
        self.widths = np.zeros(self.arms * LANES)

    def level_at(self, policy: Any, log_n: float) -> float:
        return policy.index(0.0, 1.0, log_n)

    def score(self, policy: Any, cell: int, level: float) -> float:
        return policy.averages[cell] + level * self.widths[cell]

    def played(self, policy: Any, cell: int) -> None:
        self.widths[cell] = 1 / math.sqrt(policy.pulls[cell])


def lanes_for(simulation: Any, problem: Any, world: Any, policy: Any) -> tuple[Lanes, Any] | None:
    """The world and the policy to play in lanes, if those suit the simulation."""
    choose = CHOOSERS.get(problem.policy_type)
    fits = problem.arms <= MOST_ARMS
    fits &= len(simulation.times) * simulation.width <= MOST_NUMBERS_RECORDED
    if not (fits and simulation.compiled and choose and (kind := choose(policy, problem))):
        return None
    # Once a leader is clear, ceilings let it leap, or at least spare its rivals' indices.
    leaps = simulation.leaps and problem.reward_range(policy)[1] < LARGEST_SCALE
    gives_way = getattr(policy, "monotone", False) and (leaps or problem.arms > FEW_ARMS)
    most_pulls = PULLS_BEFORE_LEAPING if gives_way else math.inf
    if simulation.horizon >= problem.arms * most_pulls:
        return None
    lanes = kind(world, policy, most_pulls, bool(simulation.instances))
    return lanes, lanes.widened(policy)


def play_in_lanes(job: Job, runs: Runs) -> Floats | None:
    """As `Job.play`, but None if a run has to leave the lanes."""
    varying = {f"world.{name}": numbers for name, numbers in job.varying.items()}
    varying["words"], groups = run_seeds(job.seed, runs), -(-len(runs) // LANES)
    # Idle lanes repeat the first runs.
    varying = {name: np.resize(x, (groups, LANES * x[0].size)) for name, x in varying.items()}
    try:
        records = replace(job, varying=varying, width=LANES * job.width).play(range(groups))
    except LanesLeft:
        return None
    by_run = records.reshape(groups, -1, LANES, job.width).swapaxes(1, 2)
    return by_run.reshape(groups * LANES, -1, job.width)[: len(runs)]
