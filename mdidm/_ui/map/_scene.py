"""The Map page's sidebar, and the distance matrices that it describes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from mdidm import _limits
from mdidm._charts import PALETTE, distance_colour
from mdidm._distances import Metric, matrix_seconds, pairwise
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._models import AGGREGATION, MPNN
from mdidm._params import SEED
from mdidm._text import count, number
from mdidm._types import Floats
from mdidm._ui import _collections, _jobs, _metrics, _show, _widgets
from mdidm._ui._jobs import Job, together
from mdidm.analysis._collection import _network
from mdidm.analysis._collection._duplicates import without_noise
from mdidm.analysis._collection._embedding import euclidean_matrix
from mdidm.analysis._collection._labels import Classes, classes_of, name_of
from mdidm.plots._collection._charts import Series

NETWORKS = {"none": "None", "random": "Random", "trained": "Trained"}


@dataclass(frozen=True, eq=False)
class Space:
    """The graphs under one distance, or in a network's embedding."""

    name: str
    series: Series
    matrix: Floats
    key: str  # stands for the matrix in cache keys
    metric: Metric | None = None
    saw_labels: bool = False

    @property
    def title(self) -> str:
        return self.series.title


@dataclass(frozen=True, eq=False)
class Scene:
    chosen: _collections.Chosen
    names: Sequence[str]  # of the graphs; users' text
    classes: Classes | None
    why_no_classes: str
    spaces: Sequence[Space]
    network_note: str

    @property
    def graphs(self) -> Collection:
        return self.chosen.collection


def graph_names(chosen: _collections.Chosen) -> list[str]:
    """Each graph's number in its source, then its name and label where they add anything."""
    graphs, names = chosen.collection, []
    labels = [None] * len(graphs) if graphs.labels is None else graphs.labels.tolist()
    for index, graph, label in zip(chosen.indices.tolist(), graphs, labels, strict=True):
        own = "" if graphs.name and graph.name.startswith(graphs.name) else graph.name[:40]
        text = number(label) if isinstance(label, float) and label % 1 else name_of(label)[:40]
        told = not text or own.startswith(f"{text} ")
        names.append(" · ".join(filter(None, [f"#{index}", own, "" if told else f"label {text}"])))
    return names


def matrix_job(graphs: Collection, metric: Metric) -> Job:
    """Raises an InputError if the distance does not take these graphs."""
    inputs = "matrix", graphs, metric
    return Job(
        inputs,
        lambda progress: without_noise(pairwise(graphs, metric=metric, progress=progress), graphs),
        _jobs.cached(("seconds", inputs), partial(matrix_seconds, graphs, metric)),
    )


def untrained(graphs: Collection, depth: int) -> MPNN:
    """The network that the sidebar describes."""
    aggregation = _widgets.value_of(AGGREGATION, "map.network.aggregation")
    seed = _widgets.value_of(SEED, "map.network.seed")
    inputs = "map network", graphs, aggregation, depth, seed
    return _jobs.cached(inputs, partial(MPNN.random, graphs, aggregation, depth, seed))


def _network_space(graphs: Collection, kind: str, depth: int) -> tuple[Space, str]:
    model, about = untrained(graphs, depth), ""
    if kind == "trained":
        train = partial(_network.trained, model, graphs, graphs.labels, 0.2)
        seconds = partial(_network.training_seconds, graphs, depth)
        training = _jobs.compute(("map training", model, graphs), train, "Training", seconds)
        model, about = training.model, " It was trained on the labels"
        if len(training.held_out):
            measure, form = ("R²", ".2f") if training.classes is None else ("accuracy", ".0%")
            about += (
                f" of all but {count(len(training.held_out), 'graph')}, on which its {measure} is "
                f"{training.score:{form}} (baseline {training.baseline:{form}})"
            )
        about += "."
    inputs = "embedding distances", model, graphs
    matrix = _jobs.cached(inputs, lambda: euclidean_matrix(_network.readouts(model, graphs)))
    series = Series(f"{NETWORKS[kind]} network", PALETTE[6])
    note = (
        f"The network has {model.aggregation} aggregation, and its map shows the Euclidean "
        f"distances between its pooled node states.{about}"
    )
    return Space("network", series, matrix, _jobs.key_of(inputs), None, kind == "trained"), note


def _room_for(graphs: Collection, wanted: int) -> int:
    """Matrices that push each other out of the cache would be computed again at every click."""
    room = max(1, int(0.75 * _limits.cache_bytes() / (8 * len(graphs) ** 2)))
    if room < wanted:
        _show.notice(
            f"At {len(graphs):,} graphs this server has room for {count(room, 'map')}. Use fewer "
            "graphs to see more side by side."
        )
    return room


def _spaces(
    graphs: Collection, names: Sequence[str], depth: int, network: str
) -> tuple[list[Space], str]:
    has_network, jobs = network != "none", {}
    for name in names[: _room_for(graphs, len(names) + has_network) - has_network]:
        with _show.guard():
            metric = _metrics.metric(name, depth)
            jobs[metric] = matrix_job(graphs, metric)
    matrices = together("The distance matrices", list(jobs.values()))
    spaces, note = [], ""
    for (metric, job), matrix in zip(jobs.items(), matrices, strict=True):
        name, key = metric.name, _jobs.key_of(job.inputs)
        series = Series(metric.title, distance_colour(name))
        spaces.append(Space(name, series, matrix, key, metric))
        for caveat in _jobs.cached(("caveats", key), partial(metric.caveats, graphs)):
            st.sidebar.caption(caveat)
    if has_network:
        with _show.guard():
            space, note = _network_space(graphs, network, depth)
            spaces.append(space)
    return spaces, note


def scene() -> Scene:
    """Draw the sidebar and compute the matrices. Raises `Waiting` until there are any."""
    chosen = None
    with st.sidebar, st.container(gap="xsmall"):
        with st.container(gap="xsmall"), _show.guard():
            chosen = _collections.pick_collection()
        depth = _metrics.depth_control()
        names = _metrics.names_control()
        network = _widgets.choice("A network's own map", NETWORKS, "map.network", pills=True)
        if network != "none":
            _widgets.control(AGGREGATION, "map.network.aggregation")
            _widgets.control(SEED, "map.network.seed")
        _metrics.options_control(names)
    if chosen is None:
        _show.notice("Choose a collection in the sidebar, and its map appears here.")
        raise _jobs.Waiting
    graphs = chosen.collection
    if len(graphs) < 2:
        raise InputError("A map needs at least two graphs. Upload several files, or a TU zip.")
    with st.container(gap="xsmall"):
        spaces, note = _spaces(graphs, names, depth, network)
    if not spaces:
        raise _jobs.Waiting
    try:
        classes, why = classes_of(graphs.labels), ""
    except InputError as error:
        classes, why = None, str(error)
    return Scene(chosen, graph_names(chosen), classes, why, spaces, note)
