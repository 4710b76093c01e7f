"""The one picker of a model: the host's, one that the app makes, or a table of outputs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from mdidm import _models as models
from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph, as_collection
from mdidm._models import MPNN, NORM, DecisionRule, Model, Training
from mdidm._params import SEED
from mdidm._text import number
from mdidm._types import Floats, Progress
from mdidm._ui._calls import Call, Code, stands_for
from mdidm._ui._controls import fold
from mdidm._ui._hosted import Hosted, hosted
from mdidm._ui._metrics import chosen_metric, depth_setting
from mdidm._ui._model_graphs import training_graphs
from mdidm._ui._settings import Setting
from mdidm._ui._work import cached, compute

AGGREGATION_TITLES = {"mean": "mean", "normalized-sum": "sum ÷ nodes", "sum": "sum"}
_MADE_HERE = {
    "trained": "A model trained here",
    "one": "An untrained model",
    "ten": "Ten untrained models",
}
_KINDS = {"none": "None", "own": "Your model", **_MADE_HERE}
_KINDS["upload"] = "Your model's outputs, as CSV"
#: The node, or the ends of the link, whose prediction Compare shows.
_NODE = Setting.plain("network.node", "Node", "")


class ChosenModel(NamedTuple):
    """A model, with its training run and its training graphs if the app trained it."""

    model: Model
    training: Training | None = None
    trained_on: Collection | None = None


class ModelKeys(NamedTuple):
    """The settings' keys for one choice of model, the kinds on offer and the default epochs."""

    page: str
    kind: str
    aggregation: str
    kinds: tuple[str, ...]
    epochs: int


#: Compare and Stability share a model. The Map has its own, which learns the Map's graphs.
_SHARED = ModelKeys(
    "stability", "stability.model", "stability.aggregation", ("own", *_MADE_HERE, "upload"), 300
)
ON_MAP = ModelKeys(
    "map", "map.network", "map.network.aggregation", ("none", "own", "one", "trained"), 200
)


def model_setting(place: ModelKeys = _SHARED) -> Setting[str]:
    """Return the setting for the kind of model, which is one of `place.kinds`."""
    host = hosted()
    titles = {kind: _KINDS[kind] for kind in place.kinds if kind != "own" or (host and host.model)}
    return Setting.choice(place.kind, "Model", titles)


def _in_use() -> Setting[bool]:
    return Setting.plain("network.used", "Use a model", bool((host := hosted()) and host.model))


def _aggregation(place: ModelKeys) -> Setting[str]:
    return Setting.choice(place.aggregation, "Aggregation", AGGREGATION_TITLES, pills=True)


def _design_settings(place: ModelKeys, kind: str) -> dict[str, Setting[Any]]:
    """Return the settings of a model that is made here, by the name of their argument."""
    aggregation = _aggregation(place).get()
    key = f"{place.page}.network"
    params = [replace(models.WIDTH, high=256), models.ACTIVATION, NORM]
    params.append(replace(SEED, label="Seed of the weights"))
    if kind == "trained":
        params.append(replace(models.EPOCHS, default=place.epochs, high=5000))
    settings = {param.name: Setting.of(f"{key}.{param.name}", param) for param in params}
    if aggregation == "sum":
        label = "A linear map on the neighbours' sum"
        settings["message_map"] = Setting.plain(f"{key}.message_map", label, False)
    else:
        label = "Norm of the weights on the neighbours"
        param = replace(NORM, label=label, default=settings["norm"].get())
        settings["neighbours"] = Setting.of(f"{key}.neighbours", param)
    settings["bias"] = Setting.plain(f"{key}.bias.{aggregation}", "Biases", aggregation != "sum")
    return settings


def _switches(place: ModelKeys) -> dict[str, Setting[str]]:
    """Return the settings for the arguments of `MPNN.switch`."""
    options = {"aggregation": AGGREGATION_TITLES, "readout": {"mean": "mean", "sum": "sum"}}
    return {
        name: Setting.choice(
            f"{place.page}.switch.{name}", f"Switch the {name} to", {"same": "as built"} | titles
        )
        for name, titles in options.items()
    }


def _train(place: ModelKeys) -> None:
    """Choose a trained model, or the next seed if one is chosen already."""
    if model_setting(place).get() == "trained":
        seed = _design_settings(place, "trained")["seed"]
        seed.set((seed.get() + 1) % 2**32)
    model_setting(place).set("trained")


def model_picker(place: ModelKeys = _SHARED, *, optional: bool = False) -> None:
    """Draw the choice of the model. With `optional`, it is under a switch that turns it on."""
    if optional and not _in_use().draw():
        return
    kind = model_setting(place).draw()
    if optional and kind in ("ten", "upload"):
        st.caption("This kind gives no prediction here.")
    if kind not in _MADE_HERE:
        return
    _aggregation(place).draw()
    if not optional:
        label = "Train again from scratch" if kind == "trained" else "Train it on the graphs"
        st.button(label, "train", icon=":material/model_training:", on_click=_train, args=(place,))
    if (more := fold("The model's settings", "network")).open:
        with more:
            for setting in (_design_settings(place, kind) | _switches(place)).values():
                setting.draw()


def design_at(place: ModelKeys, kind: str) -> tuple[dict[str, Any], int]:
    """Return the chosen arguments of `MPNN.random`, and the epochs."""
    design = {name: setting.get() for name, setting in _design_settings(place, kind).items()}
    if (neighbours := design.pop("neighbours", design["norm"])) != design["norm"]:
        design["norm"] = design["norm"], neighbours
    epochs = design.pop("epochs", 0)
    return {"aggregation": _aggregation(place).get()} | design, epochs


def _host_code(host: Hosted) -> Code:
    """Return the statements that assign the host's model to `model`."""
    lines = []
    for variable, spec in host.code.items():
        module, _, name = spec.rpartition(":")
        if module.endswith(".py"):
            first, dot, rest = name.partition(".")
            lines += [
                "import runpy",
                f"{variable} = runpy.run_path({module!r})[{first!r}]{dot}{rest}",
            ]
        elif module:
            lines += [f"import {module} as own", f"{variable} = own.{name}"]
        else:
            lines.append(f"# `{variable}` is the one that mdidm.explore was started with.")
    inner = host.model.model if isinstance(host.model, models.Preprocessed) else host.model
    if isinstance(inner, models.TorchModel):
        keywords = "".join(f"{name}={name}, " for name in host.code if name != "model")
        fixed = f"fixed_features={host.fixed_features}"
        lines.append(f"model = mdidm.pyg_model(model, {keywords}{fixed})")
    elif "transform" in host.code:
        lines.append("model = lambda graph, inner=model: inner(transform(graph))")
    return Code("\n".join(lines), "model")


def _fit(model: MPNN, graphs: Collection, epochs: int, seed: int, progress: Progress) -> Training:
    return model.fit(graphs, epochs=epochs, seed=seed, on_epoch=lambda k, *_: progress(k / epochs))


def _trained(model: MPNN, graphs: Collection, epochs: int, seed: int, width: int) -> Training:
    if graphs.labels is None:
        raise InputError(
            "Training needs a class or a value for each graph, and these have none. Load a data "
            "set that has them, or choose another model."
        )
    seconds = partial(models.training_seconds, graphs, model.depth, epochs, width)
    arguments = model, graphs, epochs, seed
    training = compute("Training", _fit, *arguments, seconds=seconds, at_once=len(graphs) <= 200)
    return stands_for(training, Call(model.fit, graphs, epochs=epochs, seed=seed))


def _made_here(
    place: ModelKeys, kind: str, graphs: Collection, metrics: Sequence[Metric], draw: int
) -> ChosenModel:
    """Return the app's own model of this kind: one random, ten random or a trained one."""
    design, epochs = design_at(place, kind)
    seed = design.pop("seed")
    if kind == "trained" and place is not ON_MAP:
        graphs = training_graphs()
    design |= models.mean_options_among(metrics, design["aggregation"], graphs)
    design["depth"] = metrics[0].depth
    training = None
    if kind == "trained":
        split_seed = 0 if place is ON_MAP else seed  # the Map always holds out the same graphs
        untrained = cached(MPNN.random, graphs, seed=seed, **design)
        training = _trained(untrained, graphs, epochs, split_seed, design["width"])
        made = [training.model]
    else:
        size = 10 if kind == "ten" else 1
        seeds = [(size * (seed + draw) + k) % 2**32 for k in range(size)]
        made = [cached(MPNN.random, graphs, seed=each, **design) for each in seeds]
    if switch := {k: v for k, each in _switches(place).items() if (v := each.get()) != "same"}:
        made = [cached(model.switch, **switch) for model in made]
    model = stands_for(models.as_model(made), made) if kind == "ten" else made[0]
    return ChosenModel(model, training, graphs if training else None)


def build_model(
    graphs: Sequence[Graph], metrics: Sequence[Metric], draw: int = 0, place: ModelKeys = _SHARED
) -> ChosenModel:
    """Return the chosen model, of any kind but "upload", or raise if it cannot take these graphs.

    One that is made here has the depth and options of `metrics`. `draw` is added to its seed.
    """
    kind = model_setting(place).get()
    host = hosted()
    if kind == "own" and host and host.model:
        chosen = ChosenModel(stands_for(host.model, _host_code(host)))
    else:
        chosen = _made_here(place, kind, as_collection(graphs), metrics, draw)
    try:
        cached(chosen.model.require_fit, graphs)
    except InputError as error:
        where = "" if place is ON_MAP else " under “Data set” on the Stability page"
        if chosen.trained_on is None:
            raise InputError(f"{error} Load graphs made for your model{where}.") from None
        raise InputError(
            f"This model was trained on “{chosen.trained_on.name}”, whose features these graphs "
            f"lack, so its answers would say nothing about them. Load labelled graphs like yours"
            f"{where}, or choose an untrained model, which is made for the graphs at hand."
        ) from None
    return chosen


def use_model(node: str = "", *, shown: bool = True) -> None:
    """Have Compare show the chosen model's predictions, for a node classifier at this node."""
    _in_use().set(shown)
    _NODE.set(node)


def chosen_model(graphs: Sequence[Graph]) -> Model | None:
    """Return the model whose predictions Compare shows beside these graphs, if one is chosen."""
    if not _in_use().get() or model_setting().get() in ("ten", "upload"):
        return None
    return build_model(graphs, [chosen_metric("mean-didm", depth_setting().get())]).model


def class_names(model: Model, graphs: Collection | None, n_outputs: int) -> tuple[Any, ...] | None:
    """Return the model's own classes, or the labels of `graphs` if there is one for each output."""
    if model.classes or graphs is None or n_outputs == 1:
        return model.classes
    labels = graphs[0].node_labels if graphs.labels is None else graphs.labels
    seen = set() if labels is None else set(labels.tolist())
    classes = models.output_classes(seen, n_outputs)
    return classes if classes and seen >= set(classes) else None


def _shown_outputs(model: Model, graph: Graph) -> tuple[str, Floats | None]:
    """Return the node or link that Compare shows, "" for a graph, and its outputs if it exists."""
    names = graph.node_names
    if (links := cached(models.audited_links, model, graph)) is not None:
        link = _NODE.get() or " – ".join(names[end] for end in links[0])
        ends = [[names.index(end)] for end in link.split(" – ") if end in names]
        row = model.link_outputs(graph, np.array(ends))[0] if len(ends) == 2 else None
        return f"link {link}", row
    if cached(model.answers_nodes, [graph]):
        node = _NODE.get() or names[0]
        row = cached(model.node_outputs, graph)[names.index(node)] if node in names else None
        return f"node {node}", row
    return "", cached(model.outputs, [graph])[0]


def prediction_text(model: Model, graph: Graph) -> str:
    """Return the model's class and its lead over the next, or the outputs if they are no scores."""
    place, row = _shown_outputs(model, graph)
    if row is None:
        return f"no {place}"
    where = f"{place}: " if place else ""
    host = hosted()
    classes = class_names(model, host.graphs if host and model is host.model else None, len(row))
    if len(row) == 1 or not (classes or model.scores_classes):
        return where + ", ".join(map(number, row[:4])) + (", …" if len(row) > 4 else "")
    rule = DecisionRule(classes)
    label = rule.predict(row)
    lead = number(rule.margins(row[None], row[None])[0][0], digits=3)
    return f"{where}{label if isinstance(label, str) else f'class {label}'}, ahead by {lead}"
