"""The sidebar's controls for the arguments of `audit` and `stability`.

With `shown=False`, a view reads the choices of another without drawing them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mdidm import _limits
from mdidm._distances import Metric
from mdidm._errors import InputError, UnclearOutputs
from mdidm._graphs import Collection, Graph, are_molecules
from mdidm._models import Model, are_amounts, audited_links, output_classes
from mdidm._params import SEED
from mdidm._perturbations import OFFERED, PERTURBATIONS, steps_of, strength_of
from mdidm._text import count
from mdidm._types import Floats, Ints
from mdidm._ui._controls import pick
from mdidm._ui._model_graphs import PAIRINGS, graphs_setting
from mdidm._ui._model_picker import class_names
from mdidm._ui._settings import Setting
from mdidm._ui._show import notice
from mdidm._ui._work import Waiting, cached, compute
from mdidm._ui.stability._inputs import StabilityInputs
from mdidm.analysis import Audit, audit

#: Perturbations worth trying first, each with its greatest strength.
PRESETS = {
    "feature-noise": 1.0,
    "rewire": 1.0,
    "sparsify": 0.9,
    "blow-up": 5,
    "copies": 5,
    "add-hubs": 6,
}
_EDIT_TITLES = {
    "drop-edge": "remove an edge",
    "add-edge": "add an edge",
    "drop-node": "remove a node",
    "set-label": "change a node's type",
    "flip-feature": "flip a binary feature",
}
_CHEMICAL_TITLES = {
    "swap-atom": "swap an atom",
    "add-group": "add a group",
    "remove-atom": "remove an end atom",
    "change-bond": "change a bond's order",
    "drop-edge": "open a ring",
    "add-edge": "close a ring",
}
_EDITS = Setting.choices("stability.audit.edits", "Edits to try", _EDIT_TITLES, ["drop-edge"])
_CHEMICAL_EDITS = Setting.choices(
    "stability.audit.chemical", "Edits to try", _CHEMICAL_TITLES, list(_CHEMICAL_TITLES)[:4]
)
_BUDGET = Setting.plain("stability.audit.budget", "Most edits at once", 1, 1, 10, usual=(1, 4))
_CONNECTED = Setting.plain("stability.audit.connected", "Keep each graph connected", False)
_AUDITED = Setting.plain("stability.audit.sample", "Graphs to audit, at most", 200, 1, 10**6)
_CHANGE = Setting.choice("stability.change", "Perturbation", OFFERED, "sparsify")
_COPIES = Setting.plain("stability.copies", "Changed copies", 60, 2, 1000, usual=(10, 300))
_SEED = Setting.of("stability.seed", replace(SEED, label="Seed of the copies"))
_SAMPLE = Setting.plain("stability.sample", "Most graphs to compare", 200, 2, 1000, usual=(10, 400))
_ONE_OUTPUT = {
    "auto": "as the labels show",
    "logit": "a logit",
    "probability": "a probability",
    "class": "the predicted class",
    "amount": "an amount",
}
_SEVERAL_OUTPUTS = {
    "auto": "as the labels show",
    "scores": "scores of classes: the largest wins",
    "logit": "independent logits",
    "probability": "independent probabilities",
    "amount": "amounts",
}


class AuditedPart(NamedTuple):
    """The graphs to audit, their positions among all, that choice in words, and the edits."""

    graphs: Collection
    positions: Ints
    description: str
    options: dict[str, Any]


def _pick_split(inputs: StabilityInputs, shown: bool) -> tuple[Ints, str]:
    """Return the positions of the graphs, or of a node classifier's nodes, and those in words."""
    graphs = inputs.graphs
    noun = "node" if inputs.level == "node" else "graph"
    every = np.arange(graphs[0].n_nodes if noun == "node" else len(graphs))
    split = graphs[0].node_splits if noun == "node" else graphs.attributes.get("split")
    parts = {"all": ("all", every)}
    training = None if inputs.is_uploaded else inputs.chosen.training
    if training and inputs.chosen.trained_on is graphs:
        if len(training.held_out):
            parts = {"held-out": ("held out of training", training.held_out)} | parts
    elif split is not None:
        for name in sorted({name for name in split if isinstance(name, str)})[:10]:
            parts[f"split {name}"] = f"the split “{name}”", every[split == name]
    titles = {key: f"{title} ({len(some):,})" for key, (title, some) in parts.items()}
    setting = Setting.choice(f"stability.audit.{next(iter(parts))}", f"Which {noun}s", titles)
    title, positions = parts[inputs.value(setting, shown and len(parts) > 1, quiet=True)]
    total = count(len(every), noun)
    return positions, total if positions is every else f"{len(positions):,} of {total} ({title})"


def audited_part(inputs: StabilityInputs, shown: bool) -> AuditedPart:
    """Return what is audited, and with which edits."""
    graphs = inputs.graphs
    positions, description = _pick_split(inputs, shown)
    options: dict[str, Any] = {}
    if inputs.level == "node":
        if len(positions) < graphs[0].n_nodes:
            options["nodes"] = positions.tolist()
        positions = np.arange(len(graphs))
    if len(positions) > (most := inputs.value(_AUDITED, shown and len(positions) > 50)):
        positions = positions[np.sort(np.random.RandomState(0).permutation(len(positions))[:most])]
        description = f"a random sample of {most:,} of the {description}"
    if len(positions) < len(graphs):
        graphs = cached(graphs.__getitem__, positions)
    is_chemical = are_molecules(inputs.graphs)
    options["edits"] = inputs.value(_CHEMICAL_EDITS if is_chemical else _EDITS, shown)
    options["budget"] = inputs.value(_BUDGET, shown)
    if not is_chemical and inputs.value(_CONNECTED, shown):
        options["keep"] = "connected"
    description = f"{description}. {inputs.source.sample}".strip()
    return AuditedPart(graphs, positions, description, options | inputs.fixed)


def _outputs(inputs: StabilityInputs, model: Model, graphs: Collection) -> Floats:
    """Return a row for each of these graphs, or for each node or link of the one graph."""
    if (links := cached(audited_links, model, graphs[0])) is not None:
        return cached(model.link_outputs, graphs[0], links.T)
    if inputs.level == "node":
        return cached(model.node_outputs, graphs[0])
    return cached(model.outputs, graphs, [f"g{k}" for k in range(len(graphs))])


def _meaning(
    inputs: StabilityInputs, model: Model, graphs: Collection, shown: bool
) -> dict[str, Any]:
    """Return the arguments of `audit` that say what the model's outputs on `graphs` mean."""
    width = _outputs(inputs, model, graphs[:1]).shape[1]
    if width > 1 and model.classes:
        return {}
    labels = inputs.graphs[0].node_labels if inputs.level == "node" else inputs.graphs.labels
    amounts = labels is not None and are_amounts(labels)
    if width > 1:
        choice = f"stability.audit.outputs.{amounts:d}", "The outputs are", _SEVERAL_OUTPUTS
    else:
        choice = f"stability.audit.output.{amounts:d}", "The one output is", _ONE_OUTPUT
    match inputs.value(Setting.choice(*choice, "amount" if amounts else "auto"), shown):
        case "auto":  # a part of the data set may lack some of its labels
            is_part = len(graphs) < len(inputs.graphs) and inputs.level == "graph"
            classes = class_names(model, inputs.graphs, width) if is_part else None
            return {"classes": classes} if classes else {}
        case "scores":
            known = [] if labels is None else labels.tolist()
            return {"classes": output_classes(known, width) or width}
        case "class":
            predicted = np.unique(_outputs(inputs, model, graphs))
            if (predicted % 1).any():
                raise InputError("The output is not always a whole number, so it is no class.")
            return {"classes": predicted.astype(int).tolist()}
        case "logit":
            return {"threshold": 0.0}
        case "probability":
            return {"threshold": 0.5}
    spread = np.nanstd(np.asarray(labels, float)) if amounts else 1.0
    start = float(f"{0.1 * spread:.1g}") or 0.1
    key = f"stability.audit.tolerance.{start:g}"
    tolerance = Setting.plain(key, "Count as a flip a change above", start, 1e-12, 1e12, step=start)
    return {"tolerance": inputs.value(tolerance, shown)}


def run_audit(
    inputs: StabilityInputs, model: Model, graphs: Collection, shown: bool, **options: Any
) -> Audit:
    """Audit these graphs. Where the outputs' meaning is unclear, point to its control."""
    if not model.predicts:
        raise InputError("Ten models side by side make no prediction. Choose another model.")
    options |= _meaning(inputs, model, graphs, shown)
    try:
        return compute("The audit", audit, model, graphs, at_once=True, **options)
    except UnclearOutputs as error:
        notice(f"{error.reason} Choose in the sidebar what the model gives.")
        raise Waiting from None


def distance_setting(metrics: Sequence[Metric], default: str = "") -> Setting[str]:
    """Return the setting for the one distance that a part of a view shows."""
    titles = {metric.name: metric.title for metric in metrics}
    return Setting.choice("stability.distance", "Measured by", titles, default, pills=True)


def strength_setting(name: str, key: str) -> Setting[Any]:
    """Return the setting for a perturbation's greatest strength."""
    param = strength_of(name)
    start = type(param.default)(PRESETS.get(name, param.default))
    return Setting.of(f"{key}.{name}", replace(param, label=f"{param.label}, up to", default=start))


def checked_size(graph: Graph, name: str, strength: float) -> int:
    """Return the most nodes that this perturbation gives, or raise if that is past the limit."""
    nodes = graph.n_nodes
    for step in steps_of(name, strength, 0):
        nodes = PERTURBATIONS[name].size(nodes, step["params"])
    if nodes > _limits.app_nodes():
        raise InputError(
            f"{OFFERED[name]} would make a graph of {nodes:,} nodes, and the app's limit is "
            f"{_limits.app_nodes():,}. Lower the strength, or use the mdidm command."
        )
    return nodes


def pairing(inputs: StabilityInputs, shown: bool) -> dict[str, Any]:
    """Return the arguments of `stability` that say which pairs it compares."""
    if inputs.kind == "central":
        return {"reference": 0}
    if len(inputs.graphs) > 1:
        if shown and inputs.kind in PAIRINGS:
            with inputs.controls:
                pick("Pairs", PAIRINGS, "stability.pairs", inputs.kind, graphs_setting().set)
        if inputs.kind != "perturbed":
            return {"sample": inputs.value(_SAMPLE, shown and len(inputs.graphs) > 30)}
    name = inputs.value(_CHANGE, shown)
    strength = inputs.value(strength_setting(name, "stability.strength"), shown)
    checked_size(max(inputs.graphs, key=lambda graph: graph.n_nodes), name, strength)
    copies = {"sample": inputs.value(_COPIES, shown), "seed": inputs.value(_SEED, shown)}
    return {"perturbation": name, "strength": strength, **copies, **inputs.fixed}
