"""The maps at the top of the page, and the view that says how far to trust them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from mdidm._charts import Colouring
from mdidm._graphs import Collection
from mdidm._params import Param
from mdidm._text import count
from mdidm._ui import _jobs, _show, _state, _widgets
from mdidm._ui._jobs import Job, together
from mdidm._ui.map import _parts
from mdidm._ui.map._scene import Scene, Space
from mdidm.analysis._collection import _embedding
from mdidm.analysis._collection._embedding import METHODS, Embedding
from mdidm.plots._collection import _charts as _collection
from mdidm.plots._collection import _map

PERPLEXITY = Param(
    "perplexity",
    "Perplexity of t-SNE",
    10,
    2,
    100,
    help="About how many neighbours it tries to keep close; at most a third of the points.",
)
#: How many of a clicked graph's neighbours light up with it.
_NEIGHBOURS = 5


def _method() -> str:
    return str(_widgets.value_of(Param("method", "", "tsne", choices=(*METHODS,)), "map.method"))


def _inputs(space: Space) -> tuple[str, str, str, int]:
    perplexity = _widgets.value_of(PERPLEXITY, "map.perplexity") if _method() == "tsne" else 0
    return "embedding", space.key, _method(), perplexity


def _embeddings(scene: Scene) -> list[Embedding]:
    seconds = _embedding.embedding_seconds(len(scene.graphs), _method())
    jobs = [
        Job(_inputs(space), partial(_embedding.embed, space.matrix, *_inputs(space)[2:]), seconds)
        for space in scene.spaces
    ]
    return together("The maps", jobs)


def _colour_control(graphs: Collection) -> str:
    titles = {} if graphs.labels is None else {"label": "By label"}
    titles |= {"cluster": "By cluster", "nodes": "By size in nodes", "edges": "By size in edges"}
    titles |= {f"attribute:{name}": f"By {name[:40]}" for name in graphs.attributes}
    return str(
        _widgets.choice("Colour", titles, "map.colour", label_visibility="collapsed", width=190)
    )


def _colouring(scene: Scene, choice: str) -> Colouring:
    graphs = scene.graphs
    if choice == "label" and graphs.labels is not None:
        return _map.by_column("", graphs.labels)
    if choice == "cluster":
        space = _parts.focus(scene.spaces)
        ((best, *_),) = together("The clusters", [_parts.clusterings_job(scene, space)])
        return _map.by_column(f"Clusters under {space.title}:", best.of_graph + 1)
    if choice in ("nodes", "edges"):
        sizes = _jobs.cached((choice, graphs), lambda: [getattr(g, f"n_{choice}") for g in graphs])
        return _map.by_column("", np.array(sizes), amounts=True)
    values = graphs.attributes[choice.removeprefix("attribute:")]
    return _map.by_column("", values, amounts=values.dtype.kind == "f")


def _picked(scene: Scene, space: Space, points: Sequence[Sequence[int]]) -> None:
    """A click lights a graph, its duplicates and its neighbours; a lasso, what it holds."""
    graphs = [int(point[0]) for point in points if 0 <= point[0] < len(scene.graphs)]
    if len(graphs) == 1:
        _state.store("map.graph", graphs[0])
        _state.store("map.distance", space.name)
        graphs += np.flatnonzero(space.matrix[graphs[0]] == 0).tolist()
        graphs += _embedding.nearest(space.matrix, graphs[0], _NEIGHBOURS).tolist()
    _parts.select(scene, graphs)


def _quality(found: Embedding) -> str:
    if len(found.firsts) == 1:
        return "All the graphs are at distance 0."
    trust = f", trust {found.trustworthiness:.2f}" if found.neighbours else ""
    return f"{len(found.firsts):,} points, stress {found.stress:.2f}{trust}"


def _summary(scene: Scene, embeddings: Sequence[Embedding], lit: Sequence[int]) -> str:
    if lit:
        return f"{count(len(lit), 'graph')} lit in every map."
    n, points = len(scene.graphs), [len(found.firsts) for found in embeddings]
    fewest, most = (scene.spaces[int(pick(points))].title for pick in (np.argmin, np.argmax))
    seen = f"{most} tells {max(points):,} of the {n:,} graphs apart"
    if max(points) == 1:
        return (
            f"No distance here tells any of the {n:,} graphs apart. If they do differ, raise the "
            "depth or choose other features."
        )
    if min(points) < max(points):
        seen += f", {fewest} {min(points):,}"
    shared = "; those at distance 0 share a point" if min(points) < n else ""
    return f"{seen}{shared}. Click a point, or use a map's lasso."


def show(scene: Scene) -> None:
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        _widgets.choice("Map", METHODS, "map.method", pills=True, label_visibility="collapsed")
        choice = _colour_control(scene.graphs)
    with st.container(gap=None):
        colouring, embeddings = _colouring(scene, choice), _embeddings(scene)
    with row:
        _parts.legend(colouring, colouring.title)
    lit, ringed, n = _parts.selection(scene), _parts.current_graph(scene), len(scene.spaces)
    for column, space, found in zip(_parts.grid(n), scene.spaces, embeddings, strict=True):
        figure = _map.scatter_map(
            _embedding.turned_like(found.points, embeddings[0].points),
            scene.names,
            colouring,
            METHODS[_method()],
            title=space.title,
            lit=lit,
            ringed=ringed,
            height=420 if n <= 2 else 250,
        )
        with column, st.container(gap=None):
            picked = partial(_picked, scene, space)
            _show.chart(figure, f"map-{space.name}", _quality(found), on_select=picked)
    with st.container(horizontal=True, vertical_alignment="center"):
        _show.sentence(f"{_summary(scene, embeddings, lit)} {scene.network_note}")
        if lit:
            st.button("Clear the selection", on_click=_parts.select, args=(scene, []))


def trust(scene: Scene) -> None:
    embeddings = _embeddings(scene)
    panels = zip(_parts.grid(len(embeddings)), scene.spaces, embeddings, strict=True)
    for column, space, found in panels:
        pairs = partial(_embedding.shepard, space.matrix, found)
        true, shown = _jobs.cached(("shepard", _inputs(space)), pairs)
        text = f"The map's distances are off by {found.stress:.0%} (stress)."
        if found.neighbours:
            text += (
                f" Trustworthiness of the {found.neighbours} nearest: {found.trustworthiness:.3f}."
            )
        with column, st.container(gap=None):
            _show.chart(_collection.shepard(true, shown, space.series), f"trust-{space.name}", text)
    st.caption(
        "Each dot of these Shepard plots is a pair of points, from a sample if there are many; on "
        "a perfect map all lie on the dashed line. Trustworthiness is 1 when the nearest points on "
        "the map are truly the nearest, and about 0.5 for a random map. t-SNE keeps neighbours and "
        "distorts long distances, so the gaps between its clumps mean little. MDS keeps distances."
    )
    if _method() == "tsne":
        with st.container(width=320):
            _widgets.control(PERPLEXITY, "map.perplexity")
