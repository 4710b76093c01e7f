"""`mdidm.explore`: the app in a thread of the caller's own process.

Streamlit's runtime starts only once in a process, and belongs to one event loop. So one thread
keeps both for good, and each call of `explore` opens a port of its own to them.
"""

import asyncio
import contextlib
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from functools import cache
from typing import Any, Self

import uvicorn

from mdidm._launcher._server import checked, load_app
from mdidm._models import Forward, Transform
from mdidm._ui import HOST_HEADER, HOSTS, configure_address

_LOOPBACK = "127.0.0.1"
_Asgi = Callable[[Any, Any, Any], Awaitable[None]]


@cache
def _running() -> tuple[_Asgi, asyncio.AbstractEventLoop, Any]:
    """The app, its loop, and its lifespan, which would end if nothing held it."""
    app = load_app()
    configure_address(_LOOPBACK)
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="mdidm app", daemon=True).start()
    lifespan = app.lifespan()(app)
    asyncio.run_coroutine_threadsafe(lifespan.__aenter__(), loop).result()
    return app, loop, lifespan


def _marking(app: _Asgi, key: str) -> _Asgi:
    async def marked(scope: Any, receive: Any, send: Any) -> None:
        name = HOST_HEADER.encode()
        headers = [header for header in scope["headers"] if header[0] != name]
        await app(scope | {"headers": [*headers, (name, key.encode())]}, receive, send)

    return marked


class Served:
    """The app on some graphs and a model, at `url`. Leaving a `with` block closes it."""

    def __init__(self, key: str) -> None:
        app, loop, _ = _running()
        listener = socket.create_server((_LOOPBACK, 0))
        self.url = f"http://{_LOOPBACK}:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            _marking(app, key),
            lifespan="off",
            log_config=None,
            log_level="warning",
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._ended: Future[None] = asyncio.run_coroutine_threadsafe(
            self._server.serve([listener]), loop
        )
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
) -> Served:
    """Open the app on these objects, at the audit of one edit, and return at once.

    The app runs in a thread of this process and listens on loopback only. It ends with the
    process, so a script finishes with `.wait()`::

        served = mdidm.explore(test_graphs, model=net)
        served.wait()

    Parameters
    ----------
    graphs : a collection, a PyG data set, or any graphs that mdidm takes. For a node classifier,
        its one graph.
    model : a torch module, an `MPNN` or any callable on a `Graph`. Without one, the app trains a
        small network on the graphs.
    transform, forward, fixed_features : as for `audit`. The app shows and edits the raw graphs.
    browser : whether to open a browser on it.

    Returns
    -------
    An object with `url`, `wait()` and `close()`. Each call gets a free port of its own.
    """
    key = secrets.token_hex()
    HOSTS[key] = checked(graphs, model, transform, forward, fixed_features)
    served = Served(key)
    if not (browser and webbrowser.open(served.url)):
        print(served, file=sys.stderr)
    return served
