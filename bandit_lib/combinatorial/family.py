"""Feasible families: which sets of arms may be played in one round."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bandit_engine import Bools, Floats, Ints, State, argmax, checks
from bandit_lib._parts.labels import Axis, Labels, align
from bandit_lib._solve.lp import maximise, products

#: Up to this many arms, every set is tried. Beyond, a fault can escape the spot checks.
ARMS_CHECKED_IN_FULL = 12
SPOT_CHECKS, ARMS_IN_A_SPOT_CHECK = 30, 7


class Family(State, ABC):
    """Sets of arms, closed under subsets. A set is given as one bool for each arm."""

    #: Each arm's label, if the family or its problem was made from labelled input.
    arm_labels: Labels = None

    def __init__(self, arms: int) -> None:
        self.arms = checks.whole("arms", arms, 1)

    @abstractmethod
    def allows(self, chosen: Bools) -> bool:
        """Whether the set is feasible."""

    @abstractmethod
    def heaviest(self, weights: Floats, chosen: Bools, rng: Generator) -> None:
        """Mark a heaviest feasible set in `chosen`, which starts empty.

        Only arms of positive weight are taken. Ties are broken at random.
        """

    @abstractmethod
    def best_shares(self, means: Floats, caps: Floats) -> Floats:
        """The z in the family's convex hull that maximises means · z, subject to z ≤ caps."""

    @abstractmethod
    def relabelled(self, order: Ints) -> "Family":
        """The same family, with arm order[i] renamed i."""

    def check(self) -> None:
        """Refuse a family that is not closed under subsets. `Problem` calls this on a reader's."""
        check_axioms(self, matroid=False)

    def heaviest_set(self, weights: ArrayLike, rng: Generator) -> Bools:
        """`heaviest`, for use outside the round loop."""
        chosen = np.zeros(self.arms, dtype=bool)
        self.heaviest(self.by_arm("weights", weights), chosen, rng)
        return chosen

    def by_arm(self, name: str, values: ArrayLike) -> Floats:
        """A number for each arm, in their order."""
        # The exact rates call this for every set, so their own arrays skip the checks.
        if not (type(values) is np.ndarray and values.dtype.kind in "bf"):
            arms = Axis.of("arms", self.arm_labels, self.arms, "the family")
            values = checks.reals(name, align(name, values, arms))
        if values.shape != (self.arms,):
            raise ValueError(f"{name} must have shape [{self.arms}], got {list(values.shape)}")
        return np.asarray(values, dtype=float)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self.arms:,} arms>"


class Listed(Family):
    """An explicit list of sets. A round costs sets × arms.

    :param sets: the feasible sets, as lists of arms. The empty set is understood.
    :param with_subsets: add every subset of them, so that only the largest need be listed.

    >>> Listed(3, [[0, 1], [2]], with_subsets=True).allows(np.array([True, False, False]))
    True
    """

    def __init__(
        self, arms: int, sets: Iterable[Iterable[int]], with_subsets: bool = False
    ) -> None:
        super().__init__(arms)
        try:
            listed: set[frozenset[int]] = {
                frozenset(checks.whole("sets: an arm", arm, 0, self.arms - 1) for arm in members)
                for members in sets
            } | {frozenset()}
        except TypeError:
            raise ValueError("sets must be a list of lists of arms") from None
        smaller = {members - {arm}: members for members in listed for arm in members}
        if not with_subsets and (missing := smaller.keys() - listed):
            subset = min(missing, key=sorted)
            raise ValueError(
                f"sets must be closed under subsets, but {sorted(smaller[subset])} is listed and "
                f"{sorted(subset)} is not. Pass with_subsets=True to add them all."
            )
        largest = sorted(map(sorted, listed - smaller.keys()))
        self.members = np.zeros((len(largest), self.arms), dtype=bool)
        for row, members in zip(self.members, largest, strict=True):
            row[members] = True
        self.totals = np.zeros(len(largest))

    def allows(self, chosen: Bools) -> bool:
        for row in range(self.totals.size):
            outside = 0
            for arm in range(self.arms):
                outside += chosen[arm] > self.members[row, arm]
            if outside == 0:
                return True
        return False

    def heaviest(self, weights: Floats, chosen: Bools, rng: Generator) -> None:
        for row in range(self.totals.size):
            self.totals[row] = 0.0
            for arm in range(self.arms):
                self.totals[row] += max(weights[arm], 0.0) * self.members[row, arm]
        best = argmax(self.totals, rng)
        for arm in range(self.arms):
            chosen[arm] = self.members[best, arm] and weights[arm] > 0

    def best_shares(self, means: Floats, caps: Floats) -> Floats:
        return best_mixture(self.members, means, caps)[0]

    def relabelled(self, order: Ints) -> "Listed":
        return Listed(self.arms, map(np.flatnonzero, self.members[:, order]), with_subsets=True)


def best_mixture(sets: Bools, means: Floats, caps: Floats) -> tuple[Floats, Floats]:
    """The LP over mixtures of sets[set, arm]: its z, and what more of each arm would be worth."""
    # The solver's tolerances are absolute, so tiny means must not reach it.
    gains, arms, count = means / (means.max() or 1), len(means), len(sets)
    # The variables are z, and then each set's share of the rounds.
    covered = products(np.hstack([np.eye(arms), -1.0 * sets.T]), at_most=np.zeros(arms))
    mixture = products(np.repeat([[0.0, 1.0]], [arms, count], axis=1), at_most=np.ones(1))
    upper = np.append(caps, np.full(count, np.inf))
    x, (worth, _) = maximise(np.pad(gains, (0, count)), [covered, mixture], upper)
    # An arm that is in no set yet is worth its mean, though the solver may have left it out.
    return x[:arms].clip(0, caps), np.maximum(worth, gains * ~sets.any(axis=0))


def checked_edges(edges: ArrayLike) -> tuple[Ints, Labels]:
    """[arm, end]: each arm as a pair of node numbers; and the arms' labels."""
    arms = Axis("arms")
    edges = align("edges", edges, arms, Axis("ends"))
    return checks.whole_array("edges", edges, ("arms", 2), low=0), arms.labels


def renumbered(nodes: Ints) -> Ints:
    """The nodes as 0, 1, 2 and so on, so that a large number costs no memory."""
    return np.unique(nodes, return_inverse=True)[1].reshape(nodes.shape)


def check_axioms(family: Family, matroid: bool) -> None:
    """Test closure under subsets and, for a matroid, augmentation. An error names the sets."""
    if family.arms <= ARMS_CHECKED_IN_FULL:
        _check_around(family, np.zeros(family.arms, dtype=bool), np.arange(family.arms), matroid)
        return
    rng = np.random.default_rng(0)  # Fixed, so that a family always gets the same answer.
    for _ in range(SPOT_CHECKS):
        base = family.heaviest_set(rng.random(family.arms) - rng.random(), rng)
        _check_around(family, base, rng.permutation(family.arms)[:ARMS_IN_A_SPOT_CHECK], matroid)


def _check_around(family: Family, base: Bools, varied: Ints, matroid: bool) -> None:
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
