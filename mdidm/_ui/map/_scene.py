"""The Map page's sidebar, and the neighbours and matrices that it describes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from mdidm import _limits, analysis
from mdidm._distances import Metric, Needs, matrix_needs, nearest_needs, require_accepted
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._models import Model
from mdidm._params import Param
from mdidm._ui._controls import fold
from mdidm._ui._metrics import chosen_metric, depth_control, distances_control, options_control
from mdidm._ui._network import ON_MAP, network_picker
from mdidm._ui._picker import pick_collection
from mdidm._ui._settings import Setting
from mdidm._ui._show import guard, notice
from mdidm._ui._sources import Picked
from mdidm._ui._visitor import workspace
from mdidm._ui._work import Job, Waiting, cached, together
from mdidm._ui.map._network import network_of, note_on

#: A larger collection is shown under one distance at a time.
MOST_SIDE_BY_SIDE = 2500
#: How many `analysis.neighbours` finds.
NEIGHBOURS = 30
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


def needs(
    estimate: Callable[..., Needs], graphs: Collection, metric: Metric | Model, *more: Any
) -> dict[str, Any]:
    """The `seconds` and `memory` of a job, which are worked out only if it has to run."""
    if not isinstance(metric, Metric):
        return {"seconds": 1e-3 * len(graphs) + 3e-8 * len(graphs) ** 2}
    needed = partial(cached, estimate, graphs, None, metric, *more)
    return {"seconds": lambda: needed().seconds, "memory": lambda: needed().memory}


@dataclass(eq=False)
class Scene:
    """The collection under each distance on show, of which one is in focus."""

    data: Picked
    spaces: Sequence[analysis.Neighbours]
    position: int
    focus_setting: Setting[str]
    script: Script
    buttons: Any  # the place for the report and the script
    sample: int  # how many graphs a matrix has
    network_note: str
    shift: analysis.Shift | None = None  # once its view has drawn it

    @property
    def graphs(self) -> Collection:
        return self.data.collection

    @property
    def focus(self) -> analysis.Neighbours:
        return self.spaces[self.position]

    def matrices(self) -> list[analysis.DistanceMatrix]:
        some = self.data.sample(self.sample).collection  # for the estimate
        jobs = [
            Job(analysis.distance_matrix, self.graphs, metric, sample=self.sample, **estimates)
            for space in self.spaces
            if (metric := space.metric) and (estimates := needs(matrix_needs, some, metric))
        ]
        found = together("The distance matrices", jobs)
        call = f"analysis.distance_matrix(graphs, metric, sample={self.sample})"
        self.script.add(f"matrices = [{call} for metric in metrics]")
        return found


def name_of(metric: Metric | Model | None) -> str:
    return metric.name if isinstance(metric, Metric) else "network"


def _sample_control(graphs: int, matrices: int) -> int:
    """Matrices that push each other out of the cache would be computed again at every click."""
    room = max(2, math.isqrt(int(0.6 * _limits.cache_bytes() / 8 / matrices)))
    most = min(_limits.matrix_graphs(), room)
    if graphs <= min(most, 1000):
        return most
    about = "MDS, the clusters, the SVM, the cover and the shift test need every pair's distance."
    top = min(most, graphs)
    param = Param("sample", "Sample, where all pairs are needed", top, 2, top, help=about)
    size: int = Setting.of(f"map.sample.{top}", param).draw()
    return most if size == top else size


def read_scene() -> Scene:
    """Draw the sidebar and find the neighbours. Raises `Waiting` until there are any."""
    data, metrics = None, list[Metric | Model]()
    with st.sidebar, st.container(gap="xsmall"):
        with st.container(gap="xsmall"), guard():
            workspace().migrate_settings()
            data = pick_collection()
        depth, names = depth_control(), distances_control()
        more = st.container(gap="xsmall")
        options_control(names)
        with fold("A network's own map", "map.network", ":material/hub:"):
            network_picker(ON_MAP)
    if data is None:
        notice("The map appears here once the sidebar has a collection.")
        raise Waiting
    graphs, script = data.collection, Script()
    if len(graphs) < 2:
        raise InputError("A map needs at least two graphs. Upload several files, or a TU zip.")
    script.inputs["graphs"] = data
    for name in names:
        with guard():
            metric = chosen_metric(name, depth)
            cached(require_accepted, metric, graphs)
            metrics.append(metric)
    network = None
    with guard():
        network = network_of(graphs, depth)
    if network is not None:
        metrics.append(network.model)
    if not metrics:
        raise Waiting

    titles = {name_of(m): m.title if isinstance(m, Metric) else "Network" for m in metrics}
    focus = Setting.choice("map.distance", "Distance", titles, pills=True)
    position = list(titles).index(focus.get(quiet=True))
    with st.container(horizontal=True, vertical_alignment="center"):
        focus.draw(label_visibility="collapsed")
        buttons = st.container(horizontal=True, horizontal_alignment="right")
    if len(graphs) > MOST_SIDE_BY_SIDE and len(metrics) > 1:
        more.caption(f"Beyond {MOST_SIDE_BY_SIDE:,} graphs, one distance is shown at a time.")
        metrics, position = [metrics[position]], 0
    with more:
        sample = _sample_control(len(graphs), len(metrics))
    distances = [metric for metric in metrics if isinstance(metric, Metric)]
    for caveat in dict.fromkeys(c for m in distances for c in cached(m.caveats, graphs)):
        more.caption(caveat)

    script.inputs["metrics"] = distances
    if network is not None and len(distances) < len(metrics):
        script.add(network.code, "metrics.append(model)")
    script.add(
        "neighbours = [analysis.neighbours(graphs, metric) for metric in metrics]",
        f"chosen = {position}  # {titles[focus.get()]}",
        "figures, tables = [], []",
    )
    jobs = [
        Job(analysis.neighbours, graphs, m, **needs(nearest_needs, graphs, m, NEIGHBOURS))
        for m in metrics
    ]
    spaces = together("The nearest neighbours", jobs)
    return Scene(data, spaces, position, focus, script, buttons, sample, note_on(network))
