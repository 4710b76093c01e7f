"""Which graphs are true copies: the same after renumbering the nodes, in all that they carry.

Colour refinement rules most pairs out, and a search that fixes one node at a time decides the
rest. A copy is only reported with a renumbering that was checked entry by entry. The search has a
budget, which the matchers of NetworkX lack, and past it the answer is "undecided".
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._graphs import Graph, aligned_edge_features, aligned_node_features, is_molecule
from mdidm._labels import label_text
from mdidm._types import Ints, Progress
from mdidm.analysis._colours import Colours, mixed

UNDECIDED = -1
#: For each graph: nodes and edges visited, with a round counting as at least `_ROUND`. About 1 s.
_BUDGET, _ROUND = 3e7, 2000


class _OutOfBudget(Exception):
    pass


@dataclass(frozen=True, eq=False)
class _Plain:
    """A graph with one number for all that a node carries, and one for all that an edge does."""

    nodes: Ints
    source: Ints
    target: Ints
    edges: Ints

    def round(self, colours: Colours) -> Colours:
        kinds, heard = mixed(self.edges), mixed(colours)
        np.add.at(heard, self.target, mixed(colours[self.source] ^ kinds))
        np.add.at(heard, self.source, mixed(colours[self.target] + kinds) >> np.uint64(1))
        return heard

    def becomes(self, other: "_Plain", image: Ints) -> bool:
        source, target = image[self.source], image[self.target]
        order = np.lexsort((target, source))
        mine = self.nodes, source[order], target[order], self.edges[order]
        theirs = other.nodes[image], other.source, other.target, other.edges
        return all(np.array_equal(a, b) for a, b in zip(mine, theirs, strict=True))


def _plain(graphs: Sequence[Graph]) -> list[_Plain]:
    numbers: dict[Hashable, int] = {}

    def numbered(table: NDArray[Any], *columns: Iterable[Hashable]) -> Ints:
        rows = zip(map(np.ndarray.tobytes, table + 0.0), *columns, strict=True)  # −0 becomes 0
        return np.array([numbers.setdefault(row, len(numbers)) for row in rows], np.int64)

    shared = sorted(set.intersection(*(set(graph.node_attributes) for graph in graphs)))
    tables = aligned_node_features(graphs)[0], aligned_edge_features(graphs)[0]
    found = []
    for graph, features, edge_features in zip(graphs, *tables, strict=True):
        raw = (map(label_text, graph.node_attributes[name].tolist()) for name in shared)
        nodes = numbered(np.c_[features, graph.masses.round(14)], *raw)
        weights = np.c_[graph.weights, edge_features, graph.relation_weights]
        edges = numbered(weights, [graph.relation_names] * len(weights))
        found.append(_Plain(nodes, *graph.edges, edges))
    return found


class _Search:
    def __init__(self) -> None:
        self._left = _BUDGET

    def refined(self, graph: _Plain, colours: Colours) -> Colours:
        distinct = 0
        while distinct < (distinct := len(np.unique(colours))):
            self._left -= max(_ROUND, len(colours) + len(graph.edges))
            if self._left < 0:
                raise _OutOfBudget
            colours = graph.round(colours)
        return colours

    def same(self, g: _Plain, mine: Colours, h: _Plain, theirs: Colours) -> bool:
        """Depth first. `mine` and `theirs` are refined."""
        stack = [(mine, theirs, -1)]
        while stack:
            mine, theirs, node = stack.pop()
            if node >= 0:
                theirs = self.refined(h, _marked(theirs, node))
            order, their_order = np.argsort(mine, kind="stable"), np.argsort(theirs, kind="stable")
            if not np.array_equal(mine[order], theirs[their_order]):
                continue
            if g.becomes(h, their_order[np.argsort(order)]):
                return True
            colours, sizes = np.unique(mine, return_counts=True)
            if sizes.max() > 1:
                colour = colours[np.where(sizes > 1, sizes, np.inf).argmin()]
                fixed = self.refined(g, _marked(mine, int((mine == colour).argmax())))
                stack += [(fixed, theirs, int(v)) for v in np.flatnonzero(theirs == colour)]
        return False


def _marked(colours: Colours, node: int) -> Colours:
    marked = colours.copy()
    marked[node] = ~marked[node]
    return marked


def _firsts(graphs: Sequence[Graph]) -> Iterable[int]:
    seen: dict[bytes, list[tuple[int, _Plain, Colours]]] = defaultdict(list)
    literal: dict[bytes, int] = {}  # the same in the same order, which needs no search
    for position, graph in enumerate(_plain(graphs)):
        content = np.r_[graph.nodes, graph.source, graph.target, graph.edges].tobytes()
        if content in literal:
            yield literal[content]
            continue
        search = _Search()
        try:
            colours = search.refined(graph, mixed(graph.nodes))
            alike = seen[np.sort(colours).tobytes()]
            found = (k for k, other, its in alike if search.same(graph, colours, other, its))
            if (first := next(found, position)) == position:
                alike.append((position, graph, colours))
        except _OutOfBudget:
            first = UNDECIDED
        literal[content] = position if first == UNDECIDED else first
        yield first


def copy_caveats(copies: Iterable[Graph]) -> tuple[str, ...]:
    """What to know before deleting these copies."""
    text = "Stereoisomers and isotopes count as copies, since a molecule's graph holds neither."
    return (text,) * any(map(is_molecule, copies))


def shape_of(graph: Graph) -> Hashable:
    """Cheap, and the same for copies."""
    return np.sort(graph.degrees).tobytes()


def first_copies(
    graphs: Sequence[Graph], keys: Sequence[Hashable], progress: Progress | None = None
) -> Ints:
    """For each graph, the first that it is a copy of: an earlier one, itself, or UNDECIDED.

    Only graphs with equal `keys` are compared.
    """
    buckets = defaultdict(list)
    for position, (graph, key) in enumerate(zip(graphs, keys, strict=True)):
        buckets[key, shape_of(graph)].append(position)
    firsts, done = np.arange(len(graphs)), 0
    crowded = [bucket for bucket in buckets.values() if len(bucket) > 1]
    total = sum(map(len, crowded))
    for bucket in crowded:
        for member, first in zip(bucket, _firsts([graphs[k] for k in bucket]), strict=True):
            firsts[member], done = first if first == UNDECIDED else bucket[first], done + 1
            if progress is not None:
                progress(done / total)
    # A graph may be the copy of an undecided one, so only a copy that was found is certain.
    for bucket in crowded:
        if (lost := np.flatnonzero(firsts[bucket] == UNDECIDED)).size:
            later = np.array(bucket[lost[0] :])
            firsts[later[firsts[later] == later]] = UNDECIDED
    return firsts
