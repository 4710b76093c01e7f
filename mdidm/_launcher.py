"""Start the app: from the shell, or in a thread of a script or notebook, on its live objects.

Streamlit's runtime starts only once in a process, and belongs to one event loop. So for `explore`
one thread keeps both for good, and each call opens a port of its own to them.
"""

import asyncio
import contextlib
import runpy
import secrets
import socket
import sys
import threading
import webbrowser
from concurrent.futures import wait
from functools import cache
from pathlib import Path
from typing import Any, Self

import uvicorn

from mdidm._errors import InputError
from mdidm._models import Forward, Transform, prepare, raw_graphs, with_inputs
from mdidm._ui import HOST_HEADER, HOSTS, Hosted, configure_address

__all__ = ["checked", "explore", "serve"]

_LOOPBACK = "127.0.0.1"


def _app_file() -> str:
    """Return the path of app.py, which is inside an installed package and beside a checkout's."""
    package = Path(__file__).resolve().parent
    installed = package / "_app" / "app.py"
    return str(installed if installed.is_file() else package.parent / "app.py")


def _load_app() -> Any:
    """Run app.py, and return its `st.App`."""
    return runpy.run_path(_app_file(), run_name="_mdidm_app")["app"]


def checked(
    graphs: Any,
    model: Any,
    transform: Transform | None = None,
    forward: Forward | None = None,
    fixed_features: bool = False,
) -> Hosted:
    """Return the raw graphs and the model, either of which may be None.

    A model that cannot take the graphs should fail where it was given, not in the browser.
    """
    if model is None:
        if transform is not None or forward is not None:
            raise InputError("transform and forward belong to a model, and none was given.")
        raw = None if graphs is None else raw_graphs(graphs, strict=False)[0]
        return Hosted(raw, fixed_features=fixed_features)
    if graphs is None:
        subject = with_inputs(model, transform, forward, fixed_features)
        raw = None
    else:
        subject, raw = prepare(model, graphs, transform, forward, fixed_features)
    code = {"model": ""}
    if subject.preprocessing:
        code["transform"] = ""
    if forward is not None:
        code["forward"] = ""
    return Hosted(raw, subject, code=code, fixed_features=subject.fixed_features)


def serve(host: str, port: int | None, hosted: Hosted) -> bool:
    """Serve the app until it is interrupted, and say whether it ended well."""
    if hosted.graphs is not None or hosted.model is not None:
        HOSTS[""] = hosted
    flags = {"server.address": host} | ({} if port is None else {"server.port": port})
    sys.argv = [_app_file()]  # Streamlit looks for its configuration beside this
    try:
        _load_app().run(config=flags)
    except SystemExit as stopped:
        return not stopped.code
    return True


@cache
def _running() -> tuple[Any, asyncio.AbstractEventLoop, Any]:
    """Start the app, and return it, its loop, and its lifespan, which ends if nothing holds it."""
    app = _load_app()
    configure_address(_LOOPBACK)
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="mdidm app", daemon=True).start()
    lifespan = app.lifespan()(app)
    asyncio.run_coroutine_threadsafe(lifespan.__aenter__(), loop).result()
    return app, loop, lifespan


class AppServer:
    """The app on some graphs and a model, at `url`. Leaving a `with` block closes it."""

    def __init__(self, hosted: Hosted) -> None:
        app, loop, _ = _running()
        key = secrets.token_hex()
        HOSTS[key] = hosted

        async def marked(scope: Any, receive: Any, send: Any) -> None:
            name = HOST_HEADER.encode()
            headers = [header for header in scope["headers"] if header[0] != name]
            await app(scope | {"headers": [*headers, (name, key.encode())]}, receive, send)

        listener = socket.create_server((_LOOPBACK, 0))
        self.url = f"http://{_LOOPBACK}:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            marked,
            lifespan="off",
            log_config=None,
            log_level="warning",
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._ended = asyncio.run_coroutine_threadsafe(self._server.serve([listener]), loop)
        self._ended.add_done_callback(lambda _: HOSTS.pop(key))
        while not self._server.started:
            if wait([self._ended], 0.01).done:
                self._ended.result()

    def wait(self) -> None:
        """Block until it is closed. Ctrl-C closes it."""
        with contextlib.suppress(KeyboardInterrupt):
            while not wait([self._ended], 0.2).done:
                pass
        self.close()

    def close(self) -> None:
        """Stop serving, and free the port."""
        self._server.should_exit = True
        self._ended.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"mdidm {'was' if self._ended.done() else 'is'} served at {self.url}"


def explore(
    graphs: Any,
    model: Any = None,
    *,
    transform: Transform | None = None,
    forward: Forward | None = None,
    fixed_features: bool = False,
    browser: bool = True,
) -> AppServer:
    """Open the app on these graphs and this model, at the audit of one edit, and return at once.

    The app runs in a thread of this process and listens on loopback only. It ends with the
    process, so a script finishes with `mdidm.explore(test_graphs, model=net).wait()`.

    Parameters
    ----------
    graphs : collection, PyG data set, or any graphs that mdidm takes
        For a node classifier, its one graph.
    model : torch module, MPNN or callable on a Graph, optional
        Without one, the app trains a small model on the graphs.
    transform, forward, fixed_features
        As for `audit`. The app shows and edits the raw graphs.
    browser : bool, default=True
        Whether to open a browser on it.

    Returns
    -------
    AppServer
        It has `url`, `wait()` and `close()`. Each call gets a free port of its own.
    """
    server = AppServer(checked(graphs, model, transform, forward, fixed_features))
    if not (browser and webbrowser.open(server.url)):
        print(server, file=sys.stderr)
    return server
