"""The one picker of a model: the host's, one of ours, or a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph, as_collection
from mdidm._models import (
    ACTIVATION,
    EPOCHS,
    MPNN,
    NORM,
    WIDTH,
    Model,
    Preprocessed,
    TorchModel,
    Training,
    as_model,
    audited_links,
    mean_options_among,
    training_seconds,
)
from mdidm._params import SEED, Param
from mdidm._text import number
from mdidm._types import Progress
from mdidm._ui._controls import fold
from mdidm._ui._hosted import hosted
from mdidm._ui._metrics import chosen_metric, depth_setting
from mdidm._ui._network_graphs import training_graphs
from mdidm._ui._settings import Setting
from mdidm._ui._work import cached, compute

AGGREGATION_TITLES = {"mean": "mean", "normalized-sum": "sum ÷ nodes", "sum": "sum"}
_OURS = {
    "trained": "A model trained here",
    "one": "An untrained model",
    "ten": "Ten untrained models",
}
_KINDS = {"none": "None", "own": "Your model", **_OURS, "upload": "Your model's outputs, as CSV"}
_SWITCHES = (
    ("aggregation", "Run the same weights with aggregation", AGGREGATION_TITLES),
    ("readout", "and with readout", {"mean": "mean", "sum": "sum"}),
)
_MESSAGE_MAP = Param(
    "message_map", "Message map", False, help="A linear map on the neighbours' sum."
)
#: The node whose prediction stands for a node classifier's.
_NODE = Setting.of("network.node", Param("node", "Node", ""))


@dataclass(frozen=True, eq=False)
class ChosenModel:
    """The chosen model. `code` assigns it to `model` in a script that has `graphs`."""

    model: Model
    code: str
    training: Training | None = None
    trained_on: Collection | None = None


@dataclass(frozen=True)
class Place:
    """Where a choice of model is stored, and what it offers."""

    page: str = "stability"
    kind_key: str = "stability.model"
    aggregation_key: str = "stability.aggregation"
    kinds: tuple[str, ...] = ("own", *_OURS, "upload")
    epochs: int = int(EPOCHS.default)

    @property
    def aggregation(self) -> Setting[str]:
        return Setting.choice(self.aggregation_key, "Aggregation", AGGREGATION_TITLES, pills=True)

    @property
    def switches(self) -> dict[str, Setting[str]]:
        return {
            name: Setting.choice(f"{self.page}.switch.{name}", label, {"same": "as built"} | titles)
            for name, label, titles in _SWITCHES
        }


#: Compare and Stability share a model. The Map has its own, which learns the Map's graphs.
_SHARED = Place()
ON_MAP = Place(
    "map", "map.network", "map.network.aggregation", ("none", "own", "one", "trained"), 200
)


def model_setting(place: Place = _SHARED) -> Setting[str]:
    """The kind of model: one of `place.kinds`."""
    host = hosted()
    titles = {kind: _KINDS[kind] for kind in place.kinds if kind != "own" or (host and host.model)}
    return Setting.choice(place.kind_key, "Model", titles)


def _in_use() -> Setting[bool]:
    host = hosted()
    return Setting.of("network.used", Param("used", "Use a model", bool(host and host.model)))


def _settings(place: Place, kind: str) -> dict[str, Setting[Any]]:
    """Those of one of our networks, by the name of their argument."""
    aggregation, prefix = place.aggregation.get(), f"{place.page}.network"
    params = [
        replace(WIDTH, high=256),
        ACTIVATION,
        NORM,
        replace(SEED, label="Seed of the weights"),
    ]
    if aggregation == "sum":
        params.append(_MESSAGE_MAP)
    else:
        norm = Setting.of(f"{prefix}.norm", NORM).get()
        about: dict[str, Any] = {
            "label": "Norm of the weights on the neighbours",
            "help": "The spectral norm of W_n.",
        }
        params[2] = replace(
            NORM, label="Norm of the weights on a node itself", help="The spectral norm of W_s."
        )
        params.insert(3, replace(NORM, name="neighbours", default=norm, **about))
    params += [replace(EPOCHS, default=place.epochs, high=5000)] * (kind == "trained")
    found = {param.name: Setting.of(f"{prefix}.{param.name}", param) for param in params}
    bias = Param("bias", "Biases", aggregation != "sum")
    return found | {"bias": Setting.of(f"{prefix}.bias.{aggregation}", bias)}


def _train(place: Place) -> None:
    """Choose a trained model; or, if one is chosen, the next seed."""
    if model_setting(place).get() == "trained":
        seed = _settings(place, "trained")["seed"]
        seed.set((seed.get() + 1) % 2**32)
    model_setting(place).set("trained")


def model_picker(place: Place = _SHARED, *, optional: bool = False) -> None:
    """Draw the choice of the model. With `optional`, under a switch that turns it on."""
    if optional and not _in_use().draw():
        return
    kind = model_setting(place).draw()
    if optional and kind in ("ten", "upload"):
        st.caption("This kind gives no prediction here.")
    if kind not in _OURS:
        return
    place.aggregation.draw()
    if not optional:
        label = "Train again from scratch" if kind == "trained" else "Train it on the graphs"
        st.button(label, "train", icon=":material/model_training:", on_click=_train, args=(place,))
    if (more := fold("The model's settings", "network")).open:
        with more:
            for setting in (*_settings(place, kind).values(), *place.switches.values()):
                setting.draw()


def use_model(node: str = "", *, shown: bool = True) -> None:
    """Have Compare show the chosen model's predictions, for a node classifier at this node."""
    _in_use().set(shown)
    _NODE.set(node)


def _fit(model: MPNN, graphs: Collection, epochs: int, seed: int, progress: Progress) -> Training:
    return model.fit(graphs, epochs=epochs, seed=seed, on_epoch=lambda k, *_: progress(k / epochs))


def _trained(model: MPNN, graphs: Collection, epochs: int, seed: int, width: int) -> Training:
    seconds = partial(training_seconds, graphs, model.depth, epochs, width)
    return compute(
        "Training", _fit, model, graphs, epochs, seed, seconds=seconds, at_once=len(graphs) <= 200
    )


def design_at(place: Place, kind: str) -> tuple[dict[str, Any], int]:
    """The arguments of `MPNN.random` that were chosen for one of our networks, and its epochs."""
    design = {name: setting.get() for name, setting in _settings(place, kind).items()}
    if (neighbours := design.pop("neighbours", design["norm"])) != design["norm"]:
        design["norm"] = design["norm"], neighbours
    epochs = design.pop("epochs", 0)
    return {"aggregation": place.aggregation.get()} | design, epochs


def _import_line(variable: str, spec: str) -> str:
    module, _, name = spec.rpartition(":")
    if module.endswith(".py"):
        first, dot, rest = name.partition(".")
        loaded = f"runpy.run_path({str(Path(module))!r})[{first!r}]{dot}{rest}"
        return f"import runpy\n\n{variable} = {loaded}"
    if module:
        return f"import {module} as own\n\n{variable} = own.{name}"
    return f"# `{variable}` is the one that mdidm.explore was started with."


def _hosts() -> ChosenModel:
    host = hosted()
    assert host and host.model
    lines = [_import_line(*each) for each in host.code.items()]
    inner = host.model.model if isinstance(host.model, Preprocessed) else host.model
    if isinstance(inner, TorchModel):
        keywords = [f"{name}={name}" for name in host.code if name != "model"]
        if host.fixed_features:
            keywords.append("fixed_features=True")
        lines.append(f"model = mdidm.pyg_model({', '.join(['model', *keywords])})")
    elif "transform" in host.code:
        lines.append("model = lambda graph, inner=model: inner(transform(graph))")
    return ChosenModel(host.model, "\n".join(lines))


def _ours(
    place: Place, kind: str, graphs: Sequence[Graph], metrics: Sequence[Metric], draw: int
) -> ChosenModel:
    (more, epochs), depth, data, learnt = design_at(place, kind), metrics[0].depth, "graphs", None
    aggregation, seed = more.pop("aggregation"), more.pop("seed")
    if kind == "trained":
        if place is ON_MAP:
            learnt = as_collection(graphs)
        else:
            source, data = training_graphs()
            learnt = source.graphs
        if learnt.labels is None:
            raise InputError(
                "Training needs a class or a value for each graph, and these have none. Load a "
                "data set that has them, or choose another model."
            )
    more |= mean_options_among(metrics, aggregation, learnt or graphs)
    arguments = "".join(f", {name}={value!r}" for name, value in more.items())
    made = f"mdidm.MPNN.random({data}, {aggregation!r}, {depth}, seed{arguments})"
    switch = {name: value for name, it in place.switches.items() if (value := it.get()) != "same"}
    switched = f".switch(**{switch!r})" * bool(switch)
    training, seeds = None, [(seed + draw) % 2**32]
    if learnt is not None:
        untrained = cached(MPNN.random, learnt, aggregation, depth, seed, **more)
        split = 0 if place is ON_MAP else seed  # as in links of version 1
        training = _trained(untrained, learnt, epochs, split, more["width"])
        models = [training.model]
        code = f"seed = {seed}\nnetwork = {made}"
        code += f"\ntraining = network.fit({data}, epochs={epochs}, seed={split})"
        code += f"\nmodel = training.model{switched}"
    else:
        seeds = [(10 * seeds[0] + k) % 2**32 for k in range(10)] if kind == "ten" else seeds
        models = [cached(MPNN.random, graphs, aggregation, depth, each, **more) for each in seeds]
        code = f"seed = {seeds[0]}\nmodel = {made}{switched}"
        if kind == "ten":
            code = f"model = [\n    {made}{switched}\n    for seed in {seeds}\n]"
    models = [model.switch(**switch) for model in models] if switch else models
    return ChosenModel(as_model(models if kind == "ten" else models[0]), code, training, learnt)


def build_model(
    graphs: Sequence[Graph], metrics: Sequence[Metric], draw: int = 0, place: Place = _SHARED
) -> ChosenModel:
    """The model of any kind but "upload". It is refused unless it takes these graphs' features.

    Ours get their depth and neighbour law from `metrics`. `draw` is added to a random one's seed.
    """
    kind = model_setting(place).get()
    network = _hosts() if kind == "own" else _ours(place, kind, graphs, metrics, draw)
    try:
        cached(network.model.require_fit, graphs)
    except InputError as error:
        advice = "Under “Data set” on the Stability page, load graphs "
        advice = "Load graphs " if place is ON_MAP else advice
        if network.trained_on is None:
            raise InputError(f"{error} {advice}made for your model.") from None
        raise InputError(
            f"This model was trained on “{network.trained_on.name}”, whose features these graphs "
            f"lack, so its answers would say nothing about them. {advice}like yours, with labels, "
            "to train on. Or choose an untrained model, which is made for the graphs at hand."
        ) from None
    return network


def _beside(graphs: Sequence[Graph]) -> ChosenModel | None:
    if not _in_use().get() or model_setting().get() in ("ten", "upload"):
        return None
    return build_model(graphs, [chosen_metric("mean-didm", depth_setting().get())])


def chosen_model(graphs: Sequence[Graph]) -> Model | None:
    """The model whose predictions stand beside these graphs, if the visitor has chosen one."""
    network = _beside(graphs)
    return network.model if network else None


def model_lines(graphs: Sequence[Graph], name: str = "[a, b]") -> str:
    """Python that assigns `chosen_model(graphs)` to `model`, where the graphs are called `name`."""
    if (network := _beside(graphs)) is None:
        return ""
    learnt = training_graphs()[0] if network.training else None
    start = f"graphs = {name}" if learnt is None else learnt.script()
    return f"{start}\n\n{network.code}"


def class_names(model: Model, outputs: int) -> tuple[Any, ...] | None:
    """What the outputs stand for: the model's own classes, or the sorted labels of its graphs."""
    host = hosted()
    if model.classes or host is None or host.graphs is None or model is not host.model:
        return model.classes
    labels = host.graphs[0].node_labels if host.graphs.labels is None else host.graphs.labels
    known = () if labels is None else {k for k in labels.tolist() if k is not None and k == k}
    return tuple(sorted(known)) if len(known) == outputs > 1 else None


def prediction_text(model: Model, graph: Graph) -> str:
    """Return the model's class and its lead over the next; or the outputs, if not of classes."""
    where = ""
    if (links := cached(audited_links, model, graph)) is not None:
        ends = [graph.node_names[node] for node in links[0]]
        ends = _NODE.get().split(" – ") if _NODE.get() else ends
        if len(ends) != 2 or not set(ends) <= set(graph.node_names):
            return f"no link {' – '.join(ends)}"
        link = np.array([[graph.node_names.index(name)] for name in ends])
        row = model.link_outputs(graph, link)[0]
        where = f"link {' – '.join(ends)}: "
    elif cached(model.answers_nodes, [graph]):
        name = _NODE.get() or graph.node_names[0]
        if name not in graph.node_names:
            return f"no node {name}"
        row = cached(model.node_outputs, graph)[graph.node_names.index(name)]
        where = f"node {name}: "
    else:
        row = cached(model.outputs, [graph])[0]
    classes = class_names(model, len(row))
    if len(row) == 1 or not (classes or model.scores_classes):
        more = ", …" if len(row) > 4 else ""
        return where + ", ".join(number(value) for value in row[:4]) + more
    second, top = np.argsort(-row, kind="stable")[1::-1]
    label = classes[top] if classes else top
    name = label if isinstance(label, str) else f"class {label}"
    return f"{where}{name}, ahead by {number(row[top] - row[second], digits=3)}"
