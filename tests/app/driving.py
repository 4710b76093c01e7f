"""Helpers for the tests of pages."""

import html
import http.client
import json
import os
import re
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import closing, contextmanager
from copy import deepcopy
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.testing.v1 import AppTest

from mdidm._recipes import Workspace
from mdidm._ui import _work
from mdidm._ui._store import BrowserStorage
from mdidm._ui._visitor import Visitor
from mdidm._ui.view._route import CONNECTIONS, reply

ROOT = Path(__file__).parents[2]
#: The seconds after which a wait fails. Only a test that fails takes this long.
PATIENCE = 180

# The simulator has no timers to fetch a result with, so its runs wait for their jobs.
_work.BRIEF = 3600.0


def with_visitor(app, settings=None, collections=()):
    """Give an AppTest a visitor, whose workspace tests find under "workspace"."""
    app.default_timeout = 600
    workspace = app.session_state["workspace"] = Workspace(deepcopy(dict(settings or {})))
    for collection in collections:
        workspace.add(collection)
    app.session_state["visitor"] = Visitor(
        BrowserStorage(workspace=workspace), workspace, uuid4().hex
    )
    return app


def simulate(page="compare", settings=None, collections=(), link=""):
    """Run a page in Streamlit's simulator for a visitor with these settings. Nothing may raise."""
    app = with_visitor(
        AppTest.from_file(ROOT / "tests" / "app" / "entry.py"), settings, collections
    )
    app.session_state["test page"] = page
    if link:
        app.query_params["s"] = link
    return rerun(app)


def rerun(app):
    """`app` is an AppTest, or a widget of one whose value has been set."""
    app = app.run()
    assert not app.exception, app.exception[0].stack_trace
    return app


def script_of(app):
    """What the page's "Copy as Python" shows."""
    app.session_state["menu:python"] = True
    (code,) = (each.value for each in rerun(app).code if each.value.startswith("import mdidm"))
    return code


def run_script(app):
    """Run the page's "Copy as Python", and return its variables. No figure opens a window."""
    variables = {}
    with patch("plotly.io.show"):
        exec(script_of(app), variables)
    return variables


def _bodies(app):
    bodies = (element.proto.body for element in app.get("html"))
    return [body for body in bodies if not body.startswith(("<style", "<script"))]


def _stripped(body):
    return html.unescape(re.sub("<[^>]*>", " ", body)).strip()


def text_of(app):
    """The tiles, notices and sentences on a simulated page."""
    return "\n".join(_stripped(body) for body in _bodies(app))


def _deliveries(app):
    return [json.loads(json.loads(each.proto.json)) for each in app.get("bidi_component")]


def scenes_of(app):
    """What the page's linked views start from."""
    return [delivery["scene"] for delivery in _deliveries(app)]


def ask(app, want, order="", **changes):
    """The server's final answer to the page's view, in its state with these changes."""
    (delivery,) = _deliveries(app)
    state = delivery["scene"]["state"] | changes
    question = {"want": want, "state": state, "order": order, "subject": delivery["subject"]}
    connection = CONNECTIONS[delivery["token"]]
    while True:
        answer = json.loads(reply(connection, question | {"number": connection.number + 1}))
        if "waiting" not in answer or answer["waiting"].get("needsStart"):
            return answer


def distances_of(app):
    """The values of the distances that take Compare's pair, by name, as Python solves them."""
    solution = ask(app, "distances")["solution"]
    return {name: each["value"] for name, each in solution.items() if "value" in each}


def errors_of(app):
    return [_stripped(body) for body in _bodies(app) if 'role="alert"' in body]


@contextmanager
def serving(folder, command=(sys.executable, "-m", "mdidm"), environment=None, arguments=()):
    """`mdidm app` on a free loopback port, started in `folder`. Yields its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, log = f"http://127.0.0.1:{port}", Path(folder, "server.log")
    variables = os.environ | {
        "STREAMLIT_SERVER_HEADLESS": "true",
        "MDIDM_CACHE_DIR": str(Path(folder, "cache")),
        "MDIDM_TU_URL": f"{address}/no-data-sets",
    }
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "app", *arguments, "--port", str(port)],
            cwd=folder,
            env=variables | (environment or {}),
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while True:
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            try:
                urllib.request.urlopen(f"{address}/_stcore/health", timeout=5).close()
                break
            except OSError:
                time.sleep(0.1)
        yield address
    finally:
        process.kill()
        process.wait()
    assert "Traceback" not in log.read_text(), log.read_text()


def answers(address, name):
    """The statuses of the page and of its WebSocket, asked at `address` under this host name."""
    handshake = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
        "Origin": f"http://{name}",
    }
    statuses = []
    for path, headers in ("/", {}), ("/_stcore/stream", handshake):
        with closing(http.client.HTTPConnection(address.removeprefix("http://"))) as connection:
            connection.request("GET", path, headers={"Host": name} | headers)
            statuses.append(connection.getresponse().status)
    return tuple(statuses)


_SOCKETS = """window.sockets = []
    window.WebSocket = class extends WebSocket {
        constructor(url, protocols) {
            super(window.offline ? url.replace("_stcore/stream", "closed") : url, protocols)
            window.sockets.push(this)
        }
    }"""
# Without a graphics card, a spinner takes the processor from the server that it waits for.
_STILL = """const still = new CSSStyleSheet()
    still.replaceSync(`:not(.mdidm-view *) {
        animation-duration: 0s !important; transition-duration: 0s !important }`)
    document.adoptedStyleSheets.push(still)"""
_DRAWN = """jobs => document.querySelector('[data-test-script-state="notRunning"]')
    && !document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]')
    && !document.querySelector('[data-saving]')
    && !(jobs && document.querySelector('[class*="st-key-stop-"], [aria-busy="true"]'))
    && [...document.querySelectorAll('[class*="st-key-view-"]')]
        .every(component => component.querySelector('.view'))
    && [...document.querySelectorAll('[data-testid="stPlotlyChart"]')]
        .every(chart => chart.querySelector('.main-svg'))"""


class Visit:
    """One visitor in Chromium. `page` is Playwright's, and `options` are for its context."""

    def __init__(
        self, browser, address, path="", width=1366, height=768, scheme="light", **options
    ):
        size, self.address = {"width": width, "height": height}, address
        self.page = browser.new_context(viewport=size, color_scheme=scheme, **options).new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        self.foreign = []
        self._asked = self._begun = self._answered = 0  # runs of the script

        def note(request):
            if not request.url.startswith((address, "blob:", "data:")):
                self.foreign.append(request.url)

        self.page.on("request", note)
        self.page.on("websocket", self._listen)
        self.page.add_init_script(_SOCKETS)
        self.page.add_init_script(_STILL)
        self.open(f"{address}/{path}")

    def _listen(self, connection):
        def sent(data):
            request = BackMsg.FromString(data)
            if request.HasField("rerun_script") and not request.rerun_script.is_auto_rerun:
                self._asked += 1

        def received(data):
            message = ForwardMsg.FromString(data)
            if message.HasField("new_session"):
                self._begun = self._asked
            cut_short = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            if message.HasField("script_finished") and not cut_short:
                self._answered = self._begun

        connection.on("framesent", sent)
        connection.on("framereceived", received)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.text
            self.page.wait_for_timeout(50)

    def open(self, url=None, *, jobs=True):
        """Load an address in this tab, or reload the present one."""
        self.page.goto(url) if url else self.page.reload()
        self.page.get_by_test_id("stPopoverButton").filter(has_text="Share").wait_for()
        self.settle(jobs=jobs)

    def settle(self, *, jobs=True):
        """Wait until every run that was asked for has ended and is drawn, and so have its jobs."""
        asked = None
        while asked != self._asked:
            # The page's timers fire in order, so this outlasts a widget's delay on any machine.
            self.page.evaluate("new Promise(done => setTimeout(done, 250))")
            asked = self._asked
            self.until(lambda: self._answered == self._asked and self.page.evaluate(_DRAWN, jobs))
            self.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            asked = asked if self.page.evaluate(_DRAWN, jobs) else None

    def drop_connection(self, seconds):
        """Close the socket, and let no other open for that long. No run follows by itself."""
        self.page.evaluate("window.offline = true; window.sockets.forEach(each => each.close())")
        self.page.wait_for_timeout(1000 * seconds)
        self.page.evaluate("window.offline = false")
        self.page.wait_for_function("window.sockets.at(-1).readyState === WebSocket.OPEN")
        self.settle()

    def press(self, name, *, jobs=True):
        """A button, tab or pill, by its exact text."""
        self.page.locator("button, summary").get_by_text(name, exact=True).first.click()
        self.settle(jobs=jobs)

    def select(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        if box.is_editable():
            box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def enter(self, label, text):
        box = self.page.get_by_label(label, exact=True).first
        box.fill(str(text))
        box.press("Enter")
        self.settle()

    def upload(self, *paths, nth=0):
        """Drop files on the page's nth upload box. Compare's boxes are opened first."""
        if not self.page.locator("input[type=file]").count():
            self.page.get_by_test_id("stPopoverButton").filter(has_text="Upload").nth(nth).click()
            self.settle()
            nth = 0
        asked = self._asked
        self.page.locator("input[type=file]").nth(nth).set_input_files(paths)
        self.until(lambda: self._asked > asked)
        self.settle()

    def click_chart(self, key, x, y):
        """Click the chart with this key at data coordinates."""
        chart = self.page.locator(f".st-key-chart-{key} .js-plotly-plot")
        chart.evaluate("chart => chart.scrollIntoView({block: 'center'})")
        at = chart.evaluate(
            """(plot, [x, y]) => {
                const box = plot.getBoundingClientRect(), {xaxis, yaxis} = plot._fullLayout
                return [box.x + xaxis._offset + xaxis.l2p(x), box.y + yaxis._offset + yaxis.l2p(y)]
            }""",
            [x, y],
        )
        self.page.mouse.move(*at)
        self.page.evaluate("new Promise(done => setTimeout(done, 200))")
        self.page.mouse.click(*at)
        self.settle()

    def tiles(self):
        """Each tile's title and its value with every digit."""
        return self.page.locator(".tile").evaluate_all(
            """tiles => Object.fromEntries(tiles.map(t => [t.children[0].textContent,
                t.children[1].title || t.children[1].textContent]))"""
        )

    @property
    def text(self):
        return self.page.get_by_test_id("stApp").inner_text()
