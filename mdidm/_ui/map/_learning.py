"""Views of what can be learnt from a distance: clusters, classes, and covers."""

from functools import partial

import numpy as np
import streamlit as st

from mdidm._params import Param
from mdidm._text import count, number
from mdidm._ui import _jobs, _show, _state, _widgets
from mdidm._ui._jobs import Job, together
from mdidm._ui.map import _parts
from mdidm._ui.map._scene import Scene
from mdidm.analysis._collection import _classification
from mdidm.analysis._collection._clustering import label_scores
from mdidm.analysis._collection._covers import CAVEATS, generalisation_bound, greedy_cover
from mdidm.plots._collection import _charts as _collection

#: Each classifier, with rough seconds for each graph and for each entry of the matrix.
_CLASSIFIERS = {
    "k-NN": (_classification.nearest_neighbours, 0.0, 6e-7),
    "SVM": (_classification.svm, 2e-3, 4e-6),
}
_LIPSCHITZ = Param(
    "lipschitz",
    "Lipschitz constant L",
    1.0,
    0,
    1e9,
    help="That of the loss times that of the network, in this distance's own units.",
)


def clusters(scene: Scene) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        space = _parts.focus_control(scene.spaces)
        with st.container(width=220):
            _widgets.control(_parts.cluster_count(scene), _parts.cluster_key(scene))
        st.button(
            "Colour the maps by cluster", on_click=_state.store, args=("map.colour", "cluster")
        )
    found = together("The clusters", [_parts.clusterings_job(scene, each) for each in scene.spaces])
    starts = found[scene.spaces.index(space)]
    best = starts[0]
    sizes = np.bincount(best.of_graph).tolist()
    _show.sentence(
        f"The medoids of the best of {len(starts)} random starts of k-medoids. A graph is "
        f"{number(best.cost / len(scene.graphs))} from its medoid on average."
    )
    captions = [f"Cluster {k}: {count(size, 'graph')}" for k, size in enumerate(sizes, 1)]
    _parts.gallery(scene, "medoid", best.medoids.tolist(), captions)
    if scene.classes is None:
        _show.sentence(f"{scene.why_no_classes} So the clusters cannot be scored against them.")
        return
    inputs = "cluster scores", [_parts.clusterings_job(scene, each).inputs for each in scene.spaces]
    labels = scene.classes.of_graph
    scores = _jobs.cached(inputs, lambda: [label_scores(each, labels) for each in found])
    nmi, completeness = np.array(scores).transpose(1, 0, 2)
    winner = scene.spaces[int(nmi.mean(axis=1).argmax())]
    text = (
        f"Each dot is one start. {winner.title} follows the labels best, with a mean NMI of "
        f"{nmi.mean(axis=1).max():.2f}; 1 would be a perfect match."
        + (" It was trained on them." if winner.saw_labels else "")
    )
    left, right = st.columns(2)
    with left:
        _show.chart(_collection.cluster_scores([s.series for s in scene.spaces], nmi), "nmi", text)
    with right:
        rows = {"Distance": [each.title for each in scene.spaces]}
        for name, values in (("NMI", nmi), ("Completeness", completeness)):
            rows |= {name: values.mean(axis=1), f"{name} s.d.": values.std(axis=1)}
        _show.table(rows, "clusters", digits=2)


def classification(scene: Scene) -> None:
    spaces = [space for space in scene.spaces if not space.saw_labels]
    if len(spaces) < len(scene.spaces):
        _show.sentence("The trained network is left out here, since it has seen the labels.")
    if scene.classes is None:
        _show.notice(f"{scene.why_no_classes} Classification needs a class for each graph.")
    if scene.classes is None or not spaces:
        return
    labels, n = scene.classes.of_graph, len(scene.graphs)
    validate, baseline = _classification.cross_validate, _classification.majority_share(labels)
    jobs = [
        Job((name, s.key), partial(validate, s.matrix, labels, predict), each * n + pair * n**2)
        for name, (predict, each, pair) in _CLASSIFIERS.items()
        for s in spaces
    ]
    retrieve = _classification.retrieval
    jobs += [Job(("retrieval", s.key), partial(retrieve, s.matrix, labels, 10)) for s in spaces]
    found = iter(together("The cross-validation", jobs))
    scores = {name: [next(found) for _ in spaces] for name in _CLASSIFIERS}
    precisions, series = list(found), [space.series for space in spaces]

    left, right = st.columns(2)
    with left:
        table = np.array([[score.accuracy for score in row] for row in scores.values()])
        kind, best = np.unravel_index(table.argmax(), table.shape)
        text = (
            f"{spaces[best].title} with {list(scores)[kind]} does best, at {table.max():.1%}. "
            f"Always answering the commonest class gives {baseline:.1%}."
        )
        _show.chart(_collection.accuracies(series, scores, baseline), "accuracy", text)
    with right:
        chance = _classification.chance_of_same_class(labels)
        first = np.array([each[0] for each in precisions])
        text = (
            f"Under {spaces[first.argmax()].title} the nearest graph has the query's label "
            f"{first.max():.0%} of the time, against {chance:.0%} by chance."
        )
        _show.chart(_collection.retrieval(series, precisions, chance), "retrieval", text)
    rows: dict[str, object] = {"Distance": [space.title for space in spaces]}
    for name, row in scores.items():
        rows |= {name: [s.accuracy for s in row], f"{name} s.d.": [s.spread for s in row]}
    _show.table(rows | {"Majority class": baseline}, "classification", digits=3)
    st.caption(
        f"{min(n, _classification.FOLDS)} stratified folds, the same for every distance. The SVM's "
        "kernel is exp(−λ·distance), which need not be positive definite. k, λ and the SVM's C are "
        "tuned inside the training part of each fold."
    )


def covers(scene: Scene) -> None:
    with st.container(horizontal=True):
        space = _parts.focus_control(scene.spaces)
        with st.container(width=220):
            lipschitz = _widgets.control(_LIPSCHITZ, "map.lipschitz")
    cover = _jobs.cached(("cover", space.key), partial(greedy_cover, space.matrix))
    (radii, sizes), n = cover.steps(), len(scene.graphs)
    classes = len(scene.classes.names) if scene.classes else 1
    bound = generalisation_bound(radii, sizes, n, classes, lipschitz)
    left, right = st.columns(2)
    with left:
        half = radii[-1] / 2
        text = (
            f"One ball of radius {number(radii[-1])} holds all {n:,} graphs. Half that radius "
            f"takes {count(cover.size(half), 'ball')}, and radius 0 takes {sizes[0]:,}."
        )
        _show.chart(_collection.covering(cover, space.series), "cover", text)
    with right:
        best = int(bound.total.argmin())
        verdict = "Only in the shaded band, below 1, does it say anything."
        text = (
            f"At best the bound is {number(bound.total[best], digits=3)}, at ε = "
            f"{number(radii[best], digits=3)} with {count(int(sizes[best]), 'ball')}. {verdict}"
        )
        _show.chart(_collection.gap_bound(radii, bound, space.series), "bound", text)
    st.latex(
        r"|R - \hat R| \le 2 L \varepsilon + \sqrt{\frac{2 \kappa K \ln 2 + 2 \ln(1/p)}{N}},"
        rf"\qquad N = {n},\; K = {classes},\; p = 0.05"
    )
    counted = "K is the number of classes."
    if scene.classes is None:
        counted = "Without classes K is 1, which takes the loss to depend on the graph alone."
    _show.notice(" ".join([*CAVEATS, counted]), "warning")
