"""Greedy, which never explores, and the index policies, which add a bonus to its averages.

They are UCB1 (Auer, Cesa-Bianchi and Fischer, 2002), KL-UCB (Garivier and Cappé, 2011), MOSS
(Audibert and Bubeck, 2009) and UCB-V (Audibert, Munos and Szepesvári, 2009).
"""

import math
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from bandit_engine import Floats, Problem, argmax, checks, plain_copy
from bandit_lib.stochastic.likelihoods import likelihood_of
from bandit_lib.stochastic.problem import Averaging


class Greedy(Averaging):
    """Play each arm once, then always the best average."""

    any_rewards = True

    def select(self, t: int, rng: Generator) -> int:
        return argmax(self.averages, rng)


class IndexPolicy(Averaging):
    """Play each arm once, and then always the largest index. A subclass defines `index`."""

    #: A promise that `index` never falls as the average or ln n rises, and never rises with the
    #: pulls. `simulate` can then leap. A subclass does not inherit it.
    monotone: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.monotone = vars(cls).get("monotone", False)

    def index(self, average: float, pulls: float, log_n: float) -> float:
        """The index, after n rounds, of an arm with this average over so many pulls."""
        raise NotImplementedError("an IndexPolicy must define index(self, average, pulls, log_n)")

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.scores = np.zeros(problem.arms)

    def select(self, t: int, rng: Generator) -> int:
        return argmax(self.indices(t), rng)

    def indices(self, t: int) -> Floats:
        """Every arm's index in round t. An untried arm's is infinite."""
        log_n = math.log(max(t - 1, 1))
        for arm in range(self.scores.size):
            self.scores[arm] = self.index_of(arm, log_n)
        return plain_copy(self.scores)  # The next round overwrites them.

    def index_of(self, arm: int, log_n: float) -> float:
        pulls = self.pulls[arm]
        return self.index(self.averages[arm], pulls, log_n) if pulls > 0 else np.inf


class UCB1(IndexPolicy):
    """Play each arm once; then, after n rounds, the largest average + √(c ln n / pulls).

    :param c: by default 2, as in the paper.
    """

    monotone = True
    c = 2.0

    def __init__(self, c: float | None = None) -> None:
        if c is not None:
            self.c = checks.number("c", c, 1e-12, 1e12)

    def index(self, average: float, pulls: float, log_n: float) -> float:
        return average + math.sqrt(self.c * log_n / pulls)


class LikelihoodIndex(IndexPolicy):
    """An index policy that knows the `likelihood`, and counts each pull by its precision."""

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.likelihood = likelihood_of(problem)

    def index_of(self, arm: int, log_n: float) -> float:
        pulls = self.pulls[arm] * self.likelihood.precision(arm)
        return self.index(self.averages[arm], pulls, log_n) if pulls > 0 else np.inf


class KLUCB(LikelihoodIndex):
    """After n rounds, an arm's index is the largest q with pulls · kl(average, q) ≤ ln n."""

    monotone, any_rewards = True, True

    def index(self, average: float, pulls: float, log_n: float) -> float:
        return self.likelihood.kl_index(average, log_n / pulls)


class MOSS(IndexPolicy):
    """Play each of K arms once; then the largest average + √(max(0, ln(T / (K · pulls))) / pulls).

    Its pseudo-regret after T rounds is of order √(KT) at most, whatever the gaps.

    :param horizon: T, the number of rounds for which the bonus is tuned.
    """

    monotone = True

    def __init__(self, horizon: int) -> None:
        self.horizon = checks.whole("horizon", horizon, 1)

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.even_split = self.horizon / problem.arms

    def index(self, average: float, pulls: float, log_n: float) -> float:
        if pulls >= self.even_split:
            return average
        return average + math.sqrt(math.log(self.even_split / pulls) / pulls)


class UCBV(IndexPolicy):
    """Play each arm once; then the largest average + √(2 V E / pulls) + 3 E / pulls.

    V is the variance of the arm's rewards so far, and E = ζ ln n after n rounds.

    :param zeta: ζ. The paper's bound on regret needs it to be above 1.
    """

    def __init__(self, zeta: float = 1.2) -> None:
        self.zeta = checks.number("zeta", zeta, 0, 1e12)

    def start(self, problem: Problem) -> None:
        if type(self).index is not IndexPolicy.index and type(self).index_of is UCBV.index_of:
            raise TypeError(
                f"policy {type(self).__name__} defines index, which UCBV never calls, since it "
                "needs the arm's variance too. Define index_of(self, arm, log_n)."
            )
        super().start(problem)
        self.squares = np.zeros(problem.arms)

    def index_of(self, arm: int, log_n: float) -> float:
        average, pulls = self.averages[arm], self.pulls[arm]
        if pulls == 0:
            return np.inf
        variance = max(self.squares[arm] / pulls - average * average, 0.0)
        level = self.zeta * log_n / pulls
        return average + math.sqrt(2 * variance * level) + 3 * level

    def update_many(self, arm: int, total: float, rounds: int) -> None:
        """Learn from so many equal rewards. A total hides their variance, so it never leaps."""
        self.count(arm, total, rounds)
        self.squares[arm] += total * total / rounds
