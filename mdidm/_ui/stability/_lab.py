"""The Stability page's sidebar, and what its views get from it."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

from mdidm import _limits
from mdidm._distances import METRICS, Metric
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph
from mdidm._models import Model, audited_links, preprocessing_sign
from mdidm._params import Param
from mdidm._perturbations import (
    OFFERED,
    PERTURBATIONS,
    Step,
    apply,
    derived_features,
    steps_of,
    strength_of,
)
from mdidm._recipes import Recipe, check_recipe, of_source
from mdidm._text import count
from mdidm._ui._hosted import hosted
from mdidm._ui._metrics import (
    chosen_metric,
    depth_control,
    depth_setting,
    distances_control,
    distances_setting,
    options_control,
)
from mdidm._ui._model_picker import ChosenModel, build_model, model_picker, model_setting, use_model
from mdidm._ui._network_graphs import OWN_GRAPHS, GraphSet, example_graphs, graphs_setting
from mdidm._ui._picker import Entry, collection_picker, pick_graph, picked_collection
from mdidm._ui._python import copy_as_python
from mdidm._ui._reading import unread
from mdidm._ui._settings import TYPED, Setting
from mdidm._ui._show import guard, notice
from mdidm._ui._sides import SIDES, changes_form, send_to, show_in_compare, side_recipe
from mdidm._ui._sources import built
from mdidm._ui._visitor import workspace
from mdidm._ui._work import Waiting, cached
from mdidm.analysis import Verdict, demonstration

CHANGES = OFFERED
#: Perturbations worth trying first, each with its greatest strength.
PRESETS = {
    "feature-noise": 1.0,
    "rewire": 1.0,
    "sparsify": 0.9,
    "blow-up": 5,
    "copies": 5,
    "add-hubs": 6,
}
#: The most names in a list.
_LISTED = 3000
#: The largest graph that a node's flip is shown on whole.
_WHOLE = 80
DRAW = Setting.of("stability.draw", Param("draw", "Draw", 0, 0, 10**6))
LONELY = Setting.of(
    "stability.lonely",
    Param("lonely", "Show why a mean jumps when an isolated node gets a weak edge", False),
)
_FITTED = Setting.of(
    "stability.fitted", Param("fitted", "The model's own distance and depth", True)
)


@dataclass(frozen=True, eq=False)
class Lab:
    """The chosen graphs and distances. `controls` is the open view's place in the sidebar."""

    kind: str
    source: GraphSet
    metrics: Sequence[Metric]
    fitted: bool  # whether the first distance is the model's own
    controls: Any
    inputs: dict[str, Any]  # the keywords of an analysis that edits the graphs

    @property
    def graphs(self) -> Collection:
        return self.source.graphs

    @property
    def uploaded(self) -> bool:
        return model_setting().get() == "upload"

    def network(self) -> ChosenModel:
        if self.uploaded:
            raise InputError(
                "Uploaded outputs serve the first two views. For this one, choose a built-in "
                "model, or open the app on your model with mdidm.explore or mdidm app --model."
            )
        return build_model(self.graphs, self.metrics, DRAW.get() * (self.kind == "central"))

    def has_node_classifier(self, model: Model) -> bool:
        return not self.has_link_predictor(model) and cached(model.answers_nodes, self.graphs)

    def has_link_predictor(self, model: Model) -> bool:
        return cached(audited_links, model, self.graphs[0]) is not None

    def require_graph_outputs(self, model: Model) -> None:
        if self.has_node_classifier(model) or self.has_link_predictor(model):
            notice(
                "This view compares the outputs of whole graphs, and the model answers for each "
                "node or link. The verdict and the fragility map take it."
            )
            raise Waiting

    def value(self, setting: Setting[Any], shown: bool) -> Any:
        """A setting of one view, which the other views read without showing it."""
        with self.controls:
            return setting.draw() if shown else setting.get()

    def single(self) -> int:
        """The position of the graph for the views of one graph."""
        names = [graph.name for graph in self.graphs]
        return self.position("stability.single", "Graph", names)

    def position(self, key: str, label: str, names: Sequence[str]) -> int:
        """The choice of a graph or a node: by its name, or among very many by its position."""
        if len(names) <= _LISTED:
            titles = {k: name[:60] or f"{label} {k}" for k, name in enumerate(names)}
            which = Setting.choice(key, label, titles)
        else:
            which = Setting.of(key, Param("position", f"{label} number", 0, 0, len(names) - 1))
        which.get(quiet=True)
        return int(self.value(which, len(names) > 1))

    def _recipe(self, index: int, steps: Sequence[Step]) -> Recipe | Graph:
        recipe = self.source.recipe(index)
        if "scaling" in recipe:  # a recipe scales last, and here the steps came after that
            return apply(self.graphs[index], *steps).graph
        return check_recipe(recipe | {"steps": [*recipe["steps"], *steps]})

    def compare(
        self,
        a: tuple[int, Sequence[Step]],
        b: tuple[int, Sequence[Step]],
        node: str = "",
        own: Metric | None = None,
    ) -> None:
        """A callback: open two of the graphs, each after its steps, in Compare with the model.

        `own` is the model's distance, if the pair was measured by that and not by the sidebar's.
        """
        use_model(node)
        show_in_compare(self._recipe(*a), self._recipe(*b), *self._shown_metrics(own))

    def compare_flip(self, index: int, verdict: Verdict, model: Model, own: Metric) -> None:
        """A callback: open a flip in Compare. Of a large graph, only the node's neighbourhood."""
        place = place_of(verdict)
        # A degree could not be derived again in a part, whose rim has lost edges.
        if not place or verdict.graph.n_nodes <= _WHOLE or derived_features(verdict.graph):
            self.compare((index, ()), (index, verdict.steps), place, own)
            return
        hops = model.receptive_field or own.depth
        part, steps = verdict.neighbourhood(hops)
        name = f"Within {count(hops, 'hop')} of {verdict.name}"
        digest = workspace().add(Collection([part.replace(name=name)], name=name))
        recipe = of_source({"digest": digest, "index": 0})
        # The prediction is that on the whole graph only if nothing beyond the part can reach it.
        use_model(place, shown=model.receptive_field is not None)
        show_in_compare(recipe, check_recipe(recipe | {"steps": steps}), *self._shown_metrics(own))

    def _shown_metrics(self, own: Metric | None) -> Sequence[Metric]:
        metrics = self.metrics[self.fitted :] or [chosen_metric("mean-didm", self.metrics[0].depth)]
        own = own or (self.metrics[0] if self.fitted else None)
        if own is not None and own.name in METRICS:
            metrics = [*metrics, own]
        return metrics

    def script(self, network: ChosenModel | None, body: str) -> None:
        """Draw "Copy as Python". `body` can use `graphs`, `model` and `metrics`."""
        model = network.code if network else "# `model` is the one whose outputs you uploaded."
        own = "metrics = [model.metric, *metrics]" * self.fitted
        lines = "\n\n".join(filter(None, (self.source.code, model, own, body)))
        copy_as_python(lines, **self.source.inputs, metrics=list(self.metrics[self.fitted :]))


def place_of(verdict: Verdict) -> str:
    """Return the name of the audited node, or those of the link's ends; "" for a whole graph."""
    ends = verdict.link or (() if verdict.node is None else (verdict.node,))
    return " – ".join(verdict.graph.node_names[node] for node in ends)


def compare_button(key: str, open_it: Callable[[], None], **arguments: Any) -> None:
    icon = ":material/compare_arrows:"
    st.button("Open in Compare", f"compare:{key}", icon=icon, on_click=open_it, **arguments)


def aim_map(graph: int, node: int | None, *, open_it: bool) -> None:
    """Point the fragility map at a graph and a node: now, or else unless it has been pointed."""
    settings, aim = workspace().settings, {"stability.single": graph, "stability.node": node or 0}
    settings |= aim | ({"stability.view": "fragility"} if open_it else settings)


def strength_setting(name: str, key: str) -> Setting[Any]:
    param = strength_of(name)
    start = type(param.default)(PRESETS.get(name, param.default))
    return Setting.of(f"{key}.{name}", replace(param, label=f"{param.label}, up to", default=start))


def grown_size(graph: Graph, name: str, strength: float) -> int:
    """The most nodes that this change gives, which must be within the app's limit."""
    nodes = graph.n_nodes
    for step in steps_of(name, strength, 0):
        nodes = PERTURBATIONS[name].size(nodes, step["params"])
    if nodes > _limits.app_nodes():
        raise InputError(
            f"{CHANGES[name]} would make a graph of {nodes:,} nodes, and the app's limit is "
            f"{_limits.app_nodes():,}. Lower the strength, or use the mdidm command."
        )
    return nodes


def call_seconds(model: Model, graph: Graph) -> float:
    """About how long the model takes for one such graph. A cold call can take many times that."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 0.5:
        start = time.thread_time()
        model.outputs([graph])
        times.append(time.thread_time() - start)
    return min(times)


def _data_picker() -> None:
    """Draw the picker, with this page's own examples in its list."""
    setting = graphs_setting()
    kind = setting.get()
    entries = [
        Entry(title, name == kind, partial(setting.set, name)) for name, title in OWN_GRAPHS.items()
    ]
    kind_of_data = "perturbed" if kind == "perturbed" else "pairs"
    collection_picker(entries=entries, on_choose=partial(setting.set, kind_of_data))


def _graphs(kind: str) -> GraphSet:
    if unread("collection") is not None:
        raise Waiting
    if kind == "example":
        return example_graphs()
    if kind == "central":
        shown = cached(demonstration, DRAW.get(), [chosen_metric("mean-didm", 0)])
        code = f"graphs = analysis.demonstration({DRAW.get()}).graphs"
        return GraphSet(shown.graphs, shown.recipes.__getitem__, code)
    if kind != "a":
        return GraphSet.of(picked_collection())
    if not pick_graph(SIDES["a"], "Graph A", save=partial(send_to, "a"), folded=True):
        raise Waiting
    changes_form("a")
    recipe = side_recipe("a")
    graph = built(recipe).graph
    code = "graphs = mdidm.Collection([graph], name=graph.name)"
    return GraphSet(Collection([graph], name=graph.name), lambda _: recipe, code, {"graph": recipe})


def open_view(titles: Mapping[str, str]) -> str:
    """Draw the row of views, and return the open one's key."""
    return str(Setting.choice("stability.view", "View", titles).tabs())


def _inputs(graphs: Collection) -> dict[str, Any]:
    """Offer to hold the features fixed, where they seem to have been computed from the edges."""
    host = hosted()
    model = host.model if host and model_setting().get() == "own" else None
    fixed = Param("fixed", "Hold the features fixed", bool(host and host.fixed_features))
    setting = Setting.of(f"stability.fixed.{graphs.digest[:12]}", fixed)
    if cached(preprocessing_sign, model, graphs) and setting.draw():
        return {"fixed_features": True}
    return {}


def sidebar(distances: bool) -> Lab:
    """Draw the inputs that all views share. `distances` says whether the open view shows them."""
    source, host, inputs = None, hosted(), {}
    with st.sidebar, st.container(gap="xsmall"):
        kind = graphs_setting().get()
        with st.container(gap="xsmall"), guard():
            _data_picker()
            source = _graphs(kind)
        model_picker()
        if source is not None:
            with guard():
                inputs = _inputs(source.graphs)
        controls, chosen = st.container(gap="xsmall"), model_setting().get()
        own = host.model.metric if host and host.model and chosen == "own" else None
        if own is not None and not (_FITTED.draw() if distances else _FITTED.get()):
            own = None
        if own is not None:
            depth = own.depth
        elif distances or chosen not in ("own", "upload"):
            depth = depth_control()
        else:
            depth = depth_setting().get()
        names = distances_control() if distances else distances_setting().get()
        if distances:
            options_control(names)
        TYPED.draw()
    if source is None:
        notice("Choose the graphs in the sidebar.")
        raise Waiting
    metrics = [chosen_metric(name, depth) for name in names if own is None or name != own.name]
    metrics = metrics if own is None else [own, *metrics]
    taken = [metric for metric in metrics if metric.accepts(source.graphs)]
    if refused := " and ".join(metric.title for metric in metrics if metric not in taken):
        if not taken:
            raise InputError(f"{refused} cannot take unequal node masses. Choose another distance.")
        if distances:
            notice(f"{refused} cannot take unequal node masses.")
    return Lab(kind, source, taken, own in taken, controls, inputs)


def grid(cells: int) -> Any:
    return st.grid(cells if cells <= 4 else 3, min_column_width=210)
