"""Several graphs as one set of nodes, so that array operations serve a whole collection."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Graph, Names, aligned_edge_features, coded_node_features, in_columns
from mdidm._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Batch:
    """The disjoint union of `graphs`, and after its nodes the blank, which has zero features."""

    graphs: Sequence[Graph]
    start: Ints  # (graphs + 1,): where each graph's nodes begin
    index: Ints  # by node: its number in its own graph; -1 for the blank
    kinds: Floats  # rows of features, and last the blank's
    kind: Ints  # by node: its row of `kinds`
    feature_names: Names
    relative_mass: Floats  # by node: its mass ÷ the largest in its graph; 0 for the blank
    sender: Ints  # by edge, in the order of the graphs' adjacency entries
    receiver: Ints
    weight: Floats

    @classmethod
    def of(cls, graphs: Sequence[Graph], drop_isolated: bool = False) -> "Batch":
        """Join the graphs. `drop_isolated` leaves out the nodes that have no edge at all."""
        kinds, kind, names = coded_node_features(graphs)
        sizes = np.array([g.n_nodes for g in graphs])
        first = np.cumsum(sizes) - sizes
        weights = [g.weights for g in graphs]
        shift = np.repeat(first, [len(each) for each in weights])
        ends = zip(*(g.edges for g in graphs), strict=True)
        sender, receiver = (np.concatenate(each) + shift for each in ends)
        index = np.arange(sizes.sum()) - np.repeat(first, sizes)
        masses = np.concatenate([g.masses for g in graphs])
        if drop_isolated:
            kept = np.zeros(len(index), bool)
            kept[sender] = kept[receiver] = True
            sizes = np.add.reduceat(kept.astype(np.int64), first)
            if not sizes.all():
                raise InputError('isolated="drop" leaves nothing of a graph that has no edges.')
            first = np.cumsum(sizes) - sizes
            renumbered = np.cumsum(kept) - 1
            sender = renumbered[sender]
            receiver = renumbered[receiver]
            index = index[kept]
            kind = kind[kept]
            masses = masses[kept]
        # These are exactly 1 under uniform masses, so sums of them are exact.
        relative_mass = masses / np.repeat(np.maximum.reduceat(masses, first), sizes)
        return cls(
            graphs,
            np.append(first, sizes.sum()),
            np.append(index, -1),
            np.vstack([kinds, np.zeros(kinds.shape[1])]),
            np.append(kind, len(kinds)),
            names,
            np.append(relative_mass, 0.0),
            sender,
            receiver,
            np.concatenate(weights),
        )

    @property
    def blank(self) -> int:
        """The blank's node, which is also the number of real nodes."""
        return int(self.start[-1])

    @cached_property
    def features(self) -> Floats:
        """Each node's features, shape (nodes + 1, d)."""
        return self.kinds[self.kind]

    @cached_property
    def graph_of(self) -> Ints:
        """Each real node's graph, shape (nodes,)."""
        return np.repeat(np.arange(len(self.graphs)), np.diff(self.start))

    @cached_property
    def total_mass(self) -> Floats:
        """For each node, the sum of `relative_mass` over its graph, which divides it to give μ."""
        totals = np.add.reduceat(self.relative_mass[:-1], self.start[:-1])
        return np.append(totals[self.graph_of], 1.0)

    @property
    def masses(self) -> Floats:
        return self.relative_mass / self.total_mass

    def nodes_of(self, graph: int) -> Ints:
        """Return the batch's numbers for the nodes of one graph."""
        return np.arange(self.start[graph], self.start[graph + 1])

    def edge_features(self) -> tuple[Floats, Names]:
        """Return the edges' features in shared columns, shape (edges, k), and their names."""
        tables, names = aligned_edge_features(self.graphs)
        return np.vstack(tables), names

    def relation_weights(self, names: tuple[str, ...]) -> Floats:
        """Return each edge's weight in each of these relations, shape (edges, relations)."""
        return np.vstack(
            [
                in_columns(g.relation_weights, g.relation_names, names)
                if g.relation_names
                else in_columns(g.weights[:, None], (UNLABELLED,), names)
                for g in self.graphs
            ]
        )


#: The relation to which the edges of a graph without relations belong.
UNLABELLED = ""


def relation_names(graphs: Sequence[Graph]) -> tuple[str, ...]:
    """Return the relations in which any of the graphs has an edge."""
    used = (g.relation_names or (UNLABELLED,) for g in graphs if len(g.weights))
    return tuple(sorted({name for names in used for name in names}))
