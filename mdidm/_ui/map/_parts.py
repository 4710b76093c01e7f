"""The tables, lists of pairs and small drawings that several views of the Map page have."""

import html
from collections.abc import Sequence
from typing import Any

import streamlit as st
from plotly.colors import get_colorscale

from mdidm._charts import SCALE, Figure, colour_by_features, drawing
from mdidm._distances import Metric
from mdidm._graphs import Collection
from mdidm._labels import label_text
from mdidm._text import number
from mdidm._ui._cache import key_of
from mdidm._ui._controls import pick
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, row, table
from mdidm._ui._sides import open_in_compare
from mdidm._ui._sources import Picked
from mdidm._ui._work import cached
from mdidm._ui.map._inputs import MapInputs, class_count

_MOST_IN_LEGEND = 16
#: The browser gets every option of a list, at every run.
MOST_IN_LIST = 3000


def short_table(frame: Any, key: str) -> None:
    """Draw a table of a few rows' height."""
    table(frame, key, digits=4, height=min(250, 38 + 35 * len(frame)))


def pair_control(inputs: MapInputs, key: str, pairs: Any, test: Picked | None = None) -> int:
    """Draw a list of pairs with a button that opens one in Compare. Return the chosen position.

    `pairs` has shape (pairs, 2). In the shift test, the second graphs are those of `test`.
    """
    second = test or inputs.data
    names = inputs.neighbours.names
    second_names = inputs.shift.test_names if inputs.shift else names
    titles = [f"{names[a][:30]} and {second_names[b][:30]}" for a, b in pairs[:MOST_IN_LIST]]
    entries = key_of(titles)[:8]  # the choice is forgotten when these change
    setting = Setting[Any](key, ["", 0], lambda value: value)
    stored = setting.get()
    k = next((k for k in range(len(titles)) if stored == [entries, k]), 0)
    metrics = [inputs.metric] if isinstance(inputs.metric, Metric) else []
    with row(vertical_alignment="bottom"):
        options = dict(enumerate(titles))
        pick("Pair", options, key, k, lambda k: setting.set([entries, k]), width=300)
        recipes = inputs.data.recipe(pairs[k, 0]), second.recipe(pairs[k, 1])
        open_in_compare(*recipes, key, *metrics, label="Open this pair in Compare")
    return k


def _legend(figure: Figure) -> str:
    """Return the colours of a drawing's nodes as HTML that wraps."""
    items = {}
    for trace in figure.data:
        if (marker := trace.marker).cmin is not None:
            stops = ",".join(colour for _, colour in get_colorscale(SCALE))
            bar = f'<i style="width:8em;background:linear-gradient(to right,{stops})"></i>'
            items[""] = f"{number(marker.cmin, digits=3)} {bar} {number(marker.cmax, digits=3)}"
        elif trace.name and isinstance(marker.color, str):  # the name is escaped already
            items[trace.name] = f'<i style="background:{marker.color}"></i> {trace.name}'
    shown = ["Nodes:", *list(items.values())[:_MOST_IN_LEGEND]] if items else []
    if len(items) > _MOST_IN_LEGEND:
        shown.append(f"and {len(items) - _MOST_IN_LEGEND} more")
    spans = "".join(f"<span>{item}</span>" for item in shown)
    return f'<div class="map-legend">{spans}</div>'


def _thumbnails(graphs: Collection, height: int) -> tuple[list[Figure], str]:
    """Return drawings in shared colours, and their legend."""
    colouring = colour_by_features(graphs)
    small = [
        drawing([graph], colouring=colouring.only(k), legend=False, height=height)
        for k, graph in enumerate(graphs)
    ]
    return small, _legend(drawing([graphs[0]], colouring=colouring))


def _name_and_label(inputs: MapInputs, graph: int) -> str:
    name = str(inputs.neighbours.names[graph])
    if len(name) > 60:
        name = f"{name[:59]}…"
    labels = inputs.graphs.labels
    if labels is None or not (text := label_text(labels[graph : graph + 1].tolist()[0])):
        return name
    if cached(class_count, inputs.graphs):
        return f"{name}, class {text[:30]}"
    return f"{name}, label {number(labels[graph])}"


def gallery(
    inputs: MapInputs, key: str, captions: dict[int, str], across: int = 2, height: int = 190
) -> Sequence[Any]:
    """Draw small graphs with their captions, so many to a row. Return each one's card."""
    pictures, legend = cached(_thumbnails, inputs.graphs[list(captions)], height)
    cards = []
    for k, (graph, caption) in enumerate(captions.items()):
        if k % across == 0:
            columns = st.columns(min(across, len(captions)), gap="xxsmall")
        cards.append(columns[k % across].container(gap=None, key=f"card-{key}-{k}"))
        with cards[-1]:
            about = html.escape(_name_and_label(inputs, graph))
            st.html(f'<div class="card-text"><b>{html.escape(caption)}</b><br>{about}</div>')
            chart(pictures[k], f"thumbnail-{key}-{k}")
    st.html(legend)
    return cards
