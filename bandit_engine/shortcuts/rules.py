"""When a shortcut applies: only while the methods that it stands in for are as they were tested.

So an edit to a policy takes effect, whether it is made in the file, by a subclass or by a patch.
"""

import ast
import functools
import linecache
from collections.abc import Callable
from operator import attrgetter
from types import CodeType
from typing import Any, NamedTuple

from bandit_engine.compiling.bytecode import digest
from bandit_engine.compiling.dependencies import Dependencies
from bandit_engine.model import Policy
from bandit_engine.shortcuts.index_kernel import IndexKernel
from bandit_engine.shortcuts.shortcut import Setup, Shortcut


class Rule(NamedTuple):
    """One row of the table of shortcuts."""

    policy: type[Policy]
    shortcut: type[Shortcut] | type[IndexKernel]
    #: The policy's methods whose work it does, or on whose form it relies.
    stands_in_for: str
    #: Their `source_digest`, when the shortcut was last tested against them.
    tested_source: str
    when: Callable[[Setup], bool] = lambda setup: True
    #: Otherwise it is for the exact class, since a subclass may play by another rule.
    subclasses: bool = False
    #: The world's methods whose work it does.
    in_the_world: str = ""

    def applies(self, setup: Setup) -> bool:
        cls = type(setup.policy)
        fits = issubclass(cls, self.policy) if self.subclasses else cls is self.policy
        return fits and self.when(setup) and self.source_digest(setup) == self.tested_source

    def methods(self, setup: Setup) -> list[Callable]:
        """Those that it stands in for, as this policy and this world have them."""
        found = [attrgetter(name)(setup.policy) for name in self.stands_in_for.split()]
        found += [getattr(setup.world, name) for name in self.in_the_world.split()]
        return [getattr(method, "__func__", method) for method in found]

    def source_digest(self, setup: Setup) -> str:
        """Of those methods, and of the functions that they call."""
        functions = Dependencies(*self.methods(setup)).functions
        return digest([_source(function.__code__) for function in functions])[:8]


#: The engine knows no policy, so `bandit_lib` fills this in.
#: A policy gets the first `Shortcut` that applies. The kernel is chosen apart from those.
RULES: list[Rule] = []


def shortcut_for(setup: Setup, leaps: bool) -> Shortcut | None:
    for rule in RULES:
        if issubclass(rule.shortcut, Shortcut):
            same_draws = rule.shortcut.same_draws
            allowed = (leaps or same_draws) and setup.problem._takes_shortcut(same_draws)
            if allowed and rule.applies(setup):
                return rule.shortcut(setup)
    return None


def kernel_applies(setup: Setup) -> bool:
    return any(rule.shortcut is IndexKernel and rule.applies(setup) for rule in RULES)


_parse = functools.lru_cache(ast.parse)


@functools.lru_cache(maxsize=1000)
def _source(code: CodeType) -> str:
    """A function's source without its comments, docstring or layout, or "" if it has none.

    It is found by name, since its lines may have moved after the import.
    """
    linecache.checkcache(code.co_filename)
    try:
        node: Any = _parse("".join(linecache.getlines(code.co_filename)))
        for name in code.co_qualname.replace(".<locals>", "").split("."):
            node = {getattr(child, "name", ""): child for child in node.body}[name]
    except (SyntaxError, KeyError):
        return ""
    statements = node.body[1:] if ast.get_docstring(node) else node.body
    return "\n".join(map(ast.unparse, [node.args, *statements]))
