"""Plays many runs side by side, so that one vector instruction serves several of them.

Each table has a row of cells for every arm, a cell for each lane. A last row, the hand, holds each
lane's leader, so that the arms played lie side by side. A lane draws what its run would draw alone.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_lib._engine.batch import Job, Runs
from bandit_lib._engine.generators import on_column
from bandit_lib._engine.instructions import lowest_one, ones
from bandit_lib._engine.randomness import STATE_WORDS, run_seeds
from bandit_lib._engine.state import State
from bandit_lib._parts.checks import Floats
from bandit_lib._parts.counts import Counts
from bandit_lib._run.leaps import PULLS_BEFORE_LEAPING

LANES = 64
#: Arms are ranked so many at a time, with a bit for each.
BITS = 64
#: With fewer runs for each worker, idle lanes and idle workers cost more than lanes save.
FEWEST_RUNS = 32
#: Beyond these, the lanes' tables and records would crowd the memory.
MOST_ARMS, MOST_NUMBERS_RECORDED = 5000, 10**5
#: With more, ceilings beat lanes on a long run even if they may not leap.
FEW_ARMS = 30

#: By a model's base class for policies: a function of a started policy and its problem, which
#: returns the class of its lanes, or None.
CHOOSERS: dict[type, Callable[[Any, Any], "type[Lanes] | None"]] = {}


class LanesLeft(Exception):
    """A run has come to a leap or an error, so must be played alone."""


class Lanes(State):
    """A world of `LANES` runs of an index policy. It works out every index in every round."""

    def __init__(self, world: Any, policy: Any, most_pulls: float, drawn: bool) -> None:
        """:param drawn: whether each lane has means of its own."""
        self.arms, self.most_pulls = world.pulls.size, most_pulls
        self.world, self.stride = copy.copy(world), self.arms * drawn
        if drawn:
            tiled = {id(x): np.tile(x, LANES) for x in vars(world).values() if np.ndim(x)}
            vars(self.world).update({k: tiled.get(id(x), x) for k, x in vars(world).items()})
        self.tosses_coins = vars(type(world)).get("tosses_coins", False)
        self.counts: Any = Counts()
        self.widen(policy, "pulls", "totals", "averages")
        #: A number that a subclass keeps for each cell.
        self.kept = np.zeros(self.counts.pulls.size)
        self.words, self.policy_words = np.zeros((2, STATE_WORDS * LANES), np.uint64)
        self.rewards, self.regrets, self.means, self.gaps, self.paid = np.zeros((5, LANES))
        self.leaders, self.held, self.skips, self.rest = np.zeros((4, LANES), np.int64)
        self.left = np.zeros(LANES, np.uint64)
        #: For each block of arms: the highest score so far, and a bit for each arm that has it.
        self.tops = np.zeros((-(-self.arms // BITS), LANES))
        self.bits = np.zeros(self.tops.shape, np.uint64)

    def widen(self, policy: Any, *tables: str) -> None:
        for name in tables:
            setattr(self.counts, name, _widened(getattr(policy, name)))

    def level_at(self, policy: Any, log_n: float) -> float:
        return log_n

    def score(self, policy: Any, cell: int, level: float) -> float:
        average, pulls = self.counts.averages[cell], self.counts.pulls[cell]
        try:  # An error would leave the loop, and so keep it from being vectorised.
            return policy.index(average, pulls, level) if pulls > 0 else np.inf
        except Exception:
            return np.nan

    def learn(self, cell: int, reward: float) -> None:
        self.counts.count(cell, reward, 1)

    def keep(self, policy: Any, cell: int) -> None:
        """Work out `kept`."""

    def move(self, source: int, target: int) -> None:
        """Copy what `learn` reads."""
        counts = self.counts
        counts.pulls[target], counts.totals[target] = counts.pulls[source], counts.totals[source]

    def show(self, hand: int, cell: int) -> None:
        """Copy what `score` reads."""
        counts = self.counts
        counts.pulls[cell], counts.averages[cell] = counts.pulls[hand], counts.averages[hand]

    def play(self, policy: Any, t: int, room: int, rng: Generator, policy_rng: Generator) -> int:
        self.rank(policy, self.level_at(policy, math.log(max(t - 1, 1))))
        self.choose()
        self.take_up(t)
        self.pay()
        hand, leaps = self.arms * LANES, False
        for lane in range(LANES):
            self.rewards[lane] += self.means[lane]
            self.regrets[lane] += self.gaps[lane]
        for lane in range(LANES):
            leaps |= self.counts.pulls[hand + lane] >= self.most_pulls
            self.learn(hand + lane, self.paid[lane])
        for lane in range(LANES):
            self.keep(policy, hand + lane)
        for lane in range(LANES):
            self.show(hand + lane, self.held[lane] * LANES + lane)
        if leaps:
            raise LanesLeft
        return 1

    def rank(self, policy: Any, level: float) -> None:
        flawed = False
        for block in range(len(self.tops)):
            tops, bits = self.tops[block], self.bits[block]
            for lane in range(LANES):
                tops[lane], bits[lane] = self.tops[block - 1, lane] if block else -np.inf, 0
            for arm in range(block * BITS, min((block + 1) * BITS, self.arms)):
                bit = np.uint64(1) << np.uint64(arm % BITS)
                for lane in range(LANES):
                    top, tied = tops[lane], bits[lane]
                    score = self.score(policy, arm * LANES + lane, level)
                    bits[lane] = bit if score > top else tied | bit if score == top else tied
                    tops[lane], flawed = score if score > top else top, flawed | (score != score)
        if flawed:
            raise LanesLeft

    def leading(self, block: int, lane: int) -> Any:
        """A bit for each arm of the block that has the lane's highest score."""
        on_top = self.tops[block, lane] == self.tops[len(self.tops) - 1, lane]
        return self.bits[block, lane] * np.uint64(on_top)

    def choose(self) -> None:
        """What `argmax` would pick in each lane: the leader after so many `skips`."""
        for lane in range(LANES):
            self.skips[lane] = 0
        for block in range(len(self.tops)):
            for lane in range(LANES):
                self.skips[lane] += ones(self.leading(block, lane))
        most = 0
        for lane in range(LANES):
            ties, rng = self.skips[lane], on_column(self.policy_words, lane, LANES)
            skips = self.skips[lane] = int(rng.random() * ties) if ties > 1 else 0
            most = max(most, skips)
        for block in range(len(self.tops)):
            for lane in range(LANES):
                bits, skips = self.leading(block, lane), self.skips[lane]
                if skips >= 0:
                    self.leaders[lane], self.left[lane], self.rest[lane] = block * BITS, bits, skips
                self.skips[lane] = skips - ones(bits)
        for skipped in range(min(most, BITS - 1)):
            for lane in range(LANES):
                self.left[lane] &= self.left[lane] - np.uint64(skipped < self.rest[lane])
        for lane in range(LANES):
            self.leaders[lane] += lowest_one(self.left[lane])

    def take_up(self, t: int) -> None:
        """Bring each new leader into the hand."""
        changed = np.uint64(0)
        for lane in range(LANES):
            is_new = (self.leaders[lane] != self.held[lane]) | (t == 1)
            changed |= np.uint64(is_new) << np.uint64(lane)
        while changed:
            lane, changed = lowest_one(changed), changed & (changed - np.uint64(1))
            arm, hand = self.leaders[lane], self.arms * LANES + lane
            self.move(hand, self.held[lane] * LANES + lane)
            self.move(arm * LANES + lane, hand)
            self.held[lane], place = arm, lane * self.stride + arm
            self.means[lane], self.gaps[lane] = self.world.earnings[place], self.world.gaps[place]

    def pay(self) -> None:
        if self.tosses_coins:
            for lane in range(LANES):
                self.paid[lane] = on_column(self.words, lane, LANES).random() < self.means[lane]
        else:
            for lane in range(LANES):
                place = lane * self.stride + self.leaders[lane]
                self.paid[lane] = self.world.total(place, 1, on_column(self.words, lane, LANES))

    def record(self, policy: Any, rows: Floats, checkpoint: int) -> None:
        for lane in range(LANES):
            row = rows[lane * (len(rows) // LANES) + checkpoint]
            row[0], row[1] = self.rewards[lane], self.regrets[lane]
            for arm in range(row.size - 2):
                source = self.arms if arm == self.held[lane] else arm
                row[2 + arm] = self.counts.pulls[source * LANES + lane]


def _widened(table: Floats) -> Floats:
    """The hand starts with arm 0."""
    return np.append(table, table[0]).repeat(LANES)


class AverageLanes(Lanes):
    """For greedy, whose score is the average."""

    def score(self, policy: Any, cell: int, level: float) -> float:
        return self.counts.averages[cell]


class RestingLanes(Lanes):
    """For an index that makes no use of n, and so changes only when its arm is played."""

    def __init__(self, world: Any, policy: Any, most_pulls: float, drawn: bool) -> None:
        super().__init__(world, policy, most_pulls, drawn)
        self.kept = _widened(policy.indices(1))

    def score(self, policy: Any, cell: int, level: float) -> float:
        return self.kept[cell]

    def keep(self, policy: Any, cell: int) -> None:
        self.kept[cell] = Lanes.score(self, policy, cell, 0.0)

    def show(self, hand: int, cell: int) -> None:
        self.kept[cell] = self.kept[hand]


class WidthLanes(Lanes):
    """For UCB1, whose bonus is a level times 1 / √pulls."""

    def level_at(self, policy: Any, log_n: float) -> float:
        return policy.index(0.0, 1.0, log_n)

    def score(self, policy: Any, cell: int, level: float) -> float:
        return self.counts.averages[cell] + level * self.kept[cell]

    def keep(self, policy: Any, cell: int) -> None:
        self.kept[cell] = 1 / math.sqrt(self.counts.pulls[cell])

    def show(self, hand: int, cell: int) -> None:
        self.counts.averages[cell], self.kept[cell] = self.counts.averages[hand], self.kept[hand]


class VarianceLanes(Lanes):
    """For UCB-V. A copy of the policy keeps the counts, and takes a cell for an arm."""

    def __init__(self, world: Any, policy: Any, most_pulls: float, drawn: bool) -> None:
        super().__init__(world, policy, most_pulls, drawn)
        self.counts = copy.copy(policy)
        self.widen(policy, "pulls", "totals", "averages", "squares")

    def score(self, policy: Any, cell: int, level: float) -> float:
        return self.counts.index_of(cell, level)

    def learn(self, cell: int, reward: float) -> None:
        self.counts.update(cell, reward)

    def move(self, source: int, target: int) -> None:
        Lanes.move(self, source, target)
        self.counts.squares[target] = self.counts.squares[source]

    def show(self, hand: int, cell: int) -> None:
        Lanes.show(self, hand, cell)
        self.counts.squares[cell] = self.counts.squares[hand]


def lanes_for(simulation: Any, problem: Any, world: Any, policy: Any) -> Lanes | None:
    """The world's lanes, if they suit the policy and the simulation."""
    choose = CHOOSERS.get(problem.policy_type)
    fits = simulation.runs >= FEWEST_RUNS * simulation.workers and problem.arms <= MOST_ARMS
    fits &= problem._differs_by_means or not simulation.instances
    fits &= len(simulation.times) * simulation.width <= MOST_NUMBERS_RECORDED
    if not (fits and simulation.compiled and choose and (kind := choose(policy, problem))):
        return None
    # Once a leader is clear, ceilings let it leap, or at least spare its rivals' indices.
    gives_way = getattr(policy, "monotone", False) and (simulation.leaps or problem.arms > FEW_ARMS)
    most_pulls = PULLS_BEFORE_LEAPING if gives_way else math.inf
    if simulation.horizon >= problem.arms * most_pulls:
        return None
    return kind(world, policy, most_pulls, bool(simulation.instances))


def play_in_lanes(job: Job, runs: Runs) -> Floats | None:
    """As `Job.play`, but None if a run has to leave the lanes."""
    groups = -(-len(runs) // LANES)

    def grouped(numbers: np.ndarray) -> np.ndarray:  # Idle lanes repeat the first runs.
        if len(runs) % LANES:
            numbers = numbers.take(np.arange(groups * LANES), axis=0, mode="wrap")
        return numbers.reshape(groups, LANES, -1)

    varying = {f"world.{name}": grouped(numbers) for name, numbers in job.varying.items()}
    seeds = grouped(run_seeds(job.seed, runs)).swapaxes(1, 2)
    varying["words"], varying["policy_words"] = np.split(seeds, 2, axis=1)
    varying = {name: numbers.reshape(groups, -1) for name, numbers in varying.items()}
    try:
        return replace(job, varying=varying, in_use=len(runs) / groups).play(range(groups))[
            : len(runs)
        ]
    except LanesLeft:
        return None
