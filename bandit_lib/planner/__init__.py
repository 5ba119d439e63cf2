"""From a spreadsheet of resources and requests to a rule that staff can follow."""

from bandit_lib.planner.advice import Advice, plan
from bandit_lib.planner.cells import SheetError

__all__ = ["Advice", "SheetError", "plan"]
