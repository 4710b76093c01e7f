"""Which graphs are the same after renumbering their nodes, in all that they carry.

Colour refinement rules most pairs out, and a search that fixes one node at a time decides the
rest. Where many different graphs refine alike, as regular graphs do, stronger invariants part them
first, so that not every pair is searched. A match is only reported with a renumbering that was
checked entry by entry. The search has a budget, which the matchers of NetworkX lack.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._graphs import (
    NODE_LABEL,
    NODE_SPLIT,
    Graph,
    aligned_edge_features,
    aligned_node_features,
    tensors_of,
)
from mdidm._labels import label_text
from mdidm._types import Ints, Progress

_Colours: TypeAlias = NDArray[np.uint64]

#: For each pair: nodes and edges visited, with a round counting as at least `_ROUND`. About 1 s.
_BUDGET = 3e7
_ROUND = 2000
#: A graph is given up after so many of its searches have run out of budget.
_MOST_FAILURES = 3
#: More different graphs than this with one invariant are parted by the next.
_FEW = 2
#: An invariant marks up to so many nodes at a time, and then refines for so many rounds.
_MOST_MARKS = 2
_MARKED_ROUNDS = 6
_COLOURS_AT_ONCE = 100_000
#: Attributes that name a node, or say what to predict for it, are no part of the graph.
_IGNORED = ("name", NODE_LABEL, NODE_SPLIT)
#: The tensors of a PyG object that are its features, labels and splits.
_OWN_TENSORS = re.compile(r"x|y|.*mask")


def _hash(values: NDArray[Any]) -> _Colours:
    """Apply SplitMix64's finaliser, after which a sum stands for a multiset."""
    x: _Colours = values.astype(np.uint64, copy=False) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x ^= x >> np.uint64(shift)
        x *= np.uint64(factor)
    return x ^ (x >> np.uint64(31))


@dataclass(frozen=True, eq=False)
class _ColouredGraph:
    """A graph with one number for all that a node carries, and one for all that an edge does."""

    nodes: Ints
    source: Ints
    target: Ints
    edges: Ints

    @cached_property
    def _summing(self) -> Any:
        """The matrix that sums a node's own colour and its neighbours', weighted by their edges."""
        own = np.arange(len(self.nodes))
        kinds = np.r_[2 * self.edges, 2 * self.edges + 1, np.full(len(own), -1)]
        ends = np.r_[self.target, self.source, own], np.r_[self.source, self.target, own]
        return sparse.csr_array((_hash(kinds) | np.uint64(1), ends))

    @property
    def size(self) -> int:
        return len(self.nodes) + len(self.edges)

    def refine(self, colours: _Colours, marked: int = -1) -> tuple[_Colours, int]:
        """Give the node `marked` its own colour, and refine until the colours are stable.

        Returns them and the work done. It stops early once that exceeds the budget.
        """
        colours = np.where(np.arange(len(colours)) == marked, ~colours, colours)
        distinct = 0
        work = 0
        while work <= _BUDGET and distinct < (distinct := len(np.unique(colours))):
            work += max(_ROUND, self.size)
            colours = self._summing @ _hash(colours)
        return colours, work

    @cached_property
    def colours(self) -> _Colours | None:
        """The stable colours, or None if finding them exceeds the budget."""
        colours, work = self.refine(_hash(self.nodes))
        return colours if work <= _BUDGET else None

    def maps_onto(self, other: "_ColouredGraph", image: Ints) -> bool:
        """Return whether moving each node to its `image` gives `other`."""
        order = np.lexsort((image[self.target], image[self.source]))
        mine = self.nodes, image[self.source[order]], image[self.target[order]], self.edges[order]
        theirs = other.nodes[image], other.source, other.target, other.edges
        return all(map(np.array_equal, mine, theirs))

    def invariant(self, marks: int) -> int | None:
        """Hash the colours that follow from each way of marking so many nodes.

        Returns None if that exceeds the budget, which is as much an invariant.
        """
        n = len(self.nodes)
        if self.colours is None or (marks and n**marks * self.size * _MARKED_ROUNDS > _BUDGET):
            return None
        if not marks:
            return int(_hash(self.colours).sum())
        ways = np.indices([n] * marks).reshape(marks, -1)
        hashes = []
        for some in np.array_split(ways, 1 + n * n**marks // _COLOURS_AT_ONCE, axis=1):
            colours = np.repeat(self.colours[:, None], some.shape[1], axis=1)
            for mark, nodes in enumerate(some, 1):
                colours[nodes, np.arange(len(nodes))] += np.uint64(mark)
            for _ in range(_MARKED_ROUNDS):
                colours = self._summing @ _hash(colours)
            hashes.append(_hash(colours).sum(axis=0))
        return int(_hash(np.concatenate(hashes)).sum())


def _raw_attributes(graph: Graph) -> Iterable[Hashable]:
    """Return each node's pairs of attribute and value. A gap is the same as no such attribute."""
    attributes = dict(graph.node_attributes)
    if (tensors := tensors_of(graph)) is not None:  # such as the `pos` of a point cloud
        attributes |= {k: v for k, v in tensors.nodes.items() if not _OWN_TENSORS.fullmatch(k)}
    columns = [
        zip(repeat(name), map(label_text, values.tolist()))
        for name, values in sorted(attributes.items())
        if name.lower() not in _IGNORED
    ]
    rows = zip(*columns, strict=True) if columns else repeat((), graph.n_nodes)
    return (tuple(pair for pair in row if pair[1]) for row in rows)


def _coloured(graphs: Sequence[Graph]) -> Iterator[_ColouredGraph]:
    """Number all that the nodes and edges carry, alike in all the graphs."""
    numbers: dict[Hashable, int] = {}

    def numbered(table: NDArray[Any], more: Iterable[Hashable]) -> Ints:
        rows = zip(map(np.ndarray.tobytes, table + 0.0), more, strict=True)  # −0 becomes 0
        return np.array([numbers.setdefault(row, len(numbers)) for row in rows], np.int64)

    tables = aligned_node_features(graphs)[0], aligned_edge_features(graphs)[0]
    for graph, features, edge_features in zip(graphs, *tables, strict=True):
        nodes = numbered(np.c_[features, graph.masses.round(14)], _raw_attributes(graph))
        weights = np.c_[graph.weights, edge_features, graph.relation_weights]
        edges = numbered(weights, [graph.relation_names] * len(weights))
        yield _ColouredGraph(nodes, *graph.edges, edges)


def _are_isomorphic(g: _ColouredGraph, h: _ColouredGraph) -> bool | None:
    """Search depth first for a renumbering that turns `g` into `h`. None means out of budget."""
    if g.colours is None or h.colours is None:
        return None
    spent = 0
    stack = [(g.colours, h.colours, -1)]
    while stack:
        mine, theirs, node = stack.pop()
        if node >= 0:
            theirs, work = h.refine(theirs, node)
            spent += work
        if spent > _BUDGET:
            return None
        order = np.argsort(mine, kind="stable")
        their_order = np.argsort(theirs, kind="stable")
        if not np.array_equal(mine[order], theirs[their_order]):
            continue
        if g.maps_onto(h, their_order[np.argsort(order)]):
            return True
        colours, sizes = np.unique(mine, return_counts=True)
        if sizes.max() > 1:
            colour = colours[np.where(sizes > 1, sizes, np.inf).argmin()]
            fixed, work = g.refine(mine, int((mine == colour).argmax()))
            spent += work
            stack += [(fixed, theirs, int(v)) for v in np.flatnonzero(theirs == colour)]
    return False


def _match(
    graphs: dict[int, _ColouredGraph], equal: Ints, undecided: Ints, marks: int = 0
) -> Iterator[int]:
    """Part the graphs by an invariant and search within each part, filling in the two arrays.

    Yields after each piece of work the number of graphs that it compared.
    """
    parts = defaultdict(list)
    for k, graph in graphs.items():
        parts[graph.invariant(marks)].append(k)
        yield 0
    for invariant, part in parts.items():
        different: list[int] = []
        for k in part:
            if len(different) > _FEW and invariant is not None and marks < _MOST_MARKS:
                yield from _match({k: graphs[k] for k in part}, equal, undecided, marks + 1)
                break
            equal[k] = k
            failures = []
            for other in different:
                if same := _are_isomorphic(graphs[k], graphs[other]):
                    equal[k] = other
                elif same is None:
                    failures.append(other)
                if same or len(failures) == _MOST_FAILURES:
                    break
            undecided[k] = min(failures, default=k)
            if equal[k] == k:
                different.append(k)
            yield 1


def first_isomorphic(
    graphs: Sequence[Graph], among: Sequence[int], progress: Progress | None = None
) -> tuple[Ints, Ints]:
    """Compare the graphs with the rising numbers `among`.

    Returns for each of `graphs` the first that is isomorphic to it, and the first for which that
    is undecided. Either is the graph itself if there is no earlier one.
    """
    equal = np.arange(len(graphs))
    undecided = np.arange(len(graphs))
    by_degrees = defaultdict(list)
    for k in among:
        by_degrees[np.sort(graphs[k].degrees).tobytes()].append(k)
    crowded = [members for members in by_degrees.values() if len(members) > 1]
    total = sum(map(len, crowded))
    done = 0
    for members in crowded:
        coloured = dict(zip(members, _coloured([graphs[k] for k in members]), strict=True))
        literal: dict[bytes, int] = {}  # the same in the same order, which needs no search
        for k, graph in coloured.items():
            content = np.r_[graph.nodes, graph.source, graph.target, graph.edges].tobytes()
            equal[k] = literal.setdefault(content, k)
        for compared in _match({k: coloured[k] for k in literal.values()}, equal, undecided):
            done += compared
            if progress is not None:
                progress(min(1.0, done / total))
    return equal[equal], undecided[equal[equal]]
