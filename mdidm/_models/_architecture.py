"""All of an MPNN but its weights: its inputs, its aggregation, and the distance that bounds it."""

from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

from mdidm import _distances as distances
from mdidm._distances import DIDM, TMD, Batch, EdgeSubset, MeanDIDM, Metric, relation_names
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models._model import FeatureColumns
from mdidm._models._weights import GraphMatrices, Layer, LayerNorms, random_matrix
from mdidm._params import Param
from mdidm._transport import TransportRule
from mdidm._types import Floats

#: Each aggregation, with the readout under which it has a bound.
READOUT_OF = {"mean": "mean", "normalized-sum": "mean", "sum": "sum"}
AGGREGATION = Param("aggregation", "Aggregation", "mean", choices=tuple(READOUT_OF))
_READOUT = Param("readout", "Readout", "mean", choices=("mean", "sum"))
#: The options that a mean network shares with mean-DIDM.
_MEAN_OPTIONS = ("lazy", "teleport", "degree_floor", "isolated", "relations")


@dataclass(frozen=True)
class WeightedMeanDIDM(MeanDIDM):
    """D_t = ‖W_s‖·D_{t-1} + Σ_a W(p_i^a, q_j^a; ‖W_a‖·D_{t-1} + ‖W_e‖·‖e_iu − e_jv‖).

    A mean network aggregates with these same distributions, so the two cannot drift apart.
    """

    _: KW_ONLY
    known_relations: tuple[str, ...] = ()
    edge_width: int = 0
    norms: tuple[LayerNorms, ...] = ()

    @property
    def n_edge_inputs(self) -> int:
        """The number of edge features, with a one-hot column for each pooled relation."""
        return self.edge_width + (len(self.known_relations) if self.relations == "pooled" else 0)

    def plain(self) -> MeanDIDM:
        """Return the mean-DIDM with these options, which sees whatever the network sees."""
        options = {name: getattr(self, name) for name in _MEAN_OPTIONS}
        return MeanDIDM(self.depth, edge_cost=1.0 if self.n_edge_inputs else 0.0, **options)

    def _layer(self, t: int, count: int) -> list[distances.Term]:
        own, neighbours, edge = self.norms[t - 1]
        rules = [TransportRule(scale=norm, tag_cost=edge) for norm in neighbours]
        moves = [distances.TransportCost(rule, index=k) for k, rule in enumerate(rules)]
        return [distances.PreviousCost(t - 1, own), *moves]

    def _edges(self, batch: Batch) -> list[EdgeSubset]:
        tags = np.zeros((len(batch.weight), self.edge_width))
        columns = None
        if self.edge_width and any(graph.edge_features is not None for graph in batch.graphs):
            tags, columns = batch.edge_features()
        if self.relations == "separate":
            return distances.separate_edges(batch, self.known_relations, tags)
        if self.relations == "pooled":
            # Edges of an unknown relation still carry their message, with no one-hot column.
            new = [n for n in relation_names(batch.graphs) if n not in self.known_relations]
            tags = distances.without_relation_columns(batch, tags, columns or ())
            edges = distances.pooled_edges(batch, (*self.known_relations, *new), tags)
            return [replace(edges, tags=edges.tags[:, : self.n_edge_inputs])]
        return [EdgeSubset.of(batch, tags)]

    def _group(self, graph: Graph) -> Hashable:
        return None

    def _caveats(self, graphs: Sequence[Graph]) -> list[str]:
        return []

    def batch(self, graphs: Sequence[Graph]) -> Batch:
        return self._batch(graphs)

    def distributions(self, batch: Batch) -> list[distances.NeighbourDistributions]:
        return self._distributions(batch)


@dataclass(frozen=True)
class Architecture:
    """The settings of an MPNN. `mean` has its depth, and the options of mean aggregation."""

    aggregation: str
    readout: str
    mean: WeightedMeanDIDM
    nodes: FeatureColumns
    edges: FeatureColumns
    biased: bool  # whether training may move the layers' biases
    message_map: bool  # and a GIN's ψ

    def __post_init__(self) -> None:
        AGGREGATION.check(self.aggregation)
        _READOUT.check(self.readout)
        if self.aggregation != "mean" and self.mean.plain() != MeanDIDM(self.mean.depth):
            raise InputError(
                "lazy, teleport, degree_floor, isolated, edge_features and relations belong to "
                f"mean aggregation, not to {self.aggregation}."
            )

    def random_layer(
        self, rng: np.random.RandomState, rows: int, width: int, own_norm: float, norm: float
    ) -> Layer:
        """Draw a layer from `rows` to `width` units. `norm` is that of all but its own weights."""
        own = random_matrix(rng, rows, width, own_norm)
        if self.aggregation != "sum":
            count = len(self.mean.known_relations) if self.mean.relations == "separate" else 1
            neighbours = [random_matrix(rng, rows, width, norm) for _ in range(count)]
        elif self.message_map:
            neighbours = [random_matrix(rng, rows, rows, norm)]
        else:
            neighbours = [norm * np.eye(rows)]
        edge = random_matrix(rng, self.mean.n_edge_inputs, width, norm)
        bias = 0.1 * rng.standard_normal(width)
        return Layer(own, np.stack(neighbours), edge, bias if self.biased else np.zeros(width))

    def aligned(self, graph: Graph) -> Graph:
        """Return `graph` with its features in the network's own columns."""
        if "sum" in (self.aggregation, self.readout) and not graph.equal_masses:
            raise InputError(
                "A sum counts nodes, so this network cannot take a graph with unequal node "
                "masses. Use a twin blow-up in those proportions, or a mean network."
            )
        changes: dict[str, object] = {}
        table = self.nodes.take(graph.features, graph.feature_names)
        if graph.feature_names != self.nodes.names:
            changes |= {"features": table, "feature_names": self.nodes.names}
        if self.edges.width and graph.edge_features is not None:
            table = self.edges.take(graph.edge_features, graph.edge_feature_names, "edge features")
            if graph.edge_feature_names != self.edges.names:
                changes |= {"edge_features": table, "edge_feature_names": self.edges.names}
        return graph.replace(**changes) if changes else graph

    def unseen(self, graphs: Sequence[Graph]) -> list[str]:
        """Return the columns and relations of these graphs that the network has no weights for."""
        found: set[str] = set()
        for graph in graphs:
            found.update(self.nodes.unseen(graph.features, graph.feature_names))
            found.update(self.edges.unseen(graph.edge_features, graph.edge_feature_names))
        if self.mean.relations != "off":
            new = set(relation_names(graphs)) - set(self.mean.known_relations)
            found.update(f"relation {name}" if name else "edges without a relation" for name in new)
        return sorted(found)

    def aligns_as_distances_do(self, graphs: Sequence[Graph]) -> bool:
        """Return whether the distances match these graphs' columns and relations as it does."""
        edge_names = [g.edge_feature_names for g in graphs if g.edge_features is not None]
        # mean-DIDM has no term for a relation that both graphs lack, whereas the network has one.
        needed = set(self.mean.known_relations) if self.mean.relations == "separate" else set()
        return (
            self.nodes.align([g.feature_names for g in graphs])
            and (not self.edges.width or self.edges.align(edge_names))
            and (not needed or sum(not needed <= set(relation_names([g])) for g in graphs) <= 1)
        )

    def matrices(self, graphs: Sequence[Graph] | Batch) -> GraphMatrices:
        """Return graphs, or a batch in the network's own columns, as the network takes them."""
        batch = graphs
        if not isinstance(batch, Batch):
            batch = self.mean.batch([self.aligned(graph) for graph in batch])
        if self.aggregation == "mean":
            measures = self.mean.distributions(batch)
        elif self.aggregation == "sum":
            measures = [distances.counts(batch)]
        else:
            measures = [distances.unnormalised(batch)]
        edges = np.zeros((batch.blank + 1, self.mean.n_edge_inputs))
        for each in measures if edges.size else ():
            total = np.zeros_like(edges)
            np.add.at(total, each.node, each.tags * each.weight[:, None])
            edges += total / each.divisor[:, None]
        weights = np.ones(batch.blank) if self.readout == "sum" else batch.masses[:-1]
        shape = len(batch.graphs), batch.blank + 1
        pooling = sparse.csr_array((weights, np.arange(batch.blank), batch.start), shape)
        return GraphMatrices(batch.features, [each.matrix() for each in measures], edges, pooling)

    def metric(self, norms: Sequence[LayerNorms]) -> Metric:
        """Return the distance that fits layers with these norms."""
        if self.aggregation == "mean":
            return self.mean.plain()
        if self.aggregation == "normalized-sum":
            return DIDM(len(norms))
        ratios = [n.neighbours[0] / n.own for n in norms if n.own]
        # Rounded so that a GIN's ε reads as it was given; `readout_constant` is right for any ε.
        epsilon = float(f"{min(max(ratios, default=0.0), 1e9):.12g}")
        return TMD(len(norms), epsilon=epsilon or float(any(n.neighbours[0] for n in norms)))

    def readout_constant(
        self, metric: Metric, norms: Sequence[LayerNorms], largest: Sequence[Any]
    ) -> Any:
        """Return a proven L with ‖readout − readout'‖ ≤ L × `metric`, or None if there is none.

        `largest[t]` bounds the norm of a node's state h_t. If those are arrays, so is L.
        """
        if self.aggregation == "mean" and type(metric) is MeanDIDM:
            return self._mean_constant(metric, norms)
        if self.aggregation == "normalized-sum" and type(metric) is DIDM:
            constant: Floats = np.array(1.0)
            for n, state in zip(norms, largest, strict=False):
                moved = n.neighbours[0] * np.maximum(constant, state / metric.mass_penalty)
                constant = np.maximum(n.own * constant, moved)
            return constant
        if self.aggregation == "sum" and type(metric) is TMD:
            if metric.weights != "pascal" or metric.normalized:
                return None
            if metric.epsilon:
                return prod(max(n.own, n.neighbours[0] / metric.epsilon) for n in norms)
            return None if any(n.neighbours[0] for n in norms) else prod(n.own for n in norms)
        return None

    def _mean_constant(self, metric: MeanDIDM, norms: Sequence[LayerNorms]) -> float | None:
        same = all(getattr(metric, name) == getattr(self.mean, name) for name in _MEAN_OPTIONS)
        if not same or (self.mean.n_edge_inputs and not metric.edge_cost):
            return None
        constant = 1.0
        for n in norms:
            edge = n.edge / metric.edge_cost if n.edge else 0.0
            constant = max(constant * max(n.own, *n.neighbours), edge)
        return constant


def mean_options(metric: MeanDIDM, graphs: Sequence[Graph]) -> dict[str, Any]:
    """Return the arguments of `MPNN.random` for a mean network that sees what `metric` sees."""
    options = {name: getattr(metric, name) for name in _MEAN_OPTIONS}
    if metric.relations == "pooled" and not metric.edge_cost:
        options["relations"] = "off"
    has_edge_features = any(graph.edge_features is not None for graph in graphs)
    return options | {"edge_features": metric.edge_cost > 0 and has_edge_features}


def mean_options_among(
    metrics: Sequence[Metric], aggregation: str, graphs: Sequence[Graph]
) -> dict[str, Any]:
    """Return `mean_options` of the mean-DIDM among `metrics`, if the aggregation is the mean."""
    found = [metric for metric in metrics if isinstance(metric, MeanDIDM)]
    return mean_options(found[0], graphs) if found and aggregation == "mean" else {}
