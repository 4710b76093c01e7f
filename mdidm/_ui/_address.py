"""The address holds the present page's view and nothing else, so it is safe to pass on.

A view is the settings that the page read in its last run. The tab's other settings stay on the
browser's shelf, under a name in the address, so that a reload brings them back too.
"""

import json
import secrets
from typing import Any

import streamlit as st

from mdidm._errors import InputError
from mdidm._recipes import decode_link, encode_link
from mdidm._ui._sides import without_unused_source
from mdidm._ui._uploaded import digests_in, name_files, with_file_names
from mdidm._ui._visitor import tell, visitor

LINK_PARAMETER = "s"
_KEPT_PARAMETER = "kept"
_MOST_KEPT = 50


def _is_plain(value: Any) -> bool:
    """Tell whether a setting is a mere choice, which names no graph and no file."""
    return not isinstance(value, dict) and not digests_in(value)


def view_settings() -> dict[str, Any]:
    """Return the settings that the present page shows, with the names of the files they need."""
    who = visitor()
    name_files()
    view = {
        key: value
        for key, value in who.workspace.settings.items()
        # A page that waits for a job or a file has not reached the choices that come after it.
        if key in who.read or (who.unfinished and key in who.linked and _is_plain(value))
    }
    return with_file_names(without_unused_source(view))


def follow_address() -> None:
    """Start a new tab, or a reloaded one, on the settings in its address."""
    who = visitor()
    text = st.query_params.get(LINK_PARAMETER)
    name = st.query_params.get(_KEPT_PARAMETER)
    if name and not text and name not in who.shelf.kept_settings:
        raise InputError(
            "This view had too many edits for an address, and the server does not hold them "
            "for this browser. Open the workspace that was saved with it."
        )
    view = decode_link(text) if text else {}
    if text or name:
        who.workspace.settings = json.loads(who.shelf.kept_settings.get(name or "", "{}")) | view
        who.linked = set(view)


def _keep_settings() -> str:
    """Put all of this tab's settings on its browser's shelf, and return their name there."""
    who = visitor()
    name: str = st.session_state.setdefault("kept settings", secrets.token_urlsafe(9))
    kept = who.shelf.kept_settings
    kept.pop(name, None)
    kept[name] = json.dumps(who.workspace.settings)
    for oldest in list(kept)[:-_MOST_KEPT]:
        kept.pop(oldest, None)
    return name


def _set_parameter(name: str, text: str) -> None:
    if not text:
        st.query_params.pop(name, None)
    elif st.query_params.get(name) != text:
        st.query_params[name] = text


def write_address() -> None:
    """Bring the address up to date with the view."""
    who = visitor()
    view = view_settings()
    who.linked = set(view)
    try:
        text = encode_link(view)
    except InputError:
        text = ""
        if LINK_PARAMETER in st.query_params or _KEPT_PARAMETER not in st.query_params:
            tell("This view is too large for a link. Save the workspace to pass it on.")
    is_whole = text and view == who.workspace.settings
    _set_parameter(LINK_PARAMETER, text)
    _set_parameter(_KEPT_PARAMETER, "" if is_whole else _keep_settings())
