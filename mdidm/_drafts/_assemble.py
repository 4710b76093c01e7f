"""From the drafts of a data set, through one decision, to the parts of its graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import _attributes
from mdidm._drafts._draft import Draft, Parts, Reading
from mdidm._drafts._edges import Entries, settle_edges
from mdidm._drafts._labels import take_node_labels, warn_of_classes
from mdidm._drafts._roles import restore
from mdidm._drafts._vectors import unfold_vectors


def _relations(entries: Entries, span: slice, matrix: Any) -> Any:
    if entries.shares is None or not matrix.nnz:
        return None
    shares = entries.shares[span]
    if np.count_nonzero(shares) == len(shares):  # a label for each edge is the faster form
        return [entries.relations[index] for index in shares.argmax(axis=1)]
    return {
        name: sparse.csr_array((share, matrix.indices, matrix.indptr), shape=matrix.shape)
        for name, share in zip(entries.relations, shares.T, strict=True)
    }


def _graphs(
    draft: Draft, entries: Entries, nodes: Parts, names: Sequence[str] | None, targets: Parts
) -> list[Parts]:
    """Cut the tables of a draft into its graphs, which share their feature columns."""
    graphs = []
    start = 0
    pointers = entries.pointers
    for index, size in enumerate(draft.sizes):
        rows = slice(start, start + size)
        span = slice(pointers[start], pointers[start + size])
        columns = entries.targets[span] - start if start else entries.targets[span]
        parts = columns, pointers[start : start + size + 1] - span.start
        matrix = sparse.csr_array((entries.weights[span], *parts), shape=(size, size))
        graph = {
            "adjacency": matrix,
            "features": nodes["features"][rows],
            "feature_names": nodes["names"],
            "node_names": None if names is None else names[rows],
            "node_attributes": {key: values[rows] for key, values in nodes["table"].items()},
            "edge_features": None if entries.features is None else entries.features[span],
            "edge_feature_names": entries.feature_names,
            "relations": _relations(entries, span, matrix),
            "name": draft.names[index] if draft.names else "",
        }
        graphs.append(graph | {key: values[rows] for key, values in targets.items()})
        start += size
    return graphs


def _settled(drafts: Sequence[Draft], reading: Reading) -> list[list[Parts]]:
    targets = take_node_labels(drafts, reading)
    names = _attributes.take_names(drafts, reading)
    entries = settle_edges(drafts, reading)
    tables = _attributes.typed([draft.nodes for draft in drafts], reading)
    by_default = not reading.answer("features")
    chosen = _attributes.choose_features(drafts, tables, reading)
    found = []
    for k, draft in enumerate(drafts):
        if by_default and draft.features is None:
            warn_of_classes(draft, chosen[k], reading)
        degrees = np.bincount(entries[k].targets, minlength=draft.n_nodes)
        features, columns = _attributes.node_features(draft, tables[k], chosen[k], degrees, reading)
        nodes = {"features": features, "names": columns, "table": tables[k]}
        found.append(_graphs(draft, entries[k], nodes, names[k], targets[k]))
    return found


def assemble_all(drafts: Sequence[Draft], reading: Reading) -> list[list[Parts]]:
    """Return the parts of each graph of each draft. Each question is settled once, for them all.

    An export has its own record of what its columns are, and takes no part in the decision.
    """
    plain = [draft for draft in drafts if draft.roles is None]
    for draft in plain:
        unfold_vectors(draft, reading)
    settled = iter(_settled(plain, reading) if plain else ())
    return [next(settled) if d.roles is None else [restore(d, reading)] for d in drafts]


def assemble(draft: Draft, reading: Reading) -> list[Parts]:
    """Return the parts of each graph of a data set that is one draft."""
    return assemble_all([draft], reading)[0]
