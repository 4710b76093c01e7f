"""One graph: bring it in, look at it, change it, and pass it on."""

import streamlit as st

from mdidm._ui import _widgets
from mdidm._ui.graphs import (
    _choose_features,
    _edit,
    _export,
    _loaded,
    _overview,
    _source,
    _subject,
    _tables,
)

VIEWS = {
    "edit": "Edit",
    "features": "Features",
    "tables": "Tables",
    "export": "Export",
    "workspace": "Workspace",
}
PANELS = {
    "edit": _edit.show,
    "features": _choose_features.show,
    "tables": _tables.show,
    "export": _export.show,
}

_source.sidebar()
top = st.container(gap="xsmall")
view = _widgets.tabs(VIEWS, "graphs.view")

with top:
    subject = _overview.subject()
    if subject is not None:
        _overview.heading(subject)
        _overview.pictures(subject, editing=view == "edit")
        _overview.report(subject)
    _subject.show_message()

if view == "workspace":
    _loaded.show()
elif subject is not None:
    PANELS[view](subject)
