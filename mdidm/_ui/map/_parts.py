"""What several views of the Map page have in common."""

import html
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st
from plotly.colors import get_colorscale

from mdidm._charts import SCALE, Colouring, by_features, colour, summary
from mdidm._params import Param
from mdidm._text import number
from mdidm._ui import _jobs, _show, _sides, _state, _widgets
from mdidm._ui._jobs import Job
from mdidm._ui.map._scene import Scene, Space
from mdidm.analysis._collection._clustering import Clustering, several_starts
from mdidm.plots._collection import _map

_MOST_IN_LEGEND = 16


def focus(spaces: Sequence[Space]) -> Space:
    """The distance that the views below the maps are about."""
    name = _state.workspace().settings.get("map.distance")
    return next((space for space in spaces if space.name == name), spaces[0])


def focus_control(spaces: Sequence[Space], **arguments: Any) -> Space:
    space, save = focus(spaces), partial(_state.store, "map.distance")
    titles = {each.name: each.title for each in spaces}
    _widgets.pick("Distance", titles, "map.distance", space.name, save, pills=True, **arguments)
    return space


def passing_choice(label: str, titles: Mapping[int, str]) -> int:
    """A list that returns to its first entry whenever its entries change."""
    key = f"map:{label}:{_jobs.key_of(titles)}"
    return int(
        st.selectbox(label, list(titles), format_func=titles.__getitem__, key=key, width=260)
    )


def current_graph(scene: Scene) -> int:
    """The graph that was clicked last."""
    return int(_widgets.value_of(Param("graph", "Graph", 0, 0, len(scene.graphs) - 1), "map.graph"))


def selection(scene: Scene) -> list[int]:
    """The graphs that are lit on every map."""
    digest, graphs = st.session_state.get("map selection", (None, []))
    return list(graphs) if digest == scene.graphs.digest else []


def select(scene: Scene, graphs: Sequence[int]) -> None:
    st.session_state["map selection"] = scene.graphs.digest, sorted(set(graphs))


def cluster_count(scene: Scene) -> Param:
    most = min(12, len(scene.graphs))
    usual = len(scene.classes.names) if scene.classes else 3
    return Param("k", "Clusters", min(max(usual, 2), most), 1, most)


def cluster_key(scene: Scene) -> str:
    """Collections with another number of classes start from their own."""
    return f"map.clusters.{cluster_count(scene).default}"


def clusterings_job(scene: Scene, space: Space) -> Job:
    k = _widgets.value_of(cluster_count(scene), cluster_key(scene))

    def run(progress: Any) -> list[Clustering]:
        return several_starts(space.matrix, k, progress=progress)

    return Job(("k-medoids", space.key, k), run, 1e-7 * space.matrix.size)


def grid(count: int, most: int = 4) -> Iterator[Any]:
    """Columns for so many panels, in even rows of at most `most`."""
    across = math.ceil(count / math.ceil(count / most))
    for start in range(0, count, across):
        yield from st.columns(across, gap="xsmall")[: count - start]


def legend(colouring: Colouring, lead: str) -> None:
    """One legend for several charts."""

    def swatch(paint: str, width: float) -> str:
        style = f"display:inline-block;width:{width}em;height:0.8em;border-radius:0.4em"
        return f'<span style="{style};background:{paint}"></span>'

    values = np.concatenate(colouring.values)
    values = values[np.isfinite(values)]
    if colouring.categories:
        names = colouring.categories
        shown = enumerate(names[:_MOST_IN_LEGEND])
        items = [f"{swatch(colour(k), 0.8)} {html.escape(name[:30])}" for k, name in shown]
        items += [f"and {len(names) - len(items):,} more"] * (len(names) > len(items))
    elif len(values):
        stops = ",".join(shade for _, shade in get_colorscale(SCALE))
        bar = swatch(f"linear-gradient(to right,{stops})", 8)
        items = [f"{number(values.min(), digits=3)} {bar} {number(values.max(), digits=3)}"]
    else:
        items = ["no values"]
    spans = "".join(f"<span>{item}</span>" for item in [html.escape(lead), *items] if item)
    st.html(f'<div style="display:flex;flex-wrap:wrap;gap:0 0.9em;font-size:0.95rem">{spans}</div>')


def compare_button(scene: Scene, space: Space, a: int, b: int, key: str, label: str) -> None:
    metrics = [] if space.metric is None else [space.metric]
    recipes = scene.chosen.recipe(a), scene.chosen.recipe(b)
    _sides.open_in_compare(*recipes, key, *metrics, label=label)


def gallery(scene: Scene, key: str, graphs: Sequence[int], captions: Sequence[str]) -> list[Any]:
    """Small drawings with captions. Returns each one's place, for a button below it."""
    colouring = _jobs.cached(("node colours", scene.graphs), partial(by_features, scene.graphs))
    places = []
    panels = zip(grid(max(4, len(graphs)), 5), graphs, captions, strict=False)
    for position, (column, index, caption) in enumerate(panels):
        graph = scene.graphs[index]
        draw = partial(_map.thumbnail, graph, colouring.marker(index))
        places.append(column.container(border=True, gap="xxsmall", height="stretch"))
        with places[-1]:
            name = html.escape(scene.names[index])
            st.html(f'<div class="tile-line"><b>{html.escape(caption)}</b><br>{name}</div>')
            picture = _jobs.cached(("thumbnail", scene.graphs, index), draw)
            _show.chart(picture, f"{key}-{position}", summary(graph))
    legend(colouring, f"Nodes: {colouring.title}")
    return places
