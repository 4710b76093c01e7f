"""The linked view's side in Python: its data, its answers, the notebook's widget and HTML files.

The view itself is the JavaScript in assets/view. Nothing here needs the app.
"""

from mdidm._view._assets import assets, bundle, script, style
from mdidm._view._drawings import GraphSource
from mdidm._view._picture import Picture, view, web_page
from mdidm._view._state import Edit, State, check_edits, check_path, check_state
from mdidm._view._subject import Unfinished, ViewContent, slider_step

__all__ = [
    "Edit",
    "GraphSource",
    "Picture",
    "State",
    "Unfinished",
    "ViewContent",
    "assets",
    "bundle",
    "check_edits",
    "check_path",
    "check_state",
    "script",
    "slider_step",
    "style",
    "view",
    "web_page",
]
