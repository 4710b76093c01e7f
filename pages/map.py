"""A collection as maps under several distances, and what those distances say about it."""

import streamlit as st

from mdidm._ui import _show, _widgets
from mdidm._ui.map import _browse, _learning, _maps, _scene, _shift

VIEWS = {
    "neighbours": ("Neighbours", _browse.neighbours),
    "trust": ("Map quality", _maps.trust),
    "matrix": ("Matrix", _browse.matrix),
    "clusters": ("Clusters", _learning.clusters),
    "classify": ("Classification", _learning.classification),
    "duplicates": ("Duplicates", _browse.duplicate_groups),
    "cover": ("Covering", _learning.covers),
    "shift": ("Shift", _shift.show),
}

with st.container(gap="xsmall"):
    scene = _scene.scene()
    with _show.guard():
        _maps.show(scene)

chosen = _widgets.tabs({key: title for key, (title, _) in VIEWS.items()}, "map.view")
VIEWS[chosen][1](scene)
