"""The address holds the present page's view and nothing else, so it is safe to pass on.

A view is the settings that the page read in its last run. The tab's other settings stay in the
browser's storage, under a name in the address, so that a reload brings them back too.
"""

import json
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from mdidm._errors import InputError
from mdidm._migrations import update_digests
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


def view_settings(keys: set[str] | None = None) -> dict[str, Any]:
    """Return the settings that the present page shows, with the names of the files they need."""
    who = visitor()
    keys = who.read if keys is None else keys
    name_files()
    view = {
        key: value
        for key, value in list(who.workspace.settings.items())
        # A page that waits for a job or a file has not reached the choices that come after it.
        if key in keys or (who.unfinished and key in who.linked and _is_plain(value))
    }
    return with_file_names(without_unused_source(view))


def follow_address() -> None:
    """Start a new tab, or a reloaded one, on the settings in its address."""
    who = visitor()
    text = st.query_params.get(LINK_PARAMETER)
    name = st.query_params.get(_KEPT_PARAMETER)
    if name and not text and name not in who.storage.kept_settings:
        raise InputError(
            "This view had too many edits for an address, and the server does not hold them "
            "for this browser. Open the workspace that was saved with it."
        )
    view = decode_link(text) if text else {}
    if text or name:
        who.workspace.settings = json.loads(who.storage.kept_settings.get(name or "", "{}")) | view
        who.linked = set(view)
        update_digests(who.workspace.settings, dict(who.workspace.data))


def _keep_settings() -> str:
    """Put all of this tab's settings in its browser's storage, and return their name there."""
    who = visitor()
    name = who.kept_name
    kept = who.storage.kept_settings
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


def _parameters(view: dict[str, Any]) -> dict[str, str]:
    """Return the address's parameters for a view. One that is not needed is empty."""
    try:
        text = encode_link(view)
    except InputError:
        text = ""
    is_whole = text and view == visitor().workspace.settings
    return {LINK_PARAMETER: text, _KEPT_PARAMETER: "" if is_whole else _keep_settings()}


def write_address() -> None:
    """Bring the address up to date with the view."""
    view = view_settings()
    visitor().linked = set(view)
    parameters = _parameters(view)
    was_too_large = LINK_PARAMETER not in st.query_params and _KEPT_PARAMETER in st.query_params
    if not parameters[LINK_PARAMETER] and not was_too_large:
        tell("This view is too large for a link. Save the workspace to pass it on.")
    for name, text in parameters.items():
        _set_parameter(name, text)


def query_text() -> str:
    """Return the address's query after a change that came without a run."""
    who = visitor()
    keys = who.read | who.linked  # a run that has just begun has not read them all yet
    return urlencode(
        {name: text for name, text in _parameters(view_settings(keys)).items() if text}
    )
