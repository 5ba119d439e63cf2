"""The printed code is the code that runs: a shortcut never hides an edit to a policy."""

import inspect
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import bandit_lib as bl
from bandit_engine.compiling.dependencies import Dependencies
from bandit_engine.shortcuts.index_kernel import IndexKernel
from bandit_engine.shortcuts.rules import RULES
from bandit_lib import side_observations as side
from bandit_lib import stochastic as st
from tests.cases import CONTRACT, NORMAL, PATH, THREE_ARMS, set_up, with_shortcut
from tests.helpers import ROOT, copy_library, python

#: For each rule, in order, a case to which it applies.
CASES = [
    (THREE_ARMS, st.UCB1()),
    (THREE_ARMS, st.KLUCB()),
    (NORMAL, st.KLUCB()),
    (THREE_ARMS, st.MOSS(200)),
    (THREE_ARMS, st.UCB1()),
    (THREE_ARMS, st.Thompson()),
    (PATH, side.UCB()),
    (PATH, side.LPExploration()),
]
each_rule = pytest.mark.parametrize(
    ("rule", "case"),
    list(zip(RULES, CASES, strict=True)),
    ids=[f"{rule.shortcut.__name__} for {rule.policy.__name__}" for rule in RULES],
)


@each_rule
def test_the_source_is_as_the_shortcut_was_tested(rule, case):
    setup = set_up(*case, horizon=200)
    assert rule.source_digest(setup) == rule.tested_source, (
        f"{rule.shortcut.__name__} no longer applies to {rule.policy.__name__}, since one of "
        f"{rule.stands_in_for} {rule.in_the_world} has changed, or a function that they call. "
        f"If it still holds, give its rule in _shortcuts.py {rule.source_digest(setup)!r}."
    )
    assert rule.applies(setup)


def library_code_called(chooser, world):
    called, rng = set(), np.random.default_rng(0)
    sys.setprofile(lambda frame, *_: called.add(frame.f_code))
    try:
        for t in range(1, 100):
            world.play(chooser, t, 1, rng, rng)
    finally:
        sys.setprofile(None)
    return {code for code in called if "bandit_lib" in Path(code.co_filename).parts}


@each_rule
def test_a_shortcut_calls_or_names_all_that_the_policy_calls(rule, case):
    plain, fast = set_up(*case), set_up(*case)
    skipped = library_code_called(plain.policy, plain.world)
    if rule.shortcut is IndexKernel:  # It only runs compiled.
        skipped -= {plain.policy.index.__code__, plain.world.draw.__code__}
    else:
        skipped -= library_code_called(rule.shortcut(fast), fast.world)
    named = Dependencies(*rule.methods(plain)).functions
    assert skipped - {function.__code__ for function in named} == set()


#: What a policy of each model does if `select` stops at its first line.
CONSTANT = {"blocking": "-1", "combinatorial": "None"}
PLAY = """
import bandit_lib as bl
from tests.cases import CONTRACT
regrets = [bl.simulate(*CONTRACT[i], 60, 3, compiled=False).regret.sum() for i in {cases}]
if 1 in {cases}:
    regrets.append(bl.simulate(*CONTRACT[1], 60, 64).regret.sum())  # UCB1, in the kernel.
"""


def changes(edits, classes, folder):
    """Whether each of those classes' results changes, once each method starts with a new line."""
    copy_library(folder)
    (folder / "tests").mkdir()
    for name in ("__init__.py", "cases.py"):
        shutil.copy(ROOT / "tests" / name, folder / "tests")
    for method, line in sorted(edits.items(), key=lambda edit: -edit[0].__code__.co_firstlineno):
        path = folder / Path(inspect.getfile(method)).relative_to(ROOT)
        lines = path.read_text("utf-8").splitlines()
        lines.insert(method.__code__.co_firstlineno, f"        {line}")
        path.write_text("\n".join(lines), "utf-8")
    code = PLAY.format(cases=[i for i, (_, x) in enumerate(CONTRACT) if type(x) in classes])
    exec(code, unedited := {})
    return np.array(python(f"{code}print(*regrets)", folder).split(), float) != unedited["regrets"]


def test_an_edit_to_any_policys_select_changes_what_simulate_gives(tmp_path):
    classes = {type(policy) for _, policy in CONTRACT}
    edits = {x.select: f"return {CONSTANT.get(x.__module__.split('.')[1], 0)}" for x in classes}
    assert changes(edits, classes, tmp_path).tolist() == [True] * (len(CONTRACT) + 1)


def test_so_does_an_edit_to_its_formula(tmp_path):
    classes = st.UCB1, st.KLUCB, st.MOSS, st.IMED, side.UCB
    edits = {cls.index: "return 0.5" for cls in classes}
    edits[st.exp3.ExponentialWeights.charge] = "return None"
    edits[st.likelihoods.BernoulliLikelihood.posterior_draw] = "return 0.5"
    edits[st.likelihoods.GaussianLikelihood.posterior_draw] = "return 0.5"
    assert changes(edits, (*classes, st.Exp3, st.Thompson), tmp_path).all()


def test_a_comment_costs_no_shortcut(tmp_path):
    """Thompson's shortcut draws other numbers than the bare policy, so its loss would show."""
    assert not changes({st.Thompson.select: "# Why?"}, [st.Thompson], tmp_path).any()


def test_nor_does_one_that_is_added_after_the_import(tmp_path):
    copy_library(tmp_path)
    code = """
import pathlib, bandit_lib as bl
path = pathlib.Path(bl.stochastic.thompson.__file__)
path.write_bytes(b"# Why?\\n" * 3 + path.read_bytes())
problem, policy = bl.stochastic.Bernoulli([0.6, 0.5]), bl.stochastic.Thompson()
print(bl.simulate(problem, policy, 200, 3, compiled=False).regret.sum())
"""
    expected = bl.simulate(st.Bernoulli([0.6, 0.5]), st.Thompson(), 200, 3, compiled=False)
    assert float(python(code, tmp_path)) == expected.regret.sum()


def test_an_edited_index_keeps_its_leaps_only_if_it_is_still_monotone(monkeypatch):
    for sign, shortcut in (1, "Ceilings"), (-1, "UCB1"):
        source = f"lambda self, average, pulls, log_n: average + {sign} * log_n / pulls"
        monkeypatch.setattr(st.UCB1, "index", eval(source))
        assert type(with_shortcut(THREE_ARMS, st.UCB1())).__name__ == shortcut
