"""Checks that a user's test describes a family closed under subsets, or a matroid."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from bandit_lib.checks import Bools, Ints

if TYPE_CHECKING:
    from bandit_lib.combinatorial.family import Family

#: Up to this many arms, every set is tried. Beyond, a fault can escape the spot checks.
ARMS_CHECKED_IN_FULL = 12
SPOT_CHECKS, ARMS_IN_A_SPOT_CHECK = 30, 7


def check_axioms(family: "Family", matroid: bool) -> None:
    """Raise an error that names the sets at fault, if any are found."""
    nothing = np.zeros(family.arms, dtype=bool)
    if not family.allows(nothing):
        raise ValueError("family must be closed under subsets, but it refuses the empty set")
    if family.arms <= ARMS_CHECKED_IN_FULL:
        _check_around(family, nothing, np.arange(family.arms), matroid)
        return
    rng = np.random.default_rng(0)  # Fixed, so that a family always gets the same answer.
    for _ in range(SPOT_CHECKS):
        base = family.heaviest_set(rng.random(family.arms) - rng.random(), rng)
        _check_around(family, base, rng.permutation(family.arms)[:ARMS_IN_A_SPOT_CHECK], matroid)


def _check_around(family: "Family", base: Bools, varied: Ints, matroid: bool) -> None:
    """Try every set that differs from `base` only in the arms `varied`."""
    masks, bits = np.arange(2 ** len(varied)), 2 ** np.arange(len(varied))
    sets = np.tile(base, (len(masks), 1))
    sets[:, varied] = masks[:, None] & bits > 0
    allowed = np.array([bool(family.allows(chosen.copy())) for chosen in sets])

    def name(mask: int) -> list[int]:
        return np.flatnonzero(sets[mask]).tolist()

    # The rank of a set is the size of its largest feasible subset.
    rank = np.where(allowed, sets[:, varied].sum(axis=1), 0)
    for bit in bits:
        for mask in masks[allowed & ~allowed[masks & ~bit]]:
            raise ValueError(
                f"family must be closed under subsets, but it allows {name(mask)} and refuses "
                f"{name(mask & ~bit)}"
            )
        rank = np.maximum(rank, rank[masks & ~bit])
    if not matroid:
        return
    for one, other in itertools.combinations(bits, 2):
        stuck = allowed & ~allowed[masks | one] & ~allowed[masks | other]
        for mask in masks[stuck & (rank[masks | one | other] > rank)]:
            raise ValueError(
                f"family is not a matroid: {name(mask)} cannot grow within "
                f"{name(mask | one | other)}, which holds a larger feasible set. Use Listed."
            )
