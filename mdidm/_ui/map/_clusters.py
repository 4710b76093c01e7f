"""The view of a data set's clusters and its distance matrix."""

import io
from functools import partial

import numpy as np
import streamlit as st

from mdidm import analysis, plots
from mdidm._io import table_csv
from mdidm._text import count
from mdidm._ui._calls import traced
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, download, headline, sentence, table
from mdidm._ui._work import compute
from mdidm._ui.map._inputs import MapInputs
from mdidm._ui.map._parts import gallery

_ORDERS = {"label": "Order by class", "similarity": "Order by similarity"}
ORDER = Setting.choice("map.order", "Order", _ORDERS)


def _npy(matrix: analysis.DistanceMatrix) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, matrix.values)
    return buffer.getvalue()


def _scores(found: list[analysis.Clustering]) -> None:
    best = max(found, key=lambda each: each.nmi.mean())
    text = (
        f"Each dot is one random start. The clusters of {best.title} match the classes best, with "
        f"a mean NMI of {best.nmi.mean():.2f}."
    )
    if getattr(best.metric, "history", None):
        text += " It was trained on them."
    chart(traced(plots.clustering, found), "nmi", text)
    sentence("Completeness is 1 if each class lies within one cluster.")
    rows = [
        {"Distance": each.title, "NMI": each.nmi.mean(), "Completeness": each.completeness.mean()}
        for each in found
    ]
    table(rows, "cluster scores", digits=2)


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
    inputs.cluster_setting().draw(width=220)
    matrix = inputs.matrix()
    found = inputs.clusterings([matrix])[0]
    has_classes = len(found.nmi) > 0
    with answer:
        headline(_headline(found))
        sentence(f"{found.summary} The medoids are drawn below.")
    captions = {
        int(found.medoids[k]): f"Cluster {k + 1}: {count(size, 'graph')}"
        for k, size in enumerate(np.bincount(found.clusters).tolist())
    }
    gallery(inputs, "medoid", captions, across=5)
    label = "Each graph's cluster"
    download(label, lambda: table_csv(found.to_frame()), "clusters.csv", type="tertiary")
    left, right = st.columns(2)
    with left:
        st.markdown("**The distance between every two graphs**")
        by_label = has_classes and ORDER.tabs() == "label"
        figure = compute("The ordered matrix", plots.distance_matrix, matrix, by_label)
        chart(figure, "matrix", matrix.summary)
        download("The matrix, for NumPy", partial(_npy, matrix), "distances.npy", type="tertiary")
    with right:
        st.markdown("**Other distances**")
        matrices = inputs.matrices(inputs.compared_metrics())
        if has_classes:
            _scores(inputs.clusterings(matrices))
        agreement = compute("The agreement", analysis.rank_agreement, matrices)
        if np.isfinite(agreement.correlations).sum() > 1:
            chart(traced(plots.rank_agreement, agreement), "agreement", agreement.summary)
