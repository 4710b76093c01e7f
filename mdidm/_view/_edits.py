"""The view's edits as recipe steps. assets/view/edits.js makes the same ones in the browser."""

import json
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from mdidm._charts import inherited_layout
from mdidm._errors import InputError
from mdidm._graphs import Graph, molecule_of
from mdidm._perturbations import Step, apply, derived_features, molecule_steps
from mdidm._view._drawings import Drawing
from mdidm._view._state import Edit

#: Between the ids of the atoms that one edit adds.
_ID_GAP = 10**6


def _step(name: str, **params: Any) -> Step:
    return {"perturbation": name, "params": params, "seed": 0}


def _chemical(kind: str, atoms: list[int], **more: Any) -> list[Step]:
    return molecule_steps([{"kind": kind, "atoms": atoms, **more}])


def _set_edge(drawing: Drawing, ends: list[int], weight: float) -> Step:
    graph = drawing.graph
    params: dict[str, Any] = {"source": ends[0], "target": ends[1]}
    if drawing.start.directed:  # also once an edit has made it symmetric
        params["one_way"] = True
    if not weight:
        return _step("drop-edge", **params)
    has_labels = graph.edge_features is not None or graph.relation_names
    if has_labels and len(graph.weights) and molecule_of(graph) is None:
        sources, targets = graph.edges
        params |= {"like_source": int(sources[0]), "like_target": int(targets[0])}
    return _step("add-edge", weight=weight, **params)


def _add_node(drawing: Drawing, nodes: list[int]) -> list[Step]:
    """Add a node like the given one and joined to it, or else like the first."""
    new = drawing.graph.n_nodes
    taken = set(drawing.graph.node_names)
    name = next(name for name in map(str, count(new)) if name not in taken)
    added = _step("add-node", like=nodes[0] if nodes else 0, node_name=name)
    return [added, *(_set_edge(drawing, [node, new], 1.0) for node in nodes)]


def _set_number(graph: Graph, node: int, name: str, value: float) -> Step:
    columns = graph.feature_names or [f"feature {k}" for k in range(graph.n_features)]
    if name not in columns:
        raise InputError("The graph has no such feature.")
    return _step("set-features", node=node, column=columns.index(name), values=repr(value))


def _steps_for(drawing: Drawing, edit: Edit) -> list[Step]:
    ids = drawing.ids.tolist()
    if not set(edit["nodes"]) <= set(ids):
        raise InputError("That node is not in the graph any more.")
    nodes = [ids.index(each) for each in edit["nodes"]]
    is_molecule = molecule_of(drawing.graph) is not None
    match edit["do"]:
        case "edge":
            return [_set_edge(drawing, nodes, edit["weight"])]
        case "bond":
            return _chemical("change-bond", nodes, order=edit["order"])
        case "drop":
            return [_step("drop-node", node=nodes[0])]
        case "add" if is_molecule and nodes:
            return _chemical("add-group", nodes, element="C")
        case "add":
            return [_step("add-node", like=0)] if is_molecule else _add_node(drawing, nodes)
        case "label" if is_molecule and edit["name"] == "element":
            return _chemical("swap-atom", nodes, element=edit["label"])
        case "label":
            return [_step("set-label", node=nodes[0], label=edit["label"], attribute=edit["name"])]
    return [_set_number(drawing.graph, nodes[0], edit["name"], edit["value"])]


def _has_own_degree(graph: Graph) -> bool:
    """Return whether a feature is called the degree and is not, though an edit may make it so."""
    is_named = any(name.partition("=")[0] == "degree" for name in graph.feature_names or ())
    return is_named and molecule_of(graph) is None and not derived_features(graph)


def _apply(drawing: Drawing, edit: Edit) -> Drawing:
    steps = _steps_for(drawing, edit)
    if _has_own_degree(drawing.start):
        steps = [step | {"params": step["params"] | {"fixed_features": True}} for step in steps]
    graph = drawing.graph
    origin = np.arange(graph.n_nodes)
    for step in steps:
        done = apply(graph, step)
        if done.graph is graph:
            raise InputError(done.summary)
        graph = done.graph
        origin = np.append(origin, -1)[done.origin]
    is_new = origin < 0
    new_ids = edit.get("id", -_ID_GAP) - _ID_GAP * (np.cumsum(is_new) - 1)
    return replace(
        drawing,
        graph=graph,
        ids=np.where(is_new, new_ids, drawing.ids[origin]),
        points=inherited_layout(drawing.points, origin, graph)
        if is_new.any()
        else drawing.points[origin],
        steps=(*drawing.steps, *steps),
        refusal="",
    )


def edited(drawing: Drawing, edit_text: str) -> Drawing:
    """Return the drawing after one edit, given as JSON. One that cannot be made leaves a reason."""
    try:
        return _apply(drawing, json.loads(edit_text))
    except InputError as error:
        return replace(drawing, refusal=str(error))
