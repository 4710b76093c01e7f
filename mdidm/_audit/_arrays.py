"""Many edited copies of a graph as one set of tensors, with no object for each copy."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._audit._edits import (
    ADD_EDGE,
    DROP_EDGE,
    DROP_NODE,
    FLIP_FEATURE,
    SET_LABEL,
    CandidateEdits,
)
from mdidm._audit._molecules import MoleculeEdits
from mdidm._graphs import Tensors, copied_row
from mdidm._models import Model
from mdidm._perturbations import derived_features
from mdidm._transport import ranges
from mdidm._types import Ints


class EditableTensors:
    """A graph's tensors, ready for editing. A copy of node v under set s has the key s × n + v.

    The results equal the tensors of the graphs that `perturb` makes.
    """

    def __init__(
        self, edits: CandidateEdits, model: Model, tensors: Tensors, degree_column: int | None
    ) -> None:
        self.edits = edits
        self.n = edits.graph.n_nodes
        self._tensors = tensors
        self._model = model
        self._degree_column = degree_column
        # The edges, by target.
        self._order = np.argsort(tensors.edge_index[1], kind="stable")
        self._source, self._target = ends = tensors.edge_index[:, self._order]
        self._degree = np.bincount(self._target, minlength=self.n)
        self._start = self._degree.cumsum() - self._degree
        low, high = ends if edits.graph.directed else np.sort(ends, axis=0)
        self._pair = low * self.n + high
        self._edge_tables = self._tables_with_templates()
        self._buffer: NDArray[Any] = np.zeros(0)
        #: Tensors can be joined only if they have the same schema.
        self.schema = (
            {name: (table.dtype, table.shape[1:]) for name, table in tensors.nodes.items()},
            {name: (table.dtype, table.shape[1:]) for name, table in tensors.edges.items()},
            {name: (table.dtype.kind, table.shape) for name, table in tensors.whole.items()},
        )
        node_bytes = sum(table[:1].nbytes for table in tensors.nodes.values())
        edge_bytes = sum(table[:1].nbytes for table in tensors.edges.values())
        #: Each node's share of a batch, with the edges into it: 1 for up to 8 kB.
        self.load = (max(8192, node_bytes) + max(1024, edge_bytes) * self._degree) / 8192

    @classmethod
    def of(cls, edits: CandidateEdits, model: Model) -> "EditableTensors | None":
        """Return None where only a `Graph` can say what an edit does to the model's inputs."""
        graph = edits.graph
        if isinstance(edits, MoleculeEdits) or (tensors := model.tensors(graph)) is None:
            return None
        degree_column = None
        if "x" in tensors.nodes and (derived := derived_features(graph)):
            names = graph.feature_names or ()
            if derived != ["degree"] or "degree" not in names:
                return None
            degree_column = names.index("degree")
            if (graph.features[:, degree_column] != graph.degrees).any():
                return None
        adds = (edits.table[:, 0] == ADD_EDGE).any()
        parallel = tensors.edge_index.shape[1] != len(graph.weights)  # or of weight 0
        if parallel and (adds or degree_column is not None):
            return None
        if adds and not len(edits.template_edges) and tensors.edges:
            return None
        return cls(edits, model, tensors, degree_column)

    def _tables_with_templates(self) -> dict[str, NDArray[Any]]:
        """Return the edges' tables by target, and after them a row for each template edge."""
        graph = self.edits.graph
        templates = self.edits.template_edges
        copied = np.array([copied_row(graph, entry) for entry in templates.tolist()], np.int64)
        rows = np.concatenate([self._order, copied])
        tables = {name: table[rows] for name, table in self._tensors.edges.items()}
        if (weights := tables.get(self._tensors.weight_name)) is not None and len(templates):
            weights.reshape(len(rows))[len(self._order) :] = graph.weights[templates]
        return tables

    def _without_dropped(self, sets: Ints, keys: Ints) -> Ints:
        rows = self.edits.table[sets]
        owner, at = np.nonzero(rows[..., 0] == DROP_NODE)
        return keys[~np.isin(keys, owner * self.n + rows[owner, at, 1])] if len(owner) else keys

    def copies(self, sets: Ints, nodes: Ints | None = None) -> Ints:
        """Return the keys of all that each set leaves of `nodes`, by default of the whole graph."""
        nodes = np.arange(self.n) if nodes is None else nodes
        return self._without_dropped(sets, (self.n * np.arange(len(sets))[:, None] + nodes).ravel())

    def affected(self, sets: Ints, receptive_field: int, hops: Ints) -> Ints:
        """Return the keys of the nodes that each set changes on the way to the audited nodes.

        `hops` is each node's least distance to an audited node.
        """
        kind, a, b, _ = self.edits.table[sets].transpose(2, 0, 1)
        owner = np.broadcast_to(np.arange(len(sets))[:, None], sets.shape)
        at_edge = (kind == ADD_EDGE) | (kind == DROP_EDGE)

        def marks(owners: Ints, nodes: Ints) -> Any:
            ones = np.ones(len(nodes), bool)
            return sparse.csr_array((ones, (owners, nodes)), (len(sets), self.n))

        found = marks(owner[~at_edge], a[~at_edge]) @ self.edits.downstream
        for end in [b] if self.edits.graph.directed else [a, b]:
            found += marks(owner[at_edge], end[at_edge])
        changed = ~at_edge & (hops[a] <= receptive_field)
        keys = [self.n * owner[changed] + a[changed]]
        for steps_left in reversed(range(receptive_field)):
            owners, nodes = found.nonzero()
            in_time = hops[nodes] <= steps_left
            keys.append(self.n * owners[in_time].astype(np.int64) + nodes[in_time])
            if steps_left:
                found = marks(owners[in_time], nodes[in_time]) @ self.edits.downstream
        ordered = np.sort(np.concatenate(keys))  # np.unique hashes, which is far slower here
        return self._without_dropped(sets, ordered[np.diff(ordered, prepend=-1) > 0])

    def build(
        self,
        sets: Ints,
        keys: Ints,
        shared: Ints | None = None,
        rounds: int = 0,
        *,
        ordered: bool = False,
    ) -> tuple[Tensors, Ints]:
        """Return the copies `keys` and the unedited nodes `shared`; and each key's node in them.

        A copy receives from the copies under its own set, and from a shared node where there is
        none. Shared nodes receive from no copy, so every set can lean on them at once. With them,
        copies that `rounds` of message passing cannot tell apart are one node, and the next build
        overwrites `x`. With `ordered`, each set's edges keep their order, with new ones last.
        """
        place = np.arange(len(keys))
        node, changes, row, source, target = self._edited_structure(sets, keys, shared)
        if shared is not None:
            colours = self._initial_colours(node, changes)
            first, classes = refine_colours(colours, source, target, self._edge_kinds[row], rounds)
            kept = np.flatnonzero((first[classes] == np.arange(len(node)))[target])
            row = row[kept]
            source = np.append(classes, -1)[source[kept]]
            target = classes[target[kept]]
            node = node[first]
            changes = changes[first]
            place = classes[place]

        nodes = {name: self._rows(name, node, shared is not None) for name in self._tensors.nodes}
        if "x" in nodes:
            self._update_features(nodes["x"], node, changes, target)
        used = np.flatnonzero(source >= 0) if (source < 0).any() else slice(None)
        if ordered:
            n_old = len(self._order)
            rank = np.append(self._order, n_old)[np.minimum(row[used], n_old)]
            used = np.arange(len(row))[used][np.lexsort((rank, keys[target[used]] // self.n))]
        edge_index = np.array([source[used], target[used]], dtype=np.int64)
        edges = {name: table.take(row[used], axis=0) for name, table in self._edge_tables.items()}
        n_graphs = len(sets) if shared is None else 1
        whole = {name: np.concatenate([t] * n_graphs) for name, t in self._tensors.whole.items()}
        return Tensors(len(node), edge_index, nodes, edges, whole, self._tensors.lost), place

    def _edited_structure(self, sets: Ints, keys: Ints, shared: Ints | None) -> tuple[Ints, ...]:
        """Return each copy's node and its edits, or -1; and each edge's row, source and target.

        A source that has no copy is -1.
        """
        n = self.n
        position = np.full((len(sets) + 1, n), -1, dtype=np.int32)
        if shared is not None:
            position[:, shared] = len(keys) + np.arange(len(shared))
            keys = np.concatenate([keys, len(sets) * n + shared])
        position.ravel()[keys] = np.arange(len(keys))
        unedited = np.full((1, sets.shape[1], 4), -1)  # the set of the shared nodes
        kind, a, b, c = np.concatenate([self.edits.table[sets], unedited]).transpose(2, 1, 0)

        def copy_of(owners: Ints, nodes: Ints) -> Ints:
            at = position[owners, nodes]
            return np.where(keys[at] == owners * n + nodes, at, -1)

        owner, node = np.divmod(keys, n)
        degree = self._degree[node]
        row = ranges(self._start[node], degree)
        target = np.arange(len(keys)).repeat(degree)
        source = self._source[row]
        kept = np.ones(len(row), dtype=bool)
        for pair in np.where(kind == DROP_EDGE, a * n + b, -1):
            if pair.max() >= 0:
                kept &= self._pair[row] != pair[owner].repeat(degree)
        for gone in np.where(kind == DROP_NODE, a, -1):
            if gone.max() >= 0:
                kept &= source != gone[owner].repeat(degree)
        source = position.ravel()[(owner * n).repeat(degree) + source]
        parts = [(row[kept], source[kept], target[kept])]
        for k in np.flatnonzero((kind == ADD_EDGE).any(axis=1)).tolist():
            owners = np.flatnonzero(kind[k] == ADD_EDGE)
            new_row = len(self._source) + c[k, owners].clip(0)
            ends = a[k, owners], b[k, owners]
            for tail, head in [ends] if self.edits.graph.directed else [ends, ends[::-1]]:
                into = copy_of(owners, head)
                there = into >= 0
                parts.append((new_row[there], position[owners, tail][there], into[there]))

        changes = np.full((len(keys) + 1, sets.shape[1]), -1)
        slot, owners = np.nonzero((kind == SET_LABEL) | (kind == FLIP_FEATURE))
        # The last row takes the edits of nodes that have no copy.
        changes[copy_of(owners, a[slot, owners]), slot] = sets[owners, slot]
        return node, changes[:-1], *(np.concatenate(each) for each in zip(*parts, strict=True))

    def _rows(self, name: str, node: Ints, reuse: bool) -> NDArray[Any]:
        """Return these rows of one of the nodes' tables; with `reuse`, `x` in the same memory."""
        table = self._tensors.nodes[name]
        if name != "x" or not reuse:
            return table.take(node, axis=0)
        if len(self._buffer) < len(node):  # fresh memory for each call would double the time
            self._buffer = np.empty((len(node) * 5 // 4, *table.shape[1:]), table.dtype)
        return table.take(node, axis=0, out=self._buffer[: len(node)], mode="clip")

    def _update_features(self, x: NDArray[Any], node: Ints, changes: Ints, target: Ints) -> None:
        """Write the rows of `x` whose node has another type, feature or degree now."""
        changed = (changes >= 0).any(axis=1)
        if self._degree_column is not None:
            degrees = np.bincount(target, minlength=len(node))
            changed |= degrees != self._degree[node]
        if not changed.any():
            return
        table = self.edits.features[node[changed]]
        types = self.edits.types
        if self._degree_column is not None:
            table[:, self._degree_column] = degrees[changed]
        for edit in changes[changed].T:
            at = np.flatnonzero(edit >= 0)
            kind, _, _, c = self.edits.table[edit[at]].T
            flip = kind == FLIP_FEATURE
            table[at[flip], c[flip]] = 1 - table[at[flip], c[flip]]
            if types is not None:
                table[at[~flip, None], types.columns] = 0
                table[at[~flip], types.columns[c[~flip]]] = 1
        names = types.feature_names if types else self.edits.graph.feature_names
        x[changed] = self._model.node_inputs(self.edits.graph, table, names)

    def _initial_colours(self, node: Ints, changes: Ints) -> Ints:
        """Return a number for each copy, equal for copies of one node with the same features."""
        colours = node.copy()
        if (changed := (changes >= 0).any(axis=1)).any():
            rows = np.sort(changes[changed], axis=1)  # an edit says which node it is at
            colours[changed] = self.n + np.unique(rows, axis=0, return_inverse=True)[1]
        return colours

    @cached_property
    def _edge_kinds(self) -> Ints:
        """A number for each row of the edges' tables, equal where a model sees no difference."""
        is_loop = np.pad(self._source == self._target, (0, max(1, len(self.edits.template_edges))))
        numeric = [t for t in self._edge_tables.values() if t.dtype.kind in "biuf" and t.size]
        tables = [table.reshape(len(table), -1) for table in numeric]
        padded = [np.pad(table, ((0, len(is_loop) - len(table)), (0, 0))) for table in tables]
        values = np.column_stack([is_loop, *padded])
        return np.unique(values, axis=0, return_inverse=True)[1].ravel()


def _hashes(messages: Ints) -> Any:
    x = (messages.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return (x ^ (x >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)


def refine_colours(
    colours: Ints, source: Ints, target: Ints, kind: Ints, rounds: int
) -> tuple[Ints, Ints]:
    """Return one node of each class of colour refinement, and each node's class.

    Nodes of a class agree after `rounds` of messages, in a model that starts from `colours` and the
    `kind`s of the edges into a node. A `source` of -1 sends nothing. A hash only proposes which
    nodes are alike: each is compared in full with the first of its kind.
    """
    import pandas as pd

    nodes = np.arange(len(colours))
    n_kinds = int(kind.max(initial=0)) + 1
    n_messages = (len(nodes) + 1) * n_kinds
    degree = np.bincount(target, minlength=len(nodes))
    end = degree.cumsum()
    start = end - degree
    receiver = nodes.repeat(degree)
    messages = kind
    for _ in range(rounds + 1):
        # Each node's messages, sorted, one node after another.
        received = np.sort(target * n_messages + messages) - receiver * n_messages
        sums = np.concatenate([np.zeros(1, np.uint64), _hashes(received).cumsum()])
        proposed, distinct = pd.factorize(_hashes(~colours) + sums[end] - sums[start])
        first = np.empty(len(distinct), dtype=np.int64)
        first[proposed[::-1]] = nodes[::-1]
        leader = first[proposed]
        alike = (colours[leader] == colours) & (degree[leader] == degree)
        shift = np.where(alike, start[leader] - start, 0).repeat(degree)
        alike[receiver[received != received[np.arange(len(received)) + shift]]] = False
        colours = np.where(alike, leader, nodes)
        messages = (np.append(colours, -1)[source] + 1) * n_kinds + kind
    leads = colours == nodes
    return np.flatnonzero(leads), (leads.cumsum() - 1)[colours]
