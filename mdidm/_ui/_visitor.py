"""The visitor in this tab: her workspace, her browser's shelf, and what she has yet to be told."""

from collections import Counter
from copy import copy
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from mdidm._recipes import Workspace
from mdidm._ui._store import STORE, Shelf

COOKIE = "mdidm"


@dataclass(eq=False)
class Visitor:
    """One Streamlit session. A reload makes a new one, from the address and the shelf."""

    shelf: Shelf
    workspace: Workspace
    tab: str
    page: str = ""
    next_page: str = ""
    notices: dict[str, str] = field(default_factory=dict)  # the kind of each text
    told: dict[str, str] = field(default_factory=dict)  # the notices of the last run
    defaults: set[str] = field(default_factory=set)  # the settings that nobody chose
    labels: set[str] = field(default_factory=set)  # of the jobs that this run asked for
    jobs: Counter[str] = field(default_factory=Counter)  # how often it asked for each


def visitor() -> Visitor:
    if (found := st.session_state.get("visitor")) is None:
        context = get_script_run_ctx()
        assert context is not None, "only the script's thread has a visitor"
        shelf = STORE.shelf_of(st.context.cookies.get(COOKIE))
        own = copy(shelf.workspace)
        own.settings = {}
        found = st.session_state["visitor"] = Visitor(shelf, own, context.session_id)
    known: Visitor = found
    return known


def workspace() -> Workspace:
    """This tab's settings, and the graphs that this browser has loaded."""
    return visitor().workspace


def tell(text: str, kind: str = "info") -> None:
    """Put a notice at the top of the page, from a run or a callback. `kind` is as in `notice`."""
    visitor().notices[text] = kind


def go_to(page: str) -> None:
    """Open that page, such as "compare", on the next run. A callback cannot do so itself."""
    visitor().next_page = page
