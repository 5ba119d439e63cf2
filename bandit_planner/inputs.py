"""What a file says, once it has been checked: a table of requests, or a log of bookings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bandit_engine import Floats, Ints
from bandit_lib import blocking
from bandit_lib._solve.fleet import Fleet


class Options(NamedTuple):
    """How to read it, as `plan` describes."""

    units: int | Mapping[str, int] | None = None
    columns: Mapping[str, str] | None = None
    sheet: str | None = None
    encoding: str | None = None
    today: Any = None
    date_order: str | None = None
    statuses: Mapping[str, str] | None = None
    end_inclusive: bool = False
    skip_bad_rows: bool = False
    open_hours: float | None = None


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

    def money(self, amount: float, decimals: int = 2) -> str:
        sign, digits = "-" * bool(round(amount, decimals) < 0), f"{abs(amount):,.{decimals}f}"
        is_word = self.currency.rstrip(".").isalpha()
        return sign + (f"{digits} {self.currency}" if is_word else self.currency + digits)


@dataclass(frozen=True, eq=False, kw_only=True)
class Sheet(Input, Fleet):
    """A pair that has no row has a reward of 0, and its resource's longest delay."""

    requests: tuple[str, ...]
    #: [resource]: of keeping one unit for one period.
    costs: Floats | None = None
    #: The time for which amounts are given, such as "day", if the file says.
    period: str = ""
    #: The rounds in a period. Where requests come at any moment, there are very many.
    rounds: float = 1
    #: The periods over which the frequencies were counted, if the file says.
    observed: float | None = None

    @property
    def any_moment(self) -> bool:
        return self.rounds != 1

    @cached_property
    def problem(self) -> blocking.Problem:
        return blocking.problem.from_fleet(self)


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
    #: Such a request is demand, but holds no unit.
    refused: np.ndarray
    #: When a cancellation frees the unit, or NaT.
    cancelled: np.ndarray
    #: These rows were left out.
    undated_cancellations: int
    #: The day on which the log was taken.
    today: np.datetime64
    #: The seconds by which its clock is ahead of UTC. NaN if it does not say, and None for days.
    offset: float | None
