"""Many edited copies of a graph as one set of tensors, with no object for each copy."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._graphs import Tensors
from mdidm._models import TorchModel
from mdidm._transport import ranges
from mdidm._types import Ints
from mdidm.analysis._audit._edits import ADD_EDGE, DROP_EDGE, DROP_NODE, SET_LABEL, Space
from mdidm.analysis._audit._twins import twins


class Irregular(Exception):
    """An edit does something to these tensors that `Arrays` cannot repeat."""


class Arrays:
    """A graph's tensors, ready for editing.

    A copy of node v under set s has the key s × n + v. What an edit does to the model's tensors
    is read from the model's own `tensors` of an edited graph, and never assumed.
    """

    def __init__(self, space: Space, model: TorchModel) -> None:
        self.space, self.n = space, space.graph.n_nodes
        self.tensors = tensors = model.tensors(space.graph)
        self._table = np.vstack([space.table, [-1] * 4])  # the last edit does nothing
        order = np.argsort(tensors.edge_index[1], kind="stable")
        self._source, target = tensors.edge_index[:, order]
        self._edges = {name: table[order] for name, table in tensors.edges.items()}
        self._count = np.bincount(target, minlength=self.n)
        self._start = self._count.cumsum() - self._count
        self._dropped_by = self._droppers(self._source, target)
        kinds = set(space.table[:, 0].tolist())
        self._counted = np.ones(len(target), dtype=bool)
        if ADD_EDGE in kinds or space.degree_column is not None:
            # Graph.degrees counts parallel edges once, and those of weight 0 not at all.
            pairs, first = np.unique(self._source * self.n + target, return_index=True)
            if len(pairs) != len(space.graph.weights):
                raise Irregular
            self._counted = np.isin(np.arange(len(target)), first)
        if ADD_EDGE in kinds:
            self._learn_additions(model)
        self._scratch: NDArray[Any] = np.zeros(0)
        self._feature = np.zeros(0, dtype=np.int64)
        if "x" in tensors.nodes and (SET_LABEL in kinds or space.degree_column is not None):
            self._learn_columns(model)
        #: Tensors can be joined only if they have the same tables.
        self.form = [
            sorted((name, table.dtype, table.shape[1:]) for name, table in tables.items())
            for tables in (tensors.nodes, tensors.edges, tensors.whole)
        ]
        widest = sum(table[:1].nbytes for table in tensors.nodes.values()) / 8192
        each_edge = max(1 / 8, sum(table[:1].nbytes for table in tensors.edges.values()) / 8192)
        #: Each node's share of a batch, with the edges into it.
        self.load = max(1, widest) + each_edge * self._count

    def _droppers(self, source: Ints, target: Ints) -> Ints:
        """The edit that drops each edge, or -1."""
        if not self.space.directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        edits = np.r_[np.flatnonzero(self.space.table[:, 0] == DROP_EDGE), -1]
        keys = self._table[edits, 1] * self.n + self._table[edits, 2]
        at = np.searchsorted(keys[:-1], source * self.n + target)
        return np.where(keys[at] == source * self.n + target, edits[at], -1)

    def _learn_additions(self, model: TorchModel) -> None:
        """For each kind of new edge, the rows that it brings, and which of them run from a to b."""
        space, old = self.space, self.tensors
        additions = np.flatnonzero(space.table[:, 0] == ADD_EDGE)
        kinds, first = np.unique(space.table[additions, 3], return_index=True)
        self._new = {}
        for kind, edit in zip(kinds.tolist(), additions[first], strict=True):
            new, (_, a, b, _) = model.tensors(space.edited([edit])), space.table[edit]
            source, target = new.edge_index
            forward, backward = (source == a) & (target == b), (source == b) & (target == a)
            added = forward | (backward & (not space.directed))
            if new.edges.keys() != old.edges.keys() or not all(
                np.array_equal(after[~added], before)
                for before, after in [(old.edge_index.T, new.edge_index.T)]
                + [(old.edges[name], new.edges[name]) for name in old.edges]
            ):
                raise Irregular
            rows = len(self._counted) + np.arange(added.sum())
            self._new[kind] = rows, forward[added]
            first_each_way = np.unique(forward[added], return_index=True)[1]
            self._counted = np.r_[self._counted, np.isin(np.arange(len(rows)), first_each_way)]
            for name, table in new.edges.items():
                self._edges[name] = np.concatenate([self._edges[name], table[added]])

    def _learn_columns(self, model: TorchModel) -> None:
        """The feature behind each column of `x`, or -1, from features that are their own number."""
        graph, labels = self.space.graph, self.space.labels
        names = labels.feature_names if labels else graph.feature_names
        width = len(names) if names else graph.n_features
        numbers = np.tile(np.arange(1, width + 1), (self.n, 1))
        probe = model.tensors(graph.replace(features=numbers, feature_names=names))
        self._feature = probe.nodes["x"][0].ravel().astype(np.int64) - 1
        x = self.tensors.nodes["x"].reshape(self.n, -1)
        padded = np.pad(graph.features, ((0, 0), (0, width + 1 - graph.n_features)))
        used = self._feature[self._feature >= 0]
        if len(set(used.tolist())) < len(used) or not np.array_equal(
            x, padded[:, self._feature.clip(-1, width)].astype(x.dtype)
        ):
            raise Irregular

    def _without_dropped(self, sets: Ints, keys: Ints) -> Ints:
        owner, at = np.nonzero(self._table[sets, 0] == DROP_NODE)
        gone = owner * self.n + self._table[sets[owner, at], 1]
        return keys[~np.isin(keys, gone)] if len(gone) else keys

    def copies(self, sets: Ints, nodes: Ints | None = None) -> Ints:
        """The keys of all that each set leaves of `nodes`, by default of the whole graph."""
        nodes = np.arange(self.n) if nodes is None else nodes
        return self._without_dropped(sets, (self.n * np.arange(len(sets))[:, None] + nodes).ravel())

    def reached(self, sets: Ints, reach: int) -> Ints:
        """The keys of the nodes whose output each set can change, in a model of this reach."""
        kind, a, b, _ = self._table[sets].transpose(2, 0, 1)
        owner = np.broadcast_to(np.arange(len(sets))[:, None], sets.shape)

        def marks(chosen: NDArray[np.bool_], node: Ints) -> Any:
            where = owner[chosen], node[chosen]
            return sparse.csr_array((np.ones(len(where[0]), bool), where), (len(sets), self.n))

        at_edge, step = (kind == ADD_EDGE) | (kind == DROP_EDGE), self.space.downstream
        found = marks(~at_edge, a) @ step + marks(at_edge, b)
        if not self.space.directed:
            found += marks(at_edge, a)
        for _ in range(reach - 1):
            found = found @ step
        found.sort_indices()
        keys = self.n * np.arange(len(sets)).repeat(np.diff(found.indptr)) + found.indices
        return self._without_dropped(sets, keys)

    def build(
        self, sets: Ints, keys: Ints, shared: Ints | None = None, rounds: int = 0
    ) -> tuple[Tensors, Ints]:
        """The copies `keys` and the unedited nodes `shared`; and each key's node in them.

        A copy receives from the copies under its own set, and from a shared node where there is
        none. Shared nodes receive from no copy, so every set can lean on them at once. With them,
        copies that `rounds` of message passing cannot tell apart are one node, and the next build
        overwrites `x`.
        """
        space, place, graphs = self.space, np.arange(len(keys)), len(sets)
        node, label, row, source, target = self._wiring(sets, keys, shared)
        if shared is not None:
            own = node + self.n * (label + 1)
            first, classes = twins(own, source, target, self._edge_kinds[row], rounds)
            kept = np.flatnonzero((first[classes] == np.arange(len(node)))[target])
            row, source, target = row[kept], np.r_[classes, -1][source[kept]], classes[target[kept]]
            node, label, place, graphs = node[first], label[first], classes[place], 1

        nodes = {name: self._rows(name, node, shared is not None) for name in self.tensors.nodes}
        if len(self._feature):
            x = nodes["x"].reshape(len(node), -1)
            if space.degree_column is not None:
                degrees = np.bincount(target[self._counted[row]], minlength=len(node))
                x[:, self._feature == space.degree_column] = degrees[:, None]
            if space.labels is not None:
                at = np.flatnonzero(label >= 0)
                column, part = np.nonzero(self._feature[:, None] == space.labels.columns)
                x[at[:, None], column] = space.labels.values[label[at]][:, part]
        inside = source >= 0
        if not inside.all():
            row, source, target = row[inside], source[inside], target[inside]
        edges = {name: table.take(row, axis=0) for name, table in self._edges.items()}
        whole = {
            name: np.concatenate([np.atleast_1d(table)] * graphs)
            for name, table in self.tensors.whole.items()
        }
        index = np.stack([source, target]).astype(np.int64, copy=False)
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
    def _edge_kinds(self) -> Ints:
        """A number for each row of the edges' tables, equal where a model sees no difference."""
        loops = np.zeros(len(self._counted), dtype=bool)
        loops[: len(self._source)] = self._source == np.arange(self.n).repeat(self._count)
        numeric = [table for table in self._edges.values() if table.dtype.kind in "biuf"]
        tables = [table.reshape(len(loops), -1) for table in numeric if table.size]
        looks = np.column_stack([loops, self._counted, *tables])
        return np.unique(looks, axis=0, return_inverse=True)[1].ravel()

    def _wiring(self, sets: Ints, keys: Ints, shared: Ints | None) -> tuple[Ints, ...]:
        """Each copy's node and new label or -1; each edge's row, source copy or -1, and target."""
        n = self.n
        position = np.full((len(sets) + 1, n), -1, dtype=np.int32)
        if shared is not None:
            position[:, shared] = len(keys) + np.arange(len(shared))
            keys = np.r_[keys, len(sets) * n + shared]
        position.ravel()[keys] = np.arange(len(keys))
        sets = np.vstack([sets, np.full(sets.shape[1], len(self.space))])
        kind, a, b, c = self._table[sets].transpose(2, 1, 0)

        def copy_of(owners: Ints, nodes: Ints) -> Ints:
            at = position[owners, nodes]
            return np.where(keys[at] == owners * n + nodes, at, -1)

        owner, node = np.divmod(keys, n)
        count = self._count[node]
        row, target = ranges(self._start[node], count), np.arange(len(keys)).repeat(count)
        source, dropper = self._source[row], self._dropped_by[row]
        kept = np.ones(len(row), dtype=bool)
        for edit, gone in zip(sets.T, np.where(kind == DROP_NODE, a, -1), strict=True):
            kept &= dropper != edit[owner].repeat(count)
            if gone.max() >= 0:
                kept &= source != gone[owner].repeat(count)
        source = position.ravel()[(owner * n).repeat(count) + source]
        parts = [(row[kept], source[kept], target[kept])]
        for model in set(c[kind == ADD_EDGE].tolist()):
            edits = np.nonzero((kind == ADD_EDGE) & (c == model))
            for new, forward in zip(*self._new[model], strict=True):
                tail, head = (a[edits], b[edits]) if forward else (b[edits], a[edits])
                into = copy_of(edits[1], head)
                ends = position[edits[1], tail][into >= 0], into[into >= 0]
                parts.append((np.full(len(ends[0]), new), *ends))

        label, edits = np.full(len(keys) + 1, -1), np.nonzero(kind == SET_LABEL)
        label[copy_of(edits[1], a[edits])] = c[edits]  # the last entry takes those without a copy
        return node, label[:-1], *(np.concatenate(each) for each in zip(*parts, strict=True))


def without_edges(tensors: Tensors, pairs: Ints, directed: bool) -> Tensors:
    """The other edges keep their rows and their order, as they do under `perturb`."""
    ends = tensors.edge_index if directed else np.sort(tensors.edge_index, axis=0)
    kept = (ends != pairs[:, :, None]).any(axis=1).all(axis=0)
    edges = {name: table[kept] for name, table in tensors.edges.items()}
    return replace(tensors, edge_index=tensors.edge_index[:, kept], edges=edges)


def disjoint_union(parts: Sequence[Tensors]) -> Tensors:
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0] + [part.n_nodes for part in parts])
    index = np.hstack([part.edge_index + start for part, start in zip(parts, starts, strict=False)])
    nodes, edges, whole = (
        {name: np.concatenate([each[name] for each in tables]) for name in tables[0]}
        for tables in zip(*((part.nodes, part.edges, part.whole) for part in parts), strict=True)
    )
    return Tensors(int(starts[-1]), index, nodes, edges, whole, parts[0].lost)
