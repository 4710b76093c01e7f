"""Which graphs are the same after renumbering their nodes, in all that they carry.

Colour refinement rules most pairs out, and a search that fixes one node at a time decides the
rest. Where many different graphs refine alike, as regular graphs do, stronger invariants part them
first, so that not every pair is searched. A match is only reported with a renumbering that was
checked entry by entry. The search has a budget, which the matchers of NetworkX lack.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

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
from mdidm._types import Ints, Progress, part_of
from mdidm.analysis._colours import Colours, mixed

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


class Matches(NamedTuple):
    """For each graph, the first that `equal`s it, and the first for which that is `undecided`.

    Either is the graph itself if there is no earlier one.
    """

    equal: Ints
    undecided: Ints


class _OutOfBudget(Exception):
    pass


@dataclass(frozen=True, eq=False)
class _Plain:
    """A graph with one number for all that a node carries, and one for all that an edge does."""

    nodes: Ints
    source: Ints
    target: Ints
    edges: Ints

    @cached_property
    def _hashing(self) -> Any:
        """The matrix that sums a node's own colour and its neighbours', weighted by their edges."""
        own = np.arange(len(self.nodes))
        kinds = np.r_[2 * self.edges, 2 * self.edges + 1, np.full(len(own), -1)]
        ends = np.r_[self.target, self.source, own], np.r_[self.source, self.target, own]
        return sparse.csr_array((mixed(kinds) | np.uint64(1), ends))

    @cached_property
    def colours(self) -> Colours | None:
        """The stable colours, or None if finding them exceeds the budget."""
        try:
            return _Search().refined(self, mixed(self.nodes))
        except _OutOfBudget:
            return None

    @property
    def size(self) -> int:
        return len(self.nodes) + len(self.edges)

    def refine_once(self, colours: Colours) -> Colours:
        """Return the next colours, for one colouring or for one in each column."""
        return np.asarray(self._hashing @ mixed(colours))

    def becomes(self, other: "_Plain", image: Ints) -> bool:
        """Return whether moving each node to its `image` gives `other`."""
        source, target = image[self.source], image[self.target]
        order = np.lexsort((target, source))
        mine = self.nodes, source[order], target[order], self.edges[order]
        theirs = other.nodes[image], other.source, other.target, other.edges
        return all(np.array_equal(a, b) for a, b in zip(mine, theirs, strict=True))

    def invariant(self, marks: int) -> int | None:
        """Hash the colours that follow from each way of marking so many nodes.

        Returns None if that exceeds the budget, which is as much an invariant.
        """
        if self.colours is None:
            return None
        if not marks:
            return int(mixed(self.colours).sum())
        n = len(self.nodes)
        if n**marks * self.size * _MARKED_ROUNDS > _BUDGET:
            return None
        ways = np.indices([n] * marks).reshape(marks, -1)
        hashes = []
        for some in np.array_split(ways, 1 + n * n**marks // _COLOURS_AT_ONCE, axis=1):
            colours = np.repeat(self.colours[:, None], some.shape[1], axis=1)
            for mark, nodes in enumerate(some, 1):
                colours[nodes, np.arange(len(nodes))] += np.uint64(mark)
            for _ in range(_MARKED_ROUNDS):
                colours = self.refine_once(colours)
            hashes.append(mixed(colours).sum(axis=0))
        return int(mixed(np.concatenate(hashes)).sum())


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


def _plain(graphs: Sequence[Graph]) -> list[_Plain]:
    numbers: dict[Hashable, int] = {}

    def numbered(table: NDArray[Any], more: Iterable[Hashable]) -> Ints:
        rows = zip(map(np.ndarray.tobytes, table + 0.0), more, strict=True)  # −0 becomes 0
        return np.array([numbers.setdefault(row, len(numbers)) for row in rows], np.int64)

    tables = aligned_node_features(graphs)[0], aligned_edge_features(graphs)[0]
    found = []
    for graph, features, edge_features in zip(graphs, *tables, strict=True):
        nodes = numbered(np.c_[features, graph.masses.round(14)], _raw_attributes(graph))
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
            self._left -= max(_ROUND, graph.size)
            if self._left < 0:
                raise _OutOfBudget
            colours = graph.refine_once(colours)
        return colours

    def same(self, g: _Plain, h: _Plain) -> bool:
        """Search depth first for a renumbering that turns `g` into `h`."""
        if g.colours is None or h.colours is None:
            raise _OutOfBudget
        stack = [(g.colours, h.colours, -1)]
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


class _Matching:
    """Fills in the `Matches` of the graphs in `plain`, which are keyed by their numbers."""

    def __init__(self, plain: dict[int, _Plain], found: Matches, progress: Progress | None) -> None:
        self._plain = plain
        self._found = found
        self._progress = progress
        self._done = 0

    def _advance(self, graphs: int) -> None:
        if self._progress is not None:
            self._done = min(self._done + graphs, len(self._plain))
            self._progress(self._done / len(self._plain))

    def sort(self, members: Iterable[int], marks: int = 0) -> None:
        """Part these graphs by an invariant, and search within each part."""
        parts = defaultdict(list)
        for graph in members:
            parts[self._plain[graph].invariant(marks)].append(graph)
            self._advance(0)  # so that the work can be stopped
        for invariant, part in parts.items():
            different: list[int] = []
            for graph in part:
                if len(different) > _FEW and invariant is not None and marks < _MOST_MARKS:
                    self.sort(part, marks + 1)
                    break
                self._compare(graph, different)
                if self._found.equal[graph] == graph:
                    different.append(graph)
                self._advance(1)

    def _compare(self, graph: int, others: Sequence[int]) -> None:
        failures: list[int] = []
        self._found.equal[graph] = graph
        for other in others:
            try:
                if _Search().same(self._plain[graph], self._plain[other]):
                    self._found.equal[graph] = other
                    break
            except _OutOfBudget:
                failures.append(other)
                if len(failures) == _MOST_FAILURES:
                    break
        self._found.undecided[graph] = min(failures, default=graph)


def _shape(graph: Graph) -> bytes:
    return np.sort(graph.degrees).tobytes()


def matches(
    graphs: Sequence[Graph], among: Iterable[int], progress: Progress | None = None
) -> Matches:
    """Find the isomorphic graphs `among` some of `graphs`, which are numbered in rising order."""
    found = Matches(np.arange(len(graphs)), np.arange(len(graphs)))
    shapes = defaultdict(list)
    for graph in among:
        shapes[_shape(graphs[graph])].append(graph)
    crowded = [members for members in shapes.values() if len(members) > 1]
    ends = np.cumsum([0, *map(len, crowded)])
    for members, start, stop in zip(crowded, ends, ends[1:], strict=False):
        plain = dict(zip(members, _plain([graphs[k] for k in members]), strict=True))
        literal: dict[bytes, int] = {}  # the same in the same order, which needs no search
        for graph, each in plain.items():
            content = np.r_[each.nodes, each.source, each.target, each.edges].tobytes()
            found.equal[graph] = literal.setdefault(content, graph)
        part = part_of(progress, start / ends[-1], stop / ends[-1])
        _Matching({k: plain[k] for k in literal.values()}, found, part).sort(literal.values())
    equal = found.equal[found.equal]
    return Matches(equal, found.undecided[equal])
