"""Imports point one way, enter a folder by its door, and form no circle."""

import ast
import re
import sys
import tomllib
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.metadata import packages_distributions
from inspect import isclass, isfunction
from itertools import chain
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
#: Each may import those before it. The modules beside them may import no folder.
LAYERS = [
    "_transport",
    "_drafts",
    "_graphs",
    "_migrations",
    "_generators",
    "_perturbations",
    "_distances",
    "_estimators",
    "_io",
    "_recipes",
    "_models",
    "_charts",
    "_audit",
    "analysis",
    "plots",
    "_view",
    "_lessons",
    "_ui",
    "_launcher",
    "_cli",
]
SOURCES = sorted(
    path.relative_to(ROOT).as_posix()
    for path in [*ROOT.glob("mdidm/**/*.py"), *ROOT.glob("pages/*.py"), ROOT / "app.py"]
)
#: These gather public names from wherever they are defined.
PUBLIC = {"mdidm/__init__.py", "mdidm/analysis/__init__.py", "mdidm/plots/__init__.py"}
#: The methods of a named tuple are public, in spite of their names.
TUPLE_METHODS = {"_replace", "_asdict", "_fields"}


@cache
def tree(source):
    return ast.parse((ROOT / source).read_text())


def file_of(module):
    stem = module.replace(".", "/")
    return next((name for name in (f"{stem}.py", f"{stem}/__init__.py") if name in SOURCES), None)


def folder_of(source):
    """A layer, "base" for a module beside the layers, or "top" for what lies over them all."""
    parts = source.split("/")
    if parts[0] != "mdidm" or parts[1] in ("__init__.py", "__main__.py"):
        return "top"
    name = parts[1].removesuffix(".py")
    return name if len(parts) > 2 or name in LAYERS else "base"


def imports(syntax):
    """Each imported module, wherever the statement stands, with the name taken from it."""
    for node in ast.walk(syntax):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                yield (whole, "") if file_of(whole) else (node.module, alias.name)


def import_faults(source, syntax):
    rank, mine = ["base", *LAYERS, "top"].index, folder_of(source)
    for module, name in imports(syntax):
        if module.split(".")[0] == "streamlit" and mine not in ("_ui", "_launcher", "top"):
            yield "Streamlit is for the app"
        target = file_of(module)
        if target is None or source in PUBLIC or folder_of(target) == mine != "top":
            continue
        theirs = folder_of(target)
        if rank(theirs) > rank(mine):
            yield f"{module} lies above it"
        inner = any(part.startswith("_") for part in module.split(".")[2:])
        if name.startswith("_") and not name.endswith("__"):
            yield f"{module}.{name} is private"
        elif inner:
            yield f"{module} is behind a door"


@cache
def private_attributes(folder):
    """The underscore names that a folder's own classes and modules define."""
    names = set(TUPLE_METHODS)
    for source in (source for source in SOURCES if folder_of(source) == folder):
        for node in ast.walk(tree(source)):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                names.add(node.name)
            elif isinstance(getattr(node, "ctx", None), ast.Store):
                names.add(getattr(node, "id", None) or getattr(node, "attr", None))
    return names


def attribute_faults(source, syntax):
    if source == "mdidm/_ui/_runtime.py":  # it holds our few uses of Streamlit's private parts
        return
    for node in ast.walk(syntax):
        if isinstance(node, ast.Attribute):
            owner, name = ast.unparse(node.value), node.attr
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "hasattr"):
            owner, name = ast.unparse(node.args[0]), str(getattr(node.args[1], "value", ""))
        else:
            continue
        private = name.startswith("_") and not name.endswith("__")
        own = owner in ("self", "cls", "super()") or name in private_attributes(folder_of(source))
        if private and not own:
            yield f"{owner}.{name} belongs to another folder"


@pytest.mark.parametrize("source", SOURCES)
def test_a_file_keeps_to_the_layers_and_the_doors(source):
    faults = [*import_faults(source, tree(source)), *attribute_faults(source, tree(source))]
    assert sorted(set(faults)) == []


@pytest.mark.parametrize(
    "code",
    [
        "from mdidm import _ui",
        "import mdidm",
        "from mdidm import distance",
        "def late():\n    import mdidm._io",
        "from mdidm._graphs._graph import Graph",
        "from mdidm._graphs import _align",
        "from mdidm._text import _anything",
        "import streamlit.web",
        "graph._matrix",
        "getattr(graph, '_matrix')",
    ],
)
def test_the_check_sees_each_way_round_a_door(code):
    source, syntax = "mdidm/_distances/_pair.py", ast.parse(code)
    assert [*import_faults(source, syntax), *attribute_faults(source, syntax)]


def test_one_file_uses_the_private_parts_of_streamlit():
    public = r"streamlit(\.typing|\.errors|\.components\.v2)?"
    users = {
        source
        for source in SOURCES
        for module, name in imports(tree(source))
        if module.startswith("streamlit")
        and (name in ("runtime", "web", "config") or not re.fullmatch(public, module))
    }
    assert users == {"mdidm/_ui/_runtime.py"}


def test_every_imported_package_is_declared_with_a_lower_bound():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    del extras["dev"]
    lines = [*(ROOT / "requirements.txt").read_text().splitlines(), *chain(*extras.values())]
    declared = {line.partition(">=")[0].replace("-", "_") for line in lines if ">=" in line}
    imported = {module.split(".")[0] for s in SOURCES for module, _ in imports(tree(s))}
    providers = packages_distributions()
    undeclared = [
        package
        for package in imported - sys.stdlib_module_names - {"mdidm"}
        if providers.get(package, [package])[0].lower().replace("-", "_") not in declared
    ]
    assert undeclared == []


def test_there_is_no_circle_of_imports():
    needs = {s: {file_of(module) for module, _ in imports(tree(s))} - {None} for s in SOURCES}
    assert len(list(TopologicalSorter(needs).static_order())) == len(SOURCES)


@pytest.mark.parametrize("layer", [name for name in LAYERS if file_of(f"mdidm.{name}")])
def test_what_a_door_offers_is_documented(layer):
    door = import_module(f"mdidm.{layer}")
    offered = {name: getattr(door, name) for name in door.__all__}
    code = {name: thing for name, thing in offered.items() if isfunction(thing) or isclass(thing)}
    # A dataclass without a docstring is given its signature as one.
    bare = [n for n, thing in code.items() if (thing.__doc__ or f"{n}(").startswith(f"{n}(")]
    assert door.__doc__
    assert bare == []
