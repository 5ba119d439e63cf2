"""Blocking as an operator meets it: identical units in pools, and jobs of different lengths."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bandit_engine import Floats, Ints
from bandit_lib._solve.lp import in_units_of


class Rule(NamedTuple):
    """A request goes to the first resource in its order with more units free than its reserve."""

    #: [request, rank]: every resource.
    order: Ints
    #: [resource, request]. `NEVER` keeps a resource from a request.
    reserves: Ints


NEVER = 10**6


@dataclass(frozen=True, eq=False)
class Fleet:
    #: [resource]
    units: Ints
    #: [request]. What is left to 1 is "nobody came".
    frequencies: Floats
    #: [resource, request]
    rewards: Floats
    #: [resource, request]
    delays: Ints

    @property
    def has_problem(self) -> bool:
        """Whether this is the book's model, in which an arm's delay is the same for every job."""
        return bool(self.units.all() and np.all(self.delays == self.delays[:, :1]))

    def priced(self, prices: Floats) -> Rule:
        """The rule of `Priced`, where prices[resource] is for each round that a job blocks.

        Ties are not broken at random, so that staff can follow it:
        a tie goes to the shorter job, and then to the earlier resource.
        """
        net = net_rewards(self.rewards, prices[:, None] * (self.delays - 1))
        return Rule(np.lexsort([self.delays.T, -net.T]), np.where(net > 0, 0, NEVER))

    def greedy(self) -> Rule:
        return self.priced(np.zeros(self.units.size))

    def lists(self, rule: Rule) -> Ints:
        """[request, rank]: the rule's order, less the resources that it never uses; then −1."""
        used = np.take_along_axis((rule.reserves < self.units[:, None]).T, rule.order, axis=1)
        packed = np.argsort(~used, axis=1, kind="stable")
        return np.take_along_axis(np.where(used, rule.order, -1), packed, axis=1)

    def key(self, rule: Rule) -> bytes:
        """The same for rules that act the same."""
        lists = self.lists(rule)
        reserves = np.take_along_axis(rule.reserves.T, lists, axis=1) * (lists >= 0)
        return hashlib.sha1(np.array([lists, reserves]).tobytes()).digest()


def net_rewards(means: Floats, prices: Floats) -> Floats:
    """The means less the prices, with rounding error kept from breaking a tie."""
    money, sizes = means.max() or 1, np.maximum(means, prices)
    return in_units_of(means - prices, money, sizes, digits=10) * money
