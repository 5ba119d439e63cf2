"""Observed rewards: their checks, and drawing from them with replacement."""

import reprlib
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bandit_engine import Floats, State, checks
from bandit_lib._parts.labels import Axis, align

Reward = TypeVar("Reward", float, Floats)

#: A binomial draw takes about as long as this many single draws.
BINOMIAL_COST = 4
BLANKS = "Fill in what a blank earned or, if nothing was observed, drop it, as by .dropna()."


def checked_bounds(bounds: ArrayLike) -> tuple[float, float]:
    low, high = checks.array(
        "bounds", bounds, (2,), -checks.LARGEST_SCALE, checks.LARGEST_SCALE
    ).tolist()
    if low >= high:
        raise ValueError(f"bounds must be (least, most), with least under most, got {bounds!r}")
    return low, high


def ungrouped(samples: Any) -> Any:
    """A pandas groupby as a Series of lists. Anything else is left as it is."""
    if not hasattr(type(samples), "ngroups"):
        return samples
    if not checks.is_pandas(samples.obj, "Series"):
        raise ValueError('samples must group one column, as in log.groupby("arm")["reward"]')
    return samples.agg(list)


def entries(name: str, samples: Any, axis: Axis) -> list[tuple[str, Any]]:
    """What `samples` holds for each arm or context, in order, with the name for its errors."""
    listed = align(name, ungrouped(samples), axis)
    if (
        isinstance(listed, str | set)
        or checks.is_pandas(listed, "DataFrame")
        or not np.iterable(listed)
    ):
        got = type(listed).__name__
        raise ValueError(f"{name} must list the rewards of each of the {axis.things}, got a {got}")
    if not (listed := list(listed)):
        raise ValueError(f"{name} must not be empty")
    labels = axis.labels or range(len(listed))
    if len(labels) != len(listed):
        raise ValueError(f"{name} must have {len(labels)} {axis.things}, got {len(listed)}")
    return [(f"{name}[{label!r}]", entry) for label, entry in zip(labels, listed, strict=True)]


def observed(name: str, rewards: Any, bounds: tuple[float, float], hint: str) -> Floats:
    """A read-only copy of one sequence of rewards. `hint` ends the error if it is not one."""
    if not isinstance(rewards, list | tuple) and np.ndim(rewards) != 1:
        raise ValueError(
            f"{name} must be a sequence of rewards, got {reprlib.repr(rewards)}. {hint}"
        )
    try:
        values = checks.reals(name, rewards)
    except ValueError:
        place, entry = next((i, x) for i, x in enumerate(rewards) if not _is_number(x))
        advice = BLANKS if str(entry).strip() in ("", "<NA>") else hint
        raise ValueError(
            f"{name} must hold only numbers, but {name}[{place}] is {entry!r:.50}. {advice}"
        ) from None
    for first in np.flatnonzero(np.isnan(values))[:1]:
        raise ValueError(f"{name} must not be NaN, but {name}[{first}] is. {BLANKS}")
    values, (low, high) = checks.array(name, values, ("rewards",)), bounds
    within = (low <= values) & (values <= high)
    checks.require(name, values, within, f"must lie within bounds=({low:.10g}, {high:.10g})")
    return values


def _is_number(entry: Any) -> bool:
    try:
        return checks.reals("", entry).ndim == 0
    except ValueError:
        return False


def average(rewards: Floats) -> float:
    """Their mean, which depends on no order, and is exact if they are all equal."""
    return float(np.clip(np.sort(rewards).mean(), rewards.min(), rewards.max()))


class Resampler(State):
    """Draws from each of several samples, rescaled so that `zero` becomes 0 and `one` becomes 1.

    It keeps only the distinct values, so a million star ratings take five places.

    >>> stars = Resampler([np.array([1.0, 5, 4, 5])], zero=1, one=5)
    >>> [float(stars.pick(0, u)) for u in (0, 0.49, 0.5, 0.75)]
    [1.0, 1.0, 0.75, 0.0]
    """

    def __init__(self, samples: Sequence[Floats], zero: float, one: float) -> None:
        self.zero, self.span = float(zero), float(one - zero)
        # The largest goes first, so that zeros and ones are drawn just as a Bernoulli arm's are.
        tallies = [np.unique(-sample, return_counts=True) for sample in samples]
        self.values = self.rescaled(-np.concatenate([values for values, _ in tallies]))
        chances = [counts.cumsum() / counts.sum() for _, counts in tallies]
        self.cumulative, self.starts = np.concatenate(chances), np.cumsum([0, *map(len, chances)])
        # A guide table: for u in the k-th of n equal parts of [0, 1), where the search begins.
        self.guide = np.concatenate(
            [np.searchsorted(np.floor(c * c.size), np.arange(c.size)) for c in chances]
        )

    def rescaled(self, reward: Reward) -> Reward:
        return (reward - self.zero) / self.span

    def pick(self, sample: int, u: float) -> float:
        """One draw by inversion, from a number `u` that is uniform on [0, 1)."""
        first, size = self.starts[sample], self.starts[sample + 1] - self.starts[sample]
        place = first + self.guide[first + int(u * size)]
        place += self.cumulative[place] <= u  # Usually enough, and has no branch to mispredict.
        while self.cumulative[place] <= u:
            place += 1
        return self.values[place]

    def total(self, sample: int, draws: int, rng: Generator) -> float:
        """The sum of so many draws: one by one or, if that is faster, by a multinomial."""
        first, last, total = self.starts[sample], self.starts[sample + 1] - 1, 0.0
        if draws < BINOMIAL_COST * (last - first - 1):
            for _ in range(draws):
                total += self.pick(sample, rng.random())
            return total
        before = 0.0
        for place in range(first, last):
            count = rng.binomial(draws, (self.cumulative[place] - before) / (1 - before))
            total += count * self.values[place]
            draws, before = draws - count, self.cumulative[place]
        return total + draws * self.values[last]
