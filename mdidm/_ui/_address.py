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
from mdidm._ui._uploaded import digests_in, with_file_names
from mdidm._ui._visitor import tell, visitor

LINK_PARAMETER = "s"
_KEPT_PARAMETER = "kept"
_MOST_KEPT = 50


def view_settings(keys: set[str]) -> dict[str, Any]:
    """Return the settings with these keys, and the names of the files that they need."""
    who = visitor()
    view = {}
    for key, value in list(who.workspace.settings.items()):
        # A page that waits for a job or a file has not reached the choices that come after it.
        is_pending = who.unfinished and key in who.linked
        if key in keys or (is_pending and not isinstance(value, dict) and not digests_in(value)):
            view[key] = value
    return with_file_names(without_unused_source(view))


def follow_address() -> None:
    """Start a new tab, or a reloaded one, on the settings in its address."""
    who = visitor()
    text = st.query_params.get(LINK_PARAMETER)
    name = st.query_params.get(_KEPT_PARAMETER, "")
    if name and not text and name not in who.storage.kept_settings:
        raise InputError(
            "This view had too many edits for an address, and the server does not hold them "
            "for this browser. Open the workspace that was saved with it."
        )
    view = decode_link(text) if text else {}
    if text or name:
        who.workspace.settings = json.loads(who.storage.kept_settings.get(name, "{}")) | view
        who.linked = set(view)
        update_digests(who.workspace.settings, dict(who.workspace.data))


def _parameters(view: dict[str, Any]) -> dict[str, str]:
    """Put all of this tab's settings in the storage, and return the address's parameters."""
    who = visitor()
    kept = who.storage.kept_settings
    kept.pop(who.kept_name, None)
    kept[who.kept_name] = json.dumps(who.workspace.settings)
    for oldest in list(kept)[:-_MOST_KEPT]:
        kept.pop(oldest, None)
    try:
        return {LINK_PARAMETER: encode_link(view), _KEPT_PARAMETER: who.kept_name}
    except InputError:
        return {_KEPT_PARAMETER: who.kept_name}


def write_address() -> None:
    """Bring the address up to date with the view."""
    who = visitor()
    view = view_settings(who.read)
    who.linked = set(view)
    if (parameters := _parameters(view)) != st.query_params.to_dict():
        st.query_params.from_dict(parameters)
        if LINK_PARAMETER not in parameters:
            tell("This view is too large for a link. Save the workspace to pass it on.")


def query_text() -> str:
    """Return the address's query after a change that came without a run."""
    who = visitor()
    # A run that has just begun has not read all its settings yet.
    return urlencode(_parameters(view_settings(who.read | who.linked)))
