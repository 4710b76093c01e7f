"""The simulator's entry. Its page switch would skip the shell, so the wanted page comes first."""

import streamlit as st

import app
from mdidm._ui import run_page

wanted = st.session_state["test page"]
run_page(app.HERE, sorted(app.PAGES, key=lambda page: page[0] != wanted))
