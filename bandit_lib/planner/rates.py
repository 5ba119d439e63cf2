"""What a rule earns: exactly if the sheet is small enough, and otherwise by simulation."""

import math
from functools import cached_property

import numpy as np

from bandit_lib._engine.compiler import compiled_function
from bandit_lib._parts.argmax import NO_ARM
from bandit_lib._parts.checks import Floats, Ints
from bandit_lib._run.estimate import Estimate
from bandit_lib._solve.mdp import MOST_STATES
from bandit_lib.blocking.rates import scored_rate, states
from bandit_lib.planner import rule
from bandit_lib.planner.sheet import Sheet

RUNS = 10
#: A run counts for at least this many of the longest delay, after a fifth as long to settle.
DELAYS_PER_RUN = 20
#: Rounds for all the simulations of a plan together, unless long delays call for more.
ROUNDS = 25 * 10**6
#: Past this many units, a sheet is simulated without counting its states.
MOST_EXACT_UNITS = 200


class Rates:
    """Rates on one sheet and its variations. Every simulation meets the same requests."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        share = ROUNDS // (RUNS * (len(sheet.resources) + 2))
        self.rounds = max(min(share, 200_000), DELAYS_PER_RUN * int(sheet.delays.max()))
        self.known: dict[tuple[bool, bytes, bytes], Floats] = {}

    def rate(self, sheet: Sheet, prices: Floats) -> Estimate:
        return _estimate(self.samples(sheet, prices, is_small(sheet)))

    def gain(self, sheet: Sheet, prices: Floats, over: Floats) -> Estimate:
        """What `prices` earn on `sheet`, less what the prices `over` earn on the original."""
        exact = is_small(self.sheet) and is_small(sheet)
        return _estimate(self.samples(sheet, prices, exact) - self.samples(self.sheet, over, exact))

    def samples(self, sheet: Sheet, prices: Floats, exact: bool) -> Floats:
        """The rate of each run, or the one exact rate."""
        lists = rule.lists(sheet, prices)
        key = exact, sheet.units.tobytes(), lists.astype(np.int16).tobytes()
        if key not in self.known:
            setting = lists, sheet.rewards, sheet.delays, sheet.units, self.rounds
            rates = [_exact(sheet, lists)] if exact else [_run(*setting, *r) for r in self.luck]
            self.known[key] = np.array(rates)
        return self.known[key]

    @cached_property
    def luck(self) -> list[tuple[np.ndarray, Floats]]:
        """For each run, its requests and a phase for each resource."""
        rng, chances = np.random.default_rng(1), self.sheet.problem.frequencies
        length, resources = self.rounds + self.rounds // 5, len(self.sheet.resources)
        return [
            (rng.choice(chances.size, length, p=chances).astype(np.int16), rng.random(resources))
            for _ in range(RUNS)
        ]


def is_exact(estimate: Estimate) -> bool:
    return estimate.runs == 1


def exactly(value: float) -> Estimate:
    return Estimate(float(value), 0.0, 1)


def is_small(sheet: Sheet) -> bool:
    # If n units can be away at once, there are 2ⁿ states or more. That saves counting them.
    away = np.sort(np.repeat(sheet.delays, sheet.units))[::-1]
    together = int(np.sum(away > np.arange(1, away.size + 1)))
    return (
        2**together <= MOST_STATES
        and away.size <= MOST_EXACT_UNITS
        and states(sheet.problem) < math.inf
    )


def _estimate(samples: Floats) -> Estimate:
    return exactly(samples[0]) if samples.size == 1 else Estimate.of(samples)


def _exact(sheet: Sheet, lists: Ints) -> float:
    scores = np.zeros((len(sheet.resources), sheet.problem.contexts))
    requests, ranks = np.nonzero(lists != NO_ARM)
    scores[lists[requests, ranks], requests] = len(scores) - ranks
    return scored_rate(sheet.problem, np.repeat(scores, sheet.units, axis=0))


# `simulate` solves an LP for each problem and looks at every unit in every round. A plan tries
# one more unit of each resource, so it needs a loop that stops at the first free one.
@compiled_function
def _run(
    lists: Ints,
    rewards: Floats,
    delays: Ints,
    units: Ints,
    rounds: int,
    requests: np.ndarray,
    phases: Floats,
) -> float:
    """The reward per round over the last `rounds` of `requests`."""
    # The units of a resource come back in the order in which they left, so they form a ring.
    returns = np.zeros((delays.size, max(units)), np.int64)
    next_unit, free_from = np.zeros(delays.size, np.int64), np.zeros(delays.size, np.int64)
    for i in range(delays.size):
        # Units that all began free would stay in step for many delays, and bias the rate.
        for unit in range(units[i]):
            returns[i, unit] = int((unit + phases[i]) * delays[i] / units[i])
        free_from[i] = returns[i, 0]
    total = 0.0
    for t in range(requests.size):
        request = requests[t]
        for rank in range(delays.size if request < len(lists) else 0):
            i = lists[request, rank]
            if i == NO_ARM:
                break
            if free_from[i] <= t:
                returns[i, next_unit[i]] = t + delays[i]
                next_unit[i] = next_unit[i] + 1 if next_unit[i] + 1 < units[i] else 0
                free_from[i] = returns[i, next_unit[i]]
                if t >= requests.size - rounds:
                    total += rewards[i, request]
                break
    return total / rounds
