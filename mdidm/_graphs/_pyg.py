"""Conversion from PyTorch Geometric."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mdidm._drafts import Draft, Parts, Reading, assemble
from mdidm._errors import InputError
from mdidm._graphs import _checks
from mdidm._graphs._tensors import Tensors


def _array(data: Any, key: str) -> Any:
    value = getattr(data, key, None)
    if value is None or not hasattr(value, "detach"):
        return value
    value = value.detach().cpu().to_dense()
    return (value.double() if value.is_floating_point() else value).numpy()


def pyg_parts(data: Any, options: Mapping[str, str] | None = None) -> Parts:
    """Use `x`, `edge_index`, `edge_weight`, `edge_attr` and `edge_type`.

    Features stay unnamed and as they are. Parallel edges add up, as their messages do.
    """
    if hasattr(data, "node_types") or not hasattr(data, "edge_index"):
        raise InputError(
            f"Expected a PyTorch Geometric Data object, not a {type(data).__name__}. "
            "For HeteroData, call to_homogeneous() first."
        )
    if getattr(data, "num_graphs", 1) > 1:
        raise InputError("This is a batch of graphs. Call to_data_list() and convert each.")
    n, ends = int(data.num_nodes or 0), _array(data, "edge_index")
    if ends is None and any(key in data for key in ("adj", "adj_t")):
        raise InputError("The edges must be in edge_index, not in adj or adj_t.")
    ends = np.zeros((2, 0), dtype=np.int64) if ends is None else np.asarray(ends, dtype=np.int64)
    if ends.ndim != 2 or len(ends) != 2 or ((ends < 0) | (ends >= n)).any():
        raise InputError(f"edge_index must have two rows of node numbers from 0 to {n - 1}.")
    reading = Reading(options)
    reading.admit(n)
    edges = {}
    for key, name in (("edge_weight", "weight"), ("edge_type", "type"), ("edge_attr", "attr")):
        values = _array(data, key)
        if values is None or not ends.size:
            continue
        table = _checks.numbers(values, key)
        if table.shape[:1] != ends.shape[1:] or (name != "attr" and table.size != len(table)):
            raise InputError(f"{key} has shape {table.shape}, but there are {ends.shape[1]} edges.")
        for index, column in enumerate(table.reshape(len(table), -1).T):
            edges[f"attr[{index}]" if name == "attr" else name] = column
    draft = Draft([n], ends[0], ends[1], True, edges=edges, multigraph=True)
    parts = assemble(draft, reading)[0]
    changes: Parts = {} if "type" in edges else {"edge_feature_names": None}
    if (features := _array(data, "x")) is not None:
        changes |= {"features": features, "feature_names": None}
    return parts | changes


def pyg_label(data: Any) -> Any:
    """The graph's own `y`, or None if there is none or it is about the nodes."""
    label = _array(data, "y")
    return np.asarray(label).item() if label is not None and np.size(label) == 1 else None


def pyg_tensors(data: Any) -> Tensors | None:
    return None
