"""The guard against DNS rebinding: the app answers only to names that its host has allowed.

Any web site can point its own name at this machine. Its pages then count as the app's own, and the
one sign of that is the name in the Host header. An IP address cannot be pointed elsewhere.
"""

import ipaddress
import os
import socket
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

#: The environment variable with further names, between commas.
ALLOWED_HOSTS = "MDIDM_ALLOWED_HOSTS"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_REFUSAL = (
    "This server does not answer to that host name. If the name is yours, start the app with "
    f"--allow-host NAME, or set {ALLOWED_HOSTS}=NAME.\n"
)


def _allowed_names() -> list[str]:
    names = ["localhost", *os.environ.get(ALLOWED_HOSTS, "").split(",")]
    names += st.get_option("server.allowedHosts")
    if (address := st.get_option("server.address")) and address not in _LOOPBACK:
        names += [address, socket.gethostname(), f"{socket.gethostname()}.local"]
    return [name.strip().lower() for name in names if name.strip()]


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def is_allowed(header: str) -> bool:
    """Tell whether a Host header holds an IP address or an allowed name, with any port."""
    try:
        name = (urlsplit(f"//{header}").hostname or "").removesuffix(".")
    except ValueError:
        return False
    return _is_address(name) or any(fnmatchcase(name, pattern) for pattern in _allowed_names())


def with_host_check(app: ASGIApp) -> ASGIApp:
    """Refuse the requests and WebSockets that are addressed to any other name."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or is_allowed(Headers(scope=scope).get("host", "")):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, send)

    return serve
