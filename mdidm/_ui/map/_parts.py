"""What several views of the Map page have in common."""

import html
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st
from plotly.colors import get_colorscale

from mdidm import analysis
from mdidm._charts import SCALE, Figure, colour_by_features, drawing, size_text
from mdidm._distances import Metric, nearest_needs
from mdidm._graphs import Collection, is_molecule
from mdidm._labels import categories, label_text
from mdidm._models import Model, are_amounts
from mdidm._params import Param
from mdidm._text import number
from mdidm._ui._cache import key_of
from mdidm._ui._controls import pick
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, table
from mdidm._ui._sides import open_in_compare
from mdidm._ui._work import Job, cached, compute, together
from mdidm._ui.map._inputs import NEIGHBOURS, MapInputs

_MOST_IN_LEGEND = 16
#: The browser gets every option of a list, at every run.
MOST_IN_LIST = 3000


def name_of(metric: Metric | Model | None) -> str:
    return metric.name if isinstance(metric, Metric) else "model"


def row_choice(label: str, key: str, titles: Sequence[str]) -> int:
    """Draw a list, and return the chosen position. That is the first when the entries change."""
    titles = titles[:MOST_IN_LIST]
    entries = key_of(titles)[:8]
    setting = Setting[Any](key, ["", 0], lambda value: value)
    stored = setting.get()
    row = next((k for k in range(len(titles)) if stored == [entries, k]), 0)
    pick(label, dict(enumerate(titles)), key, row, lambda k: setting.set([entries, k]), width=300)
    return row


def rows(frame: Any, key: str) -> None:
    """Draw a table of a few rows' height."""
    table(frame, key, digits=4, height=min(250, 38 + 35 * len(frame)))


def legend(figure: Figure, lead: str) -> None:
    """Draw the colours of a figure as a legend that wraps."""

    def swatch(paint: str, width: float) -> str:
        style = f"display:inline-block;width:{width}em;height:0.8em;border-radius:0.4em"
        return f'<span style="{style};background:{paint}"></span>'

    items = {}
    for trace in sorted(figure.data, key=lambda trace: trace.legendrank or 0):
        if (marker := trace.marker).cmin is not None:
            bar = swatch(
                f"linear-gradient(to right,{','.join(c for _, c in get_colorscale(SCALE))})", 8
            )
            items[""] = f"{number(marker.cmin, digits=3)} {bar} {number(marker.cmax, digits=3)}"
        elif trace.name and isinstance(marker.color, str):  # the name is escaped already
            items[trace.name] = f"{swatch(marker.color, 0.8)} {trace.name}"
    if not items:
        return
    shown = [html.escape(lead), *list(items.values())[:_MOST_IN_LEGEND]]
    if len(items) > _MOST_IN_LEGEND:
        shown.append(f"and {len(items) - _MOST_IN_LEGEND} more")
    spans = "".join(f"<span>{item}</span>" for item in shown)
    st.html(f'<div class="map-legend">{spans}</div>')


def compare_button(
    inputs: MapInputs, a: int, b: int, key: str, label: str = "Open in Compare"
) -> None:
    metrics = [inputs.metric] if isinstance(inputs.metric, Metric) else []
    open_in_compare(inputs.data.recipe(a), inputs.data.recipe(b), key, *metrics, label=label)


def _thumbnails(graphs: Collection, height: int) -> tuple[list[Figure], Figure]:
    """Return drawings in shared colours, and a figure that holds their legend."""
    colouring = colour_by_features(graphs)
    small = [
        drawing([graph], colouring=colouring.only(k), legend=False, height=height)
        for k, graph in enumerate(graphs)
    ]
    return small, drawing([graphs[0]], colouring=colouring)


def _about_graph(inputs: MapInputs, graph: int) -> str:
    """Return a graph's name, and its class or label if it has one."""
    labels = inputs.graphs.labels
    name = str(inputs.neighbours.names[graph])
    if labels is None or not (text := label_text(labels[graph : graph + 1].tolist()[0])):
        return name
    if cached(class_count, inputs.graphs):
        return (
            name
            if name.startswith(f"{text} ") and not text.isdecimal()
            else f"Class {text[:30]}: {name}"
        )
    return f"Label {number(labels[graph])}: {name}"


def gallery(
    inputs: MapInputs,
    key: str,
    graphs: Sequence[int],
    captions: Sequence[str],
    *,
    across: int,
    height: int = 190,
) -> list[Any]:
    """Draw small graphs with captions, so many to a row. Return each one's card, for a button."""
    some = inputs.graphs[list(graphs)]
    pictures, colours = cached(_thumbnails, some, height)
    cards = []
    for k, graph in enumerate(graphs):
        if k % across == 0:
            columns = st.columns(min(across, len(graphs)), gap="xxsmall")
        cards.append(columns[k % across].container(gap=None, key=f"card-{key}-{k}"))
        with cards[-1]:
            about = html.escape(f"{_about_graph(inputs, graph)}, {size_text(some[k])}")
            caption = html.escape(captions[k])
            st.html(f'<div class="card-text" title="{about}"><b>{caption}</b><br>{about}</div>')
            chart(pictures[k], f"thumbnail-{key}-{k}")
    legend(colours, "Nodes:")
    return cards


def duplicates(inputs: MapInputs) -> analysis.Duplicates:
    """Find the copies, and the graphs that the distance cannot tell apart."""
    compared = len(inputs.graphs)
    if not is_molecule(inputs.graphs[0]):  # RDKit reads every molecule, whatever its distances
        compared -= inputs.neighbours.n_distinct
    found = compute(
        "The copies", analysis.duplicates, inputs.neighbours, seconds=1e-3 * compared, at_once=True
    )
    inputs.script.add("duplicates = analysis.duplicates(neighbours)", "print(duplicates.summary)")
    return found


def class_count(graphs: Collection) -> int:
    """Return the number of classes among the labels: 0 without labels, and for amounts."""
    labels = graphs.labels
    return 0 if labels is None or are_amounts(labels) else len(categories(labels)[0])


def cluster_setting(inputs: MapInputs) -> Setting[int]:
    """Return the setting of the number of clusters, which starts at the number of classes."""
    most = min(12, len(inputs.graphs))
    usual = min(max(cached(class_count, inputs.graphs) or 3, 2), most)
    return Setting.of(f"map.clusters.{usual}", Param("k", "Number of clusters", usual, 1, most))


def clusterings(
    inputs: MapInputs, matrices: Sequence[analysis.DistanceMatrix]
) -> list[analysis.Clustering]:
    """Cluster the graphs by each matrix."""
    k = cluster_setting(inputs).get()
    jobs = [Job(analysis.cluster, m, k, seconds=0.1 + 1e-7 * m.values.size) for m in matrices]
    return together("The clusters", jobs)


def clustering(inputs: MapInputs) -> analysis.Clustering:
    """Cluster the graphs by the chosen distance."""
    (found,) = clusterings(inputs, [inputs.matrix()])
    inputs.script.add(f"clustering = analysis.cluster(matrix, {cluster_setting(inputs).get()})")
    return found


def compared_matrices(
    inputs: MapInputs, metrics: Sequence[Metric | Model]
) -> list[analysis.DistanceMatrix]:
    """Compute the matrices of the distances that the script calls `metrics`."""
    found = inputs.matrices(metrics)
    call = f"analysis.distance_matrix(graphs, each, sample={inputs.sample})"
    inputs.script.add(f"matrices = [{call} for each in metrics]")
    return found


def labelled_seconds(found: analysis.Neighbours) -> Callable[[], float]:
    """Estimate work on the labels, which searches anew if some graphs have none."""

    def seconds() -> float:
        graphs = found.graphs
        if graphs.labelled.all() or not isinstance(found.metric, Metric):
            return 5e-5 * len(graphs)
        return nearest_needs(graphs[graphs.labelled], None, found.metric, NEIGHBOURS).seconds

    return seconds


def is_trained_model(metric: Metric | Model | None) -> bool:
    return isinstance(metric, Model) and bool(metric.history)
