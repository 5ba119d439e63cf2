"""One run of a model. A round is a few small steps, which each model's world replaces."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from bandit_engine.compiling.state import State
from bandit_engine.parts.checks import Floats


class World(State):
    """The base of every world. Derive from it for a model that is wholly new.

    `__init__` is ordinary Python, and creates the state. Every run begins from a copy of it. The
    steps are compiled. They may read `t`, the round, and `pulls`, each arm's plays so far.
    """

    #: The methods that a reader's subclass may replace.
    steps = frozenset({"begin", "play_round", "mean", "draw", "feedback", "end_round"})
    #: Whether a round can show the rewards of several arms.
    by_arm: ClassVar[bool] = False
    #: Whether a round calls `tell` at most once, with all that it shows.
    tells_once: ClassVar[bool] = True
    #: Whether `tell` may bring the rewards of earlier rounds.
    late: ClassVar[bool] = False
    #: Whether a play scores the reward that it drew, since `mean` may not be its mean.
    scores_draws: ClassVar[bool] = False

    def __init__(self, problem: Any, best: float = math.nan) -> None:
        self.t, self.arms, self.pulls = 1, problem.arms, np.zeros(problem.arms, dtype=np.int64)
        # Regret is kept apart from the reward, whose rounding error would swamp it.
        self._best, self._reward, self._regret = best, 0.0, 0.0

    def begin(self, rng: Generator) -> None:
        """Make the random choices that last for a whole run."""

    def play_round(self, policy: Any, rng: Generator, policy_rng: Generator) -> float:
        """Play round `t`, and return what it earns. The policy must get `policy_rng` alone."""
        return self.pay(policy, self.ask(policy, self.t, policy_rng), rng)

    def mean(self, arm: int) -> float:
        """What a play of the arm would now earn, on average."""
        return math.nan

    def draw(self, arm: int, rng: Generator) -> float:
        """One reward of the arm: by default 1 with chance `mean`, and otherwise 0."""
        return self.coin(arm, rng.random())

    def feedback(self, policy: Any, arm: int, reward: Any, rng: Generator) -> None:
        """Pass a play's reward on, with `self.tell(policy, arm, reward)`."""
        self.tell(policy, arm, reward)

    def end_round(self, rng: Generator) -> None:
        """Move the state on, whether or not an arm was played."""

    # The steps are joined by the methods below.

    def play(
        self, policy: Any, t: int, max_rounds: int, rng: Generator, policy_rng: Generator
    ) -> int:
        """Play round t, or leap over at most `max_rounds` rounds. Return how many were played."""
        self.t = t
        self.score(self.play_round(policy, rng, policy_rng), 1)
        self.end_round(rng)
        return 1

    def ask(self, policy: Any, t: int, rng: Generator) -> Any:
        """Have the policy choose, and hold it to the rules."""
        return self.checked(policy.select(t, rng))

    def checked(self, arm: int) -> int:
        if not 0 <= arm < self.pulls.size:
            raise ValueError("policy selected an arm that does not exist")
        return arm + 0  # To numba, a choice that began as None is not yet a number.

    def pay(self, policy: Any, arm: int, rng: Generator) -> float:
        """Play an arm, and return what that scores."""
        mean, reward = self.mean(arm), self.draw(arm, rng) * 1.0
        self.pulls[arm] += 1
        self.feedback(policy, arm, reward, rng)
        return reward if self.scores_draws else mean

    def coin(self, arm: int, uniform: float) -> float:
        mean = self.mean(arm)
        if not 0 <= mean <= 1:
            raise ValueError("world's mean must be from 0 to 1, unless it also defines draw")
        return 1.0 if uniform < mean else 0.0

    def tell(self, policy: Any, arm: int, reward: Any) -> None:
        policy.update(arm, reward)

    def benchmark(self) -> float:
        """What the round is measured against."""
        return self._best

    def score(self, earned: float, rounds: int) -> None:
        self._reward += rounds * earned
        self._regret += rounds * (self.benchmark() - earned)

    def record(self, policy: Any, rows: Floats, checkpoint: int) -> None:
        """Reward, regret, the policy's diagnostics and, if the row is long enough, the pulls."""
        row, totals = rows[checkpoint], policy.diagnostics.size
        row[0], row[1] = self._reward, self._regret
        for i in range(row.size - 2):
            row[2 + i] = policy.diagnostics[i] if i < totals else self.pulls[i - totals]

    # The methods below are for `Player` and `trace`, and are never compiled.

    def set_context(self, context: Any) -> None:
        """Take the context that the user gives for the next round."""
        if context is not None:
            raise ValueError("context is for a blocking.Problem, and this model has none")

    def shown(self) -> dict[str, Any]:
        """What `ask` has just shown the policy."""
        return {}

    def choice(self, answer: Any) -> int | list[int]:
        """The arm or arms, from what `ask` returned."""
        return int(answer)

    def seen(self, arm: int) -> list[int]:
        """The arms whose rewards a play of `arm` shows."""
        return [arm]

    def settle(
        self, policy: Any, t: int, arms: list[int], rewards: dict, delays: list[int] | None
    ) -> None:
        """End the round in which `arms` were played."""
        for arm, reward in rewards.items():
            self.tell(policy, arm, reward)


class BestArmWorld(World):
    """A world in which regret is measured against always playing the best arm."""

    def __init__(self, problem: Any) -> None:
        super().__init__(problem)
        self.means = np.array(problem.means)

    def begin(self, rng: Generator) -> None:
        self._best = self.best_mean()  # Each run may have been given means of its own.

    def mean(self, arm: int) -> float:
        return self.means[arm]

    def best_mean(self) -> float:
        best = -math.inf
        for arm in range(self.pulls.size):
            best = max(best, self.mean(arm))
        return best


class LeapingWorld(BestArmWorld):
    """A world whose rounds are all alike, so that many plays of an arm can be drawn at once."""

    def play(
        self, policy: Any, t: int, max_rounds: int, rng: Generator, policy_rng: Generator
    ) -> int:
        self.t = t
        arm, rounds = self.ask(policy, t, policy_rng), 1
        if max_rounds > 1:
            rounds = max(1, min(int(policy.leap(t, arm, self.means)), max_rounds))
        if rounds == 1:
            self.score(self.pay(policy, arm, rng), 1)
        else:
            policy.update_many(arm, self.draw_many(arm, rounds, rng), rounds)
            self.pulls[arm] += rounds
            self.score(self.mean(arm), rounds)
        return rounds

    def draw_many(self, arm: int, rounds: int, rng: Generator) -> Any:
        """What the policy's `update_many` gets of that many plays."""
        raise NotImplementedError
