"""Two ways to drive the app: Streamlit's own simulator, and Chromium against a real server."""

import os
import shutil

import pytest

from tests.app.driving import Visit, serving

NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    # A second without a connection then ends a session, as two minutes do on a real server.
    brief = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1"}
    with serving(tmp_path_factory.mktemp("server"), environment=brief) as address:
        yield address


@pytest.fixture(scope="session")
def chromium():
    # The shell is quicker, since it builds no window for each visitor.
    names = "chromium-headless-shell", "chromium", "chromium-browser"
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[NO_OTHER_HOST])
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium, server):
    """`visit(path)` opens the app as a new visitor. No visit may fetch from another host."""
    visits = []

    def start(path="", address=server, **options):
        visits.append(Visit(chromium, address, path, **options))
        return visits[-1]

    yield start
    for each in visits:
        each.page.context.close()
    assert not [url for each in visits for url in each.foreign]
