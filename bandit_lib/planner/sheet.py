"""What a sheet says, once it has been checked."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from bandit_lib import blocking
from bandit_lib._parts.checks import Floats, Ints


@dataclass(frozen=True, eq=False)
class Sheet:
    resources: tuple[str, ...]
    requests: tuple[str, ...]
    delays: Ints
    units: Ints
    frequencies: Floats
    #: [resource, request]. A pair that cannot be served has 0.
    rewards: Floats
    currency: str = ""
    #: What the user should know about how it was read.
    notes: tuple[str, ...] = ()
    #: The file that it came from.
    path: Path | None = None

    @cached_property
    def problem(self) -> blocking.Problem:
        """An arm for each unit, and a context for each request and, last, for "nobody came"."""
        means = np.pad(np.repeat(self.rewards, self.units, axis=0), [(0, 0), (0, 1)])
        frequencies = np.append(self.frequencies, max(0, 1 - self.frequencies.sum()))
        return blocking.Problem(means, frequencies, np.repeat(self.delays, self.units))

    def with_one_more(self, resource: int) -> Self:
        return replace(self, units=self.units + (np.arange(len(self.units)) == resource))
