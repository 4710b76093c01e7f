"""The view of copies and their relatives, and of close pairs with different labels."""

import streamlit as st

from mdidm import analysis
from mdidm._distances import Metric, zero_reason
from mdidm._text import number
from mdidm._ui._settings import Setting
from mdidm._ui._show import guard, sentence
from mdidm._ui._work import cached, compute
from mdidm._ui.map import _parts
from mdidm._ui.map._scene import Scene

#: For each kind: the caption of a graph of that kind, and what the kind means.
_KINDS = {
    "copy": ("A copy", "Each is the same {noun} as an earlier one, so deleting it loses none."),
    "undecided": ("Perhaps a copy", "Each may or may not be the same {noun} as an earlier one."),
    "stereoisomer": (
        "A stereoisomer",
        "Each differs from an earlier molecule only in its stereochemistry, or in how much of "
        "that is given. The distances do not see stereochemistry.",
    ),
    "salt": (
        "Another form of its parent",
        "Each has the atoms and bonds of an earlier molecule once counter-ions, solvents and "
        "charges are removed from both.",
    ),
    "lookalike": (
        "Different, but at distance 0",
        "Each is at distance 0 from an earlier {noun}, and yet a different one.",
    ),
}


def _pairs(scene: Scene, found: analysis.Duplicates, kind: str) -> None:
    caption, meaning = _KINDS[kind]
    sentence(meaning.format(noun=found.relatives.noun))
    frame = cached(found.to_frame, kind)
    titles = [
        f"{a[:30]} and {b[:30]}" for a, b in zip(frame["first name"], frame["name"], strict=True)
    ]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        pair = frame.iloc[_parts.row_choice("Pair", "map.group", titles)]
        a, b = int(pair["first"]), int(pair["graph"])
        _parts.compare_button(scene, a, b, "twins", "Open these two in Compare")
        st.button("Light them on the maps", on_click=_parts.light, args=(scene, [a, b]))
    _parts.gallery(scene, "twins", [a, b], ["The earlier one", caption])
    if kind == "lookalike" and isinstance(found.metric, Metric):
        reason = zero_reason(scene.graphs[a], scene.graphs[b], found.metric)
        sentence(f"Why these two are at distance 0. {reason}")
    _parts.rows(frame, kind)
    scene.script.add(f"tables.append(duplicates.to_frame({kind!r}))")


def _relatives(scene: Scene) -> None:
    found = _parts.duplicates(scene)
    sentence(found.summary)
    titles = {
        kind: f"{title} ({len(graphs):,})"
        for kind, title in found.relatives.titles().items()
        if len(graphs := found.relatives.of_kind(kind))
    }
    if titles:
        setting = Setting.choice("map.relation", "Kind", titles)
        setting.get(quiet=True)
        _pairs(scene, found, setting.tabs())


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
    """The copies and their relatives, and the close pairs with different labels."""
    st.markdown("**Copies, and graphs that are merely alike**")
    with guard():
        _relatives(scene)
    st.markdown("**Close pairs with different labels**")
    if scene.graphs.labels is None:
        sentence("These graphs have no labels.")
    else:
        _conflicts(scene)
