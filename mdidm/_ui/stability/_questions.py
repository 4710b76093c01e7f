"""What the first two views ask of the model. A table of uploaded outputs must answer both."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdidm._errors import InputError, UnclearOutputs
from mdidm._graphs import Collection, are_molecules
from mdidm._models import Model, are_amounts, audited_links
from mdidm._params import SEED, Param
from mdidm._text import count
from mdidm._types import Floats, Ints
from mdidm._ui._controls import pick
from mdidm._ui._model_picker import ChosenModel
from mdidm._ui._network_graphs import graphs_setting
from mdidm._ui._settings import Setting
from mdidm._ui._show import notice
from mdidm._ui._work import Waiting, cached
from mdidm._ui.stability._lab import CHANGES, Lab, grown_size, strength_setting

_EDITS = Setting.choices(
    "stability.audit.edits",
    "Edits to try",
    {
        "drop-edge": "remove an edge",
        "add-edge": "add an edge",
        "drop-node": "remove a node",
        "set-label": "change a node's type",
        "flip-feature": "flip a binary feature",
    },
    ["drop-edge"],
)
_CHEMICAL_EDITS = {
    "swap-atom": "swap an atom",
    "add-group": "add a group",
    "remove-atom": "remove an end atom",
    "change-bond": "change a bond's order",
}
_MOLECULE_EDITS = Setting.choices(
    "stability.audit.chemical",
    "Edits to try",
    _CHEMICAL_EDITS | {"drop-edge": "open a ring", "add-edge": "close a ring"},
    list(_CHEMICAL_EDITS),
)
_BUDGET = Setting.of(
    "stability.audit.budget", Param("budget", "Most edits at once", 1, 1, 10, (1, 4), 1)
)
_CONNECTED = Setting.of(
    "stability.audit.connected", Param("connected", "Keep each graph connected", False)
)
_MOST = Setting.of(
    "stability.audit.sample", Param("sample", "Graphs to audit, at most", 200, 1, 10**6)
)
_CHANGE = Setting.choice("stability.change", "Perturbation", CHANGES, "sparsify")
_COPIES = Setting.of(
    "stability.copies", Param("copies", "Changed copies", 60, 2, 1000, (10, 300), 10)
)
_SEED = Setting.of("stability.seed", replace(SEED, label="Seed of the copies"))
_PAIRS = {"pairs": "Two graphs of the data set", "perturbed": "A graph and a changed copy"}
_SAMPLE = Setting.of(
    "stability.sample",
    Param("sample", "Most graphs to compare", 200, 2, 1000, (10, 400), 10, help="At most."),
)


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


@dataclass(frozen=True, eq=False)
class Audited:
    """The part of the lab's graphs that is audited, and the arguments of `audit` that choose it."""

    graphs: Collection
    positions: Ints
    code: str  # that part, in a script
    about: str  # and in words
    options: dict[str, Any]


def _part(graphs: Collection, positions: Ints) -> Collection:
    return graphs[positions]


def _split(
    lab: Lab, network: ChosenModel | None, shown: bool, of_nodes: bool
) -> tuple[Ints, str, str]:
    """The positions of the graphs or nodes to audit, and the same as code and in words."""
    graph, noun = lab.graphs[0], "node" if of_nodes else "graph"
    every = np.arange(graph.n_nodes if of_nodes else len(lab.graphs))
    split = graph.node_splits if of_nodes else lab.graphs.attributes.get("split")
    parts = {"all": ("All", every, "")}
    if network and network.training and network.trained_on is lab.graphs:
        if len(held := network.training.held_out):
            parts = {"held-out": ("Held out of training", held, "training.held_out")} | parts
    elif split is not None:
        for name in sorted({name for name in split if isinstance(name, str)})[:10]:
            parts[f"split {name}"] = (
                f"The split “{name}”",
                every[split == name],
                f"graphs.attributes['split'] == {name!r}",
            )
    titles = {key: f"{title} ({len(some):,})" for key, (title, some, _) in parts.items()}
    which = Setting.choice(f"stability.audit.{next(iter(parts))}", f"Which {noun}s", titles)
    which.get(quiet=True)
    title, positions, code = parts[lab.value(which, shown and len(parts) > 1)]
    total = count(len(every), noun)
    if len(every) == 1:
        return positions, code, f"The one {noun}"
    return positions, code, f"{title}: {len(positions):,} of {total}" if code else f"All {total}"


def audited(lab: Lab, network: ChosenModel | None, shown: bool) -> Audited:
    of_nodes = network is not None and lab.has_node_classifier(network.model)
    positions, code, about = _split(lab, network, shown, of_nodes)
    options: dict[str, Any] = {}
    if of_nodes:
        options = {"nodes": positions.tolist()} if code else {}
        positions, code = np.arange(len(lab.graphs)), ""
    code = f"graphs[{code}]" if code else "graphs"
    if len(positions) > (most := lab.value(_MOST, shown and len(positions) > 50)):
        chosen = np.sort(np.random.RandomState(0).permutation(len(positions))[:most])
        positions, code = positions[chosen], f"{code}[{chosen.tolist()}]"
        if about.startswith("All "):
            about = f"A random sample of {most:,} of the {about.removeprefix('All ')}"
        else:
            about += f", and of those a random sample of {most:,}"
    if lab.source.sample:
        about += f". The data set is {lab.source.sample}"
    graphs = lab.graphs if code == "graphs" else cached(_part, lab.graphs, positions)
    chemical = are_molecules(lab.graphs)
    options["edits"] = lab.value(_MOLECULE_EDITS if chemical else _EDITS, shown)
    options |= {"budget": lab.value(_BUDGET, shown), **lab.inputs}
    if not chemical and lab.value(_CONNECTED, shown):
        options["keep"] = "connected"
    return Audited(graphs, positions, code, f"{about}.", options)


def _outputs(lab: Lab, model: Model, graphs: Collection) -> Floats:
    """Return a row for each of these graphs, or for each node or link of the one graph."""
    if (links := cached(audited_links, model, graphs[0])) is not None:
        return cached(model.link_outputs, graphs[0], links.T)
    if lab.has_node_classifier(model):
        return cached(model.node_outputs, graphs[0])
    return cached(model.outputs, graphs, [f"g{k}" for k in range(len(graphs))])


def output_count(lab: Lab, model: Model) -> int:
    return int(_outputs(lab, model, lab.graphs[:1]).shape[1])


def rule_of(lab: Lab, model: Model, graphs: Collection, shown: bool) -> dict[str, Any]:
    """Return the arguments of `audit` that say what the outputs on `graphs` mean, if any do."""
    width = output_count(lab, model)
    if width > 1 and model.classes:
        return {}
    labels = lab.graphs[0].node_labels if lab.has_node_classifier(model) else lab.graphs.labels
    amounts = labels is not None and are_amounts(labels)
    key, label, titles = "output", "The one output is", _ONE_OUTPUT
    if width > 1:
        key, label, titles = "outputs", "The outputs are", _SEVERAL_OUTPUTS
    default = "amount" if amounts else "auto"
    reading = Setting.choice(f"stability.audit.{key}.{amounts:d}", label, titles, default)
    kind = lab.value(reading, shown)
    if kind == "auto":
        return {}
    if kind == "scores":
        known = () if labels is None else {k for k in labels.tolist() if k is not None and k == k}
        return {"classes": sorted(known) if len(known) == width else width}
    if kind == "class":
        predicted = np.unique(_outputs(lab, model, graphs))
        if (predicted % 1).any():
            raise InputError("The output is not always a whole number, so it is no class.")
        return {"classes": predicted.astype(int).tolist()}
    if kind != "amount":
        return {"threshold": 0.5 if kind == "probability" else 0.0}
    spread = float(np.nanstd(np.asarray(labels, float))) if amounts else 1.0
    start = float(f"{0.1 * spread:.1g}") or 0.1
    tolerance = Param("tolerance", "Count as a flip a change above", start, 1e-12, 1e12, step=start)
    setting = Setting.of(f"stability.audit.tolerance.{start:g}", tolerance)
    return {"tolerance": lab.value(setting, shown)}


@contextmanager
def asking_what_outputs_mean() -> Iterator[None]:
    """Turn the library's question about the outputs into one about the sidebar's control."""
    try:
        yield
    except UnclearOutputs as error:
        notice(f"{error.reason} Choose in the sidebar what the model gives.")
        raise Waiting from None


def pairing(lab: Lab, shown: bool) -> dict[str, Any]:
    """The arguments of `stability` that say which pairs it compares."""
    if lab.kind == "central":
        return {"reference": 0}
    if shown and lab.kind in _PAIRS and len(lab.graphs) > 1:
        with lab.controls:
            pick("Pairs", _PAIRS, "stability.pairs", lab.kind, graphs_setting().set)
    if lab.kind not in ("a", "perturbed") and len(lab.graphs) > 1:
        return {"sample": lab.value(_SAMPLE, shown and len(lab.graphs) > 30)}
    name = lab.value(_CHANGE, shown)
    strength = lab.value(strength_setting(name, "stability.strength"), shown)
    grown_size(max(lab.graphs, key=lambda graph: graph.n_nodes), name, strength)
    copies, seed = lab.value(_COPIES, shown), lab.value(_SEED, shown)
    return {"perturbation": name, "strength": strength, "sample": copies, "seed": seed} | lab.inputs


def keywords(arguments: dict[str, Any]) -> str:
    """Keyword arguments, as they follow others in a script."""
    return "".join(f", {name}={value!r}" for name, value in arguments.items())
