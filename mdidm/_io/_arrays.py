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
from mdidm._io._layouts import from_array
from mdidm._io._side_tables import take_graph_labels
from mdidm._limits import require_memory
from mdidm._text import listed, shown

#: Named arrays. They are a graph, or else more about a graph in another file.
Arrays: TypeAlias = dict[str, Any]

_MATRICES = ("adjacency", "adj", "a", "w", "adj_matrix", "adjacency_matrix", "network", "net")
_STRUCTURES = (*_MATRICES, "homo", "edge_index", "edges", "edge_list", "edgelist")
_NODE_COUNTS = ("num_nodes_list", "num_nodes", "n_nodes", "n_node", "number_of_nodes")
_EDGE_COUNTS = ("num_edges_list", "num_edges", "n_edges", "n_edge")
_LABELS = re.compile(r"((node|graph) )?(y|labels?|targets?|class(es)?|group|gnd)")
_ABOUT_NODES = re.compile(r"\b(x|y|feat\w*|attr\w*|labels?|targets?|masks?|splits?)$")
_EDGE_COLUMNS = {"weight": "weight", "weights": "weight", "type": "type", "reltype": "type"}


def as_arrays(content: Mapping[str, Any]) -> Arrays:
    """Return JSON's lists and numbers as arrays. What is not rectangular becomes one of objects."""
    arrays = {}
    for name, value in content.items():
        try:
            arrays[name.lower()] = np.asarray(value)
            if arrays[name.lower()].dtype == object and value is not None:  # null is a gap
                arrays[name.lower()] = np.asarray(value, dtype=np.float64)
        except (OverflowError, TypeError, ValueError):
            arrays[name.lower()] = np.array(None)
    return {name: array for name, array in arrays.items() if content.get(name, 0) is not None}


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
    unnamed = [
        name for name in arrays if not _ABOUT_NODES.search(words(name)) and not split_in(name)
    ]
    square = [
        k for k in unnamed if arrays[k].ndim == 2 and 1 < arrays[k].shape[0] == arrays[k].shape[1]
    ]
    if len(square) == 1 or (len(arrays) == 1 and unnamed):
        return (square or unnamed)[0]
    return None


def holds_graph(arrays: Arrays) -> bool:
    """Return whether the arrays have edges, and are not only more about another file's nodes."""
    return _structure(arrays) is not None or endpoints(list(arrays)) is not None


def _counts(arrays: Arrays, names: tuple[str, ...]) -> Any:
    for name in filter(arrays.__contains__, names):
        counts = np.ravel(arrays.pop(name))
        if not _are_below(counts, 2**40):
            raise InputError(f"{name} must hold whole numbers, from 0.")
        return counts.astype(np.int64)
    return None


def _sizes(arrays: Arrays) -> Any:
    """Return the number of nodes in each graph, if the arrays say."""
    sizes = _counts(arrays, _NODE_COUNTS)
    starts = _counts(arrays, ("ptr",))
    owners = _counts(arrays, ("batch", "graph_indicator"))
    if owners is not None and (np.diff(owners) < 0).any():
        raise InputError("batch must list the nodes graph by graph.")
    if starts is not None or owners is not None:
        return np.unique(owners, return_counts=True)[1] if starts is None else np.diff(starts)
    return sizes


def _from_edges(name: str, arrays: Arrays, reading: Reading) -> Draft:
    pairs = _dense(arrays.pop(name))
    if pairs.ndim == 2 == len(pairs) and (name == "edge_index" or pairs.shape[1] not in (2, 3)):
        pairs = pairs.T  # a row of sources above a row of targets
    pairs = pairs if pairs.size else np.zeros((0, 2))
    sizes = _sizes(arrays)
    counts = _counts(arrays, _EDGE_COUNTS)
    features = next((v for k, v in arrays.items() if names_features(k) and v.ndim), None)
    nodes = 0 if features is None else features.shape[0]
    if sizes is None or len(sizes) == 1:
        draft = from_array(
            pairs, reading, edges=True, nodes=nodes if sizes is None else int(sizes[0])
        )
    else:
        for size in sizes.tolist():
            reading.admit(size)
        draft = from_array(pairs, Reading(), edges=True, nodes=int(sizes.sum()))
        draft.sizes = sizes.tolist()
        if counts is not None and (len(counts) != len(sizes) or counts.sum() != len(pairs)):
            raise InputError(
                f"The counts of edges do not fit {len(pairs):,} edges in these graphs."
            )
        largest = np.maximum(draft.sources, draft.targets)
        if counts is not None and (largest < np.repeat(sizes, counts)).all():  # each from 0
            shift = np.repeat(np.cumsum(sizes) - sizes, counts)
            draft.sources += shift
            draft.targets += shift
        owners = draft.graph_of_node
        wrong = owners[draft.sources] != owners[draft.targets]
        if counts is not None:
            wrong |= owners[draft.sources] != np.repeat(np.arange(len(sizes)), counts)
        if wrong.any():
            raise InputError(f"Edge {np.argmax(wrong) + 1} leads out of its graph.")
    draft.directed = True if name == "edge_index" else None
    return draft


def _from_stack(stack: Any, arrays: Arrays, reading: Reading) -> Draft:
    """Return the graphs of padded matrices, whose features have shape (graphs, nodes, columns)."""
    count, size = stack.shape[:2]
    if stack.shape[2] != size or not _is_numeric(stack) or not stack.size:
        raise InputError(f"An array of shape {stack.shape} is no stack of adjacency matrices.")
    real = np.ones((count, size), dtype=bool)
    if (sizes := _counts(arrays, _NODE_COUNTS)) is not None:
        if len(sizes) not in (1, count) or sizes.max() > size:
            raise InputError(f"The counts of nodes do not fit a stack of shape {stack.shape}.")
        real &= np.arange(size) < sizes[:, None]
    for name in ("mask", "node_mask"):
        if (
            name in arrays
            and arrays[name].shape == real.shape
            and _are_below(_dense(arrays[name]), 2)
        ):
            real &= _dense(arrays.pop(name)) > 0
    for nodes in (sizes := real.sum(axis=1).tolist()):
        reading.admit(nodes)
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
    if name.startswith("edge") and name in _STRUCTURES:
        draft = _from_edges(name, arrays, reading)
        for key in ("weight", "weights"):
            fits = key in arrays and arrays[key].shape == draft.sources.shape
            if fits and "weight" not in draft.edges and "edge_weight" not in arrays:
                arrays["edge_weight"] = arrays.pop(key)
    elif arrays[name].ndim == 3:
        draft = _from_stack(arrays.pop(name), arrays, reading)
    else:
        draft = from_array(arrays.pop(name), reading)
    draft.format = format
    add_arrays(draft, arrays, reading)
    return draft


def _columns(name: str, array: Any) -> dict[str, Any]:
    table = _dense(array).reshape(array.shape[0], -1)
    names = [name] if table.shape[1] == 1 else [f"{name}[{i}]" for i in range(table.shape[1])]
    lists = table.T.astype(np.float64) if _is_numeric(table) else table.T.astype(str).tolist()
    return dict(zip(names, lists, strict=True))


def _add_features(draft: Draft, name: str, table: Any) -> None:
    if table.ndim not in (1, 2) or table.shape[0] != draft.n_nodes or not _is_numeric(table):
        raise InputError(
            f"The features must be numbers with a row for each of the {draft.n_nodes:,} nodes, "
            f"but the shape of {shown(name)} is {table.shape}."
        )
    draft.array = _dense(table).reshape(draft.n_nodes, -1)
    draft.keep_types = name == "node_feat"


def _add_labels(draft: Draft, name: str, array: Any, reading: Reading) -> bool:
    """Add what may be the labels of the graphs or of the nodes, as their number shows."""
    graphs = len(draft.sizes)
    rows = array.shape[0] if array.ndim else 1
    if not array.ndim or (graphs == array.ndim == 1 and rows != draft.n_nodes and name == "y"):
        array = array.reshape(1, -1)  # one graph's several targets
        rows = 1
    if not math.prod(array.shape):
        return False
    if rows == graphs and "node" not in name and draft.labels is None:
        draft.attributes |= {key: list(values) for key, values in _columns(name, array).items()}
        return True
    if rows != draft.n_nodes:
        return False
    table = _dense(array).reshape(rows, -1)
    one_hot = _is_numeric(table) and np.isin(table, (0, 1)).all() and table.sum(axis=1).max() == 1
    if table.shape[1] > 1 and one_hot:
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
    for row in np.flatnonzero(array) if is_mask else array.astype(np.int64).ravel():
        if parts[row] not in (None, split_in(name)):
            reading.warn("Some nodes or graphs are in several splits, and got the first.")
        parts[row] = parts[row] or split_in(name)
    return True


def _add(draft: Draft, name: str, array: Any, reading: Reading) -> bool:
    """Add an array if its name and shape say what it is, and return whether they do."""
    plain = words(name)
    rows = array.shape[0] if array.ndim else None
    if plain.startswith("edge ") and _is_numeric(array):
        if rows != len(draft.sources) and re.fullmatch(r"edge (weight|attr|feat)\w*", plain):
            raise InputError(
                f"{name} must have one row for each of the {len(draft.sources):,} edges."
            )
        kind = "attr" if names_features(plain[5:]) else _EDGE_COLUMNS.get(plain[5:], plain[5:])
        if rows and rows == len(draft.sources):
            draft.edges |= _columns(kind, array)
            draft.whole_edges = draft.whole_edges or (kind == "attr" and array.dtype.kind in "iu")
        return rows == len(draft.sources)
    if array.dtype.kind not in "biufU":
        return False
    if split_in(name):
        return _add_split(draft, name, array, reading)
    if draft.array is None and re.search(r"\b(x|feat\w*|attrs?|attributes|attr matrix)$", plain):
        _add_features(draft, name, array)
    elif _LABELS.fullmatch(plain) or plain.endswith((" labels", " label")):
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
    names = sorted(arrays, key=lambda name: first.index(name) if name in first else len(first))
    before = {*draft.attributes, "split"}
    unused = [name for name in names if not _add(draft, name, arrays[name], reading)]
    if labels := [name for name in draft.attributes if name not in before]:
        take_graph_labels(draft, labels, reading)
    reading.unused("Arrays or keys that were ignored", unused)
