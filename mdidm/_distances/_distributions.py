"""Each node's distribution over its neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mdidm._distances._batch import Batch
from mdidm._limits import require_memory
from mdidm._transport import ranges
from mdidm._types import Floats, Ints, Sparse


@dataclass(frozen=True, eq=False)
class NeighbourDistributions:
    """Each node's measure over its neighbours, for a whole batch, as a list of entries.

    Node `node[k]` puts mass `weight[k] / divisor[node[k]]` on `neighbour[k]`. Dividing last keeps
    the sums on unweighted graphs exact, so that equal measures are recognised as equal.
    """

    node: Ints
    neighbour: Ints
    weight: Floats
    tags: Floats  # (entries, k): edge features; zero for mass that follows no edge
    divisor: Floats
    relation: str | None = None

    def matrix(self) -> Sparse:
        """Return the sparse matrix P, shape (n, n), whose row i is the distribution of node i."""
        n = len(self.divisor)
        masses = self.weight / self.divisor[self.node]
        return sparse.csr_array((masses, (self.node, self.neighbour)), shape=(n, n))

    def plus(self, node: Ints, neighbour: Ints, weight: Floats) -> "NeighbourDistributions":
        """Return these distributions with more entries, which follow no edge."""
        return NeighbourDistributions(
            np.concatenate([self.node, node]),
            np.concatenate([self.neighbour, neighbour]),
            np.concatenate([self.weight, weight]),
            np.vstack([self.tags, np.zeros((len(node), self.tags.shape[1]))]),
            self.divisor,
            self.relation,
        )


@dataclass(frozen=True, eq=False)
class EdgeSubset:
    """Some of a batch's edges, with the weights and tags under which they count."""

    index: Ints
    weight: Floats
    tags: Floats
    relation: str | None = None

    @classmethod
    def of(cls, batch: Batch, tags: Floats | None = None) -> "EdgeSubset":
        count = len(batch.weight)
        return cls(np.arange(count), batch.weight, np.zeros((count, 0)) if tags is None else tags)


def counts(batch: Batch) -> NeighbourDistributions:
    """Return the measures with mass 1 on each neighbour, whatever the edge weighs."""
    edges = len(batch.weight)
    ones = np.ones(batch.blank + 1)
    return NeighbourDistributions(
        batch.receiver, batch.sender, np.ones(edges), np.zeros((edges, 0)), ones
    )


def unnormalised(batch: Batch) -> NeighbourDistributions:
    """Return the measures p_i(u) = A[i,u]·μ_u."""
    weight = batch.weight * batch.relative_mass[batch.sender]
    return NeighbourDistributions(
        batch.receiver, batch.sender, weight, np.zeros((len(weight), 0)), batch.total_mass
    )


def walk(
    batch: Batch,
    edges: EdgeSubset | None = None,
    lazy: float = 0.0,
    teleport: float = 0.0,
    degree_floor: float = 0.0,
    isolated_to_blank: bool = False,
) -> NeighbourDistributions:
    """Return p_i(u) ∝ A[i,u]·μ_u, mixed as (1 − lazy − teleport)·p_i + lazy·δ_i + teleport·μ.

    Under a degree floor α, p_i(u) = A[i,u]·μ_u / max(deg_i, α) and the rest goes to the blank.
    """
    edges = edges or EdgeSubset.of(batch)
    node = batch.receiver[edges.index]
    neighbour = batch.sender[edges.index]
    weight = edges.weight * batch.relative_mass[neighbour]
    ascending = np.argsort(weight, kind="stable")  # a sum must not depend on the nodes' order
    degree = np.bincount(node[ascending], weight[ascending], batch.blank + 1).astype(np.float64)
    divisor = np.maximum(degree, degree_floor * batch.total_mass)
    divisor[divisor == 0] = 1.0
    moving = max(0.0, 1 - lazy - teleport)
    real = np.arange(batch.blank)
    blank = np.array([batch.blank])
    result = NeighbourDistributions(
        node, neighbour, moving * weight, edges.tags, divisor, edges.relation
    )
    result = result.plus(blank, blank, divisor[blank])

    unspent = moving * (divisor - degree)[real]  # of isolated nodes, and below the floor
    if teleport:
        sizes = np.diff(batch.start)[batch.graph_of]
        needed = float(sizes.sum()) * (120 + 16 * edges.tags.shape[1])
        require_memory(needed, "Teleporting between all nodes", "Use lazy or degree_floor.")
        source = np.repeat(real, sizes)
        target = ranges(batch.start[batch.graph_of], sizes)
        spread = teleport * divisor[real] + unspent
        result = result.plus(source, target, spread[source] * batch.masses[target])
    else:
        short = np.flatnonzero(unspent)
        to_blank = isolated_to_blank or degree_floor > 0
        target = np.full_like(short, batch.blank) if to_blank else short
        result = result.plus(short, target, unspent[short])
    return result.plus(real, real, lazy * divisor[real]) if lazy else result


def separate_edges(batch: Batch, names: tuple[str, ...], tags: Floats) -> list[EdgeSubset]:
    """Return the edges of each relation."""
    found = []
    for name, weights in zip(names, batch.relation_weights(names).T, strict=True):
        index = np.flatnonzero(weights)
        found.append(EdgeSubset(index, weights[index], tags[index], name))
    return found


def pooled_edges(batch: Batch, names: tuple[str, ...], tags: Floats) -> EdgeSubset:
    """Return an entry for each edge and relation, with the relation one-hot after the tags."""
    weights = batch.relation_weights(names)
    index, relation = np.nonzero(weights)
    one_hot = np.eye(len(names))[relation]
    return EdgeSubset(index, weights[index, relation], np.hstack([tags[index], one_hot]))
