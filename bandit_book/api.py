"""A Sphinx extension that keeps the API's pages to what a user calls or overrides."""

import importlib
import inspect
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from bandit_engine import Policy, Problem, World
from bandit_lib import combinatorial

COMMON = {"knows_means", "diagnostic_names", "start", "keep_totals", "begin", "select", "update"}
LEAPING = {"leap", "update_many"}
#: A policy or a family shows only these members, so that a hook is described once, in its base.
SHOWN = {
    "Policy": COMMON - {"select", "update"},
    "stochastic.Policy": COMMON | LEAPING | {"any_rewards", "note_play", "recall_play"},
    "stochastic.IndexPolicy": {"index", "indices", "monotone"},
    "stochastic.Thompson": {"posterior"},
    "blocking.Policy": COMMON,
    "blocking.Scored": {"score_table"},
    "combinatorial.Policy": COMMON,
    "combinatorial.Family": {"allows", "heaviest", "best_shares", "relabelled", "heaviest_set"},
    "combinatorial.Matroid": {"allows"},
    "recharging.Policy": COMMON,
    "recharging.ExploreThenCommit": {"samples", "exploration", "regret_bound"},
    "side_observations.Policy": COMMON | LEAPING,
    "side_observations.GraphPolicy": {"select", "observe"},
}
#: What only the simulator asks of a problem.
PLUMBING = {"admit", "arm_divergence", "axes", "policy_type", "relabelled", "reward_range"}
PLUMBING |= {"playable", "hidden_from_learners", "rounds", "started", "takes_delays", "world"}


def setup(app: Sphinx) -> None:
    app.connect("autodoc-skip-member", _skip)
    app.add_directive("public-names", PublicNames)


def _skip(app: Sphinx, what: str, name: str, *_: Any) -> bool | None:
    """True leaves a member out. None leaves it to autodoc, which shows what has a docstring."""
    if what == "module":
        return None
    module, cls = (app.env.temp_data[f"autodoc:{key}"] for key in ("module", "class"))
    owner = getattr(importlib.import_module(module), cls)
    if issubclass(owner, World):
        return name not in (World.steps if owner is World else owner.steps - World.steps)
    if issubclass(owner, Policy | combinatorial.Family):
        return name not in SHOWN.get(f"{module}.{cls}".removeprefix("bandit_lib."), ())
    return name in (PLUMBING if issubclass(owner, Problem) else {"sections"}) or None


class PublicNames(SphinxDirective):
    """A module's `__all__`, as links: classes first, and then the rest."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        module = importlib.import_module(self.arguments[0])
        names = [name for name in module.__all__ if not inspect.ismodule(getattr(module, name))]
        links = nodes.paragraph(classes=["public-names"])
        for name in sorted(names, key=lambda name: (name[0].islower(), name.lower())):
            target = f"{module.__name__}.{name}"
            link = addnodes.pending_xref(refdomain="py", reftype="obj", reftarget=target)
            link += nodes.literal(text=name)
            links += [link, nodes.Text(" ")]
        return [addnodes.only("", links, expr="html")]
