"""A data set as a map, and what a distance says about its copies, clusters, labels and shift."""

import streamlit as st

from mdidm._ui import guard
from mdidm._ui.map import VIEW, clusters, copies, exports, overview, prediction, read_inputs, shift

VIEWS = {
    "neighbours": overview,
    "duplicates": copies,
    "clusters": clusters,
    "classify": prediction,
    "shift": shift,
}

with st.container(gap="xsmall", key="map"):
    with st.container(horizontal=True, vertical_alignment="center", key="map-views"):
        view = VIEW.tabs()
        buttons = st.container(horizontal=True, horizontal_alignment="right", key="map-exports")
    inputs = read_inputs()
    with st.container(gap="xsmall"), guard():
        VIEWS[view](inputs)
with buttons:
    exports(inputs)
