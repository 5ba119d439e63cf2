"""What the planner found for a sheet. The text, the page and the plots are made from it."""

from dataclasses import dataclass

from bandit_lib._run.estimate import Estimate
from bandit_lib.planner.sheet import Sheet


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    sheet: Sheet
    #: For each request, the resources to try in order. If none is free, it is refused.
    rule: dict[str, list[str]]
    prices: dict[str, float]
    #: Of "recommended", "greedy" and "rounding".
    rate: dict[str, Estimate]
    #: The ceilings "online" and "lp".
    bound: dict[str, float]
    #: What the best prices that were found earn above greedy.
    gain: Estimate
    #: Whether that gain is nothing, or too small to measure. The rule is then greedy's.
    take_everything: bool
    #: What one more unit of each resource would add to the rate.
    one_more: dict[str, Estimate]
    #: Whether `one_more` allows for new prices.
    repriced: bool
