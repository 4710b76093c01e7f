"""The single edits that a graph offers, as one table, and what a set of them makes of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._audit._node_types import NodeTypes
from mdidm._errors import InputError
from mdidm._graphs import Graph, is_molecule
from mdidm._limits import require_memory
from mdidm._perturbations import Step, apply
from mdidm._text import number
from mdidm._types import Ints, Sparse

#: In the order of a set's steps: an edge is copied before it goes, and nodes are renumbered last.
GRAPH_EDITS = ("flip-feature", "set-label", "add-edge", "drop-edge", "drop-node")
FLIP_FEATURE, SET_LABEL, ADD_EDGE, DROP_EDGE, DROP_NODE = range(5)
#: More kinds of edge than this in one graph are amounts, and not kinds.
_MOST_KINDS = 12


@dataclass(frozen=True)
class Edit:
    """One change to a graph or a molecule.

    Attributes
    ----------
    kind : its name, as in the `edits` of `audit`.
    nodes : the node, or the edge's source and target, numbered as in the unedited graph.
    label : the node's new type or element, or the feature that is flipped; else None.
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
class CandidateEdits:
    """A graph and its single edits. A set of edits is an ascending row of positions in `table`.

    A row of `table` is (kind, a, b, c). The edit is at the edge a → b, or at the node a = b.
    c is a type, a feature's column, the position in `template_edges` of the stored entry that a new
    edge copies, or -1.
    """

    graph: Graph
    id: str
    table: Ints
    types: NodeTypes | None
    template_edges: Ints

    def __len__(self) -> int:
        return len(self.table)

    @property
    def directed(self) -> bool:
        return self.graph.directed

    @cached_property
    def downstream(self) -> Sparse:
        """Row u marks u and the nodes that it sends to."""
        loops = sparse.eye_array(self.graph.n_nodes, dtype=bool)
        return sparse.csr_array(self.graph.adjacency.astype(bool) + loops)

    def hops(self, nodes: Ints, cutoff: int) -> Ints:
        """Return each node's distance in hops to the nearest of `nodes`, at most `cutoff + 1`."""
        reached = np.zeros(self.graph.n_nodes, dtype=bool)
        reached[nodes] = True
        hops = (~reached).astype(np.int64)
        for _ in range(cutoff):
            reached = self.downstream @ reached
            hops += ~reached
        return hops

    @cached_property
    def _places(self) -> tuple[Ints, Ints, Any]:
        kind, a, b, _ = self.table.T
        return a.copy(), b.copy(), (kind == ADD_EDGE) | (kind == DROP_EDGE)

    def edit_hops(self, nodes: Ints, cutoff: int) -> Ints:
        """Return `hops` for each edit. An edge lies one hop beyond the node that it sends to."""
        hops = self.hops(nodes, cutoff).astype(np.int8)
        a, b, at_edge = self._places
        nearest = hops[b] if self.directed else np.minimum(hops[a], hops[b])
        return np.asarray(nearest + at_edge)

    def type_of(self, node: int) -> str:
        """Return the node's type as it is shown, or "" if it has none."""
        position = -1 if self.types is None else self.types.of_node[node]
        return self.types.shown[position] if self.types and position >= 0 else ""

    def _node(self, node: int) -> str:
        name = f"node {self.graph.node_names[node]}"
        return f"{name} ({type_words(kind)})" if (kind := self.type_of(node)) else name

    def _between(self, a: int, b: int) -> str:
        if self.directed:
            return f"from {self._node(a)} to {self._node(b)}"
        return f"between {self._node(a)} and {self._node(b)}"

    def template_words(self, template: int) -> str:
        """Return the weight, relation and features of a template edge, or "" for a plain one."""
        graph, entry = self.graph, self.template_edges[template]
        parts = [f"weight {number(graph.weights[entry])}"] if graph.weighted else []
        relations = np.flatnonzero(graph.relation_weights[entry])
        if len(relations):
            parts += [f"type {graph.relation_names[k]}" for k in relations]
        elif graph.edge_features is not None:
            parts.append(f"features [{', '.join(map(number, graph.edge_features[entry]))}]")
        return ", ".join(parts)

    def _template_ends(self, template: int) -> tuple[int, int]:
        source, target = self.graph.edges
        return int(source[self.template_edges[template]]), int(
            target[self.template_edges[template]]
        )

    def edit(self, index: int) -> Edit:
        """Return the edit at this position in `table`."""
        code, a, b, c = self.table[index].tolist()
        kind = GRAPH_EDITS[code]
        if code == FLIP_FEATURE:
            names = self.graph.feature_names
            feature = names[c] if names else str(c)
            state = "off" if self._features[a, c] else "on"
            text = f"switching feature {feature} {state} at {self._node(a)}"
            return Edit(kind, (a,), feature, None, text)
        if code == SET_LABEL and self.types:
            label = self.types.shown[c]
            return Edit(kind, (a,), label, None, f"changing {self._node(a)} to {type_words(label)}")
        if code == DROP_NODE:
            return Edit(kind, (a,), None, None, f"removing {self._node(a)}")
        if code == DROP_EDGE:
            return Edit(kind, (a, b), None, None, f"removing the edge {self._between(a, b)}")
        like = self._template_ends(c) if c >= 0 else None
        words = f"with {self.template_words(c)} " if like and self.template_words(c) else ""
        return Edit(kind, (a, b), None, like, f"adding an edge {words}{self._between(a, b)}")

    @cached_property
    def _features(self) -> Any:
        return self.graph.features

    def steps(self, chosen: Iterable[int]) -> tuple[Step, ...]:
        """Return a set as recipe steps. Later nodes are dropped first, to keep the numbers."""
        rows = self.table[list(chosen)].tolist()
        rows.sort(key=lambda row: (row[0], -row[1] if row[0] == DROP_NODE else 0))
        calls = [self._step(*row) for row in rows]
        # A molecule whose chemistry is not known any more is edited as a bare graph.
        more = {"fixed_features": True} if is_molecule(self.graph) else {}
        return tuple({"perturbation": k, "params": params | more, "seed": 0} for k, params in calls)

    def _step(self, kind: int, a: int, b: int, c: int) -> tuple[str, dict[str, Any]]:
        if kind == FLIP_FEATURE:
            value = "0" if self._features[a, c] else "1"
            return "set-features", {"node": a, "column": c, "values": value}
        if kind == SET_LABEL and self.types:
            label = {"label": self.types.names[c], "attribute": self.types.attribute}
            return "set-label", {"node": a, **label}
        if kind == DROP_NODE:
            return "drop-node", {"node": a}
        params: dict[str, Any] = {"source": a, "target": b}
        if self.directed:
            params["one_way"] = True
        if kind == ADD_EDGE and c >= 0:
            params["like_source"], params["like_target"] = self._template_ends(c)
            params["weight"] = float(self.graph.weights[self.template_edges[c]])
        return GRAPH_EDITS[kind], params

    def edited(self, chosen: Iterable[int]) -> tuple[Graph, Ints]:
        """Return the graph after a set, and where each of its nodes was before, or -1."""
        done = apply(self.graph, *self.steps(chosen))
        return done.graph, done.origin

    def id_of(self, chosen: Iterable[int]) -> str:
        """Return a name for the edited graph that does for a file, such as g7_drop-edge-3-4."""
        parts = [self.id]
        for kind, a, b, c in self.table[list(chosen)].tolist():
            numbers = ((a, c), (a, c), (a, b, max(c, 0)), (a, b), (a,))[kind]
            parts.append("-".join([GRAPH_EDITS[kind], *map(str, numbers)]))
        return "_".join(parts)


def type_words(name: str) -> str:
    """Return "C" as it is, and "0" as "type 0"."""
    return f"type {name}" if name.lstrip("-").isdecimal() else name


def _template_edges(graph: Graph, name: str, new_edges: str) -> Ints:
    """Return a stored entry for each kind of edge that may be added, the commonest first."""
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
    templates: Ints = entries[first[np.lexsort((first, -counts))]]
    return templates if new_edges == "each" else templates[:1]


def _rows(kind: int, a: Ints, b: Ints, c: Ints | int = -1) -> Ints:
    rows = np.empty((len(a), 4), dtype=np.int64)
    for column, values in enumerate((kind, a, b, c)):
        rows[:, column] = values
    return rows


def _additions(graph: Graph, templates: Ints) -> Ints:
    n = graph.n_nodes
    advice = "Audit a part of the graph, or leave add-edge out."
    require_memory(
        n * n * (10 + 64 * len(templates)), "Listing the edges that can be added", advice
    )
    absent = ~(np.eye(n, dtype=bool) if graph.directed else np.tri(n, dtype=bool))
    absent[graph.edges] = False
    a, b = (ends.repeat(len(templates)) for ends in np.nonzero(absent))
    return _rows(ADD_EDGE, a, b, np.tile(templates, np.count_nonzero(absent)))


def _flips(graph: Graph, name: str, binary: Ints) -> Ints:
    if not len(binary):
        raise InputError(
            f"flip-feature needs features that are 0 or 1, and {name} has none. For one-hot "
            "types, choose set-label. If they were scaled, give the raw graph and transform=."
        )
    advice = "Audit a part of the graph, or leave flip-feature out."
    require_memory(graph.n_nodes * len(binary) * 96, "Listing the features to flip", advice)
    nodes = np.arange(graph.n_nodes).repeat(len(binary))
    return _rows(FLIP_FEATURE, nodes, nodes, np.tile(binary, graph.n_nodes))


def graph_edits(
    graph: Graph,
    index: int,
    kinds: Sequence[str],
    types: NodeTypes | None,
    binary: Ints,
    new_edges: str,
    plain_edges: bool,
) -> CandidateEdits:
    """List a graph's edits of these kinds.

    `binary` are the columns that may be flipped. `plain_edges` says that all edges of the data set
    are alike, so that a graph without edges can get one.
    """
    name, nodes = graph.name or f"graph {index}", np.arange(graph.n_nodes)
    templates = nodes[:0]
    parts = [np.zeros((0, 4), dtype=np.int64)]
    if "flip-feature" in kinds:
        parts.append(_flips(graph, name, binary))
    if "set-label" in kinds:
        if types is None:
            raise InputError(
                f"set-label needs one-hot or integer node labels, and the features of {name} are "
                "neither. Leave it out of the edits."
            )
        node, label = np.nonzero(types.of_node[:, None] != np.arange(len(types.names)))
        parts.append(_rows(SET_LABEL, node, node, label))
    if "add-edge" in kinds:
        templates = _template_edges(graph, name, new_edges)
        bare = not len(templates) and plain_edges
        parts.append(_additions(graph, np.array([-1]) if bare else np.arange(len(templates))))
    if "drop-edge" in kinds:
        source, target = graph.edges
        parts.append(_rows(DROP_EDGE, source, target)[graph.directed | (source <= target)])
    if "drop-node" in kinds and graph.n_nodes > 1:
        parts.append(_rows(DROP_NODE, nodes, nodes))
    return CandidateEdits(graph, f"g{index}", np.vstack(parts), types, templates)
