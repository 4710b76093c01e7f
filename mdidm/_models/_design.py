"""Everything about a network apart from its weights, and how it meets graphs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mdidm._distances import Batch, MeanDIDM, NeighbourDistributions, relation_names
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models._columns import Columns
from mdidm._models._layers._kind import Aggregation
from mdidm._models._layers._mean import Mean
from mdidm._models._layers._model_distance import ModelDistance
from mdidm._models._layers._normalized_sum import NormalizedSum
from mdidm._models._layers._sum import Sum
from mdidm._models._weights import Wiring
from mdidm._params import Param
from mdidm._types import Floats

_KINDS: tuple[type[Aggregation], ...] = (Mean, NormalizedSum, Sum)
#: Each aggregation, with the readout under which it has a bound.
READOUT_OF = {kind.name: kind.readout for kind in _KINDS}
AGGREGATION = Param("aggregation", "Aggregation", "mean", choices=tuple(READOUT_OF))
READOUT = Param("readout", "Readout", "mean", choices=("mean", "sum"))


@dataclass(frozen=True)
class Design:
    aggregation: str
    readout: str
    law: ModelDistance
    nodes: Columns
    edges: Columns
    biased: bool  # whether training may move the layers' biases
    message_map: bool  # and a GIN's ψ

    def __post_init__(self) -> None:
        AGGREGATION.check(self.aggregation)
        READOUT.check(self.readout)
        if self.aggregation != "mean" and self.law.plain() != MeanDIDM(self.law.depth):
            raise InputError(
                "lazy, teleport, degree_floor, isolated, edge_features and relations belong to "
                f"mean aggregation, not to {self.aggregation}."
            )

    @property
    def kind(self) -> Aggregation:
        kind = next(kind for kind in _KINDS if kind.name == self.aggregation)
        return Mean(self.law) if kind is Mean else kind()

    def seen(self, graph: Graph) -> Graph:
        """`graph` with its features in the network's own columns."""
        if "sum" in (self.aggregation, self.readout) and not graph.equal_masses:
            raise InputError(
                "A sum counts nodes, so this network cannot take a graph with unequal node "
                "masses. Use a twin blow-up in those proportions, or a mean network."
            )
        changes: dict[str, object] = {}
        table = self.nodes.take(graph.features, graph.feature_names, "node features")
        if graph.feature_names != self.nodes.names:
            changes |= {"features": table, "feature_names": self.nodes.names}
        if self.edges.width and graph.edge_features is not None:
            table = self.edges.take(graph.edge_features, graph.edge_feature_names, "edge features")
            if graph.edge_feature_names != self.edges.names:
                changes |= {"edge_features": table, "edge_feature_names": self.edges.names}
        return graph.replace(**changes) if changes else graph

    def unseen(self, graphs: Sequence[Graph]) -> tuple[str, ...]:
        found: set[str] = set()
        for graph in graphs:
            found.update(self.nodes.unseen(graph.features, graph.feature_names))
            found.update(self.edges.unseen(graph.edge_features, graph.edge_feature_names))
        if self.law.relations != "off":
            new = set(relation_names(graphs)) - set(self.law.known_relations)
            found.update(f"relation {name}" if name else "edges without a relation" for name in new)
        return tuple(sorted(found))

    def lines_up(self, graphs: Sequence[Graph]) -> bool:
        """Whether the distances match these graphs' columns and relations as the network does."""
        tagged = [g.edge_feature_names for g in graphs if g.edge_features is not None]
        # mean-DIDM has no term for a relation that both graphs lack, whereas the network has one.
        needed = set(self.law.known_relations) if self.law.relations == "separate" else set()
        return (
            self.nodes.agree([g.feature_names for g in graphs])
            and (not self.edges.width or self.edges.agree(tagged))
            and (not needed or sum(not needed <= set(relation_names([g])) for g in graphs) <= 1)
        )

    def batch(self, graphs: Sequence[Graph]) -> Batch:
        return self.law.batch([self.seen(graph) for graph in graphs])

    def wire(self, graphs: Sequence[Graph] | Batch) -> Wiring:
        batch = graphs if isinstance(graphs, Batch) else self.batch(graphs)
        laws = self.kind.laws(batch)
        weight = np.ones(batch.blank) if self.readout == "sum" else batch.masses[:-1]
        pool = sparse.csr_array(
            (weight, np.arange(batch.blank), batch.start), (len(batch.graphs), batch.blank + 1)
        )
        edges = np.sum([_mean_tags(each) for each in laws], axis=0)
        return Wiring(batch.features, [each.matrix() for each in laws], edges, pool)


def _mean_tags(laws: NeighbourDistributions) -> Floats:
    """Σ_u P[i,u]·e_iu."""
    total = np.zeros((len(laws.divisor), laws.tags.shape[1]))
    np.add.at(total, laws.node, laws.tags * laws.weight[:, None])
    return total / laws.divisor[:, None]
