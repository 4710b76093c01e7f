"""Views for looking around a collection: neighbours, the matrix, and duplicates."""

import io
from functools import partial

import numpy as np
import streamlit as st

from mdidm._charts import Figure
from mdidm._distances import zero_reason
from mdidm._text import count, number
from mdidm._types import Floats
from mdidm._ui import _jobs, _show, _state, _widgets
from mdidm._ui.map import _parts
from mdidm._ui.map._scene import Scene, Space
from mdidm.analysis._collection._clustering import similarity_order
from mdidm.analysis._collection._duplicates import Duplicates, duplicates
from mdidm.analysis._collection._embedding import nearest, rank_agreement, some_pairs
from mdidm.plots._collection import _map

_MOST_PAIRS = 100_000


def neighbours(scene: Scene) -> None:
    graph, names = _parts.current_graph(scene), dict(enumerate(scene.names))
    with st.container(horizontal=True, vertical_alignment="center"):
        save = partial(_state.store, "map.graph")
        _widgets.pick(
            "Graph", names, "map.graph", graph, save, width=260, label_visibility="collapsed"
        )
        space = _parts.focus_control(scene.spaces, label_visibility="collapsed")
    others = nearest(space.matrix, graph, len(names)).tolist()
    captions = [f"At distance {number(space.matrix[graph, other])}" for other in others[:3]]
    places = _parts.gallery(scene, "near", [graph, *others[:3]], ["Ringed on the maps", *captions])
    for position, place in enumerate(places[1:]):
        with place:
            key = f"near-{position}"
            _parts.compare_button(scene, space, graph, others[position], key, "Open in Compare")
    columns = {each.title: each.matrix[graph, others] for each in scene.spaces}
    _show.sentence(
        f"All the other graphs, by their distance from {names[graph]} under {space.title}."
    )
    rows = {"Graph": [names[other] for other in others]} | columns
    _show.table(rows, "neighbours", digits=4, height=min(250, 38 + 35 * len(others)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {other: names[other] for other in others}
        other = _parts.passing_choice("Compare it with any graph", titles)
        _parts.compare_button(scene, space, graph, other, "any", "Open this pair in Compare")


def _ordered(scene: Scene, space: Space, by_label: bool) -> tuple[Figure, str]:
    order, classes = similarity_order(space.matrix), scene.classes
    n, total = len(order), space.matrix.sum()
    text = f"The mean distance between two graphs is {number(total / (n * (n - 1)))}."
    if classes is not None and 1 < len(classes.names) < n:
        same = classes.of_graph[:, None] == classes.of_graph
        within, between = space.matrix[same].sum() / (same.sum() - n), space.matrix[~same].mean()
        text = f"The mean distance is {number(within)} within a label and {number(between)} across."
    if by_label and classes is not None:
        order = order[np.argsort(classes.of_graph[order], kind="stable")]
    if n > _map.MOST_CELLS:
        text += " Each cell is the mean of a block of pairs."
    return _map.ordered_matrix(
        space.matrix, order, classes if by_label else None, space.title
    ), text


def _correlations(scene: Scene) -> Floats:
    pairs = some_pairs(len(scene.graphs), _MOST_PAIRS)
    return rank_agreement([space.matrix[pairs] for space in scene.spaces])


def _agreement(scene: Scene) -> None:
    titles = [space.title for space in scene.spaces]
    inputs = "agreement", [space.key for space in scene.spaces]
    values = _jobs.cached(inputs, partial(_correlations, scene))
    pairs = zip(*np.triu_indices(len(titles), 1), strict=True)
    ranked = sorted((values[i, j], i, j) for i, j in pairs if np.isfinite(values[i, j]))
    if not ranked:
        _show.notice("Agreement in rank needs two distances that each vary from pair to pair.")
        return
    least, most = (f"{titles[i]} and {titles[j]} ({v:.2f})" for v, i, j in (ranked[0], ranked[-1]))
    total = len(scene.graphs) * (len(scene.graphs) - 1) // 2
    over = f"a sample of {_MOST_PAIRS:,}" if total > _MOST_PAIRS else f"all {total:,}"
    text = f"Over {over} pairs, {most} agree best, and {least} least."
    if len(ranked) == 1:
        text = f"Over {over} pairs, this is the agreement of {most}."
    _show.chart(_map.agreement(values, titles), "agreement", text)


def matrix(scene: Scene) -> None:
    with st.container(horizontal=True):
        space = _parts.focus_control(scene.spaces)
        orders = ({"label": "By label"} if scene.classes else {}) | {"similarity": "By similarity"}
        by_label = _widgets.choice("Order", orders, "map.order", pills=True) == "label"
    left, right = st.columns(2)
    with left:
        inputs = "ordered matrix", space.key, by_label
        figure, text = _jobs.cached(inputs, partial(_ordered, scene, space, by_label))
        _show.chart(figure, "matrix", text)
        _show.download("The matrix, for NumPy", partial(_npy, space.matrix), f"{space.name}.npy")
    with right:
        _agreement(scene)


def _npy(values: Floats) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, values)
    return buffer.getvalue()


def _duplicates_of(scene: Scene, space: Space) -> Duplicates:
    classes = scene.classes.of_graph if scene.classes else None
    return _jobs.cached(("duplicates", space.key), partial(duplicates, space.matrix, classes))


def _duplicates_tile(scene: Scene, space: Space) -> _show.Tile:
    found = _duplicates_of(scene, space)
    groups = f"{count(len(found.groups), 'group')} at distance 0"
    if scene.classes is None:
        return _show.Tile(
            space.title, f"{found.n_distinct:,} distinct", [groups], space.series.colour
        )
    conflicts = f", {found.conflicts:,} with labels that disagree" if found.groups else ""
    lines = "is the cap on accuracy.", f"{groups}{conflicts}."
    return _show.Tile(space.title, f"{found.accuracy_cap:.1%}", lines, space.series.colour)


def duplicate_groups(scene: Scene) -> None:
    _show.tiles([_duplicates_tile(scene, space) for space in scene.spaces])
    _show.sentence(
        "A network that a distance fits, at this depth and on these features, gives one answer to "
        "all the graphs of a group. Where their labels disagree it must get some of them wrong."
    )
    row = st.container(horizontal=True)
    with row:
        space = _parts.focus_control(scene.spaces)
    found = _duplicates_of(scene, space)
    if not found.groups:
        _show.sentence(f"{space.title} tells all {len(scene.graphs):,} graphs apart.")
        return
    titles = {
        k: f"{k + 1}: {len(group):,} graphs" + (", labels disagree" if lost else "")
        for k, (group, lost) in enumerate(zip(found.groups, found.lost, strict=True))
    }
    with row:
        members = found.groups[_parts.passing_choice("Group", titles)]
    if scene.classes is not None:  # one of each label comes first
        firsts = np.sort(np.unique(scene.classes.of_graph[members], return_index=True)[1])
        members = np.concatenate([members[firsts], np.delete(members, firsts)])
    a, b, *_ = shown = members[:4].tolist()
    _parts.gallery(scene, "twins", shown, ["The first", *["At distance 0"] * (len(shown) - 1)])
    if space.metric is not None:
        reason = zero_reason(scene.graphs[a], scene.graphs[b], space.metric)
        _show.sentence(f"Why the first two are at 0. {reason}")
    with st.container(horizontal=True):
        _parts.compare_button(scene, space, a, b, "twins", "Open the first two in Compare")
        st.button("Light them on the maps", on_click=_parts.select, args=(scene, members.tolist()))
    rows = {
        "Group": np.arange(1, len(titles) + 1),
        "Size": [len(group) for group in found.groups],
        **({"Bound to be wrong": found.lost} if scene.classes else {}),
        "Graphs": ["; ".join(scene.names[graph] for graph in group) for group in found.groups],
    }
    _show.table(rows, "duplicates", height=min(250, 38 + 35 * len(titles)))
