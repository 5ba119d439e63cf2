"""The base classes of the models in which regret is measured against a linear program."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, ClassVar

from bandit_engine import Problem, World
from bandit_lib._solve.lp import Plan


class LPProblem(Problem):
    """A problem that is scored against a linear program, which no player can beat."""

    benchmark = "the LP bound"
    hidden_from_learners: ClassVar[tuple[str, ...]] = ("means", "plan")

    @cached_property
    def plan(self) -> Any:
        """`solve_lp` of this problem, solved once."""
        return self._solve_lp()

    @abstractmethod
    def _solve_lp(self) -> Plan: ...


class LPWorld(World):
    """A world in which regret is measured against a linear program."""

    def __init__(self, problem: LPProblem) -> None:
        super().__init__(problem.arms)
        self.bound = problem.plan.value

    def score(self, earned: float) -> None:
        self.reward += earned
        self.regret += self.bound - earned
