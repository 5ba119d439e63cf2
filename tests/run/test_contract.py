"""One contract for every policy. The (problem, policy) cases are CONTRACT, in cases.py."""

import inspect

import numpy as np
import pytest

import bandit_lib as bl
from bandit_engine.model import Policy
from bandit_lib.stochastic import Bernoulli, Greedy
from tests.cases import CONTRACT


@pytest.mark.parametrize("case", CONTRACT, ids=lambda case: f"{type(case[1]).__module__}.{case[1]}")
def test_the_contract(case):
    bl.check_policy(*case)


def exported_policies(module):
    for name in getattr(module, "__all__", vars(module)):
        value = getattr(module, name)
        if inspect.ismodule(value) and value.__name__.startswith(f"{module.__name__}."):
            yield from exported_policies(value)
        elif inspect.isclass(value) and issubclass(value, Policy) and "Policy" not in name:
            yield value


def test_every_policy_has_a_case():
    policies = set(exported_policies(bl))
    assert bl.blocking.one_arm.Accept in policies
    bases = {bl.blocking.Scored}
    assert policies - bases <= {type(case[1]) for case in CONTRACT}


class FirstOfTies(Greedy):
    def select(self, t, rng):
        return np.argmax(np.minimum(self.averages, 1))


class GlobalDice(Greedy):
    def select(self, t, rng):
        return np.random.randint(2)  # noqa: NPY002


class DividesByZero(Greedy):
    def select(self, t, rng):
        return int(self.totals[0] / self.pulls[0] > 0.5)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (FirstOfTies(), "how the arms are numbered"),
        (GlobalDice(), "global randomness"),
        (DividesByZero(), "invalid value"),
    ],
)
def test_the_contract_can_be_broken(policy, message):
    with pytest.raises((AssertionError, FloatingPointError, ValueError), match=message):
        bl.check_policy(Bernoulli([1, 0]), policy)
