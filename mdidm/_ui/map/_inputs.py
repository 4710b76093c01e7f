"""The Map page's data set and distance, and the neighbours and matrices that follow from them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from mdidm import _limits, analysis
from mdidm._distances import METRICS, Metric, ResourceEstimate, matrix_needs, nearest_needs
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._models import Model
from mdidm._params import Param
from mdidm._ui._controls import fold
from mdidm._ui._metrics import (
    TITLES,
    changed_options,
    chosen_metric,
    depth_control,
    depth_setting,
    distances_setting,
    options_control,
)
from mdidm._ui._model_picker import ON_MAP, model_picker, model_setting
from mdidm._ui._picker import pick_collection
from mdidm._ui._python import model_lines
from mdidm._ui._settings import Setting
from mdidm._ui._show import guard, notice, sentence
from mdidm._ui._sources import Picked
from mdidm._ui._visitor import workspace
from mdidm._ui._work import Job, Waiting, cached, together
from mdidm._ui.map._model import about_model, mapped_model

VIEW = Setting.choice(
    "map.view",
    "View",
    {
        "neighbours": "Map",
        "duplicates": "Copies",
        "clusters": "Clusters",
        "classify": "Prediction",
        "shift": "Shift",
    },
)
#: In a larger data set, the distance is not compared with others.
MOST_COMPARED = 2500
#: How many `analysis.neighbours` finds.
NEIGHBOURS = 30
#: What links call the distance between a model's embeddings.
_MODEL = "network"
_SHOW = "for table in tables:\n    print(table)\nfor figure in figures:\n    figure.show()"


@dataclass(eq=False)
class Script:
    """What "Copy as Python" shows. Each part of the page adds its lines once it is drawn."""

    inputs: dict[str, Any] = field(default_factory=dict)
    parts: list[str] = field(default_factory=list)

    def add(self, *lines: str) -> None:
        if (part := "\n".join(lines)) not in self.parts:
            self.parts.append(part)

    def body(self) -> str:
        return "\n\n".join([*self.parts, _SHOW])


def _needs(
    estimate: Callable[..., ResourceEstimate],
    graphs: Collection,
    metric: Metric | Model,
    *more: Any,
) -> dict[str, Any]:
    """Return the `seconds` and `memory` of a job, which are worked out only if it has to run."""
    if not isinstance(metric, Metric):
        return {"seconds": 1e-3 * len(graphs) + 3e-8 * len(graphs) ** 2}
    needed = partial(cached, estimate, graphs, None, metric, *more)
    return {"seconds": lambda: needed().seconds, "memory": lambda: needed().memory}


def search(graphs: Collection, metrics: Sequence[Metric | Model]) -> list[analysis.Neighbours]:
    """Find the graphs' nearest neighbours under each distance."""
    jobs = [
        Job(analysis.neighbours, graphs, each, **_needs(nearest_needs, graphs, each, NEIGHBOURS))
        for each in metrics
    ]
    return together("The nearest neighbours", jobs)


def _metric_named(name: str, graphs: Collection, script: Script) -> tuple[Metric | Model, str]:
    """Return a distance or the sidebar's model, and what the script calls it."""
    depth = depth_setting().get()
    if name == _MODEL:
        network = mapped_model(graphs, depth)
        script.add(model_lines(network.model))
        return network.model, "model"
    metric = chosen_metric(name, depth)
    metric.require_accepted(graphs)
    return metric, f"mdidm.{metric!r}"


@dataclass(eq=False)
class MapInputs:
    """What every view starts from: the data set, and its neighbours under the chosen distance."""

    data: Picked
    metric: Metric | Model
    neighbours: analysis.Neighbours
    others: Sequence[str]  # the distances that Clusters and Prediction compare it with
    sample: int  # how many graphs a matrix has at most
    script: Script
    shift: analysis.Shift | None = None  # once its view has drawn it

    @property
    def graphs(self) -> Collection:
        return self.data.collection

    def compared_metrics(self) -> list[Metric | Model]:
        """Draw the choice of further distances. Return them, after the chosen one."""
        if len(self.graphs) > MOST_COMPARED:
            sentence(f"Beyond {MOST_COMPARED:,} graphs, one distance is computed at a time.")
        else:
            with st.popover("Distances to compare"):
                distances_setting().draw(label_visibility="collapsed")
        metrics = {"metric": self.metric}
        for name in self.others:
            with guard():
                metric, code = _metric_named(name, self.graphs, self.script)
                metrics[code] = metric
        self.script.add(f"metrics = [{', '.join(metrics)}]")
        return list(metrics.values())

    def matrices(self, metrics: Sequence[Metric | Model]) -> list[analysis.DistanceMatrix]:
        """Compute the distance matrix of the sample under each distance."""
        some = self.data.sample(self.sample).collection  # for the estimate
        jobs = [
            Job(
                analysis.distance_matrix,
                self.graphs,
                metric,
                sample=self.sample,
                **_needs(matrix_needs, some, metric),
            )
            for metric in metrics
        ]
        return together("The distances between all pairs", jobs)

    def matrix(self) -> analysis.DistanceMatrix:
        """Compute the distance matrix of the sample under the chosen distance."""
        (found,) = self.matrices([self.metric])
        self.script.add(f"matrix = analysis.distance_matrix(graphs, metric, sample={self.sample})")
        return found


def _sample_control(graphs: int, matrices: int) -> int:
    """Draw the size of the matrices, if they are large, and return it."""
    # Matrices that push each other out of the cache would be computed again at every click.
    room = max(2, math.isqrt(int(0.6 * _limits.cache_bytes() / 8 / matrices)))
    most = min(_limits.matrix_graphs(), room)
    if graphs <= min(most, 1000):
        return most
    top = min(most, graphs)
    param = Param("sample", "Graphs in the distance matrix", top, 2, top)
    size: int = Setting.of(f"map.sample.{top}", param).draw()
    st.caption("Clusters, Prediction and Shift compare every pair in a random sample of this size.")
    return most if size == top else size


def _about(metric: Metric, graphs: Collection) -> str:
    about = metric.info
    options = "".join(f" {option}." for option in changed_options(metric))
    name = about.spelled[:1].upper() + about.spelled[1:]
    text = f"{name}. {about.notices} Suits {about.fits}.{options}"
    return " ".join([text, *cached(metric.caveats, graphs)])


def read_inputs() -> MapInputs:
    """Draw the sidebar and the choice of distance. Raises `Waiting` until there are neighbours."""
    data = None
    with st.sidebar, st.container(gap="xsmall"):
        with st.container(gap="xsmall"), guard():
            workspace().migrate_settings()
            data = pick_collection()
        depth = depth_control()
        options = st.container(gap="xsmall")
        with fold("Map a model's embeddings", "map.network", ":material/hub:"):
            model_picker(ON_MAP)
            st.caption("It then appears after the distances, as “The model”.")
    if data is None:
        notice("The map appears here once the sidebar has a data set.")
        raise Waiting
    graphs = data.collection
    if len(graphs) < 2:
        raise InputError("A map needs at least two graphs. Upload several files, or a TU zip.")

    titles = dict(TITLES)
    compared = list(distances_setting().get())
    if model_setting(ON_MAP).get() != "none":
        titles[_MODEL] = "The model"
        compared.append(_MODEL)
    setting = Setting.choice("map.distance", "Distance", titles, compared[0], pills=True)
    name = setting.get(quiet=True)
    row = st.container(
        horizontal=True, vertical_alignment="center", gap="xsmall", key="map-distance"
    )
    with row:
        st.markdown("Distance", width="content")
        setting.draw(label_visibility="collapsed", size="small", wrap=False)
    others = [each for each in compared if each != name and len(graphs) <= MOST_COMPARED]
    with options:
        options_control([each for each in (name, *others) if each in METRICS])
        sample = _sample_control(len(graphs), 1 + len(others))

    script = Script({"graphs": data})
    metric, code = _metric_named(name, graphs, script)
    if isinstance(metric, Metric):
        row.container(key="map-about").caption(_about(metric, graphs))
    else:
        sentence(about_model(mapped_model(graphs, depth)))
    script.add(
        f"metric = {code}",
        "neighbours = analysis.neighbours(graphs, metric)",
        "figures = []",
        "tables = []",
    )
    (neighbours,) = search(graphs, [metric])
    return MapInputs(data, metric, neighbours, others, sample, script)
