"""What `simulate` and `compare` return."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_engine.parts.checks import Bools, Floats, Ints
from bandit_engine.results import archive
from bandit_engine.results.estimate import Estimate

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

LP_BOUND = "the LP bound"


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Running totals of every run, at each checkpoint."""

    policy: str
    #: What `regret` is measured against. If that is "", `regret` is NaN, and only reward counts.
    benchmark: str
    #: The checkpoints. The last is the horizon.
    times: Ints
    #: [run, checkpoint]: the sum of the mean rewards of the arms played.
    reward: Floats
    #: [run, checkpoint]: what the benchmark earns, less `reward`.
    regret: Floats
    #: The policy's own counters, each [run, checkpoint].
    diagnostics: dict[str, Floats]
    #: [run, checkpoint, arm]: plays so far, if `count_pulls` asked for them.
    pulls: Floats | None
    #: The `seed` and `leaps` that `simulate` was given.
    seed: int | None = None
    leaps: bool | None = None
    #: The policy's attributes before `start`. What is not data is described in text.
    parameters: dict[str, Any] = field(default_factory=dict)
    #: The name of the problem's class, or of the function that drew the instances.
    problem: str = ""
    #: The problem's data in full, or the data that the function reads.
    problem_parameters: dict[str, Any] = field(default_factory=dict)
    #: The version of the library that made it.
    version: str = ""

    @property
    def loss(self) -> Floats:
        """What policies are compared by: the regret or, with no benchmark, minus the reward."""
        return self.regret if self.benchmark else -self.reward

    def save(self, path: archive.PathLike) -> None:
        """Write a .npz file, whole or not at all, for `load` to read."""
        archive.write(path, "result", vars(self))

    @np.errstate(divide="ignore", invalid="ignore")
    def log_slope(self, since: float) -> Estimate:
        """The regret added per unit of ln t, from the first checkpoint at or after `since`."""
        first = np.searchsorted(self.times[:-1], since)
        added = self.regret[:, -1] - self.regret[:, first]
        return Estimate.of(added) / np.log(self.times[-1] / self.times[first])

    def schedule(self, run: int = 0) -> Bools:
        """[round − 1, arm]: what one run played."""
        if self.pulls is None or len(self.times) < self.times[-1]:
            raise ValueError("a schedule needs count_pulls=True and times=range(1, horizon + 1)")
        return np.diff(self.pulls[run], axis=0, prepend=0) > 0

    def table(self, confidence: float = 0.95) -> "pd.DataFrame":
        """Mean reward and regret with their confidence intervals, a row for each checkpoint.

        The last two columns are the regrets of the median run and of the worst.
        """
        import pandas as pd

        columns = Estimate.of(self.reward).columns("reward", confidence)
        columns |= Estimate.of(self.regret).columns("regret", confidence)
        columns |= median_and_worst(self.regret)
        return pd.DataFrame(columns, index=pd.Index(self.times, name="round"))

    def plot(self, ax: "Axes | None" = None, confidence: float = 0.95, **line: Any) -> "Axes":
        """Mean regret against time, in a confidence band. With no benchmark, reward per round.

        `line` goes to matplotlib's `plot`.
        """
        from bandit_engine.results import style

        ax = ax or style.subplots()[1]
        curve = Estimate.of(self.regret if self.benchmark else self.reward / self.times)
        band(ax, self.times, curve, confidence, **{"label": self.policy} | line)
        height = f"regret against {self.benchmark}" if self.benchmark else "reward per round so far"
        ax.set(xscale="log", xlabel="round", ylabel=height)
        ax.legend()
        return ax

    def __repr__(self) -> str:
        median, worst = median_and_worst(self.regret[:, -1]).values()
        runs = f"{self.policy}, {len(self.regret):,} runs of {self.times[-1]:,} rounds"
        if not self.benchmark:
            return f"<{runs}: reward {Estimate.of(self.reward[:, -1]):,.2f}>"
        return (
            f"<{runs}: regret {Estimate.of(self.regret[:, -1]):,.2f} against {self.benchmark}; "
            f"median run {median:,.2f}, worst {worst:,.2f}>"
        )


def median_and_worst(regret: Floats) -> dict[str, Any]:
    """Columns that show when a mean rests on a few bad runs, and its interval is too narrow."""
    return {"regret_median": np.median(regret, axis=0), "regret_worst": regret.max(axis=0)}


def share_of_lp(result: Result, checkpoint: int, confidence: float = 0.95) -> dict[str, Any]:
    """For a model with an LP: columns for the mean of each run's reward over its own bound."""
    if result.benchmark != LP_BOUND:
        return {}
    reward, regret = result.reward[:, checkpoint], result.regret[:, checkpoint]
    bound = reward + regret
    share = Estimate.of(np.divide(reward, bound, out=np.ones_like(bound), where=bound > 0))
    return {"lp_share": share.mean, "lp_share_margin": share.margin(confidence)}


def band(ax: "Axes", x: Any, estimate: Estimate, confidence: float = 0.95, **line: Any) -> None:
    """Draw a curve of means inside its pointwise confidence band."""
    (curve,) = ax.plot(x, estimate.mean, **line)
    if np.isfinite(estimate.error).all():
        # Kept with the curve, for whoever exports the plotted numbers.
        low, high = vars(curve)["interval"] = estimate.interval(confidence)
        ax.fill_between(x, low, high, color=curve.get_color(), alpha=0.2, lw=0)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` returns."""

    #: Each policy's result, by name.
    results: dict[str, Result]

    def save(self, path: archive.PathLike) -> None:
        """Write one .npz file, whole or not at all, for `load` to read."""
        archive.check_names("policies", self.results)
        archive.write(path, "comparison", {name: vars(x) for name, x in self.results.items()})

    def difference(self, name: str, baseline: str | None = None) -> Estimate:
        """A policy's regret less the baseline's at each checkpoint, paired run by run.

        It is what the baseline earns more, so it needs no benchmark.
        """
        return Estimate.of(self._named(name).loss - self._named(baseline).loss)

    def table(self, baseline: str | None = None, confidence: float = 0.95) -> "pd.DataFrame":
        """Each policy's final regret, and its difference from the baseline's, with intervals.

        Then come the regrets of the median run and of the worst, and any LP's share that was
        earned. With no benchmark, reward takes the place of regret.
        """
        import pandas as pd

        rows = []
        for name, result in self.results.items():
            kind = "regret" if result.benchmark else "reward"
            row = Estimate.of(getattr(result, kind)[:, -1]).columns(kind, confidence)
            row |= self.difference(name, baseline)[-1].columns("difference", confidence)
            row |= median_and_worst(result.regret[:, -1]) if result.benchmark else {}
            rows.append(row | share_of_lp(result, -1, confidence))
        return pd.DataFrame(rows, pd.Index(list(self.results), name="policy", tupleize_cols=False))

    def plot(self, ax: "Axes | None" = None, confidence: float = 0.95) -> "Axes":
        """Every policy's mean regret against time, in its confidence band."""
        from matplotlib import rcParams

        from bandit_engine.results import style

        ax = ax or style.subplots()[1]
        if not style.of(ax) and len(self.results) > len(rcParams["axes.prop_cycle"]):
            ax.set_prop_cycle(style.CYCLE)  # The user's own colours would repeat.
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


#: For each kind of saved file, what makes the object from its content.
FROM_CONTENT: dict[str, Any] = {
    "result": lambda content: Result(**content),
    "comparison": lambda content: Comparison({name: Result(**x) for name, x in content.items()}),
}
