"""The view of graphs at distance 0, and of close pairs with different labels."""

import numpy as np
import streamlit as st

from mdidm import analysis
from mdidm._distances import Metric, zero_reason
from mdidm._labels import categories
from mdidm._text import number
from mdidm._ui._show import guard, sentence
from mdidm._ui._work import cached, compute
from mdidm._ui.map import _parts
from mdidm._ui.map._scene import Scene


def _groups(scene: Scene) -> None:
    found = _parts.duplicates(scene)
    sentence(found.summary)
    if not found.groups:
        return
    titles = [
        f"{k + 1}: {len(group):,} graphs" + ", labels disagree" * (k < found.conflicting)
        for k, group in enumerate(found.groups)
    ]
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        members = found.groups[_parts.row_choice("Group", "map.group", titles)]
    if found.labels is not None:  # one of each label comes first
        firsts = np.sort(np.unique(categories(found.labels[members])[1], return_index=True)[1])
        members = np.concatenate([members[firsts], np.delete(members, firsts)])
    a, b, *_ = shown = members[:4].tolist()
    with row:
        _parts.compare_button(scene, a, b, "twins", "Open the first two in Compare")
        st.button("Light them on the maps", on_click=_parts.light, args=(scene, members.tolist()))
    kinds = [
        "At 0, undecided if a copy"
        if min(found.copy_of[[a, other]]) < 0
        else "A true copy of the first"
        if found.copy_of[other] == found.copy_of[a]
        else "At 0, but another graph"
        for other in shown[1:]
    ]
    _parts.gallery(scene, "twins", shown, ["The first", *kinds])
    if isinstance(found.metric, Metric) and found.copy_of[a] != found.copy_of[b]:
        reason = zero_reason(scene.graphs[a], scene.graphs[b], found.metric)
        sentence(f"Why the first two are at 0. {reason}")
    _parts.rows(cached(found.to_frame), "duplicates")
    scene.script.add("tables.append(duplicates.to_frame())")


def _conflicts(scene: Scene) -> None:
    seconds = _parts.labelled_seconds(scene, scene.focus)
    found = compute("The close pairs", analysis.conflicts, scene.focus, seconds=seconds)
    sentence(found.summary)
    if not len(found.pairs):
        return
    titles = [f"{k + 1}: {a[:30]} and {b[:30]}" for k, (a, b) in enumerate(found.names)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        k = _parts.row_choice("Pair", "map.pair", titles)
        a, b = found.pairs[k].tolist()
        _parts.compare_button(scene, a, b, "conflict", "Open this pair in Compare")
    _parts.gallery(
        scene, "conflict", [a, b], [f"Pair {k + 1}", f"At distance {number(found.distances[k])}"]
    )
    _parts.rows(cached(found.to_frame), "conflicts")
    scene.script.add("tables.append(analysis.conflicts(neighbours[chosen]).to_frame())")


def copies(scene: Scene) -> None:
    """The groups at distance 0, and the close pairs with different labels."""
    st.markdown("**Graphs at distance 0**")
    with guard():
        _groups(scene)
    st.markdown("**Close pairs with different labels**")
    if scene.graphs.labels is None:
        sentence("These graphs have no labels.")
    else:
        _conflicts(scene)
