"""Plays 64 runs of an index policy side by side, so that one vector instruction serves several.

It calls the policy's own `index` and the world's own `draw`. Each run draws from its own two
streams, and breaks ties as `argmax` does. So its numbers are those of the run played alone.
"""

import inspect
import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_engine.compiling.bytecode import names
from bandit_engine.compiling.dependencies import Dependencies
from bandit_engine.compiling.origins import is_external
from bandit_engine.compiling.state import State, members
from bandit_engine.parts.checks import Floats
from bandit_engine.running.randomness import STATE_WORDS
from bandit_engine.shortcuts.leaps import PULLS_BEFORE_LEAPING
from bandit_engine.shortcuts.protocols import IndexPolicy
from bandit_engine.shortcuts.shortcut import Setup

RUNS = 64
#: With more, the tables would crowd the memory.
MOST_ARMS = 5000
#: The functions that have a vector instruction.
QUICK = (math.sqrt, math.fabs, np.sqrt, np.abs, np.minimum, np.maximum)


class PlayAlone(Exception):
    """A run has come to a leap or an error. The job then starts again, one run at a time."""


class IndexKernel(State):
    """A world of `RUNS` runs. The policy's tables are [arm, run], and the world's [run, arm]."""

    def __init__(self, setup: Setup) -> None:
        world: Any = setup.world
        self.world, arms = world, setup.problem.arms
        self.means = np.tile(world.means, (RUNS, 1))
        #: [run, world or policy, word]: the states of the generators.
        self.streams = np.zeros((RUNS, 2, STATE_WORDS), np.uint64)
        self.pulls, self.totals, self.averages, self.scores = np.zeros((4, arms, RUNS))
        self.highest, self.best, self.reward, self.regret = np.zeros((4, RUNS))
        self.ties, self.chosen = np.zeros((2, RUNS), np.int64)
        self.most_pulls = _most_pulls(setup)

    def begin(self, rng: Generator) -> None:
        for run in range(RUNS):
            for arm in range(len(self.scores)):
                self.world.means[arm] = self.means[run, arm]
            self.best[run] = self.world.best_mean()

    def play(
        self, policy: IndexPolicy, t: int, max_rounds: int, rng: Generator, policy_rng: Generator
    ) -> int:
        if self.find_highest(policy, math.log(max(t - 1, 1))):
            self.break_ties(policy_rng)
        self.pull(rng)
        return 1

    def find_highest(self, policy: IndexPolicy, log_n: float) -> bool:
        """Score every arm, and count those that tie for the top. Return whether any do."""
        highest, ties, chosen, failed, tied = self.highest, self.ties, self.chosen, False, False
        for run in range(RUNS):
            highest[run], ties[run] = -np.inf, 0
        for arm in range(len(self.scores)):
            for run in range(RUNS):
                top, score = highest[run], self.index(policy, arm, run, log_n)
                ties[run] = 1 if score > top else ties[run] + (score == top)
                chosen[run] = arm if score >= top else chosen[run]
                highest[run], self.scores[arm, run] = score if score > top else top, score
                failed |= math.isnan(score)
        if failed:
            raise PlayAlone
        for run in range(RUNS):
            tied |= ties[run] > 1
        return tied

    def index(self, policy: IndexPolicy, arm: int, run: int, log_n: float) -> float:
        pulls = self.pulls[arm, run]
        try:  # An error that left the loop would keep it from being vectorised.
            index = policy.index(self.averages[arm, run], pulls, log_n)
        except Exception:
            index = np.nan
        return index if pulls > 0 else np.inf

    def break_ties(self, rng: Generator) -> None:
        """Each run passes over a random number of its tied arms, and takes the next."""
        skips = self.ties
        for run in range(RUNS):
            if skips[run] > 1:
                self.resume(rng, run, 1)
                skips[run] = int(rng.random() * skips[run])
                self.suspend(rng, run, 1)
            else:
                skips[run] = 0
        for arm in range(len(self.scores)):
            for run in range(RUNS):
                is_top = self.scores[arm, run] == self.highest[run]
                self.chosen[run] = arm if is_top & (skips[run] == 0) else self.chosen[run]
                skips[run] -= is_top

    def pull(self, rng: Generator) -> None:
        for run in range(RUNS):
            arm = np.uint64(self.chosen[run])  # Unsigned, an index needs no test of its sign.
            if self.pulls[arm, run] >= self.most_pulls:
                raise PlayAlone
            self.world.means[arm] = self.means[run, arm]
            self.resume(rng, run, 0)
            mean, reward = self.world.mean(arm), self.world.draw(arm, rng)
            self.suspend(rng, run, 0)
            pulls, total = self.pulls[arm, run] + 1, self.totals[arm, run] + reward
            self.pulls[arm, run], self.totals[arm, run] = pulls, total
            self.averages[arm, run] = total / pulls
            self.reward[run] += mean
            self.regret[run] += self.best[run] - mean

    def resume(self, rng: Any, run: int, stream: int) -> None:
        """Make `rng` go on with one run's stream. Compiled, its `bit_generator` is its state."""
        for word in range(4):
            rng.bit_generator[word] = self.streams[run, stream, word]

    def suspend(self, rng: Any, run: int, stream: int) -> None:
        for word in range(4):
            self.streams[run, stream, word] = rng.bit_generator[word]

    def record(self, policy: IndexPolicy, rows: Floats, checkpoint: int) -> None:
        """As `World.record`. The rows are all of run 0's, then all of run 1's, and so on."""
        for run in range(RUNS):
            row = rows[run * (len(rows) // RUNS) + checkpoint]
            row[0], row[1] = self.reward[run], self.regret[run]
            for arm in range(row.size - 2):
                row[2 + arm] = self.pulls[arm, run]


def _most_pulls(setup: Setup) -> float:
    return PULLS_BEFORE_LEAPING if setup.policy.monotone else math.inf


def suits_the_kernel(setup: Setup) -> bool:
    """Whether all the runs can share the policy's `index`, and will gain by it."""
    policy, arms = setup.policy, setup.problem.arms
    counts = [getattr(policy, name, []) for name in ("pulls", "totals")]
    is_fresh = np.array_equal(counts, np.zeros((2, arms))) and not policy.diagnostic_names
    if not (is_fresh and arms <= MOST_ARMS and setup.horizon <= arms * _most_pulls(setup)):
        return False
    found, code, seen = members(policy), Dependencies(), set[str]()
    while wanted := ({"index"} | code.attributes()) & found.keys() - seen:
        seen |= wanted
        for name in wanted:
            if not (inspect.isfunction(found[name]) or np.isscalar(found[name])):
                return False  # An array, say, which would differ from run to run.
            code.add(found[name])
    if any(names(function.__code__).sets_attributes for function in code.functions):
        return False
    # A monotone index has ceilings instead, which spare most of a slow index's work.
    called = [value for value, _ in code.found if callable(value) and is_external(value)]
    return not policy.monotone or all(function in QUICK for function in called)
