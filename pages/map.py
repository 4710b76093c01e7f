"""A collection as maps under several distances, and what those distances say about it."""

import streamlit as st

from mdidm._ui import Setting, guard
from mdidm._ui.map import (
    clusters,
    copies,
    exports,
    maps,
    neighbours,
    prediction,
    read_scene,
    shift,
    summary,
)

VIEWS = {
    "neighbours": ("Neighbours", neighbours),
    "duplicates": ("Copies and conflicts", copies),
    "clusters": ("Clusters", clusters),
    "classify": ("Prediction", prediction),
    "shift": ("Shift", shift),
}
VIEW = Setting.choice(
    "map.view",
    "View",
    {key: title for key, (title, _) in VIEWS.items()},
    renamed={"trust": "neighbours", "matrix": "clusters", "cover": "classify"},
)

with st.container(gap="xsmall"):
    scene = read_scene()
    with st.container(gap="xsmall"), guard():
        summary(scene)
    with st.container(gap="xsmall"), guard():
        maps(scene)
    view = VIEWS[VIEW.tabs()][1]
    with st.container(gap="xsmall"), guard():
        view(scene)
exports(scene)
