"""`trace`: one run, decision by decision."""

import copy
import math
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_engine.model import Policy, Problem, checked_problem
from bandit_engine.parts import checks
from bandit_engine.running.randomness import run_generators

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

    This is that `run` of `simulate` with the same seed and `leaps=False`. It plays the bare policy
    as plain Python, so a debugger or `print` works in it. It takes up to 10⁶ rounds. Where rewards
    can be late, or a world has its own `feedback`, that column lists the round's (arm, reward).

    :param watch: attributes of the policy to record, as they are when it has just chosen.
        One that shares its name with another column is headed `policy.NAME`.

    >>> from bandit_lib.stochastic import Bernoulli, Greedy
    >>> trace(Bernoulli([1, 0]), Greedy(), horizon=3, watch="averages").loc[3].to_dict()
    {'averages': array([1., 0.]), 'played': 0, 'feedback': 1.0, 'reward': 2.0, 'regret': 1.0}
    """
    import pandas as pd

    horizon = checks.whole("horizon", horizon, 1, min(checked_problem(problem).rounds, MOST_ROUNDS))
    rngs = run_generators(checks.whole("seed", seed, 0, math.inf), checks.whole("run", run, 0))
    world, started = problem.world(), problem.started(policy)
    watched, ask, tell = [watch] if isinstance(watch, str) else list(watch), world.ask, world.tell
    rows: list[dict[str, Any]] = []

    def watch_policy() -> None:
        row = rows[-1]
        for name in watched:
            column = f"policy.{name}" if name in (*row, *COLUMNS) else name
            row[column] = copy.deepcopy(operator.attrgetter(name)(started))

    def ask_and_note(*arguments: Any) -> Any:
        answer = ask(*arguments)
        rows[-1] |= copy.deepcopy(world.shown())
        watch_policy()
        rows[-1] |= {"played": world.choice(answer), "feedback": []}
        return answer

    def tell_and_note(policy: Policy, arm: int, reward: Any) -> None:
        rows[-1].setdefault("feedback", []).append((int(arm), np.copy(reward).tolist()))
        tell(policy, arm, reward)

    vars(world).update(ask=ask_and_note, tell=tell_and_note)
    world.begin(rngs[0])
    started.begin(rngs[1])
    for t in range(1, horizon + 1):
        rows.append(row := dict[str, Any]())
        world.play(started, t, 1, *rngs)
        if "played" not in row:  # A wholly new world need not use `ask`.
            watch_policy()
        elif not type(world).late:
            told = dict(row["feedback"])
            row["feedback"] = told.get(row["played"], math.nan) if world.tells_once else told
        row |= {"reward": float(world._reward), "regret": float(world._regret)}
    return pd.DataFrame(rows, index=pd.RangeIndex(1, horizon + 1, name="round"))
