"""The address always holds the present view, so a reload or a link brings it back."""

import json
import secrets

import streamlit as st

from mdidm._errors import InputError
from mdidm._recipes import decode_link, encode_link
from mdidm._ui._uploaded import name_files
from mdidm._ui._visitor import tell, visitor

LINK_PARAMETER = "s"
#: Stands in for settings that are too long for an address, which stay on the browser's shelf.
_LONG_PARAMETER = "kept"
_MOST_LONG_VIEWS = 20


def link_text() -> str:
    """The present settings for a link. Raises an InputError if they are too large for one."""
    name_files()
    return encode_link(visitor().workspace.settings)


def follow_address() -> None:
    """Start a new tab, or a reloaded one, on the settings in its address."""
    who = visitor()
    if text := st.query_params.get(LINK_PARAMETER):
        who.workspace.settings = decode_link(text)
    elif name := st.query_params.get(_LONG_PARAMETER):
        if name not in who.shelf.long_views:
            raise InputError(
                "This view had too many edits for an address, and the server does not hold them "
                "for this browser. Open the workspace that was saved with it."
            )
        who.workspace.settings = json.loads(who.shelf.long_views[name])


def write_address() -> None:
    who = visitor()
    try:
        parameter, other, text = LINK_PARAMETER, _LONG_PARAMETER, link_text()
    except InputError:
        parameter, other = _LONG_PARAMETER, LINK_PARAMETER
        text, views = st.session_state.get("long view", ""), who.shelf.long_views
        if not text:
            text = st.session_state["long view"] = secrets.token_urlsafe(9)
            tell("This view is too large for a link. Save the workspace to pass it on.")
        views.pop(text, None)
        views[text] = json.dumps(who.workspace.settings)
        for name in list(views)[:-_MOST_LONG_VIEWS]:
            del views[name]
    if st.query_params.get(parameter) != text:
        st.query_params.pop(other, None)
        st.query_params[parameter] = text
