import os
from functools import wraps
from pathlib import Path

import pytest
from plotly.graph_objects import Figure


@pytest.fixture(scope="session")
def real_data():
    """The folder with other people's data. It is not part of the project."""
    folder = os.environ.get("MDIDM_TEST_DATA")
    if not folder or not Path(folder, "tu").is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("set MDIDM_TEST_DATA to the folder of public data that docs/architecture.md describes")
    return Path(folder)


@pytest.fixture
def validated_figures(monkeypatch):
    """Give every figure of a test Plotly's validation, which the product skips for speed."""
    build = Figure.__init__

    @wraps(build)
    def validating(self, *arguments, **keywords):
        build(self, *arguments, **keywords | {"_validate": True})

    monkeypatch.setattr(Figure, "__init__", validating)


@pytest.fixture(autouse=True)
def _validate_in_tests_of_figures(request):
    """Those are in the modules that import `plots` or `charts`. One runs each plot's example."""
    if {"plots", "charts"} & vars(request.module).keys():
        request.getfixturevalue("validated_figures")
