"""What runs beside the pages: the cookie that marks a browser, and the sweeping up after it."""

import asyncio
import ctypes
import gc
import platform
import secrets
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mdidm._transport import warm_up
from mdidm._ui._host_names import with_host_check
from mdidm._ui._runner import RUNNER
from mdidm._ui._runtime import discard_downloads, end_session, is_tab_open
from mdidm._ui._store import FORGOTTEN, STORE
from mdidm._ui._visitor import COOKIE

_COOKIE_SECONDS = 30 * 86400
_SWEEP_SECONDS = 5.0


def _with_cookie(app: ASGIApp) -> ASGIApp:
    """Give each browser a secret with the page. It is in no address, and no script sees it."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if (
                    headers.get("content-type", "").startswith("text/html")
                    or message["status"] == 304
                ):
                    secret = HTTPConnection(scope).cookies.get(COOKIE) or secrets.token_urlsafe(24)
                    terms = f"Max-Age={_COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("set-cookie", f"{COOKIE}={secret}; {terms}")
            await send(message)

        await app(scope, receive, send_cookie if scope["type"] == "http" else send)

    return serve


MIDDLEWARE = [Middleware(with_host_check), Middleware(_with_cookie)]


async def _to_home(request: Request) -> Response:
    return RedirectResponse(f"./?{request.url.query}".removesuffix("?"))


#: Streamlit serves the first page at the app's own address, and not under its name.
HOME_ROUTE = Route("/{prefix:path}compare", _to_home)


async def _sweep() -> None:
    """Drop what visitors have left. An idle Streamlit would keep its share of that for good."""
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        forgotten = FORGOTTEN.is_set()
        FORGOTTEN.clear()
        RUNNER.sweep(STORE.has_tab)
        with suppress(RuntimeError, KeyError):  # a run changed a workspace while it was measured
            await asyncio.to_thread(STORE.sweep, is_tab_open)
        for tab in STORE.pop_ended_sessions():
            end_session(tab)
        if forgotten:
            discard_downloads()
            gc.collect()


def _give_memory_back() -> None:
    """Make glibc return freed arrays to the system.

    It would keep those of up to 32 MB for each thread, outside the jobs' budget: eight idle threads
    that had each used 48 MB left the process at 400 MB, against 25 MB with these options.
    """
    owns_process = threading.current_thread() is threading.main_thread()  # unlike `explore`
    if owns_process and platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        for option in (trim_threshold, mmap_threshold):
            ctypes.CDLL(None).mallopt(option, 8 << 20)


async def _serving(_: object) -> AsyncIterator[None]:
    """From the server's start to its end."""
    _give_memory_back()
    warm_up()
    import_module("pandas")  # Plotly fails in one thread while another is importing this
    sweeper = asyncio.create_task(_sweep())
    # A run makes thousands of short-lived objects, and each collection stops every visitor.
    thresholds = gc.get_threshold()
    gc.set_threshold(20_000)
    yield
    gc.set_threshold(*thresholds)
    sweeper.cancel()


lifespan = asynccontextmanager(_serving)
