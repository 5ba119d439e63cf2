"""What a function's bytecode mentions."""

import dis
import functools
import hashlib
import inspect
import itertools
from types import CodeType
from typing import NamedTuple


class Names(NamedTuple):
    """The names in a function, and in the functions inside it."""

    #: Each global or enclosing variable, with the names that follow it: ("np", "random", "beta").
    paths: tuple[tuple[str, ...], ...]
    #: The names after a dot, less those after `rng` or `np`.
    attributes: tuple[str, ...]
    #: The local variables that it reads, and those to which it assigns with a plain =.
    read: frozenset[str]
    assigned: frozenset[str]
    sets_attributes: bool
    #: Of the code itself. Comments and line numbers do not count.
    digest: str


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@functools.lru_cache(maxsize=10_000)
def names(code: CodeType) -> Names:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    pairs = list(itertools.pairwise(steps))
    paths = {
        (step.argval, *(after.argval for after in itertools.takewhile(_is_dot, steps[place + 1 :])))
        for place, step in enumerate(steps)
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF")
    }
    attributes = {
        step.argval
        for before, step in pairs
        if _is_dot(step) and _operands(before)[-1] not in ("rng", "np")
    }
    loads = [step for step in steps if "LOAD_FAST" in step.opname or step.opname == "LOAD_DEREF"]
    read = {name for step in loads for name in _operands(step)}
    assigned = {
        name
        for before, step in pairs
        if step.opname.startswith("STORE_FAST") and not _is_in_place(before)
        for name in _operands(step)[: step.opname.count("STORE")]
    }
    sets_attributes = any(step.opname == "STORE_ATTR" for step in steps)
    contents: list[object] = [code.co_code, code.co_exceptiontable, code.co_argcount]
    contents += [code.co_names, code.co_varnames, code.co_freevars]
    for constant in code.co_consts:
        if inspect.iscode(constant):
            inner = names(constant)
            paths.update(inner.paths)
            attributes.update(inner.attributes)
            read |= inner.read
            sets_attributes |= inner.sets_attributes
            constant = inner.digest
        # The order of a set differs from one process to the next.
        contents.append(sorted(map(repr, constant)) if type(constant) is frozenset else constant)
    # Newer Pythons read `__class__` for `super()`. A list that is only added to is a log.
    ignored = {*code.co_cellvars, "__class__"}
    return Names(
        tuple(sorted(path for path in paths if path[0] not in ignored and path[1:] != ("append",))),
        tuple(sorted(attributes)),
        frozenset(read),
        frozenset(assigned),
        sets_attributes,
        digest(contents),
    )


def _is_dot(step: dis.Instruction) -> bool:
    return step.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")


def _is_in_place(step: dis.Instruction) -> bool:
    return step.opname == "BINARY_OP" and "=" in step.argrepr


def _operands(step: dis.Instruction) -> tuple:
    """Newer Pythons join two steps into one, which then has two."""
    return step.argval if isinstance(step.argval, tuple) and step.argval else (step.argval,)
