"""What several views of the Map page have in common."""

import html
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import streamlit as st
from plotly.colors import get_colorscale

from mdidm import analysis
from mdidm._charts import SCALE, Figure, by_features, distance_colour, drawing, summary
from mdidm._distances import Metric, nearest_needs
from mdidm._graphs import Collection, is_molecule
from mdidm._labels import categories, label_text
from mdidm._models import Model, are_amounts
from mdidm._params import Param
from mdidm._text import number
from mdidm._ui._controls import pick
from mdidm._ui._keys import key_of
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, table
from mdidm._ui._sides import open_in_compare
from mdidm._ui._work import Job, cached, compute, together
from mdidm._ui.map._scene import NEIGHBOURS, Scene, name_of

_MOST_IN_LEGEND = 16
_ONE_LINE = "white-space:nowrap;overflow:hidden;text-overflow:ellipsis"
#: The browser gets every option of a list, at every run.
MOST_IN_LIST = 3000


def graph_setting(scene: Scene) -> Setting[int]:
    """The graph that was chosen or clicked last."""
    return Setting.of("map.graph", Param("graph", "Graph", 0, 0, len(scene.graphs) - 1))


def light(scene: Scene, graphs: Sequence[int] | None) -> None:
    """Light these graphs on every map. None lights whichever graph is chosen, and its nearest."""
    st.session_state["map lit"] = scene.graphs.digest, graphs and sorted(set(graphs))


def lit(scene: Scene) -> list[int]:
    digest, graphs = st.session_state.get("map lit", (None, []))
    if digest != scene.graphs.digest or graphs is not None:
        return graphs if digest == scene.graphs.digest else []
    graph = graph_setting(scene).get(quiet=True)
    distances, others = scene.focus.of(graph)
    return sorted([graph, *others[: max(5, np.count_nonzero(distances == 0))].tolist()])


def row_choice(label: str, key: str, titles: Sequence[str]) -> int:
    """A list whose choice survives other pages, and returns to the top when its entries change."""
    titles = titles[:MOST_IN_LIST]
    entries, setting = key_of(titles)[:8], Setting[Any](key, ["", 0], lambda value: value)
    rows = {k: [entries, k] for k in range(len(titles))}
    row = next((k for k, value in rows.items() if value == setting.get()), 0)
    pick(label, dict(enumerate(titles)), key, row, lambda k: setting.set(rows[k]), width=300)
    return row


def grid(count: int, most: int = 4) -> Iterator[Any]:
    """Columns for so many panels, in even rows of at most `most`."""
    across = math.ceil(count / math.ceil(count / most))
    for start in range(0, count, across):
        yield from st.columns(across, gap="xsmall")[: count - start]


def rows(frame: Any, key: str) -> None:
    """A table of a few rows' height."""
    table(frame, key, digits=4, height=min(250, 38 + 35 * len(frame)))


def legend(figure: Figure, lead: str = "") -> None:
    """The colours of a figure, as one legend for several like it."""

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
    shown = [html.escape(lead) * bool(items), *list(items.values())[:_MOST_IN_LEGEND]]
    shown += [f"and {len(items) - _MOST_IN_LEGEND} more"] * (len(items) > _MOST_IN_LEGEND)
    spans = "".join(f"<span>{item}</span>" for item in shown if item)
    st.html(f'<div style="display:flex;flex-wrap:wrap;gap:0 0.9em;font-size:0.95rem">{spans}</div>')


def compare_button(scene: Scene, a: int, b: int, key: str, label: str = "Open in Compare") -> None:
    metrics = [metric for metric in [scene.focus.metric] if isinstance(metric, Metric)]
    open_in_compare(scene.data.recipe(a), scene.data.recipe(b), key, *metrics, label=label)


def _thumbnails(graphs: Collection) -> tuple[list[Figure], Figure]:
    """Drawings in shared colours, and a figure that holds their legend."""
    colouring = by_features(graphs)
    small = [
        drawing([graph], colouring=colouring.only(k), legend=False, height=140)
        for k, graph in enumerate(graphs)
    ]
    return small, drawing([graphs[0]], colouring=colouring)


def gallery(scene: Scene, key: str, graphs: Sequence[int], captions: Sequence[str]) -> list[Any]:
    """Small drawings with captions. Returns each one's place, for a button below it."""
    some, places = scene.graphs[list(graphs)], []
    pictures, colours = cached(_thumbnails, some)
    labels: list[Any] = [None] * len(some) if some.labels is None else some.labels.tolist()
    for k, column in zip(range(len(some)), grid(max(4, len(some)), 5), strict=False):
        label = number(labels[k]) if isinstance(labels[k], float) else label_text(labels[k])
        name = scene.focus.names[graphs[k]]
        label = f"label {label[:30]}, " * bool(label_text(labels[k]))
        places.append(column.container(border=True, gap="xxsmall", height="stretch"))
        with places[-1]:
            lines = f"<b>{html.escape(captions[k])}</b><br>{html.escape(name)}"
            st.html(f'<div class="tile-line" style="{_ONE_LINE}">{lines}</div>')
            chart(pictures[k], f"thumbnail-{key}-{k}", label + summary(some[k]))
    legend(colours, "Nodes:")
    return places


def colour_of(metric: Any) -> str:
    return distance_colour(name_of(metric))


def duplicates(scene: Scene) -> analysis.Duplicates:
    compared = len(scene.graphs)
    if not is_molecule(scene.graphs[0]):  # RDKit reads every molecule, whatever its distances
        compared -= scene.focus.n_distinct
    seconds = 1e-3 * compared
    return compute("The copies", analysis.duplicates, scene.focus, seconds=seconds, at_once=True)


def classes(graphs: Collection) -> int:
    """How many there are among the labels: 0 for none, and for amounts."""
    labels = graphs.labels
    return 0 if labels is None or are_amounts(labels) else len(categories(labels)[0])


def cluster_setting(scene: Scene) -> Setting[int]:
    """Collections with another number of classes start from their own."""
    most = min(12, len(scene.graphs))
    usual = min(max(cached(classes, scene.graphs) or 3, 2), most)
    return Setting.of(f"map.clusters.{usual}", Param("k", "Clusters", usual, 1, most))


def clusterings(scene: Scene) -> list[analysis.Clustering]:
    k, matrices = cluster_setting(scene).get(), scene.matrices()
    jobs = [
        Job(analysis.cluster, each, k, seconds=0.1 + 1e-7 * each.values.size) for each in matrices
    ]
    found = together("The clusters", jobs)
    scene.script.add(f"clusterings = [analysis.cluster(matrix, {k}) for matrix in matrices]")
    return found


def labelled_seconds(scene: Scene, space: analysis.Neighbours) -> Callable[[], float]:
    """For work on the labels, which searches anew among the labelled graphs if some are not."""

    def seconds() -> float:
        graphs, metric = scene.graphs, space.metric
        if graphs.labelled.all() or not isinstance(metric, Metric):
            return 5e-5 * len(graphs)
        return nearest_needs(graphs[graphs.labelled], None, metric, NEIGHBOURS).seconds

    return seconds


def saw_labels(result: Any) -> bool:
    """Whether a result is about a trained network."""
    return isinstance(result.metric, Model) and bool(result.metric.history)
