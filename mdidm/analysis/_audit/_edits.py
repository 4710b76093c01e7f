"""The single edits that a graph offers, as one table, and what a set of them makes of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._limits import require_memory
from mdidm._perturbations import Step, after_steps
from mdidm._text import number
from mdidm._types import Ints, Sparse
from mdidm.analysis._audit._labels import Labels

#: In the order of a set's steps: an edge is copied before it goes, and nodes are renumbered last.
EDITS = ("set-label", "add-edge", "drop-edge", "drop-node")
SET_LABEL, ADD_EDGE, DROP_EDGE, DROP_NODE = range(4)
#: More kinds of edge than this in one graph are amounts, and not kinds.
_MOST_KINDS = 12


@dataclass(frozen=True)
class Edit:
    """One edit of a graph.

    Attributes
    ----------
    kind : "drop-edge", "add-edge", "drop-node" or "set-label"
    nodes : the node, or the edge's source and target, numbered as in the graph before any edit.
    label : the node's new label, for "set-label".
    like : for "add-edge", the edge whose weight, features and relation the new one copies.
    text : the edit in words, with the user's names for the nodes.

    Examples
    --------
    >>> path = generate("path", nodes=3)
    >>> report = audit(lambda g: [g.n_edges, 1.5], path, allow=lambda g, edit: 2 in edit.nodes)
    >>> report.verdicts[0].edits[0].nodes, isinstance(report.verdicts[0].edits[0], analysis.Edit)
    ((1, 2), True)
    """

    kind: str
    nodes: tuple[int, ...]
    label: str | None
    like: tuple[int, int] | None
    text: str


@dataclass(frozen=True, eq=False)
class Space:
    """A graph and its edits. A set of edits is an ascending row of positions in `table`.

    A row of `table` is (kind, a, b, c). The edit is at the edge a → b, or at the node a = b.
    c is a label, or the row of `models` with the stored entry that a new edge copies, or -1.
    """

    graph: Graph
    id: str
    directed: bool
    table: Ints
    labels: Labels | None
    models: Ints
    plain: bool  # whether all edges of the data set are alike, so that a new one needs no model

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def degree_column(self) -> int | None:
        """The feature that is the degree, and so has to follow the edits."""
        names = self.graph.feature_names or ()
        if "degree" not in names:
            return None
        column = names.index("degree")
        return column if (self.graph.features[:, column] == self.graph.degrees).all() else None

    @cached_property
    def _ends(self) -> Ints:
        return np.column_stack(self.graph.edges)

    @cached_property
    def downstream(self) -> Sparse:
        """Row u marks u and the nodes that it sends to."""
        loops = sparse.eye_array(self.graph.n_nodes, dtype=bool)
        return sparse.csr_array(self.graph.adjacency.astype(bool) + loops)

    def hops(self, nodes: Ints, most: int) -> Ints:
        """How many hops each node is upstream of the nearest of `nodes`; `most` + 1 if further."""
        reached = np.zeros(self.graph.n_nodes, dtype=bool)
        reached[nodes] = True
        hops = (~reached).astype(np.int64)
        for _ in range(most):
            reached = self.downstream @ reached
            hops += ~reached
        return hops

    def edit_hops(self, nodes: Ints, most: int) -> Ints:
        """Likewise for each edit: an edge lies one hop beyond the node that it sends to."""
        hops, (kind, a, b, _) = self.hops(nodes, most), self.table.T
        nearest = hops[b] if self.directed else np.minimum(hops[a], hops[b])
        return np.asarray(nearest + ((kind == ADD_EDGE) | (kind == DROP_EDGE)))

    def _node(self, node: int) -> str:
        label = self.label_of(node)
        return self.graph.node_names[node] + (f" ({label})" if label else "")

    def label_of(self, node: int) -> str:
        label = -1 if self.labels is None else self.labels.of_node[node]
        return self.labels.shown[label] if self.labels and label >= 0 else ""

    def _between(self, a: int, b: int) -> str:
        words = ("from", "to") if self.directed else ("between", "and")
        return f"{words[0]} {self._node(a)} {words[1]} {self._node(b)}"

    def looks(self, model: int) -> str:
        """The weight, relation and features of the edges that copy this model; "" if plain."""
        graph, entry = self.graph, self.models[model]
        parts = [f"weight {number(graph.weights[entry])}"] * graph.weighted
        relations = np.flatnonzero(graph.relation_weights[entry])
        if len(relations):
            parts += [f"type {graph.relation_names[k]}" for k in relations]
        elif graph.edge_features is not None:
            parts.append(f"features [{', '.join(map(number, graph.edge_features[entry]))}]")
        return ", ".join(parts)

    def edit(self, index: int) -> Edit:
        kind, a, b, c = self.table[index].tolist()
        if kind == SET_LABEL and self.labels:
            label = self.labels.shown[c]
            text = f"relabelling node {self._node(a)} as {label}"
            return Edit(EDITS[kind], (a,), label, None, text)
        if kind == DROP_NODE:
            return Edit(EDITS[kind], (a,), None, None, f"removing node {self._node(a)}")
        if kind == DROP_EDGE:
            return Edit(EDITS[kind], (a, b), None, None, f"removing the edge {self._between(a, b)}")
        like = tuple(self._ends[self.models[c]].tolist()) if c >= 0 else None
        looks = f"with {self.looks(c)} " if like and self.looks(c) else ""
        return Edit(EDITS[kind], (a, b), None, like, f"adding an edge {looks}{self._between(a, b)}")

    def steps(self, chosen: Iterable[int]) -> tuple[Step, ...]:
        """A set as recipe steps. Later nodes are dropped first, so that no number changes."""
        rows = self.table[list(chosen)].tolist()
        rows.sort(key=lambda row: (row[0], -row[1] * (row[0] == DROP_NODE)))
        calls = [self._step(*row) for row in rows]
        if self.degree_column is not None and any(row[0] != SET_LABEL for row in rows):
            calls.append(("recompute-degree", {}))
        return tuple({"perturbation": name, "params": params, "seed": 0} for name, params in calls)

    def _step(self, kind: int, a: int, b: int, c: int) -> tuple[str, dict[str, Any]]:
        if kind == SET_LABEL and self.labels:
            return self.labels.step(self.graph, a, c)
        if kind == DROP_NODE:
            return "drop-node", {"node": a}
        params: dict[str, Any] = {"source": a, "target": b}
        if self.directed:
            params["one_way"] = True
        if kind == ADD_EDGE and c >= 0:
            params["like_source"], params["like_target"] = self._ends[self.models[c]].tolist()
            params["weight"] = float(self.graph.weights[self.models[c]])
        return EDITS[kind], params

    def edited(self, chosen: Iterable[int]) -> Graph:
        return after_steps(self.graph, self.steps(chosen))[0]

    def id_of(self, chosen: Iterable[int]) -> str:
        """A name for the edited graph that does for a file, such as g7_drop-edge-3-4."""
        parts = [self.id]
        for kind, a, b, c in self.table[list(chosen)].tolist():
            numbers = ((a, c), (a, b, max(c, 0)), (a, b), (a,))[kind]
            parts.append("-".join([EDITS[kind], *map(str, numbers)]))
        return "_".join(parts)


def _models(graph: Graph, name: str, new_edges: str) -> Ints:
    """A stored entry for each kind of edge that may be added, the commonest first."""
    source, target = graph.edges
    entries = np.flatnonzero((source != target) | (source == target).all())
    if not len(entries):
        return entries
    tables = [graph.weights[:, None], graph.relation_weights, graph.edge_features]
    looks = np.hstack([table for table in tables if table is not None])[entries]
    _, first, counts = np.unique(looks, axis=0, return_index=True, return_counts=True)
    if new_edges == "each" and len(first) > _MOST_KINDS:
        raise InputError(
            f"A new edge copies one of the graph's own, and {name} has {len(first):,} that differ "
            "in weight or features. To copy only the commonest, or the first, choose "
            'new_edges="commonest" (--new-edges commonest).'
        )
    models: Ints = entries[first[np.lexsort((first, -counts))]]
    return models if new_edges == "each" else models[:1]


def _rows(kind: int, a: Ints, b: Ints, c: Ints | int = -1) -> Ints:
    return np.column_stack(np.broadcast_arrays(np.asarray(kind), a, b, c)).astype(np.int64)


def _additions(graph: Graph, directed: bool, models: Ints, plain: bool) -> Ints:
    n = graph.n_nodes
    kinds = np.arange(len(models)) if len(models) or not plain else np.array([-1])
    advice = "Audit a part of the graph, or leave add-edge out."
    require_memory(n * n * (10 + 64 * len(kinds)), "Listing the edges that can be added", advice)
    absent = ~(np.eye(n, dtype=bool) if directed else np.tri(n, dtype=bool))
    absent[graph.edges] = False
    a, b = np.nonzero(absent)
    return _rows(ADD_EDGE, a.repeat(len(kinds)), b.repeat(len(kinds)), np.tile(kinds, len(a)))


def spaces_of(
    graphs: Sequence[Graph],
    labels: Sequence[Labels | None],
    kinds: Sequence[str],
    new_edges: str,
    allow: Callable[[Graph, Edit], Any] | None,
) -> list[Space]:
    """Each graph's edits of these kinds, as far as `allow` lets them."""
    plain = not any(g.edge_features is not None or g.relation_names or g.weighted for g in graphs)
    spaces = []
    for index, (graph, own) in enumerate(zip(graphs, labels, strict=True)):
        name = graph.name or f"graph {index}"
        directed, nodes = graph.directed, np.arange(graph.n_nodes)
        models = _models(graph, name, new_edges) if "add-edge" in kinds else nodes[:0]
        parts = [np.zeros((0, 4), dtype=np.int64)]
        if "set-label" in kinds:
            if own is None:
                raise InputError(
                    f"set-label needs one-hot or integer node labels, and the features of {name} "
                    "are neither. Leave it out of the edits."
                )
            node, label = np.nonzero(own.of_node[:, None] != np.arange(len(own.names)))
            parts.append(_rows(SET_LABEL, node, node, label))
        if "add-edge" in kinds:
            parts.append(_additions(graph, directed, models, plain))
        if "drop-edge" in kinds:
            source, target = graph.edges
            parts.append(_rows(DROP_EDGE, source, target)[directed | (source <= target)])
        if "drop-node" in kinds and graph.n_nodes > 1:
            parts.append(_rows(DROP_NODE, nodes, nodes))
        space = Space(graph, f"g{index}", directed, np.vstack(parts), own, models, plain)
        if allow is not None:
            allowed = [bool(allow(graph, space.edit(k))) for k in range(len(space))]
            space = replace(space, table=space.table[np.array(allowed, dtype=bool)])
        spaces.append(space)
    return spaces
