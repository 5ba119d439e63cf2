"""`compare`: several policies on one problem, with the same luck."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bandit_lib.estimate import Estimate
from bandit_lib.model import Policy, Problem, checked_problem
from bandit_lib.result import Result
from bandit_lib.simulation import simulate

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


def compare(
    problem: Problem,
    policies: Iterable[Policy] | Mapping[str, Policy],
    horizon: int,
    runs: int = 100,
    seed: int = 0,
    n_jobs: int | None = None,
    *,
    compiled: bool = True,
    **options: Any,
) -> "Comparison":
    """Simulate each policy with one seed, so that run r of each meets the same contexts.

    :param policies: a list, or a dictionary that names them. The first is the baseline.
    :param compiled: False runs your own policies as plain Python. The library's stay compiled.
    :param options: as for `simulate`.

    >>> from bandit_lib.stochastic import UCB1, Bernoulli, Thompson
    >>> contest = compare(Bernoulli([0.9, 0.6]), {"ucb": UCB1(), "ts": Thompson()}, horizon=1000)
    >>> bool(contest.difference("ts")[-1].interval()[1] < 0)
    True
    """
    if not isinstance(policies, Iterable):
        raise TypeError(f"policies must be a list or a dictionary of policies, got {policies!r}")
    named = list(
        policies.items() if isinstance(policies, Mapping) else ((repr(p), p) for p in policies)
    )
    if not named:
        raise ValueError("policies must not be empty")
    for _, policy in named:  # Before any of them takes time.
        checked_problem(problem).admit(policy)
    if len(dict(named)) < len(named):
        raise ValueError("policies has two that print alike. Name them in a dictionary.")
    results = {}
    for name, policy in named:
        fast = compiled or type(policy).__module__.startswith("bandit_lib.")
        results[name] = simulate(
            problem, policy, horizon, runs, seed, n_jobs, compiled=fast, **options
        )
    return Comparison(results)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` returns."""

    #: Each policy's result, by name.
    results: dict[str, Result]

    def difference(self, name: str, baseline: str | None = None) -> Estimate:
        """A policy's regret less the baseline's at each checkpoint, paired run by run."""
        return Estimate.of(self._named(name).regret - self._named(baseline).regret)

    def table(self, baseline: str | None = None, confidence: float = 0.95) -> "pd.DataFrame":
        """Each policy's final regret, and its difference from the baseline's, with intervals."""
        import pandas as pd

        regrets = [Estimate.of(result.regret[:, -1]) for result in self.results.values()]
        differences = [self.difference(name, baseline)[-1] for name in self.results]
        columns = Estimate.stack(regrets).columns("regret", confidence)
        columns |= Estimate.stack(differences).columns("difference", confidence)
        return pd.DataFrame(columns, index=pd.Index(list(self.results), name="policy"))

    def plot(self, ax: "Axes | None" = None, confidence: float = 0.95) -> "Axes":
        """Every policy's mean regret against time, in its confidence band."""
        import matplotlib.pyplot as plt

        ax = ax or plt.subplots()[1]
        for name, result in self.results.items():
            # Matplotlib takes $ for maths, and hides a label that starts with an underscore.
            label = str(name).replace("$", r"\$")
            result.plot(ax, confidence, label=f" {label}" if label.startswith("_") else label)
        return ax

    def _named(self, name: str | None) -> Result:
        if name is None:
            return next(iter(self.results.values()))
        if name not in self.results:
            raise ValueError(f"there is no policy {name!r}. The names are {list(self.results)}")
        return self.results[name]

    def __repr__(self) -> str:
        return self.table().to_string(float_format="{:,.2f}".format)
