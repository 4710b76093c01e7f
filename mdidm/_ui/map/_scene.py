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
from mdidm._graphs import Collection, lacks_atom_features, with_atom_features
from mdidm._models import Model
from mdidm._params import Param
from mdidm._recipes import Recipe, with_atom_feature_choice
from mdidm._ui._cache import COUNTED
from mdidm._ui._controls import bound, fold
from mdidm._ui._metrics import chosen_metric, depth_control, distances_control, options_control
from mdidm._ui._network import ON_MAP, network_picker
from mdidm._ui._picker import pick_collection
from mdidm._ui._settings import Setting
from mdidm._ui._show import guard, notice
from mdidm._ui._sources import Picked
from mdidm._ui._work import Job, Waiting, cached, compute, together
from mdidm._ui.map._network import network_of, note_on

#: A larger collection is shown under one distance at a time.
MOST_SIDE_BY_SIDE = 2500
#: How many `analysis.neighbours` finds.
NEIGHBOURS = 30
_SHOW = "for table in tables:\n    print(table)\nfor figure in figures:\n    figure.show()"
_ATOMS_HELP = (
    "Hydrogen count, aromaticity, charge and ring membership join the element as features, and "
    "mean-DIDM prices the types of bonds."
)
ATOMS = Setting.of("map.atoms", Param("atoms", "Full atom features and bonds", False))
_EDGE_COST = Setting("mean-didm.edge_cost", 0.0, float)


def use_atoms(wanted: bool) -> None:
    ATOMS.set(wanted)
    _EDGE_COST.set(float(wanted))


@dataclass(frozen=True, eq=False)
class Data:
    """A picked collection, with the features that the page uses."""

    picked: Picked
    graphs: Collection

    @staticmethod
    def of(picked: Picked, label: str) -> "Data":
        graphs = picked.collection
        if ATOMS.get() and cached(lacks_atom_features, graphs):
            seconds = 3e-4 * len(graphs)
            graphs = compute(label, with_atom_features, graphs, seconds=seconds, at_once=True)
            COUNTED[id(graphs)] = graphs
        return Data(picked, graphs)

    @property
    def is_enriched(self) -> bool:
        return self.graphs is not self.picked.collection

    def recipe(self, graph: int) -> Recipe:
        recipe, plain = self.picked.recipe(graph), self.picked.collection[graph]
        return (with_atom_feature_choice(recipe, plain) if self.is_enriched else None) or recipe


@dataclass(eq=False)
class Script:
    """What "Copy as Python" shows. Each part of the page adds its lines once it is drawn."""

    inputs: dict[str, Any] = field(default_factory=dict)
    parts: list[str] = field(default_factory=list)

    def add(self, *lines: str) -> None:
        if (part := "\n".join(lines)) not in self.parts:
            self.parts.append(part)

    def add_data(self, variable: str, data: Data) -> None:
        self.inputs[variable] = data.picked
        if data.is_enriched:
            self.add(f"{variable} = mdidm.with_atom_features({variable})")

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

    data: Data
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
        return self.data.graphs

    @property
    def focus(self) -> analysis.Neighbours:
        return self.spaces[self.position]

    def matrices(self) -> list[analysis.DistanceMatrix]:
        some = self.data.picked.sample(self.sample).collection  # for the estimate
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


def _data() -> Data:
    picked = pick_collection()
    if cached(lacks_atom_features, picked.collection):
        bound(st.toggle, ATOMS.key, ATOMS.get(), use_atoms, label=ATOMS.label, help=_ATOMS_HELP)
    return Data.of(picked, "The atoms' features")


def read_scene() -> Scene:
    """Draw the sidebar and find the neighbours. Raises `Waiting` until there are any."""
    data, metrics = None, list[Metric | Model]()
    with st.sidebar, st.container(gap="xsmall"):
        with st.container(gap="xsmall"), guard():
            data = _data()
        depth, names = depth_control(), distances_control()
        more = st.container(gap="xsmall")
        options_control(names)
        with fold("A network's own map", "map.network", ":material/hub:"):
            network_picker(ON_MAP)
    if data is None:
        notice("The map appears here once the sidebar has a collection.")
        raise Waiting
    graphs, script = data.graphs, Script()
    if len(graphs) < 2:
        raise InputError("A map needs at least two graphs. Upload several files, or a TU zip.")
    script.add_data("graphs", data)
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
