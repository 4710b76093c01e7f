"""Conversion from PyTorch Geometric."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdidm._drafts import Draft, Parts, Reading, assemble, warn_of
from mdidm._errors import InputError
from mdidm._graphs import _checks
from mdidm._graphs._tensors import Tensors, is_index
from mdidm._text import listed


def _array(value: Any) -> Any:
    """A copy of a tensor as an array. NumPy has no bfloat16, and widening it is exact."""
    if not hasattr(value, "detach"):
        return value
    value = value.detach().cpu().to_dense()
    return (value.float() if "bfloat" in str(value.dtype) else value).numpy().copy()


def _edge_index(data: Any) -> Any:
    if hasattr(data, "node_types") or not hasattr(data, "edge_index"):
        raise InputError(
            f"Expected a PyTorch Geometric Data object, not a {type(data).__name__}. "
            "For HeteroData, call to_homogeneous() first."
        )
    if getattr(data, "num_graphs", 1) > 1:
        raise InputError("This is a batch of graphs. Call to_data_list() and convert each.")
    n, ends = int(data.num_nodes or 0), _array(data.edge_index)
    if ends is None and any(key in data for key in ("adj", "adj_t")):
        raise InputError("The edges must be in edge_index, not in adj or adj_t.")
    ends = np.zeros((2, 0), dtype=np.int64) if ends is None else np.asarray(ends, dtype=np.int64)
    if ends.ndim != 2 or len(ends) != 2 or ((ends < 0) | (ends >= n)).any():
        raise InputError(f"edge_index must have two rows of node numbers from 0 to {n - 1}.")
    return ends


def _sorted_out(data: Any) -> Tensors:
    """Every attribute, filed under the nodes, the edges or the whole graph."""
    ends = _edge_index(data)
    n, count = int(data.num_nodes or 0), ends.shape[1]
    nodes, edges, whole, lost = {}, {}, {}, {}
    for name, value in data.to_dict().items():
        if name in ("edge_index", "num_nodes", "batch", "ptr"):
            continue
        simple = hasattr(value, "detach") or isinstance(value, np.ndarray | str | int | float)
        array = np.array(_array(value) if simple or name == "x" else None)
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
            edges[name] = _checks.frozen(array)
        elif name == "x" or (rows == n and (name != "y" or n > 1)):
            nodes[name] = _checks.frozen(array)
        else:
            whole[name] = _checks.frozen(np.atleast_1d(array))
    return Tensors(n, _checks.frozen(ends), nodes, edges, whole, lost)


def refiled(several: Sequence[Tensors]) -> list[Tensors]:
    """One graph's sizes may coincide, and then the others show what an attribute is about."""
    whole = {(name, array.shape) for own in several for name, array in own.whole.items()}
    of_edges = {name for own in several for name in own.edges}
    of_edges -= {k for own in several if own.n_nodes != own.edge_index.shape[1] for k in own.nodes}

    def settled(own: Tensors) -> Tensors:
        tables = {**own.nodes, **own.edges}
        moved = {name: array for name, array in tables.items() if (name, array.shape) in whole}
        along = {k: a for k, a in own.nodes.items() if k in of_edges and k not in moved}
        if not moved and not along:
            return own
        nodes = {k: a for k, a in own.nodes.items() if k not in moved | along}
        edges = {k: a for k, a in own.edges.items() if k not in moved} | along
        return replace(own, nodes=nodes, edges=edges, whole={**own.whole, **moved})

    return list(map(settled, several))


def _parts(found: Tensors, reading: Reading) -> Parts:
    """Use `x`, `edge_index`, `edge_weight` or `weight`, `edge_attr` and `edge_type`.

    Features stay unnamed and as they are. Parallel edges add up, as their messages do.
    """
    reading.admit(found.n_nodes)
    edges = {}
    for key, name in ((found.weight_name, "weight"), ("edge_type", "type"), ("edge_attr", "attr")):
        if key not in found.edges or not found.edge_index.size:
            continue
        table = _checks.numbers(found.edges[key], key)
        if name != "attr" and table.size != len(table):
            raise InputError(f"{key} has shape {table.shape}, but needs one number for each edge.")
        for index, column in enumerate(table.reshape(len(table), -1).T):
            edges[f"attr[{index}]" if name == "attr" else name] = column
    sources, targets = found.edge_index
    draft = Draft([found.n_nodes], sources, targets, True, edges=edges, multigraph=True)
    parts = assemble(draft, reading)[0]
    changes: Parts = {} if "type" in edges else {"edge_feature_names": None}
    if (x := found.nodes.get("x")) is not None:
        changes |= {"features": x.reshape(len(x), -1) if x.ndim > 2 else x, "feature_names": None}
    return parts | changes


def _node_labels(data: Any, reading: Reading) -> Parts:
    """A `y` with one value for each node as their labels, and the masks as their splits."""
    n, parts = int(data.num_nodes), {}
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


def pyg_parts(data: Any, options: Mapping[str, str] | None) -> tuple[Parts, Tensors]:
    """The graph in a `Data` object, and all that a model could take but the values of `x`."""
    found, reading = _sorted_out(data), Reading(options)
    parts = _parts(found, reading) | _node_labels(data, reading)
    used = {"x", "y", "edge_attr", "edge_type", found.weight_name}
    others = [name for name in (*found.nodes, *found.edges) if name not in used]
    if others := [name for name in others if not name.endswith("mask")]:
        reading.warn(f"The distances do not see {listed(others)}; a model does.")
    if found.lost:
        reading.warn(f"Only tensors are kept, so not {listed(found.lost)}.")
    warn_of(reading.doubts)
    nodes = {name: a[:0].copy() if name == "x" else a for name, a in found.nodes.items()}
    return parts, replace(found, nodes=nodes)
