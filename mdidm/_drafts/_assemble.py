"""From the drafts of a data set, through one decision, to the arguments of its graphs."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import _nodes
from mdidm._drafts._columns import is_incidental, names_features, split_names, typed
from mdidm._drafts._draft import Draft, Parts
from mdidm._drafts._edges import Adjacency, settle_edges
from mdidm._drafts._exports import restore
from mdidm._drafts._reading import Reading
from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._text import shown
from mdidm._types import Floats

_WRAPPING = re.compile(r"^(?:array|tensor)\(|, *dtype=[\w.]+|np\.\w+\(|[\[\](){}]")


def _vectors(name: str, cells: Any, place: Callable[[int], str], reading: Reading) -> Floats | None:
    """Return the vectors in cells such as "0,1,1" or "[0.5, 2]", or None for any other column."""
    if is_incidental(name) or not all(isinstance(cell, str | None) for cell in cells):
        return None
    texts = (re.sub("[,;|]", " ", _WRAPPING.sub("", cell or "")) for cell in cells)
    try:
        rows = [list(map(float, text.split())) for text in texts]
    except ValueError:
        return None
    widths = Counter(map(len, rows))
    if not any(rows) or (max(widths) == 1 and not all(str(cell)[0] == "[" for cell in cells)):
        return None
    if len(widths) == 1:
        may_be_decimals = 2 in widths and not any(re.search(r"[\[(.]", cell) for cell in cells)
        return None if may_be_decimals and not names_features(name) else np.array(rows)
    if not names_features(name):
        return None
    ones = np.concatenate(rows)
    are_sets = "amount" in name or all(len(set(row)) == len(row) for row in rows)
    if not (are_sets and ((ones >= 0) & (ones < 1e9) & (ones == np.floor(ones))).all()):
        width = widths.most_common(1)[0][0]
        odd = next(index for index, row in enumerate(rows) if len(row) != width)
        raise InputError(
            f"The vector {shown(name)} of {place(odd)} has {len(rows[odd])} numbers, not {width}."
        )
    reading.warn(f"The lists in {shown(name)} differ in length, so they were read as indices.")
    require_memory(24 * len(rows) * ones.max(), "The table of features", "Use fewer columns.")
    table = np.zeros((len(rows), int(ones.max()) + 1))
    table[np.repeat(np.arange(len(rows)), list(map(len, rows))), ones.astype(np.int64)] = 1
    return table


def _unfold_vectors(draft: Draft, reading: Reading) -> None:
    """Give each entry of a vector its column. One that is called `feat` is the features."""
    for owner, place in ((draft.nodes, draft.node), (draft.edges, draft.edge)):
        for name, cells in list(owner.items()):
            if (table := _vectors(name, cells, place, reading)) is None:
                continue
            del owner[name]
            if owner is draft.nodes and names_features(name) and draft.array is None:
                draft.array = table
            else:
                owner |= {f"{name}[{index}]": column for index, column in enumerate(table.T)}


def _spell_alike(draft: Draft, reading: Reading) -> None:
    """Give headings such as `AGE` the case that they have in the decision `reading.like`."""
    options = ("categories", "numbers", "edge-features", "weight", "relation", "node-label")
    known = {name for option in options for name in split_names(reading.like.get(option, ""))}
    for table in (draft.nodes, draft.edges):
        lacking = {name.casefold(): name for name in sorted(known - table.keys())}
        for name in list(table):
            table[name if name in known else lacking.pop(name.casefold(), name)] = table.pop(name)


def _edge_parts(edges: Adjacency, rows: slice) -> Parts:
    """Return the arguments of `Graph` that describe the edges between these nodes."""
    pointers = edges.matrix.indptr[rows.start : rows.stop + 1]
    span = slice(pointers[0], pointers[-1])
    columns = edges.matrix.indices[span]
    structure = (columns - rows.start if rows.start else columns, pointers - pointers[0])

    def matrix(values: Floats) -> Any:
        return sparse.csr_array((values[span], *structure), shape=(rows.stop - rows.start,) * 2)

    relations: Any = None
    if edges.shares is not None and len(columns):
        if np.count_nonzero(edges.shares[span]) == len(columns):  # a label each is the faster form
            relations = [edges.relations[index] for index in edges.shares[span].argmax(axis=1)]
        else:
            relations = dict(zip(edges.relations, map(matrix, edges.shares.T), strict=True))
    return {
        "adjacency": matrix(edges.matrix.data),
        "edge_features": None if edges.features is None else edges.features[span],
        "edge_feature_names": edges.feature_names,
        "relations": relations,
    }


def _settle(drafts: Sequence[Draft], reading: Reading) -> Iterator[list[Parts]]:
    """Make the decision, and yield the graphs of each draft, which share their feature columns."""
    for draft in drafts:
        if reading.like:
            _spell_alike(draft, reading)
        _unfold_vectors(draft, reading)
    labels = _nodes.take_labels(drafts, reading)
    names = _nodes.take_names(drafts, reading)
    edges = settle_edges(drafts, reading)
    tables = typed([draft.nodes for draft in drafts], reading)
    chosen = _nodes.choose_features(drafts, tables, reading)
    for k, draft in enumerate(drafts):
        degrees = np.bincount(edges[k].matrix.indices, minlength=draft.n_nodes)
        features, columns = _nodes.node_features(draft, tables[k], chosen[k], degrees, reading)
        by_node = labels[k] | {"features": features, "node_names": names[k]}
        graphs = []
        for index, stop in enumerate(np.cumsum(draft.sizes).tolist()):
            rows = slice(stop - draft.sizes[index], stop)
            parts = {key: values[rows] for key, values in by_node.items() if values is not None}
            parts["feature_names"] = columns
            parts["node_attributes"] = {key: values[rows] for key, values in tables[k].items()}
            parts["name"] = draft.names[index] if draft.names else ""
            graphs.append(parts | _edge_parts(edges[k], rows))
        yield graphs


def assemble_all(drafts: Sequence[Draft], reading: Reading) -> list[list[Parts]]:
    """Return the parts of each graph of each draft. Each question is settled once, for them all.

    An export has its own record of what its columns are, and takes no part in the decision.
    """
    settled = _settle([draft for draft in drafts if draft.roles is None], reading)
    return [next(settled) if d.roles is None else [restore(d, reading)] for d in drafts]
