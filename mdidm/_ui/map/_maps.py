"""The maps at the top of the page, and how far to trust them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mdidm import analysis, plots
from mdidm._charts import Figure
from mdidm._graphs import Collection
from mdidm._params import Param
from mdidm._text import count
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, guard, sentence
from mdidm._ui._work import Job, cached, together
from mdidm._ui.map import _parts
from mdidm._ui.map._scene import MOST_SIDE_BY_SIDE, Scene, name_of

METHOD = Setting.choice("map.method", "Map", {"tsne": "t-SNE", "mds": "MDS"}, pills=True)
_ABOUT_PERPLEXITY = "About how many neighbours it keeps close; at most a third of the points."
PERPLEXITY = Setting.of(
    "map.perplexity", Param("perplexity", "Perplexity of t-SNE", 10, 2, 100, help=_ABOUT_PERPLEXITY)
)


def colour_setting(graphs: Collection) -> Setting[str]:
    titles = {} if graphs.labels is None else {"label": "By label"}
    titles |= {"nodes": "By size in nodes", "edges": "By size in edges", "cluster": "By cluster"}
    titles |= {f"attribute:{name}": f"By {name[:40]}" for name in graphs.attributes}
    return Setting.choice("map.colour", "Colour", titles)


def _embeddings(scene: Scene) -> list[analysis.Embedding]:
    if METHOD.get() == "mds":
        call = 'analysis.embed(matrix, "mds") for matrix in matrices'
        jobs = [
            Job(analysis.embed, m, "mds", seconds=3e-6 * m.values.size) for m in scene.matrices()
        ]
    else:
        perplexity = PERPLEXITY.get()
        call = f'analysis.embed(each, "tsne", {perplexity}) for each in neighbours'
        seconds = [min(3e-3 * n, 20 + 2e-3 * n) for n in (s.n_distinct for s in scene.spaces)]
        jobs = [
            Job(analysis.embed, space, "tsne", perplexity, seconds=estimate)
            for space, estimate in zip(scene.spaces, seconds, strict=True)
        ]
    # Whoever has waited for the neighbours wants their map.
    found = together("The maps", jobs, at_once=METHOD.get() == "tsne")
    scene.script.add(f"maps = [{call}]")
    return found


def _sizes(graphs: Collection, what: str) -> Any:
    return np.array([getattr(graph, f"n_{what}") for graph in graphs])


def _colours(scene: Scene, choice: str) -> tuple[Any, bool | None, str]:
    """A value for each graph, whether those are amounts, and Python that makes them."""
    graphs = scene.graphs
    if choice == "label":
        return graphs.labels, None, "colours = graphs.labels"
    if choice in ("nodes", "edges"):
        line = f"colours = [graph.n_{choice} for graph in graphs]"
        return cached(_sizes, graphs, choice), True, line
    if choice == "cluster":
        found, values = _parts.clusterings(scene)[scene.position], np.full(len(graphs), np.nan)
        values[found.sample] = found.clusters + 1
        line = "colours[clusterings[chosen].sample] = clusterings[chosen].clusters + 1"
        return values, False, f"colours = np.full(len(graphs), np.nan)\n{line}"
    values = graphs.attributes[name := choice.removeprefix("attribute:")]
    return values, values.dtype.kind == "f", f"colours = graphs.attributes[{name!r}]"


def _picked(scene: Scene, space: analysis.Neighbours, points: Sequence[Sequence[int]]) -> None:
    """A click chooses a graph, and lights it with its nearest. A lasso lights what it holds."""
    graphs = [int(point[0]) for point in points if 0 <= point[0] < len(scene.graphs)]
    if len(graphs) == 1:
        _parts.graph_setting(scene).set(graphs[0])
        scene.focus_setting.set(name_of(space.metric))
    _parts.light(scene, None if len(graphs) == 1 else graphs)


def _figure(
    found: analysis.Embedding, first: analysis.Embedding, *args: Any, **more: Any
) -> Figure:
    return plots.embedding(found.turned_like(first), *args, **more)


def _sentence(scene: Scene, lit: Sequence[int]) -> str:
    if lit:
        return f"{count(len(lit), 'graph')} lit."
    n, points = len(scene.graphs), [space.n_distinct for space in scene.spaces]
    fewest, most = (scene.spaces[int(pick(points))].title for pick in (np.argmin, np.argmax))
    if max(points) == 1:
        return (
            f"No distance here tells any of the {n:,} graphs apart. If they do differ, raise the "
            "depth or choose other features."
        )
    seen = f"{most} gives the {n:,} graphs {max(points):,} points"
    seen += f", {fewest} {min(points):,}" * (min(points) < max(points))
    return f"{seen}. Click a point, or use a map's lasso."


def maps(scene: Scene) -> None:
    """One map for each distance, in shared colours."""
    row, colour = (
        st.container(horizontal=True, vertical_alignment="center"),
        colour_setting(scene.graphs),
    )
    with row:
        METHOD.draw(label_visibility="collapsed")
        colour.get(quiet=True)
        choice = colour.draw(label_visibility="collapsed", width=190)
    with st.container(gap=None):
        embeddings, (values, amounts, line) = _embeddings(scene), _colours(scene, choice)
    lit, n = _parts.lit(scene), len(embeddings)
    style = {"amounts": amounts, "lit": lit, "ringed": _parts.graph_setting(scene).get(quiet=True)}
    style |= {"height": 560 if len(scene.graphs) > MOST_SIDE_BY_SIDE else 380 if n <= 2 else 230}
    for column, space, found in zip(_parts.grid(n), scene.spaces, embeddings, strict=True):
        figure = cached(_figure, found, embeddings[0], values, legend=False, **style)
        with column, st.container(gap=None):
            picked = partial(_picked, scene, space)
            chart(figure, f"map-{name_of(space.metric)}", found.summary, on_select=picked)
    with row:
        _parts.legend(figure, f"Clusters under {scene.focus.title}:" * (choice == "cluster"))
    with st.container(horizontal=True, vertical_alignment="center"):
        sentence(f"{_sentence(scene, lit)} {scene.network_note}")
        if lit:
            st.button("Clear the selection", on_click=_parts.light, args=(scene, []))
    scene.script.add(
        line,
        f"style = {style}",
        "figures += [plots.embedding(m.turned_like(maps[0]), colours, **style) for m in maps]",
    )


def quality(scene: Scene) -> None:
    st.markdown("**How far to trust the maps**")
    with guard():
        embeddings = _embeddings(scene)
        for column, found in zip(_parts.grid(len(embeddings)), embeddings, strict=True):
            text = f"The map's distances are off by {found.stress:.0%} (stress)."
            if found.n_distinct > 2:
                text += f" Trustworthiness: {found.trustworthiness:.3f}."
            with column, st.container(gap=None):
                chart(cached(plots.shepard, found), f"trust-{name_of(found.metric)}", text)
        scene.script.add("figures += [plots.shepard(each) for each in maps]")
    st.caption(
        "Each dot is a pair of points, from a sample if there are many; on a perfect map all lie "
        "on the dashed line. Trustworthiness is 1 when the nearest points on the map are truly the "
        "nearest, and about 0.5 for a random map. Beyond 100 points, both figures are estimates. "
        "t-SNE keeps neighbours, and the gaps between its clumps mean little. MDS keeps distances."
    )
    if METHOD.get() == "tsne":
        PERPLEXITY.draw(width=320)
