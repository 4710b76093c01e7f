"""The map of a data set, its settings, and how far to trust it."""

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
from mdidm._ui._show import chart, sentence
from mdidm._ui._work import cached, compute
from mdidm._ui.map import _parts
from mdidm._ui.map._inputs import MapInputs

METHOD = Setting.choice(
    "map.method",
    "Layout",
    {"tsne": "t-SNE, which keeps neighbours", "mds": "MDS, which keeps distances"},
    pills=True,
)
PERPLEXITY = Setting.of(
    "map.perplexity", Param("perplexity", "Neighbours that t-SNE keeps (perplexity)", 10, 2, 100)
)
_HIGHLIGHTED = "map highlighted"


def _colour_titles(graphs: Collection) -> dict[str, str]:
    titles = {}
    if graphs.labels is not None:
        titles["label"] = "Class" if cached(_parts.class_count, graphs) else "Label"
    titles |= {"nodes": "Number of nodes", "edges": "Number of edges", "cluster": "Cluster"}
    return titles | {f"attribute:{name}": name[:40] for name in graphs.attributes}


def colour_setting(graphs: Collection) -> Setting[str]:
    return Setting.choice("map.colour", "Colour by", _colour_titles(graphs))


def graph_setting(inputs: MapInputs) -> Setting[int]:
    """Return the setting of the graph that was chosen or clicked last."""
    return Setting.of("map.graph", Param("graph", "Graph", 0, 0, len(inputs.graphs) - 1))


def _highlight(inputs: MapInputs, graphs: Sequence[int] | None) -> None:
    """Fade all but these graphs. None stands for the chosen graph and its nearest."""
    st.session_state[_HIGHLIGHTED] = inputs.graphs.digest, graphs


def choose_graph(inputs: MapInputs, graph: int) -> None:
    """Ring this graph on the map, and highlight it with its nearest."""
    graph_setting(inputs).set(graph)
    _highlight(inputs, None)


def _highlighted(inputs: MapInputs) -> list[int]:
    digest, graphs = st.session_state.get(_HIGHLIGHTED, (None, []))
    if digest != inputs.graphs.digest:
        return []
    if graphs is not None:
        return sorted(set(graphs))
    graph = graph_setting(inputs).get(quiet=True)
    distances, others = inputs.neighbours.of(graph)
    return sorted([graph, *others[: max(5, np.count_nonzero(distances == 0))].tolist()])


def _selected(inputs: MapInputs, points: Sequence[Sequence[int]]) -> None:
    """Choose a clicked graph, or highlight those in a lasso."""
    graphs = [int(point[0]) for point in points if 0 <= point[0] < len(inputs.graphs)]
    if len(graphs) == 1:
        choose_graph(inputs, graphs[0])
    else:
        _highlight(inputs, graphs)


def _embedding(inputs: MapInputs) -> analysis.Embedding:
    if METHOD.get() == "mds":
        matrix = inputs.matrix()
        inputs.script.add('embedding = analysis.embed(matrix, "mds")')
        return compute("The map", analysis.embed, matrix, "mds", seconds=3e-6 * matrix.values.size)
    found = inputs.neighbours
    perplexity = PERPLEXITY.get()
    seconds = min(3e-3 * found.n_distinct, 20 + 2e-3 * found.n_distinct)
    inputs.script.add(f'embedding = analysis.embed(neighbours, "tsne", {perplexity})')
    # Whoever has waited for the neighbours wants their map.
    return compute(
        "The map", analysis.embed, found, "tsne", perplexity, seconds=seconds, at_once=True
    )


def _sizes(graphs: Collection, what: str) -> Any:
    return np.array([getattr(graph, f"n_{what}") for graph in graphs])


def _colours(inputs: MapInputs, choice: str) -> tuple[Any, bool | None]:
    """Return a value for each graph to colour it by, and whether those are amounts."""
    graphs = inputs.graphs
    if choice == "label":
        inputs.script.add("colours = graphs.labels")
        return graphs.labels, None
    if choice in ("nodes", "edges"):
        inputs.script.add(f"colours = [graph.n_{choice} for graph in graphs]")
        return cached(_sizes, graphs, choice), True
    if choice == "cluster":
        found = _parts.clustering(inputs)
        values = np.full(len(graphs), np.nan)
        values[found.sample] = found.clusters + 1
        inputs.script.add(
            "colours = np.full(len(graphs), np.nan)",
            "colours[clustering.sample] = clustering.clusters + 1",
        )
        return values, False
    name = choice.removeprefix("attribute:")
    inputs.script.add(f"colours = graphs.attributes[{name!r}]")
    return graphs.attributes[name], graphs.attributes[name].dtype.kind == "f"


def _figure(found: analysis.Embedding, colours: Any, **style: Any) -> Figure:
    """Draw the map without its title and legend, which the page gives."""
    figure = plots.embedding(found, colours, legend=False, **style)
    return figure.update_layout(title_text="", margin_t=2)


def draw_map(inputs: MapInputs) -> analysis.Embedding:
    """Draw the map under its legend and its settings, and return it."""
    colour = colour_setting(inputs.graphs)
    choice = colour.get(quiet=True)
    highlighted = _highlighted(inputs)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if highlighted:
            which = f"the ringed graph and its {len(highlighted) - 1:,} nearest"
            if st.session_state[_HIGHLIGHTED][1] is not None:
                which = f"the {count(len(highlighted), 'graph')} in your lasso"
            sentence(f"All are faded but {which}.")
            st.button("Show all", type="tertiary", on_click=_highlight, args=(inputs, []))
        else:
            sentence("Each dot is a graph; click one. Dots inside each other are at distance 0.")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        legend = st.container()
        with st.popover("Colour and layout", type="tertiary"):
            colour.draw()
            if METHOD.draw() == "tsne":
                PERPLEXITY.draw()
    with st.container(gap=None):
        found = _embedding(inputs)
        values, amounts = _colours(inputs, choice)
        ringed = graph_setting(inputs).get(quiet=True)
        style = {"amounts": amounts, "lit": highlighted, "ringed": ringed}
        figure = cached(_figure, found, values, **style)
        with st.container(height=300, border=False, key="map-area"):  # see assets/app.css
            chart(figure, "map", on_select=partial(_selected, inputs), stretch=True)
        sentence(found.summary)
    with legend:
        _parts.legend(figure, f"{_colour_titles(inputs.graphs)[choice]}:")
    inputs.script.add(f"figures.append(plots.embedding(embedding, colours, **{style}))")
    return found


def draw_quality(inputs: MapInputs, found: analysis.Embedding) -> None:
    """Draw the distances on the map against the true ones."""
    text = (
        "Each dot here is a pair of graphs; on a perfect map all lie on the dashed line. The "
        f"map's distances are off by {found.stress:.0%} (its stress)."
    )
    if found.n_distinct > 2:
        text += (
            f" Its trustworthiness is {found.trustworthiness:.3f}, where 1 means that the nearest "
            "dots are truly the nearest graphs, and a random map gets about 0.5. Beyond 100 dots, "
            "both figures are estimates."
        )
    chart(cached(plots.shepard, found), "trust", text)
    inputs.script.add("figures.append(plots.shepard(embedding))")
