"""Conversion to PyTorch Geometric."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError, missing_extra
from mdidm._graphs._codes import codes_of
from mdidm._graphs._molecule_text import canonical
from mdidm._graphs._stored import StoredGraph
from mdidm._graphs._tensors import Tensors
from mdidm._types import Floats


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
    names, shares = graph.relation_names, graph.relation_weights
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
