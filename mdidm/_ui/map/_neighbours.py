"""The view of one graph beside its nearest."""

import streamlit as st

from mdidm._text import number, shown
from mdidm._ui._controls import bound, pick
from mdidm._ui._show import sentence
from mdidm._ui._work import cached
from mdidm._ui.map import _parts
from mdidm._ui.map._maps import quality
from mdidm._ui.map._scene import Scene


def _graph_control(scene: Scene) -> int:
    setting, names = _parts.graph_setting(scene), scene.focus.names

    def choose(graph: int) -> None:
        setting.set(graph)
        _parts.light(scene, None)

    graph = setting.get(quiet=True)
    if len(names) <= _parts.MOST_IN_LIST:
        pick("Graph", dict(enumerate(names)), setting.key, graph, choose, width=320)
    else:
        limits = {"min_value": 0, "max_value": len(names) - 1, "width": 200}
        bound(st.number_input, "map.graph:box", graph, choose, label="Graph number", **limits)
    furthest = int(scene.focus.gaps.argmax())
    st.button("Choose the furthest from all others", on_click=choose, args=(furthest,))
    return graph


def neighbours(scene: Scene) -> None:
    """A graph beside its nearest, the outliers, and the quality of the maps."""
    found = scene.focus
    with st.container(horizontal=True, vertical_alignment="bottom"):
        graph = _graph_control(scene)
    distances, others = found.of(graph)
    captions = ["Ringed on the maps", *(f"At distance {number(value)}" for value in distances[:3])]
    places = _parts.gallery(scene, "near", [graph, *others[:3]], captions)
    for k, place in enumerate(places[1:]):
        with place:
            _parts.compare_button(scene, graph, others[k], f"near-{k}")
    left, right = st.columns(2)
    with left:
        sentence(f"The {len(others):,} nearest to {shown(found.names[graph])} under {found.title}.")
        _parts.rows(found.to_frame(graph), "neighbours")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            other = others[
                _parts.row_choice("Neighbour", "map.neighbour", list(found.names[others]))
            ]
            _parts.compare_button(scene, graph, other, "any", "Open this pair in Compare")
    with right:
        sentence(found.summary)
        _parts.rows(cached(found.to_frame), "outliers")
    scene.script.add(
        f"tables += [neighbours[chosen].to_frame({graph}), neighbours[chosen].to_frame()]"
    )
    quality(scene)
