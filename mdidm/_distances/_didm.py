"""mean-DIDM, which fits mean aggregation, and DIDM, which fits sums ÷ n."""

from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from mdidm._distances._batch import UNLABELLED, Batch, relation_names
from mdidm._distances._distributions import (
    EdgeSubset,
    NeighbourDistributions,
    pooled_edges,
    separate_edges,
    unnormalised,
    walk,
)
from mdidm._distances._metric import Metric, MetricInfo, PreviousCost, Term, TransportCost
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._params import Param
from mdidm._transport import PARTIAL, TransportRule
from mdidm._types import Floats, Ints

_PARAMS = (
    Param("lazy", "Laziness", 0.0, 0, 1, step=0.05, help="The mass that stays put."),
    Param("teleport", "Teleport", 0.0, 0, 1, step=0.05, help="The mass spread over all nodes."),
    Param(
        "degree_floor",
        "Degree floor",
        0.0,
        0,
        1e9,
        usual=(0, 1),
        step=0.01,
        help="A node of lower normalised degree sends the missing mass to the blank.",
    ),
    Param(
        "isolated",
        "Isolated nodes",
        "self",
        choices=("self", "blank", "drop"),
        help="They are their own neighbours, have the blank as a neighbour, or are removed.",
    ),
    Param(
        "edge_cost",
        "Edge cost",
        0.0,
        0,
        1e9,
        usual=(0, 4),
        step=0.1,
        help="The price of a unit of difference between edge features.",
    ),
    Param(
        "relations",
        "Relations",
        "off",
        choices=("off", "separate", "pooled"),
        help="One transport for each relation, or the relation as a one-hot edge feature.",
    ),
)


@dataclass(frozen=True)
class MeanDIDM(Metric):
    """The distance for mean aggregation: D_t[i,j] = D_{t-1}[i,j] + W(p_i, q_j; D_{t-1}).

    Here p_i(u) ∝ A[i,u]·μ_u is node i's distribution over its neighbours, and W the Wasserstein
    distance. The distance is the transport between the node masses μ under D_depth.

    Parameters
    ----------
    depth : int, default 2
        The number of message-passing layers.
    lazy, teleport : float, default 0
        p_i becomes (1 − lazy − teleport)·p_i + lazy·δ_i + teleport·μ. Under teleport, an isolated
        node's p_i is μ.
    degree_floor : float, default 0
        p_i(u) becomes A[i,u]·μ_u / max(deg_i, floor), and the rest goes to the blank, a node with
        zero features. It cannot be combined with `lazy` or `teleport`.
    isolated : {"self", "blank", "drop"}, default "self"
        Where a node without incoming edges puts its mass. "drop" first removes the nodes that have
        no edge at all.
    edge_cost : float, default 0
        Moving mass also costs this times the distance between the edges' features.
    relations : {"off", "separate", "pooled"}, default "off"
        "separate" adds one W for each relation in which either graph has an edge. "pooled" makes
        the relation a one-hot edge feature, which `edge_cost` prices.
    """

    _: KW_ONLY
    lazy: float = 0.0
    teleport: float = 0.0
    degree_floor: float = 0.0
    isolated: str = "self"
    edge_cost: float = 0.0
    relations: str | None = "off"

    info = MetricInfo(
        "mean-didm",
        "mean-DIDM",
        spelled="distribution of iterated degree measures, averaged",
        notices="Notices each node's mix of neighbours.",
        fits="models that average neighbours",
        zero="Both graphs have the same kinds of node in the same proportions, and each kind has"
        " the same mix of neighbours. Averaging hides size, degree and the scale of the "
        "weights, so copies and twins change nothing.",
        formula=r"D_t[i,j] = D_{t-1}[i,j] + W(p_i,\, q_j;\, D_{t-1})",
        params=_PARAMS,
    )

    def __post_init__(self) -> None:
        if self.relations is None:
            self._set("relations", "off")
        super().__post_init__()
        if self.lazy + self.teleport > 1 + 1e-12:
            raise InputError("lazy and teleport are fractions, so their sum is at most 1.")
        if self.degree_floor and (self.lazy or self.teleport):
            raise InputError("degree_floor cannot be combined with lazy or teleport.")

    def _layer(self, t: int, n_sets: int) -> list[Term]:
        rule = TransportRule(tag_cost=self.edge_cost)
        return [PreviousCost(t - 1), *(TransportCost(rule, index=k) for k in range(n_sets))]

    def _distributions(self, batch: Batch) -> list[NeighbourDistributions]:
        to_blank = self.isolated == "blank"
        return [
            walk(batch, edges, self.lazy, self.teleport, self.degree_floor, to_blank)
            for edges in self._edges(batch)
        ]

    def _edges(self, batch: Batch) -> list[EdgeSubset]:
        untagged = EdgeSubset.of(batch)
        tags, columns = batch.edge_features() if self.edge_cost else (untagged.tags, None)
        if self.relations == "separate":
            # Two edgeless graphs have no relation, and are compared as under the default.
            return separate_edges(batch, relation_names(batch.graphs) or (UNLABELLED,), tags)
        if self.relations == "pooled" and self.edge_cost:
            tags = without_relation_columns(batch, tags, columns or ())
            return [pooled_edges(batch, relation_names(batch.graphs), tags)]
        return [EdgeSubset.of(batch, tags)]

    def _batch(self, graphs: Sequence[Graph]) -> Batch:
        return Batch.of(graphs, drop_isolated=self.isolated == "drop")

    def _atoms_by_node(self, graph: Graph) -> Ints:
        return np.full(graph.n_nodes, graph.n_nodes) if self.teleport else graph.degrees

    def _has_blank(self) -> bool:
        return self.isolated == "blank" or self.degree_floor > 0

    def _group(self, graph: Graph) -> Hashable:
        return relation_names([graph]) if self.relations == "separate" else None

    def _caveats(self, graphs: Sequence[Graph]) -> list[str]:
        labelled = any(g.edge_features is not None for g in graphs)
        if self.relations == "pooled" and not self.edge_cost:
            return ["Pooled relations change mean-DIDM only when the edge cost is above 0."]
        if labelled and not self.edge_cost and self.relations == "off":
            return ["mean-DIDM ignores the edges' labels and features while its edge cost is 0."]
        return []


@dataclass(frozen=True)
class DIDM(Metric):
    """The distance for sum ÷ n aggregation: D_t[i,j] = D_{t-1}[i,j] + U(p_i, q_j; D_{t-1}).

    Here p_i(u) = A[i,u]·μ_u, and U moves the lighter measure into the heavier at least cost.

    Parameters
    ----------
    depth : int, default 2
        The number of message-passing layers.
    mass_penalty : float, default 1
        What U adds for each unit of difference in mass. The triangle inequality is assured only
        while no cost exceeds twice this penalty.
    """

    _: KW_ONLY
    mass_penalty: float = 1.0

    info = MetricInfo(
        "didm",
        "DIDM",
        spelled="distribution of iterated degree measures",
        notices="Notices neighbours and edge density.",
        fits="models that sum and divide by size",
        zero="Both graphs have the same kinds of node in the same proportions, joined with the "
        "same density. That is so when every node is split into twins.",
        formula=r"D_t[i,j] = D_{t-1}[i,j] + U(p_i,\, q_j;\, D_{t-1})",
        params=(
            Param(
                "mass_penalty",
                "Mass penalty",
                1.0,
                1e-12,
                1e12,
                usual=(0.1, 5),
                step=0.1,
                help="The price of a unit of neighbour mass that finds no partner.",
            ),
        ),
    )

    def _distributions(self, batch: Batch) -> list[NeighbourDistributions]:
        return [unnormalised(batch)]

    def _layer(self, t: int, n_sets: int) -> list[Term]:
        rule = TransportRule(PARTIAL, penalty=self.mass_penalty)
        return [PreviousCost(t - 1), TransportCost(rule)]


def without_relation_columns(batch: Batch, tags: Floats, columns: Sequence[str]) -> Floats:
    """Return `tags` with 0 in the one-hot columns that repeat a relation.

    Readers keep an edge label as both, and it must count once.
    """
    tags = tags.copy()
    start = 0
    for graph in batch.graphs:
        own = tags[start : start + len(graph.weights)]
        start += len(own)
        for name, weights in zip(graph.relation_names, graph.relation_weights.T, strict=True):
            for index, column in enumerate(columns):
                if column.endswith(f"={name}") and np.array_equal(own[:, index], weights > 0):
                    own[:, index] = 0
    return tags
