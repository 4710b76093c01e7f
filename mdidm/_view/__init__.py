"""The linked view's side in Python: its data, its answers, the notebook's widget and HTML files.

The view itself is the JavaScript in assets/view. Nothing here needs the app.
"""

from mdidm._view._content import GraphSource, Unfinished, ViewContent, slider_step
from mdidm._view._data import options_of
from mdidm._view._html import asset, script, web_page
from mdidm._view._picture import view
from mdidm._view._state import DEFAULT_STATE, Edit, State, check_edits, check_path, check_state

__all__ = [
    "DEFAULT_STATE",
    "Edit",
    "GraphSource",
    "State",
    "Unfinished",
    "ViewContent",
    "asset",
    "check_edits",
    "check_path",
    "check_state",
    "options_of",
    "script",
    "slider_step",
    "view",
    "web_page",
]
