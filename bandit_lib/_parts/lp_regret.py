"""The base classes of the models in which regret is measured against a linear program."""

from typing import ClassVar

from bandit_engine import Problem, World


class LPProblem(Problem):
    """A problem that is scored against a linear program, which no player can beat."""

    benchmark = "the LP bound"
    hidden_from_learners: ClassVar[tuple[str, ...]] = ("means", "plan")


class LPWorld(World):
    """A world in which regret is measured against a linear program."""

    def __init__(self, arms: int, bound: float) -> None:
        super().__init__(arms)
        self.bound = bound

    def score(self, earned: float) -> None:
        self.reward += earned
        self.regret += self.bound - earned
