"""From a table of requests, or a log of bookings, to a rule that staff can follow."""

from bandit_planner import Advice, LogAdvice, SheetError, plan

__all__ = ["Advice", "LogAdvice", "SheetError", "plan"]
