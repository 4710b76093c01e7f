"""mean-DIDM as one mean network sees it: its neighbour law, its relations and its norms."""

from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from mdidm._distances import (
    Batch,
    EdgeSubset,
    MeanDIDM,
    NeighbourDistributions,
    PreviousCost,
    Term,
    TransportCost,
    pooled_edges,
    relation_names,
    separate_edges,
    without_relation_columns,
)
from mdidm._graphs import Graph
from mdidm._models._layers._kind import Norms
from mdidm._transport import TransportRule


@dataclass(frozen=True)
class ModelDistance(MeanDIDM):
    """D_t = ‖W_s‖·D_{t-1} + Σ_a W(p_i^a, q_j^a; ‖W_a‖·D_{t-1} + ‖W_e‖·‖e_iu − e_jv‖).

    The network aggregates with these same laws, so the two cannot drift apart.
    """

    _: KW_ONLY
    known_relations: tuple[str, ...] = ()
    edge_width: int = 0
    norms: tuple[Norms, ...] = ()

    @property
    def n_laws(self) -> int:
        return len(self.known_relations) if self.relations == "separate" else 1

    @property
    def n_tags(self) -> int:
        return self.edge_width + (len(self.known_relations) if self.relations == "pooled" else 0)

    def plain(self) -> MeanDIDM:
        """The mean-DIDM with this law, which sees whatever the network sees."""
        return MeanDIDM(
            self.depth,
            lazy=self.lazy,
            teleport=self.teleport,
            degree_floor=self.degree_floor,
            isolated=self.isolated,
            edge_cost=1.0 if self.n_tags else 0.0,
            relations=self.relations,
        )

    def laws(self, batch: Batch) -> list[NeighbourDistributions]:
        return self._distributions(batch)

    def batch(self, graphs: Sequence[Graph]) -> Batch:
        return self._batch(graphs)

    def _layer(self, t: int, laws: int) -> list[Term]:
        own, neighbours, edge = self.norms[t - 1]
        rules = [TransportRule(scale=norm, tag_cost=edge) for norm in neighbours]
        return [
            PreviousCost(t - 1, own),
            *(TransportCost(rule, index=k) for k, rule in enumerate(rules)),
        ]

    def _edges(self, batch: Batch) -> list[EdgeSubset]:
        tags, columns = np.zeros((len(batch.weight), self.edge_width)), None
        if self.edge_width and any(graph.edge_features is not None for graph in batch.graphs):
            tags, columns = batch.edge_features()
        if self.relations == "separate":
            return separate_edges(batch, self.known_relations, tags)
        if self.relations == "pooled":
            # Edges of an unknown relation still carry their message, with no one-hot column.
            new = [n for n in relation_names(batch.graphs) if n not in self.known_relations]
            tags = without_relation_columns(batch, tags, columns or ())
            edges = pooled_edges(batch, (*self.known_relations, *new), tags)
            return [replace(edges, tags=edges.tags[:, : self.n_tags])]
        return [EdgeSubset.of(batch, tags)]

    def _group(self, graph: Graph) -> Hashable:
        return None

    def caveats(self, graphs: Sequence[Graph]) -> list[str]:
        return []
