"""One graph: bring it in, look at it, change it, and pass it on."""

import streamlit as st

from mdidm._ui.graphs import overview, sidebar, views

sidebar()
with st.container(gap="xsmall"):
    shown = overview()
views(shown)
