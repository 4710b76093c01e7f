"""A graph as the view holds it: each node keeps its id and its position through every change.

assets/view/edits.js makes the same edits in the browser.
"""

import json
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from mdidm._charts import copy_numbers, free_place, inherited_layout
from mdidm._errors import InputError
from mdidm._graphs import Graph, molecule_of
from mdidm._perturbations import Step, apply, derived_features, make_step, molecule_steps
from mdidm._recipes import Built, after_recipe_steps
from mdidm._types import Floats, Ints
from mdidm._view._state import Edit

_REPEATING = {"blow-up": "twins", "copies": "copies"}
#: The difference between the ids of the atoms that one edit adds.
_ID_GAP = 10**6


@dataclass(frozen=True, eq=False)
class Drawing:
    """A graph with an id and a position for each node.

    A node of the source has its number there as its id. Its twins and copies have that plus
    multiples of `period`, and nodes that were added by hand have negative ids.
    """

    graph: Graph
    ids: Ints
    points: Floats
    period: int
    repeats: str  # "twins", "copies" or nothing
    start: Graph  # the graph before the edits by hand
    steps: tuple[Step, ...] = ()  # that make those edits
    refusal: str = ""  # why the last edit was not made, if it was not


def _next_ids(ids: Ints, origin: Ints, period: int) -> Ints:
    """Return the ids after a step. They stay the same when the step is made stronger."""
    unused = period * (ids.max() // period + 1)
    copy = copy_numbers(origin)
    added = unused + period * (copy + 1) - 1
    return np.asarray(np.where(origin < 0, added, ids[origin] + unused * copy))


def draw(built: Built, layout: bytes, source_ids: tuple[int, ...], steps_text: str) -> Drawing:
    """Return the drawing of a built recipe.

    The source's layout comes as bytes and the steps as JSON, so that the call can be cached.
    """
    steps = json.loads(steps_text)
    points = np.frombuffer(layout).reshape(-1, 2)
    ids = np.array(source_ids or range(len(points)))
    period = int(ids.max()) + 2
    repeats = []
    for done, (step, report) in enumerate(zip(steps, built.steps, strict=True), 1):
        name = step["perturbation"]
        params = step["params"]
        origin = report.origin
        if name == "add-node":
            points = np.vstack([points, free_place(points, points[params["like"]])])
        elif (origin < 0).any() or copy_numbers(origin).any():
            so_far = built if done == len(steps) else after_recipe_steps(built.base, steps[:done])
            points = inherited_layout(points, origin, so_far.graph)
            if name in _REPEATING:
                repeats.append(_REPEATING[name])
        else:
            points = points[origin]
        if name == "move-node":
            points[params["node"]] = params["x"], params["y"]
        ids = _next_ids(ids, origin, period)
    kind = repeats[0] if len(repeats) == 1 else ""
    return Drawing(built.graph, ids, points, period, kind, built.graph)


def _edge_step(drawing: Drawing, source: int, target: int, weight: float) -> Step:
    """Return the step that sets an edge's weight. A new edge is labelled like the first one."""
    graph = drawing.graph
    params = {"source": source, "target": target}
    if drawing.start.directed:  # also once an edit has made it symmetric
        params["one_way"] = True
    if not weight:
        return make_step("drop-edge", **params)
    has_labels = graph.edge_features is not None or graph.relation_names
    if has_labels and len(graph.weights) and molecule_of(graph) is None:
        sources, targets = graph.edges
        params |= {"like_source": int(sources[0]), "like_target": int(targets[0])}
    return make_step("add-edge", weight=weight, **params)


def _steps_for(drawing: Drawing, edit: Edit) -> list[Step]:
    """Return the recipe steps that make an edit."""
    graph = drawing.graph
    ids = drawing.ids.tolist()
    if not set(edit["nodes"]) <= set(ids):
        raise InputError("That node is not in the graph any more.")
    nodes = [ids.index(each) for each in edit["nodes"]]
    node = nodes[0] if nodes else 0
    is_molecule = molecule_of(graph) is not None
    match edit["do"]:
        case "edge":
            return [_edge_step(drawing, node, nodes[1], edit["weight"])]
        case "bond":
            return molecule_steps([{"kind": "change-bond", "atoms": nodes, "order": edit["order"]}])
        case "drop":
            return [make_step("drop-node", node=node)]
        case "add" if is_molecule and nodes:
            return molecule_steps([{"kind": "add-group", "atoms": nodes, "element": "C"}])
        case "add" if is_molecule:
            return [make_step("add-node", like=node)]
        case "add":
            name = next(each for each in count(len(ids)) if str(each) not in graph.node_names)
            added = make_step("add-node", like=node, node_name=str(name))
            return [added, *(_edge_step(drawing, other, len(ids), 1.0) for other in nodes)]
        case "label" if is_molecule and edit["name"] == "element":
            return molecule_steps([{"kind": "swap-atom", "atoms": nodes, "element": edit["label"]}])
        case "label":
            return [make_step("set-label", node=node, label=edit["label"], attribute=edit["name"])]
    columns = graph.feature_names or [f"feature {k}" for k in range(graph.n_features)]
    if edit["name"] not in columns:
        raise InputError("The graph has no such feature.")
    column = columns.index(edit["name"])
    return [make_step("set-features", node=node, column=column, values=repr(edit["value"]))]


def _has_own_degree(graph: Graph) -> bool:
    """Return whether a feature is called the degree and is not, though an edit may make it so."""
    is_named = any(name.partition("=")[0] == "degree" for name in graph.feature_names or ())
    return is_named and molecule_of(graph) is None and not derived_features(graph)


def edited(drawing: Drawing, edit_text: str) -> Drawing:
    """Return the drawing after one edit, given as JSON. One that cannot be made leaves a reason."""
    edit = json.loads(edit_text)
    try:
        steps = _steps_for(drawing, edit)
        if _has_own_degree(drawing.start):
            for step in steps:
                step["params"]["fixed_features"] = True
        done = apply(drawing.graph, *steps)
    except InputError as error:
        return replace(drawing, refusal=str(error))
    if done.graph is drawing.graph:
        return replace(drawing, refusal=done.summary)
    is_new = done.origin < 0
    new_ids = edit.get("id", -_ID_GAP) - _ID_GAP * (np.cumsum(is_new) - 1)
    return replace(
        drawing,
        graph=done.graph,
        ids=np.where(is_new, new_ids, drawing.ids[done.origin]),
        points=inherited_layout(drawing.points, done.origin, done.graph),
        steps=(*drawing.steps, *steps),
        refusal="",
    )
