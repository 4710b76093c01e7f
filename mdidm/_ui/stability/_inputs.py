"""The Stability page's sidebar, and what its views get from it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import streamlit as st

from mdidm._distances import METRICS, MeanDIDM, Metric
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph
from mdidm._models import Model, audited_links, preprocessing_sign
from mdidm._perturbations import Step, apply
from mdidm._recipes import Recipe, check_recipe
from mdidm._ui import _metrics
from mdidm._ui._calls import Call, Code, stands_for
from mdidm._ui._hosted import hosted
from mdidm._ui._model_graphs import OWN_GRAPHS, GraphSet, data_set, graphs_setting
from mdidm._ui._model_picker import ChosenModel, build_model, model_picker, model_setting, use_model
from mdidm._ui._picker import ExtraOption, collection_picker, pick_graph
from mdidm._ui._reading import unread
from mdidm._ui._settings import TYPED, Setting
from mdidm._ui._show import guard, notice, stack
from mdidm._ui._sides import SIDES, changes_form, send_to, show_in_compare, side_recipe
from mdidm._ui._sources import built
from mdidm._ui._visitor import workspace
from mdidm._ui._work import Waiting, cached
from mdidm.analysis import demonstration

#: The most names in a list.
_LISTED = 3000
#: The seed of the graphs and models of "Which distance fits which model?".
DRAW = Setting.plain("stability.draw", "Draw", 0, 0, 10**6)
_FITTED = Setting.plain("stability.fitted", "The model's own distance and depth", True)


@dataclass(frozen=True, eq=False)
class StabilityInputs:
    """What the sidebar has chosen, for one run of the page."""

    kind: str  # the value of `graphs_setting`
    source: GraphSet
    metrics: Sequence[Metric]
    controls: Any  # the open view's place in the sidebar
    fixed: dict[str, Any]  # `fixed_features=True` if that is chosen, for analyses that edit

    @property
    def graphs(self) -> Collection:
        return self.source.graphs

    @property
    def is_uploaded(self) -> bool:
        """Whether the model is a table of outputs."""
        return model_setting().get() == "upload"

    @cached_property
    def chosen(self) -> ChosenModel:
        if self.is_uploaded:
            raise InputError(
                "Uploaded outputs serve the first two views. For this one, choose a built-in "
                "model, or open the app on your model with mdidm.explore or mdidm app --model."
            )
        return build_model(self.graphs, self.metrics, DRAW.get() if self.kind == "central" else 0)

    @property
    def model(self) -> Model:
        return self.chosen.model

    @cached_property
    def level(self) -> str:
        """What the model answers for: each "graph", "node" or "link"."""
        if self.is_uploaded:
            return "graph"
        if cached(audited_links, self.model, self.graphs[0]) is not None:
            return "link"
        return "node" if cached(self.model.answers_nodes, self.graphs) else "graph"

    def require_graph_level(self) -> None:
        """End the view with a note, unless the model answers for whole graphs."""
        if self.level != "graph":
            notice(
                "This view compares the outputs of whole graphs, and the model answers for each "
                f"{self.level}. The verdict and the fragility map take it."
            )
            raise Waiting

    def call_seconds(self, graph: Graph) -> float:
        """Return about how long the model takes for such a graph. A first call can take longer."""
        times: list[float] = []
        while not self.is_uploaded and len(times) < 3 and sum(times) < 0.5:
            start = time.thread_time()
            self.model.outputs([graph])
            times.append(time.thread_time() - start)
        return min(times, default=0.0)

    def value(self, setting: Setting[Any], shown: bool = True, quiet: bool = False) -> Any:
        """Return a view's setting, and draw it in the sidebar if it is `shown`."""
        with self.controls:
            return setting.draw(quiet=quiet) if shown else setting.get(quiet=quiet)

    def position(self, key: str, label: str, names: Sequence[str]) -> int:
        """Draw the choice of a graph or a node: by name, or among very many by its position."""
        if len(names) <= _LISTED:
            titles = {k: name[:60] or f"{label} {k}" for k, name in enumerate(names)}
            setting = Setting.choice(key, label, titles)
        else:
            setting = Setting.plain(key, f"{label} number", 0, 0, len(names) - 1)
        return int(self.value(setting, len(names) > 1, quiet=True))

    def recipe(self, index: int, steps: Sequence[Step]) -> Recipe | Graph:
        """Return one of the graphs after these steps, for Compare."""
        recipe = self.source.recipe(index)
        if "scaling" in recipe:  # a recipe scales last, and here the steps came after that
            return apply(self.graphs[index], *steps).graph
        return check_recipe(recipe | {"steps": [*recipe["steps"], *steps]})

    def compare(self, a: Recipe | Graph, b: Recipe | Graph, own: Metric, node: str = "") -> None:
        """Open a pair in Compare with the model, under the sidebar's distances and `own`."""
        metrics = [metric for metric in (*self.metrics, own) if metric.name in METRICS]
        use_model(node)
        show_in_compare(a, b, *metrics or [MeanDIDM(own.depth)])


def open_view(titles: Mapping[str, str]) -> str:
    """Draw the row of views, and return the open one's key."""
    return str(Setting.choice("stability.view", "View", titles).tabs())


def _choose_example(kind: str) -> None:
    graphs_setting().set(kind)
    if kind == "central":  # its title is a question, which this view answers
        workspace().settings["stability.view"] = "gaps"


def _pick_graphs() -> GraphSet:
    """Draw the picker, with this page's own examples in its list, and return its graphs."""
    setting = graphs_setting()
    kind = setting.get()
    entries = [
        ExtraOption(title, k == kind, partial(_choose_example, k))
        for k, title in OWN_GRAPHS.items()
    ]
    pairing = "perturbed" if kind == "perturbed" else "pairs"
    collection_picker(entries=entries, on_choose=partial(setting.set, pairing))
    if unread("collection") is not None:
        raise Waiting
    if kind == "central":
        drawn = cached(demonstration, DRAW.get(), [MeanDIDM(0)])
        code = Code(f"analysis.demonstration({DRAW.get()}).graphs")
        return GraphSet(stands_for(drawn.graphs, code), drawn.recipes.__getitem__)
    if kind != "a":
        return data_set()
    if not pick_graph(SIDES["a"], "Graph A", save=partial(send_to, "a"), folded=True):
        raise Waiting
    changes_form("a")
    recipe = side_recipe("a")
    graph = built(recipe).graph
    origin = Call(Collection, [graph], name=graph.name)
    return GraphSet(stands_for(Collection([graph], name=graph.name), origin), lambda _: recipe)


def _pick_metrics(own: Metric | None, shown: bool) -> list[Metric]:
    """Return the chosen distances, after the model's `own` unless that is switched off."""
    if own is not None and not (_FITTED.draw() if shown else _FITTED.get()):
        own = None
    if own is not None:
        depth = stands_for(own, Code("model.metric")).depth
    elif shown or model_setting().get() not in ("own", "upload"):
        depth = _metrics.depth_setting().draw()
    else:
        depth = _metrics.depth_setting().get()
    names = _metrics.distances_setting().draw() if shown else _metrics.distances_setting().get()
    if shown:
        _metrics.options_control(names)
    TYPED.draw()
    others = [_metrics.chosen_metric(name, depth) for name in names if not own or name != own.name]
    return [own, *others] if own else others


def sidebar(distances: bool) -> StabilityInputs:
    """Draw the inputs that all views share. `distances` says whether the open view shows them."""
    host = hosted()
    own_model = host.model if host and model_setting().get() == "own" else None
    source = None
    fixed = {}
    with st.sidebar, stack():
        with stack(), guard():
            source = _pick_graphs()
        model_picker()
        with guard():
            # The switch appears only where the features seem to be computed from the edges.
            if source and cached(preprocessing_sign, own_model, source.graphs):
                key = f"stability.fixed.{source.graphs.digest[:12]}"
                default = bool(host and host.fixed_features)
                if Setting.plain(key, "Hold the features fixed", default).draw():
                    fixed = {"fixed_features": True}
        controls = stack()
        metrics = _pick_metrics(own_model.metric if own_model else None, distances)
    if source is None:
        notice("Choose the graphs in the sidebar.")
        raise Waiting
    taken = [metric for metric in metrics if metric.accepts(source.graphs)]
    refused = " and ".join(metric.title for metric in metrics if metric not in taken)
    if not taken:
        raise InputError(f"{refused} cannot take unequal node masses. Choose another distance.")
    if refused and distances:
        notice(f"{refused} cannot take unequal node masses.")
    return StabilityInputs(graphs_setting().get(), source, taken, controls, fixed)
