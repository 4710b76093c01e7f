"""What the web server runs beside the pages: the check of host names, the cookie, the sweeper."""

import asyncio
import ctypes
import gc
import ipaddress
import os
import platform
import secrets
import socket
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from fnmatch import fnmatchcase
from importlib import import_module
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from mdidm._transport import warm_up
from mdidm._ui._runner import QUEUE
from mdidm._ui._runtime import discard_downloads, end_session, is_tab_open
from mdidm._ui._store import FORGOTTEN, STORE
from mdidm._ui._visitor import COOKIE

#: The environment variable with further host names, between commas.
ALLOWED_HOSTS = "MDIDM_ALLOWED_HOSTS"
_REFUSAL = (
    "This server does not answer to that host name. If the name is yours, start the app with "
    f"--allow-host NAME, or set {ALLOWED_HOSTS}=NAME.\n"
)
_COOKIE_TERMS = f"Max-Age={30 * 86400}; Path=/; HttpOnly; SameSite=Lax"
_SWEEP_SECONDS = 5.0


def is_allowed(header: str) -> bool:
    """Return whether a Host header holds an IP address or an allowed name, with any port.

    This guards against DNS rebinding: any web site can point its own name at this machine, and its
    pages then count as the app's own. An IP address cannot be pointed elsewhere.
    """
    try:
        name = (urlsplit(f"//{header}").hostname or "").removesuffix(".")
    except ValueError:
        return False
    with suppress(ValueError):
        ipaddress.ip_address(name)
        return True
    names = ["localhost", *os.environ.get(ALLOWED_HOSTS, "").split(",")]
    names += st.get_option("server.allowedHosts")
    if (address := st.get_option("server.address")) not in (None, "", "127.0.0.1", "::1", names[0]):
        names += [address, socket.gethostname(), f"{socket.gethostname()}.local"]
    return any(fnmatchcase(name, each.strip().lower()) for each in names if each.strip())


def _with_host_check(app: ASGIApp) -> ASGIApp:
    """Refuse the requests and WebSockets that are addressed to a name that is not allowed."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or is_allowed(Headers(scope=scope).get("host", "")):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, send)

    return serve


def _with_cookie(app: ASGIApp) -> ASGIApp:
    """Give each browser a secret with the page. It is in no address, and no script sees it."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                is_page = headers.get("content-type", "").startswith("text/html")
                if is_page or message["status"] == 304:
                    secret = HTTPConnection(scope).cookies.get(COOKIE) or secrets.token_urlsafe(24)
                    headers.append("set-cookie", f"{COOKIE}={secret}; {_COOKIE_TERMS}")
            await send(message)

        await app(scope, receive, send_cookie if scope["type"] == "http" else send)

    return serve


async def _to_home(request: Request) -> Response:
    return RedirectResponse(f"./?{request.url.query}".removesuffix("?"))


MIDDLEWARE = [Middleware(_with_host_check), Middleware(_with_cookie)]
#: Streamlit serves the first page at the app's own address, and not under its name.
HOME_ROUTE = Route("/{prefix:path}compare", _to_home)


async def _sweep() -> None:
    """Drop what visitors have left. An idle Streamlit would keep its share of that for good."""
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        has_forgotten = FORGOTTEN.is_set()
        FORGOTTEN.clear()
        QUEUE.sweep(STORE.has_tab)
        with suppress(RuntimeError, KeyError):  # a run changed a workspace while it was measured
            for tab in await asyncio.to_thread(STORE.sweep, is_tab_open):
                end_session(tab)
        if has_forgotten:
            discard_downloads()
            gc.collect()


def _give_memory_back() -> None:
    """Make glibc return freed arrays to the system.

    It would keep those of up to 32 MB for each thread, outside the jobs' budget: eight idle threads
    that had each used 48 MB left the process at 400 MB, against 25 MB with these options.
    """
    owns_process = threading.current_thread() is threading.main_thread()  # unlike `explore`
    if owns_process and platform.libc_ver()[0] == "glibc":
        for option in (-1, -3):  # M_TRIM_THRESHOLD and M_MMAP_THRESHOLD in malloc.h
            ctypes.CDLL(None).mallopt(option, 8 << 20)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """Prepare the process, and sweep from the server's start to its end."""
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
