"""Named arrays as graphs, by the names that PyG, OGB, DGL and the usual benchmarks give them."""

import math
import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from mdidm._drafts import Draft, Reading, names_features, split_in, words
from mdidm._errors import InputError
from mdidm._io._headings import endpoints
from mdidm._io._layouts import from_array, from_pairs
from mdidm._limits import require_memory
from mdidm._text import listed, shown

#: Named arrays. They are a graph, or else more about a graph in another file.
Arrays: TypeAlias = dict[str, Any]

_MATRICES = ("adjacency", "adj", "a", "w", "adj_matrix", "adjacency_matrix", "network", "net")
_STRUCTURES = (*_MATRICES, "homo", "edge_index", "edges", "edge_list", "edgelist")
_NODE_COUNTS = ("num_nodes_list", "num_nodes", "n_nodes", "n_node", "number_of_nodes")
_EDGE_COUNTS = ("num_edges_list", "num_edges", "n_edges", "n_edge")
_LABELS = re.compile(r"((node|graph) )?(y|targets?|class(es)?|group|gnd)|(.* )?labels?")
_ABOUT_NODES = re.compile(r"\b(x|y|feat\w*|attr\w*|labels?|targets?|masks?|splits?)$")


def as_arrays(content: Mapping[str, Any]) -> Arrays:
    """Return JSON's lists and numbers as arrays. What is not rectangular becomes one of objects."""
    arrays = {}
    for name, value in content.items():
        try:
            array = np.asarray(value)
            array = np.asarray(value, np.float64) if array.dtype == object else array  # with gaps
        except (OverflowError, TypeError, ValueError):
            array = np.array(None)
        if value is not None:
            arrays[name.lower()] = array
    return arrays


def _is_numeric(array: Any) -> bool:
    return array.dtype.kind in "biuf"


def _are_below(array: Any, stop: int) -> bool:
    """Return whether all entries are whole numbers from 0 to before `stop`."""
    return _is_numeric(array) and bool(((array >= 0) & (array < stop) & (array % 1 == 0)).all())


def _dense(array: Any) -> Any:
    require_memory(40 * math.prod(array.shape), "A table of features", "Use fewer columns.")
    return array.toarray() if sparse.issparse(array) else array


def _structure(arrays: Arrays) -> str | None:
    """Return the array that holds the edges: by its name, or as the only one that can."""
    if named := next((name for name in _STRUCTURES if name in arrays), None):
        return named
    unnamed = [key for key in arrays if not _ABOUT_NODES.search(words(key)) and not split_in(key)]
    if len(arrays) > 1:
        matrices = [key for key in unnamed if arrays[key].ndim == 2]
        unnamed = [key for key in matrices if 1 < arrays[key].shape[0] == arrays[key].shape[1]]
    return unnamed[0] if len(unnamed) == 1 else None


def holds_graph(arrays: Arrays) -> bool:
    """Return whether the arrays have edges, and are not only more about another file's nodes."""
    return _structure(arrays) is not None or endpoints(list(arrays)) is not None


def _take_counts(arrays: Arrays, *names: str) -> Any:
    """Remove the first of these arrays that there is, and return its whole numbers, or None."""
    for name in filter(arrays.__contains__, names):
        counts = np.ravel(arrays.pop(name))
        if not _are_below(counts, 2**40):
            raise InputError(f"{name} must hold whole numbers, from 0.")
        return counts.astype(np.int64)
    return None


def _from_edges(pairs: Any, arrays: Arrays, reading: Reading) -> Draft:
    """Return the graphs of an array with an edge in each row, whose sizes `arrays` may give."""
    sizes = _take_counts(arrays, *_NODE_COUNTS)
    counts = _take_counts(arrays, *_EDGE_COUNTS)
    if (owners := _take_counts(arrays, "batch", "graph_indicator")) is not None:
        if (np.diff(owners) < 0).any():
            raise InputError("batch must list the nodes graph by graph.")
        sizes = np.unique(owners, return_counts=True)[1]
    if (starts := _take_counts(arrays, "ptr")) is not None:
        sizes = np.diff(starts)
    if sizes is None:
        tables = [array for key, array in arrays.items() if names_features(key) and array.ndim]
        return from_pairs(pairs, reading, tables[0].shape[0] if tables else 0)
    reading.admit(*sizes.tolist() or [0])
    draft = from_pairs(pairs, Reading(), int(sizes.sum()))
    draft.sizes = sizes.tolist()
    owners = draft.graph_of_node[draft.sources]
    if counts is not None and len(sizes) > 1:
        if len(counts) != len(sizes) or counts.sum() != len(pairs):
            raise InputError(
                f"The counts of edges do not fit {len(pairs):,} edges in these graphs."
            )
        owners = np.repeat(np.arange(len(sizes)), counts)
        if (np.maximum(draft.sources, draft.targets) < sizes[owners]).all():  # each counts from 0
            draft.sources += (np.cumsum(sizes) - sizes)[owners]
            draft.targets += (np.cumsum(sizes) - sizes)[owners]
    wrong = (draft.graph_of_node[[draft.sources, draft.targets]] != owners).any(axis=0)
    if wrong.any():
        raise InputError(f"Edge {np.argmax(wrong) + 1} leads out of its graph.")
    return draft


def _from_stack(stack: Any, arrays: Arrays, reading: Reading) -> Draft:
    """Return the graphs of padded matrices, whose features have shape (graphs, nodes, columns)."""
    count, size = stack.shape[:2]
    if stack.shape[2] != size or not _is_numeric(stack) or not stack.size:
        raise InputError(f"An array of shape {stack.shape} is no stack of adjacency matrices.")
    real = np.ones((count, size), dtype=bool)
    if (sizes := _take_counts(arrays, *_NODE_COUNTS)) is not None:
        if len(sizes) not in (1, count) or sizes.max() > size:
            raise InputError(f"The counts of nodes do not fit a stack of shape {stack.shape}.")
        real &= np.arange(size) < sizes[:, None]
    for name in {"mask", "node_mask"} & arrays.keys():
        if arrays[name].shape == real.shape and _is_numeric(arrays[name]):
            real &= _dense(arrays.pop(name)) > 0
    reading.admit(*(sizes := real.sum(axis=1).tolist()))
    owners, sources, targets = np.nonzero(stack)
    if (outside := ~(real[owners, sources] & real[owners, targets])).any():
        raise InputError(f"Graph {owners[outside][0]} has an edge at a node that is only padding.")
    weights = {"weight": stack[owners, sources, targets].astype(np.float64)}
    for name, array in arrays.items():
        if names_features(name) and array.shape[:2] == (count, size):
            arrays[name] = array.reshape(count * size, -1)[real.ravel()]
    number = real.cumsum().reshape(real.shape) - 1
    return Draft(sizes, number[owners, sources], number[owners, targets], True, edges=weights)


def graph_of(arrays: Arrays, reading: Reading, format: str = "") -> Draft:
    """Return the graph or the collection that the arrays describe."""
    arrays = dict(arrays)
    name = _structure(arrays) or (next(iter(arrays)) if len(arrays) == 1 else None)
    if name not in _STRUCTURES and (ends := endpoints(names := list(arrays))):
        sources, targets = (arrays.pop(names[end]) for end in ends)
        if sources.ndim != 1 or sources.shape != targets.shape:
            raise InputError("The sources and the targets must be two lists of equal length.")
        name = "edges"
        arrays[name] = np.stack([sources, targets], axis=1)
    if name is None:
        raise InputError(f"Name the graph's array adjacency or edge_index, not {listed(arrays)}.")
    if name not in _STRUCTURES and len(arrays) > 1:
        reading.warn(f"{shown(name)}, the only square array, was read as the adjacency matrix.")
    array = arrays.pop(name)
    if name.startswith("edge") and name in _STRUCTURES:
        pairs = _dense(array)
        if pairs.ndim == 2 == len(pairs) and (name == "edge_index" or pairs.shape[1] > 3):
            pairs = pairs.T  # a row of sources above a row of targets
        draft = _from_edges(pairs if pairs.size else np.zeros((0, 2)), arrays, reading)
        draft.directed = True if name == "edge_index" else None
        for key in {"weight", "weights"} & arrays.keys():
            if arrays[key].shape == draft.sources.shape and not draft.edges:
                arrays.setdefault("edge_weight", arrays.pop(key))
    elif array.ndim == 3:
        draft = _from_stack(array, arrays, reading)
    else:
        draft = from_array(array, reading)
    draft.format = format
    add_arrays(draft, arrays, reading)
    return draft


def _columns(name: str, array: Any) -> dict[str, Any]:
    table = _dense(array).reshape(array.shape[0], -1)
    names = [name] if table.shape[1] == 1 else [f"{name}[{i}]" for i in range(table.shape[1])]
    lists = table.T.astype(np.float64) if _is_numeric(table) else table.T.astype(str).tolist()
    return dict(zip(names, lists, strict=True))


def _add_labels(draft: Draft, name: str, array: Any, reading: Reading) -> bool:
    """Add what may be the labels of the graphs or of the nodes, as their number shows."""
    graphs = len(draft.sizes)
    are_targets = name == "y" and graphs == array.ndim == 1 and array.shape[0] != draft.n_nodes
    if are_targets or not array.ndim:  # of one graph
        array = array.reshape(1, -1)
    rows = array.shape[0] if math.prod(array.shape) else 0
    if rows == graphs and "node" not in name and draft.labels is None:
        columns = _columns(name, array)
        draft.attributes |= {key: list(values) for key, values in columns.items()}
        draft.label_columns = [*(draft.label_columns or ()), *columns]
        return True
    if rows != draft.n_nodes:
        return False
    table = _dense(array).reshape(rows, -1)
    if table.size > rows and _are_below(table, 2) and table.sum(axis=1).max() == 1:  # one-hot
        table = np.where(table.any(axis=1), table.argmax(axis=1), np.nan)
    if table.size > rows:
        reading.warn(f"{shown(name)} gives a node several labels, so it is only an attribute.")
        draft.features = draft.features or []
    else:
        draft.class_columns.append(name)
    draft.nodes |= _columns(name, table)
    return True


def _add_split(draft: Draft, name: str, array: Any, reading: Reading) -> bool:
    """Add a mask or a list of indices: of the graphs in a collection, and else of the nodes."""
    if not _is_numeric(array) or sparse.issparse(array) or array.ndim not in (1, 2):
        return False
    is_mask = array.dtype == bool or "mask" in name
    graphs = len(draft.sizes)
    rows = graphs if graphs > 1 and (not is_mask or graphs in array.shape) else draft.n_nodes
    if array.ndim == 2 and array.size:
        array = array.T if array.shape[0] == rows or array.shape[1] == 1 else array
        if len(array) > 1:
            reading.warn(f"The file has {len(array)} splits, of which the first was kept.")
        array = array[0]
    if not (len(array) == rows if is_mask else _are_below(array, rows)):
        return False
    table = draft.attributes if rows == graphs > 1 else draft.nodes
    parts = table.setdefault("split", [None] * rows)
    part = split_in(name)
    for row in np.flatnonzero(array) if is_mask else array.astype(np.int64).ravel():
        if parts[row] not in (None, part):
            reading.warn("Some nodes or graphs are in several splits, and got the first.")
        parts[row] = parts[row] or part
    return True


def _add(draft: Draft, name: str, array: Any, reading: Reading) -> bool:
    """Add an array if its name and shape say what it is, and return whether they do."""
    plain = words(name)
    rows = array.shape[0] if array.ndim else None
    n_edges = len(draft.sources)
    if plain.startswith("edge ") and _is_numeric(array):
        if rows != n_edges and re.fullmatch(r"edge (weight|attr|feat)\w*", plain):
            raise InputError(f"{name} must have one row for each of the {n_edges:,} edges.")
        kind = "attr" if names_features(plain[5:]) else plain[5:].replace("reltype", "type")
        if rows and rows == n_edges:
            draft.edges |= _columns(kind, array)
            draft.edge_codes |= kind == "attr" and array.dtype.kind in "iu"
        return rows == n_edges
    if array.dtype.kind not in "biufU":
        return False
    if split_in(name):
        return _add_split(draft, name, array, reading)
    if draft.array is None and re.search(r"\b(x|feat\w*|attrs?|attributes|attr matrix)$", plain):
        if array.ndim > 2 or rows != draft.n_nodes or not _is_numeric(array):
            raise InputError(
                f"The features must be numbers with a row for each of the {draft.n_nodes:,} nodes, "
                f"but the shape of {shown(name)} is {array.shape}."
            )
        are_codes = name == "node_feat" and array.dtype.kind in "iu"
        draft.array = _dense(array).reshape(rows, -1).astype(np.int64 if are_codes else np.float64)
    elif _LABELS.fullmatch(plain):
        return _add_labels(draft, name, array, reading)
    elif plain in ("node names", "names", "node ids") and array.shape == (draft.n_nodes,):
        draft.ids = array.astype(str).tolist()
    elif plain == "name" and array.size == len(draft.sizes) and array.dtype.kind == "U":
        draft.names = array.ravel().tolist()
    elif plain in ("split", "set") and array.size == len(draft.sizes):
        draft.attributes["split"] = array.ravel().tolist()
    elif plain.startswith("node ") and rows == draft.n_nodes:
        draft.nodes |= _columns(name[5:], array)
    else:
        return False
    return True


def add_arrays(draft: Draft, arrays: Arrays, reading: Reading) -> None:
    """Give a draft the features, labels and splits among `arrays`, and tell of all others."""
    first = ("features", "x", "attr", "node_features")
    names = sorted(arrays, key=lambda name: (*first, name).index(name))
    unused = [name for name in names if not _add(draft, name, arrays[name], reading)]
    reading.unused("Arrays or keys that were ignored", unused)
