"""The Map page's data set and distance, and the results that several of its views share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from mdidm import _limits, analysis
from mdidm._distances import METRICS, MeanDIDM, Metric, matrix_needs
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._labels import categories
from mdidm._models import MPNN, Model, are_amounts
from mdidm._ui import _metrics
from mdidm._ui._controls import fold
from mdidm._ui._model_picker import ON_MAP, build_model, model_picker, model_setting
from mdidm._ui._picker import pick_collection
from mdidm._ui._settings import Setting
from mdidm._ui._show import guard, notice, row, sentence, stack
from mdidm._ui._sources import Picked
from mdidm._ui._visitor import workspace
from mdidm._ui._work import Job, Waiting, cached, together

_VIEWS = {
    "neighbours": "Map",
    "duplicates": "Copies",
    "clusters": "Clusters",
    "classify": "Prediction",
    "shift": "Shift",
}
VIEW = Setting.choice("map.view", "View", _VIEWS)
#: In a larger data set, the distance is not compared with others.
MOST_COMPARED = 2500
#: What links call the distance between a model's embeddings.
_MODEL = "network"


def _needs(estimate: Callable[..., Any], graphs: Collection, metric: Any, *more: Any) -> Any:
    """Return the `seconds` and `memory` of a job, which are worked out only if it has to run."""
    if not isinstance(metric, Metric):
        return {}
    needed = partial(cached, estimate, graphs, None, metric, *more)
    return {"seconds": lambda: needed().seconds, "memory": lambda: needed().memory}


def search(graphs: Collection, metrics: Sequence[Metric | Model]) -> list[analysis.Neighbours]:
    """Find the graphs' nearest neighbours under each distance."""
    jobs = [
        Job(analysis.neighbours, graphs, each, **_needs(matrix_needs, graphs, each, 30))
        for each in metrics
    ]
    return together("The nearest neighbours", jobs)


def _metric_named(name: str, graphs: Collection) -> Metric | Model:
    """Return a distance, or the sidebar's model. Raise if it does not suit these graphs."""
    depth = _metrics.depth_setting().get()
    if name != _MODEL:
        metric = _metrics.chosen_metric(name, depth)
        metric.require_accepted(graphs)
        return metric
    model = build_model(graphs, [MeanDIDM(depth)], place=ON_MAP).model
    if cached(model.answers_nodes, graphs):
        raise InputError("This model answers for each node, and a map needs one row for a graph.")
    return model


def class_count(graphs: Collection) -> int:
    """Return the number of classes among the labels: 0 without labels, and for amounts."""
    labels = graphs.labels
    return 0 if labels is None or are_amounts(labels) else len(categories(labels)[0])


@dataclass(eq=False)
class MapInputs:
    """What every view starts from: the data set, and its neighbours under the chosen distance."""

    data: Picked
    graphs: Collection
    metric: Metric | Model
    neighbours: analysis.Neighbours
    others: Sequence[str]  # the distances that Clusters and Prediction compare it with
    sample: int  # how many graphs a matrix has at most
    shift: analysis.Shift | None = None  # once its view has drawn it

    def compared_metrics(self) -> list[Metric | Model]:
        """Draw the choice of further distances. Return them, after the chosen one."""
        if len(self.graphs) > MOST_COMPARED:
            sentence(f"Beyond {MOST_COMPARED:,} graphs, one distance is computed at a time.")
        else:
            with st.popover("Distances to compare"):
                _metrics.distances_setting().draw(label_visibility="collapsed")
        metrics = [self.metric]
        for name in self.others:
            with guard():
                metrics.append(_metric_named(name, self.graphs))
        return metrics

    def matrices(self, metrics: Sequence[Metric | Model]) -> list[analysis.DistanceMatrix]:
        """Compute the distance matrix of the sample under each distance."""
        needs = partial(_needs, matrix_needs, self.data.sample(self.sample).collection)
        jobs = [
            Job(analysis.distance_matrix, self.graphs, each, sample=self.sample, **needs(each))
            for each in metrics
        ]
        return together("The distances between all pairs", jobs)

    def matrix(self) -> analysis.DistanceMatrix:
        """Compute the distance matrix of the sample under the chosen distance."""
        return self.matrices([self.metric])[0]

    def cluster_setting(self) -> Setting[int]:
        """Return the setting of the number of clusters, which starts at the number of classes."""
        most = min(12, len(self.graphs))
        usual = min(max(cached(class_count, self.graphs) or 3, 2), most)
        return Setting.plain(f"map.clusters.{usual}", "Number of clusters", usual, 1, most)

    def clusterings(self, matrices: Sequence[analysis.DistanceMatrix]) -> list[analysis.Clustering]:
        """Cluster the graphs by each matrix."""
        k = self.cluster_setting().get()
        return together("The clusters", [Job(analysis.cluster, matrix, k) for matrix in matrices])


def _sample_control(graphs: int, matrices: int) -> int:
    """Draw the size of the matrices, if they are large, and return it."""
    # Matrices that push each other out of the cache would be computed again at every click.
    room = max(2, math.isqrt(int(0.6 * _limits.cache_bytes() / 8 / matrices)))
    most = min(_limits.matrix_graphs(), room)
    if graphs <= min(most, 1000):
        return most
    top = min(most, graphs)
    size = Setting.plain(f"map.sample.{top}", "Graphs in the distance matrix", top, 2, top).draw()
    st.caption("Clusters, Prediction and Shift compare every pair in a random sample of this size.")
    return most if size == top else int(size)


def _about(metric: Metric, graphs: Collection) -> str:
    name = metric.info.spelled[:1].upper() + metric.info.spelled[1:]
    options = [f"{option}." for option in _metrics.changed_options(metric)]
    text = f"{name}. {metric.info.notices} Suits {metric.info.fits}."
    return " ".join([text, *options, *cached(metric.caveats, graphs)])


def read_inputs() -> MapInputs:
    """Draw the sidebar and the choice of distance. Raises `Waiting` until there are neighbours."""
    data = None
    with st.sidebar, stack():
        with stack(), guard():
            workspace().migrate_settings()
            data = pick_collection()
        _metrics.depth_setting().draw()
        options = stack()
        with fold("Map a model's embeddings", "map.network", ":material/hub:"):
            model_picker(ON_MAP)
            st.caption("It then appears after the distances, as “The model”.")
    if data is None:
        notice("The map appears here once the sidebar has a data set.")
        raise Waiting
    graphs = data.collection
    if len(graphs) < 2:
        raise InputError("A map needs at least two graphs. Upload several files, or a TU zip.")

    titles = dict(_metrics.TITLES)
    compared = list(_metrics.distances_setting().get())
    if model_setting(ON_MAP).get() != "none":
        titles[_MODEL] = "The model"
        compared.append(_MODEL)
    setting = Setting.choice("map.distance", "Distance", titles, compared[0], pills=True)
    with (line := row(key="map-distance")):
        st.markdown("Distance", width="content")
        name = setting.draw(quiet=True, label_visibility="collapsed", size="small", wrap=False)
    others = [each for each in compared if each != name and len(graphs) <= MOST_COMPARED]
    with options:
        _metrics.options_control([each for each in (name, *others) if each in METRICS])
        sample = _sample_control(len(graphs), 1 + len(others))
    metric = _metric_named(name, graphs)
    if isinstance(metric, Metric):
        line.container(key="map-about").caption(_about(metric, graphs))
    else:
        what = "pooled node states" if isinstance(metric, MPNN) else "outputs"
        sentence(f"This is the Euclidean distance between the {what} of {metric.describe()}.")
        sentence(metric.history or "")
    return MapInputs(data, graphs, metric, search(graphs, [metric])[0], others, sample)
