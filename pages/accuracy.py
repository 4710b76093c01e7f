"""Sinkhorn against the exact distance, and what the exact distance costs on this host."""

import streamlit as st

from mdidm._ui import Setting, guard
from mdidm._ui.accuracy import experiment, growth_view, headline, network_view, sweep_view

VIEWS = {
    "reg": "Regularisation",
    "max_iter": "Iterations",
    "network": "A network's ratio",
    "growth": "Run time against size",
}

it, found = experiment(), None
with st.container(gap=None), guard():
    found = headline(it)
view = Setting.choice("accuracy.view", "View", VIEWS).tabs()
if view == "growth":
    growth_view()
elif view == "network":
    network_view(it)
elif found is not None:
    sweep_view(it, found, view)
