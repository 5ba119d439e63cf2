"""Arms that pay rewards which were really observed, drawn again with replacement."""

from typing import Any

import numpy as np
from numpy.random import Generator

import bandit_engine as engine
from bandit_engine import Ints, checks
from bandit_lib._parts.labels import Axis, carried
from bandit_lib._parts.samples import Resampler, average, checked_bounds, entries, observed
from bandit_lib.stochastic.problem import Stationary, World

HINT = 'For a log with a row for each reward, pass log.groupby("arm")["reward"].'
#: A table with more columns, every one within the bounds, is a log only if a heading says so.
MOST_LOG_COLUMNS, LOG_HEADINGS = 6, {"arm", "action", "variant", "reward"}
#: A list of so many pairs is taken for the rows of a log.
FEWEST_LOG_ROWS = 20


class Empirical(Stationary):
    """Each play of arm i pays one of samples[i], drawn at random with replacement.

    A policy is told (reward − least) / (most − least), which lies in [0, 1]. The `means`, and a
    result's reward and regret, are in the data's units.

    :param samples: a sequence of rewards for each arm: a list or a dictionary of them, a pandas
        groupby, or a DataFrame's columns. Blanks at the foot of a column are padding. Any other
        NaN is refused, and so is a DataFrame that could be a log.
    :param bounds: the least and the most that a reward could be.

    >>> films = Empirical({"Alien": [5, 4, 5, 2], "Brazil": [3, 4]}, bounds=(1, 5))
    >>> films.arm_labels, films.means
    (('Alien', 'Brazil'), array([4. , 3.5]))
    """

    hidden_from_learners = ("means", "samples", "_resampler")

    def __init__(self, samples: Any, bounds: tuple[float, float] = (0, 1)) -> None:
        self.bounds, arms = checked_bounds(bounds), Axis("arms")
        if checks.is_pandas(samples, "DataFrame"):
            arms.order("samples", samples.columns)
            samples = {label: _rewards_in(column) for label, column in samples.items()}
            if _could_be_a_log(samples):
                raise ValueError(
                    f"samples has the columns {list(samples)!r:.200}, which could be a log's. "
                    f"{HINT} If each column is an arm, pass "
                    "{arm: rewards.dropna() for arm, rewards in frame.items()}."
                )
        elif isinstance(samples, list) and len(samples) >= FEWEST_LOG_ROWS:
            if all(isinstance(row, list | tuple) and len(row) == 2 for row in samples):
                raise ValueError(
                    f"samples is a list of pairs, which could be a log's rows. {HINT} If each pair "
                    "is an arm's rewards, pass dict(enumerate(samples))."
                )
        elif (
            isinstance(samples, np.ndarray) and samples.ndim == 2 and len(samples) > len(samples.T)
        ):
            raise ValueError(
                "samples has more rows than columns, so either could be the arms. Pass "
                "list(samples) if the rows are the arms, or list(samples.T) if the columns are."
            )
        named = entries("samples", samples, arms)
        self.samples = tuple(observed(name, rewards, self.bounds, HINT) for name, rewards in named)
        self.means = checks.array("samples", list(map(average, self.samples)), ("arms",))
        self.arms, self.arm_labels = len(self.means), arms.labels
        self._resampler = Resampler(self.samples, *self.bounds)

    def reward_range(self, policy: engine.Policy) -> tuple[float, float]:
        return self.bounds

    def divergence(self, mean: float, other: float) -> float:
        """Refused: it depends on the whole law of the rewards, and not on their mean alone."""
        raise TypeError("problem must be Bernoulli or Gaussian, got Empirical")

    def relabelled(self, order: Ints) -> "Empirical":
        problem = Empirical([self.samples[arm] for arm in order], self.bounds)
        return carried(self.arm_labels, problem, order)

    def world(self) -> "EmpiricalWorld":
        return EmpiricalWorld(self)

    def __repr__(self) -> str:
        count = f", rewards: {sum(map(len, self.samples)):,}" if "samples" in vars(self) else ""
        return f"{type(self).__name__}(<arms: {self.arms:,}{count}>, bounds={self.bounds})"


def _rewards_in(column: Any) -> Any:
    """All but the blanks at its foot, by which a table evens out columns of unequal length."""
    if str(column.name).startswith("Unnamed: "):
        raise ValueError(
            f"samples has a column with no heading, {column.name!r}, which may be the row numbers "
            "of a file. Drop it, name it, or read the file with index_col=0."
        )
    return column.iloc[: np.flatnonzero(column.notna()).max(initial=-1) + 1]


def _could_be_a_log(columns: dict[Any, Any]) -> bool:
    """A log of arms 0 and 1 and their clicks has the very look of two arms' rewards."""
    if {str(name).strip().lower() for name in columns} & LOG_HEADINGS:
        return True
    lengths = [len(column) for column in columns.values()]
    if not 1 < len(lengths) <= MOST_LOG_COLUMNS or min(lengths) < 0.8 * max(lengths):
        return False  # A log may lack its latest rewards, but no more.
    return any(map(_could_name_arms, columns.values()))


def _could_name_arms(column: Any) -> bool:
    """Names and whole numbers need only repeat. Fractions, such as prices, must be few."""
    has_fractions = column.dtype.kind == "f" and (column % 1).any()
    return 1 < column.nunique() <= (len(column) ** 0.5 if has_fractions else len(column) - 1)


class EmpiricalWorld(World):
    """Its `means` are on the policy's scale, as leaps need. It keeps the score in the data's."""

    steps = World.steps - {"mean", "draw"}

    def __init__(self, problem: Empirical) -> None:
        super().__init__(problem)
        self.resampler, self.earnings = problem._resampler, problem.means
        self.means = self.resampler.rescaled(problem.means)

    def mean(self, arm: int) -> float:
        return self.earnings[arm]

    def draw(self, arm: int, rng: Generator) -> float:
        return self.resampler.pick(arm, rng.random())

    def draw_many(self, arm: int, rounds: int, rng: Generator) -> float:
        return self.resampler.total(arm, rounds, rng)

    def settle(self, policy: Any, t: int, arms: list[int], rewards: dict, delays: Any) -> None:
        rescaled = {arm: self.resampler.rescaled(reward) for arm, reward in rewards.items()}
        super().settle(policy, t, arms, rescaled, delays)
