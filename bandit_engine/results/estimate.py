"""Means over independent runs, with their uncertainty."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bandit_engine.parts import checks


@dataclass(frozen=True)
class Estimate:
    """A mean, or an array of them, with its standard error.

    `bias` bounds any error that more runs would not shrink; it widens the interval. The interval
    is Student's, which is too narrow if the mean depends on an event that few of the runs meet.

    >>> estimate = Estimate.of([1.0, 2.0, 3.0, 6.0])
    >>> print(f"{estimate.mean} {estimate.error:.3f} {estimate:.1f}")
    3.0 1.080 3.0 ± 3.4
    """

    #: The mean over the runs.
    mean: Any
    #: Its standard error.
    error: Any
    #: How many runs it rests on.
    runs: int
    #: A bound on the error that is not due to chance.
    bias: Any = 0.0

    @classmethod
    def of(cls, samples: ArrayLike, bias: Any = 0.0) -> Self:
        """From independent samples along the first axis. One sample has an infinite error."""
        values = np.asarray(samples, dtype=float)
        runs = len(values)
        spread = values.std(axis=0, ddof=1) if runs > 1 else np.full(values.shape[1:], np.inf)
        return cls(values.mean(axis=0), spread / np.sqrt(runs), runs, bias)

    @classmethod
    def stack(cls, estimates: Iterable["Estimate"]) -> Self:
        """Several estimates of one shape, as one with a new first axis."""
        items = list(estimates)
        return cls(
            np.array([item.mean for item in items]),
            np.array([item.error for item in items]),
            min(item.runs for item in items),
            np.array([np.broadcast_to(item.bias, np.shape(item.mean)) for item in items]),
        )

    def margin(self, confidence: float = 0.95) -> Any:
        """Half the width of Student's interval."""
        from scipy.special import stdtrit

        tail = (1 - checks.number("confidence", confidence, 0, 1)) / 2
        return self.bias - stdtrit(max(self.runs - 1, 1), tail) * self.error

    @np.errstate(invalid="ignore")
    def interval(self, confidence: float = 0.95) -> tuple[Any, Any]:
        """The low and high ends of the confidence interval: the mean, less and plus `margin`."""
        margin = self.margin(confidence)
        return self.mean - margin, self.mean + margin

    def columns(self, name: str, confidence: float = 0.95) -> dict[str, Any]:
        """The mean and the ends of its interval, as the columns of a table."""
        low, high = self.interval(confidence)
        return {name: self.mean, f"{name}_low": low, f"{name}_high": high}

    def __getitem__(self, index: Any) -> Self:
        bias = np.broadcast_to(self.bias, np.shape(self.mean))
        return replace(self, mean=self.mean[index], error=self.error[index], bias=bias[index])

    @np.errstate(divide="ignore", invalid="ignore")
    def __truediv__(self, other: Any) -> "Estimate":
        """Divide by exact numbers or, to first order, by an estimate from independent runs."""
        if not isinstance(other, Estimate):
            other = Estimate(other, 0.0, self.runs)
        ratio, scale = np.divide(self.mean, other.mean), np.abs(other.mean)
        return Estimate(
            ratio,
            np.hypot(self.error, ratio * other.error) / scale,
            min(self.runs, other.runs),
            (self.bias + np.abs(ratio) * other.bias) / scale,
        )

    @np.errstate(divide="ignore", invalid="ignore")
    def exponent(self, x: ArrayLike) -> "Estimate":
        """The least-squares slope of ln(mean) against ln(x), for means from independent runs."""
        centred = np.log(x) - np.mean(np.log(x))
        weights = centred / (centred @ centred)
        return Estimate(
            weights @ np.log(self.mean),
            np.linalg.norm(weights * self.error / self.mean),
            self.runs,
            np.abs(weights) @ (self.bias / self.mean),
        )

    def __format__(self, spec: str) -> str:
        """The mean and the margin of its 95% interval."""
        return f"{self.mean:{spec}} ± {self.margin():{spec}}" if spec else repr(self)
