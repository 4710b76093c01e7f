"""One graph: bring it in, look at it, change it, and pass it on."""

import streamlit as st

from mdidm._ui import Setting
from mdidm._ui.graphs import (
    export_view,
    features_view,
    loaded_view,
    overview,
    sidebar,
    tables_view,
)

VIEWS = {
    "features": "Features",
    "tables": "Nodes and edges",
    "export": "Export",
    "workspace": "My files",
}
PANELS = {"features": features_view, "tables": tables_view, "export": export_view}

sidebar()
with st.container(gap="xsmall"):
    shown = overview()

view = Setting.choice("graphs.view", "View", VIEWS).tabs()
if view == "workspace":
    loaded_view()
elif shown is not None:
    PANELS[view](shown)
