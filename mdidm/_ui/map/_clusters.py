"""The view of a collection's structure: its clusters and its matrix."""

import io
from functools import partial

import numpy as np
import streamlit as st

from mdidm import analysis, plots
from mdidm._io import table_csv
from mdidm._text import count
from mdidm._types import Floats
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, download, sentence, table
from mdidm._ui._work import Job, cached, together
from mdidm._ui.map import _parts
from mdidm._ui.map._maps import colour_setting
from mdidm._ui.map._scene import Scene, name_of

_ORDERS = {"label": "By label", "similarity": "By similarity"}
ORDER = Setting.choice("map.order", "Order", _ORDERS, pills=True)


def _npy(values: Floats) -> bytes:
    np.save(buffer := io.BytesIO(), values)
    return buffer.getvalue()


def _scores(scene: Scene, found: list[analysis.Clustering]) -> None:
    winner = max(found, key=lambda each: each.nmi.mean())
    text = (
        f"Each dot is one start. {winner.title} follows the labels best, with a mean NMI of "
        f"{winner.nmi.mean():.2f}; 1 would be a perfect match."
    )
    left, right = st.columns(2)
    with left:
        chart(
            plots.clustering(found),
            "nmi",
            text + " It was trained on them." * _parts.saw_labels(winner),
        )
    with right:
        rows = {"Distance": [each.title for each in found]}
        for name, title in (("nmi", "NMI"), ("completeness", "Completeness")):
            values = np.array([getattr(each, name) for each in found])
            rows |= {title: values.mean(axis=1), f"{title} s.d.": values.std(axis=1).round(12)}
        table(rows, "cluster scores", digits=2)
    scene.script.add("figures.append(plots.clustering(clusterings))")


def _matrix(scene: Scene) -> None:
    st.markdown("**The matrix**")
    by_label = (
        bool(cached(_parts.classes, scene.graphs))
        and ORDER.draw(label_visibility="collapsed") == "label"
    )
    matrices = scene.matrices()
    found, seconds = matrices[scene.position], 1e-7 * matrices[0].values.size
    jobs = (
        Job(plots.distance_matrix, found, by_label, seconds=seconds),
        Job(analysis.rank_agreement, matrices, seconds=seconds),
    )
    figure, agreement = together("The ordered matrix", jobs, at_once=True)
    left, right = st.columns(2)
    with left:
        chart(figure, "matrix", found.summary)
        name = f"{name_of(found.metric)}.npy"
        download("The matrix, for NumPy", partial(_npy, found.values), name, type="tertiary")
    scene.script.add(
        f"figures.append(plots.distance_matrix(matrices[chosen], by_label={by_label}))"
    )
    if np.isfinite(agreement.correlations).sum() > 1:
        with right:
            chart(plots.rank_agreement(agreement), "agreement", agreement.summary)
        scene.script.add("figures.append(plots.rank_agreement(analysis.rank_agreement(matrices)))")


def clusters(scene: Scene) -> None:
    """The medoids, how the clusters follow the labels, and the ordered matrix."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _parts.cluster_setting(scene).draw(width=220)
        st.button(
            "Colour the maps by cluster",
            on_click=colour_setting(scene.graphs).set,
            args=("cluster",),
        )
    if scene.sample < len(scene.graphs):
        sentence(f"This view takes a random sample of {scene.sample:,} graphs.")
    found = _parts.clusterings(scene)
    best = found[scene.position]
    sentence(best.summary)
    sizes = np.bincount(best.clusters).tolist()
    captions = [f"Cluster {k}: {count(size, 'graph')}" for k, size in enumerate(sizes, 1)]
    _parts.gallery(scene, "medoid", best.medoids.tolist(), captions)
    download(
        "Each graph's cluster", lambda: table_csv(best.to_frame()), "clusters.csv", type="tertiary"
    )
    scene.script.add("print(clusterings[chosen].summary)")
    if len(best.nmi):
        _scores(scene, found)
    _matrix(scene)
