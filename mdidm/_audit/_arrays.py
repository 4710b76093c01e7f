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
from mdidm._audit._molecule_edits import MoleculeEdits
from mdidm._audit._refinement import refined_classes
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
        self.edits, self.tensors, self.n = edits, tensors, edits.graph.n_nodes
        self._model, self._degree_column = model, degree_column
        #: The edges' rows, by target.
        self._by_target = np.argsort(tensors.edge_index[1], kind="stable")
        self._source, target = tensors.edge_index[:, self._by_target]
        self._count = np.bincount(target, minlength=self.n)
        self._start = self._count.cumsum() - self._count
        if not edits.directed:
            low, high = np.minimum(self._source, target), np.maximum(self._source, target)
            self._pair = low * self.n + high
        else:
            self._pair = self._source * self.n + target
        self._edges = self._edge_tables()
        self._scratch: NDArray[Any] = np.zeros(0)
        #: Tensors can be joined only if they have the same tables.
        self.form = [
            sorted((name, table.dtype, table.shape[1:]) for name, table in tables.items())
            for tables in (tensors.nodes, tensors.edges)
        ] + [sorted((name, table.dtype.kind, table.shape) for name, table in tensors.whole.items())]
        widest = sum(table[:1].nbytes for table in tensors.nodes.values()) / 8192
        each_edge = max(1 / 8, sum(table[:1].nbytes for table in tensors.edges.values()) / 8192)
        #: Each node's share of a batch, with the edges into it.
        self.load = max(1, widest) + each_edge * self._count

    @classmethod
    def of(cls, edits: CandidateEdits, model: Model) -> "EditableTensors | None":
        """Return None where only a `Graph` can say what an edit does to the model's inputs."""
        graph = edits.graph
        if isinstance(edits, MoleculeEdits) or (tensors := model.tensors(graph)) is None:
            return None
        names, degree_column = graph.feature_names or (), None
        if "x" in tensors.nodes and (derived := derived_features(graph)):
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

    def _edge_tables(self) -> dict[str, NDArray[Any]]:
        """Return the edges' tables by target, and after them a row for each template edge."""
        graph, templates = self.edits.graph, self.edits.template_edges
        rows = np.r_[self._by_target, [copied_row(graph, entry) for entry in templates.tolist()]]
        tables = {name: table[rows.astype(np.int64)] for name, table in self.tensors.edges.items()}
        if (weights := tables.get(self.tensors.weight_name)) is not None and len(templates):
            weights.reshape(len(rows))[len(self._by_target) :] = graph.weights[templates]
        return tables

    def _without_dropped(self, sets: Ints, keys: Ints) -> Ints:
        rows = self.edits.table[sets]
        owner, at = np.nonzero(rows[..., 0] == DROP_NODE)
        gone = owner * self.n + rows[owner, at, 1]
        return keys[~np.isin(keys, gone)] if len(gone) else keys

    def copies(self, sets: Ints, nodes: Ints | None = None) -> Ints:
        """Return the keys of all that each set leaves of `nodes`, by default of the whole graph."""
        nodes = np.arange(self.n) if nodes is None else nodes
        return self._without_dropped(sets, (self.n * np.arange(len(sets))[:, None] + nodes).ravel())

    def reached(self, sets: Ints, reach: int, hops: Ints) -> Ints:
        """Return the keys of the nodes that each set changes on the way to the audited nodes.

        `reach` is the model's, and `hops` is each node's least distance to an audited node.
        """
        kind, a, b, _ = self.edits.table[sets].transpose(2, 0, 1)
        owner = np.broadcast_to(np.arange(len(sets))[:, None], sets.shape)

        def marks(chosen: NDArray[np.bool_], node: Ints) -> Any:
            where = owner[chosen], node[chosen]
            return sparse.csr_array((np.ones(len(where[0]), bool), where), (len(sets), self.n))

        at_edge, step = (kind == ADD_EDGE) | (kind == DROP_EDGE), self.edits.downstream
        found = marks(~at_edge, a) @ step + marks(at_edge, b)
        if not self.edits.directed:
            found += marks(at_edge, a)
        keys = []
        for steps_left in reversed(range(reach)):  # a change matters only if it arrives in time
            owners, nodes = found.nonzero()
            in_time = hops[nodes] <= steps_left
            owners, nodes = owners[in_time], nodes[in_time]
            keys.append(self.n * owners.astype(np.int64) + nodes)
            if steps_left:
                found = sparse.csr_array((np.ones(len(nodes), bool), (owners, nodes)), found.shape)
                found = found @ step
        changed = ~at_edge & (hops[a] <= reach)
        keys.append(self.n * owner[changed] + a[changed])
        return self._without_dropped(sets, np.unique(np.concatenate(keys)))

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
        place, graphs = np.arange(len(keys)), len(sets)
        node, changes, row, source, target = self._wiring(sets, keys, shared)
        if shared is not None:
            first, classes = refined_classes(
                self._own_colours(node, changes), source, target, self._edge_kinds[row], rounds
            )
            kept = np.flatnonzero((first[classes] == np.arange(len(node)))[target])
            row, source, target = row[kept], np.r_[classes, -1][source[kept]], classes[target[kept]]
            node, changes, place, graphs = node[first], changes[first], classes[place], 1

        nodes = {name: self._rows(name, node, shared is not None) for name in self.tensors.nodes}
        if "x" in nodes:
            self._update_features(nodes["x"], node, changes, target)
        order = np.flatnonzero(source >= 0) if (source < 0).any() else slice(None)
        if ordered:
            old = len(self._by_target)
            rank = np.r_[self._by_target, old][np.minimum(row[order], old)]
            order = np.arange(len(row))[order][np.lexsort((rank, keys[target[order]] // self.n))]
        edges = {name: table.take(row[order], axis=0) for name, table in self._edges.items()}
        whole = {name: np.concatenate([t] * graphs) for name, t in self.tensors.whole.items()}
        index = np.stack([source[order], target[order]]).astype(np.int64, copy=False)
        return Tensors(len(node), index, nodes, edges, whole, self.tensors.lost), place

    def _rows(self, name: str, node: Ints, reuse: bool) -> NDArray[Any]:
        table = self.tensors.nodes[name]
        if name != "x" or not reuse:
            return table.take(node, axis=0)
        # Fresh memory for each call would double the copy's time.
        if len(self._scratch) < len(node):
            self._scratch = np.empty((len(node) * 5 // 4, *table.shape[1:]), table.dtype)
        return table.take(node, axis=0, out=self._scratch[: len(node)], mode="clip")

    @cached_property
    def _features(self) -> Any:
        """The graph's features, with a column for each type that only other graphs have."""
        graph, types = self.edits.graph, self.edits.types
        width = len(types.feature_names) if types and types.feature_names else graph.n_features
        return np.pad(graph.features, ((0, 0), (0, width - graph.n_features)))

    def _update_features(self, x: NDArray[Any], node: Ints, changes: Ints, target: Ints) -> None:
        """Write the rows of `x` whose node has another type, feature or degree now."""
        changed = (changes >= 0).any(axis=1)
        if self._degree_column is not None:
            degrees = np.bincount(target, minlength=len(node))
            changed |= degrees != self._count[node]
        if not changed.any():
            return
        table, types = self._features[node[changed]], self.edits.types
        if self._degree_column is not None:
            table[:, self._degree_column] = degrees[changed]
        for edit in changes[changed].T:
            at = np.flatnonzero(edit >= 0)
            kind, _, _, c = self.edits.table[edit[at]].T
            flip, relabel = kind == FLIP_FEATURE, kind == SET_LABEL
            table[at[flip], c[flip]] = 1 - table[at[flip], c[flip]]
            if types is not None:
                table[at[relabel, None], types.columns] = 0
                table[at[relabel], types.columns[c[relabel]]] = 1
        names = types.feature_names if types else self.edits.graph.feature_names
        x[changed] = self._model.node_inputs(self.edits.graph, table, names)

    def _own_colours(self, node: Ints, changes: Ints) -> Ints:
        """Return a number for each copy, equal for copies of one node with the same features."""
        changed, colours = (changes >= 0).any(axis=1), node.copy()
        if changed.any():
            rows = np.sort(changes[changed], axis=1)  # an edit says which node it is at
            colours[changed] = self.n + np.unique(rows, axis=0, return_inverse=True)[1]
        return colours

    @cached_property
    def _edge_kinds(self) -> Ints:
        """A number for each row of the edges' tables, equal where a model sees no difference."""
        loops = np.zeros(len(self._source) + max(1, len(self.edits.template_edges)), dtype=bool)
        loops[: len(self._source)] = self._source == np.arange(self.n).repeat(self._count)
        numeric = [table for table in self._edges.values() if table.dtype.kind in "biuf"]
        tables = [table.reshape(len(table), -1) for table in numeric if table.size]
        padded = [np.pad(table, ((0, len(loops) - len(table)), (0, 0))) for table in tables]
        return np.unique(np.column_stack([loops, *padded]), axis=0, return_inverse=True)[1].ravel()

    def _wiring(self, sets: Ints, keys: Ints, shared: Ints | None) -> tuple[Ints, ...]:
        """Return each copy's node and its edits, or -1; and each edge's row, source and target.

        A source that has no copy is -1.
        """
        n = self.n
        position = np.full((len(sets) + 1, n), -1, dtype=np.int32)
        if shared is not None:
            position[:, shared] = len(keys) + np.arange(len(shared))
            keys = np.r_[keys, len(sets) * n + shared]
        position.ravel()[keys] = np.arange(len(keys))
        unedited = np.full((1, sets.shape[1], 4), -1)  # the set of the shared nodes
        kind, a, b, c = np.concatenate([self.edits.table[sets], unedited]).transpose(2, 1, 0)

        def copy_of(owners: Ints, nodes: Ints) -> Ints:
            at = position[owners, nodes]
            return np.where(keys[at] == owners * n + nodes, at, -1)

        owner, node = np.divmod(keys, n)
        count = self._count[node]
        row, target = ranges(self._start[node], count), np.arange(len(keys)).repeat(count)
        source, kept = self._source[row], np.ones(len(row), dtype=bool)
        for pair in np.where(kind == DROP_EDGE, a * n + b, -1):
            if pair.max() >= 0:
                kept &= self._pair[row] != pair[owner].repeat(count)
        for gone in np.where(kind == DROP_NODE, a, -1):
            if gone.max() >= 0:
                kept &= source != gone[owner].repeat(count)
        source = position.ravel()[(owner * n).repeat(count) + source]
        parts = [(row[kept], source[kept], target[kept])]
        for k in np.flatnonzero((kind == ADD_EDGE).any(axis=1)).tolist():
            owners = np.flatnonzero(kind[k] == ADD_EDGE)
            new_row = len(self._source) + c[k, owners].clip(0)
            ends = a[k, owners], b[k, owners]
            for tail, head in [ends] if self.edits.directed else [ends, ends[::-1]]:
                into = copy_of(owners, head)
                there = into >= 0
                parts.append((new_row[there], position[owners, tail][there], into[there]))

        changes = np.full((len(keys) + 1, sets.shape[1]), -1)
        slot, owners = np.nonzero((kind == SET_LABEL) | (kind == FLIP_FEATURE))
        # The last row takes the edits of nodes that have no copy.
        changes[copy_of(owners, a[slot, owners]), slot] = sets[owners, slot]
        return node, changes[:-1], *(np.concatenate(each) for each in zip(*parts, strict=True))
