"""One graph: bring it in, look at it, change it, and pass it on."""

import streamlit as st

from mdidm._ui import Setting
from mdidm._ui.graphs import (
    export_view,
    features_view,
    overview,
    sidebar,
    tables_view,
    workspace_view,
)

VIEWS = {"features": "Features", "tables": "Tables", "export": "Export", "workspace": "Workspace"}
PANELS = {"features": features_view, "tables": tables_view, "export": export_view}

sidebar()
with st.container(gap="xsmall"):
    shown = overview()

view = Setting.choice("graphs.view", "View", VIEWS, renamed={"edit": "features"}).tabs()
if view == "workspace":
    workspace_view()
elif shown is not None:
    PANELS[view](shown)
