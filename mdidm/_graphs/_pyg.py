"""Conversion from and to PyTorch Geometric.

Integer features, as for an embedding, are categories to the distances and integers to a model.
"""

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._drafts import Draft, Parts, Reading, assemble_all, warn_of
from mdidm._errors import InputError, missing_extra
from mdidm._graphs import _checks
from mdidm._graphs._smiles import canonical
from mdidm._graphs._storage import StoredGraph
from mdidm._graphs._tensors import Tensors, is_index
from mdidm._text import listed
from mdidm._types import Floats, Ints


def one_hot_codes(name: str, codes: NDArray[Any]) -> tuple[Floats, list[str]]:
    """Return a one-hot column for each value in each column of `codes`, and the columns' names.

    The names are like "x[0]=6" for a table, and like "x[:]=6" for a vector.
    """
    tables = []
    names = []
    for index, column in enumerate(codes.reshape(len(codes), -1).T):
        values = np.unique(column)
        place = ":" if codes.ndim == 1 else index
        tables.append(column[:, None] == values)
        names += [f"{name}[{place}]={value}" for value in values.tolist()]
    return np.hstack(tables).astype(np.float64), names


@lru_cache(maxsize=4096)
def _parse_code_names(name: str, names: tuple[str, ...]) -> tuple[Ints, Ints] | None:
    """Return the column of codes (-1 for a vector) and the value behind each name, if all fit."""
    matches = [re.fullmatch(rf"{name}\[(:|\d+)\]=(-?\d{{1,18}})", each) for each in names]
    pairs = [(-1 if m[1] == ":" else int(m[1]), int(m[2])) for m in matches if m]
    if not pairs or len(pairs) < len(names):
        return None
    columns, values = np.array(pairs).T
    return columns, values


def are_codes(name: str, names: tuple[str, ...] | None) -> bool:
    """Return whether `one_hot_codes` gave these names."""
    return names is not None and _parse_code_names(name, names) is not None


def codes_of(name: str, table: Floats, names: tuple[str, ...] | None) -> Ints | None:
    """Invert `one_hot_codes`. Return None if the columns are not its own."""
    parsed = None if names is None else _parse_code_names(name, names)
    if parsed is None:
        return None
    columns, values = parsed
    member = columns[:, None] == np.unique(columns)
    if ((table != 0) & (table != 1)).any() or (table @ member != 1).any():
        raise InputError(
            f"The model takes {name} as integer codes, and after this change some row is no code. "
            f"Change labels instead; or, if the integers are amounts, convert {name} to floats."
        )
    codes: Ints = (table != 0) @ (member * values[:, None])
    return codes[:, 0] if columns[0] < 0 else codes


def _to_numpy(value: Any) -> Any:
    """Return a copy of a tensor as an array. NumPy has no bfloat16, and widening it is exact."""
    if not hasattr(value, "detach"):
        return value
    value = value.detach().cpu().to_dense()
    return (value.float() if "bfloat" in str(value.dtype) else value).numpy().copy()


def matrix_name(data: Any) -> str | None:
    """Return "adj_t" or "adj" if the edges are in that matrix, and not in `edge_index`."""
    if getattr(data, "edge_index", None) is not None:
        return None
    return next((name for name in ("adj_t", "adj") if name in data), None)


def with_edge_index(data: Any) -> Any:
    """Return `data` with its edges in `edge_index`, and without the padding of a dense graph."""
    name = matrix_name(data)
    if name is None:
        return data
    from torch_geometric.utils import to_edge_index

    matrix = data[name]
    data = copy.copy(data)
    del data[name]
    if len(matrix.size() if hasattr(matrix, "detach") else matrix.sizes()) != 2:
        raise InputError(f"{name} must be one square matrix. Give the edges in edge_index.")
    if name == "adj" and "mask" in data:
        n = int(data.mask.sum())
        padded = len(data.pop("mask"))
        matrix = matrix[:n, :n]
        for key, value in data.to_dict().items():
            if hasattr(value, "detach") and value.shape[:1] == (padded,):
                data[key] = value[:n]
    ends, weights = to_edge_index(matrix.to_sparse() if hasattr(matrix, "detach") else matrix)
    data.edge_index = ends.flip(0) if name == "adj_t" else ends
    if weights is not None and (weights != 1).any():
        data.edge_weight = weights
    if data.x is None:
        data.num_nodes = matrix.size(0)
    return data


def _edge_index(data: Any) -> Any:
    if getattr(data, "num_graphs", 1) > 1:
        raise InputError("This is a batch of graphs. Call to_data_list() and convert each.")
    n = int(data.num_nodes or 0)
    ends = _to_numpy(data.edge_index)
    ends = np.zeros((2, 0), dtype=np.int64) if ends is None else np.asarray(ends, dtype=np.int64)
    if ends.ndim != 2 or len(ends) != 2 or ((ends < 0) | (ends >= n)).any():
        raise InputError(f"edge_index must have two rows of node numbers from 0 to {n - 1}.")
    return ends


def _read_tensors(data: Any) -> Tensors:
    """Return every attribute, filed under the nodes, the edges or the whole graph."""
    ends = _edge_index(data)
    n = int(data.num_nodes or 0)
    count = ends.shape[1]
    nodes = {}
    edges = {}
    whole = {}
    lost = {}
    for name, value in data.to_dict().items():
        if name in ("edge_index", "num_nodes", "batch", "ptr"):
            continue
        simple = hasattr(value, "detach") or isinstance(value, np.ndarray | str | int | float)
        array = np.array(_to_numpy(value) if simple or name == "x" else None)
        if array.dtype.kind not in "biufU":
            lost[name] = f"it is a {type(value).__name__}, not a tensor"
            continue
        rows = None if is_index(name) or not array.ndim else len(array)
        about_edges = "edge" in name or name == "weight"
        if name in ("edge_weight", "edge_type", "edge_attr") and rows != count:
            if not count:
                continue
            raise InputError(f"{name} has shape {array.shape}, but there are {count} edges.")
        if rows == count and (about_edges or (rows != n and name not in ("x", "y"))):
            edges[name] = _checks.read_only(array)
        elif name == "x" or (rows == n and (name != "y" or n > 1)):
            nodes[name] = _checks.read_only(array)
        else:
            whole[name] = _checks.read_only(np.atleast_1d(array))
    return Tensors(n, _checks.read_only(ends), nodes, edges, whole, lost)


def reconcile_tensors(several: Sequence[Tensors]) -> list[Tensors]:
    """Return the graphs' tensors, with each attribute filed alike in all of them.

    One graph's sizes may coincide, and then the others show what an attribute is about.
    """
    whole = {(name, array.shape) for own in several for name, array in own.whole.items()}
    of_edges = {name for own in several for name in own.edges}
    of_edges -= {k for own in several if own.n_nodes != own.edge_index.shape[1] for k in own.nodes}

    def reconciled(own: Tensors) -> Tensors:
        tables = {**own.nodes, **own.edges}
        moved = {name: array for name, array in tables.items() if (name, array.shape) in whole}
        along = {k: a for k, a in own.nodes.items() if k in of_edges and k not in moved}
        if not moved and not along:
            return own
        nodes = {k: a for k, a in own.nodes.items() if k not in moved | along}
        edges = {k: a for k, a in own.edges.items() if k not in moved} | along
        return replace(own, nodes=nodes, edges=edges, whole={**own.whole, **moved})

    return list(map(reconciled, several))


def _parts(found: Tensors, reading: Reading, coded: bool) -> Parts:
    """Return a graph's parts from `x`, `edge_index`, the weights, `edge_attr` and `edge_type`.

    Real features stay unnamed and as they are, and integer ones are categories. Parallel edges add
    up, as their messages do.
    """
    reading.admit(found.n_nodes)
    edges = {}
    code_names = list[str]()
    for key, name in ((found.weight_name, "weight"), ("edge_type", "type"), ("edge_attr", "attr")):
        if key not in found.edges or not found.edge_index.size:
            continue
        table = _checks.numbers(found.edges[key], key)
        if name != "attr" and table.size != len(table):
            raise InputError(f"{key} has shape {table.shape}, but needs one number for each edge.")
        if name == "attr" and found.edges[key].dtype.kind in "iu":
            table, code_names = one_hot_codes(key, found.edges[key])
        for index, column in enumerate(table.reshape(len(table), -1).T):
            edges[f"attr[{index}]" if name == "attr" else name] = column
    sources, targets = found.edge_index
    if edges or reading.options or "x" not in found.nodes:
        draft = Draft([found.n_nodes], sources, targets, True, edges=edges, multigraph=True)
        parts = assemble_all([draft], reading)[0][0]
    else:  # there is nothing to decide, and this takes half the time
        entries = np.ones(len(sources)), (sources, targets)
        parts = {"adjacency": sparse.csr_array(entries, shape=(found.n_nodes,) * 2)}
    if code_names:
        renamed = {f"attr[{index}]": name for index, name in enumerate(code_names)}
        parts["edge_feature_names"] = [renamed.get(k, k) for k in parts["edge_feature_names"]]
    elif "type" not in edges:
        parts["edge_feature_names"] = None
    if (x := found.nodes.get("x")) is None:
        return parts
    # Several columns of 0 and 1 are one-hot already, or a bag of words.
    binary = x[:1].size > 1 and x.dtype.kind in "iu" and x.min() >= 0 and x.max() <= 1
    if x.dtype.kind in "iu" and x.size and (coded or not binary):
        features, names = one_hot_codes("x", x)
        return parts | {"features": features, "feature_names": names}
    return parts | {"features": x.reshape(len(x), -1) if x.ndim > 2 else x, "feature_names": None}


def _node_labels(data: Any, reading: Reading) -> Parts:
    """Return a `y` with one value for each node as their labels, and the masks as splits."""
    n = int(data.num_nodes)
    parts = {}
    y = getattr(data, "y", None)
    if n > 1 and tuple(getattr(y, "shape", ())) in ((n,), (n, 1)):
        parts["node_labels"] = data.y.reshape(n).tolist()
    splits = np.full(n, None, dtype=object)
    for split in ("test", "val", "train"):  # a node that was trained on is never held out
        mask = getattr(data, f"{split}_mask", None)
        if mask is not None and len(getattr(mask, "shape", ())) and len(mask) == n:
            masks = np.array(mask.tolist(), dtype=bool).reshape(n, -1)
            if masks.shape[1] > 1 and split == "train":
                reading.warn(f"The masks hold {masks.shape[1]} splits; node_splits is the first.")
            splits[masks[:, 0]] = split
            parts["node_splits"] = splits
    return parts


def pyg_parts(
    data: Any, options: Mapping[str, str] | None, coded: bool = False
) -> tuple[Parts, Tensors]:
    """Return the graph in a `Data` object, and all that a model takes but the values of `x`.

    With `coded`, an integer `x` holds categories even if it is all 0 and 1.
    """
    if hasattr(data, "node_types"):
        raise InputError(
            "mdidm does not take HeteroData. For distances, call to_homogeneous() first. A model "
            "from to_hetero cannot be audited: it takes a dictionary of tensors for the types, and "
            "so cannot read that homogeneous graph."
        )
    if not hasattr(data, "edge_index"):
        raise InputError(f"Expected a PyTorch Geometric Data object, not a {type(data).__name__}.")
    data = with_edge_index(data)
    found = _read_tensors(data)
    reading = Reading(options)
    parts = _parts(found, reading, coded) | _node_labels(data, reading)
    used = {"x", "y", "edge_attr", "edge_type", found.weight_name}
    others = [name for name in (*found.nodes, *found.edges) if name not in used]
    if others := [name for name in others if not name.endswith("mask")]:
        reading.warn(f"The distances do not see {listed(others)}; a model does.")
    if found.lost:
        reading.warn(f"Only tensors are kept, so not {listed(found.lost)}.")
    warn_of(reading.warnings)
    nodes = {name: a[:0].copy() if name == "x" else a for name, a in found.nodes.items()}
    return parts, replace(found, nodes=nodes)


def require_pyg() -> None:
    """Raise an InputError that says how to install PyTorch Geometric, if it is missing."""
    try:
        import torch_geometric  # noqa: F401
    except ImportError:
        raise missing_extra("This needs PyTorch Geometric", "torch") from None


def node_inputs(
    graph: StoredGraph, table: Floats, names: tuple[str, ...] | None, dtype: Any = np.float32
) -> NDArray[Any]:
    """Return rows of features as rows of `x`, in the type and shape that `graph` came with.

    `dtype` is for a graph that came without an `x`.
    """
    like = None if graph._tensors is None else graph._tensors.nodes.get("x")
    codes = codes_of("x", table, names)
    x: NDArray[Any] = table if codes is None else codes
    if like is None:
        return x.astype(dtype) if codes is None else x
    if np.prod(x.shape[1:]) == np.prod(like.shape[1:]):
        x = x.reshape(-1, *like.shape[1:])
    if like.dtype.kind == "f" or (x.astype(like.dtype) == x).all():
        return x.astype(like.dtype)
    return x


def input_tensors(graph: StoredGraph, x: NDArray[Any] | None, dtype: Any = np.float32) -> Tensors:
    """Return all the tensors of `graph`, with this `x`. They may share memory with the graph."""
    if not graph.equal_masses:
        raise InputError("PyTorch Geometric has no node masses. Use a twin blow-up of this graph.")
    own = graph._tensors
    if own is None:
        own = Tensors(graph.n_nodes, np.array(graph.edges), {}, _edge_tables(graph, dtype))
    return own if x is None else replace(own, nodes={**own.nodes, "x": x})


def lacks_x(graph: StoredGraph) -> bool:
    """Return whether the one feature is only the degree that stands in for a missing `x`."""
    has_x = graph._tensors is not None and "x" in graph._tensors.nodes
    return graph.feature_names == ("degree",) and not has_x


def _edge_tables(graph: StoredGraph, dtype: Any) -> dict[str, NDArray[Any]]:
    tables: dict[str, NDArray[Any]] = {}
    if graph.weighted:
        tables["edge_weight"] = graph.weights.astype(dtype)
    if (features := graph.edge_features) is not None:
        codes = codes_of("edge_attr", features, graph.edge_feature_names)
        tables["edge_attr"] = features.astype(dtype) if codes is None else codes
    names = graph.relation_names
    shares = graph.relation_weights
    if all(map(str.isdecimal, names)) and np.count_nonzero(shares) == len(shares):
        tables["edge_type"] = np.array(names, np.int64)[np.nonzero(shares)[1]]
    return tables


def data_list(union: Tensors, sizes: Sequence[int]) -> list[Any]:
    """Split a union of graphs of these sizes into `Data` objects, which share its memory.

    The edges must come graph by graph.
    """
    import torch
    from torch_geometric.data import Data

    def split(table: NDArray[Any], lengths: Sequence[int]) -> Sequence[Any]:
        if table.dtype.kind == "U":
            parts = np.split(table, np.cumsum(lengths)[:-1])
            return [part.item() if part.size == 1 else part.tolist() for part in parts]
        return torch.from_numpy(table).split(list(lengths))  # type: ignore[no-any-return]

    starts = np.cumsum([0, *sizes])
    owner = starts.searchsorted(union.edge_index[0], "right") - 1
    counts = np.bincount(owner, minlength=len(sizes)).tolist()
    ends = torch.from_numpy(union.edge_index - starts[owner]).split(counts, dim=1)
    columns: dict[str, Sequence[Any]] = {"edge_index": [each.contiguous() for each in ends]}
    if "x" not in union.nodes:
        columns["num_nodes"] = sizes
    for name, table in union.nodes.items():
        columns[name] = split(table, sizes)
    for name, table in union.edges.items():
        columns[name] = split(table, counts)
    for name, table in union.whole.items():
        columns[name] = split(table, [len(table) // len(sizes)] * len(sizes))
    rows = zip(*columns.values(), strict=True)
    return [Data(**dict(zip(columns, row, strict=True))) for row in rows]


def to_pyg(graph: StoredGraph) -> Any:
    """Return the `Data` object of `Graph.to_pyg`."""
    require_pyg()
    source = graph._source
    if source is not None and source.featurise and graph._molecule is not None:
        smiles = canonical(graph._molecule)
        is_edited = smiles != canonical(source.given.smiles)
        return source.featurise(source.like_given(None, smiles) if is_edited else source.given)
    came_without_x = graph._tensors is not None and lacks_x(graph)
    x = None if came_without_x else node_inputs(graph, graph.features, graph.feature_names)
    tensors = input_tensors(graph, x)
    nodes = dict(tensors.nodes)
    if graph._tensors is None:
        if (labels := graph.node_labels) is not None and labels.dtype != object:
            nodes["y"] = labels
        if (splits := graph.node_splits) is not None:
            nodes |= {f"{split}_mask": splits == split for split in ("train", "val", "test")}
    return data_list(replace(tensors, nodes=nodes).copy(), [graph.n_nodes])[0]
