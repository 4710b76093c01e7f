"""From a draft to the parts of its graphs."""

from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import _attributes
from mdidm._drafts._draft import Draft, Parts, Reading
from mdidm._drafts._edges import Entries, settle_edges
from mdidm._drafts._node_labels import take_node_labels, warn_of_classes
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


def assemble(draft: Draft, reading: Reading) -> list[Parts]:
    """The parts of each graph of a draft. They share their feature columns."""
    if draft.roles is not None:
        return [restore(draft, reading)]
    unfold_vectors(draft, reading)
    targets = take_node_labels(draft, reading)
    names = _attributes.take_names(draft, reading)
    entries = settle_edges(draft, reading)
    degrees = np.bincount(entries.targets, minlength=draft.n_nodes)
    attributes, chosen, features, feature_names = _attributes.node_features(draft, degrees, reading)
    if draft.features is None and "features" not in reading.options:
        warn_of_classes(draft, chosen, reading)
    graphs, start, pointers = [], 0, entries.pointers
    for index, size in enumerate(draft.sizes):
        rows, span = slice(start, start + size), slice(pointers[start], pointers[start + size])
        columns = entries.targets[span] - start if start else entries.targets[span]
        parts = columns, pointers[start : start + size + 1] - span.start
        matrix = sparse.csr_array((entries.weights[span], *parts), shape=(size, size))
        graph = {
            "adjacency": matrix,
            "features": features[rows],
            "feature_names": feature_names,
            "node_names": None if names is None else names[rows],
            "node_attributes": {key: values[rows] for key, values in attributes.items()},
            "edge_features": None if entries.features is None else entries.features[span],
            "edge_feature_names": entries.feature_names,
            "relations": _relations(entries, span, matrix),
            "name": draft.names[index] if draft.names else "",
        }
        graphs.append(graph | {key: values[rows] for key, values in targets.items()})
        start += size
    return graphs
