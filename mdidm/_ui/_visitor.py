"""The visitor in this tab: her workspace, her browser's storage, and her notices."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from mdidm._recipes import Workspace
from mdidm._ui._runtime import current_tab
from mdidm._ui._store import STORE, BrowserStorage

COOKIE = "mdidm"
#: One process can serve several calls of `explore`, each of which marks its requests with this.
HOST_HEADER = "x-mdidm-host"


@dataclass(eq=False)
class Visitor:
    """One Streamlit session. A reload makes a new one, from the address and the storage."""

    storage: BrowserStorage
    workspace: Workspace
    tab: str
    host: str = ""  # the value of `HOST_HEADER`, which code outside a run cannot read
    page: str = ""
    next_page: str = ""
    notices: dict[str, str] = field(default_factory=dict)  # the kind of each text
    told: dict[str, str] = field(default_factory=dict)  # the notices of the last run
    just_read: set[str] = field(default_factory=set)  # the digests that came in on this page
    defaults: set[str] = field(default_factory=set)  # the settings that nobody chose
    read: set[str] = field(default_factory=set)  # the settings that this run has read
    linked: set[str] = field(default_factory=set)  # those in the address
    unfinished: bool = False  # whether a part of the page was left out of this run
    checked: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # the last value and check
    jobs: dict[str, str] = field(default_factory=dict)  # the labels of this run's jobs, by key
    kept_name: str = field(default_factory=lambda: secrets.token_urlsafe(9))  # in the storage
    view: Any = None  # what answers the linked view on this page, if there is one
    web_page: Callable[[], str] | None = None  # returns this page's picture as an HTML file


#: A script's thread serves one session, and asks for its visitor a hundred times in a run.
_THREAD = threading.local()


def visitor() -> Visitor:
    """Return whom this run is for."""
    if not hasattr(_THREAD, "visitor"):
        if "visitor" not in st.session_state:
            storage = STORE.storage_of(st.context.cookies.get(COOKIE))
            own = copy(storage.workspace)
            own.settings = {}
            host = st.context.headers.get(HOST_HEADER, "")
            st.session_state["visitor"] = Visitor(storage, own, str(current_tab()), host)
        _THREAD.visitor = st.session_state["visitor"]
    found: Visitor = _THREAD.visitor
    return found


def known_visitor() -> Visitor | None:
    """Return whom this thread works for, or None in a job's thread."""
    return visitor() if hasattr(_THREAD, "visitor") or current_tab() is not None else None


@contextmanager
def acting_for(who: Visitor) -> Iterator[None]:
    """Let code outside a run use this visitor's settings. It must draw nothing."""
    _THREAD.visitor = who
    try:
        yield
    finally:
        del _THREAD.visitor


def workspace() -> Workspace:
    """Return this tab's settings, and the graphs that this browser has loaded."""
    return visitor().workspace


def tell(text: str, kind: str = "info") -> None:
    """Put a notice at the top of the page, from a run or a callback. `kind` is as in `notice`."""
    visitor().notices[text] = kind


def go_to(page: str) -> None:
    """Open that page, such as "compare", on the next run. A callback cannot do so itself."""
    visitor().next_page = page
