"""The registry of perturbations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from mdidm._generators import stream
from mdidm._graphs import Graph, as_graphs, carry_tensors
from mdidm._params import Param, look_up, settle
from mdidm._perturbations import _edge_changes as edges
from mdidm._perturbations import _feature_changes as features
from mdidm._perturbations import _node_changes as nodes
from mdidm._perturbations._editing import Perturbed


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


def _node(name: str, label: str, what: str) -> Param:
    help = f"{what}, counted from 0; -1 lets the seed choose."
    return Param(name, label, -1, -1, 10**9, (-1, 99), 1, help=help)


def _share(help: str, default: float = 0.2, high: float = 1) -> Param:
    return Param("share", "Share of edges", default, 0, high, (0, 1), 0.01, help=help)


def _amount(name: str, label: str, default: float, usual: float, help: str) -> Param:
    return Param(name, label, default, 0, 1e6, (0, usual), 0.01, help=help)


def _count(name: str, label: str, default: int, low: int, help: str) -> Param:
    return Param(name, label, default, low, 100, (low, 6), 1, help=help)


def _positive(name: str, label: str, default: float, help: str) -> Param:
    return Param(name, label, default, 1e-6, 1e6, (0.1, 4), 0.1, help=help)


_NODE = _node("node", "Node", "The node")
_ENDS = (_node("source", "From node", "One end"), _node("target", "To node", "The other end"))
_VALUES = Param("values", "Features", "", help="One number for each feature, such as 1, 0.")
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
    Param("one_way", "One way", False, help="Leave the reverse edge of an undirected graph alone."),
)
_REWIRED = _share("The share of the edges to move, keeping every degree.")
_ADDED = _share("New edges for each present one, or for each node if there is none.", high=10)
_RELABELLED = _share("The share of the edges that get another label.")
_COPIES = _count("count", "Copies", 2, 1, "The number of copies, the original included.")
_FACTOR = _positive("factor", "Factor", 2.0, "Every edge weight is multiplied by this.")
_LABELS = Param("labels", "Labels", 2, 1, 20, (1, 6), 1, help="The number of kinds of edge.")

PERTURBATIONS: dict[str, Perturbation] = {
    each.name: each
    for each in (
        Perturbation("feature-noise", "Feature noise", features.feature_noise, _NOISE, "radius"),
        Perturbation("rewire", "Rewire edges", edges.rewire, (_REWIRED,), "share"),
        Perturbation("sparsify", "Sparsify", edges.sparsify, _SPARSIFY, "share"),
        Perturbation("add-edges", "Add random edges", edges.add_edges, (_ADDED,), "share"),
        Perturbation("drop-node", "Drop a node", nodes.drop_node, (_NODE,)),
        Perturbation("drop-edge", "Drop an edge", edges.drop_edge, _ENDS),
        Perturbation(
            "set-features", "Set a node's features", features.set_features, (_NODE, _VALUES)
        ),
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
    )
}


def apply_perturbation(graph: Graph, name: str, seed: int = 0, **params: Any) -> Perturbed:
    """Apply the perturbation `name`. For one seed, a larger strength extends a smaller one."""
    as_graphs([graph])
    perturbation = look_up(PERTURBATIONS, name, "perturbation")
    values = settle(perturbation.params, params, name)
    done = perturbation.function(graph, stream(seed, name), **values)
    return replace(done, graph=carry_tensors(graph, done.graph, done.origin))
