"""What the first two views ask of the model. A table of uploaded outputs must answer both."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdidm._graphs import Collection
from mdidm._models import Model, are_amounts
from mdidm._params import SEED, Param
from mdidm._text import count
from mdidm._types import Ints
from mdidm._ui._network import Network
from mdidm._ui._settings import Setting
from mdidm._ui._work import cached
from mdidm._ui.stability._lab import CHANGES, Lab, grown_size, strength_setting

_EDITS = Setting.choices(
    "stability.audit.edits",
    "Edits",
    {
        "drop-edge": "drop an edge",
        "add-edge": "add an edge",
        "drop-node": "drop a node",
        "set-label": "change a label",
    },
    ["drop-edge"],
)
_BUDGET = Setting.of(
    "stability.audit.budget", Param("budget", "Edits at a time, up to", 1, 1, 10, (1, 4), 1)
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
_SAMPLE = Setting.of(
    "stability.sample",
    Param("sample", "Graphs to pair up", 200, 2, 1000, (10, 400), 10, help="At most."),
)


_READINGS = {"logit": "a logit", "probability": "a probability", "amount": "an amount"}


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


def _split(lab: Lab, network: Network | None, shown: bool, of_nodes: bool) -> tuple[Ints, str, str]:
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
    return positions, code, f"{title}: {len(positions):,} of {total}" if code else f"All {total}"


def audited(lab: Lab, network: Network | None, shown: bool) -> Audited:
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
    about += f". The collection is {lab.source.sample}" * bool(lab.source.sample)
    graphs = lab.graphs if code == "graphs" else cached(_part, lab.graphs, positions)
    options |= {"edits": lab.value(_EDITS, shown), "budget": lab.value(_BUDGET, shown)}
    options |= {"keep": "connected"} if lab.value(_CONNECTED, shown) else {}
    return Audited(graphs, positions, code, f"{about}.", options)


def output_count(lab: Lab, model: Model) -> int:
    graph = lab.graphs[0]
    if lab.has_node_classifier(model):
        return int(cached(model.node_outputs, graph).shape[1])
    return int(cached(model.outputs, [graph], ["g0"]).shape[1])


def rule_of(lab: Lab, model: Model, shown: bool) -> dict[str, Any]:
    """The arguments of `audit` that say what a flip is, which only a single output leaves open."""
    if output_count(lab, model) > 1:
        return {}
    labels = lab.graphs[0].node_labels if lab.has_node_classifier(model) else lab.graphs.labels
    amounts = labels is not None and are_amounts(labels)
    key = f"stability.audit.output.{amounts:d}"
    reading = Setting.choice(key, "The one output is", _READINGS, "amount" if amounts else "logit")
    if (kind := lab.value(reading, shown)) != "amount":
        return {"threshold": 0.5 * (kind == "probability")}
    spread = float(np.nanstd(np.asarray(labels, float))) if amounts else 1.0
    start = float(f"{0.1 * spread:.1g}") or 0.1
    tolerance = Param("tolerance", "It flips if it moves by over", start, 1e-12, 1e12, step=start)
    setting = Setting.of(f"stability.audit.tolerance.{start:g}", tolerance)
    return {"tolerance": lab.value(setting, shown)}


def pairing(lab: Lab, shown: bool) -> dict[str, Any]:
    """The arguments of `stability` that say which pairs it compares."""
    if lab.kind == "central":
        return {"reference": 0}
    if lab.kind not in ("a", "perturbed") and len(lab.graphs) > 1:
        return {"sample": lab.value(_SAMPLE, shown and len(lab.graphs) > 30)}
    name = lab.value(_CHANGE, shown)
    strength = lab.value(strength_setting(name, "stability.strength"), shown)
    grown_size(max(lab.graphs, key=lambda graph: graph.n_nodes), name, strength)
    copies, seed = lab.value(_COPIES, shown), lab.value(_SEED, shown)
    return {"perturbation": name, "strength": strength, "sample": copies, "seed": seed}


def keywords(arguments: dict[str, Any]) -> str:
    """Keyword arguments, as they follow others in a script."""
    return "".join(f", {name}={value!r}" for name, value in arguments.items())
