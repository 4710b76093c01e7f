"""The docs' examples, the direction of imports, and the public names."""

import ast
import doctest
import re
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

import mdidm

ROOT = Path(__file__).parents[1]
DOCS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LAYERS = [
    "graphs",
    "io",
    "transport",
    "distances",
    "recipes",
    "models",
    "analysis",
    "plots",
    "ui",
    "cli",
]


def examples(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S))


@pytest.mark.parametrize("page", list(filter(examples, DOCS)), ids=lambda page: page.name)
def test_the_examples_in_the_docs_run(page, tmp_path):
    code = examples(page)
    for extra in ("torch_geometric", "distributed"):
        if extra in code and not find_spec(extra):
            pytest.skip(f"{extra} is not installed")
    (tmp_path / "example.py").write_text(code)
    run = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|x\))([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_examples_in_docstrings_run():
    modules = {getattr(getattr(mdidm, name), "__module__", "mdidm") for name in mdidm.__all__}
    results = [doctest.testmod(import_module(name), extraglobs=vars(mdidm)) for name in modules]
    assert sum(result.attempted for result in results) > 5
    assert not sum(result.failed for result in results)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_upward(layer):
    forbidden = set(LAYERS[LAYERS.index(layer) + 1 :]) | (
        {"graphs"} if layer == "transport" else set()
    )
    for path in (ROOT / "mdidm" / layer).rglob("*.py"):
        for package, *rest in imports(path):
            assert not (package == "mdidm" and forbidden & set(rest[:1])), path
            assert package != "streamlit" or layer == "ui" or path.name == "_app.py", path


def test_every_public_name_is_in_the_reference():
    reference = (ROOT / "docs" / "reference.md").read_text()
    assert [name for name in mdidm.__all__ if f"`{name}" not in reference] == []


def test_importing_the_library_leaves_the_heavy_packages_alone():
    heavy = {"networkx", "ot", "pandas", "plotly", "sklearn", "streamlit", "torch"}
    code = f"import sys, mdidm; sys.exit(sorted({heavy} & set(sys.modules)) or None)"
    subprocess.run([sys.executable, "-c", code], check=True)
