"""Sinkhorn against the exact distance, and what the exact distance costs on this host."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mdidm._ui import _show, _widgets
from mdidm._ui.accuracy import _answer, _inputs, _views

VIEWS: dict[str, tuple[str, Callable[[_inputs.Experiment], None]]] = {
    "reg": ("Regularisation", partial(_views.sweep, "reg")),
    "max_iter": ("Iterations", partial(_views.sweep, "max_iter")),
    "network": ("A network's ratio", _views.network),
    "growth": ("Run time against size", _views.growth),
}

experiment = _inputs.sidebar()
with st.container(gap=None), _show.guard():
    _answer.show(experiment)

chosen = _widgets.tabs({key: title for key, (title, _) in VIEWS.items()}, "accuracy.view")
VIEWS[chosen][1](experiment)
