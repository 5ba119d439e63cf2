"""The table of every shortcut that `simulate` takes. docs/architecture.md gives each one's idea.

A shortcut calls the policy's own formulas where it can, and stands in for the methods that its
rule names. It applies only while their source is as it was tested. After an edit, the policy runs
as it is written, and tests/run/test_shortcuts.py names the rule that no longer applies.
"""

from bandit_engine.shortcuts.beta_tails import WEAKEST_PRIOR, LeaderDrawsFirst
from bandit_engine.shortcuts.ceilings import Ceilings, LineCeiling, TangentCeilings
from bandit_engine.shortcuts.index_kernel import IndexKernel, suits_the_kernel
from bandit_engine.shortcuts.leaps import EvidenceLeaps, IndexLeaps
from bandit_engine.shortcuts.monotone import is_monotone
from bandit_engine.shortcuts.rules import RULES, Rule
from bandit_lib import side_observations as side
from bandit_lib.stochastic import KLUCB, UCB1, IndexPolicy, Thompson
from bandit_lib.stochastic.problem import Stationary

COUNTING = "update update_many count count_from_zero"
LARGEST_INDEX = f"begin select leap indices index_of {COUNTING}"
ESTIMATING = "select update update_many"

RULES += [
    Rule(
        UCB1,
        LineCeiling,
        f"start index {LARGEST_INDEX}",
        "594469d6",
        when=lambda setup: setup.bounded,
    ),
    Rule(
        KLUCB,
        TangentCeilings,
        f"start index likelihood.kl likelihood.kl_index likelihood.precision {LARGEST_INDEX}",
        "55fad542",
        when=lambda setup: setup.bounded,
    ),
    # These call `index` itself, so they serve a reader's index and an edited one. KL-UCB has a
    # rule apart, since its `index_of` differs.
    Rule(KLUCB, Ceilings, LARGEST_INDEX, "df84502a", when=is_monotone, subclasses=True),
    Rule(IndexPolicy, Ceilings, LARGEST_INDEX, "3a316700", when=is_monotone, subclasses=True),
    Rule(
        IndexPolicy,
        IndexKernel,
        LARGEST_INDEX,
        "303cede9",
        when=lambda setup: isinstance(setup.problem, Stationary) and suits_the_kernel(setup),
        subclasses=True,
        in_the_world="begin play ask checked pay feedback tell benchmark score record",
    ),
    Rule(
        Thompson,
        LeaderDrawsFirst,
        f"start begin select posterior likelihood.posterior_draw {COUNTING}",
        "e34861f2",
        when=lambda setup: setup.bounded and min(setup.policy.prior) >= WEAKEST_PRIOR,
    ),
    Rule(side.UCB, IndexLeaps, f"index {ESTIMATING}", "940aa37b"),
    Rule(side.LPExploration, EvidenceLeaps, f"evidence {ESTIMATING}", "fabe46af"),
]
