"""`trace`: one run, decision by decision."""

import copy
import functools
import inspect
import math
import operator
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_lib._engine.randomness import run_generators
from bandit_lib._parts import checks
from bandit_lib._run.model import Policy, Problem, checked_problem

if TYPE_CHECKING:
    import pandas as pd

#: Every round becomes a row of Python objects.
MOST_ROUNDS = 10**6
COLUMNS = ("played", "feedback", "reward", "regret")


def trace(
    problem: Problem,
    policy: Policy,
    horizon: int,
    seed: int = 0,
    run: int = 0,
    *,
    watch: str | Iterable[str] = (),
) -> "pd.DataFrame":
    """A row for each round: what the policy was shown, what it played and what it learnt.

    This is that `run` of `simulate` with the same seed and `leaps=False`, as plain Python, so a
    debugger or `print` works in the policy. It takes up to 10⁶ rounds.

    :param watch: attributes of the policy to record, as they are when it has just chosen.
        One that shares its name with another column is headed `policy.NAME`.

    >>> from bandit_lib.stochastic import Bernoulli, Greedy
    >>> trace(Bernoulli([1, 0]), Greedy(), horizon=3, watch="averages").loc[3].to_dict()
    {'averages': array([1., 0.]), 'played': 0, 'feedback': 1.0, 'reward': 2.0, 'regret': 1.0}
    """
    import pandas as pd

    horizon = checks.whole("horizon", horizon, 1, min(checked_problem(problem).rounds, MOST_ROUNDS))
    rngs = run_generators(checks.whole("seed", seed, 0, math.inf), checks.whole("run", run, 0))
    world = problem.world()
    spy = _Spy(problem, problem.started(policy), [watch] if isinstance(watch, str) else list(watch))
    spy.policy.begin(rngs[1])
    rows = []
    for t in range(1, horizon + 1):
        world.play(spy, t, 1, *rngs)
        rows.append(spy.row() | {"reward": float(world.reward), "regret": float(world.regret)})
    return pd.DataFrame(rows, index=pd.RangeIndex(1, horizon + 1, name="round"))


class _Spy:
    """Stands between a world and a policy, and notes what passes."""

    def __init__(self, problem: Problem, policy: Policy, watched: list[str]) -> None:
        self.policy, self.watched = policy, watched
        # The names come from the model, since a policy may call its arguments what it likes.
        self.arguments = list(inspect.signature(problem.policy_type.select).parameters)[1:]

    def select(self, *arguments: Any) -> Any:
        named = zip(self.arguments, arguments, strict=True)
        self.shown = {k: copy.copy(v) for k, v in named if k not in ("t", "chosen", "rng")}
        self.feedback: dict[int, Any] = {}
        self.choice = self.policy.select(*arguments)
        for name in self.watched:
            column = f"policy.{name}" if name in (*self.arguments, *COLUMNS) else name
            self.shown[column] = copy.deepcopy(operator.attrgetter(name)(self.policy))
        return self.choice

    def __getattr__(self, name: str) -> Callable[..., None]:
        """Any other call gives feedback. Its first argument is an arm, and its last a reward."""
        return functools.partial(self._tell, name)

    def _tell(self, method: str, arm: int, *arguments: Any) -> None:
        self.feedback[int(arm)] = np.copy(arguments[-1]).tolist()
        getattr(self.policy, method)(arm, *arguments)

    def row(self) -> dict[str, Any]:
        if "chosen" in self.arguments:
            return self.shown | {"played": list(self.feedback), "feedback": self.feedback}
        alone = self.feedback.get(self.choice, math.nan)
        on_graph = hasattr(self.policy, "observe")
        return self.shown | {
            "played": int(self.choice),
            "feedback": self.feedback if on_graph else alone,
        }
