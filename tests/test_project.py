"""The docs' examples and the public names."""

import doctest
import inspect
import re
import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import mdidm
from mdidm import analysis, plots

ROOT = Path(__file__).parents[1]
DOCS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S))


@pytest.mark.parametrize("page", list(filter(examples, DOCS)), ids=lambda page: page.name)
def test_the_examples_in_the_docs_run(page, tmp_path, monkeypatch):
    code = examples(page)
    for extra in ("torch_geometric", "distributed", "rdkit"):
        if extra in code and not find_spec(extra):
            pytest.skip(f"{extra} is not installed")
    monkeypatch.chdir(tmp_path)
    Path("example.py").write_text(code)
    if "distributed" in code:  # its workers import the main module
        subprocess.run([sys.executable, "example.py"], check=True)
    else:
        runpy.run_path("example.py", run_name="__main__")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*DOCS, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:|x\))([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


PUBLIC = {
    f"{door.__name__}.{name}": getattr(door, name)
    for door in (mdidm, analysis, plots)
    for name in door.__all__
}
NAMESPACE = {"mdidm": mdidm, "np": np} | {name: getattr(mdidm, name) for name in mdidm.__all__}


@pytest.mark.parametrize("name", [name for name, thing in PUBLIC.items() if callable(thing)])
def test_the_examples_in_a_docstring_run(name):
    if "torch" in (PUBLIC[name].__doc__ or "") and not find_spec("torch_geometric"):
        pytest.skip("torch_geometric is not installed")
    runner = doctest.DocTestRunner()
    for test in doctest.DocTestFinder().find(PUBLIC[name], name, globs=dict(NAMESPACE)):
        runner.run(test)
    assert not runner.failures
    if inspect.isfunction(PUBLIC[name]) and name.count(".") > 1:
        assert runner.tries, "every analysis and every plot has an example"


def test_the_public_names_are_those_pinned():
    """A name that goes needs its upgrade step in CHANGELOG.md."""
    pinned = (ROOT / "tests" / "data" / "public-names.txt").read_text().split()
    assert sorted(PUBLIC) == pinned


def test_the_reference_is_current():
    """`make docs` writes it again."""
    reference = runpy.run_path(ROOT / "docs" / "make_reference.py")["reference"]()
    assert reference == (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    names = (name.removeprefix("mdidm.") for name in PUBLIC)
    assert [name for name in names if not re.search(rf"`{re.escape(name)}\b", reference)] == []


def test_results_are_frozen():
    results = [
        thing for thing in map(analysis.__dict__.get, analysis.__all__) if inspect.isclass(thing)
    ]
    assert [kind for kind in results if not kind.__dataclass_params__.frozen] == []


def test_nothing_advises_installing_the_project_by_its_name():
    """It is not on PyPI, so that would fetch a stranger's package."""
    files = [*DOCS, *ROOT.glob("mdidm/**/*.py")]
    advice = re.compile(r"install\W+mdidm|mdidm\[")
    assert [path.name for path in files if advice.search(path.read_text())] == []


def test_importing_the_library_leaves_the_heavy_packages_alone():
    heavy = {"networkx", "ot", "pandas", "plotly", "sklearn", "streamlit", "torch"}
    code = f"import sys, mdidm; sys.exit(sorted({heavy} & set(sys.modules)) or None)"
    subprocess.run([sys.executable, "-c", code], check=True)
