"""The visitor's workspace. Every choice lives in its settings, under a stable key.

Keys and values go into links and saved workspaces, so they must keep their meaning in later
releases. What comes back from there is untrusted: check a setting each time it is read.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from mdidm._errors import InputError
from mdidm._recipes import Workspace, decode_link

_Value = TypeVar("_Value")

LINK_PARAMETER = "s"


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = Workspace()
    found: Workspace = st.session_state["workspace"]
    return found


def setting(key: str, default: _Value, check: Callable[[Any], _Value]) -> _Value:
    """The stored value, or `default` if there is none or `check` refuses it with an InputError.

    The default is stored too, so that a link outlives a change of default.
    """
    settings = workspace().settings
    try:
        value = check(settings[key]) if key in settings else default
    except InputError:
        value = default
    settings[key] = value
    return value


def store(key: str, value: Any) -> None:
    """`value` must be plain JSON."""
    workspace().settings[key] = value


def forget(prefix: str) -> None:
    """Return the settings whose keys start with `prefix` to their defaults."""
    settings = workspace().settings
    for key in [key for key in settings if key.startswith(prefix)]:
        del settings[key]


def follow_link() -> None:
    """Take over the settings in the address, once."""
    text = st.query_params.get(LINK_PARAMETER)
    if text and text != st.session_state.get("followed link"):
        st.session_state["followed link"] = text
        workspace().settings = decode_link(text)


def ask_for_compare() -> None:
    """A callback cannot switch pages, so the shell does it on the run that follows."""
    st.session_state["go to compare"] = True


def wants_compare() -> bool:
    return bool(st.session_state.pop("go to compare", False))
