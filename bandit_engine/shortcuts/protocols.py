"""What the shortcuts use of the policies that they serve. The engine cannot import those."""

from typing import Protocol

from bandit_engine.parts.checks import Floats


class Likelihood(Protocol):
    def kl(self, arm: int, mean: float, other: float) -> float: ...


class IndexPolicy(Protocol):
    pulls: Floats
    totals: Floats
    averages: Floats

    def index(self, average: float, pulls: float, log_n: float) -> float: ...
    def index_of(self, arm: int, log_n: float) -> float: ...
    def update_many(self, arm: int, total: float, rounds: int) -> None: ...


class UCB1(IndexPolicy, Protocol):
    c: float
    widths: Floats


class KLUCB(IndexPolicy, Protocol):
    likelihood: Likelihood


class Thompson(Protocol):
    pulls: Floats
    prior: tuple[float, float]

    def posterior(self, arm: int) -> tuple[float, float]: ...


class Estimating(Protocol):
    weights: Floats
    estimates: Floats
    information: Floats


class GaussianUCB(Estimating, Protocol):
    def index(self, estimate: float, information: float, log_t: float) -> float: ...


class LPExploration(Estimating, Protocol):
    diagnostic_names: tuple[str, ...]
    branch: int
    factor: float

    def evidence(self, best: int, estimates: Floats) -> float: ...
