"""The Compare page's sidebar."""

from functools import partial

import streamlit as st

from mdidm._ui import (
    SCALING,
    SIDES,
    TYPED,
    b_follows_a,
    changes_form,
    distances_setting,
    fold,
    follow_a,
    model_picker,
    options_control,
    pick_graph,
    send_to,
    way_back,
)


def _side(side: str) -> None:
    other = ("A, with changes", b_follows_a(), follow_a) if side == "b" else None
    send = partial(send_to, side)
    pick_graph(SIDES[side], SIDES[side].label, save=send, other=other, folded=True)
    changes_form(side)


def inputs() -> list[str]:
    """Draw the sidebar, and return the names of the chosen distances."""
    distances = distances_setting()
    with st.sidebar, st.container(gap="xsmall"):
        _side("a")
        _side("b")
        way_back()
        if (more := fold("Distances and scaling", "distances", ":material/straighten:")).open:
            with more:
                options_control(distances.draw())
                SCALING.draw()
                TYPED.draw()
        if (model := fold("A model's predictions", "model", ":material/network_node:")).open:
            with model:
                model_picker(optional=True)
    return distances.get()
