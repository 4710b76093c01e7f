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


def form_of(value, key=""):
    """All that Plotly's validation looks at: the keys, the words, and the types of the data."""
    if isinstance(value, dict):
        return frozenset((name, form_of(each, name)) for name, each in value.items())
    if isinstance(value, list | tuple):
        return frozenset(form_of(each, key) for each in value)
    is_data = key in (
        "x",
        "y",
        "z",
        "text",
        "hovertext",
        "customdata",
        "x0",
        "x1",
        "y0",
        "y1",
        "range",
    )
    return value if isinstance(value, str | int | float) and not is_data else type(value)


@pytest.fixture(scope="session", autouse=True)
def validated_figures():
    """The product skips Plotly's validation for speed, so each new form of figure gets it here."""
    build, seen = Figure.__init__, set()

    @wraps(build)
    def validating(self, *arguments, **keywords):
        form = form_of(arguments)
        if form not in seen:
            keywords["_validate"] = True
        build(self, *arguments, **keywords)
        seen.add(form)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "__init__", validating)
        yield
