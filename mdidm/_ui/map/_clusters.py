"""The view of a data set's clusters and its distance matrix."""

import io
from functools import partial

import numpy as np
import streamlit as st

from mdidm import analysis, plots
from mdidm._io import table_csv
from mdidm._text import count
from mdidm._types import Floats
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, download, headline, sentence, table
from mdidm._ui._work import cached, compute
from mdidm._ui.map import _parts
from mdidm._ui.map._embedding import colour_setting
from mdidm._ui.map._inputs import VIEW, MapInputs

_ORDERS = {"label": "Order by class", "similarity": "Order by similarity"}
ORDER = Setting.choice("map.order", "Order", _ORDERS, pills=True)


def _npy(values: Floats) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, values)
    return buffer.getvalue()


def _show_on_map(inputs: MapInputs) -> None:
    colour_setting(inputs.graphs).set("cluster")
    VIEW.set("neighbours")


def _matrix(inputs: MapInputs) -> None:
    st.markdown("**The distance between every two graphs**")
    by_label = bool(cached(_parts.class_count, inputs.graphs)) and ORDER.tabs() == "label"
    found = inputs.matrix()
    seconds = 1e-7 * found.values.size
    figure = compute(
        "The ordered matrix", plots.distance_matrix, found, by_label, seconds=seconds, at_once=True
    )
    chart(figure, "matrix", found.summary)
    name = f"{_parts.name_of(found.metric)}.npy"
    download("The matrix, for NumPy", partial(_npy, found.values), name, type="tertiary")
    inputs.script.add(f"figures.append(plots.distance_matrix(matrix, by_label={by_label}))")


def _scores(inputs: MapInputs, matrices: list[analysis.DistanceMatrix]) -> None:
    found = _parts.clusterings(inputs, matrices)
    best = max(found, key=lambda each: each.nmi.mean())
    text = (
        f"Each dot is one random start. The clusters of {best.title} match the classes best, with "
        f"a mean NMI of {best.nmi.mean():.2f}."
    )
    if _parts.is_trained_model(best.metric):
        text += " It was trained on them."
    chart(plots.clustering(found), "nmi", text)
    columns = {"Distance": [each.title for each in found]}
    for name, title in (("nmi", "NMI"), ("completeness", "Completeness")):
        values = np.array([getattr(each, name) for each in found])
        columns |= {title: values.mean(axis=1), f"{title} s.d.": values.std(axis=1).round(12)}
    sentence("Completeness is 1 if each class lies within one cluster.")
    table(columns, "cluster scores", digits=2)
    k = _parts.cluster_setting(inputs).get()
    inputs.script.add(
        f"figures.append(plots.clustering([analysis.cluster(each, {k}) for each in matrices]))"
    )


def _comparison(inputs: MapInputs, has_classes: bool) -> None:
    st.markdown("**Other distances**")
    matrices = _parts.compared_matrices(inputs, inputs.compared_metrics())
    if has_classes:
        _scores(inputs, matrices)
    seconds = 1e-7 * matrices[0].values.size
    found = compute(
        "The agreement", analysis.rank_agreement, matrices, seconds=seconds, at_once=True
    )
    if np.isfinite(found.correlations).sum() > 1:
        chart(plots.rank_agreement(found), "agreement", found.summary)
        inputs.script.add("figures.append(plots.rank_agreement(analysis.rank_agreement(matrices)))")


def _headline(found: analysis.Clustering) -> str:
    if not len(found.nmi):
        largest = np.bincount(found.clusters).max()
        return f"The largest cluster holds {largest:,} of {count(len(found.sample), 'graph')}."
    score = found.nmi.mean()
    how = "closely" if score >= 0.75 else "partly" if score >= 0.25 else "hardly"
    return f"Clusters of similar graphs {how} match the classes."


def clusters(inputs: MapInputs) -> None:
    """Draw each cluster's medoid, the ordered matrix, and how other distances compare."""
    answer = st.container(gap=None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _parts.cluster_setting(inputs).draw(width=220)
        st.button("Show the clusters on the map", on_click=_show_on_map, args=(inputs,))
    found = _parts.clustering(inputs)
    sizes = np.bincount(found.clusters).tolist()
    with answer:
        headline(_headline(found))
        sentence(f"{found.summary} The medoids are drawn below.")
    captions = [f"Cluster {k}: {count(size, 'graph')}" for k, size in enumerate(sizes, 1)]
    _parts.gallery(inputs, "medoid", found.medoids.tolist(), captions, across=5)
    download(
        "Each graph's cluster", lambda: table_csv(found.to_frame()), "clusters.csv", type="tertiary"
    )
    inputs.script.add("print(clustering.summary)")
    left, right = st.columns(2)
    with left:
        _matrix(inputs)
    with right:
        _comparison(inputs, has_classes=bool(len(found.nmi)))
