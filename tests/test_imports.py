"""Imports point one way, and what is heavy is loaded late."""

import ast
import re

import networkx as nx

import bandit_engine
from tests.helpers import ROOT, python

MODELS = ["stochastic", "blocking", "combinatorial", "recharging", "side_observations"]
PACKAGES = ("bandit_engine", "bandit_lib", "bandit_planner", "bandit_book")
#: From the bottom up. `bandit_lib` itself is the public namespace, which gathers the rest.
LAYERS = [
    ["bandit_engine"],
    ["_parts", "_solve"],
    MODELS,
    ["_live", "_shortcuts", "report", "bandit_planner"],
    ["planner"],
    ["bandit_lib"],
    ["bandit_book"],
]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}


def imported(source):
    """The full name of all that it imports, inside functions and for type checkers too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = {module: set(imported(path.read_bytes())) for module, path in FILES.items()}
GRAPH = nx.DiGraph(
    (module, name if name in FILES else name.rpartition(".")[0])
    for module, names in IMPORTS.items()
    for name in names
    if name.startswith(PACKAGES)
)


def level(module):
    folder = module.removeprefix("bandit_lib.").partition(".")[0]
    (found,) = (i for i, layer in enumerate(LAYERS) if folder in layer)
    return found


def test_the_graph_has_imports_of_every_form():
    assert GRAPH.has_edge("bandit_engine.running.trace", "bandit_engine.model")
    assert GRAPH.has_edge("bandit_lib._shortcuts", "bandit_engine.shortcuts.ceilings")
    assert GRAPH.has_edge("bandit_book", "bandit_book.commands.plan")  # Inside a function.


def test_no_module_imports_from_a_higher_layer():
    """In particular, the engine knows no model."""
    assert {level(module) for module in FILES} == set(range(len(LAYERS)))
    assert [(one, other) for one, other in GRAPH.edges if level(other) > level(one)] == []


def test_the_models_use_only_the_engines_interface():
    for module, path in FILES.items():
        if module.startswith("bandit_lib") and level(module) <= LAYERS.index(MODELS):
            used = {name for name in IMPORTS[module] if name.startswith("bandit_engine.")}
            used = {name.removeprefix("bandit_engine.") for name in used}
            used |= set(re.findall(r"\bengine\.(\w+)", path.read_text("utf-8")))
            assert used <= set(bandit_engine.__all__), module


def test_one_file_of_the_library_imports_the_planner():
    users = {one for one, other in GRAPH.edges if other.startswith("bandit_planner")}
    assert {module for module in users if module.startswith("bandit_lib")} == {"bandit_lib.planner"}


def test_there_is_no_cycle():
    assert [part for part in nx.strongly_connected_components(GRAPH) if len(part) > 1] == []


def test_numbas_private_modules_are_imported_in_four_files():
    private = ("numba.core.", "numba.np.")
    users = {m for m, names in IMPORTS.items() if any(f"{n}.".startswith(private) for n in names)}
    files = "checking", "generators", "linking", "state_type"
    assert users == {f"bandit_engine.compiling.{name}" for name in files}


def test_importing_the_library_loads_no_heavy_package_and_the_planner_on_first_use():
    heavy = {"matplotlib", "highspy", "pandas", "quantecon", "papermill", "sphinx", "IPython"}
    late = heavy | {"bandit_planner", "bandit_lib.report", "bandit_book"}
    code = (
        f"import bandit_lib as bl, sys; print({late} & set(sys.modules));"
        "print(bl.plan is sys.modules['bandit_lib.planner'].plan)"
    )
    assert python(code).split() == ["set()", "True"]
