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


@pytest.fixture(scope="session", autouse=True)
def validated_figures():
    """The product skips Plotly's validation for speed, so every figure of a test gets it."""
    build = Figure.__init__

    @wraps(build)
    def validating(self, *arguments, **keywords):
        build(self, *arguments, **keywords | {"_validate": True})

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "__init__", validating)
        yield
