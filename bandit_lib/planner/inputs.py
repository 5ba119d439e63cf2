"""What a file says, once it has been checked: a table of requests, or a log of bookings."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bandit_lib import blocking
from bandit_lib._parts.checks import Floats, Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Input:
    resources: tuple[str, ...]
    #: [resource]
    units: Ints
    currency: str = ""
    #: What the user should know about how it was read.
    notes: tuple[str, ...] = ()
    #: The file that it came from.
    path: Path | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Sheet(Input):
    requests: tuple[str, ...]
    #: [request]. They total 1 at most.
    frequencies: Floats
    #: [resource, request]. A pair that cannot be served has 0.
    rewards: Floats
    #: [resource, request]. A pair that has no row has its resource's longest.
    delays: Ints
    #: [resource]: of keeping one unit for one round.
    costs: Floats | None = None
    #: What a round is, such as "day" or "15 minutes", if the file says.
    round: str = ""
    #: The rounds over which the frequencies were counted, if the file says.
    observed: int | None = None

    @cached_property
    def problem(self) -> blocking.Problem:
        """An arm for each unit, and a context for each request and, last, for "nobody came"."""
        if np.ptp(self.delays, axis=1).any():
            raise ValueError("sheet has jobs of different lengths, which no blocking.Problem has")
        means = np.pad(np.repeat(self.rewards, self.units, axis=0), [(0, 0), (0, 1)])
        frequencies = np.append(self.frequencies, max(0, 1 - self.frequencies.sum()))
        return blocking.Problem(means, frequencies, np.repeat(self.delays[:, 0], self.units))


@dataclass(frozen=True, eq=False, kw_only=True)
class Log(Input):
    """Arrays with an entry for each booking, in the file's order. Times are datetime64[s].

    A log with no `resource` column has one resource, named "".
    """

    start: np.ndarray
    #: After `start`. The unit is free again at this moment.
    end: np.ndarray
    booked: np.ndarray | None
    rewards: Floats
    #: Positions in `resources`.
    resource: Ints
