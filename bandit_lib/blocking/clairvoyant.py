"""The best that a player can do who knows all the contexts in advance."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from bandit_engine import Floats, Ints, checks
from bandit_lib._parts.labels import numbered
from bandit_lib._solve import mdp
from bandit_lib.blocking.one_arm import only_delay
from bandit_lib.blocking.problem import Problem, checked

#: The limit on arms × rounds in the integer program, whose time can grow exponentially.
MOST_VARIABLES = 300
#: The longest horizon of `clairvoyant_curve`, which takes one step a round.
MOST_ROUNDS = 10**5

#: The positive steps of V in the last d − 1 rounds, each as (rounds left, size).
Steps = tuple[tuple[int, int], ...]


def clairvoyant_reward(problem: Problem, contexts: ArrayLike) -> float:
    """The most that any schedule earns on this sequence of contexts.

    With several arms, arms × rounds is at most 300.

    >>> boat = Problem([[100, 50, 20, 0]], [0.1, 0.2, 0.4, 0.3], [3])
    >>> clairvoyant_reward(boat, [1, 0, 3, 1, 2])
    120.0
    """
    contexts = numbered("contexts", contexts, checked(problem).context_labels)
    sequence = checks.whole_array("contexts", contexts, ("rounds",), 0, problem.contexts - 1)
    if problem.arms == 1:
        return dynamic_program(problem.means[0, sequence], only_delay(problem))
    if problem.arms * sequence.size > MOST_VARIABLES:
        raise ValueError(
            f"contexts must have at most {MOST_VARIABLES // problem.arms} rounds for an integer "
            f"program on {problem.arms} arms, got {sequence.size:,}"
        )
    return integer_program(problem.means[:, sequence], problem.delays)


def dynamic_program(offers: Floats, d: int) -> float:
    """V[t] = max(V[t − 1], V[t − d] + offer t): let round t go, or play it."""
    V = [0.0]
    for t, offer in enumerate(offers.tolist(), start=1):
        V.append(max(V[t - 1], V[max(t - d, 0)] + offer))
    return V[-1]


def integer_program(offers: Floats, delays: Ints) -> float:
    """Choose x[arm, round] in {0, 1}: one arm a round, and each arm once in any d rounds."""
    from scipy.linalg import block_diag
    from scipy.optimize import milp

    arms, T = offers.shape
    one_a_round = np.tile(np.eye(T), arms)
    windows = block_diag(*(np.tri(T) - np.tri(T, k=-min(d, T)) for d in delays))
    # The solver stops within an absolute 10⁻⁶, so the best offer is scaled to be far larger.
    solution = milp(
        -1e4 * offers.ravel() / (offers.max() or 1),
        constraints=(np.vstack([one_a_round, windows]), 0, 1),
        integrality=1,
        options={"mip_rel_gap": 0},
    )
    if not solution.success:
        raise ArithmeticError(f"the solver found no optimum: {solution.message}")
    return float(offers.ravel() @ solution.x.round())


def clairvoyant_rate(problem: Problem) -> float:
    """The limit of OPT(T)/T for one arm, exactly. Its chain may have at most 5,000 states.

    >>> round(clairvoyant_rate(Problem([[6, 1]], [0.1, 0.9], [3])) * 11, 9)
    8.0
    """
    successors, rewards = _increment_chain(problem)
    chances = np.broadcast_to(problem.frequencies, successors.shape)
    return float(mdp.long_run(successors, chances, rewards)[0][0])


def clairvoyant_curve(problem: Problem, horizon: int) -> Floats:
    """OPT(1), …, OPT(horizon) for one arm, exactly. The limit on states is `clairvoyant_rate`'s.

    >>> clairvoyant_curve(Problem([[1]], [1], [3]), 4).tolist()
    [1.0, 1.0, 1.0, 2.0]
    """
    increments = np.zeros(checks.whole("horizon", horizon, 1, MOST_ROUNDS))
    successors, expected = _increment_chain(problem)
    for t in range(increments.size):
        increments[t] = expected[0]
        expected = expected[successors] @ problem.frequencies
    return np.cumsum(increments)


def _increment_chain(problem: Problem) -> tuple[Ints, Floats]:
    """Successors[state, context], and each state's expected V[t] − V[t − 1].

    That increment is the offer less the last d − 1 increments, or 0 if this is negative. So those
    increments are a Markov chain.
    """
    d = only_delay(problem)
    offers, unit = _in_whole_units(problem.means[0] * (problem.frequencies > 0))

    def increments(state: Steps) -> list[int]:
        recent = sum(size for _, size in state)
        return [max(offer - recent, 0) for offer in offers]

    def moves(state: Steps) -> list[Steps]:
        later = tuple((left - 1, size) for left, size in state if left > 1)
        return [(*later, (d - 1, size)) if size and d > 1 else later for size in increments(state)]

    states, successors = mdp.explore(Steps(), moves)
    sizes = np.array([[float(size * unit) for size in increments(state)] for state in states])
    return successors, sizes @ problem.frequencies


def _in_whole_units(offers: Floats) -> tuple[list[int], Fraction]:
    """Offers as multiples of one unit, so that rounding error cannot split a state in two."""
    least = Fraction(min(offers[offers > 0], default=1.0))
    ratios = [(Fraction(offer) / least).limit_denominator(10**9) for offer in offers]
    scale = math.lcm(*(ratio.denominator for ratio in ratios))
    return [int(ratio * scale) for ratio in ratios], least / scale
