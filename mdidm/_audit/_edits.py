"""The single edits that a graph offers, as one table, and what a set of them makes of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import in_order
from mdidm._errors import InputError
from mdidm._graphs import Graph, Names, are_codes, is_molecule
from mdidm._limits import require_memory
from mdidm._perturbations import Step, apply, label_columns, make_step
from mdidm._text import number
from mdidm._types import Floats, Ints, Sparse

#: In the order of a set's steps: an edge is copied before it goes, and nodes are renumbered last.
GRAPH_EDITS = ("flip-feature", "set-label", "add-edge", "drop-edge", "drop-node")
FLIP_FEATURE, SET_LABEL, ADD_EDGE, DROP_EDGE, DROP_NODE = range(5)
#: More kinds of edge than this in one graph are amounts, and not kinds.
_MOST_KINDS = 12
_NONE = np.zeros(0, dtype=np.int64)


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
class NodeTypes:
    """Type k of `attribute` is `names[k]`, is shown as `shown[k]` and is hot in `columns[k]`."""

    attribute: str
    names: tuple[str, ...]
    shown: tuple[str, ...]
    columns: Ints
    feature_names: Names  # the graph's, and then those of the types that only other graphs have
    of_node: Ints  # -1 for a node without a type


def type_words(name: str) -> str:
    """Return "C" as it is, and "0" as "type 0"."""
    return f"type {name}" if name.lstrip("-").isdecimal() else name


def node_types(graphs: Sequence[Graph], shown: Mapping[str, str]) -> list[NodeTypes | None]:
    """Return for each graph the types of the whole data set, or None if its features hold none."""
    found = [label_columns(graph, "") for graph in graphs]
    known: dict[str, dict[str, int]] = {}
    for attribute, own in found:
        known.setdefault(attribute, {}).update(own)
    if are_codes("x", graphs[0].feature_names):
        known = {attribute: dict.fromkeys(in_order(names), 0) for attribute, names in known.items()}

    def of_graph(graph: Graph, attribute: str, own: dict[str, int]) -> NodeTypes | None:
        if not own or attribute == "degree":
            return None
        feature_names = graph.feature_names
        names = tuple(own if feature_names is None else known[attribute])
        new = [name for name in names if name not in own]
        own = own | {name: graph.n_features + k for k, name in enumerate(new)}
        columns = np.array([own[name] for name in names])
        table = np.hstack([graph.features, np.zeros((graph.n_nodes, len(new)))])[:, columns]
        is_one_hot = ((table != 0).sum(axis=1) == 1) & (table.max(axis=1) == 1)
        return NodeTypes(
            attribute,
            names,
            tuple(shown.get(name, name) for name in names),
            columns,
            feature_names and (*feature_names, *(f"{attribute}={name}" for name in new)),
            np.where(is_one_hot, table.argmax(axis=1), -1),
        )

    return [of_graph(graph, *own) for graph, own in zip(graphs, found, strict=True)]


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
    def is_editable(self) -> bool:
        return True

    @cached_property
    def features(self) -> Floats:
        """The graph's features, with a column for each type that only other graphs have."""
        names = self.types and self.types.feature_names
        further = len(names) - self.graph.n_features if names else 0
        return np.pad(self.graph.features, ((0, 0), (0, further)))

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

    def edit_hops(self, nodes: Ints, cutoff: int) -> Ints:
        """Return `hops` for each edit. An edge lies one hop beyond the node that it sends to."""
        hops = self.hops(nodes, cutoff).astype(np.int8)
        kind, a, b, _ = self.table.T
        nearest = hops[b] if self.graph.directed else np.minimum(hops[a], hops[b])
        return np.asarray(nearest + ((kind == ADD_EDGE) | (kind == DROP_EDGE)))

    def type_of(self, node: int) -> str:
        """Return the node's type as it is shown, or "" if it has none."""
        if self.types is None or self.types.of_node[node] < 0:
            return ""
        return self.types.shown[int(self.types.of_node[node])]

    def _node_words(self, node: int) -> str:
        name = f"node {self.graph.node_names[node]}"
        return f"{name} ({type_words(kind)})" if (kind := self.type_of(node)) else name

    def template_words(self, template: int) -> str:
        """Return the weight, relation and features of a template edge, or "" for a plain one."""
        graph = self.graph
        entry = self.template_edges[template]
        parts = [f"weight {number(graph.weights[entry])}"] if graph.weighted else []
        if len(relations := np.flatnonzero(graph.relation_weights[entry])):
            parts += [f"type {graph.relation_names[k]}" for k in relations]
        elif graph.edge_features is not None:
            parts.append(f"features [{', '.join(map(number, graph.edge_features[entry]))}]")
        return ", ".join(parts)

    def _template_ends(self, template: int) -> tuple[int, int]:
        source, target = (int(ends[self.template_edges[template]]) for ends in self.graph.edges)
        return source, target

    def edit(self, index: int) -> Edit:
        """Return the edit at this position in `table`."""
        code, a, b, c = self.table[index].tolist()
        kind = GRAPH_EDITS[code]
        node = self._node_words(a)
        if code == FLIP_FEATURE:
            feature = self.graph.feature_names[c] if self.graph.feature_names else str(c)
            state = "off" if self.features[a, c] else "on"
            return Edit(kind, (a,), feature, None, f"switching feature {feature} {state} at {node}")
        if code == SET_LABEL and self.types:
            label = self.types.shown[c]
            return Edit(kind, (a,), label, None, f"changing {node} to {type_words(label)}")
        if code == DROP_NODE:
            return Edit(kind, (a,), None, None, f"removing {node}")
        other = self._node_words(b)
        ends = f"from {node} to {other}" if self.graph.directed else f"between {node} and {other}"
        if code == DROP_EDGE:
            return Edit(kind, (a, b), None, None, f"removing the edge {ends}")
        like = self._template_ends(c) if c >= 0 else None
        if like and self.template_words(c):
            ends = f"with {self.template_words(c)} {ends}"
        return Edit(kind, (a, b), None, like, f"adding an edge {ends}")

    def steps(self, chosen: Iterable[int]) -> tuple[Step, ...]:
        """Return a set as recipe steps. Later nodes are dropped first, to keep the numbers."""
        rows = self.table[list(chosen)].tolist()
        rows.sort(key=lambda row: (row[0], -row[1] if row[0] == DROP_NODE else 0))
        return tuple(self._step(*row) for row in rows)

    def _step(self, kind: int, a: int, b: int, c: int) -> Step:
        params: dict[str, Any] = {"node": a}
        if kind == FLIP_FEATURE:
            params |= {"column": c, "values": "0" if self.features[a, c] else "1"}
        elif kind == SET_LABEL and self.types:
            params |= {"label": self.types.names[c], "attribute": self.types.attribute}
        elif kind != DROP_NODE:
            params = {"source": a, "target": b} | ({"one_way": True} if self.graph.directed else {})
        if kind == ADD_EDGE and c >= 0:
            params["like_source"], params["like_target"] = self._template_ends(c)
            params["weight"] = float(self.graph.weights[self.template_edges[c]])
        if is_molecule(self.graph):  # whose chemistry is not known any more: edit the bare graph
            params["fixed_features"] = True
        return make_step("set-features" if kind == FLIP_FEATURE else GRAPH_EDITS[kind], **params)

    def edited(self, chosen: Iterable[int]) -> Graph:
        """Return the graph after a set."""
        return apply(self.graph, *self.steps(chosen)).graph

    def id_of(self, chosen: Iterable[int]) -> str:
        """Return a name for the edited graph that does for a file, such as g7_drop-edge-3-4."""
        parts = [self.id]
        for kind, a, b, c in self.table[list(chosen)].tolist():
            numbers = ((a, c), (a, c), (a, b, max(c, 0)), (a, b), (a,))[kind]
            parts.append("-".join([GRAPH_EDITS[kind], *map(str, numbers)]))
        return "_".join(parts)


def graph_edits(
    graphs: Sequence[Graph], types: Sequence[NodeTypes | None], kinds: Sequence[str], new_edges: str
) -> list[CandidateEdits]:
    """List each graph's edits of these kinds."""
    binary = _binary_columns(graphs, types) if "flip-feature" in kinds else []
    # If all edges of the data set are alike, a graph without edges can get one.
    alike = "add-edge" in kinds and not any(
        g.edge_features is not None or g.relation_names or g.weighted for g in graphs
    )
    found = []
    for k, (graph, own) in enumerate(zip(graphs, types, strict=True)):
        name = graph.name or f"graph {k}"
        nodes = np.arange(graph.n_nodes)
        templates = _NONE
        parts = [_rows(0, _NONE, _NONE)]
        if "flip-feature" in kinds:
            parts.append(_feature_flips(graph, name, binary[k]))
        if "set-label" in kinds:
            if own is None:
                raise InputError(
                    f"set-label needs one-hot or integer node labels, and the features of {name} "
                    "are neither. Leave it out of the edits."
                )
            node, label = np.nonzero(own.of_node[:, None] != np.arange(len(own.names)))
            parts.append(_rows(SET_LABEL, node, node, label))
        if "add-edge" in kinds:
            templates = _template_edges(graph, name, new_edges)
            choices = np.array([-1]) if alike and not len(templates) else np.arange(len(templates))
            parts.append(_additions(graph, choices))
        if "drop-edge" in kinds:
            source, target = graph.edges
            parts.append(_rows(DROP_EDGE, source, target)[graph.directed | (source <= target)])
        if "drop-node" in kinds and graph.n_nodes > 1:
            parts.append(_rows(DROP_NODE, nodes, nodes))
        found.append(CandidateEdits(graph, f"g{k}", np.concatenate(parts), own, templates))
    return found


def _rows(kind: int, a: Ints, b: Ints, c: Ints | int = -1) -> Ints:
    rows = np.empty((len(a), 4), dtype=np.int64)
    for column, values in enumerate((kind, a, b, c)):
        rows[:, column] = values
    return rows


def _template_edges(graph: Graph, name: str, new_edges: str) -> Ints:
    """Return a stored entry for each kind of edge that may be added, the commonest first."""
    source, target = graph.edges
    entries = np.flatnonzero((source != target) | (source == target).all())
    if not len(entries):
        return entries
    tables = [graph.weights[:, None], graph.relation_weights, graph.edge_features]
    values = np.hstack([table for table in tables if table is not None])[entries]
    _, first, counts = np.unique(values, axis=0, return_index=True, return_counts=True)
    if new_edges == "each" and len(first) > _MOST_KINDS:
        raise InputError(
            f"A new edge copies one of the graph's own, and {name} has {len(first):,} that differ "
            "in weight or features. To copy only the commonest, or the first, choose "
            'new_edges="commonest" (--new-edges commonest).'
        )
    templates: Ints = entries[first[np.lexsort((first, -counts))]]
    return templates if new_edges == "each" else templates[:1]


def _additions(graph: Graph, templates: Ints) -> Ints:
    """Return the rows for each absent edge, as a copy of each of `templates`."""
    n = graph.n_nodes
    advice = "Audit a part of the graph, or leave add-edge out."
    require_memory(n * n * (10 + 64 * len(templates)), "Listing the edges to add", advice)
    absent = ~(np.eye(n, dtype=bool) if graph.directed else np.tri(n, dtype=bool))
    absent[graph.edges] = False
    a, b = (ends.repeat(len(templates)) for ends in np.nonzero(absent))
    return _rows(ADD_EDGE, a, b, np.tile(templates, np.count_nonzero(absent)))


def _binary_columns(graphs: Sequence[Graph], types: Sequence[NodeTypes | None]) -> list[Ints]:
    """Return each graph's columns that hold only 0 and 1 in the data set, and are no category."""
    if all(each is not None and each.feature_names is None for each in types):  # one-hot rows
        return [_NONE] * len(graphs)
    keys = [graph.feature_names or range(graph.n_features) for graph in graphs]
    excluded: set[str | int] = {"degree", "constant"}
    for graph, names in zip(graphs, keys, strict=True):
        table = graph.features
        excluded.update(names[k] for k in np.flatnonzero(((table != 0) & (table != 1)).any(axis=0)))
        excluded.update(name for name in graph.feature_names or () if "=" in name)
    return [np.flatnonzero([name not in excluded for name in names]) for names in keys]


def _feature_flips(graph: Graph, name: str, columns: Ints) -> Ints:
    """Return the rows for each node with each of these columns."""
    if not len(columns):
        raise InputError(
            f"flip-feature needs features that are 0 or 1, and {name} has none. For one-hot "
            "types, choose set-label. If they were scaled, give the raw graph and transform=."
        )
    advice = "Audit a part of the graph, or leave flip-feature out."
    require_memory(graph.n_nodes * len(columns) * 96, "Listing the features to flip", advice)
    nodes = np.arange(graph.n_nodes).repeat(len(columns))
    return _rows(FLIP_FEATURE, nodes, nodes, np.tile(columns, graph.n_nodes))
