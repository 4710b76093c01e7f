"""The registry of perturbations."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdidm._generators import stream
from mdidm._graphs import (
    Graph,
    as_graph,
    carry_tensors,
    is_molecule,
    molecule_text,
    with_molecule_text,
)
from mdidm._params import Param, look_up, settle
from mdidm._perturbations import (
    _edge_changes as edges,
    _feature_changes as features,
    _molecule_changes as molecules,
    _node_changes as nodes,
)
from mdidm._perturbations._derived import derive_features
from mdidm._perturbations._editing import Perturbed
from mdidm._types import Ints

FIXED_FEATURES = Param(
    "fixed_features",
    "Hold the features fixed",
    False,
    help="A degree feature stays as it was, and a molecule is changed like any other graph.",
)


@dataclass(frozen=True)
class Perturbation:
    """A way to change a graph.

    `function` takes the graph, a random stream and `params`. `strength` names the one of those
    that a sweep varies. `size` bounds the number of nodes after, given the number before.
    """

    name: str
    title: str
    function: Callable[..., Perturbed]
    params: tuple[Param, ...] = ()
    strength: str | None = None
    size: Callable[[int, Mapping[str, Any]], int] = lambda n, values: n

    @property
    def settings(self) -> tuple[Param, ...]:
        """Its own `params`, and the one that every perturbation has."""
        return (*self.params, FIXED_FEATURES)


def _node(name: str, label: str, what: str) -> Param:
    help = f"{what}, counted from 0; -1 lets the seed choose."
    return Param(name, label, -1, -1, 10**9, (-1, 99), 1, help=help)


def _share(help: str, default: float = 0.2, high: float = 1) -> Param:
    return Param("share", "Fraction of edges", default, 0, high, (0, 1), 0.01, help=help)


def _amount(name: str, label: str, default: float, usual: float, help: str) -> Param:
    return Param(name, label, default, 0, 1e6, (0, usual), 0.01, help=help)


def _count(name: str, label: str, default: int, low: int, help: str) -> Param:
    return Param(name, label, default, low, 100, (low, 6), 1, help=help)


def _positive(name: str, label: str, default: float, help: str) -> Param:
    return Param(name, label, default, 1e-6, 1e6, (0.1, 4), 0.1, help=help)


_NODE = _node("node", "Node", "The node")
_ENDS = (_node("source", "From node", "One end"), _node("target", "To node", "The other end"))
_ONE_WAY = Param("one_way", "One way", False, help="Leave the reverse edge alone.")
_PLACE = tuple(
    Param(axis, axis, 0.0, -2, 2, (-2, 2), 0.01, help="In the drawing.") for axis in "xy"
)
_VALUES = Param("values", "Features", "", help="One number for each feature, such as 1, 0.")
_SET = (
    _NODE,
    _VALUES,
    Param(
        "column",
        "Column",
        -1,
        -1,
        10**9,
        usual=(-1, 20),
        help="The one feature to set, counted from 0; -1 sets them all.",
    ),
)
_NOISE = (
    _amount("radius", "Noise radius", 0.3, 1, "No node's features move further than this."),
    _amount("ball", "Project to radius", 0.0, 3, "Shorten longer features to this; 0 is off."),
)
_SPARSIFY = (
    _share("The share of the edges to remove."),
    _amount("floor", "Degree floor", 0.0, 0.5, "The least normalised degree; 0 is off."),
    Param(
        "mode",
        "At the floor",
        "keep",
        choices=("keep", "prune"),
        help="Keep the edges that a node needs, or prune the nodes that fall below.",
    ),
)
_LABEL = (
    Param("label", "Label", "", help="The new label; empty lets the seed choose another."),
    Param("attribute", "Attribute", "", help="Which one-hot attribute; empty takes the first."),
)
_HUBS = (
    _count("count", "Hubs", 1, 0, "The number of new nodes."),
    Param("reach", "Reach", 1.0, 0, 1, (0, 1), 0.01, help="The share of nodes that a hub joins."),
)
_BLOW_UP = (
    _count("factor", "Twins per node", 2, 1, "Each node becomes this many twins."),
    Param("by_mass", "In proportion to mass", False, help="Heavier nodes get more of the twins."),
)
_NEW_NODE = (
    _node("like", "Like node", "The node whose features and attributes it takes"),
    _VALUES,
    Param("node_name", "Name", "", help="The new node's name; empty gives it its number."),
)
_NEW_EDGE = (
    *_ENDS,
    _positive("weight", "Weight", 1.0, "An edge that is already there gets this weight."),
    _ONE_WAY,
    _node("like_source", "Like the edge from", "One end of the edge whose features it takes"),
    _node("like_target", "Like the edge to", "That edge's other end"),
)
_REWIRED = _share("The share of the edges to move, keeping every degree.")
_ADDED = _share("New edges for each present one, or for each node if there is none.", high=10)
_RELABELLED = _share("The share of the edges that get another label.")
_COPIES = _count("count", "Copies", 2, 1, "The number of copies, the original included.")
_FACTOR = _positive("factor", "Factor", 2.0, "Every edge weight is multiplied by this.")
_LABELS = Param("labels", "Labels", 2, 1, 20, (1, 6), 1, help="The number of kinds of edge.")
_EDITS = Param("edits", "Edits", "", help="Such as: swap-atom 3 I; change-bond 0 1 2")
_EDIT_COUNT = _count("count", "Edits", 1, 0, "Swapped, added or removed atoms, and changed bonds.")

PERTURBATIONS: dict[str, Perturbation] = {
    each.name: each
    for each in (
        Perturbation("feature-noise", "Feature noise", features.feature_noise, _NOISE, "radius"),
        Perturbation("rewire", "Rewire edges", edges.rewire, (_REWIRED,), "share"),
        Perturbation("sparsify", "Sparsify", edges.sparsify, _SPARSIFY, "share"),
        Perturbation("add-edges", "Add random edges", edges.add_edges, (_ADDED,), "share"),
        Perturbation("drop-node", "Drop a node", nodes.drop_node, (_NODE,)),
        Perturbation("drop-edge", "Drop an edge", edges.drop_edge, (*_ENDS, _ONE_WAY)),
        Perturbation("set-features", "Set a node's features", features.set_features, _SET),
        Perturbation("set-label", "Set a node's label", features.set_label, (_NODE, *_LABEL)),
        Perturbation(
            "add-hubs", "Add hubs", nodes.add_hubs, _HUBS, "count", lambda n, v: n + v["count"]
        ),
        Perturbation(
            "blow-up",
            "Twin blow-up",
            nodes.blow_up,
            _BLOW_UP,
            "factor",
            lambda n, v: n * v["factor"],
        ),
        Perturbation(
            "copies",
            "Disjoint copies",
            nodes.copies,
            (_COPIES,),
            "count",
            lambda n, v: n * v["count"],
        ),
        Perturbation("scale-weights", "Scale weights", edges.scale_weights, (_FACTOR,), "factor"),
        Perturbation("relabel", "Shuffle the node order", nodes.relabel),
        Perturbation("add-node", "Add a node", nodes.add_node, _NEW_NODE, None, lambda n, v: n + 1),
        Perturbation("add-edge", "Add an edge", edges.add_edge, _NEW_EDGE),
        Perturbation("label-edges", "Label edges at random", edges.label_edges, (_LABELS,)),
        Perturbation(
            "change-edge-labels",
            "Change edge labels",
            edges.change_edge_labels,
            (_RELABELLED,),
            "share",
        ),
        Perturbation("recompute-degree", "Recompute the degree feature", features.recompute_degree),
        Perturbation("move-node", "Move a node in the drawing", nodes.move_node, (_NODE, *_PLACE)),
        Perturbation(
            "chemical-edits",
            "Random chemical edits",
            molecules.chemical_edits,
            (_EDIT_COUNT,),
            "count",
            lambda n, v: n + v["count"],
        ),
        Perturbation(
            "edit-molecule",
            "Edit a molecule",
            molecules.edit_molecule,
            (_EDITS,),
            None,
            lambda n, v: n + v["edits"].count("add-group"),
        ),
    )
}

#: The steps that an editor makes, which are about particular nodes.
HAND_EDITS = (
    *("add-node", "drop-node", "move-node", "add-edge", "drop-edge"),
    *("set-features", "set-label", "recompute-degree", "edit-molecule"),
)
#: Titles of the perturbations that a menu offers. The others come from the picture or old links.
OFFERED = {
    name: entry.title
    for name, entry in PERTURBATIONS.items()
    if name not in ("move-node", "recompute-degree", "edit-molecule")
}
#: These have no meaning for a plain graph, so they cannot hold the features fixed.
_CHEMICAL = ("chemical-edits", "edit-molecule")
#: What stands in for a perturbation's function on a molecule. It takes RDKit's after the graph.
_ON_MOLECULES: dict[str, Callable[..., Perturbed | None]] = {
    "rewire": molecules.rewire,
    "sparsify": molecules.sparsify,
    "add-edges": molecules.add_edges,
    "change-edge-labels": molecules.change_edge_labels,
    "add-node": molecules.add_node,
    "drop-node": molecules.drop_node,
    "add-edge": molecules.add_edge,
    "drop-edge": molecules.drop_edge,
    "set-label": molecules.set_label,
    "relabel": molecules.relabel,
}


def _change_molecule(graph: Graph, name: str, seed: int, values: Any) -> Perturbed | None:
    """Make the change in the graph's molecule. Return None if it is to be made as in any graph."""
    if name in _CHEMICAL:
        return PERTURBATIONS[name].function(graph, stream(seed, name), **values)
    if name in _ON_MOLECULES and (molecule := molecules.numbered_molecule(graph)) is not None:
        return _ON_MOLECULES[name](graph, molecule, stream(seed, name), **values)
    return None


def _change_and_derive(graph: Graph, name: str, seed: int, values: Any) -> Perturbed:
    """Make the change, bring the derived features up to date, and tell of any that are not."""
    chemical = _change_molecule(graph, name, seed, values)
    done = chemical or PERTURBATIONS[name].function(graph, stream(seed, name), **values)
    if done.graph is graph:
        return done
    result, stuck = derive_features(
        graph,
        done.graph,
        done.origin,
        is_edited_molecule=chemical is not None,
        keeps_new_rows=bool(values.get("values", "").strip()),
    )
    summary = done.summary
    for feature in stuck:
        summary += f" The feature {feature!r} stays as it was, since it did not match the graph."
    if is_molecule(graph) and not chemical and (result.degrees != graph.degrees[done.origin]).any():
        summary += " The result is no molecule, so its atoms keep their hydrogens and rings."
    result = with_molecule_text(result, molecule_text(done.graph))
    return replace(done, graph=result, summary=summary, fell_short=done.fell_short or bool(stuck))


def apply_perturbation(graph: Any, name: str, seed: int = 0, **params: Any) -> Perturbed:
    """Apply the perturbation `name`. For one seed, a larger strength extends a smaller one."""
    graph = as_graph(graph)
    perturbation = look_up(PERTURBATIONS, name, "perturbation")
    values = settle(perturbation.settings, params, name)
    if values.pop(FIXED_FEATURES.name) and name not in _CHEMICAL:
        done = perturbation.function(graph, stream(seed, name), **values)
    else:
        done = _change_and_derive(graph, name, seed, values)
    if values.get("share") and not done.asked and done.graph == graph:
        summary = f"Changed no edge: a share of {values['share']:g} of them rounds to none."
        done = replace(done, summary=summary, fell_short=True)
    if done.graph is graph:
        return done
    return replace(done, graph=carry_tensors(graph, done.graph, done.origin))


def perturb(graph: Any, name: str, seed: int = 0, **params: Any) -> Graph:
    """Make a changed copy of a graph, as a recipe's step of that name does.

    Warns if what was asked could not be done in full, as when a star is to be rewired.

    Features that are derived from the edges follow the change: "degree", the examples'
    "centrality" and "clustering", and a molecule's hydrogens, aromaticity and rings. An edit that
    would give an impossible molecule raises an InputError with the reason, and a random change
    draws only possible ones.

    Parameters
    ----------
    graph : Graph, NetworkX graph, PyG Data or RDKit molecule
    name : str
        A random change of some strength: "rewire", "sparsify", "add-edges" and
        "change-edge-labels" (`share`), "feature-noise" (`radius`), "add-hubs" and "copies"
        (`count`), "blow-up" and "scale-weights" (`factor`), "label-edges" or "relabel". Or one
        edit: "drop-edge" and "add-edge" (`source`, `target`), "drop-node", "set-label" and
        "set-features" (`node`), or "add-node". For molecules there are also "chemical-edits"
        (`count`) and "edit-molecule" (`edits`).
    seed : int
        For one seed, a larger strength extends a smaller one.
    **params
        The settings, all of which docs/recipes.md lists. Nodes are counted from 0, and the seed
        chooses one that is not given. With `fixed_features=True` nothing is derived again, and a
        molecule is changed like any other graph.

    Returns
    -------
    graph : Graph
        The changed copy.

    Examples
    --------
    >>> perturb(generate("cycle", nodes=5), "drop-edge", source=0, target=1)
    Graph('Cycle', nodes=5, edges=4, features=2)
    """
    done = apply_perturbation(graph, name, seed, **params)
    if done.fell_short:
        warnings.warn(f"{name}: {done.summary}", stacklevel=2)
    return done.graph


Step = dict[str, Any]  # as in a recipe
#: The strength of a perturbation that has none of its own.
_TIMES = Param("times", "Times applied", 1, 0, 100, (0, 8), 1)


def strength_of(name: str) -> Param:
    """Return the setting that makes this perturbation stronger."""
    entry = look_up(PERTURBATIONS, name, "perturbation")
    return next((param for param in entry.params if param.name == entry.strength), _TIMES)


def steps_of(name: str, strength: float, seed: int) -> tuple[Step, ...]:
    """Return the steps that apply this perturbation at this strength."""
    param = strength_of(name)
    if param is _TIMES:
        seeds = ((100 * seed + k) % 2**31 for k in range(int(strength)))
        return tuple({"perturbation": name, "params": {}, "seed": each} for each in seeds)
    value = type(param.default)(strength)
    return ({"perturbation": name, "params": {param.name: value}, "seed": seed},)


def after_steps(graph: Graph, steps: Sequence[Step]) -> tuple[Graph, Ints]:
    """Return the graph after these steps, and where each of its nodes was before, or -1."""
    origin = np.arange(graph.n_nodes)
    for step in steps:
        done = apply_perturbation(graph, step["perturbation"], step["seed"], **step["params"])
        graph = done.graph
        origin = np.append(origin, -1)[done.origin]
    return graph, origin
