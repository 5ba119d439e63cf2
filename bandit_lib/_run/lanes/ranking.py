"""What all lanes share: their generators, the choice of each one's leader, and the records."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bandit_lib._engine.batch import Job, Runs
from bandit_lib._engine.generators import on_column
from bandit_lib._engine.instructions import lowest_one, ones
from bandit_lib._engine.randomness import STATE_WORDS, run_seeds
from bandit_lib._engine.state import State
from bandit_lib._parts.checks import Floats

LANES = 64
#: Arms are ranked so many at a time, with a bit for each.
BITS = 64
#: With fewer runs for each worker, idle lanes and idle workers cost more than lanes save.
FEWEST_RUNS = 32
#: Beyond this, the lanes' records would crowd the memory.
MOST_NUMBERS_RECORDED = 10**5

#: By a model's base class for policies: a function of a started policy and its problem, which
#: returns the class of its lanes, or None.
CHOOSERS: dict[type, Callable[[Any, Any], "type[Lanes] | None"]] = {}


class LanesLeft(Exception):
    """A run has come to a leap or an error, so must be played alone."""


def widened(state: Any, rows: int) -> Any:
    """A copy that takes a cell where it took an arm: its tables of so many rows are repeated."""
    wide = copy.copy(state)
    for name, x in vars(state).items():
        if isinstance(x, State):
            vars(wide)[name] = widened(x, rows)
        elif isinstance(x, np.ndarray) and x.shape == (rows,):
            vars(wide)[name] = np.repeat(x, LANES)
    return wide


class Lanes(State):
    """A world of `LANES` runs. In each, the arm with the highest score leads."""

    #: With more, runs are faster alone, or the tables would crowd the memory.
    most_arms = 5000
    #: A lane plays nothing if its highest score is no more.
    too_low = np.nan

    @classmethod
    def suits(cls, policy: Any, arms: int, simulation: Any) -> bool:
        return arms <= cls.most_arms

    def __init__(self, world: Any, policy: Any, simulation: Any) -> None:
        self.arms, self.world = world.pulls.size, copy.copy(world)
        #: If each lane has means of its own, the world's arrays have a stretch for each.
        self.stride = self.arms * bool(simulation.instances)
        if self.stride:
            arrays = [x for x in vars(world).values() if isinstance(x, np.ndarray) and x.ndim == 1]
            tiled = {id(x): np.tile(x, LANES) for x in arrays}
            vars(self.world).update({k: tiled.get(id(x), x) for k, x in vars(world).items()})
        self.words, self.policy_words = np.zeros((2, STATE_WORDS * LANES), np.uint64)
        self.rewards, self.regrets = np.zeros((2, LANES))
        self.leaders, self.skips, self.rest = np.zeros((3, LANES), np.int64)
        self.left = np.zeros(LANES, np.uint64)
        #: For each block of arms: the highest score so far, and a bit for each arm that has it.
        self.tops = np.zeros((-(-self.arms // BITS), LANES))
        self.bits = np.zeros(self.tops.shape, np.uint64)
        self.prepare(policy, simulation)

    def prepare(self, policy: Any, simulation: Any) -> None:
        self.scores, self.pulls = np.zeros((2, self.arms * LANES))

    def score(self, policy: Any, cell: int, level: float) -> float:
        return self.scores[cell]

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

    def breaks_ties(self, lane: int) -> bool:
        return not self.tops[len(self.tops) - 1, lane] <= self.too_low

    def choose(self) -> None:
        """What `argmax` would pick in each lane: the leader after so many `skips`."""
        for lane in range(LANES):
            self.skips[lane] = 0
        for block in range(len(self.tops)):
            for lane in range(LANES):
                self.skips[lane] += ones(self.leading(block, lane))
        most = 0
        for lane in range(LANES):
            ties = self.skips[lane] * self.breaks_ties(lane)
            rng = on_column(self.policy_words, lane, LANES)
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

    def record(self, policy: Any, rows: Floats, checkpoint: int) -> None:
        for lane in range(LANES):
            row = rows[lane * (len(rows) // LANES) + checkpoint]
            row[0], row[1] = self.rewards[lane], self.regrets[lane]
            for arm in range(row.size - 2):
                row[2 + arm] = self.pulls_of(arm, lane)

    def pulls_of(self, arm: int, lane: int) -> float:
        return self.pulls[arm * LANES + lane]


def lanes_for(simulation: Any, problem: Any, world: Any, policy: Any) -> Lanes | None:
    """The world's lanes, if they suit the policy and the simulation."""
    choose = CHOOSERS.get(problem.policy_type)
    fits = simulation.runs >= FEWEST_RUNS * simulation.workers
    fits &= problem._differs_by_means or not simulation.instances
    fits &= len(simulation.times) * simulation.width <= MOST_NUMBERS_RECORDED
    kind = fits and simulation.compiled and choose and choose(policy, problem)
    if kind and kind.suits(policy, problem.arms, simulation):
        return kind(world, policy, simulation)
    return None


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
    job = replace(job, varying=varying, in_use=len(runs) / groups)
    try:
        return job.play(range(groups))[: len(runs)]
    except LanesLeft:
        return None
