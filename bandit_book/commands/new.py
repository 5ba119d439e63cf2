"""`bandit-book new`: a notebook to start from, which runs as it is."""

import argparse
from pathlib import Path

import nbformat
import oslex
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from bandit_book.commit import git
from bandit_book.notebooks.own import ENDING, is_path
from bandit_book.stopping import BookError

INTRODUCTION = """\
# A bolder index

Does less exploration beat UCB1? Change the policy, the problem and the claim to your own."""
PARAMETERS = """\
seed = 0
runs = 200
horizon = 10**4
means = [0.9, 0.8, 0.5]"""
CELLS = [
    """\
import math

import bandit_lib as bl
from bandit_lib import report


class Bolder(bl.stochastic.IndexPolicy):
    def index(self, average, pulls, log_n):
        return average + math.sqrt(log_n / pulls)""",
    """\
policies = {"UCB1": bl.stochastic.UCB1(), "Bolder": Bolder()}
comparison = bl.compare(bl.stochastic.Bernoulli(means), policies, horizon, runs, seed)
print(report.latex(comparison))""",
    """\
fig, ax = report.axes(width=3.25)  # One column of a paper, in inches.
comparison.plot(ax)
caption = f"Mean regret of {runs} runs, with 95% bands."
report.figure(fig, "regret", caption, alt="Two curves of regret rise.")""",
    """\
claims = report.Claims()
claims.at_most(
    "bolder-beats-ucb1",
    "At the horizon, Bolder's regret less UCB1's is at most 0.",
    comparison.difference("Bolder", "UCB1")[-1],
    0,
)
claims.show()""",
]


def main(options: argparse.Namespace) -> None:
    name = options.name
    path = Path(name if is_path(name) else name + ENDING)
    path.parent.mkdir(parents=True, exist_ok=True)
    author = git(path.parent, "config", "user.name")
    cells = [new_markdown_cell(INTRODUCTION), *map(new_code_cell, [PARAMETERS, *CELLS])]
    cells[1].metadata.tags = ["parameters"]
    metadata = {
        "authors": [{"name": author}] if author else [],
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    }
    content = f"{nbformat.writes(new_notebook(cells=cells, metadata=metadata))}\n".encode()
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise BookError(f"{path} is already there, and was left as it is") from None
    print(f"Wrote {path}. Run it with: bandit-book run {oslex.quote(path)}")
